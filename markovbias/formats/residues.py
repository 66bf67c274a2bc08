"""FASTA and FASTQ."""

import html
import io
import re
from collections.abc import Iterable, Iterator

from ..data.alphabet import DNA, PROTEIN, Alphabet
from ..runtime.errors import import_extra

_UNINFORMATIVE = dict.fromkeys(map(ord, "NX-.* \t"))
_LAYOUT = dict.fromkeys(map(ord, " \t\r0123456789"))  # positions, in a sequence that was pasted from a database
_PROTEIN_LINE = re.compile(r"(?:[A-Za-z*.-]{10} )*[A-Za-z*.-]+")
_COMMENT = re.compile(r"^[;#].*", re.M)
_GAP = re.compile(r"(\n\+.*\n.+\n)\n+(?=@)")  # between files that were put end to end
_SAMPLE = 2**16
_LONGEST_PEPTIDE = 50  # that could be spelled with nucleotides' letters alone


def looks_like_residues(lines: list[str]) -> bool:
    """Whether these lines, without their headers, are sequences rather than words."""
    letters = "".join(lines)
    is_protein = all(map(_PROTEIN_LINE.fullmatch, lines)) and (letters.isupper() or len(letters) >= 25 * len(lines))
    return len(letters) >= 4 and (_nucleotide_share(letters.upper()) >= 0.9 or (is_protein and len(letters) >= 6))


def residue_alphabet(sequences: Iterable[str], extension: str) -> Alphabet:
    """Gaps and masks say nothing. Where the letters could be either, the name tells."""
    letters = "".join(sequence[:: 1 + len(sequence) // _SAMPLE] for sequence in sequences)[: 16 * _SAMPLE].upper()
    if extension == "faa" and len(letters) < _LONGEST_PEPTIDE:
        return PROTEIN
    least_share = 0.8 if not set(letters) <= DNA.aliases.keys() else 0 if extension in ("fna", "ffn") else 0.6
    return DNA if _nucleotide_share(letters) >= least_share else PROTEIN


def _nucleotide_share(letters: str) -> float:
    informative = letters.translate(_UNINFORMATIVE)
    return sum(map(informative.count, "ACGTU")) / len(informative) if informative else 1


def residue_blocks(name: str, line_blocks: Iterable[str], format: str) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the names and the sequences of some records at a time."""
    dnaio, n_lines = import_extra("dnaio", "bio"), 0
    reader, cut = (dnaio.FastaReader, _fasta_records) if format == "fasta" else (dnaio.FastqReader, _fastq_records)
    for text in cut(line_blocks):
        try:
            with reader(io.BytesIO(text.encode("ascii", "xmlcharrefreplace"))) as records:
                found = [((record.name.split() or [""])[0], record.sequence.translate(_LAYOUT)) for record in records]
        except dnaio.FileFormatError as error:
            place = name if error.line is None else f"{name}, line {n_lines + error.line + 1}"
            raise ValueError(f"{place}: {error.message}") from None
        n_lines += text.count("\n")
        names = [each for each, _ in found]
        if found:
            yield names if text.isascii() else list(map(html.unescape, names)), [sequence for _, sequence in found]


def _fasta_records(line_blocks: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    for block in line_blocks:
        block = _COMMENT.sub("", block) if ";" in block or "#" in block else block
        block = block.replace("\ufeff", "")  # files were put end to end
        if start := block.rfind("\n>") + 1:
            yield "".join([*held, block[:start]])
            held = []
        held.append(block[start:])
    yield "".join(held)


def _fastq_records(line_blocks: Iterable[str]) -> Iterator[str]:
    """A record has four lines, and those of an empty read are blank. Other blank lines may stand around the records."""
    rest = ""
    for block in line_blocks:
        text = _GAP.sub(r"\1", rest + block) if "\n\n" in rest + block else rest + block
        text = text.lstrip("\n")
        filled = text.rstrip("\n")
        rest = "\n".join(filled.rsplit("\n", n_left := filled.count("\n") % 4 + 1)[-n_left:]) + text[len(filled) :]
        yield text[: len(text) - len(rest)]
    last = rest.strip("\n")
    yield last + "\n" * (2 if last.count("\n") == 2 else bool(last))
