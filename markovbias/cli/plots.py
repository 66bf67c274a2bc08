"""The commands that draw pictures."""

from collections.abc import Callable
from typing import Any

from ..analysis.chaos import chaos_game, frequency_matrix
from ..errors import require
from ..formats.text import read_text
from ..models.automaton import FiniteModel
from ..models.base import Model
from ..models.machines import PredictionMachine
from ..models.presets import FPM, NPM
from ..models.vlmm import VLMM
from .options import Args, Commands, Parser, add_command, add_group, load_as, refuse_overwriting, run_options


def add_commands(commands: Commands) -> None:
    pictures = add_group(commands, "plot", "Draw a sequence or a model.")
    parser = _add_picture(pictures, "chaos-game", chaos)
    parser.add_argument("--alphabet", default="dna", help='"dna" (default), "protein", "auto", or the symbols')
    parser.add_argument("-k", type=int, help="draw the counts of words of this length, rather than points")

    parser = _add_picture(pictures, "states", states)
    parser.add_argument("-m", "--model", required=True, metavar="FILE")
    parser.add_argument("--suffix-length", type=int, default=1, metavar="N")

    parser = add_command(pictures, "automaton", automaton)
    parser.add_argument("file", help="a small VLMM, prediction machine or automaton")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .png, .svg or .pdf file")

    parser = _add_picture(pictures, "contexts", contexts)
    parser.add_argument("--test", required=True, metavar="FILE", help="the text to predict")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 3, 10, 30, 100, 300, 1000, 3000], metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_jobs()


def chaos(args: Args) -> None:
    """Draw a sequence's chaos game."""
    lines = read_text(args.file, args.encoding).split("\n")
    if args.alphabet in ("dna", "protein"):  # a FASTA header breaks the sequence, as a gap does
        lines = ["-" if line.startswith(">") else line for line in lines]
    text, alphabet = "".join(lines), None if args.alphabet == "auto" else args.alphabet
    require(text, f"{args.file} has no symbols")
    if args.k is None:
        _draw(args, "chaos_game", chaos_game(text, alphabet))
    else:
        _draw(args, "frequency_matrix", frequency_matrix(text, args.k, alphabet))


def states(args: Args) -> None:
    """Draw a prediction machine's states along a text, coloured by suffix."""
    machine = load_as(PredictionMachine, args.model)
    _draw(args, "state_space", machine, read_text(args.file, args.encoding), args.suffix_length)


def automaton(args: Args) -> None:
    """Draw a small model's automaton."""
    model = load_as(Model, args.file)
    if not isinstance(model, VLMM | PredictionMachine | FiniteModel):
        raise ValueError(f"{args.file} holds a net; only a prediction machine over its dynamics has an automaton")
    _draw(args, "automaton", model.to_automaton())


def contexts(args: Args) -> None:
    """Draw NNL against contexts for a VLMM, an FPM and an NPM that are fitted to the file."""
    train, test = read_text(args.file, args.encoding), read_text(args.test, args.encoding)
    shared = {"alphabet": sorted(set(train + test)), **run_options(args)}
    tree = VLMM(**shared).fit(train)
    curves = {"VLMM": {size: tree.prune(size).nnl(test) for size in args.sizes}}
    for machine in FPM, NPM:
        curves[machine.__name__] = {
            n: machine(n, random_state=args.seed, **shared).fit(train).nnl(test) for n in args.sizes
        }
    _draw(args, "nnl_curves", curves)


def _add_picture(pictures: Commands, name: str, run: Callable[[Args], None]) -> Parser:
    parser = add_command(pictures, name, run)
    parser.add_argument("file", nargs="?", default="-", help="default: standard input")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .png, .svg or .pdf file")
    parser.add_encoding()
    return parser


def _draw(args: Args, picture: str, *subject: Any) -> None:
    from .. import plot
    from ..plot.canvas import new_figure, save_figure

    refuse_overwriting(args.output, args.file)
    figure = new_figure(6.5, 6)
    getattr(plot, picture)(*subject, ax=figure.subplots())
    save_figure(figure, args.output)
