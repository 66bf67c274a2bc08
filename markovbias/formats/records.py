"""Named sequences from the files that analysts have."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..data.alphabet import Alphabet
from ..data.containers import Many
from ..data.sequences import Unit, tokens_of
from ..runtime.errors import require, require_choice
from ..runtime.files import PathLike
from .events import Columns, read_events
from .recognition import FOREIGN
from .residues import residue_alphabet, residue_blocks
from .sources import Source, opened
from .tables import Table

FORMATS = ("text", "lines", "fasta", "fastq", "table")


@dataclass(frozen=True)
class Records:
    names: list[str]
    sequences: list[Any]  # strings, or lists of tokens
    unit: Unit
    alphabet: Alphabet | None = None  # `DNA` or `PROTEIN`, for FASTA and FASTQ
    labels: list[str] | None = None


def read_sequences(
    path: PathLike,
    format: str | None = None,
    *,
    unit: Unit = None,
    column: str | None = None,
    group_by: str | None = None,
    label: str | None = None,
    order_by: str | None = None,
    keep_order: bool = False,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Records:
    """Read a file, which may be compressed.

    Args:
        format: "text" (one sequence), "lines", "fasta", "fastq" or "table". By default the content tells.
        unit: Whether text is a sequence of characters, the default, or of tokens.
        column: A table's column of events.
        group_by: Its column that says which sequence an event belongs to; without it, all are one.
        label: Its column with each sequence's class.
        order_by: Its column of numbers, dates or times by which each sequence's events are sorted.
        keep_order: Take the events in the order of the rows, even if that runs against a column of times.
    """
    options = {"column": column, "group_by": group_by, "label": label, "order_by": order_by}
    with opened(path) as source:
        return joined(record_blocks(source, format, unit, delimiter, encoding, keep_order, **options))


def joined(blocks: Iterable[Records]) -> Records:
    """The first block says what kind of sequences they are."""
    parts = list(blocks)
    labels = [label for part in parts for label in part.labels or ()]
    names, sequences = (
        [name for part in parts for name in part.names],
        Many(s for part in parts for s in part.sequences),
    )
    return Records(names, sequences, parts[0].unit, parts[0].alphabet, labels or None)


def record_blocks(
    source: Source,
    format: str | None,
    unit: Unit,
    delimiter: str | None,
    encoding: str,
    keep_order: bool,
    **columns: Any,
) -> Iterator[Records]:
    """A file's records, at least one block. Lines and reads come a few at a time, so that memory is bounded."""
    if (
        format is None
        and (source.format in FOREIGN or source.format not in FORMATS)
        and not _is_named_table(source, columns)
    ):
        raise source.refusal("text, FASTA, FASTQ or a table")
    format = format or ("table" if columns["column"] else source.format)
    require_choice("the format", format, *FORMATS)
    if format == "table":
        require(
            columns["column"],
            f"{source.name} is a table, so name its column of events with --column, or give --input-format text",
        )
        named = Columns(**columns)
        table = Table(source.name, source.text(encoding), named.named, delimiter)
        names, sequences, labels = read_events(table, named, keep_order)
        yield Records(names, Many(sequences), "token", None, labels)
        return
    require(not (any(columns.values()) or delimiter), "only a table, named by --column, has columns")
    if format == "text":
        yield text_records([source.name], [source.text(encoding)], unit)
    elif format == "lines":
        yield from line_records(source.name, source.line_blocks(encoding), unit)
    else:
        alphabet = None
        for names, residues in residue_blocks(source.name, source.line_blocks(encoding), format):
            alphabet = alphabet or residue_alphabet(residues, source.extension)
            yield Records(names, Many(residues), "char", alphabet)
        require(alphabet, f"{source.name} has no records")


def text_records(names: list[str], texts: list[str], unit: Unit) -> Records:
    return Records(names, Many(map(tokens_of, texts) if unit == "token" else texts), unit or "char")


def line_records(name: str, line_blocks: Iterable[str], unit: Unit) -> Iterator[Records]:
    yield text_records([], [], unit)
    n_before = 0
    for block in line_blocks:
        lines = unicodedata.normalize("NFC", block).split("\n")
        filled = [number for number, line in enumerate(lines) if line.strip()]
        yield text_records([f"{name}:{n_before + n + 1}" for n in filled], [lines[n] for n in filled], unit)
        n_before += len(lines) - 1


def _is_named_table(source: Source, columns: dict[str, Any]) -> bool:
    """Any table is a log to someone who names its column."""
    return bool(columns["column"]) and source.format == "tsv"
