"""The commands that put edits before people, and carry out what they decide."""

from pathlib import Path

from ..formats.text import write_text
from ..ocr.applying import apply_to_folder, apply_to_page
from ..ocr.collection import corrected_pages, page_record
from ..ocr.crops import Scans
from ..ocr.edit_files import EditFiles
from ..ocr.pages import Page
from ..ocr.review import Review
from ..ocr.survey import Survey
from ..runtime.errors import require
from ..runtime.files import mode_of, write_bytes
from .correction import fail_for, require_one_group, require_outside, rows_of
from .corrector_options import add_corrector_options, corrector_of
from .options import Args, Commands, add_command, say


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "review", review)
    parser.add_input("file", help="a page, or a folder of them")
    parser.add_output("the HTML file to write", required=True)
    parser.add_argument("--images", type=Path, metavar="FOLDER", help="the scans, from which each word is cut")
    parser.add_argument("--edits", metavar="FILE", help="also write the edits as JSONL, for apply")
    add_corrector_options(parser)
    parser.add_scheduler()

    parser = add_command(commands, "apply", apply)
    parser.add_input("file", help="the original page, or folder")
    parser.add_input("edits", nargs="+", metavar="EDITS", help="JSONL from correct, and decisions, which override it")
    parser.add_output()
    parser.add_output_dir()
    parser.add_encoding()


def review(args: Args) -> None:
    """Write one HTML file in which anyone can accept, reject or retype the corrections."""
    path, scans, survey = Path(args.file), args.images and Scans(args.images, not Path(args.file).is_dir()), Survey()
    if args.edits:
        taken = {Path(each).resolve() for each in (args.file, args.output) if each}
        require(Path(args.edits).resolve() not in taken, f"--edits {args.edits} is also the input or the output")
    corrector, page = corrector_of(args, suggest=True), Review(path.resolve().name, scans)
    if path.is_dir():
        require_one_group(args.file)
        for output in args.output, args.edits:
            require_outside(output, args.file)
        survey, records = Survey.of(path.resolve()), []
        for record, _ in corrected_pages(corrector, survey, list(survey.pages), args.encoding, args.scheduler):
            page.add(record, Page(record.name, args.encoding, data=survey.read(record.name)) if scans else None)
            records.append(record)
    else:
        source = Page(path, args.encoding)
        records = [page_record(path.name, source, corrector)]
        page.add(records[0], source)
    mode, rows = mode_of(path) or survey.mode, list(rows_of(records))
    write_text(page.html(), args.output, "ascii", mode)
    if args.edits:
        write_text(rows, args.edits, "ascii", mode)
    for name, reason in scans.missing.items() if scans else ():
        say(f"no pictures for {name}: {reason}")
    say("{:,} words to review, in {:,} decisions".format(*page.counts))
    fail_for(survey.skipped, [])


def apply(args: Args) -> None:
    """Write exactly the accepted edits into copies of the originals."""
    files = EditFiles.read(args.edits)
    if not Path(args.file).is_dir():
        require(not args.output_dir, f"{args.file} is one page, so name its copy with -o")
        write_bytes(apply_to_page(files, args.file, args.encoding), args.output, mode_of(args.file))
        return
    require(
        args.output_dir and not args.output, f"{args.file} is a folder, so say where its copy goes with --output-dir"
    )
    survey, n_edits, kept = apply_to_folder(files, args.file, args.output_dir, args.encoding, args.force)
    print(f"{n_edits:,} edits made, in a copy of {len(survey.pages):,} pages")
    fail_for(survey.skipped, kept)
