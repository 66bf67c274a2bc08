"""What training bought a recurrent net, beyond the Markovian bias that it was born with."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ..data.alphabet import Alphabet
from ..data.sequences import Input, Sequences, Unit, read_for_fitting
from ..models.dynamics import Dynamics, DynamicsLike, as_array, check_causal
from ..models.elman import ElmanRNN
from ..models.machines import PredictionMachine
from ..models.presets import FPM
from ..models.quantizer import MAX_CLUSTERS
from ..models.trie import MAX_DEPTH
from ..models.vlmm import VLMM
from ..runtime.arrays import Array, Seed, whole_seed
from ..runtime.blocks import Progress, map_blocks, reporting
from ..runtime.errors import require, require_count
from .geometry import Geometry, state_geometry

OWN_OUTPUT, NPM_OF_NET, FRACTAL, MARKOV = "own output", "NPM", "FPM", "VLMM"
GROWN = ", grown"  # after a model's name: the best of it at any size
_GROWTH, _LEAST_GAIN = 3, 0.001
type _Key = tuple[str, int | None, int | None]  # model, stage and contexts
type Network = ElmanRNN | DynamicsLike | tuple[DynamicsLike, Callable[[Array], Any]]
"""A net, a function from codes to states, or that with a function from codes to log-probabilities."""


@dataclass(frozen=True)
class BiasRow:
    model: str  # "own output", "NPM", "FPM" or "VLMM"; with ", grown", the best at any size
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

    def grown(self, row: BiasRow) -> BiasRow:
        """The best of a row's model and stage, once it has grown until it stops improving."""
        return (self.curve(row.model + GROWN, row.stage) or [row])[0]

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
            [*map(_cell, rows * (len(sizes) // len(rows))), _cell(self.grown(rows[0]))] for rows in curves.values()
        ]
        table = [["contexts", *curves], *zip([*map(str, sizes), "grown"], *cells)]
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


def _cell(row: BiasRow) -> str:
    return f"{row.mean:.3f}" + f" ± {row.std:.3f}" * bool(row.std)


def bias_report(
    train: Input,
    test: Input,
    runs: Sequence[Sequence[Network]] | Sequence[Network],
    n_contexts: Iterable[int] = (5, 10, 20, 40, 80, 160, 320),
    *,
    alphabet: Alphabet | Iterable[Any] | None = None,
    unit: Unit = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    **machine_options: Any,
) -> BiasReport:
    """Compare nets with prediction machines from the same nets untrained, and with Markov models.

    Args:
        runs: One run or a list of them. A run lists one network at two or more stages, the first untrained.
        n_contexts: The sizes of the machines and of the VLMM in the table. Each also grows until it stops improving.
        alphabet: The symbols whose positions are the codes that functions are given. By default it is the nets' own, or
            else the sorted symbols of `train`.
        machine_options: Passed to every `PredictionMachine`, such as `smoothing` or `n_samples`.
    """
    stages_of, sizes = _checked_runs(runs), sorted(set(n_contexts))
    require(sizes, "n_contexts is empty")
    for size in sizes:
        require_count("n_contexts", size)
    train, test = (list(each) if isinstance(each, Iterator) else each for each in (train, test))
    known = _shared_alphabet([net for run in stages_of for net in run], alphabet, train, unit)
    test_sequences = known.encode(test)
    tree = VLMM(alphabet=known, n_jobs=n_jobs).fit(train)
    seeds = np.random.SeedSequence(whole_seed(random_state)).generate_state(len(stages_of)).tolist()

    def curve(name: str, stage: int | None, machine: Callable[..., PredictionMachine], run: int) -> dict[_Key, float]:
        def nnl_at(size: int) -> float:
            options = {"alphabet": known, "random_state": seeds[run], "n_jobs": 1} | machine_options
            return machine(size, **options).fit(train).nnl(test)

        found: dict[_Key, float] = {(name, stage, size): nnl_at(size) for size in sizes}
        if stage in (None, 0, len(stages_of[run]) - 1):
            found[name + GROWN, stage, None] = _grown(nnl_at, sizes[-1], min(found.values()), patience=2)
        return found

    def measure(job: tuple[int, int | None]) -> tuple[dict[_Key, float], Geometry | None]:
        run, stage = job
        if stage is None:
            return curve(FRACTAL, None, FPM, run), None
        dynamics, own_nnl = _parts(stages_of[run][stage], test, test_sequences, known)
        own: dict[_Key, float] = {} if own_nnl is None else {(OWN_OUTPUT, stage, None): own_nnl}
        machines = curve(NPM_OF_NET, stage, partial(PredictionMachine, dynamics), run)
        return own | machines, state_geometry(dynamics, test_sequences.codes)

    jobs = [(run, stage) for run in range(len(stages_of)) for stage in (*range(len(stages_of[0])), None)]
    values: dict[_Key, list[float]] = {}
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
    values[MARKOV + GROWN, None, None] = [
        min(_best_tree(tree, train, test), *(values[MARKOV, None, n][0] for n in sizes))
    ]
    rows = [BiasRow(*key, float(np.mean(nnls)), _spread(nnls)) for key, nnls in values.items()]
    return BiasReport(rows, VLMM(0, smoothing="laplace", alphabet=known).fit(train).nnl(test), geometry)


def _grown(nnl_at: Callable[[int], float], size: int, best: float, patience: int = 1) -> float:
    """The best NNL as a model of this size grows, until `patience` steps in a row have not improved it."""
    n_failed = 0
    while n_failed < patience and (size := size * _GROWTH) <= MAX_CLUSTERS:
        nnl = nnl_at(size)
        n_failed, best = 0 if nnl < best - _LEAST_GAIN else n_failed + 1, min(best, nnl)
    return best


def _best_tree(tree: VLMM, train: Input, test: Input) -> float:
    """The NNL of `VLMM()`, or of a deeper tree where longer memory pays."""

    def nnl_at(depth: int) -> float:
        return VLMM(min(depth, MAX_DEPTH), alphabet=tree.alphabet_, n_jobs=tree.n_jobs).fit(train).nnl(test)

    return _grown(nnl_at, max(tree.depth_, 1), tree.nnl(test))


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
        symbols = read_for_fitting(train, unit or (alphabets[0].unit if alphabets else None))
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
    pieces = [codes[begin + 1 : end] for begin, end in pairwise(sequences.bounds) if end > begin + 1]
    total = sum(_log_likelihood(as_array(log_probs(piece)), piece, len(alphabet)) for piece in pieces)
    any(check_causal(log_probs, piece, "log-probabilities") for piece in pieces)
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
