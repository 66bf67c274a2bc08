"""The errors that users can act on."""

import importlib
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`. Where scikit-learn is in use, it is also that library's error."""

    def __new__(cls, *args: object) -> NotFittedError:
        theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
        return super().__new__(_also(theirs) if theirs and cls is NotFittedError else cls, *args)

    def __reduce__(self) -> tuple[Any, ...]:
        return NotFittedError, self.args


@cache
def _also(theirs: type) -> Any:
    return type("NotFittedError", (NotFittedError, theirs), {"__module__": __name__})


class ModelFileError(ValueError):
    """A file is not a model that this version can open."""


class NoPathError(ValueError):
    """No clean sequence that the model allows can be turned into the input by the channel."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def warn(message: str) -> None:
    """For what a user asked for, and did not get, where the result is sound all the same."""
    warnings.warn(message, UserWarning, stacklevel=2)


def require_count(name: str, value: object, minimum: int = 1, maximum: int = 2**31 - 1) -> None:
    """Refuse a parameter that is not a whole number in the range."""
    whole = hasattr(value, "__index__") and not isinstance(value, bool)
    require(
        whole and minimum <= value <= maximum,  # type: ignore[operator]
        f"{name} must be a whole number from {minimum} to {maximum:,}, not {value!r}",
    )


def require_choice(name: str, value: object, *choices: object) -> None:
    require(value in choices, f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module.partition('.')[0]}; run `pip install '.[{extra}]'` in the markovbias checkout"
        ) from error
