"""The commands that repair text."""

import json
import sys
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import markovbias as mb

from ..correction.channel import Channel
from ..correction.corrector import Corrector
from ..correction.edits import Correction
from ..correction.english import english
from ..formats.text import read_chunks, read_text, write_text
from ..models.base import Model
from ..ocr.pages import Page, is_markup, read_page_text
from ..ocr.reports import WRITERS, collection_html, collection_text
from ..runtime.errors import require
from ..runtime.files import replacing
from .options import (
    Args,
    Commands,
    Parser,
    add_command,
    load_as,
    print_table,
    refuse_overwriting,
    run_options,
)

_READY_MADE = {"spaces": Channel.lost_spaces, "diacritics": Channel.lost_diacritics}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "correct", correct)
    parser.add_argument("file", nargs="?", default="-", help="text, ALTO, hOCR or a folder of them")
    parser.add_argument("--output-dir", metavar="FOLDER", help="where a folder's corrections go")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--format", choices=WRITERS, default="text", help="default: text")
    form.add_argument("--alternatives", type=int, metavar="N", help="list the N likeliest readings of a short text")
    _add_corrector_options(parser)
    parser.add_scheduler()

    parser = add_command(commands, "learn-errors", learn_errors)
    _add_pair(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the channel file to write")
    parser.add_encoding()
    parser.add_jobs()

    parser = add_command(commands, "evaluate", evaluate_files)
    _add_pair(parser)
    parser.add_argument(
        "--corrected", metavar="FILE", help="a finished correction; without it, the noisy text is corrected"
    )
    _add_corrector_options(parser)


def correct(args: Args) -> None:
    """Repair corrupted text. With no options, it is taken to be English with unknown OCR errors."""
    refuse_overwriting(args.output, args.file, args.model, args.channel, args.words, args.sample)
    corrector = _corrector(args)
    if args.output_dir or Path(args.file).is_dir():
        _correct_collection(args, corrector)
        return
    require(not args.scheduler, "--scheduler shares out the pages of a folder; one file is corrected on threads")
    if args.alternatives is not None:
        readings = corrector.alternatives(read_page_text(args.file, args.encoding), args.alternatives)
        lines = (json.dumps({"probability": each.probability, "corrected": each.corrected}) + "\n" for each in readings)
        write_text(lines, args.output)
        return
    pieces: Iterable[Correction]
    if is_markup(args.file):
        require(args.format != "diff", "a diff of the words would not apply to the markup; use jsonl or html")
        page = Page(args.file)
        pieces = [page.correct(corrector)]
        if args.format == "text":
            with replacing(args.output) if args.output else nullcontext(sys.stdout.buffer) as stream:
                stream.write(page.to_bytes())
            return
    else:
        pieces = corrector.correct_stream(read_chunks(args.file, args.encoding))
    report = WRITERS[args.format](pieces, "standard input" if args.file == "-" else args.file)
    write_text(report, args.output, args.encoding if args.format in ("text", "diff") else "ascii")


def _correct_collection(args: Args, corrector: Corrector) -> None:
    require(args.output_dir, f"{args.file} is a folder, so say where its corrections go with --output-dir")
    require(args.format in ("text", "html") and args.alternatives is None, "a folder's summary is text or html")
    inside = args.output and Path(args.output).resolve().is_relative_to(Path(args.file).resolve())
    require(not inside, f"the report {args.output} must not lie in the input folder")
    files = [Path(path).stat().st_mtime_ns for path in (args.model, args.channel, args.words, args.sample) if path]
    chosen = [
        value
        for name, value in vars(args).items()
        if name not in ("run", "jobs", "scheduler", "format", "output", "file", "output_dir")
    ]
    settings = str(zlib.crc32(repr([chosen, files]).encode()))
    summary = mb.correct_folder(
        corrector, args.file, args.output_dir, encoding=args.encoding, settings=settings, client=args.scheduler
    )
    write_text(collection_text(summary) if args.format == "text" else collection_html(summary, args.file), args.output)
    for reason in summary.skipped:
        print(f"markovbias: skipped {reason}", file=sys.stderr)
    require(not summary.skipped, f"{len(summary.skipped):,} of the pages could not be read")


def learn_errors(args: Args) -> None:
    """Learn a channel from noisy text and its correction."""
    refuse_overwriting(args.output, args.noisy, args.clean)
    noisy, clean = read_page_text(args.noisy, args.encoding), read_page_text(args.clean, args.encoding)
    Channel.from_pairs(noisy=noisy, clean=clean, **run_options(args)).save(args.output)


def evaluate_files(args: Args) -> None:
    """Measure a correction against the true text."""
    noisy, clean = read_page_text(args.noisy, args.encoding), read_page_text(args.clean, args.encoding)
    corrected = read_page_text(args.corrected, args.encoding) if args.corrected else _corrector(args).correct(noisy)
    result = mb.evaluate(noisy=noisy, clean=clean, corrected=corrected)
    rates = ("CER", result.cer_before, result.cer_after), ("WER", result.wer_before, result.wer_after)
    print_table([("", "before", "after"), *((name, f"{before:.3%}", f"{after:.3%}") for name, before, after in rates)])
    print(f"\nedits: {result.edits_right:,} right, {result.edits_wrong:,} wrong, {result.edits_neutral:,} neutral")
    if result.cer_before:
        print(f"errors removed: {result.errors_removed:.1%}")


def _add_pair(parser: Parser) -> None:
    parser.add_argument("--noisy", required=True, metavar="FILE")
    parser.add_argument("--clean", required=True, metavar="FILE", help="the same text, correct")


def _add_corrector_options(parser: Parser) -> None:
    parser.add_argument("-m", "--model", metavar="FILE", help="default: the bundled English model")
    noise = parser.add_mutually_exclusive_group()
    noise.add_argument("--channel", metavar="FILE", help="from learn-errors, or a table of rules")
    noise.add_argument("--lost", choices=_READY_MADE, help="restore these")
    noise.add_argument("--noise", type=float, metavar="RATE", help="the paper's uniform substitutions")
    parser.add_argument("--min-confidence", type=float, metavar="P", help="leave out edits below this")
    parser.add_argument("--words", metavar="FILE", help="words to leave alone, and to correct towards")
    parser.add_argument("--sample", metavar="FILE", help="clean text of the same kind")
    parser.add_argument("--protect", action="append", default=[], metavar="REGEX", help="leave its matches alone")
    parser.add_argument("--search", choices=["beam", "viterbi"], default="beam")
    parser.add_argument("--beam-width", type=int, metavar="N")
    parser.add_argument("--automaton", action="store_true", help="decode a prediction machine through its automaton")
    parser.add_encoding()
    parser.add_jobs()


def _corrector(args: Args) -> Corrector:
    model = load_as(Model, args.model) if args.model else english()
    if (args.automaton or args.search == "viterbi") and isinstance(model, mb.PredictionMachine):
        model = model.to_automaton()
    return Corrector(
        model,
        _channel(args),
        min_confidence=args.min_confidence,
        words=read_text(args.words, args.encoding).split() if args.words else (),
        sample=read_text(args.sample, args.encoding) if args.sample else "",
        protect=args.protect,
        search=args.search,
        beam_width=args.beam_width,
        **run_options(args),
    )


def _channel(args: Args) -> Channel | None:
    if args.channel:
        saved = args.channel.endswith(".npz") or zipfile.is_zipfile(args.channel)
        return load_as(Channel, args.channel) if saved else mb.read_rules(args.channel, args.encoding)
    if args.lost:
        return _READY_MADE[args.lost]()
    return None if args.noise is None else Channel.uniform(args.noise)
