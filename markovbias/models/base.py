"""What every model can do, written once against the costs and the machine that it supplies."""

import copy
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core.belief import Belief
from .._core.machine import Machine
from .._core.steps import ContinuousSteps, Steps
from ..data.alphabet import UNKNOWN_COST, Alphabet
from ..data.containers import read_weights
from ..data.sequences import MAX_LENGTH, UNKNOWN, Input, Sequences, Unit, read_for_fitting, read_separately
from ..runtime.arrays import Array, Seed, generator_of
from ..runtime.blocks import Progress, map_blocks, on_one_team, reporting, run_blocks, spans
from ..runtime.errors import require, require_count
from ..runtime.storage import Record, Storable
from ..runtime.workers import Client, map_on
from .dynamics import Dynamics
from .estimator import Estimator
from .scorer import Scorer

_SYMBOLS_PER_BLOCK = 2**8  # a step of a large net takes a millisecond
_FORWARD_JOB = 2**12

type CostJob = tuple[slice, Callable[[], Array]]
"""A block of codes, and a function that any thread may call for their costs."""


class Model(Storable):
    """A distribution over the next symbol, given the symbols so far."""

    alphabet_: Alphabet
    n_jobs: int | None = None
    progress: Progress = False
    _unknown_cost = UNKNOWN_COST

    def log_probs(self, sequence: Input) -> Array:
        """The natural log-probability of each symbol of one sequence, and of its end mark if there is one."""
        codes = self.alphabet_.encode_one(sequence, finished=True, n_jobs=self.n_jobs).codes
        log_probs = np.empty(len(codes))
        self.price_codes(
            codes, lambda block, costs: np.subtract(0, costs, out=log_probs[block]), self.n_jobs, self.progress
        )
        return log_probs[1:]

    def log_likelihoods(self, X: Input, *, client: Client = None) -> Array:
        """The total log-probability of each sequence. A Dask `client`, or a scheduler's address, shares them out."""
        symbols = read_separately(X, self.alphabet_.unit)
        return self.coded_log_likelihoods(self.alphabet_.encode(symbols, n_jobs=self.n_jobs), client)

    def score(
        self, X: Input, y: object = None, sample_weight: ArrayLike | None = None, *, client: Client = None
    ) -> float:
        """The mean log-likelihood per symbol, in nats, with a weight for each sequence if given. Higher is better."""
        sequences = self.alphabet_.encode(X, n_jobs=self.n_jobs)
        n_symbols: float = sequences.n_symbols
        totals = self.coded_log_likelihoods(sequences, client)
        if sample_weight is not None:
            weights = read_weights(sample_weight, len(sequences))
            n_symbols, totals = float(weights @ sequences.counts()), weights[weights > 0] * totals[weights > 0]
        require(n_symbols, "there are no symbols to score")
        return float(totals.sum()) / n_symbols

    def nnl(self, X: Input, *, client: Client = None) -> float:
        """The mean negative log-likelihood in base |A|: 0 is certainty, and 1 is a uniform guess."""
        return 0 - self.score(X, client=client) / self.alphabet_.log_size

    def next_proba(self, context: Input = ()) -> Array:
        """The probability of each symbol coming after `context`, in the order of `alphabet_.symbols`."""
        return self.distribution_after(self.alphabet_.encode_one(context).codes)

    def predict_next(self, context: Input = ()) -> Any:
        """The likeliest symbol after `context`."""
        return self.alphabet_.symbols[self.next_proba(context).argmax()]

    def sample(
        self,
        length: int,
        *,
        prefix: Input = (),
        temperature: float = 1.0,
        top_k: int | None = None,
        random_state: Seed = None,
    ) -> Any:
        """Draw `length` symbols to follow `prefix`, which is not repeated in the result. An end mark stops it sooner.

        A `temperature` below 1 sharpens each distribution, and `top_k` keeps only its likeliest symbols.
        """
        require_count("length", length, minimum=0)
        require(0 < temperature < math.inf, f"temperature must be positive, not {temperature!r}; top_k=1 is greedy")
        top_k = len(self.alphabet_) if top_k is None else top_k
        require_count("top_k", top_k)
        blocks = []
        for codes in self._draw(
            length, self._belief_after(self.alphabet_.encode_one(prefix).codes), random_state, temperature, top_k
        ):
            ends = np.flatnonzero(codes == self.alphabet_.end)
            blocks.append(codes[: ends[0]] if len(ends) else codes)
            if len(ends):
                break
        return self.alphabet_.decode(np.concatenate([np.empty(0, np.int32), *blocks]))

    def scorer(self) -> Scorer:
        """The model one symbol at a time, for a decoder of your own. Fitting again does not change a scorer."""
        return Scorer(self.frozen())

    def _steps(self) -> Steps:
        return ContinuousSteps(self.alphabet_, self.alphabet_.code_of, self.machine(), self._unknown_cost)

    def draw_codes(self, length: int, seed: Seed) -> Array:
        """A run of `length` codes from the start, which goes on past any end mark."""
        return np.concatenate(list(self._draw(length, self._belief(), seed, 1, len(self.alphabet_))))

    def _draw(self, length: int, belief: Belief, seed: Seed, temperature: float, top_k: int) -> Iterator[Array]:
        generator, end = generator_of(seed), -1 if self.alphabet_.end is None else self.alphabet_.end
        for block in spans(length, _SYMBOLS_PER_BLOCK):
            yield belief.sample(generator.random(block.stop - block.start), temperature, top_k, end)

    def context_depths(self, codes: Array) -> Array | None:
        """How many symbols the context after each code has, where the model has such a thing."""
        return None

    def machine(self, merge: bool = False) -> Machine:
        """A new kernel-side view of the model, for one thread. With `merge`, states in one cluster count as equal."""
        raise NotImplementedError

    def _belief(self) -> Belief:
        return Belief(self.machine())

    def symbol_frequencies(self) -> Array:
        """Roughly how common each symbol is in clean sequences."""
        return self.next_proba()

    def frozen(self) -> Model:
        """The model as it is now, in its most concrete form. Fitting again does not change the result."""
        frozen = copy.copy(self)
        frozen.progress = False  # a callback might not pickle
        return frozen

    def _cost_jobs(self, codes: Array) -> Iterator[CostJob]:
        """Cut the pricing of every code after the first into jobs. This is the forward algorithm, between resets."""
        resets = np.flatnonzero(codes < 0)
        cuts = resets[np.flatnonzero(np.diff(resets // _FORWARD_JOB)) + 1].tolist()
        for begin, end in pairwise([0, *cuts, len(codes)]):
            yield slice(begin, end), partial(self._forward, codes[begin:end])

    def _forward(self, codes: Array) -> Array:
        return _read(self._belief(), codes, self._unknown_cost)

    def price_codes(
        self, codes: Array, use: Callable[[slice, Array], object], n_jobs: int | None, progress: Progress
    ) -> None:
        """Hand each block of costs to `use`, on the thread that made it."""

        def price(job: CostJob) -> int:
            use(job[0], costs := job[1]())
            return len(costs)

        with reporting(progress, len(codes), "scoring") as advance:
            for done in map_blocks(price, self._cost_jobs(codes), n_jobs):
                advance(done)

    def code_costs(self, codes: Array, n_jobs: int | None) -> Array:
        """The cost of each code, in nats."""
        costs = np.zeros(len(codes), np.float32)
        self.price_codes(codes, costs.__setitem__, n_jobs, False)
        return costs

    def coded_log_likelihoods(self, sequences: Sequences, client: Client = None) -> Array:
        with reporting(self.progress, len(sequences.codes), "scoring") as advance:
            if client is None:
                return self.sequence_totals(sequences, self.n_jobs, advance)
            batches, totals = list(sequences.batches()), [np.empty(0)]
            for of_batch, batch in zip(map_on(client, self.frozen().sequence_totals, batches), batches):
                totals.append(of_batch)
                advance(len(batch.codes))
            return np.concatenate(totals)

    def sequence_totals(
        self, sequences: Sequences, n_jobs: int | None = 1, advance: Callable[[int], object] = bool
    ) -> Array:
        """Each sequence's log-likelihood. Costs are summed as they are made, so they are never all in memory."""

        def jobs() -> Iterator[tuple[int, CostJob]]:
            offset = 0
            for batch in sequences.batches():
                yield from zip(repeat(offset), self._cost_jobs(batch.codes))
                offset += len(batch.codes)

        def add_up(item: tuple[int, CostJob]) -> tuple[slice, Array, int]:
            offset, (block, price) = item
            first, stop = sequences.bounds.searchsorted([offset + block.start + 1, offset + block.stop]).tolist()
            starts = np.maximum(sequences.bounds[first - 1 : stop] - (offset + block.start), 0)
            return slice(first - 1, stop), np.add.reduceat(price().astype(np.float64), starts), block.stop - block.start

        totals = np.zeros(len(sequences))
        for which, sums, done in map_blocks(add_up, jobs(), n_jobs):
            totals[which] -= sums
            advance(done)
        return totals

    def distribution_after(self, codes: Array) -> Array:
        return self._belief_after(codes).distribution()

    def _belief_after(self, codes: Array) -> Belief:
        belief = self._belief()
        _read(belief, codes, self._unknown_cost)
        return belief


def repeated(weights: ArrayLike, n_sequences: int) -> Array:
    """Each sequence's index, as often as its weight says."""
    counts = read_weights(weights, n_sequences)
    require(np.all(counts == counts.round()), "weights must be whole numbers, zero or more")
    require(counts.sum() <= MAX_LENGTH, f"the weights sum to over {MAX_LENGTH:,}; scale them down")
    return np.arange(n_sequences).repeat(counts.astype(np.int64))


def driven_jobs(dynamics: Dynamics, codes: Array, price: Callable[[Array, Array, Array], Array]) -> Iterator[CostJob]:
    """Jobs that drive a block, and then `price(states, read, next)`."""

    def price_block(drive: Callable[[], Array], read: Array, following: Array) -> Array:
        costs, resets = price(drive(), read, np.maximum(following, 0)), np.flatnonzero(following < 0)
        costs[resets] = UNKNOWN_COST * (following[resets] == UNKNOWN)
        return costs

    for block, drive in dynamics._jobs(codes[:-1]):
        yield slice(block.start + 1, block.stop + 1), partial(price_block, drive, codes[block], codes[1:][block])


def _read(belief: Belief, codes: Array, unknown_cost: float) -> Array:
    costs = np.empty(len(codes), np.float32)
    blocks = spans(len(codes), _SYMBOLS_PER_BLOCK)
    run_blocks(lambda block: belief.read(codes[block], unknown_cost, costs[block]), blocks, 1)
    return costs


class Learner(Estimator, Model):
    """A model that is fitted to sequences."""

    alphabet: Any
    unit: Unit
    marks: bool

    def fit(self, X: Input, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from one sequence or many. If fitting fails, the model stays as it was.

        `y` is ignored. `sample_weight` says how many times each sequence counts.
        """
        alphabet, sequences = self.encode_training(X)
        if sample_weight is not None:
            sequences = sequences.take(repeated(sample_weight, len(sequences)))
        vars(self).update(vars(self.fitted_copy(alphabet, sequences)))
        return self

    def encode_training(self, X: Input, many: bool = False) -> tuple[Alphabet, Sequences]:
        given = self._given_alphabet()
        symbols = read_for_fitting(X, self.unit or (given.unit if isinstance(given, Alphabet) else None), many)
        if given is None:
            alphabet = Alphabet.infer(symbols)
        else:
            alphabet = given if isinstance(given, Alphabet) else Alphabet(given, symbols.kind)
        alphabet = alphabet.with_marks() if self.marks else alphabet
        return alphabet, alphabet.encode(symbols, n_jobs=self.n_jobs)

    def fitted_copy(self, alphabet: Alphabet, sequences: Sequences) -> Self:
        require(sequences.codes.max(initial=-1) >= 0, "there are no symbols of the alphabet to fit")
        fitted = self.unfitted_copy()
        fitted.alphabet_ = alphabet
        on_one_team(partial(fitted._fit, sequences), self.n_jobs)
        return fitted

    def _given_alphabet(self) -> Any:
        return self.alphabet

    def _fit(self, sequences: Sequences) -> None:
        raise NotImplementedError

    def unfitted_copy(self) -> Self:
        return type(self)(**self.get_params(deep=False))

    def _shared_record(self) -> Record:
        """The parameters and the alphabet. Threads and progress belong to a run, not to a model."""
        params = {name: value for name, value in self.get_params().items() if name not in ("n_jobs", "progress")}
        if params["alphabet"] is not None and not isinstance(params["alphabet"], str):
            params["alphabet"] = True  # stands for the fitted one
        if isinstance(params.get("random_state"), np.random.Generator | np.random.RandomState):
            params["random_state"] = None
        return {"params": params, "alphabet": self.alphabet_.to_record()}

    @classmethod
    def _from_shared_record(cls, record: Record) -> Self:
        model = cls(**record["params"] | {"n_jobs": None, "progress": False})
        model.alphabet_ = Alphabet.from_record(record["alphabet"])
        model.alphabet = model.alphabet_ if model.alphabet is True else model.alphabet
        return model
