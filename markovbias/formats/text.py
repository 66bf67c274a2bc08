"""Plain text files, gzipped if their names end in .gz. The path "-" is standard input."""

import codecs
import gzip
import io
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from ..runtime.errors import require
from ..runtime.files import PathLike, replacing

_CHUNK = 2**18


def read_chunks(
    path: PathLike, encoding: str = "utf-8", data: bytes | None = None, newline: str | None = ""
) -> Iterator[str]:
    """Yield a file's text exactly as it is, line ends and byte order mark included.

    `data` is the file, if it has been read. With `newline=None`, every line ends in a line feed.
    """
    name = "standard input" if path == "-" else path
    advice = "name its encoding with --encoding"
    with _open(path, encoding, data, newline) as stream:
        try:
            for chunk in iter(partial(stream.read, _CHUNK), ""):
                require("\0" not in chunk, f"{name} holds NUL characters, so it is not {encoding} text; {advice}")
                yield chunk
        except UnicodeError as error:
            raise ValueError(f"{name} is not {encoding} text; {advice}") from error
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{name} is not a whole gzip file: {error}") from error


def _open(path: PathLike, encoding: str, data: bytes | None, newline: str | None) -> TextIO:
    if path == "-":
        return open(sys.stdin.fileno(), encoding=encoding, newline=newline, closefd=False)
    if is_gzipped(path):
        return gzip.open(path if data is None else io.BytesIO(data), "rt", encoding=encoding, newline=newline)
    return io.TextIOWrapper(Path(path).open("rb") if data is None else io.BytesIO(data), encoding, newline=newline)


def is_gzipped(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"


def extension(path: PathLike) -> str:
    """The extension that names the format, in lower case: "fa" for genome.FA.gz."""
    return Path(Path(path).stem if is_gzipped(path) else path).suffix.lower().removeprefix(".")


def write_text(pieces: Iterable[str], path: PathLike | None = None, encoding: str = "utf-8") -> None:
    """Write to a file, which appears only when it is complete, or else to standard output."""
    with ExitStack() as stack:
        stream: Any = stack.enter_context(replacing(path)) if path else sys.stdout.buffer
        if path and is_gzipped(path):
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        try:
            stream.writelines(codecs.iterencode(pieces, encoding))
        except UnicodeEncodeError as error:
            symbol = error.object[error.start]
            raise ValueError(f"the result has {symbol!r}, which {encoding} lacks; convert the input to UTF-8") from None


def read_text(path: PathLike, encoding: str = "utf-8") -> str:
    """A file's content, however it was saved: in NFC, with no byte order mark, "\\n" between lines, none after."""
    text = "".join(read_chunks(path, encoding, newline=None)).removeprefix(codecs.BOM_UTF8.decode())
    return unicodedata.normalize("NFC", text).rstrip("\n")
