"""Taking users' data out of its container: frames, columns, arrays, iterators and Biopython's sequences.

Everything that the package is given as sequences, labels, names or weights comes through here.
"""

from collections import UserString
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from .._core.coding import types_of
from ..runtime.arrays import Array
from ..runtime.errors import require

type Input = str | bytes | Iterable[Any]
type Plain = str | bytes | Array | list[Any]
"""An array here holds numbers."""

_PLAIN_ITEMS = (str, bytes, int, float, np.generic, list, tuple, np.ndarray)


class Many(list[Any]):
    """A list in which each item is a whole sequence, whatever it looks like."""


def plain(X: object) -> Plain:
    """What `X` holds. A table of one column is that column, and a wider one is its rows."""
    if isinstance(X, str | bytes):
        return X
    if isinstance(X, bytearray):
        return bytes(X)
    if _is_text_object(type(X)):
        return str(getattr(X, "seq", X))
    if hasattr(X, "__array__") and not _is_from(type(X), "Bio"):
        is_masked = isinstance(X, np.ndarray) and np.any(getattr(X, "mask", False))
        require(not is_masked, "the array has masked values; drop them, or split it there")
        array = np.asarray(X)
        require(array.ndim in (1, 2), f"an array of symbols has one or two dimensions, not {array.ndim}")
        array = array[:, 0] if array.shape[1:] == (1,) else array
        if array.dtype.kind not in "OUST":
            return array
        X = array.tolist()
    if not isinstance(X, Iterable) or isinstance(X, Set | Mapping):
        raise ValueError(f"expected a string, bytes, integers or a list of sequences, not {type(X).__name__}")
    items = X if isinstance(X, list) else list(X)
    wrapped = {kind for kind in types_of(items) if not issubclass(kind, _PLAIN_ITEMS) and issubclass(kind, Iterable)}
    if not wrapped:
        return items
    return Many(plain(item) if type(item) in wrapped else item for item in items)


def is_table(X: object) -> bool:
    return len(getattr(X, "shape", ())) == 2


def each_sequence(X: object) -> Iterator[Any]:
    """The sequences of something that must hold several, as they were given. An iterator is read as it goes."""
    one = "expected a list of sequences, not one"
    require(not (isinstance(X, str | bytes | bytearray) or _is_text_object(type(X))), one)
    items: Any = X if isinstance(X, Iterator | list | tuple) else plain(X)
    if isinstance(items, np.ndarray) and is_table(X):
        items = items.reshape(len(items), -1)
    for number, item in enumerate(items):
        if type(item) is not str:
            require(not _is_missing(item), f"sequence {number} is missing")
            require(isinstance(item, Iterable), one)
        yield list(item) if isinstance(item, Iterator) else item


def each_text(X: object, what: str) -> list[str]:
    """One text or several."""
    require(isinstance(X, Iterable), f"{what} must be a string or a list of strings, not {type(X).__name__}")
    texts = plain(X)
    listed: list[Any] = [texts] if isinstance(texts, str) else list(texts)
    strays = sorted({type(text).__name__ for text in listed if not isinstance(text, str)})
    require(not strays, f"{what} must be strings or lists of strings, but one is a {''.join(strays[:1])}")
    return listed


def column(values: object, length: int, what: str) -> list[Any] | Array:
    """One value for each of `length` sequences."""
    require(isinstance(values, Iterable) and not isinstance(values, str | bytes), f"expected a list of {what}")
    found: Any = plain(values)
    if isinstance(found, list) and types_of(found) & {list, tuple, np.ndarray}:
        require(all(np.shape(each) == (1,) for each in found), f"the {what} must be one column")
        found = [each[0] for each in found]
    require(not is_table(found), f"the {what} must be one column")
    require(len(found) == length, f"there are {length:,} sequences, but {len(found):,} {what}")
    return found  # type: ignore[no-any-return]


def read_labels(y: object, length: int) -> Array:
    given = column(y, length, "labels")
    labels = given.tolist() if isinstance(given, np.ndarray) else given
    distinct = set(labels)
    if any(map(_is_missing, distinct)):
        raise ValueError(f"a label is missing, for sequence {list(map(_is_missing, labels)).index(True)}")
    require(len({isinstance(label, str) for label in distinct}) < 2, "the labels mix strings and numbers")
    return np.array(given)


def read_weights(weights: object, length: int) -> Array:
    given = column(weights, length, "weights")
    require(isinstance(given, np.ndarray) or not any(map(_is_missing, given)), "one of the weights is missing")
    values = np.asarray(given, np.float64)
    require(np.all((values >= 0) & (values < np.inf)), "weights must be numbers, zero or more")
    require(values.any(), "the weights are all zero")
    return values


def like(original: Any, sequence: Any) -> Any:
    """A sequence in the kind of container that `original` is."""
    kind = type(original)
    if isinstance(original, str | bytes):
        return sequence
    if _is_text_object(kind):
        return type(getattr(original, "seq", original))(sequence)
    if isinstance(original, tuple | bytearray):
        return kind(sequence)
    if isinstance(original, list | range | Iterator):
        return sequence.tolist() if isinstance(sequence, np.ndarray) else list(sequence)
    values = list(sequence) if isinstance(sequence, str) else sequence
    if _is_from(kind, "pandas") and hasattr(original, "iloc"):
        index = original.index if len(values) == len(original) else None
        return kind(values, index, original.columns) if is_table(original) else kind(values, index, name=original.name)
    if _is_from(kind, "polars"):
        return kind({original.columns[0]: values}) if is_table(original) else kind(original.name, values)
    return np.array(values).reshape(-1, *original.shape[1:]) if isinstance(original, np.ndarray) else sequence


def _is_missing(value: Any) -> bool:
    """None, NaN, and pandas's NA, which is neither equal nor unequal to itself."""
    if isinstance(value, Iterable):
        return False
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def _is_text_object(kind: type) -> bool:
    return issubclass(kind, UserString) or any(base.__module__ in ("Bio.Seq", "Bio.SeqRecord") for base in kind.__mro__)


def _is_from(kind: type, package: str) -> bool:
    return kind.__module__.partition(".")[0] == package
