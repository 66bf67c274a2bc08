"""The one door for users' files. A pipe, compression or an unusual name makes no difference. "-" is standard input."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..runtime.errors import require
from ..runtime.files import PathLike
from .recognition import FOREIGN, Format, recognise

_HIGH_BYTES = "\0\1\2\3\4\5\6"
_HEAD, _CHUNK = 2**16, 2**18
_UNPACKERS: dict[bytes, Any] = {rb"\x1f\x8b\x08": gzip.open, rb"BZh\d1AY&SY": bz2.open, rb"\xfd7zXZ\0": lzma.open}
_NAMES = {
    "text": "plain text",
    "fasta": "a FASTA file",
    "fastq": "a FASTQ file",
    "table": "a table",
    "alto": "an ALTO page",
    "hocr": "an hOCR page",
    "page": "PAGE XML",
    "tsv": "Tesseract's TSV",
    "arpa": "an ARPA language model",
    "model": "a markovbias model file",
}


class Source:
    """An open file, unpacked, and the format that its content shows. It can be read once."""

    def __init__(self, path: PathLike, stream: Any) -> None:
        self.name, self.extension = "standard input" if path == "-" else str(path), extension(path)
        head = stream.read(_HEAD)
        self.is_packed = False
        for _ in range(2):  # a download is sometimes compressed again
            if not (unpack := next((opener for magic, opener in _UNPACKERS.items() if re.match(magic, head)), None)):
                break
            stream, self.is_packed = unpack(_rejoined(head, stream)), True
            with self._unpacking():
                head = stream.read(_HEAD)
        self.format: Format = recognise(head, self.extension, len(head) < _HEAD)
        self._stream = _rejoined(head, stream)

    def refusal(self, wanted: str) -> ValueError:
        """Says what the file is, and what to do."""
        if self.format in FOREIGN:
            return ValueError(f"{self.name} is {self.format}; {FOREIGN[self.format]}")
        return ValueError(f"{self.name} is {_NAMES[self.format]}, but {wanted} is needed here")

    def read_bytes(self, most: int) -> bytes:
        with self._unpacking():
            data = b"".join(
                chunk for chunk, _ in zip(iter(partial(self._stream.read, _CHUNK), b""), range(most // _CHUNK + 1))
            )
        require(len(data) <= most, f"{self.name} is over {most:,} bytes, the limit for such a file")
        return data

    def chunks(self, encoding: str = "utf-8", newline: str | None = "") -> Iterator[str]:
        """The text exactly as it is, byte order mark included. With `newline=None`, every line ends in a line feed."""
        advice = "name its encoding with --encoding"
        try:
            with self._unpacking():
                for chunk in iter(partial(io.TextIOWrapper(self._stream, encoding, newline=newline).read, _CHUNK), ""):
                    # A PDF's text has a NUL for each lost ligature. UTF-16 has a control for every other byte.
                    is_wide = "\0" in chunk and sum(map(chunk.count, _HIGH_BYTES)) > 0.3 * len(chunk)
                    require(
                        not is_wide, f"{self.name} is full of NUL characters, so it is not {encoding} text; {advice}"
                    )
                    yield chunk
        except UnicodeError as error:
            raise ValueError(f"{self.name} is not {encoding} text; {advice}") from error

    def line_blocks(self, encoding: str = "utf-8") -> Iterator[str]:
        """Runs of whole lines, each ending in a line feed, with no byte order mark."""
        held: list[str] = []
        for number, chunk in enumerate(self.chunks(encoding, None)):
            lines, line_feed, rest = (chunk if number else chunk.removeprefix(codecs.BOM_UTF8.decode())).rpartition(
                "\n"
            )
            if line_feed:
                yield "".join([*held, lines, line_feed])
                held = []
            held.append(rest)
        if any(held):
            yield "".join([*held, "\n"])

    def text(self, encoding: str = "utf-8") -> str:
        """The content, however it was saved: in NFC, with no byte order mark, "\\n" between lines, and none after."""
        return unicodedata.normalize("NFC", "".join(self.line_blocks(encoding))).rstrip("\n")

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except (gzip.BadGzipFile, lzma.LZMAError, EOFError, zlib.error) as error:
            raise ValueError(f"{self.name} is compressed, but damaged or cut short: {error}") from error


@contextmanager
def opened(path: PathLike | Source, data: bytes | None = None) -> Iterator[Source]:
    """With `data`, no file is read, and `path` is only a name."""
    if isinstance(path, Source):
        yield path
        return
    with ExitStack() as stack:
        if data is not None:
            yield Source(path, io.BytesIO(data))
        else:
            yield Source(path, sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb")))


def extension(path: PathLike) -> str:
    """The extension that names the format, in lower case: "fa" for genome.FA.gz."""
    return Path(unpacked_name(path)).suffix.lower().removeprefix(".")


def unpacked_name(path: PathLike) -> str:
    return re.sub(r"(?i)\.(?:gz|bz2|xz)$", "", str(path))


def _rejoined(head: bytes, rest: Any) -> Any:
    return io.BufferedReader(_Rejoined(head, rest), _CHUNK)


class _Rejoined(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot be rewound."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or int(self._rest.readinto(buffer))
