"""Dynamics: how symbols drive a state vector. They are immutable, and work on an alphabet's codes."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core.dynamics import FractalStepper, RecurrentStepper, Stepper
from ..data.alphabet import Alphabet
from ..data.containers import plain
from ..runtime import vectors
from ..runtime.arrays import Array, Seed, aligned, generator_of
from ..runtime.blocks import run_blocks, spans
from ..runtime.errors import require, require_choice, require_count
from ..runtime.storage import Record, Storable

ACTIVATIONS = ("linear", "sigmoid", "tanh")
MAX_UNITS = 4096
Vertices = Literal["binary", "one-hot"] | ArrayLike
type DriveJob = tuple[slice, Callable[[], Array]]
"""A block of codes, and a function that any thread may call for the states after them."""
_SETTLING_STEPS = 1000
_WARM_UP = 1024
_PROBE_LENGTH, _N_PROBES = 48, 8
_FLOATS_PER_BLOCK = 2**18
_PRODUCTS_PER_BLOCK = 2**30


class Dynamics(Storable):
    """A state vector that each symbol moves. An unknown symbol, or a new sequence, puts it back to the start."""

    alphabet: Alphabet | None = None  # that the codes stand for, if the dynamics were made for one
    n_symbols: int | None
    n_units: int

    def states(self, codes: ArrayLike) -> Array:
        """The state after each code, as a float32 array of shape (length, n_units)."""
        codes = np.asarray(plain(codes))
        valid = codes.ndim == 1 and (not codes.size or codes.dtype.kind in "iu")
        require(valid, "dynamics take a flat array of integer codes; a fitted machine's `states` takes symbols")
        require(codes.max(initial=0) < (self.n_symbols or 2**31), f"these dynamics have {self.n_symbols} symbols")
        return self._states(np.ascontiguousarray(codes, np.int32))

    def _states(self, codes: Array) -> Array:
        states = np.empty((len(codes), self.n_units), np.float32)
        run_blocks(bool, self.state_blocks(codes, states), 1)
        return states

    def state_blocks(self, codes: Array, out: Array | None = None) -> Iterator[tuple[slice, Array]]:
        """Yield the states a block at a time, so that memory does not grow as length times units."""
        return ((block, drive()) for block, drive in self._jobs(codes, out))

    def _jobs(self, codes: Array, out: Array | None = None) -> Iterator[DriveJob]:
        """If the past must fade, each block is driven afresh from a little earlier. Otherwise it is driven here."""
        stepper = self._stepper()
        size = min(max(_FLOATS_PER_BLOCK // self.n_units, 2**14), _PRODUCTS_PER_BLOCK // self.n_units**2)
        fades = len(codes) > size >= 2**14 and self._fades
        carried = stepper.initial_state()

        def drive(block: slice) -> Array:
            state = stepper.initial_state() if fades else carried
            if fades and block.start:
                stepper.drive(
                    codes[block.start - _WARM_UP : block.start], state, np.empty((_WARM_UP, self.n_units), "f")
                )
            states = np.empty((block.stop - block.start, self.n_units), np.float32) if out is None else out[block]
            stepper.drive(codes[block], state, states)
            diverged = self._may_diverge and not np.isfinite(states).all()
            require(not diverged, "the states grow without bound; use smaller weights")
            return states

        for block in spans(len(codes), size):
            yield block, partial(drive, block) if fades else partial(np.asarray, drive(block))

    @cached_property
    def _fades(self) -> bool:
        """Whether the warm-up shrinks any difference to less than single precision can hold."""
        return min(self.contraction_bound, 1) ** _WARM_UP < 1e-46

    def fixed_points(self) -> Array:
        """For each symbol, the state that repeating it leads to; NaN where the state never settles."""
        raise NotImplementedError

    @property
    def contraction_bound(self) -> float:
        """No symbol stretches the distance between two states by more than this. Below 1, the past must fade."""
        raise NotImplementedError

    @property
    def _may_diverge(self) -> bool:
        return False

    def _stepper(self) -> Stepper:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.n_units} units over {self.n_symbols} symbols>"


class FractalDynamics(Dynamics, kind="fractal dynamics"):
    """The chaos game: each symbol takes the state to `ratio * state + (1 - ratio) * vertex`, from the centre.

    Args:
        vertices: A row for each symbol.
        ratio: The contraction ratio.
        memory: If given, the state depends on just this many last symbols (footnote 6 of the bias paper).
    """

    def __init__(self, vertices: ArrayLike, ratio: float = 0.5, memory: int | None = None) -> None:
        self.vertices = frozen_weights("vertices", vertices, (None, None))
        require(0 < ratio < 1, f"the contraction ratio must be between 0 and 1, not {ratio!r}")
        if memory is not None:
            require_count("memory", memory, maximum=1000)
        self.ratio, self.memory = float(ratio), memory
        self.n_symbols, self.n_units = self.vertices.shape
        require_count("the number of units", self.n_units, maximum=MAX_UNITS)

    @classmethod
    def of(cls, n_symbols: int, vertices: Vertices = "binary", ratio: float = 0.5, memory: int | None = None) -> Self:
        """Put the symbols at corners of a cube: those that spell their codes in "binary", or an axis each."""
        if isinstance(vertices, str):
            require_choice("vertices", vertices, "binary", "one-hot")
            if vertices == "binary":
                vertices = np.arange(n_symbols)[:, None] >> np.arange(max(n_symbols - 1, 1).bit_length()) & 1
            else:
                require(n_symbols <= MAX_UNITS, f'"one-hot" allows {MAX_UNITS:,} symbols; use "binary" for more')
                vertices = np.eye(n_symbols)
        return cls(vertices, ratio, memory)

    @property
    def initial_state(self) -> Array:
        """The centre of the vertices' bounding box."""
        centre: Array = self.vertices.min(axis=0) / 2 + self.vertices.max(axis=0) / 2
        return centre

    def fixed_points(self) -> Array:
        remaining = 0 if self.memory is None else self.ratio**self.memory
        return np.asarray(self.vertices + remaining * (self.initial_state - self.vertices))

    @property
    def contraction_bound(self) -> float:
        return self.ratio

    def _stepper(self) -> Stepper:
        return FractalStepper((1 - self.ratio) * self.vertices, self.ratio, self.initial_state, self.memory or 0)

    def to_record(self) -> Record:
        return {"vertices": self.vertices, "ratio": self.ratio, "memory": self.memory}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(**record)


class RecurrentDynamics(Dynamics, kind="recurrent dynamics"):
    """Eq. 1 of the correction paper: `f(recurrent_weights @ state + input_weights[:, symbol] + bias)`.

    The activation f is "sigmoid", "tanh" or "linear". The state starts at the centre of its range unless given.
    """

    def __init__(
        self,
        recurrent_weights: ArrayLike,
        input_weights: ArrayLike,
        activation: str = "sigmoid",
        *,
        bias: ArrayLike | None = None,
        initial_state: ArrayLike | None = None,
        alphabet: Alphabet | None = None,
    ) -> None:
        require_choice("activation", activation, *ACTIVATIONS)
        self.activation, self.alphabet = activation, alphabet
        self.input_weights = frozen_weights("input_weights", input_weights, (None, len(alphabet) if alphabet else None))
        n, self.n_symbols = self.input_weights.shape
        require_count("the number of units", n, maximum=MAX_UNITS)
        self.n_units = n
        self.recurrent_weights = frozen_weights("recurrent_weights", recurrent_weights, (n, n))
        self.bias = frozen_weights("bias", np.zeros(n) if bias is None else bias, (n,))
        centre = np.full(n, 0.5 if activation == "sigmoid" else 0)
        self.initial_state = frozen_weights("initial_state", centre if initial_state is None else initial_state, (n,))
        rows = self.recurrent_weights.T, self.input_weights.T + self.bias, self.initial_state[None]
        self._padded = [aligned(np.pad(each, ((0, 0), (0, -n % 16)))) for each in rows]

    @classmethod
    def random(
        cls,
        n_symbols: int,
        n_units: int = 5,
        weight_range: float = 1.0,
        activation: str = "sigmoid",
        random_state: Seed = None,
    ) -> Self:
        """An untrained net, with every weight drawn evenly from ±`weight_range`."""
        require_count("n_units", n_units, maximum=MAX_UNITS)
        require(0 < weight_range < 1e6, f"weight_range must be a positive number, not {weight_range!r}")
        weights = generator_of(random_state).uniform(-weight_range, weight_range, (n_units, n_units + n_symbols))
        return cls(weights[:, :n_units], weights[:, n_units:], activation)

    def fixed_points(self) -> Array:
        stepper, points = self._stepper(), np.full((self.input_weights.shape[1], self.n_units), np.nan, np.float32)
        states = np.empty((_SETTLING_STEPS, self.n_units), np.float32)
        for symbol, point in enumerate(points):
            stepper.drive(np.full(len(states), symbol, np.int32), stepper.initial_state(), states)
            if np.isfinite(states[-8:]).all() and np.allclose(states[-8:], states[-1], atol=1e-5):
                point[:] = states[-1]
        return points

    @property
    def contraction_bound(self) -> float:
        steepest = 0.25 if self.activation == "sigmoid" else 1
        return steepest * float(np.linalg.norm(self.recurrent_weights, 2))

    @property
    def _may_diverge(self) -> bool:
        return self.activation == "linear"

    def _stepper(self) -> Stepper:
        recurrent, inputs, [initial] = self._padded
        return RecurrentStepper(recurrent, inputs, initial, ACTIVATIONS.index(self.activation), vectors.path)

    def to_record(self) -> Record:
        names = "recurrent_weights", "input_weights", "activation", "bias", "initial_state"
        return {name: getattr(self, name) for name in names} | {"alphabet": self.alphabet and self.alphabet.to_record()}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        alphabet = record.pop("alphabet")
        return cls(**record, alphabet=alphabet and Alphabet.from_record(alphabet))


class FunctionDynamics(Dynamics):
    """Any function from a sequence's codes to its states. The state before the first symbol is taken to be zero."""

    n_symbols = None

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self.function, self._is_checked = function, False
        self.n_units = self._call(np.zeros(2, np.int64), None).shape[1]

    def _call(self, codes: Array, n_units: int | None) -> Array:
        states = as_array(self.function(codes.astype(np.int64)))
        return frozen_weights(f"the states for {len(codes):,} symbols", states, (len(codes), n_units))

    def _jobs(self, codes: Array, out: Array | None = None) -> Iterator[DriveJob]:
        """The function cannot be resumed, so it is given each whole run of known symbols."""
        cuts = sorted({0, *np.flatnonzero(codes < 0).tolist(), len(codes)})
        for begin, end in pairwise(cuts):
            states = np.empty((end - begin, self.n_units), np.float32) if out is None else out[begin:end]
            states[0], n_resets = 0, int(codes[begin] < 0)
            if end > begin + n_resets:
                run = codes[begin + n_resets : end]
                states[n_resets:] = self._call(run, self.n_units)
                self._is_checked = self._is_checked or check_causal(self.function, run, "states")
            for block in spans(end - begin, 2**14):
                yield slice(begin + block.start, begin + block.stop), partial(states.__getitem__, block)

    def _stepper(self) -> Stepper:
        raise self._refusal("step, sample or correct")

    def _refusal(self, action: str) -> ValueError:
        return ValueError(f"a machine whose dynamics are a Python function cannot {action}; try its to_automaton()")

    def to_record(self) -> Record:
        raise self._refusal("be saved")


type DynamicsLike = Dynamics | Callable[[Array], Any]


def as_dynamics(given: DynamicsLike | None) -> Dynamics:
    if isinstance(given, Dynamics):
        return given
    if not callable(given):
        raise ValueError(
            f"expected a Dynamics, such as a net's dynamics_, or a function from codes to states, not {given!r}"
        )
    return FunctionDynamics(given)


def check_causal(function: Callable[[Array], Any], codes: Array, what: str) -> bool:
    """Refuse a function whose output at a symbol changes with later ones. Returns whether these codes could tell."""
    codes = codes[:_PROBE_LENGTH].astype(np.int64)
    symbols, which = np.unique(codes, return_inverse=True)
    if len(symbols) < 2:
        return False

    def outputs(of: Array) -> Array:
        return np.nan_to_num(as_array(function(of)), neginf=0)

    output, again = outputs(codes), outputs(codes)
    # Dropout makes a net differ from itself, and so may rounding.
    noise = 3 * abs(again - output).mean() + 1e-4 * abs(output).mean()
    changes = []
    for cut in np.unique(np.linspace(1, len(codes) - 1, _N_PROBES, dtype=int)).tolist():
        other_future = np.append(codes[:cut], symbols.take(which[cut:] + 1, mode="wrap"))
        changes.append(abs(outputs(other_future)[cut - 1] - output[cut - 1]).mean())
    require(
        not np.mean(changes) > noise,
        f"the {what} depend on the future: they change when later symbols do, as in a bidirectional net, "
        "so they would give away the symbol to be predicted; use a net that reads in one direction",
    )
    return True


def as_array(output: Any) -> Array:
    """What a user's function returned, which may be a PyTorch tensor."""
    return np.asarray(output.detach().cpu().double() if hasattr(output, "detach") else output, np.float64)


def frozen_weights(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Array:
    """A read-only float32 copy. `None` in the shape allows any size but zero."""
    array = np.asarray(values).astype(np.float64)
    fits = array.ndim == len(shape) and array.size and all(n in (None, m) for n, m in zip(shape, array.shape))
    wanted = ", ".join("any" if n is None else str(n) for n in shape)
    require(fits, f"{name} must have the shape ({wanted}), not {array.shape}")
    require(np.all(abs(array) < 1e15), f"{name} must be finite and below 1e15, without NaN")
    array = array.astype(np.float32, order="C")
    array.flags.writeable = False
    return array
