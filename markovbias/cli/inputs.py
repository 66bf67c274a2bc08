"""The options and the reading of sequence files, for every command that takes them."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..data.alphabet import DNA, PROTEIN
from ..data.sequences import Unit
from ..formats.recognition import PAGE_FORMATS
from ..formats.records import FORMATS, Records, joined, line_records, record_blocks, text_records
from ..formats.sources import opened, unpacked_name
from ..models.base import Model
from ..ocr.pages import read_page_text
from ..runtime.errors import require
from .options import Args, InputPath, Parser, load_as
lazy from ..ocr.pairing import pages_in

RESIDUES = {"dna": DNA, "protein": PROTEIN}


def add_inputs(parser: Parser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=InputPath,
        default=[InputPath("-")],
        metavar="FILE",
        help="or a folder of pages; default: standard input",
    )
    group = parser.add_argument_group("input")
    group.add_argument("--input-format", choices=[*FORMATS, *PAGE_FORMATS], help="by default the content tells")
    group.add_argument("--lines", action="store_true", help="text has a sequence on each line")
    group.add_argument("--column", metavar="NAME", help="a table's column of events")
    group.add_argument("--group-by", metavar="NAME", help="its column that says which sequence an event is in")
    order = group.add_mutually_exclusive_group()
    order.add_argument("--order-by", metavar="NAME", help="its column of times or numbers to sort the events by")
    order.add_argument("--keep-order", action="store_true", help="take the rows as they are, whatever their times")
    group.add_argument("--delimiter", type=lambda text: text.replace("\\t", "\t"), help="by default the header tells")
    parser.add_encoding()
    parser.add_jobs()


def read_blocks(args: Args, unit: Unit, path: str) -> Iterator[Records]:
    columns = {name: getattr(args, name, None) for name in ("column", "group_by", "label", "order_by")}
    if Path(path).is_dir():
        for page in pages_in(path).values():
            yield from read_blocks(args, unit, str(page))
        return
    with opened(path) as source:
        if (format := args.input_format or source.format) in PAGE_FORMATS and not args.column:
            text = read_page_text(source, args.encoding, format)
            yield from (
                line_records(source.name, [text], unit) if args.lines else [text_records([source.name], [text], unit)]
            )
            return
        as_lines = args.lines and (format == "text" or (format == "table" and not args.column))
        given = "lines" if as_lines else args.input_format
        for block in record_blocks(source, given, unit, args.delimiter, args.encoding, args.keep_order, **columns):
            yield replace(block, alphabet=RESIDUES.get(getattr(args, "alphabet", ""), block.alphabet))


def read_files(args: Args, unit: Unit, paths: list[str] | None = None) -> list[Records]:
    return [joined(read_blocks(args, unit, path)) for path in paths or args.files]


def read_inputs(args: Args, unit: Unit, paths: list[str] | None = None) -> Records:
    """All the files as one. With --classes, each file is its sequences' label."""
    parts = read_files(args, unit, paths)
    require(len({(part.unit, part.alphabet) for part in parts}) == 1, "the files hold different kinds of sequence")
    if getattr(args, "classes", False):
        parts = [replace(part, labels=[name] * len(part.names)) for part, name in zip(parts, _class_names(args.files))]
    records = joined(parts)
    require(any(records.sequences), "the input has no symbols")
    return records


def _class_names(paths: list[str]) -> list[str]:
    """The files' stems or, if two are the same, as much of their paths as tells them apart."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link's own name is the one that was meant)
    require(len(set(whole)) == len(whole), "a file is given twice, but each is a class")
    below = [path.relative_to(os.path.commonpath([path.parent for path in whole])) for path in whole]
    bare = [Path(unpacked_name(path)).with_suffix("") for path in below]
    choices = (
        [path.name for path in bare],
        [path.parent.as_posix() for path in bare],
        [path.as_posix() for path in bare],
    )
    return next(
        (names for names in choices if len({*names} - {"."}) == len(paths)), [path.as_posix() for path in below]
    )


def load_text_model(path: str) -> Model:
    model = load_as(Model, path)
    require(model.alphabet_.kind in ("char", "token"), f"{path} models numbers, not text; use it from Python")
    return model
