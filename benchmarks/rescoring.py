"""The neural rescorer beside the plain corrector. It needs the `neural` extra, and takes most of an hour."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, cpu_seconds, run_process
from ocr import MAIN, trial
from ocr_measures import removed, split
from pages import evaluation, scans
from rapidfuzz.distance import Levenshtein
from repair import clean_lines

import markovbias as mb

HEADER = (
    "| Collection | Set-up | Removed without, % | CER | Removed, % | Clean text changed, % | Broken per 100 mended "
    "| Help, of edits from 0.9 | Help, and mean confidence, of the others | Characters a second |\n" + "|---" * 10 + "|"
)
MOST_FOREIGN, MOST_LINES = 15_000, 2000  # to save time


def measure(data: Path | None) -> Iterator[Row | str]:
    if not data:
        return
    rescorer, found, worsened = mb.NeuralRescorer(), {}, []
    names = sorted((path.parent.name for path in data.glob("ocr/*/test")), key=lambda name: (name[-2:] != "en", name))
    for name, set_up in [*((name, "none") for name in names), *((name, "pairs") for name in MAIN)]:
        (noisy, clean), channel = split(data, name, "test"), None
        if set_up == "pairs":
            channel = mb.Channel.from_pairs(
                **dict(zip(("noisy", "clean"), split(data, name, "train"))), rescorer=rescorer
            )
        if not name.endswith("_en"):
            noisy, clean = _spread(noisy, clean, MOST_FOREIGN)
        corrected, line = trial(mb.Corrector(channel=channel, rescorer=rescorer), noisy, clean)
        plain = removed(mb.correct(noisy, channel).corrected, noisy, clean)
        found[name, set_up] = removed(corrected, noisy, clean), plain
        worsened += _errors_added(noisy, corrected, clean)
        yield f"| `{name}` | {set_up} | {plain:.1f} | {line} |"

    yield "\n| What | Measured | Target | |\n|---|---|---|---|"
    for set_up, target in ("none", 55), ("pairs", 66):
        mean = sum(found[name, set_up][0] for name in MAIN) / 3
        yield Row(f"Mean of the three main English sets, set-up {set_up}", mean, target)
    yield Row(f"{MAIN[0]}, with pairs", found[MAIN[0], "pairs"][0], 63)
    yield from (Row(f"{name}, no set-up", found[name, "none"][0], 15) for name in ("oldbooks3_en", "oldbooks5_en"))
    yield Row("The least gain over the plain corrector, points", min(a - b for a, b in found.values()), 0)
    n_worse = sum(added > 5 for added in worsened)
    what, detail = "Long lines over 5 errors worse, in 1,000", f"{n_worse} of {len(worsened):,}"
    yield Row(what, 1000 * n_worse / len(worsened), at_most=1, detail=detail)
    yield from clean_lines(data, mb.Corrector(rescorer=rescorer), MOST_LINES)
    yield from _pages(data, rescorer)


def _spread(noisy: str, clean: str, length: int) -> tuple[str, str]:
    """About so many characters, in four runs of whole lines."""
    lines = list(zip(noisy.split("\n"), clean.split("\n")))
    n_taken = max(int(len(lines) * min(length / len(noisy), 1)) // 4, 1)
    taken = [pair for run in range(4) for pair in lines[run * len(lines) // 4 :][:n_taken]]
    return tuple("\n".join(side) for side in zip(*taken))


def _errors_added(noisy: str, corrected: str, clean: str) -> list[int]:
    lines = zip(*(text.split("\n") for text in (noisy, corrected, clean)))
    return [Levenshtein.distance(b, truth) - Levenshtein.distance(a, truth) for a, b, truth in lines if len(a) > 50]


def _pages(data: Path, rescorer: mb.NeuralRescorer) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        truths = scans(Path(name), (data / "prose/eng_test.txt").read_text(), 50, 0)
        reading = (["tesseract", str(path.with_suffix(".png")), "-", "--psm", "6", "alto"] for path in truths)
        theirs = sum(run_process(["env", "OMP_THREAD_LIMIT=1", *command])[0] for command in reading)
        pages, corrector, reports = list(map(mb.Page, truths)), mb.Corrector(rescorer=rescorer, n_jobs=1), []
        ours = cpu_seconds(lambda: reports.append(evaluation(pages, list(truths.values()), corrector, True)), 1)
        plain = evaluation(pages, list(truths.values()), mb.Corrector(), True)
        yield Row(
            "50 Tesseract pages: % removed", 100 * reports[0].errors_removed, round(100 * plain.errors_removed, 1)
        )
        yield Row(
            "Their CPU time, over Tesseract's", ours / theirs, at_most=1, detail=f"{ours:.0f} s and {theirs:.0f} s"
        )
        (folder := Path(name, "pages")).mkdir()
        for path in list(truths)[:10]:
            path.rename(folder / path.name)
        command = [sys.executable, "-m", "markovbias", "correct", str(folder), "--output-dir", f"{folder}.out"]
        seconds, megabytes = run_process([*command, "-j1", "--rescore"])
        yield Row("Ten of them from the shell: peak MB", megabytes, at_most=2000, detail=f"{seconds:.0f} s")
