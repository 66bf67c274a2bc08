"""What training bought a recurrent net, beyond the Markovian bias that it was born with."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from ..data.alphabet import Alphabet
from ..data.sequences import Input, Sequences, Unit, read_symbols
from ..models.dynamics import Dynamics, DynamicsLike, as_array
from ..models.elman import ElmanRNN
from ..models.machines import PredictionMachine
from ..models.presets import FPM
from ..models.vlmm import VLMM
from ..runtime.arrays import Array
from ..runtime.blocks import Progress, map_blocks, reporting
from ..runtime.errors import require, require_count
from .geometry import Geometry, state_geometry

OWN_OUTPUT, NPM_OF_NET, FRACTAL, MARKOV = "own output", "NPM", "FPM", "VLMM"
Network: TypeAlias = ElmanRNN | DynamicsLike | tuple[DynamicsLike, Callable[[Array], Any]]
"""A net, a function from codes to states, or that with a function from codes to log-probabilities."""


@dataclass(frozen=True)
class BiasRow:
    model: str  # "own output", "NPM", "FPM" or "VLMM"
    stage: int | None  # of training, from 0 for the untrained net
    n_contexts: int | None
    mean: float  # of the NNL over the runs
    std: float


@dataclass(frozen=True)
class BiasReport:
    """`rows` is the table, which pandas takes, and `geometry[run][stage]` describes each state space."""

    rows: list[BiasRow]
    memoryless: float  # the NNL of the symbols' frequencies alone
    geometry: list[list[Geometry]]

    @property
    def last_stage(self) -> int:
        """The number of the most trained stage, counting from 0."""
        return len(self.geometry[0]) - 1

    def curve(self, model: str, stage: int | None = None) -> list[BiasRow]:
        """The rows of one model at one stage."""
        return [row for row in self.rows if (row.model, row.stage) == (model, stage)]

    def curves(self) -> dict[str, list[BiasRow]]:
        """The untrained and the last stage, beside the two baselines."""
        named = {
            "untrained NPM": self.curve(NPM_OF_NET, 0),
            "trained NPM": self.curve(NPM_OF_NET, self.last_stage),
            "FPM": self.curve(FRACTAL),
            "VLMM": self.curve(MARKOV),
            "trained net": self.curve(OWN_OUTPUT, self.last_stage),
        }
        return {name: rows for name, rows in named.items() if rows}

    @property
    def trained(self) -> float:
        """The best NNL of the last stage: its own output's, or its NPM's."""
        return min(row.mean for row in self.rows if row.stage == self.last_stage)

    @property
    def untrained(self) -> float:
        """The best NNL that needed no training: an untrained NPM's, the FPM's or the VLMM's."""
        return min(row.mean for row in self.rows if not row.stage)

    @property
    def training_share(self) -> float:
        """How much of the trained net's gain over a memoryless model could not be had without training."""
        gain = self.memoryless - self.trained
        return min(max(self.untrained - self.trained, 0) / gain, 1) if gain > 0 else 0.0

    def __str__(self) -> str:
        curves = self.curves()
        sizes = [row.n_contexts for row in curves["FPM"]]
        cells = [
            [f"{row.mean:.3f} ± {row.std:.3f}" for row in rows] * (len(sizes) // len(rows)) for rows in curves.values()
        ]
        table = [["contexts", *curves], *zip(map(str, sizes), *cells)]
        first, last = (np.mean([run[stage].decay for run in self.geometry]) for stage in (0, -1))
        return "\n".join(
            [
                *(f"{row[0]:>8}" + "".join(f"{cell:>16}" for cell in row[1:]) for row in table),
                "",
                f"NNL is {self.memoryless:.3f} without memory, {self.untrained:.3f} at best without training, "
                f"and {self.trained:.3f} with it.",
                f"Training bought {self.training_share:.0%} of the net's gain over a memoryless model.",
                f"Each further shared symbol scales the distance between states by {first:.2f} before training, "
                f"and {last:.2f} after.",
            ]
        )


def bias_report(
    train: Input,
    test: Input,
    runs: Sequence[Sequence[Network]] | Sequence[Network],
    n_contexts: Iterable[int] = (5, 10, 20, 40, 80, 160, 320),
    *,
    alphabet: Alphabet | Iterable[Any] | None = None,
    unit: Unit = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    **machine_options: Any,
) -> BiasReport:
    """Compare nets with prediction machines from the same nets untrained, and with Markov models.

    Args:
        runs: One run or a list of them. A run lists one network at two or more stages, the first untrained.
        n_contexts: The sizes of the machines and of the VLMM.
        alphabet: The symbols whose positions are the codes that functions are given. By default it is the nets' own, or
            else the sorted symbols of `train`.
        machine_options: Passed to every `PredictionMachine`, such as `smoothing` or `n_samples`.
    """
    stages_of, sizes = _checked_runs(runs), sorted(set(n_contexts))
    require(sizes, "n_contexts is empty")
    for size in sizes:
        require_count("n_contexts", size)
    known = _shared_alphabet([net for run in stages_of for net in run], alphabet, train, unit)
    test_sequences = known.encode(test)
    tree = VLMM(alphabet=known, n_jobs=n_jobs).fit(train)
    seeds = np.random.SeedSequence(random_state).generate_state(len(stages_of)).tolist()

    def measure(job: tuple[int, int | None]) -> tuple[dict[tuple[str, int | None, int | None], float], Geometry | None]:
        run, stage = job
        options = {"alphabet": known, "random_state": seeds[run], "n_jobs": 1} | machine_options
        if stage is None:
            return {(FRACTAL, None, size): FPM(size, **options).fit(train).nnl(test) for size in sizes}, None
        dynamics, own_nnl = _parts(stages_of[run][stage], test, test_sequences, known)
        found: dict[tuple[str, int | None, int | None], float] = (
            {} if own_nnl is None else {(OWN_OUTPUT, stage, None): own_nnl}
        )
        found |= {(NPM_OF_NET, stage, n): PredictionMachine(dynamics, n, **options).fit(train).nnl(test) for n in sizes}
        return found, state_geometry(dynamics, test_sequences.codes)

    jobs = [(run, stage) for run in range(len(stages_of)) for stage in (*range(len(stages_of[0])), None)]
    values: dict[tuple[str, int | None, int | None], list[float]] = {}
    geometry: list[list[Geometry]] = [[] for _ in stages_of]
    ours = all(
        isinstance(net, ElmanRNN | Dynamics) for run in stages_of for net in run
    )  # others may not be thread-safe
    with reporting(progress, len(jobs), "networks") as advance:
        for (run, _), (found, shape) in zip(jobs, map_blocks(measure, jobs, n_jobs if ours else 1)):
            for key, nnl in found.items():
                values.setdefault(key, []).append(nnl)
            geometry[run] += [shape] if shape else []
            advance(1)
    values |= {(MARKOV, None, size): [tree.prune(size).nnl(test)] for size in sizes}
    rows = [BiasRow(*key, float(np.mean(nnls)), _spread(nnls)) for key, nnls in values.items()]
    return BiasReport(rows, VLMM(0, smoothing="laplace", alphabet=known).fit(train).nnl(test), geometry)


def _spread(values: list[float]) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 and np.isfinite(values).all() else 0.0


def _checked_runs(runs: Sequence[Any]) -> list[Sequence[Network]]:
    """A list is a run, and so is a tuple, unless it is a pair of functions in a flat list of networks."""
    require(isinstance(runs, Sequence) and runs, "runs must be a list of networks, or a list of such lists")

    def is_network(item: object) -> bool:
        return not isinstance(item, Sequence) or (
            isinstance(item, tuple) and len(item) == 2 and all(map(callable, item))
        )

    listed = [runs] if all(map(is_network, runs)) else list(runs)
    require(
        all(isinstance(run, Sequence) and len(run) == len(listed[0]) >= 2 for run in listed),
        "every run must list the same number of stages: at least two, the first untrained",
    )
    return listed


def _shared_alphabet(nets: list[Network], given: Alphabet | Iterable[Any] | None, train: Input, unit: Unit) -> Alphabet:
    owned = [net.alphabet_ if isinstance(net, ElmanRNN) else getattr(net, "alphabet", None) for net in nets]
    alphabets = [each for each in (given, *owned) if isinstance(each, Alphabet)]
    if not isinstance(given, Alphabet) and (given is not None or not alphabets):
        symbols = read_symbols(train, unit or (alphabets[0].unit if alphabets else None))
        require(len(symbols.values), "there are no symbols to fit")
        alphabets.append(Alphabet.infer(symbols) if given is None else Alphabet(given, symbols.kind))
    require(len(set(alphabets)) == 1, "the networks must share one alphabet; give each the same `alphabet`")
    return alphabets[0]


def _parts(net: Network, test: Input, sequences: Sequences, alphabet: Alphabet) -> tuple[DynamicsLike, float | None]:
    """A network's dynamics, and the NNL of its own output if it has one."""
    if isinstance(net, ElmanRNN):
        return net.dynamics_, net.nnl(test)
    if not isinstance(net, tuple):
        return net, None
    dynamics, log_probs = net
    codes = sequences.codes.astype(np.int64)
    require(
        np.count_nonzero(codes < 0) == len(sequences), "the test data has a symbol that `train` lacks; give `alphabet`"
    )
    pieces = (codes[begin + 1 : end] for begin, end in pairwise(sequences.bounds) if end > begin + 1)
    total = sum(_log_likelihood(as_array(log_probs(piece)), piece, len(alphabet)) for piece in pieces)
    return dynamics, -total / sequences.n_symbols / alphabet.log_size


def _log_likelihood(output: Array, codes: Array, n_symbols: int) -> float:
    require(
        output.shape in ((len(codes),), (len(codes), n_symbols)),
        f"log-probabilities must have the shape ({len(codes)},), one for each symbol, "
        f"or ({len(codes)}, {n_symbols}), for what follows each symbol; not {output.shape}",
    )
    require(np.all(output <= 1e-4), "log-probabilities must be at most 0, without NaN; apply log_softmax to logits")
    if output.ndim == 1:
        return float(output.sum())
    require(np.allclose(np.exp(output).sum(axis=1), 1, atol=1e-2), "each row of probabilities must sum to one")
    return float(output[np.arange(len(codes) - 1), codes[1:]].sum() - np.log(n_symbols))  # the first symbol is a guess
