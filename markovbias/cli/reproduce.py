"""The commands that repeat the papers' experiments."""

from .options import Args, Commands, add_command, print_table, run_options


def add_commands(commands: Commands) -> None:
    summary = "Repeat an experiment of the papers."
    experiments = commands.add_parser("reproduce", help=summary, description=summary).add_subparsers(
        title="experiments", metavar="EXPERIMENT", required=True
    )
    parser = add_command(experiments, "correction", correction)
    parser.add_argument("--trials", type=int, default=100, help="corruptions to average over (default: 100)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_jobs()


def correction(args: Args) -> None:
    """Print the correction paper's table beside our figures."""
    from ..papers.correction import reproduce_correction

    rows = [("", "corrupted", "corrected", "ratio", "remaining", "paper: ratio", "remaining")]
    for method, ours, paper in reproduce_correction(args.trials, args.seed, **run_options(args)):
        figures = f"{ours.corrupted:.1f}", f"{ours.corrected:.1f}", f"{ours.ratio:.4f}", f"{ours.remaining:.1f}"
        published = (f"{paper.ratio:.4f}", f"{paper.remaining:.1f}") if paper else ("", "")
        rows.append((method, *figures, *published))
    print_table(rows)
