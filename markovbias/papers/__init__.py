"""The papers' data sets and experiments. Most need the `papers` extra."""

from .bible import LETTERS, corrupt, letters_only, load_bible
from .correction import Repairs, measure_repairs, reproduce_correction
from .prediction import prediction_curves, reproduce_prediction
from .series import feigenbaum, load_laser

__all__ = [
    "LETTERS",
    "Repairs",
    "corrupt",
    "feigenbaum",
    "letters_only",
    "load_bible",
    "load_laser",
    "measure_repairs",
    "prediction_curves",
    "reproduce_correction",
    "reproduce_prediction",
]
