"""The variable-length Markov model."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from .._core.belief import Belief
from .._core.machine import Machine
from ..data.alphabet import Alphabet
from ..data.sequences import UNKNOWN, Input, Sequences, Unit
from ..runtime.arrays import Array, ranges
from ..runtime.blocks import Progress, reporting, run_blocks, spans
from ..runtime.errors import require, require_choice, require_count
from ..runtime.storage import Record, checked_flags, checked_integers
from . import selection
from .automaton import Automaton, full_degree_table
from .base import CostJob, Learner
from .contexts import Context, Contexts, tree_text
from .smoothing import Smoothing, checked_gamma, stored_gamma
from .trie import MAX_DEPTH, Growth, Trie, grow_trie
from .tuning import TrainingData, tune_smoothing

_PAPER_DEPTH = 30
_CONTEXT_ALGORITHM_DEPTH = 100


class VLMM(Learner, kind="vlmm"):
    """A prediction suffix tree: each symbol is predicted from the longest context that the tree has.

    With no arguments, the depth and the smoothing are chosen from the data.

    Args:
        max_depth: The longest context.
        epsilon: Keep the contexts whose surprise (eq. 6 of the correction paper) reaches this, and their suffixes.
        cutoff: Instead, keep those whose log-likelihood gain reaches this, as the context algorithm does.
        min_count: Keep only contexts that are followed by a symbol this often.
        smoothing: "auto" (hierarchical, tuned on the training data), "kneser-ney", "laplace" or "none".
        gamma: What "laplace" adds to each count; 1/|A| by default.
        alphabet: The symbols, in order. Any other is then an error. By default, the symbols that occur.
        unit: "char" or "token": what a string, or a list of strings, is a sequence of.
        marks: Also model how sequences start and end. `END` is then the alphabet's last symbol.
        n_jobs: Threads; all cores by default. It never changes a result.
        progress: True for a bar, or a function of the work done and the total.
    """

    _depth_at: Array | None  # worked out when it is first needed

    def __init__(
        self,
        max_depth: int | None = None,
        *,
        epsilon: float | None = None,
        cutoff: float | None = None,
        min_count: int | None = None,
        smoothing: str = "auto",
        gamma: float | None = None,
        alphabet: Alphabet | Iterable[Any] | None = None,
        unit: Unit = None,
        marks: bool = False,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.max_depth = max_depth
        self.epsilon = epsilon
        self.cutoff = cutoff
        self.min_count = min_count
        self.smoothing = smoothing
        self.gamma = gamma
        self.alphabet = alphabet
        self.unit = unit
        self.marks = marks
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def n_contexts_(self) -> int:
        """All the tree's nodes, the root included."""
        return int(np.count_nonzero(self.selected_))

    @property
    def depth_(self) -> int:
        """The length of the longest context."""
        return int(self.trie_.depths(np.flatnonzero(self.selected_)[-1:])[0])

    def contexts(self, by: Literal["depth", "surprise", "count"] = "depth") -> Sequence[Context]:
        """Every context with its counts, surprise and distribution: shortest, most surprising or commonest first."""
        require_choice("by", by, "depth", "surprise", "count")
        states, surprises = np.flatnonzero(self.selected_), self._surprises()
        if by != "depth":
            key = surprises if by == "surprise" else self.trie_.totals()
            states = states[np.argsort(-key[states], kind="stable")]
        return Contexts(self.alphabet_, self.trie_, self.smoothing_.gamma, states, surprises)

    def top_contexts(self, n_contexts: int) -> Sequence[Context]:
        """The contexts that `prune` would keep, shortest first."""
        require_count("n_contexts", n_contexts)
        surprises = self._surprises()
        states = np.flatnonzero(selection.most_surprising(self.trie_, self.selected_, surprises, n_contexts))
        return Contexts(self.alphabet_, self.trie_, self.smoothing_.gamma, states, surprises)

    def prune(self, n_contexts: int) -> Self:
        """A new model that is left after removing the least surprising leaf until `n_contexts` nodes remain."""
        require_count("n_contexts", n_contexts)
        return self.with_contexts(selection.most_surprising(self.trie_, self.selected_, self._surprises(), n_contexts))

    @property
    def n_parameters_(self) -> int:
        """|A| - 1 for each context that can be the longest match: the nodes with fewer than |A| children."""
        children = np.bincount(self.trie_.link[1:][self.selected_[1:]], minlength=self.trie_.n_states)
        return (len(self.alphabet_) - 1) * int(np.count_nonzero(self.selected_ & (children < len(self.alphabet_))))

    def aic(self, X: Input, *, truncated: bool = False) -> float:
        """Akaike's criterion over every symbol, so that models of any depth can be compared.

        `truncated` leaves out each sequence's first `depth_` symbols, as R's mixvlmc does.
        """
        return 2 * self._total_cost(X, truncated)[0] + 2 * self.n_parameters_

    def bic(self, X: Input, *, truncated: bool = False) -> float:
        """The Bayesian information criterion, over the same symbols as `aic`."""
        cost, n_symbols = self._total_cost(X, truncated)
        return 2 * cost + math.log(n_symbols) * self.n_parameters_

    def tree_text(self, n_contexts: int = 40) -> str:
        """The most surprising part of the tree, a context to a line, each under its suffix."""
        return tree_text(self.top_contexts(n_contexts), self.alphabet_)

    def _total_cost(self, X: Input, truncated: bool) -> tuple[float, int]:
        """With marks, every symbol has its whole history, so none is left out."""
        sequences = self.alphabet_.encode(X)
        costs, counted = self.code_costs(sequences.codes, self.n_jobs), sequences.codes >= UNKNOWN
        n_left_out = np.diff(sequences.bounds).clip(
            max=1 + self.depth_ if truncated and not self.alphabet_.marks else 1
        )
        counted[ranges(sequences.bounds[:-1], n_left_out)] = False
        require(n_counted := np.count_nonzero(counted), "no sequence is long enough to be scored")
        return float(costs.sum(dtype=np.float64, where=counted)), int(n_counted)

    @property
    def end_code(self) -> int | None:
        return self.alphabet_.end if self.alphabet_.marks else None

    def context_depths(self, codes: Array) -> Array:
        if self._depth_at is None:
            self._depth_at = self._depths_by_offset()
        depths, depth_at = np.empty(len(codes), np.int32), self._depth_at

        def look_up(block: slice) -> None:
            depths[block] = depth_at.take(self._automaton._offsets_after(codes, block))

        run_blocks(look_up, spans(len(codes), 2**16), self.n_jobs)
        return depths

    def _depths_by_offset(self) -> Array:
        """A state that is only passed through predicts as its longest selected suffix does."""
        depths, table = np.zeros(self.trie_.n_states, np.int16), self._automaton.table
        for depth, level in enumerate(self.trie_.level_spans()):
            depths[level] = np.where(self.selected_[level], depth, depths.take(self.trie_.link[level]))
        return depths.repeat(np.diff(table.first) + 1)

    def with_contexts(self, kept: Array) -> Self:
        pruned = self.unfitted_copy()
        pruned.alphabet_, pruned._windows, pruned.gamma_ = self.alphabet_, self._windows, self.gamma_
        pruned._set_tree(*selection.closed(self.trie_, kept), self.smoothing_)
        return pruned

    def to_automaton(self, full_degree: bool = False) -> Automaton:
        """An automaton with the same probabilities: the compact one, or the paper's much larger full-degree one."""
        automaton = self.frozen()
        if full_degree:
            automaton = Automaton(self.alphabet_, full_degree_table(self.trie_, automaton.table), self.trie_.depth)
            automaton.n_jobs = self.n_jobs
        return automaton

    def _fit(self, sequences: Sequences) -> None:
        codes, n_symbols = sequences.codes, len(self.alphabet_)
        self._check_params()
        self.gamma_ = checked_gamma(self.smoothing, self.gamma, n_symbols)
        epsilon = self._effective_epsilon(sequences.n_symbols)
        max_depth = self._effective_depth(sequences.n_symbols, epsilon)
        self._windows = selection.window_counts(codes, max_depth, self.alphabet_.marks)
        growth = replace(self._growth(codes, max_depth, epsilon), end=self.end_code)

        with reporting(self.progress, max_depth + 3, "fitting") as advance:
            trie = grow_trie(codes, n_symbols, growth, self.n_jobs, advance)
            advance(max_depth - trie.depth)
            trie, selected = self._select(trie, growth, epsilon)

            def active(total: Array) -> Array:
                frequent: Array = (total >= growth.min_count) & (total.take(trie.link) >= growth.min_link_count)
                frequent[0] = True
                return frequent & selected

            if self.smoothing == "auto":
                data = TrainingData(sequences, partial(trie.retrace, codes, self.end_code), active)
                smoothing = tune_smoothing(trie, data, self.n_jobs)
            else:
                smoothing = Smoothing.untuned(self.smoothing, self.gamma_, trie, selected)
            advance(1)
            self._set_tree(trie, selected, smoothing)
            advance(1)

    def _check_params(self) -> None:
        require(self.epsilon is None or self.cutoff is None, "give epsilon or cutoff, not both")
        for name, value in (("epsilon", self.epsilon), ("cutoff", self.cutoff)):
            require(value is None or 0 <= value < math.inf, f"{name} must be zero or a positive number, not {value!r}")
        if self.max_depth is not None:
            require_count("max_depth", self.max_depth, 0, MAX_DEPTH)
        if self.min_count is not None:
            require_count("min_count", self.min_count)

    def _effective_epsilon(self, length: int) -> float | None:
        """Without back-off, an unbounded tree would only memorise, so a context must then pay its BIC penalty."""
        unbounded = (self.epsilon, self.cutoff, self.max_depth, self.min_count) == (None,) * 4
        if unbounded and self.smoothing in ("laplace", "none"):
            return max(len(self.alphabet_) - 1, 1) / 2 * math.log(length + 1) / length
        return self.epsilon

    def _effective_depth(self, length: int, epsilon: float | None) -> int:
        if self.max_depth is not None:
            return self.max_depth
        if self.cutoff is not None:
            return _CONTEXT_ALGORITHM_DEPTH
        if epsilon is not None:
            return _PAPER_DEPTH
        # About 60 bits of history, but characters say far less than their alphabet allows. Little data affords more.
        n_symbols = len(self.alphabet_)
        depth = max(12 if n_symbols < 2**12 else 4, int(60 / math.log2(n_symbols + 1)))
        return 2 * depth if length < 2**19 else depth

    def _growth(self, codes: Array, max_depth: int, epsilon: float | None) -> Growth:
        if epsilon is not None:
            least = selection.least_useful_count(codes, self._windows, epsilon, self.gamma_, len(self.alphabet_))
            return Growth(max_depth, self.min_count or 1, least)
        if self.cutoff is not None:  # c symbols out of its suffix's n gain at most c log(n / c), which is below n / e
            return Growth(max_depth, self.min_count or 2, min(int(math.e * self.cutoff), len(codes)))
        if self.min_count is not None:
            return Growth(max_depth, self.min_count)
        if self.max_depth is not None and self.smoothing != "auto":
            return Growth(max_depth)
        # Extending a context that was seen once adds nothing. With more data, those seen a few times add little.
        return Growth(max_depth, 1, 2 + max(0, math.ceil(math.log(len(codes) / 2**21, 4))))

    def _select(self, trie: Trie, growth: Growth, epsilon: float | None) -> tuple[Trie, Array]:
        totals = trie.totals()
        passing = totals >= growth.min_count
        if epsilon is not None:
            surprising = selection.surprises(trie, self._windows, self.gamma_) >= epsilon
            passing = surprising & (passing | (self.min_count is None))
        elif self.cutoff is not None:
            passing &= totals * selection.divergences(trie, 0) >= self.cutoff
        else:
            passing[0] = True
            return trie, passing
        return selection.closed(trie, selection.with_suffixes(trie, passing))

    def _set_tree(self, trie: Trie, selected: Array, smoothing: Smoothing) -> None:
        self.trie_, self.selected_, self.smoothing_ = trie, selected, smoothing
        table = smoothing.rows(trie, selected, trie.target, self.n_jobs).pack(trie.n_symbols, self.n_jobs)
        self._automaton, self._depth_at = Automaton(self.alphabet_, table, trie.depth), None

    def _surprises(self) -> Array:
        return selection.surprises(self.trie_, self._windows, self.gamma_)

    def machine(self, merge: bool = False) -> Machine:
        return self._automaton.machine()

    def _belief_after(self, codes: Array) -> Belief:
        return self._automaton._belief_after(codes)

    def distribution_after(self, codes: Array) -> Array:
        return self._automaton.distribution_after(codes)

    def frozen(self) -> Automaton:
        automaton = copy.copy(self._automaton)
        automaton.n_jobs = self.n_jobs
        return automaton

    def _cost_jobs(self, codes: Array) -> Iterator[CostJob]:
        return self._automaton._cost_jobs(codes)

    def to_record(self) -> Record:
        tree = {
            "trie": self.trie_.to_record(),
            "selected": self.selected_,
            "windows": self._windows,
            "gamma": self.gamma_,
        }
        return self._shared_record() | tree | {"smoothing": self.smoothing_.to_record()}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        model = cls._from_shared_record(record)
        trie = Trie.from_record(record["trie"], len(model.alphabet_))
        selected = checked_flags(record, "selected", trie.n_states)
        model.gamma_ = stored_gamma(record, trie.n_symbols)
        model._windows = checked_integers(record, "windows")
        require(selected[0] and trie.depth < len(model._windows) <= MAX_DEPTH + 1, "the tree has a wrong shape")
        model._set_tree(trie, selected, Smoothing.from_record(record["smoothing"]))
        return model
