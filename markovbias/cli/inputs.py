"""The options and the reading of sequence files, for every command that takes them."""

from pathlib import Path

from ..data.sequences import Unit
from ..formats.records import FORMATS, Records, read_sequences
from ..models.base import Model
from ..runtime.errors import require
from .options import Args, Parser, load_as


def add_inputs(parser: Parser) -> None:
    parser.add_argument("files", nargs="*", default=["-"], metavar="FILE", help="default: standard input")
    group = parser.add_argument_group("input")
    group.add_argument("--input-format", choices=FORMATS, help="by default the extension tells; .gz is unpacked")
    group.add_argument("--lines", action="store_const", const="lines", dest="input_format", help="a sequence a line")
    group.add_argument("--column", metavar="NAME", help="a table's column of events")
    group.add_argument("--group-by", metavar="NAME", help="its column that says which sequence an event is in")
    group.add_argument("--delimiter", type=lambda text: text.replace("\\t", "\t"), help="by default the header tells")
    parser.add_encoding()
    parser.add_jobs()


def read_files(args: Args, unit: Unit, paths: list[str] | None = None) -> list[Records]:
    table = {"column": args.column, "group_by": args.group_by, "delimiter": args.delimiter}
    options = {"unit": unit, "label": getattr(args, "label", None), "encoding": args.encoding, **table}
    return [read_sequences(path, args.input_format, **options) for path in paths or args.files]


def read_inputs(args: Args, unit: Unit, paths: list[str] | None = None) -> Records:
    """All the files as one. Where they have no labels of their own, each one's name is its sequences' label."""
    parts = read_files(args, unit, paths)
    require(len({(part.unit, part.alphabet) for part in parts}) == 1, "the files hold different kinds of sequence")
    stems = (Path(Path(path).name.removesuffix(".gz")).stem for path in paths or args.files)
    labels = [label for part, stem in zip(parts, stems) for label in part.labels or [stem] * len(part.names)]
    names = [name for part in parts for name in part.names]
    sequences = [each for part in parts for each in part.sequences]
    require(any(sequences), "the input has no symbols")
    return Records(names, sequences, parts[0].unit, parts[0].alphabet, labels)


def load_text_model(path: str) -> Model:
    model = load_as(Model, path)
    require(model.alphabet_.kind in ("char", "token"), f"{path} models numbers, not text; use it from Python")
    return model
