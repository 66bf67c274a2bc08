"""The command that fits models."""

from typing import Any

from ..analysis.classifier import SequenceClassifier
from ..analysis.selection import select_cutoff
from ..formats.records import Records
from ..models.dynamics import ACTIVATIONS
from ..models.elman import ElmanRNN
from ..models.presets import FPM, NPM
from ..models.smoothing import SMOOTHINGS
from ..models.vlmm import VLMM
from ..runtime.errors import require
from .inputs import RESIDUES, add_inputs, read_inputs
from .options import Args, Commands, add_command, run_options

_LEARNERS: dict[str, Any] = {"vlmm": VLMM, "fpm": FPM, "npm": NPM, "elman": ElmanRNN}
# Each option, its parameter, and how it is parsed.
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "--smoothing": ("smoothing", {"choices": SMOOTHINGS, "help": "default: auto"}),
    "--gamma": ("gamma", {"type": float, "help": "what Laplace smoothing adds to each count"}),
    "--contexts": ("n_contexts", {"type": int, "help": "a machine's clusters, or the size to prune a tree to"}),
    "--max-depth": ("max_depth", {"type": int, "help": "vlmm: the longest context"}),
    "--epsilon": ("epsilon", {"type": float, "help": "vlmm: the least surprise of a context"}),
    "--cutoff": ("cutoff", {"type": float, "help": "vlmm: the least log-likelihood gain of a context"}),
    "--min-count": ("min_count", {"type": int, "help": "vlmm: the least count of a context"}),
    "--vertices": ("vertices", {"choices": ["binary", "one-hot"], "help": "fpm"}),
    "--ratio": ("ratio", {"type": float, "help": "fpm: the contraction ratio"}),
    "--memory": ("memory", {"type": int, "help": "fpm: how many last symbols the state depends on"}),
    "--stride": ("stride", {"type": int, "help": "fpm, npm: cluster every so-manyth state, not a random sample"}),
    "--activation": ("activation", {"choices": ACTIVATIONS, "help": "npm"}),
    "--units": ("n_units", {"type": int, "help": "npm, elman"}),
    "--weight-range": ("weight_range", {"type": float, "help": "npm, elman"}),
    "--hidden": ("n_hidden", {"type": int, "help": "elman: the units of the hidden layer"}),
    "--epochs": ("n_epochs", {"type": int, "help": "elman"}),
    "--learning-rate": ("learning_rate", {"type": float, "help": "elman"}),
    "--momentum": ("momentum", {"type": float, "help": "elman"}),
    "--seed": ("random_state", {"type": int, "help": "fpm, npm, elman"}),
}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "fit", fit)
    parser.add_output("the model file to write", required=True)
    parser.add_argument("--model", choices=_LEARNERS, default="vlmm", help="the kind of model (default: vlmm)")
    parser.add_argument("--unit", choices=["char", "token"], help="of text; tokens are split at white space")
    parser.add_argument("--alphabet", help='"dna", "protein", or all the symbols in order; any other is then an error')
    parser.add_argument("--marks", action="store_true", help="also model how sequences start and end")
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument("--select", choices=["bic", "aic", "cv"], help="choose a VLMM's cutoff by this criterion")
    goal.add_argument(
        "--classes", action="store_true", help="fit a classifier, with each file as an equally likely class"
    )
    goal.add_argument("--label", metavar="NAME", help="fit a classifier, with the classes in this column")
    add_inputs(parser)
    group = parser.add_argument_group("parameters")
    for option, (parameter, parsing) in _OPTIONS.items():
        group.add_argument(option, dest=parameter, **parsing)


def fit(args: Args) -> None:
    """Fit a model, or a classifier, to text, FASTA, FASTQ or event logs."""
    records = read_inputs(args, args.unit)
    size = vars(args).pop("n_contexts") if args.model == "vlmm" else None
    model = _LEARNERS[args.model](**_parameters(args, records))
    if args.classes or args.label:
        require(size is None, "a classifier's trees are not pruned by --contexts; use --cutoff or --max-depth")
        assert records.labels is not None
        model = SequenceClassifier(model, priors="uniform" if args.classes else "frequency")
        model.fit(records.sequences, records.labels)
    elif args.select:
        require(args.model == "vlmm", "--select is for --model vlmm")
        model = select_cutoff(records.sequences, args.select, **_parameters(args, records)).model
    else:
        model.fit(records.sequences)
    (model if size is None else model.prune(size)).save(args.output)


def _parameters(args: Args, records: Records) -> dict[str, Any]:
    parameters = {"unit": records.unit, "alphabet": records.alphabet, "marks": args.marks, **run_options(args)}
    if args.alphabet not in (None, *RESIDUES):
        parameters["alphabet"] = args.alphabet.split() if records.unit == "token" else args.alphabet
    for option, (parameter, _) in _OPTIONS.items():
        if (value := getattr(args, parameter, None)) is not None:
            require(parameter in _LEARNERS[args.model]().get_params(), f"{option} is not for --model {args.model}")
            parameters[parameter] = value
    return parameters
