"""The commands that fit and query models."""

from typing import Any

from ..correction.channel import Channel
from ..errors import require
from ..estimator import Estimator
from ..formats.text import read_text
from ..models.base import Model
from ..models.dynamics import ACTIVATIONS
from ..models.elman import ElmanRNN
from ..models.machines import PredictionMachine
from ..models.presets import FPM, NPM
from ..models.smoothing import SMOOTHINGS
from ..models.vlmm import VLMM
from ..sequences import Unit
from ..storage import load
from .options import (
    Args,
    Commands,
    Parser,
    add_command,
    load_as,
    print_table,
    refuse_overwriting,
    run_options,
    write_text,
)

_LEARNERS: dict[str, Any] = {"vlmm": VLMM, "fpm": FPM, "npm": NPM, "elman": ElmanRNN}
_SAME_NAMES = "smoothing gamma max_depth epsilon cutoff min_count vertices ratio memory activation weight_range stride"
_PARAMETERS = {name: name for name in _SAME_NAMES.split()}
_PARAMETERS |= {"contexts": "n_contexts", "units": "n_units", "seed": "random_state"}
_PARAMETERS |= {"hidden": "n_hidden", "epochs": "n_epochs", "learning_rate": "learning_rate", "momentum": "momentum"}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "fit", fit)
    _add_input(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model file to write")
    parser.add_argument("--unit", choices=["char", "token"], default="char", help="tokens are split at white space")
    parser.add_argument("--alphabet", help="all the symbols, in order; any other is then an error")
    parser.add_argument("--smoothing", choices=SMOOTHINGS, help="default: auto")
    parser.add_argument("--gamma", type=float, help="what Laplace smoothing adds to each count")
    parser.add_argument("--model", choices=_LEARNERS, default="vlmm", help="the kind of model (default: vlmm)")
    parser.add_argument(
        "--contexts", type=int, metavar="N", help="a machine's clusters, or the size to prune a tree to"
    )
    group = parser.add_argument_group("vlmm")
    group.add_argument("--max-depth", type=int, help="the longest context")
    group.add_argument("--epsilon", type=float, help="the least surprise of a context")
    group.add_argument("--cutoff", type=float, help="the least log-likelihood gain of a context")
    group.add_argument("--min-count", type=int, help="the least count of a context")
    group = parser.add_argument_group("fpm, npm and elman")
    group.add_argument("--vertices", choices=["binary", "one-hot"], help="of an FPM")
    group.add_argument("--ratio", type=float, help="an FPM's contraction ratio")
    group.add_argument("--memory", type=int, help="how many last symbols an FPM's state depends on")
    group.add_argument("--units", type=int, help="of an NPM or an Elman net")
    group.add_argument("--activation", choices=ACTIVATIONS, help="of an NPM")
    group.add_argument("--weight-range", type=float, help="of an NPM or an Elman net")
    group.add_argument("--stride", type=int, help="cluster every so-manyth state, rather than a random sample")
    group.add_argument("--hidden", type=int, help="the units of an Elman net's hidden layer")
    group.add_argument("--epochs", type=int)
    group.add_argument("--learning-rate", type=float)
    group.add_argument("--momentum", type=float)
    group.add_argument("--seed", type=int)

    parser = add_command(commands, "score", score)
    _add_input(parser)
    parser.add_argument("-m", "--model", required=True, metavar="FILE")

    parser = add_command(commands, "sample", sample)
    parser.add_argument("-m", "--model", required=True, metavar="FILE")
    parser.add_argument("-n", "--length", type=int, default=200, help="how many symbols (default: 200)")
    parser.add_argument("--prefix", default="", help="text to continue")
    parser.add_argument("--temperature", type=float, default=1.0)
    parser.add_argument("--top-k", type=int, help="draw only from this many likeliest symbols")
    parser.add_argument("--seed", type=int)

    parser = add_command(commands, "inspect", inspect)
    parser.add_argument("file", help="a model file")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many entries to list (default: 10)")


def fit(args: Args) -> None:
    """Fit a model to text files."""
    refuse_overwriting(args.output, *args.files)
    model = _LEARNERS[args.model](unit=args.unit, **run_options(args))
    if args.alphabet is not None:
        model.set_params(alphabet=args.alphabet.split() if args.unit == "token" else args.alphabet)
    for option, parameter in _PARAMETERS.items():
        value = getattr(args, option)
        if value is not None and not (option == "contexts" and args.model == "vlmm"):
            require(parameter in model.get_params(), f"--{option.replace('_', '-')} is not for --model {args.model}")
            model.set_params(**{parameter: value})
    model.fit([sequence for path in args.files for sequence in _read_sequences(path, args, args.unit)])
    (model.prune(args.contexts) if args.model == "vlmm" and args.contexts is not None else model).save(args.output)


def score(args: Args) -> None:
    """Print how well a model predicts each file."""
    model = _load_text_model(args.model)
    if isinstance(model, Estimator):
        model.set_params(**run_options(args))
    print("file", "symbols", "log_likelihood", "nnl", sep="\t")
    for path in args.files:
        sequences = _read_sequences(path, args, model.alphabet_.unit)
        length = sum(map(len, sequences))
        require(length, f"{path} has no symbols to score")
        total = model.log_likelihoods(sequences).sum()
        print(path, length, f"{total:.3f}", f"{-total / length / model.alphabet_.log_size:.6f}", sep="\t")


def sample(args: Args) -> None:
    """Generate text from a model."""
    model = _load_text_model(args.model)
    options = {"temperature": args.temperature, "top_k": args.top_k, "random_state": args.seed}
    drawn = model.sample(args.length, prefix=args.prefix, **options)
    write_text([args.prefix + drawn if isinstance(drawn, str) else " ".join(args.prefix.split() + drawn), "\n"])


def inspect(args: Args) -> None:
    """Describe a model file."""
    loaded = load(args.file)
    print(loaded)
    if isinstance(loaded, Model):
        print(f"{len(loaded.alphabet_):,} symbols: {loaded.alphabet_}")
    if isinstance(loaded, Channel) and (rules := loaded.rules()[: args.top]):
        print_table([("clean", "noisy", "probability"), *((repr(c), repr(n), f"{p:.3g}") for c, n, p in rules)])
    if isinstance(loaded, ElmanRNN):
        print(f"contraction bound: {loaded.dynamics_.contraction_bound:.3f}")
        print("training NNL by epoch:", *(f"{nnl:.4f}" for nnl in loaded.learning_curve_))
    if isinstance(loaded, VLMM):
        print(f"{loaded.n_contexts_:,} contexts, the longest of {loaded.depth_} symbols\n")
        rows = [
            (repr(each.context), f"{each.count:,}", f"{each.surprise:.3g}", _likeliest(loaded, each.distribution))
            for each in loaded.contexts(by="surprise")[: args.top]
        ]
        print_table([("context", "count", "surprise", "likeliest next"), *rows])
    if isinstance(loaded, PredictionMachine):
        print(f"{loaded.n_contexts_:,} clusters of {loaded.dynamics_}\n")
        rows = [
            (repr(each.context), f"{each.count:,}", f"{each.share:.0%}", _likeliest(loaded, each.distribution))
            for each in sorted(loaded.contexts(), key=lambda each: -each.count)[: args.top]
        ]
        print_table([("dominant suffix", "count", "share", "likeliest next"), *rows])


def _likeliest(model: Model, distribution: Any) -> str:
    codes = (-distribution).argsort(kind="stable")[:3]
    return ", ".join(f"{model.alphabet_.symbols[code]!r} {distribution[code]:.2f}" for code in codes)


def _add_input(parser: Parser) -> None:
    parser.add_argument("files", nargs="*", default=["-"], metavar="FILE", help="default: standard input")
    parser.add_argument("--lines", action="store_true", help="each line is a sequence, rather than each file")
    parser.add_encoding()
    parser.add_jobs()


def _read_sequences(path: str, args: Args, unit: Unit) -> list[Any]:
    text = read_text(path, args.encoding)
    texts = text.split("\n") if args.lines else [text]
    return [each.split() for each in texts] if unit == "token" else texts


def _load_text_model(path: str) -> Model:
    model = load_as(Model, path)
    require(model.alphabet_.kind in ("char", "token"), f"{path} models numbers, not text; use it from Python")
    return model
