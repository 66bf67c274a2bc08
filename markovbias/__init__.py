"""Variable-length Markov models, prediction machines, and the correction of corrupted text."""

from .alphabet import UNKNOWN_COST, Alphabet
from .correction.channel import Channel
from .correction.corrector import Corrector
from .correction.edits import Correction, Edit, apply_edits
from .errors import ModelFileError, NoPathError, NotFittedError
from .models.automaton import Automaton
from .models.contexts import Context
from .models.vlmm import VLMM
from .storage import load

__version__ = "0.1.0"

__all__ = [
    "UNKNOWN_COST",
    "VLMM",
    "Alphabet",
    "Automaton",
    "Channel",
    "Context",
    "Correction",
    "Corrector",
    "Edit",
    "ModelFileError",
    "NoPathError",
    "NotFittedError",
    "apply_edits",
    "load",
]
