"""Plain text files. The path "-" is standard input."""

import codecs
import sys
from collections.abc import Iterator
from functools import partial

from ..errors import require
from ..files import PathLike

_CHUNK = 2**18


def read_chunks(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file's text exactly as it is, line ends and byte order mark included."""
    name = "standard input" if path == "-" else path
    advice = "name its encoding with --encoding"
    with open(
        sys.stdin.fileno() if path == "-" else path, encoding=encoding, newline="", closefd=path != "-"
    ) as stream:
        try:
            for chunk in iter(partial(stream.read, _CHUNK), ""):
                require("\0" not in chunk, f"{name} holds NUL characters, so it is not {encoding} text; {advice}")
                yield chunk
        except UnicodeError as error:
            raise ValueError(f"{name} is not {encoding} text; {advice}") from error


def read_text(path: PathLike, encoding: str = "utf-8") -> str:
    """Return a file's content, however it was saved: no byte order mark, "\\n" between lines, and none at the end."""
    text = "".join(read_chunks(path, encoding)).removeprefix(codecs.BOM_UTF8.decode())
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
