"""The commands that compare noisy text with its truth."""

from pathlib import Path
from typing import Any

from ..correction.channel import Channel
from ..correction.evaluation import Evaluation, evaluations, total_of
from ..ocr.edit_files import EditFiles
from ..ocr.pages import Page, read_page_text, with_whole_words
from ..ocr.pairing import pages_in, paired
from ..runtime.errors import require
from .corrector_options import (
    add_corrector_options,
    add_input_format,
    add_language,
    add_rescore,
    corrector_of,
    rescorer_of,
)
from .options import Args, Commands, Parser, add_command, print_table, run_options

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "learn-errors", learn_errors)
    _add_pair(parser, required=False)
    parser.add_input("--decisions", **_SEVERAL, help="that reviewers have saved")
    add_language(parser)
    add_rescore(parser)
    parser.add_output("the channel file to write", required=True)
    parser.add_encoding()
    parser.add_jobs()

    parser = add_command(commands, "evaluate", evaluate)
    _add_pair(parser, required=True)
    parser.add_input("--corrected", **_SEVERAL, help="a finished correction; without it, the noisy text is corrected")
    add_corrector_options(parser)


def _add_pair(parser: Parser, required: bool) -> None:
    parser.add_input("--noisy", required=required, help="pages, or folders of them", **_SEVERAL)
    parser.add_input("--clean", required=required, help="the same texts, correct", **_SEVERAL)
    add_input_format(parser)


def learn_errors(args: Args) -> None:
    """Learn a channel from noisy text and its correction, or from reviewers' decisions."""
    require(args.noisy or args.clean or args.decisions, "give --noisy and --clean, or --decisions, or all three")
    require(
        args.noisy or not args.rescore, "--rescore needs --noisy and --clean; the channel works with one all the same"
    )
    reviews, channel = EditFiles.read(args.decisions, only_decisions=True), None
    if args.noisy or args.clean:
        pages = [paths for _, paths in _matched(args.clean, args.noisy)]
        clean, noisy = ([read_page_text(path, args.encoding, args.input_format) for path in own] for own in zip(*pages))
        options = {"language": args.language, "rescorer": rescorer_of(args)} | run_options(args)
        channel = Channel.from_pairs(noisy=noisy, clean=clean, **options)
    if args.decisions:
        n_characters = max(reviews.reviewed.values())
        channel = Channel.from_decisions(reviews.decisions, n_characters, channel, args.language)
    assert channel
    channel.save(args.output)


def evaluate(args: Args) -> None:
    """Measure a correction against the true text."""
    names, paths = zip(*_matched(args.clean, args.noisy, *[args.corrected] * bool(args.corrected)))
    pages = [[Page(path, args.encoding, format=args.input_format) for path in own] for own in paths]
    texts: list[list[Any]] = [[page.text for page in own] for own in pages]
    if not args.corrected:
        corrector = corrector_of(args)
        if folders := [path for path in args.noisy if Path(path).is_dir()]:  # as `correct` would
            every = (path for folder in folders for path in pages_in(folder).values())
            corrector = corrector.adapted_to(Page(path, args.encoding).text for path in every)
        texts = [[*own, noisy.proposed(corrector)] for own, (_, noisy) in zip(texts, pages)]
    for own, of_page in zip(texts, pages):
        if any(page.format != "text" for page in of_page):
            own[:] = (with_whole_words(getattr(each, "corrected", each)) for each in own)
    clean, noisy, corrected = map(list, zip(*texts))
    counts = evaluations(noisy, clean, corrected)
    if len(names) > 1:
        rows = ((name, total_of([own])) for name, own in zip(names, counts))
        print_table(
            [("page", "CER before", "after", "WER before", "after"), *((name, *_rates(own)) for name, own in rows)]
        )
        print()
    total = total_of(counts)
    print_table([("", "before", "after"), ("CER", *_rates(total)[:2]), ("WER", *_rates(total)[2:])])
    print(f"\nedits: {total.edits_right:,} right, {total.edits_wrong:,} wrong, {total.edits_neutral:,} neutral")
    if total.cer_before:
        print(f"errors removed: {total.errors_removed:.1%}")


def _rates(result: Evaluation) -> list[str]:
    return [f"{rate:.3%}" for rate in (result.cer_before, result.cer_after, result.wer_before, result.wer_after)]


def _matched(truths: list[str], *others: list[str]) -> list[tuple[str, list[Any]]]:
    """Each page's name, with its file on every side. Files are matched in order, and folders' pages by name."""
    for own in truths, *others:
        require(
            len(own) == len(others[0]), f"{len(others[0])} noisy files need as many of each other kind, not {len(own)}"
        )
    found: list[tuple[str, list[Any]]] = []
    for paths in zip(truths, *others):
        n_folders = sum(Path(path).is_dir() for path in paths)
        require(n_folders in (0, len(paths)), f"{' and '.join(paths)} must all be files, or all be folders")
        found += paired(paths[0], paths[1:]).items() if n_folders else [(paths[1], list(paths))]
    return found
