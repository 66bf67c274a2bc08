"""Variable-length Markov models, prediction machines, and the correction of corrupted text."""

from importlib import import_module

__version__ = "0.1.0"

# A module is imported when one of its names is first used. Type checkers read __init__.pyi instead.
_EXPORTS = {
    "data.alphabet": ["DNA", "END", "PROTEIN", "UNKNOWN_COST", "Alphabet"],
    "analysis.anomalies": ["Anomaly", "Surprise", "anomalies", "as_bed", "surprise"],
    "analysis.bias": ["BiasReport", "BiasRow", "bias_report"],
    "analysis.chaos": ["chaos_game", "frequency_matrix"],
    "analysis.classifier": ["SequenceClassifier"],
    "analysis.geometry": ["Geometry", "state_geometry"],
    "analysis.queries": ["continuations", "distance", "distance_matrix", "fill_missing", "top_next"],
    "analysis.selection": ["Selection", "select_cutoff"],
    "analysis.series": ["symbolize"],
    "correction.channel": ["Channel", "Rule"],
    "correction.corrector": ["Corrector", "correct"],
    "decoding.edits": ["Alternative", "Correction", "Edit", "Passage", "apply_edits"],
    "decoding.lattice": ["Arc", "Lattice"],
    "languages.models": ["english", "language_model"],
    "correction.evaluation": ["Evaluation", "evaluate"],
    "runtime.errors": ["ModelFileError", "NoPathError", "NotFittedError"],
    "formats.arpa": ["read_arpa", "write_arpa"],
    "ocr.collection": ["CollectionSummary", "correct_folder"],
    "formats.graphviz": ["to_dot"],
    "ocr.pages": ["Page"],
    "formats.loading": ["load"],
    "formats.records": ["Records", "read_sequences"],
    "formats.rules": ["read_rules"],
    "models.automaton": ["Automaton"],
    "models.contexts": ["Context"],
    "models.dynamics": ["Dynamics", "FractalDynamics", "RecurrentDynamics"],
    "models.elman": ["ElmanRNN"],
    "models.machines": ["Cluster", "PredictionMachine"],
    "models.presets": ["FPM", "NPM"],
    "models.quantizer": ["KMeans"],
    "models.scorer": ["Scorer", "get_include"],
    "models.stochastic": ["StochasticAutomaton"],
    "models.vlmm": ["VLMM"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
