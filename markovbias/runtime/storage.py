"""Model files: one `.npz` of plain arrays, with a JSON header that names the kind and the format version."""

import hashlib
import json
import math
import os
from typing import Any, BinaryIO, ClassVar, Self
lazy import zipfile

import numpy as np

from .arrays import Array
from .errors import ModelFileError, require
from .files import PathLike, writing

FORMAT_VERSION = 2
MAX_BYTES = 2**36
_BEST_COMPRESSION = 1032  # of deflate
_LEAST_COST = -1e4  # so that no sum of costs is infinity less infinity
type Record = dict[str, Any]
"""JSON values, arrays and other storable objects, nested freely."""


class Storable:
    """Something that can be saved. A subclass registers by naming its `kind`."""

    _kinds: ClassVar[dict[str, type[Storable]]] = {}
    _kind: ClassVar[str]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind:
            cls._kind = kind
            Storable._kinds[kind] = cls

    def save(self, path: PathLike, *, compress: bool = False) -> None:
        """Write a model file that `markovbias.load` opens. If writing fails, an existing file stays as it was."""
        arrays = self._to_arrays()
        with writing(path) as stream:
            (np.savez_compressed if compress else np.savez)(stream, **arrays)

    def fingerprint(self) -> str:
        """A digest of all that `save` would write."""
        digest = hashlib.blake2b(digest_size=16)
        for array in self._to_arrays().values():
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def _to_arrays(self) -> dict[str, Any]:
        arrays: dict[str, Any] = {}

        def stow(value: object) -> object:
            if isinstance(value, Storable):
                return {"record": value.to_record(), "kind": value._kind}
            if isinstance(value, np.ndarray):
                parts = {f"array{k}": part for k, part in enumerate(_narrowed(value), len(arrays))}
                arrays.update(parts)
                return {"array": list(parts)}
            require(isinstance(value, np.generic), f"a {type(value).__name__} cannot be saved in a model file")
            return np.asarray(value).item()

        header = json.dumps({"format": "markovbias", "version": FORMAT_VERSION, "content": self}, default=stow)
        arrays["header"] = np.frombuffer(header.encode(), np.uint8)
        return arrays

    def to_record(self) -> Record:
        raise NotImplementedError

    @classmethod
    def from_record(cls, record: Record) -> Self:
        """Rebuild the object, checking everything that a kernel will trust."""
        raise NotImplementedError


def read_model(stream: BinaryIO, name: str) -> Any:
    """What a model file holds. Its kind must have been imported."""
    try:
        return _read_archive(_Archive(stream))
    except MemoryError:
        raise
    except ModelFileError as error:
        raise ModelFileError(f"{name} {error}") from None
    except Exception as error:  # zip, NumPy and JSON each fail in many ways on a damaged file
        raise ModelFileError(f"{name} is damaged or incomplete ({error}); save or copy it again") from error


class _Archive:
    """An `.npz` that cannot ask for more memory than its size accounts for."""

    def __init__(self, stream: BinaryIO) -> None:
        size, self._zip = stream.seek(0, os.SEEK_END), zipfile.ZipFile(stream)
        self.members = {member.filename.removesuffix(".npy"): member for member in self._zip.infolist()}
        unpacked = sum(member.file_size for member in self.members.values())
        require(unpacked <= _BEST_COMPRESSION * size, "its arrays are larger than it could hold")
        if unpacked > MAX_BYTES:
            raise ModelFileError(f"unpacks to over {MAX_BYTES:,} bytes, the limit for a model")

    def take(self, name: str) -> Array:
        """Each array can be had only once."""
        member = self.members.pop(name)
        with self._zip.open(member) as data:
            require(np.lib.format.read_magic(data) == (1, 0), f"{name} is not a plain array")
            shape, _, dtype = np.lib.format.read_array_header_1_0(data)
            fits = math.prod(shape) * dtype.itemsize == member.file_size - data.tell() and sum(shape) < 2**31
            require(fits and dtype.kind in "biuf", f"{name} is not what it claims")
            data.seek(0)
            return np.lib.format.read_array(data, allow_pickle=False)


def _read_archive(archive: _Archive) -> Storable:
    text = archive.take("header").tobytes() if "header" in archive.members else b"{}"
    header = json.loads(text)
    if header.get("format") != "markovbias":
        raise ModelFileError("is not a markovbias model file")
    if header["version"] not in range(1, FORMAT_VERSION + 1):
        raise ModelFileError(f"has format version {header['version']}; upgrade markovbias to open it")

    def restore(value: Record) -> Any:
        if value.keys() == {"array"}:
            return _widened(*map(archive.take, value["array"]))
        if value.keys() == {"kind", "record"}:
            return Storable._kinds[value["kind"]].from_record(value["record"])
        return value

    content: Storable = json.loads(text, object_hook=restore)["content"]
    require(isinstance(content, Storable), "it holds no model")
    return content


def checked_integers(record: Record, name: str, length: int | None = None, *, below: int = 2**31) -> Array:
    """Read a flat array of integers from 0 up to `below`."""
    array = np.asarray(record[name])
    require(array.dtype.kind in "iub" and array.ndim == 1 and length in (None, len(array)), f"{name} has a wrong shape")
    require(not array.size or (array.min() >= 0 and int(array.max()) < below), f"{name} is out of range")
    return array.astype(np.int32, copy=False)


def checked_floats(record: Record, name: str, shape: tuple[int, ...], *, infinite: bool = False) -> Array:
    """Read an array of moderate floats, or of costs, which may be `infinite`."""
    array = np.asarray(record[name])
    require(array.dtype.kind == "f" and array.shape == shape, f"{name} has a wrong shape")
    sound = (array > _LEAST_COST) & ((array < 1e30) | (infinite and array == np.inf))
    require(sound.all(), f"{name} is out of range")
    return np.ascontiguousarray(array, np.float32)


def _narrowed(array: Array) -> list[Array]:
    """Most counts and symbols fit a byte. Such an array is kept as bytes, and the values that 255 stands for."""
    if array.dtype == bool and array.ndim == 1:
        return [np.packbits(array), np.array(len(array))]
    if array.dtype == np.int32 and array.size and array.min() >= 0 and np.mean(array >= 255) < 0.5:
        return [array.clip(max=255).astype(np.uint8), array[array >= 255]]
    return [array]


def _widened(array: Array, rest: Array | None = None) -> Array:
    if rest is None:
        return array
    if rest.ndim == 0:
        require(rest <= 8 * len(array), "an array of flags is too short")
        return np.unpackbits(array, count=int(rest)).view(bool)
    wide = array.astype(np.int32)
    wide[array == 255] = rest
    return wide


def checked_flags(record: Record, name: str, length: int) -> Array:
    flags = np.asarray(record[name])
    require(flags.dtype == bool and flags.shape == (length,), f"{name} has a wrong shape")
    return flags
