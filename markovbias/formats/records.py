"""Named sequences from the files that analysts have."""

import io
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..data.alphabet import DNA, PROTEIN, Alphabet
from ..data.sequences import Unit, tokens_of
from ..runtime.errors import import_extra, require, require_choice
from ..runtime.files import PathLike
from .tables import read_columns
from .text import extension, read_text

FORMATS = ("text", "lines", "fasta", "fastq", "table")
_BY_EXTENSION = dict.fromkeys(["fa", "fas", "fasta", "fna", "ffn", "faa"], "fasta")
_BY_EXTENSION |= {"fq": "fastq", "fastq": "fastq", "csv": "table", "tsv": "table"}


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
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Records:
    """Read a file, which may be gzipped.

    Args:
        format: "text" (one sequence), "lines", "fasta", "fastq" or "table". By default the extension tells.
        unit: Whether text is a sequence of characters, the default, or of tokens.
        column: A table's column of events, which are read in the order of the rows.
        group_by: Its column that says which sequence an event belongs to; without it, all are one.
        label: Its column with each sequence's class.
    """
    format = format or ("table" if column else _BY_EXTENSION.get(extension(path), "text"))
    require_choice("the format", format, *FORMATS)
    if format == "table":
        if column is None:
            raise ValueError(f"{path} is a table, so name its column of events with --column")
        return _read_events(path, column, group_by, label, delimiter, encoding)
    require(not (column or group_by or label or delimiter), "only a table, named by --column, has columns")
    text = read_text(path, encoding)
    if format in ("fasta", "fastq"):
        return _read_residues(path, text, format)
    names, texts = [str(path)], [text]
    if format == "lines":
        lines, prefix = text.split("\n"), f"{path}:"
        numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
        names, texts = [f"{prefix}{number}" for number in numbers], [lines[number - 1] for number in numbers]
    return Records(names, list(map(tokens_of, texts)) if unit == "token" else texts, unit or "char")


def _read_events(
    path: PathLike, column: str, group_by: str | None, label: str | None, delimiter: str | None, encoding: str
) -> Records:
    columns = [name for name in (column, group_by, label) if name]
    sequences = defaultdict[str, list[str]](list)
    labels: dict[str, str] = {}
    for lines, raw in read_columns(path, columns, delimiter, encoding):
        cells = [list(map(str.strip, of_column)) for of_column in raw]
        for name, of_column in zip(columns, cells):
            if not all(of_column):
                raise ValueError(f"{path}, line {lines[of_column.index('')]}: the cell of {name} is empty")
        names = cells[1] if group_by else [str(path)] * len(lines)
        for name, event in zip(names, cells[0]):
            sequences[name].append(event)
        for line, name, given in zip(lines, names, cells[-1] if label else ()):
            if labels.setdefault(name, given) != given:
                raise ValueError(f"{path}, line {line}: {name} has the labels {labels[name]} and {given}")
    return Records(list(sequences), list(sequences.values()), "token", None, list(labels.values()) if label else None)


def _read_residues(path: PathLike, text: str, format: str) -> Records:
    dnaio = import_extra("dnaio", "bio")
    data = io.BytesIO(text.encode("ascii", "replace") + b"\n")  # only a description can hold other characters
    try:
        with (dnaio.FastaReader if format == "fasta" else dnaio.FastqReader)(data) as reader:
            records = [((record.name.split() or [""])[0], "".join(record.sequence.split())) for record in reader]
    except dnaio.FileFormatError as error:
        raise ValueError(f"{path}: {error}") from None
    names, sequences = [name for name, _ in records], [sequence for _, sequence in records]
    start = "".join(sequence[:1000] for sequence in sequences[:1000]).upper()
    is_dna = set(start) <= DNA.aliases.keys() and sum(map(start.count, "ACGTUN-")) >= 0.8 * len(start)
    return Records(names, sequences, "char", DNA if is_dna and extension(path) != "faa" else PROTEIN)
