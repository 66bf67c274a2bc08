"""Variable-length Markov models, prediction machines, and the correction of corrupted text."""

from .alphabet import DNA, END, PROTEIN, UNKNOWN_COST, Alphabet
from .analysis.anomalies import Anomaly, Surprise, anomalies, as_bed, surprise
from .analysis.bias import BiasReport, BiasRow, bias_report
from .analysis.chaos import chaos_game, frequency_matrix
from .analysis.classifier import SequenceClassifier
from .analysis.geometry import Geometry, state_geometry
from .analysis.queries import continuations, distance, distance_matrix, fill_missing, top_next
from .analysis.selection import Selection, select_cutoff
from .analysis.series import symbolize
from .correction.channel import Channel, Rule
from .correction.corrector import Corrector
from .correction.edits import Alternative, Correction, Edit, apply_edits
from .correction.english import correct, english
from .correction.evaluation import Evaluation, evaluate
from .errors import ModelFileError, NoPathError, NotFittedError
from .formats.arpa import read_arpa, write_arpa
from .formats.collection import CollectionSummary, correct_folder
from .formats.graphviz import to_dot
from .formats.pages import Page
from .formats.records import Records, read_sequences
from .formats.rules import read_rules
from .models.automaton import Automaton
from .models.contexts import Context
from .models.dynamics import Dynamics, FractalDynamics, RecurrentDynamics
from .models.elman import ElmanRNN
from .models.machines import Cluster, PredictionMachine
from .models.presets import FPM, NPM
from .models.quantizer import KMeans
from .models.scorer import Scorer, get_include
from .models.stochastic import StochasticAutomaton
from .models.vlmm import VLMM
from .storage import load

__version__ = "0.1.0"

__all__ = [
    "DNA",
    "END",
    "FPM",
    "NPM",
    "PROTEIN",
    "UNKNOWN_COST",
    "VLMM",
    "Alphabet",
    "Alternative",
    "Anomaly",
    "Automaton",
    "BiasReport",
    "BiasRow",
    "Channel",
    "Cluster",
    "CollectionSummary",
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
    "Page",
    "PredictionMachine",
    "Records",
    "RecurrentDynamics",
    "Rule",
    "Scorer",
    "Selection",
    "SequenceClassifier",
    "StochasticAutomaton",
    "Surprise",
    "anomalies",
    "apply_edits",
    "as_bed",
    "bias_report",
    "chaos_game",
    "continuations",
    "correct",
    "correct_folder",
    "distance",
    "distance_matrix",
    "english",
    "evaluate",
    "fill_missing",
    "frequency_matrix",
    "get_include",
    "load",
    "read_arpa",
    "read_rules",
    "read_sequences",
    "select_cutoff",
    "state_geometry",
    "surprise",
    "symbolize",
    "to_dot",
    "top_next",
    "write_arpa",
]
