"""The commands that repair text."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import markovbias as mb

from ..correction.channel import Channel
from ..correction.corrector import Corrector
from ..correction.neural import DEFAULT_MODEL, NeuralRescorer
from ..correction.rescorers import AnyRescorer
from ..decoding.edits import Correction
from ..formats.sources import Source, opened
from ..formats.text import write_text
from ..languages.catalogue import ENGLISH
from ..models.base import Model
from ..ocr.pages import MARKUP, Page, page_format, read_page_text
from ..ocr.reports import WRITERS, collection_html, collection_text, counting_languages, languages_line
from ..runtime.display import printable
from ..runtime.errors import require
from ..runtime.files import mode_of, write_bytes
from .options import (
    Args,
    Commands,
    InputPath,
    Parser,
    add_command,
    load_as,
    print_table,
    run_options,
)

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}
_READY_MADE = {"spaces": Channel.lost_spaces, "diacritics": Channel.lost_diacritics}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "correct", correct)
    parser.add_input("file", nargs="?", default=InputPath("-"), help="text, ALTO, hOCR or a folder of them")
    parser.add_argument("--output-dir", metavar="FOLDER", help="where a folder's corrections go")
    parser.add_argument("--force", action="store_true", help="overwrite files there that are not ours, or were edited")
    parser.add_output()
    _add_input_format(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--format", choices=WRITERS, default="text", help="default: text")
    form.add_argument("--alternatives", type=int, metavar="N", help="list the N likeliest readings of a short text")
    _add_corrector_options(parser)
    parser.add_scheduler()

    parser = add_command(commands, "learn-errors", learn_errors)
    _add_pair(parser)
    _add_language(parser)
    _add_rescore(parser)
    parser.add_output("the channel file to write", required=True)
    parser.add_encoding()
    parser.add_jobs()

    parser = add_command(commands, "evaluate", evaluate_files)
    _add_pair(parser)
    parser.add_input("--corrected", **_SEVERAL, help="a finished correction; without it, the noisy text is corrected")
    _add_corrector_options(parser)


def correct(args: Args) -> None:
    """Repair corrupted text. With no options, its languages and its OCR errors are found from the text itself."""
    corrector = _corrector(args)
    if args.output_dir or Path(args.file).is_dir():
        _correct_collection(args, corrector)
        return
    require(not args.scheduler, "--scheduler shares out the pages of a folder; one file is corrected on threads")
    with opened(args.file) as source:
        _correct_file(args, corrector, source, page_format(source, args.input_format))


def _correct_file(args: Args, corrector: Corrector, source: Source, format: str) -> None:
    mode = mode_of(source.name)
    if args.alternatives is not None:
        readings = corrector.alternatives(read_page_text(source, args.encoding, format), args.alternatives)
        lines = (json.dumps({"probability": each.probability, "corrected": each.corrected}) + "\n" for each in readings)
        write_text(lines, args.output, mode=mode)
        return
    pieces: Iterable[Correction]
    if format in MARKUP:
        require(args.format != "diff", "a diff of the words would not apply to the markup; use jsonl or html")
        page = Page(source, format=format)
        pieces = [result := page.correct(corrector)]
        if args.format == "text":
            write_bytes(page.to_bytes(), args.output, mode)
            _say_languages(args, result.languages)
            return
    else:
        pieces = corrector.correct_stream(source.chunks(args.encoding))
    languages = Counter[str | None]()
    report = WRITERS[args.format](counting_languages(pieces, languages), source.name)
    write_text(report, args.output, args.encoding if args.format in ("text", "diff") else "ascii", mode)
    _say_languages(args, languages)


def _say_languages(args: Args, languages: Mapping[str | None, int]) -> None:
    """Unless it is no news."""
    if not {*languages} <= {args.language or ENGLISH}:
        print(f"markovbias: {languages_line(languages)}", file=sys.stderr)


def _correct_collection(args: Args, corrector: Corrector) -> None:
    require(args.output_dir, f"{args.file} is a folder, so say where its corrections go with --output-dir")
    require(args.format in ("text", "html") and args.alternatives is None, "a folder's summary is text or html")
    require(not args.input_format, "a folder's pages are told apart by their content, not by --input-format")
    if args.output:
        report, mirror = Path(args.output).resolve(), Path(args.output_dir).resolve()
        require(
            not report.is_relative_to(Path(args.file).resolve()),
            f"the report {args.output} must not lie in the input folder",
        )
        is_page = report.is_relative_to(mirror) and Path(args.file, report.relative_to(mirror)).exists()
        require(not is_page, f"the report {args.output} would take the place of a corrected page")
    summary = mb.correct_folder(
        corrector, args.file, args.output_dir, encoding=args.encoding, force=args.force, client=args.scheduler
    )
    write_text(collection_text(summary) if args.format == "text" else collection_html(summary, args.file), args.output)
    for line in *(f"skipped {reason}" for reason in summary.skipped), *(f"kept {name}" for name in summary.kept):
        print(f"markovbias: {printable(line)}", file=sys.stderr)
    require(
        not summary.kept, f"{len(summary.kept):,} of the outputs are not ours, or were edited; --force overwrites them"
    )
    require(not summary.skipped, f"{len(summary.skipped):,} of the pages could not be read")


def learn_errors(args: Args) -> None:
    """Learn a channel from noisy text and its correction."""
    noisy, clean = _texts(args, args.noisy), _texts(args, args.clean)
    options = {"language": args.language, "rescorer": _rescorer(args)} | run_options(args)
    Channel.from_pairs(noisy=noisy, clean=clean, **options).save(args.output)


def _texts(args: Args, paths: list[str]) -> list[str]:
    require(
        len(paths) == len(args.noisy),
        f"{len(args.noisy)} noisy files need as many of each other kind, not {len(paths)}",
    )
    return [read_page_text(path, args.encoding, args.input_format) for path in paths]


def evaluate_files(args: Args) -> None:
    """Measure a correction against the true text."""
    noisy, clean = _texts(args, args.noisy), _texts(args, args.clean)
    corrected: list[Any] = _texts(args, args.corrected) if args.corrected else _corrector(args).correct_many(noisy)
    result = mb.evaluate(noisy=noisy, clean=clean, corrected=corrected)
    rates = ("CER", result.cer_before, result.cer_after), ("WER", result.wer_before, result.wer_after)
    print_table([("", "before", "after"), *((name, f"{before:.3%}", f"{after:.3%}") for name, before, after in rates)])
    print(f"\nedits: {result.edits_right:,} right, {result.edits_wrong:,} wrong, {result.edits_neutral:,} neutral")
    if result.cer_before:
        print(f"errors removed: {result.errors_removed:.1%}")


def _add_pair(parser: Parser) -> None:
    parser.add_input("--noisy", required=True, **_SEVERAL)
    parser.add_input("--clean", required=True, help="the same texts, correct", **_SEVERAL)
    _add_input_format(parser)


def _add_language(parser: Parser) -> None:
    parser.add_argument("--language", metavar="CODES", help="such as de, or de,fr to choose between; default: any")


def _add_rescore(parser: Parser) -> None:
    about = f"ask a second model: a causal one's name or folder, a model file or an ARPA file; default: {DEFAULT_MODEL}"
    parser.add_argument("--rescore", nargs="?", const=DEFAULT_MODEL, metavar="MODEL", help=about)


def _add_input_format(parser: Parser) -> None:
    parser.add_argument("--input-format", choices=["text", *MARKUP], help="by default the content tells")


def _add_corrector_options(parser: Parser) -> None:
    parser.add_input("-m", "--model", help="default: that of each passage's language")
    _add_language(parser)
    _add_rescore(parser)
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


def _corrector(args: Args) -> Corrector:
    model = load_as(Model, args.model) if args.model else None
    if (args.automaton or args.search == "viterbi") and isinstance(model, mb.PredictionMachine):
        model = model.to_automaton()
    return Corrector(
        model,
        _channel(args),
        language=args.language,
        min_confidence=args.min_confidence,
        rescorer=_rescorer(args),
        words=[word for path in args.words for word in read_page_text(path, args.encoding).split()],
        sample="\n".join(read_page_text(path, args.encoding) for path in args.sample),
        protect=args.protect,
        normalize=args.normalize,
        join_hyphens=args.join_hyphens,
        search=args.search,
        beam_width=args.beam_width,
        **run_options(args),
    )


def _rescorer(args: Args) -> AnyRescorer | None:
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
