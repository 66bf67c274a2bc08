"""Writing a file so that a failure leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the place of `path` once it is complete."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be renamed over
        with Path(path).open("wb") as stream:
            yield stream
        return
    final = Path(path).resolve()
    temporary = final.with_name(f".{final.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            if final.exists():
                temporary.chmod(final.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(final)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = os.fspath(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
