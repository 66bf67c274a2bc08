"""Figure 1 of the bias paper."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import astuple
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.bias import FRACTAL, NPM_OF_NET, OWN_OUTPUT, BiasReport, BiasRow, bias_report
from ..formats.tables import write_csv
from ..models.elman import ElmanRNN
from ..plot.canvas import new_figure, save_figure
from ..plot.curves import draw_spread
from ..runtime.blocks import Progress, map_blocks, reporting
from ..runtime.errors import require_count
from ..runtime.files import PathLike
from .languages import LANGUAGES, VOCABULARY, Language

EPOCHS = (0, 1, 2, 5, 10, 20, 40, 60)
SIZES = (1, 3, 5, 10, 20, 40, 80, 160, 300)


def language_report(
    language: Language,
    n_runs: int = 10,
    epochs: Sequence[int] = EPOCHS,
    seed: int = 0,
    n_jobs: int | None = None,
    advance: Callable[[int], object] = bool,
) -> BiasReport:
    """The paper's experiment on one language. Stage i of the report is the net after `epochs[i]` epochs."""
    require_count("the number of runs", n_runs)
    train, test = (language.generate(n, np.random.default_rng([seed, n])) for n in (5000, 500))

    def stages(run: int) -> list[ElmanRNN]:
        net = ElmanRNN(n_epochs=0, alphabet=VOCABULARY, unit="token", random_state=1000 * seed + run).fit(train)
        return [copy.copy(net.partial_fit(train, n_epochs=b - a)) for a, b in pairwise([0, *epochs])]

    runs = []
    for run in map_blocks(stages, range(n_runs), n_jobs):
        runs.append(run)
        advance(1)
    return bias_report(
        train,
        test,
        runs,
        SIZES,
        smoothing="laplace",
        n_samples="all",
        random_state=seed,
        n_jobs=n_jobs,
        progress=lambda *_: advance(1),
    )


def reproduce_bias(
    folder: PathLike,
    n_runs: int = 10,
    epochs: Sequence[int] = EPOCHS,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> dict[Language, BiasReport]:
    """Write the figure and its numbers into `folder`, and return each language's report."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with reporting(progress, len(LANGUAGES) * n_runs * (len(epochs) + 2), "nets and machines") as advance:
        reports = {
            each: language_report(each, n_runs, epochs, seed, n_jobs, advance) for each in map(Language, LANGUAGES)
        }
    rows = (
        (language.recursion, row.model, None if row.stage is None else epochs[row.stage], *astuple(row)[2:])
        for language, report in reports.items()
        for row in report.rows
    )
    write_csv(folder / "bias.csv", ["language", "model", "epochs", "contexts", "mean_nnl", "std_nnl"], rows)
    save_figure(_figure(reports, epochs), folder / "bias.png")
    return reports


def _figure(reports: dict[Language, BiasReport], epochs: Sequence[int]) -> Any:
    figure = new_figure(13, 8.5)
    panels = figure.subplot_mosaic("aaabbb;ccddee")
    for letter, (language, report) in zip("cde", reports.items()):
        own: list[BiasRow] = [row for row in report.rows if row.model == OWN_OUTPUT]
        for panel, places, rows in ("a", SIZES, report.curve(FRACTAL)), ("b", epochs, own):
            line = draw_spread(panels[panel], places, rows, label=language.recursion)
            panels[panel].axhline(language.entropy_floor, color=line.get_color(), linestyle=":", linewidth=1)
        for stage, n_epochs in enumerate(epochs):
            shade = 0.8 * (1 - stage / max(len(epochs) - 1, 1))
            colour = (shade, 0.25 + shade / 2, 0.55) if stage else "crimson"
            draw_spread(panels[letter], SIZES, report.curve(NPM_OF_NET, stage), label=str(n_epochs), color=colour)
        panels[letter].axhline(language.entropy_floor, color="black", linestyle=":", linewidth=1)
        panels[letter].set(title=f"({letter}) NPM, {language.recursion}", xscale="log", xlabel="contexts")
        panels[letter].legend(title="epochs", ncols=2)
    panels["a"].set(title="(a) FPM", xscale="log", xlabel="contexts")
    panels["b"].set(title="(b) The net's own output", xlabel="epochs")
    for name, ax in panels.items():
        ax.set(ylabel="NNL", ylim=(0.57, 1.05))
        ax.grid(alpha=0.3)
        if name in "ab":
            ax.legend()
    figure.supxlabel("Mean and standard deviation over the runs. Dotted lines are the entropy floors.", fontsize=10)
    return figure
