"""A model one symbol at a time, for other people's decoders."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.steps import FOREIGN_STATE, AutomatonSteps, Steps
from ..data.alphabet import END
from ..data.sequences import UNKNOWN, Input
from ..runtime.arrays import Array
from ..runtime.blocks import run_blocks, spans
from ..runtime.errors import require

if TYPE_CHECKING:
    from .base import Model

type State = Hashable
_STATES_PER_BLOCK = 2**15
_COSTS_PER_BLOCK = 2**22


def get_include() -> str:
    """The folder of `markovbias.h`, for a C compiler's include path."""
    return str(Path(__file__).parent.with_name("include"))


class Scorer:
    """Steps through a model from states that the caller holds. See `Model.scorer`.

    A state is an `int` for an automaton, and otherwise `bytes`. Equal states have equal futures. Costs are negative
    natural logarithms, and those of a sequence and its end add up to minus its log-likelihood. Threads may share it.

    Attributes:
        start: The state before a sequence.
        step: `step(state, symbol)` returns the symbol's cost and the next state.
        state_dtype: Of arrays of states.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._steps, self.alphabet = model, model._steps(), model.alphabet_
        self.start: State = self._steps.start
        self.state_dtype = self._steps.dtype
        # The kernel's own method, since a call through Python would cost more than the step.
        self.step: Callable[[State, Any], tuple[float, State]] = self._steps.step

    def costs(self, state: State) -> Array:
        """The cost of each next symbol, in the order of `alphabet.symbols`."""
        costs = np.empty(len(self.alphabet), np.float32)
        self._steps.costs(state, costs)
        return costs

    def end_cost(self, state: State) -> float:
        """The cost of the sequence ending here. It is 0 unless the model was fitted with `marks=True`."""
        return self.step(state, END)[0] if self.alphabet.marks else 0.0

    def step_many(
        self, states: ArrayLike, symbols: Input | None = None, *, codes: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """Step each state by its own symbol, or by its code: a place in `alphabet.symbols`, or -1 for unknown."""
        require((symbols is None) != (codes is None), "give either symbols or codes")
        if symbols is None:
            given = np.asarray(codes)
            in_range = given.dtype.kind in "iu" and np.all((given >= UNKNOWN) & (given < len(self.alphabet)))
            require(in_range or not given.size, f"codes must be whole numbers from -1 to {len(self.alphabet) - 1}")
            chosen = given.astype(np.int32)
        else:
            chosen = self.alphabet.encode_one(symbols)[0]
        reached = self._checked(states).copy()
        require(chosen.shape == reached.shape, f"there are {len(reached):,} states, but {chosen.size:,} symbols")
        costs, rows = np.empty(len(reached), np.float32), self._bytes_of(reached)
        self._in_blocks(lambda steps, block: steps.step_many(rows[block], chosen[block], costs[block]), len(rows))
        return costs, reached

    def costs_many(self, states: ArrayLike) -> Array:
        """A row of `costs` for each state."""
        rows = self._bytes_of(self._checked(states))
        costs = np.empty((len(rows), len(self.alphabet)), np.float32)
        self._in_blocks(lambda steps, block: steps.costs_many(rows[block], costs[block]), len(rows))
        return costs

    def end_costs(self, states: ArrayLike) -> Array:
        """The `end_cost` of each state."""
        checked = self._checked(states)
        if not self.alphabet.marks:
            return np.zeros(len(checked), np.float32)
        return self.step_many(checked, codes=np.full(len(checked), self.alphabet.end))[0]

    def capsule(self) -> object:
        """The automaton as the struct of `markovbias.h`. The capsule keeps it alive."""
        if not isinstance(self._steps, AutomatonSteps):
            raise ValueError("only a VLMM or an Automaton has a C interface; step other models from Python")
        return self._steps.automaton.capsule()

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self._model,)

    def _checked(self, states: ArrayLike) -> Array:
        given = np.asarray(states)
        require(given.ndim == 1, f"expected a flat list or array of states, not one of shape {given.shape}")
        if self.state_dtype.kind == "V":
            fits = given.dtype.kind in "SV" and given.itemsize == self.state_dtype.itemsize
        else:
            fits = given.dtype.kind in "iu" and bool(np.all((given >= 0) & (given < 2**31)))
        require(fits or not given.size, FOREIGN_STATE)
        return np.ascontiguousarray(given, self.state_dtype)

    def _bytes_of(self, states: Array) -> Array:
        return states.view(np.uint8).reshape(-1, self.state_dtype.itemsize)

    def _in_blocks(self, work: Callable[[Steps, slice], None], n_states: int) -> None:
        """These run without the GIL, so each has its own scratch memory."""
        blocks = spans(n_states, min(_STATES_PER_BLOCK, _COSTS_PER_BLOCK // len(self.alphabet) + 1))
        run_blocks(lambda block: work(self._model._steps(), block), blocks, self._model.n_jobs)
