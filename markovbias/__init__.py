"""Variable-length Markov models, prediction machines, and the correction of corrupted text."""

lazy from .analysis.anomalies import Anomaly, Surprise, anomalies, as_bed, surprise
lazy from .analysis.bias import BiasReport, BiasRow, bias_report
lazy from .analysis.chaos import chaos_game, frequency_matrix
lazy from .analysis.classifier import SequenceClassifier
lazy from .analysis.geometry import Geometry, state_geometry
lazy from .analysis.queries import continuations, distance, distance_matrix, fill_missing, top_next
lazy from .analysis.selection import Selection, select_cutoff
lazy from .analysis.series import symbolize
lazy from .correction.channel import Channel, Rule
lazy from .correction.corrector import Corrector, correct
lazy from .correction.evaluation import Evaluation, evaluate
lazy from .correction.neural import NeuralRescorer
lazy from .correction.rescorers import Rescorer
lazy from .data.alphabet import DNA, END, PROTEIN, UNKNOWN_COST, Alphabet
lazy from .decoding.edits import Alternative, Correction, Edit, Passage, apply_edits
lazy from .decoding.lattice import Arc, Lattice
lazy from .formats.arpa import read_arpa, write_arpa
lazy from .formats.graphviz import to_dot
lazy from .formats.loading import load
lazy from .formats.records import Records, read_sequences
lazy from .formats.rules import read_rules
lazy from .languages.models import english, language_model
lazy from .models.automaton import Automaton
lazy from .models.contexts import Context
lazy from .models.dynamics import Dynamics, FractalDynamics, RecurrentDynamics
lazy from .models.elman import ElmanRNN
lazy from .models.machines import Cluster, PredictionMachine
lazy from .models.presets import FPM, NPM
lazy from .models.quantizer import KMeans
lazy from .models.scorer import Scorer, get_include
lazy from .models.stochastic import StochasticAutomaton
lazy from .models.vlmm import VLMM
lazy from .ocr.collection import CollectionSummary, correct_folder
lazy from .ocr.pages import Page
lazy from .runtime.errors import ModelFileError, NoPathError, NotFittedError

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
    "Arc",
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
    "Lattice",
    "ModelFileError",
    "NeuralRescorer",
    "NoPathError",
    "NotFittedError",
    "Page",
    "Passage",
    "PredictionMachine",
    "Records",
    "RecurrentDynamics",
    "Rescorer",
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
    "language_model",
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
