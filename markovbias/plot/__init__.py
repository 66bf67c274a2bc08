"""Figures, drawn with matplotlib (the `plot` extra). Each function draws on `ax`, or on new axes, and returns them."""

from .curves import nnl_curves
from .states import chaos_game, frequency_matrix, state_space

__all__ = ["chaos_game", "frequency_matrix", "nnl_curves", "state_space"]
