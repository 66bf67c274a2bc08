"""The Elman net of the bias paper, trained by real-time recurrent learning."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core.machine import Machine
from .._core.rtrl import ElmanMachine, Readout, Trainer
from ..data.alphabet import Alphabet
from ..data.containers import plain
from ..data.sequences import Input, Sequences, Unit
from ..runtime import vectors
from ..runtime.arrays import Array, Seed, bounds_of, generator_of
from ..runtime.blocks import Progress, reporting, spans
from ..runtime.errors import require, require_count
from ..runtime.storage import Record
from .base import CostJob, Learner, driven_jobs
from .dynamics import RecurrentDynamics

MAX_DERIVATIVES = 2**26
_WORK_PER_BLOCK = 2**28
_LARGEST_WEIGHT = 1e4
_WORST_NNL = 3.0


class ElmanRNN(Learner, kind="elman rnn"):
    """Input, a recurrent layer, a hidden layer and an output layer, all sigmoid. The outputs are scaled to sum to one.

    Training is online gradient descent on the squared error. A step takes time in n_units³ (n_units + |A|).

    Args:
        n_units: The size of the recurrent layer.
        n_hidden: The size of the hidden layer; with 0, the output reads the recurrent layer directly.
        n_epochs: Passes over the data; with 0, the net stays untrained.
        weight_range: The first weights are drawn evenly from within plus or minus this.
        alphabet, unit, marks, n_jobs, progress: As for `VLMM`. Training uses one thread.
        random_state: Fixes the first weights and the initial state.

    Attributes:
        dynamics_: The recurrent layer as it is now, for a `PredictionMachine`.
        learning_curve_: The NNL of the predictions made during each epoch.
    """

    def __init__(
        self,
        n_units: int = 10,
        n_hidden: int = 10,
        n_epochs: int = 10,
        *,
        learning_rate: float = 0.05,
        momentum: float = 0.05,
        weight_range: float = 0.5,
        alphabet: Alphabet | Iterable[Any] | None = None,
        unit: Unit = None,
        marks: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_units = n_units
        self.n_hidden = n_hidden
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.weight_range = weight_range
        self.alphabet = alphabet
        self.unit = unit
        self.marks = marks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def weights_(self) -> list[Array]:
        """Each layer's matrix, a row a unit with the bias last. The first's columns are context, then input."""
        return self._layers(self._weights.copy())

    def partial_fit(self, X: Input, y: object = None, n_epochs: int = 1) -> Self:
        """Train for more epochs. To keep a stage, take `copy.copy(net)` first: training leaves a copy alone."""
        X = plain(X) if isinstance(X, Iterator) else X
        if "alphabet_" not in vars(self):
            untrained = self.unfitted_copy().set_params(n_epochs=0).fit(X)
            vars(self).update(vars(untrained.set_params(n_epochs=self.n_epochs)))
        self._train(self.alphabet_.encode(X), n_epochs)
        return self

    def loss_and_gradient(self, X: Input, weights: Iterable[ArrayLike] | None = None) -> tuple[float, list[Array]]:
        """Half the summed squared error, and its gradient by RTRL, with these weights or the net's own held still."""
        flat = (
            self._weights.copy()
            if weights is None
            else np.concatenate([np.ravel(each) for each in weights], dtype=float)
        )
        require(flat.shape == self._weights.shape, "the weights must have the shapes of `weights_`")
        trainer = self._pass_over(self.alphabet_.encode(X), flat, np.zeros_like(flat), 0, bool)
        return trainer.loss, self._layers(trainer.total_gradient)

    def states(self, sequence: Input) -> Array:
        """The recurrent layer's activities after each symbol."""
        return self.dynamics_.states(self.alphabet_.encode_one(sequence)[0])

    def _fit(self, sequences: Sequences) -> None:
        self._set_shapes(self.n_units, self.n_hidden)
        require(
            0 < self.weight_range <= 100, f"weight_range must be above 0 and at most 100, not {self.weight_range!r}"
        )
        generator = generator_of(self.random_state)
        weights = generator.uniform(-self.weight_range, self.weight_range, sum(map(math.prod, self._shapes)))
        self._initial_state = generator.random(self.n_units)
        self._set_weights(weights, np.zeros_like(weights), [])
        self._train(sequences, self.n_epochs)

    def _set_shapes(self, n_units: int, n_hidden: int) -> None:
        require_count("n_units", n_units)
        require_count("n_hidden", n_hidden, 0, 4096)
        n_symbols = len(self.alphabet_)
        require(
            n_units**2 * (n_units + n_symbols + 1) <= MAX_DERIVATIVES,
            f"RTRL with {n_units:,} units and {n_symbols:,} symbols would carry over {MAX_DERIVATIVES:,} derivatives; "
            "use fewer units",
        )
        hidden = [(n_hidden, n_units + 1)] if n_hidden else []
        self._shapes = [(n_units, n_units + n_symbols + 1), *hidden, (n_symbols, (n_hidden or n_units) + 1)]

    def _layers(self, flat: Array) -> list[Array]:
        cuts = bounds_of(np.prod(self._shapes, axis=1), np.int64)[1:-1]
        return [part.reshape(shape) for part, shape in zip(np.split(flat, cuts), self._shapes)]

    def _set_weights(self, weights: Array, velocity: Array, learning_curve: list[float]) -> None:
        self._weights, self._velocity, self.learning_curve_ = weights, velocity, learning_curve
        layer, n = self._layers(weights)[0], len(self._initial_state)
        self.dynamics_ = RecurrentDynamics(
            layer[:, :n], layer[:, n:-1], bias=layer[:, -1], initial_state=self._initial_state, alphabet=self.alphabet_
        )

    def _train(self, sequences: Sequences, n_epochs: int) -> None:
        require_count("n_epochs", n_epochs, minimum=0)
        require(0 < self.learning_rate < math.inf, f"learning_rate must be positive, not {self.learning_rate!r}")
        require(0 <= self.momentum < 1, f"momentum must be at least 0 and below 1, not {self.momentum!r}")
        n_known = int(np.count_nonzero(sequences.codes >= 0))
        require(n_known, "there are no symbols to fit")
        weights, velocity, curve = self._weights.copy(), self._velocity.copy(), list(self.learning_curve_)
        with reporting(self.progress, n_epochs * len(sequences.codes), "training") as advance:
            for _ in range(n_epochs):
                cost = self._pass_over(sequences, weights, velocity, self.learning_rate, advance).cost
                curve.append(cost / n_known / self.alphabet_.log_size)
                ruined = (
                    not curve[-1] < _WORST_NNL
                    and not cost < 2 * self.code_costs(sequences.codes, 1)[sequences.codes >= 0].sum()
                )
                require(
                    abs(weights).max() < _LARGEST_WEIGHT and not ruined,
                    f"training diverged in epoch {len(curve)}; lower learning_rate or momentum",
                )
        self._set_weights(weights, velocity, curve)

    def _pass_over(
        self, sequences: Sequences, weights: Array, velocity: Array, rate: float, advance: Callable[[int], object]
    ) -> Trainer:
        layers = self._layers(weights)
        trainer = Trainer(weights, layers, velocity, self._initial_state, rate, self.momentum, vectors.path)
        work_per_symbol = len(layers[0]) ** 2 * layers[0].size + 10 * len(weights)
        for block in spans(len(sequences.codes), max(_WORK_PER_BLOCK // work_per_symbol, 1)):
            trainer.train(sequences.codes[block])
            advance(block.stop - block.start)
        return trainer

    def _readout(self) -> Readout:
        return Readout(self._layers(self._weights)[1:])

    def machine(self, merge: bool = False) -> Machine:
        return ElmanMachine(self.dynamics_._stepper(), self._readout())

    def _cost_jobs(self, codes: Array) -> Iterator[CostJob]:
        return driven_jobs(self.dynamics_, codes, lambda states, _, following: self._readout().price(states, following))

    def to_record(self) -> Record:
        training = {"weights": self._weights, "velocity": self._velocity, "learning_curve": self.learning_curve_}
        n_hidden = self._shapes[1][0] if len(self._shapes) == 3 else 0
        return self._shared_record() | training | {"initial_state": self._initial_state, "n_hidden": n_hidden}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        model = cls._from_shared_record(record)
        weights, velocity, state = (
            np.array(record[name], np.float64) for name in ("weights", "velocity", "initial_state")
        )
        model._initial_state = state
        model._set_shapes(len(state), record["n_hidden"])
        require(
            weights.shape == velocity.shape == (sum(map(math.prod, model._shapes)),), "the weights have a wrong shape"
        )
        require(abs(np.append(weights, velocity)).max() < _LARGEST_WEIGHT, "a weight is out of range")
        model._set_weights(weights, velocity, list(map(float, record["learning_curve"])))
        return model
