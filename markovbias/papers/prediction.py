"""Figures 1, 2, 6 and 7 of the correction paper."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from .. import plot
from ..analysis.chaos import chaos_game
from ..formats.tables import write_csv
from ..models.presets import FPM, NPM
from ..models.vlmm import VLMM
from ..plot.canvas import new_figure, save_figure
from ..runtime.blocks import Progress, reporting
from ..runtime.files import PathLike
from .bible import LETTERS, load_bible
from .series import load_laser

SIZES = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
CORNERS = ((1, 0), (0, 1), (0, 0), (1, 1))  # of a, b, c and d, by eq. 4
_MACHINES: dict[str, Callable[..., FPM | NPM]] = {
    "NPM5": partial(NPM, n_units=5),
    "NPM27": partial(NPM, n_units=27),
    "FPM5": partial(FPM, vertices="binary"),
    "FPM27": partial(FPM, vertices="one-hot"),
}


def prediction_curves(
    sizes: Sequence[int] = SIZES, seed: int = 0, n_jobs: int | None = None, progress: Progress = False
) -> dict[str, dict[int, float]]:
    """Each model's NNL on Genesis by number of contexts, with the paper's settings."""
    train, test = load_bible()
    with reporting(progress, (len(_MACHINES) + 1) * len(sizes), "models") as advance:
        tree = VLMM(30, epsilon=1e-6, smoothing="laplace", alphabet=LETTERS, n_jobs=n_jobs).fit(train)
        curves = {"VLMM": {size: tree.prune(size).nnl(test) for size in sizes}}
        advance(len(sizes))
        for name, machine in _MACHINES.items():
            curves[name] = {}
            for size in sizes:
                model = machine(
                    size, smoothing="laplace", stride=100, alphabet=LETTERS, random_state=seed, n_jobs=n_jobs
                )
                curves[name][size] = model.fit(train).nnl(test)
                advance(1)
    return curves


def reproduce_prediction(
    folder: PathLike, sizes: Sequence[int] = SIZES, seed: int = 0, n_jobs: int | None = None, progress: Progress = False
) -> dict[str, dict[int, float]]:
    """Write the four figures and their numbers into `folder`, and return the curves."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    _draw_state_spaces(folder, seed)
    curves = prediction_curves(sizes, seed, n_jobs, progress)
    write_csv(
        folder / "figures6and7.csv", ["contexts", *curves], ([n, *(c[n] for c in curves.values())] for n in sizes)
    )
    for number, family in (6, "NPM"), (7, "FPM"):
        figure = new_figure(6.5, 4.5)
        ax = plot.nnl_curves({name: curves[name] for name in ("VLMM", f"{family}5", f"{family}27")}, figure.subplots())
        ax.set_title(f"Predicting Genesis: VLMM and {family}")
        save_figure(figure, folder / f"figure{number}.png")
    return curves


def _draw_state_spaces(folder: Path, seed: int) -> None:
    random = "".join(np.random.default_rng(seed).choice(list("abcd"), 40_000))
    machine = FPM(1, vertices=CORNERS, alphabet="abcd", random_state=seed).fit(random)
    figure = new_figure(13, 4.6)
    for length, ax in enumerate(figure.subplots(1, 3), 1):
        plot.state_space(machine, random, length, ax).set_title(f"Regions by suffix of length {length}")
    save_figure(figure, folder / "figure1.png")

    laser = load_laser()
    points = {
        name: chaos_game(text, "abcd", layout=CORNERS)
        for name, text in (("random", random[: len(laser)]), ("laser", laser))
    }
    figure = new_figure(9, 4.8)
    for name, ax in zip(points, figure.subplots(1, 2)):
        plot.chaos_game(points[name], ax).set_title(f"The {name} sequence")
    save_figure(figure, folder / "figure2.png")
    write_csv(folder / "figure2.csv", ["sequence", "x", "y"], ([name, *xy] for name in points for xy in points[name]))
