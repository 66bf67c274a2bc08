"""Arrays that are slow to build, kept in the user's cache folder. Whatever goes wrong there costs only time."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from .. import __version__
from ..runtime.arrays import Array
from ..runtime.files import writing


def cached(name: str, source: Path, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The arrays that `build` makes from the file `source`. The archive's own checksums show any damage."""
    from platformdirs import user_cache_path

    stamp = np.array(f"{__version__} {source.stat().st_size} {source.stat().st_mtime_ns}")
    path = Path(os.environ.get("MARKOVBIAS_CACHE") or user_cache_path("markovbias"), f"{name}.npz")
    with suppress(Exception), path.open("rb") as stream, np.load(stream) as archive:  # zip and NumPy fail in many ways
        if archive["stamp"] == stamp:
            return {key: archive[key] for key in archive.files if key != "stamp"}
    arrays = build()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path) as stream:
            np.savez(stream, stamp=stamp, **arrays)  # type: ignore[arg-type]
    return arrays
