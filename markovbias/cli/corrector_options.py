"""The options that make a corrector, for every command that corrects."""

from pathlib import Path

import markovbias as mb

from ..correction.channel import Channel
from ..correction.corrector import Corrector
from ..correction.neural import DEFAULT_MODEL, NeuralRescorer
from ..correction.rescorers import AnyRescorer
from ..formats.recognition import PAGE_FORMATS
from ..formats.sources import opened
from ..models.base import Model
from ..ocr.pages import read_page_text
from ..runtime.errors import require
from .options import Args, InputPath, Parser, load_as, run_options

_READY_MADE = {"spaces": Channel.lost_spaces, "diacritics": Channel.lost_diacritics}


def add_language(parser: Parser) -> None:
    parser.add_argument("--language", metavar="CODES", help="such as de, or de,fr to choose between; default: any")


def add_rescore(parser: Parser) -> None:
    about = f"ask a second model: a causal one's name or folder, a model file or an ARPA file; default: {DEFAULT_MODEL}"
    parser.add_argument("--rescore", nargs="?", const=DEFAULT_MODEL, metavar="MODEL", help=about)


def add_input_format(parser: Parser) -> None:
    parser.add_argument("--input-format", choices=["text", *PAGE_FORMATS], help="by default the content tells")


def add_corrector_options(parser: Parser) -> None:
    parser.add_input("-m", "--model", help="default: that of each passage's language")
    add_language(parser)
    add_rescore(parser)
    noise = parser.add_mutually_exclusive_group()
    noise.add_argument("--channel", type=InputPath, metavar="FILE", help="from learn-errors, or a table of rules")
    noise.add_argument("--lost", choices=_READY_MADE, help="restore these")
    noise.add_argument("--noise", type=float, metavar="RATE", help="the paper's uniform substitutions")
    parser.add_argument("--min-confidence", type=float, metavar="P", help="leave out edits below this")
    parser.add_input("--words", action="append", default=[], help="words to leave alone, and to correct towards")
    parser.add_input("--sample", action="append", default=[], help="clean text of the same kind, to adapt to")
    parser.add_argument("--protect", action="append", default=[], metavar="REGEX", help="leave its matches alone")
    parser.add_argument("--normalize", action="store_true", help="also write each long s and ligature as its letters")
    parser.add_argument("--join-hyphens", action="store_true", help="also rejoin words broken across lines and pages")
    parser.add_argument("--search", choices=["beam", "viterbi"], default="beam")
    parser.add_argument("--beam-width", type=int, metavar="N")
    parser.add_argument("--automaton", action="store_true", help="decode a prediction machine through its automaton")
    parser.add_encoding()
    parser.add_jobs()


def corrector_of(args: Args, suggest: bool = False) -> Corrector:
    model = load_as(Model, args.model) if args.model else None
    if (args.automaton or args.search == "viterbi") and isinstance(model, mb.PredictionMachine):
        model = model.to_automaton()
    return Corrector(
        model,
        _channel(args),
        language=args.language,
        min_confidence=args.min_confidence,
        rescorer=rescorer_of(args),
        words=[word for path in args.words for word in read_page_text(path, args.encoding).split()],
        sample="\n".join(read_page_text(path, args.encoding) for path in args.sample),
        protect=args.protect,
        normalize=args.normalize,
        join_hyphens=args.join_hyphens,
        suggest=suggest,
        search=args.search,
        beam_width=args.beam_width,
        **run_options(args),
    )


def rescorer_of(args: Args) -> AnyRescorer | None:
    if args.rescore is None:
        return None
    if not Path(args.rescore).is_file():
        return NeuralRescorer(args.rescore)
    with opened(args.rescore) as source:
        is_model = source.format in ("model", "arpa")
    require(is_model, f"--rescore takes a model, but {args.rescore} is none; name the text to correct before --rescore")
    return load_as(Model, args.rescore)


def _channel(args: Args) -> Channel | None:
    if args.channel:
        try:  # a table of rules is the user's own file, and need not be saved as the scans were
            return load_as(Channel, args.channel)
        except ValueError:
            if args.encoding == "utf-8":
                raise
            return load_as(Channel, args.channel, args.encoding)
    if args.lost:
        return _READY_MADE[args.lost]()
    return None if args.noise is None else Channel.uniform(args.noise)
