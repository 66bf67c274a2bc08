"""Arrays that are slow to build, kept in the user's cache folder. Whatever goes wrong there costs only time."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np
lazy from platformdirs import user_cache_path

from .. import __version__
from ..runtime.arrays import Array
from ..runtime.files import writing

BUILDING = threading.RLock()
"""Held while a language is opened, so that threads which all meet it at once build it once."""


def cache_folder() -> Path:
    return Path(os.environ.get("MARKOVBIAS_CACHE") or user_cache_path("markovbias"))


def cached(name: str, source: Path, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The arrays that `build` makes from the file `source`. The archive's own checksums show any damage.

    A file appears whole or not at all, so processes need no lock: at worst, two of them build it.
    """
    stamp, path = np.array(f"{_recipes()} {source.stat().st_size}"), cache_folder() / f"{name}.npz"
    with suppress(Exception), path.open("rb") as stream, np.load(stream) as archive:  # zip and NumPy fail in many ways
        if archive["stamp"] == stamp:
            return {key: archive[key] for key in archive.files if key != "stamp"}
    arrays = build()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path) as stream:
            np.savez(stream, stamp=stamp, **arrays)  # type: ignore[arg-type]
    return arrays


@cache
def _recipes() -> str:
    """A digest of the code that builds them, which can change within a version."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return f"{__version__} {blake2b(code, digest_size=8).hexdigest()}"
