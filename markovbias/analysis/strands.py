"""Scoring DNA whose strand is not known."""

from collections.abc import Sequence

import numpy as np

from ..data.sequences import Sequences
from ..models.base import Model
from ..runtime.arrays import Array


def on_either_strand(models: Sequence[Model], sequences: Sequences, n_jobs: int | None) -> Array:
    """Each model's log-likelihood of each sequence. DNA is as likely to come from either strand."""
    alphabet = models[0].alphabet_
    totals = np.array([model.sequence_totals(sequences, n_jobs) for model in models])
    if alphabet.has_strands:
        other = _other_strand(sequences, alphabet.marks)
        for model, row in zip(models, totals):
            row[:] = np.logaddexp(row, model.sequence_totals(other, n_jobs)) - np.log(2)
    return totals


def _other_strand(sequences: Sequences, marks: bool) -> Sequences:
    """Each sequence's reverse complement, between the same marks."""
    sizes, starts = np.diff(sequences.bounds), sequences.bounds[:-1]
    last = sequences.bounds[1:] - 1
    has_end = marks & (sequences.codes[last] == 4)  # a sample can stop short of its end mark
    mirror = (starts + sequences.bounds[1:] - has_end).repeat(sizes) - np.arange(len(sequences.codes))
    mirror[starts] = starts
    mirror[last[has_end]] = last[has_end]
    codes = sequences.codes[mirror]
    return Sequences(np.where((codes >= 0) & (codes < 4), 3 - codes, codes), sequences.bounds)
