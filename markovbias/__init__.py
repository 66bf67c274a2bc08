"""Variable-length Markov models, prediction machines, and the correction of corrupted text."""

from .alphabet import UNKNOWN_COST, Alphabet
from .analysis.bias import BiasReport, BiasRow, bias_report
from .analysis.chaos import chaos_game, frequency_matrix
from .analysis.geometry import Geometry, state_geometry
from .analysis.series import symbolize
from .correction.channel import Channel, Rule
from .correction.corrector import Corrector
from .correction.edits import Alternative, Correction, Edit, apply_edits
from .correction.english import correct, english
from .correction.evaluation import Evaluation, evaluate
from .errors import ModelFileError, NoPathError, NotFittedError
from .models.automaton import Automaton
from .models.contexts import Context
from .models.dynamics import Dynamics, FractalDynamics, RecurrentDynamics
from .models.elman import ElmanRNN
from .models.machines import Cluster, PredictionMachine
from .models.presets import FPM, NPM
from .models.quantizer import KMeans
from .models.stochastic import StochasticAutomaton
from .models.vlmm import VLMM
from .storage import load

__version__ = "0.1.0"

__all__ = [
    "FPM",
    "NPM",
    "UNKNOWN_COST",
    "VLMM",
    "Alphabet",
    "Alternative",
    "Automaton",
    "BiasReport",
    "BiasRow",
    "Channel",
    "Cluster",
    "Context",
    "Correction",
    "Corrector",
    "Dynamics",
    "Edit",
    "ElmanRNN",
    "Evaluation",
    "FractalDynamics",
    "Geometry",
    "KMeans",
    "ModelFileError",
    "NoPathError",
    "NotFittedError",
    "PredictionMachine",
    "RecurrentDynamics",
    "Rule",
    "StochasticAutomaton",
    "apply_edits",
    "bias_report",
    "chaos_game",
    "correct",
    "english",
    "evaluate",
    "frequency_matrix",
    "load",
    "state_geometry",
    "symbolize",
]
