"""Correcting English with no set-up. `scripts/build_english.py` rebuilds the model."""

from functools import cache
from pathlib import Path
from typing import Any

from ..models.automaton import Automaton
from ..models.vlmm import VLMM
from ..runtime.storage import read_model
from .channel import Channel
from .corrector import Corrector
from .edits import Correction


@cache
def english() -> Automaton:
    """The bundled model of English characters. It is loaded once, and cannot be changed."""
    with Path(__file__).with_name("english.npz").open("rb") as stream:
        model: VLMM = read_model(stream, stream.name)  # importing VLMM registers its kind
    return model.to_automaton()


def correct(noisy: str, channel: Channel | None = None, **options: Any) -> Correction:
    """Repair English text with the bundled model. The options are those of `Corrector`."""
    return Corrector(english(), channel, **options).correct(noisy)
