"""Figures, drawn with matplotlib (the `plot` extra). Each function draws on `ax`, or on new axes, and returns them."""

from .curves import bias_report, nnl_curves, selection_path, suffix_distances, surprise
from .graphs import automaton, tree
from .states import chaos_game, frequency_matrix, state_space

__all__ = [
    "automaton",
    "bias_report",
    "chaos_game",
    "frequency_matrix",
    "nnl_curves",
    "selection_path",
    "state_space",
    "suffix_distances",
    "surprise",
    "tree",
]
