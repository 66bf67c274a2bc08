"""The commands that repeat the papers' experiments."""

from .options import Args, Commands, Parser, add_command, add_group, print_table, run_options


def add_commands(commands: Commands) -> None:
    experiments = add_group(commands, "reproduce", "Repeat an experiment of the papers.")
    parser = add_command(experiments, "correction", correction)
    parser.add_argument("--trials", type=int, default=100, help="corruptions to average over (default: 100)")
    _add_shared(parser)

    parser = add_command(experiments, "prediction", prediction)
    parser.add_argument("-o", "--output-dir", default="figures", metavar="FOLDER", help="default: figures")
    parser.add_argument("--max-contexts", type=int, default=30_000, metavar="N", help="default: 30000")
    _add_shared(parser)

    parser = add_command(experiments, "bias", bias)
    parser.add_argument("-o", "--output-dir", default="figures", metavar="FOLDER", help="default: figures")
    parser.add_argument("--runs", type=int, default=10, help="nets for each language (default: 10)")
    parser.add_argument("--epochs", type=int, default=60, help="default: 60")
    _add_shared(parser)


def _add_shared(parser: Parser) -> None:
    parser.add_argument("--seed", type=int, default=0)
    parser.add_jobs()


def bias(args: Args) -> None:
    """Draw Fig. 1 of the bias paper, and write its numbers."""
    from ..papers.bias import EPOCHS, reproduce_bias

    epochs = [*(n for n in EPOCHS if n < args.epochs), args.epochs]
    for language, report in reproduce_bias(args.output_dir, args.runs, epochs, args.seed, **run_options(args)).items():
        print(f"{language.recursion}, entropy floor {language.entropy_floor:.3f}\n\n{report}\n")


def prediction(args: Args) -> None:
    """Draw Figs. 1, 2, 6 and 7 of the correction paper, and write their numbers."""
    from ..papers.prediction import SIZES, reproduce_prediction

    sizes = [*(size for size in SIZES if size < args.max_contexts), args.max_contexts]
    curves = reproduce_prediction(args.output_dir, sizes, args.seed, **run_options(args))
    print_table([("contexts", *curves), *((size, *(f"{c[size]:.4f}" for c in curves.values())) for size in sizes)])


def correction(args: Args) -> None:
    """Print the correction paper's table beside our figures."""
    from ..papers.correction import reproduce_correction

    rows = [("", "corrupted", "corrected", "ratio", "remaining", "paper: ratio", "remaining")]
    for method, ours, paper in reproduce_correction(args.trials, args.seed, **run_options(args)):
        figures = f"{ours.corrupted:.1f}", f"{ours.corrected:.1f}", f"{ours.ratio:.4f}", f"{ours.remaining:.1f}"
        published = (f"{paper.ratio:.4f}", f"{paper.remaining:.1f}") if paper else ("", "")
        rows.append((method, *figures, *published))
    print_table(rows)
