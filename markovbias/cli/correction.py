"""The command that repairs text."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile

from ..correction.corrector import Corrector
from ..formats.sources import Source, opened
from ..formats.text import write_text
from ..languages.catalogue import ENGLISH
from ..ocr.pages import Page, page_format, read_page_text
from ..ocr.reports import WRITERS, collection_html, collection_text, counting_languages, languages_line
from ..runtime.errors import require
from ..runtime.files import mode_of, write_bytes
from .corrector_options import add_corrector_options, add_input_format, corrector_of
from .options import Args, Commands, InputPath, add_command, say
lazy from ..ocr.changes import streamed_changes, word_changes
lazy from ..ocr.collection import CollectionSummary, correct_folder, corrected_pages
lazy from ..ocr.digests import text_digest
lazy from ..ocr.edit_files import jsonl_rows
lazy from ..ocr.mets import Workspace
lazy from ..ocr.mirror import PageRecord
lazy from ..ocr.survey import Survey


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "correct", correct)
    about = "text, ALTO, hOCR, PAGE XML, Tesseract's TSV, a folder of them, or a METS workspace"
    parser.add_input("file", nargs="?", default=InputPath("-"), help=about)
    parser.add_output_dir()
    parser.add_argument("--file-group", metavar="NAME", help="the workspace's group to correct, into a new one")
    parser.add_argument("--output-group", metavar="NAME", help="the new one's name; default: NAME-CORRECTED")
    parser.add_output()
    add_input_format(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--format", choices=[*WRITERS, "jsonl"], default="text", help="default: text")
    form.add_argument("--alternatives", type=int, metavar="N", help="list the N likeliest readings of a short text")
    add_corrector_options(parser)
    parser.add_scheduler()


def correct(args: Args) -> None:
    """Repair corrupted text. With no options, its languages and its OCR errors are found from the text itself."""
    require(args.file_group or not args.output_group, "--output-group goes with --file-group")
    corrector = corrector_of(args, suggest=args.format == "jsonl")
    if args.output_dir or args.file_group or Path(args.file).is_dir():
        _correct_collection(args, corrector)
        return
    require(not args.scheduler, "--scheduler shares out the pages of a folder; one file is corrected on threads")
    with opened(args.file) as source:
        format = page_format(source, args.input_format)
        if args.alternatives is not None:
            readings = corrector.alternatives(read_page_text(source, args.encoding, format), args.alternatives)
            lines = (
                json.dumps({"probability": each.probability, "corrected": each.corrected}) + "\n" for each in readings
            )
            write_text(lines, args.output, mode=mode_of(source.name))
        elif format == "text":
            _correct_text(args, corrector, source)
        else:
            _correct_page(args, corrector, source, format)


def _correct_text(args: Args, corrector: Corrector, source: Source) -> None:
    languages, chunks, mode = Counter[str | None](), source.chunks(args.encoding), mode_of(source.name)
    if args.format == "jsonl":
        # Every row has the digest of the whole text, and a pipe can be read only once.
        with SpooledTemporaryFile(2**24, "w+", encoding="utf-8", errors="surrogatepass", newline="") as spool:
            digest = text_digest(chunk for chunk in chunks if spool.write(chunk))
            spool.seek(0)
            pieces = counting_languages(corrector.correct_stream(iter(partial(spool.read, 2**18), "")), languages)
            write_text(jsonl_rows(Path(source.name).name, digest, streamed_changes(pieces)), args.output, "ascii", mode)
    else:
        report = WRITERS[args.format](counting_languages(corrector.correct_stream(chunks), languages), source.name)
        write_text(report, args.output, "ascii" if args.format == "html" else args.encoding, mode)
    _say_languages(args, languages)


def _correct_page(args: Args, corrector: Corrector, source: Source, format: str) -> None:
    require(args.format != "diff", "a diff of the words would not apply to the markup; use jsonl or html")
    page, mode = Page(source, args.encoding, format=format), mode_of(source.name)
    result = page.proposed(corrector)
    if args.format == "text":
        page.apply(result.edits)
        write_bytes(page.to_bytes(), args.output, mode)
    elif args.format == "jsonl":
        changes = word_changes(page.text, result, page.place)
        write_text(jsonl_rows(Path(source.name).name, page.fingerprint(), changes), args.output, "ascii", mode)
    else:
        write_text(WRITERS[args.format]([result], source.name), args.output, "ascii", mode)
    if not page.text:
        say(f"no text was found in {source.name}")
    _say_languages(args, result.languages)


def _say_languages(args: Args, languages: Mapping[str | None, int]) -> None:
    """Unless it is no news."""
    if not {*languages} <= {args.language or ENGLISH}:
        say(languages_line(languages))


def _correct_collection(args: Args, corrector: Corrector) -> None:
    require(args.format != "diff" and args.alternatives is None, "a folder's report is text, html or jsonl")
    require(not args.input_format, "a folder's pages are told apart by their content, not by --input-format")
    if args.file_group:
        require(not args.output_dir, "a file group is corrected into its own workspace; name it with --output-group")
        groups = args.file_group, args.output_group
        summary = Workspace(Path(args.file)).correct(corrector, *groups, args.encoding, args.force, args.scheduler)
    else:
        require_one_group(args.file)
        require_outside(args.output, args.file, args.output_dir)
        if args.format == "jsonl" and not args.output_dir:
            survey = Survey.of(Path(args.file).resolve())
            pages = corrected_pages(corrector, survey, list(survey.pages), args.encoding, args.scheduler)
            write_text(rows_of(record for record, _ in pages), args.output, mode=survey.mode)
            fail_for(survey.skipped, [])
            return
        require(args.output_dir, f"{args.file} is a folder, so say where its corrections go with --output-dir")
        options = {"encoding": args.encoding, "force": args.force, "client": args.scheduler}
        summary = correct_folder(corrector, args.file, args.output_dir, **options)
    write_text(_report(args, summary), args.output, mode=mode_of(summary.journal))
    fail_for(summary.skipped, summary.kept)


def _report(args: Args, summary: CollectionSummary) -> Iterator[str]:
    if args.format == "jsonl":
        return rows_of(summary.pages())
    return collection_text(summary) if args.format == "text" else collection_html(summary, args.file)


def rows_of(records: Iterable[PageRecord]) -> Iterator[str]:
    for record in records:
        if record.is_blank:
            say(f"no text was found in {record.name}")
        yield from jsonl_rows(record.name, record.digest, record.changes)


def require_one_group(folder: str) -> None:
    """Ground truth must not be corrected, nor learned from as if it were noisy."""
    if Path(folder, "mets.xml").is_file() and len(groups := Workspace(Path(folder)).text_groups) > 1:
        raise ValueError(f"{folder} is a workspace; name one group's folder, or give --file-group: {', '.join(groups)}")


def require_outside(output: str | None, folder: str, output_dir: str | None = None) -> None:
    if not output:
        return
    report, mirror = Path(output).resolve(), Path(output_dir or folder).resolve()
    require(not report.is_relative_to(Path(folder).resolve()), f"the report {output} must not lie in the input folder")
    is_page = report.is_relative_to(mirror) and Path(folder, report.relative_to(mirror)).exists()
    require(not is_page, f"the report {output} would take the place of a corrected page")


def fail_for(skipped: list[str], kept: list[str]) -> None:
    for line in *(f"skipped {reason}" for reason in skipped), *(f"kept {name}" for name in kept):
        say(line)
    require(not kept, f"{len(kept):,} of the outputs are not ours, or were edited or reviewed; --force overwrites them")
    require(not skipped, f"{len(skipped):,} of the pages could not be read")
