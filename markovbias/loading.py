"""Opening a model file of any kind. A kind registers when its module is imported, so this imports them all."""

from .analysis import classifier
from .correction import channel
from .models import elman, presets, vlmm
from .runtime.storage import load

__all__ = ["channel", "classifier", "elman", "load", "presets", "vlmm"]
