"""The commands that repair text."""

from ..correction.channel import Channel
from ..correction.corrector import Corrector
from ..formats.text import read_chunks
from ..models.base import Model
from ..models.machines import PredictionMachine
from .options import Args, Commands, add_command, load_as, refuse_overwriting, run_options, write_text


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "correct", correct)
    parser.add_argument("file", nargs="?", default="-", help="default: standard input")
    parser.add_argument("-m", "--model", required=True, metavar="FILE")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--noise", type=float, required=True, metavar="RATE", help="of uniform substitutions")
    parser.add_argument("--search", choices=["beam", "viterbi"], default="beam")
    parser.add_argument("--beam-width", type=int, metavar="N")
    parser.add_argument("--automaton", action="store_true", help="decode a prediction machine through its automaton")
    parser.add_encoding()
    parser.add_jobs()


def correct(args: Args) -> None:
    """Repair corrupted text."""
    refuse_overwriting(args.output, args.file, args.model)
    model, channel = load_as(Model, args.model), Channel.uniform(args.noise)
    if isinstance(model, PredictionMachine) and (args.automaton or args.search == "viterbi"):
        model = model.to_automaton()
    corrector = Corrector(model, channel, search=args.search, beam_width=args.beam_width, **run_options(args))
    pieces = corrector.correct_stream(read_chunks(args.file, args.encoding))
    write_text((piece.corrected for piece in pieces), args.output, args.encoding)
