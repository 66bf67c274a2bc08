"""The papers' data sets and experiments. Most need the `papers` extra."""

from .bias import language_report, reproduce_bias
from .bible import LETTERS, corrupt, letters_only, load_bible
from .correction import Repairs, measure_repairs, reproduce_correction
from .languages import END, LANGUAGES, VOCABULARY, Language
from .prediction import prediction_curves, reproduce_prediction
from .series import feigenbaum, load_laser

__all__ = [
    "END",
    "LANGUAGES",
    "LETTERS",
    "VOCABULARY",
    "Language",
    "Repairs",
    "corrupt",
    "feigenbaum",
    "language_report",
    "letters_only",
    "load_bible",
    "load_laser",
    "measure_repairs",
    "prediction_curves",
    "reproduce_bias",
    "reproduce_correction",
    "reproduce_prediction",
]
