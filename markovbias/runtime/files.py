"""The one way to write a file: a failure leaves the old one whole."""

import bz2
import gzip
import io
import lzma
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NoReturn

type PathLike = str | os.PathLike[str]
TEMPORARY_SUFFIX = ".markovbias-tmp"


@contextmanager
def writing(path: PathLike | None, mode: int | None = None) -> Iterator[Any]:
    """A binary stream to a file, which appears only once it is complete, or else to standard output.

    A name that ends in .gz, .bz2 or .xz is compressed. A file keeps its permissions; a new one gets `mode`.
    """
    with _destination(path, mode) as stream, _packing(stream, Path(path or "").suffix.lower()) as packed:
        yield packed


def write_bytes(data: bytes, path: PathLike | None, mode: int | None = None) -> None:
    with writing(path, mode) as stream:
        stream.write(data)


def mode_of(path: PathLike) -> int | None:
    """The permissions of a regular file, for something that is made from it and is just as private."""
    return stat.S_IMODE(Path(path).stat().st_mode) & 0o666 if Path(path).is_file() else None


class _Gzip(gzip.GzipFile):
    def seek(self, *args: object) -> NoReturn:
        raise io.UnsupportedOperation("seek")  # it could only go forward, but a zip writer would trust it to go back


def _packing(stream: Any, suffix: str) -> AbstractContextManager[Any]:
    if suffix == ".gz":
        return _Gzip("", "wb", 6, stream, 0)
    return (
        {".bz2": bz2.BZ2File, ".xz": lzma.LZMAFile}[suffix](stream, "wb")
        if suffix in (".bz2", ".xz")
        else nullcontext(stream)
    )


def _destination(path: PathLike | None, mode: int | None) -> AbstractContextManager[Any]:
    if path is None:
        return nullcontext(sys.stdout.buffer)
    if (descriptor := _descriptor(Path(path))) is not None:  # opening it again would undo the shell's >>
        return open(descriptor, "wb", closefd=False)
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be renamed over
        return Path(path).open("wb")
    return _replacing(path, mode)


def _descriptor(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(40):  # as many links as the kernel follows
        if path.name.isdigit() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def _replacing(path: PathLike, mode: int | None) -> Iterator[Any]:
    final = Path(os.path.realpath(path))
    temporary = final.with_name(f".{final.name[:50]}.{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
    try:
        mode = stat.S_IMODE(final.stat().st_mode) if final.exists() else mode
        with open(
            temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o666 if mode is None else 0o600)
        ) as stream:
            if mode is not None:
                temporary.chmod(mode)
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
