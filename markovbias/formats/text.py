"""Writing text."""

import codecs
from collections.abc import Iterable

from ..runtime.files import PathLike, writing


def write_text(
    pieces: Iterable[str], path: PathLike | None = None, encoding: str = "utf-8", mode: int | None = None
) -> None:
    """Write to a file, which appears only when it is complete, or else to standard output."""
    with writing(path, mode) as stream:
        try:
            stream.writelines(codecs.iterencode(pieces, encoding))
        except UnicodeEncodeError as error:
            symbol = error.object[error.start]
            raise ValueError(f"the result has {symbol!r}, which {encoding} lacks; convert the input to UTF-8") from None
