"""The experiment of section 4.5 of the correction paper."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..correction.channel import Channel
from ..correction.corrector import Corrector
from ..data.sequences import code_points
from ..models.presets import NPM
from ..models.vlmm import VLMM
from ..runtime.blocks import Progress, reporting
from ..runtime.errors import require_count
from .bible import LETTERS, corrupt, load_bible

NOISE = 0.1
LENGTH = 1000


@dataclass(frozen=True)
class Repairs:
    """Means over the trials. `remaining` counts every wrong symbol afterwards, new ones included."""

    corrupted: float
    corrected: float
    ratio: float
    remaining: float


PUBLISHED = {
    "VLMM / PFA": Repairs(100.4, 78.0, 0.7769, 26.8),
    "CGR / PFA": Repairs(101.9, 88.8, 0.8748, 18.3),
    "CGR / GS": Repairs(98.6, 83.8, 0.8516, 20.2),
}


def measure_repairs(corrector: Corrector, clean: str, n_trials: int = 100, seed: int = 0) -> Repairs:
    """Corrupt `clean` again and again, and count what the corrector makes of it."""
    generator = np.random.default_rng(seed)
    noisy = [corrupt(clean, NOISE, random_state=generator) for _ in range(n_trials)]
    corrected = [correction.corrected for correction in corrector.correct_many(noisy)]
    before, after = (
        np.array([code_points(text) != code_points(clean) for text in texts]) for texts in (noisy, corrected)
    )
    n_corrupted, n_corrected = int(before.sum()), int((before & ~after).sum())
    return Repairs(n_corrupted / n_trials, n_corrected / n_trials, n_corrected / n_corrupted, after.sum() / n_trials)


def reproduce_correction(
    n_trials: int = 100, seed: int = 0, n_jobs: int | None = None, progress: Progress = False
) -> list[tuple[str, Repairs, Repairs | None]]:
    """Return each method's name, our figures, and the paper's where it has the method."""
    require_count("the number of trials", n_trials)
    train, test = load_bible()
    channel = Channel.uniform(NOISE)
    paper_tree = VLMM(30, epsilon=1e-4, smoothing="laplace", alphabet=LETTERS, n_jobs=n_jobs)

    @cache
    def npm(paper: bool) -> NPM:
        model = NPM(30_000, n_units=5, alphabet=LETTERS, random_state=seed, n_jobs=n_jobs)
        return (model.set_params(smoothing="laplace", stride=100) if paper else model).fit(train)

    methods: dict[str, Callable[[], Corrector]] = {
        "VLMM / PFA": lambda: Corrector(paper_tree.fit(train), channel, search="viterbi", start="stationary"),
        "CGR / PFA": lambda: Corrector(npm(paper=True).to_automaton(predominant=True), channel, search="viterbi"),
        "CGR / GS": lambda: Corrector(npm(paper=True), channel, beam_width=100, merge=False),
        "CGR / PFA, our defaults": lambda: Corrector(npm(paper=False).to_automaton(), channel),
        "CGR / GS, our defaults": lambda: Corrector(npm(paper=False), channel, beam_width=100),
        "VLMM(), our defaults": lambda: Corrector(VLMM(n_jobs=n_jobs).fit(train), channel),
    }
    rows = []
    with reporting(progress, len(methods), "methods") as advance:
        for name, build in methods.items():
            corrector = build()
            corrector.n_jobs = n_jobs
            rows.append((name, measure_repairs(corrector, test[:LENGTH], n_trials, seed), PUBLISHED.get(name)))
            advance(1)
    return rows
