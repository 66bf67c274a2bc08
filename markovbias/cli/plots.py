"""The commands that draw pictures."""

from collections.abc import Callable
from typing import Any

from ..analysis.anomalies import surprise as measure_surprise
from ..analysis.chaos import chaos_game, frequency_matrix
from ..analysis.selection import select_cutoff
from ..data.alphabet import PROTEIN
from ..models.base import Model
from ..models.machines import PredictionMachine
from ..models.presets import FPM, NPM
from ..models.vlmm import VLMM
from .inputs import add_inputs, load_text_model, read_inputs
from .options import Args, Commands, Parser, add_command, add_group, load_as, run_options


def add_commands(commands: Commands) -> None:
    pictures = add_group(commands, "plot", "Draw a sequence or a model.")
    parser = _add_picture(pictures, "chaos-game", chaos)
    parser.add_argument("--alphabet", help='"dna" (default), "protein", "auto", or the symbols')
    parser.add_argument("-k", type=int, help="draw the counts of words of this length, rather than points")

    parser = _add_picture(pictures, "states", states)
    parser.add_input("-m", "--model", required=True)
    parser.add_argument("--suffix-length", type=int, default=1, metavar="N")

    parser = _add_picture(pictures, "surprise", surprise)
    parser.add_input("-m", "--model", required=True)
    parser.add_argument("--window", type=int, default=1, metavar="LENGTH")

    parser = _add_picture(pictures, "contexts", contexts)
    parser.add_input("--test", required=True, action="append", help="the sequences to predict")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 3, 10, 30, 100, 300, 1000, 3000], metavar="N")
    parser.add_argument("--unit", choices=["char", "token"])
    parser.add_argument("--seed", type=int, default=0)

    parser = _add_picture(pictures, "selection", selection)
    parser.add_argument("--criterion", choices=["bic", "aic", "cv"], default="bic")
    parser.add_argument("--unit", choices=["char", "token"])

    _add_picture(pictures, "automaton", automaton, of_model=True)
    _add_picture(pictures, "tree", tree, of_model=True).add_argument("--top", type=int, default=20, metavar="N")


def chaos(args: Args) -> None:
    """Draw the chaos game of sequences."""
    records = read_inputs(args, "char")
    name = args.alphabet or ("protein" if records.alphabet == PROTEIN else "dna")
    sequences = records.sequences
    alphabet = None if name == "auto" or records.unit == "token" else name
    if args.k is None:
        _draw(args, "chaos_game", chaos_game(sequences, alphabet))
    else:
        _draw(args, "frequency_matrix", frequency_matrix(sequences, args.k, alphabet))


def states(args: Args) -> None:
    """Draw a prediction machine's states along the longest sequence, coloured by suffix."""
    machine = load_as(PredictionMachine, args.model)
    _draw(args, "state_space", machine, _longest(args, machine), args.suffix_length)


def surprise(args: Args) -> None:
    """Draw a model's surprise along the longest sequence."""
    model = load_text_model(args.model)
    _draw(args, "surprise", measure_surprise(model, _longest(args, model), args.window), size=(10, 4))


def contexts(args: Args) -> None:
    """Draw NNL against contexts for a VLMM, an FPM and an NPM that are fitted to the files."""
    records = read_inputs(args, args.unit)
    train, test = records.sequences, read_inputs(args, args.unit, args.test).sequences
    shared = {
        "alphabet": records.alphabet or sorted(set().union(*train, *test)),
        "unit": records.unit,
        **run_options(args),
    }
    whole = VLMM(**shared).fit(train)
    curves = {"VLMM": {size: whole.prune(size).nnl(test) for size in args.sizes}}
    for machine in FPM, NPM:
        curves[machine.__name__] = {
            n: machine(n, random_state=args.seed, **shared).fit(train).nnl(test) for n in args.sizes
        }
    _draw(args, "nnl_curves", curves)


def selection(args: Args) -> None:
    """Draw the criterion for every cutoff."""
    records = read_inputs(args, args.unit)
    options = {"alphabet": records.alphabet, "unit": records.unit, **run_options(args)}
    _draw(args, "selection_path", select_cutoff(records.sequences, args.criterion, **options))


def automaton(args: Args) -> None:
    """Draw a small model's automaton."""
    _draw(args, "automaton", load_as(Model, args.files[0]))


def tree(args: Args) -> None:
    """Draw a VLMM's most surprising contexts."""
    _draw(args, "tree", load_as(VLMM, args.files[0]), args.top, size=(10, 2 + min(args.top, 200) / 3))


def _longest(args: Args, model: Model) -> Any:
    return max(read_inputs(args, model.alphabet_.unit).sequences, key=len)


def _add_picture(pictures: Commands, name: str, run: Callable[[Args], None], of_model: bool = False) -> Parser:
    parser = add_command(pictures, name, run)
    parser.add_output("a .png, .svg or .pdf file", required=True)
    if of_model:
        parser.add_input("files", nargs=1, metavar="MODEL")
    else:
        add_inputs(parser)
    return parser


def _draw(args: Args, picture: str, *subject: Any, size: tuple[float, float] = (6.5, 6)) -> None:
    from .. import plot
    from ..plot.canvas import new_figure, save_figure

    figure = new_figure(*size)
    getattr(plot, picture)(*subject, ax=figure.subplots())
    save_figure(figure, args.output)
