"""Prediction machines: a symbol is predicted from the cluster that the state of some dynamics lies in."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from .._core.continuous import QuantizedMachine
from .._core.histories import dominant_suffixes
from .._core.machine import Machine
from ..data.alphabet import Alphabet
from ..data.sequences import Input, Sequences, Unit
from ..runtime.arrays import Array, Seed, generator_of
from ..runtime.blocks import Progress, map_blocks, reporting, run_blocks, side_by_side
from ..runtime.errors import require, require_count
from ..runtime.storage import Record, checked_floats, checked_integers
from .base import CostJob, Learner, driven_jobs
from .clusters import Moves, cluster_tree, coarser_clusters, retrace
from .counts import CountTree
from .dynamics import DriveJob, Dynamics, DynamicsLike, as_dynamics
from .quantizer import MAX_CLUSTERS, Centres, KMeans, checked_points
from .smoothing import Smoothing, checked_gamma, stored_gamma
from .stochastic import StochasticAutomaton
from .tuning import TrainingData, tune_smoothing

_LONGEST_SUFFIX = 16
_SAMPLES_PER_CONTEXT = 16


@dataclass(frozen=True)
class Cluster:
    context: Any  # the longest suffix that most of its histories end in, oldest symbol first
    share: float  # of its histories that do, in a sample of up to 32
    count: int  # how many training symbols came after it
    distribution: Array  # of the next symbol, in the order of the alphabet
    centre: Array
    counts: Array  # how often each symbol came after it


class PredictionMachine(Learner, kind="prediction machine"):
    """Clusters the states of any dynamics, and counts which symbols follow each cluster.

    Args:
        dynamics: A `Dynamics`, or any function from a sequence's codes to an array with a row for each.
        n_contexts: How many clusters; there are fewer if the states are fewer.
        smoothing: "auto" (backs off to coarser clusters, tuned on the training data), "kneser-ney", "laplace" (eq. 9 of
            the correction paper) or "none" (its eq. 5).
        gamma: What "laplace" adds to each count; 1/|A| by default.
        n_samples: How many states, drawn at random, are clustered: a number, "auto" or "all".
        stride: Instead, cluster every `stride`-th state, as the correction paper does.
        max_iter: The most rounds of k-means; by default, more for fewer contexts.
        alphabet, unit, marks, n_jobs, progress: As for `VLMM`.
        random_state: Fixes every draw.
    """

    dynamics: DynamicsLike | None = None

    def __init__(
        self,
        dynamics: DynamicsLike,
        n_contexts: int = 1000,
        *,
        smoothing: str = "auto",
        gamma: float | None = None,
        n_samples: int | Literal["auto", "all"] = "auto",
        stride: int | None = None,
        max_iter: int | None = None,
        alphabet: Alphabet | Iterable[Any] | None = None,
        unit: Unit = None,
        marks: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.dynamics = dynamics
        self.n_contexts = n_contexts
        self.smoothing = smoothing
        self.gamma = gamma
        self.n_samples = n_samples
        self.stride = stride
        self.max_iter = max_iter
        self.alphabet = alphabet
        self.unit = unit
        self.marks = marks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def n_contexts_(self) -> int:
        """How many clusters were made."""
        return len(self._centres)

    @property
    def cluster_centers_(self) -> Array:
        """A row for each cluster."""
        return self._centres.points.copy()

    def states(self, sequence: Input) -> Array:
        """The state after each symbol, as an array of shape (length, units)."""
        return self.dynamics_.states(self.alphabet_.encode_one(sequence)[0])

    def clusters(self, sequence: Input) -> Array:
        """The cluster of the state after each symbol."""
        return self._assign(self.alphabet_.encode_one(sequence).codes)[1:]

    def contexts(self) -> list[Cluster]:
        """Each cluster, with the Markov context that it stands for."""
        counts = np.zeros((self.n_contexts_, len(self.alphabet_)), np.int32)
        np.add.at(counts, (self._moves.source, self._moves.symbol), self._moves.count)
        suffixes = (
            self.alphabet_.decode(row[(row >= 0) & (row != self.alphabet_.end)][::-1]) for row in self._suffixes
        )
        distributions = map(self._distribution, range(self.n_contexts_))
        totals, centres = counts.sum(axis=1).tolist(), self.cluster_centers_
        return list(map(Cluster, suffixes, self._shares.tolist(), totals, distributions, centres, counts))

    def distribution_after(self, codes: Array) -> Array:
        [(_, drive_last)] = deque(self.dynamics_._jobs(codes), maxlen=1)
        return self._distribution(self._centres.assign(drive_last()[-1:], 1)[0][0])

    def to_automaton(self, predominant: bool = False) -> StochasticAutomaton:
        """The clusters as a hidden Markov model, by eqs. 11 and 12 of the correction paper.

        With `predominant`, each state emits only its commonest symbol, as in the paper's experiment.
        """
        automaton = StochasticAutomaton._extract(
            self.alphabet_, self._moves, self.n_contexts_, self._gamma, predominant
        )
        automaton.n_jobs = self.n_jobs
        return automaton

    def _given_alphabet(self) -> Any:
        of_dynamics = getattr(self.dynamics, "alphabet", None)
        return of_dynamics if self.alphabet is None else self.alphabet

    def _make_dynamics(self, generator: np.random.Generator) -> Dynamics:
        return as_dynamics(self.dynamics)

    def _set_dynamics(self, dynamics: Dynamics) -> None:
        n_symbols = len(self.alphabet_)
        require(
            dynamics.n_symbols in (None, n_symbols),
            f"the dynamics have {dynamics.n_symbols} symbols, but the alphabet has {n_symbols}; give `alphabet`",
        )
        self.dynamics_ = dynamics

    def _fit(self, sequences: Sequences) -> None:
        codes, n_symbols = sequences.codes, len(self.alphabet_)
        require_count("n_contexts", self.n_contexts, maximum=MAX_CLUSTERS)
        gamma = checked_gamma(self.smoothing, self.gamma, n_symbols)
        self._gamma = 0 if self.smoothing == "none" else gamma
        generator = generator_of(self.random_state)
        self._set_dynamics(self._make_dynamics(generator))

        with reporting(self.progress, 2 * len(codes), "fitting") as advance:
            self._centres = self._cluster(self._sample_states(codes, generator), generator)
            advance(len(codes))
            clusters = self._assign(codes, advance)
        moves = partial(Moves.of, codes, clusters, self.n_contexts_, n_symbols, self.n_jobs)
        self._moves, self._parents = side_by_side(moves, self._hierarchy, self.n_jobs)
        smooth = partial(self._smooth, sequences, clusters, gamma)
        suffixes = partial(dominant_suffixes, codes, clusters, self.n_contexts_, _LONGEST_SUFFIX)
        _, found = side_by_side(smooth, suffixes, self.n_jobs)
        self._suffixes, self._shares = found

    def _hierarchy(self) -> list[Array]:
        if self.smoothing in ("auto", "kneser-ney"):
            return coarser_clusters(self._centres.points, self.n_jobs)
        return [np.zeros(self.n_contexts_, np.int32)]

    def _smooth(self, sequences: Sequences, clusters: Array, gamma: float) -> None:
        tree = self._count_tree()
        if self.smoothing == "auto":
            data = TrainingData(sequences, partial(retrace, tree, sequences.codes, clusters), lambda total: total > 0)
            self._set_table(tree, tune_smoothing(tree, data, self.n_jobs))
        else:
            self._set_table(tree, Smoothing.untuned(self.smoothing, gamma, tree, tree.totals() > 0))

    def _sample_states(self, codes: Array, generator: np.random.Generator) -> Array:
        if self.stride is not None:
            require(self.n_samples == "auto", "give n_samples or stride, not both")
            require_count("stride", self.stride)
            chosen = np.arange(1, len(codes), self.stride)
        else:
            size: Any = self.n_samples
            size = {"auto": max(_SAMPLES_PER_CONTEXT * self.n_contexts, 2**16), "all": len(codes)}.get(size, size)
            require_count('n_samples, if not "auto" or "all",', size)
            edges = np.linspace(0, len(codes), min(size, len(codes)) + 1, dtype=int)  # one state from each stretch
            chosen = edges[:-1] + (generator.random(len(edges) - 1) * np.diff(edges)).astype(int)
        sample = np.empty((len(chosen), self.dynamics_.n_units))

        def pick(job: DriveJob) -> None:
            block, drive = job
            inside = slice(*np.searchsorted(chosen, [block.start, block.stop]))
            sample[inside] = drive().take(chosen[inside] - block.start, axis=0)

        run_blocks(pick, self.dynamics_._jobs(codes), self.n_jobs)
        return sample

    def _cluster(self, sample: Array, generator: np.random.Generator) -> Centres:
        max_iter = max(3, min(30, 30_000 // self.n_contexts)) if self.max_iter is None else self.max_iter
        return (
            KMeans(self.n_contexts, max_iter=max_iter, random_state=generator, n_jobs=self.n_jobs).fit(sample)._centres
        )

    def _assign(self, codes: Array, advance: Callable[[int], object] = bool) -> Array:
        clusters, nearest = np.empty(len(codes), np.int32), self._centres.sequence_assigner(len(codes))

        def assign(job: DriveJob) -> int:
            block, drive = job
            clusters[block] = nearest(drive(), codes[block])
            return len(codes[block])

        for done in map_blocks(assign, self.dynamics_._jobs(codes), self.n_jobs):
            advance(done)
        return clusters

    def _count_tree(self) -> CountTree:
        return cluster_tree(
            self._moves.source, self._moves.symbol, self._moves.count, self._parents, len(self.alphabet_)
        )

    def _set_table(self, tree: CountTree, smoothing: Smoothing) -> None:
        active = (tree.totals() > 0) | (smoothing.gamma > 0)  # eq. 9 makes an empty cluster uniform
        self._smoothing = smoothing
        self._table = smoothing.rows(tree, active, np.zeros_like(tree.symbol)).pack(tree.n_symbols)
        self._rows = self._table.offsets[tree.levels[-2] :]

    def context_depths(self, codes: Array) -> Array:
        return np.asarray((self._suffixes >= 0).sum(axis=1)[self._assign(codes)])

    def _distribution(self, cluster: int) -> Array:
        return self._table.distribution(self._rows[cluster])

    def machine(self, merge: bool = False) -> Machine:
        stepper, codebook = self.dynamics_._stepper(), self._centres.codebook
        return QuantizedMachine(stepper, codebook, self._table.cells, self._rows, len(self.alphabet_), merge)

    def _cost_jobs(self, codes: Array) -> Iterator[CostJob]:
        assign = self._centres.sequence_assigner(len(codes))

        def price(states: Array, read: Array, following: Array) -> Array:
            return self._table.follow(self._rows.take(assign(states, read)), following)[0]

        return driven_jobs(self.dynamics_, codes, price)

    def to_record(self) -> Record:
        self.dynamics_.to_record()  # refuses a function before it is met among the parameters
        return self._shared_record() | {
            "dynamics": self.dynamics_,
            "centres": self._centres.points,
            "moves": self._moves.to_record(),
            "parents": self._parents,
            "suffixes": self._suffixes.ravel() + 1,
            "shares": self._shares,
            "gamma": self._gamma,
            "smoothing": self._smoothing.to_record(),
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        model = cls._from_shared_record(record)
        model._set_dynamics(record["dynamics"])
        centres, n_symbols = checked_points(record["centres"]), len(model.alphabet_)
        n_clusters, n_units = centres.shape
        model._gamma = stored_gamma(record, n_symbols)
        require(0 < n_clusters <= MAX_CLUSTERS and n_units == model.dynamics_.n_units, "the centres have a wrong shape")
        model._centres, model._moves = Centres(centres), Moves.from_record(record["moves"], n_clusters, n_symbols)
        sizes = [1, *map(len, record["parents"])]
        require(sizes[-1] == n_clusters and 1 < len(sizes) < 100, "the hierarchy of clusters has a wrong shape")
        model._parents = [
            checked_integers({"parents": p}, "parents", below=n) for p, n in zip(record["parents"], sizes)
        ]
        model._suffixes = checked_integers(record, "suffixes", below=n_symbols + 1).reshape(n_clusters, -1) - 1
        model._shares = checked_floats(record, "shares", (n_clusters,))
        model._set_table(model._count_tree(), Smoothing.from_record(record["smoothing"]))
        return model
