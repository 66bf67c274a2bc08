"""Opening a model file of any kind. A kind registers when its module is imported, so this imports them all."""

import io
from pathlib import Path
from typing import Any

from ..analysis import classifier
from ..correction import channel
from ..models import elman, presets, vlmm
from ..runtime.errors import ModelFileError
from ..runtime.files import PathLike
from ..runtime.storage import MAX_BYTES, read_model
from .sources import Source, opened

__all__ = ["channel", "classifier", "elman", "load", "presets", "vlmm"]


def load(path: PathLike | Source) -> Any:
    """Open a model, automaton or channel written by `save`. The file can run no code."""
    with opened(path) as source:
        if source.format not in ("model", "a ZIP archive"):
            raise ModelFileError(f"{source.name} is not a markovbias model file")
        if source.is_packed or not Path(source.name).is_file():
            return read_model(io.BytesIO(source.read_bytes(MAX_BYTES)), source.name)
    with Path(source.name).open("rb") as stream:
        return read_model(stream, source.name)
