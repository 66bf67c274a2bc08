"""The papers' data sets and experiments. The data sets need the `papers` extra."""

from .bible import LETTERS, corrupt, letters_only, load_bible
from .correction import Repairs, measure_repairs, reproduce_correction

__all__ = ["LETTERS", "Repairs", "corrupt", "letters_only", "load_bible", "measure_repairs", "reproduce_correction"]
