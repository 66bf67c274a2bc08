"""What a reviewer's first 500 decisions teach. They are simulated from the truth of each training split."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Row
from ocr import MAIN
from ocr_measures import removed, split
from playwright.sync_api import sync_playwright
from rapidfuzz.distance import Levenshtein

import markovbias as mb
from markovbias.correction.decisions import Decision
from markovbias.ocr.changes import word_changes
from markovbias.ocr.collection import page_record
from markovbias.ocr.mirror import PageRecord
from markovbias.ocr.review import Review

N_DECISIONS = 500


def measure(data: Path | None) -> Iterator[Row]:
    if not data:
        return
    gains, n_back = [], 0
    for name in MAIN:
        (train_noisy, train_clean), (noisy, clean) = split(data, name, "train"), split(data, name, "test")
        decisions = simulated_decisions(train_noisy, train_clean)
        channel = mb.Channel.from_decisions(decisions, len(train_noisy))
        before, after = (removed(mb.correct(noisy, each).corrected, noisy, clean) for each in (None, channel))
        gains.append(after - before)
        yield Row(f"{name}: points gained", gains[-1], detail=f"from {before:.1f}")
        rejected = {
            (each.before, each.proposed) for each in decisions if each.proposed not in (each.after, each.before)
        }
        for text in train_noisy, noisy:
            n_back += sum(
                (each.before, each.after) in rejected for each in word_changes(text, mb.correct(text, channel))
            )
    yield Row("Their mean", sum(gains) / len(gains), 4)
    yield Row("Rejected edits that come back, in either split", n_back, at_most=0)
    yield from _in_chromium()


def _in_chromium(n_edits: int = 20_000, n_keys: int = 200) -> Iterator[Row]:
    """No two of the edits are alike, which is the most work. Times run until the next frame is drawn."""
    text, review = mb.english().sample(40 * n_edits, random_state=0), Review("large")
    edits = [mb.Edit(40 * n, 40 * n + 1, text[40 * n], f"{n}", 0.6) for n in range(n_edits)]
    review.add(PageRecord("large", "", "", changes=list(word_changes(text, mb.Correction("", edits)))), None)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        Path(folder, "review.html").write_text("".join(review.html()))
        tab, seconds = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        for act in (
            partial(tab.goto, Path(folder, "review.html").as_uri()),
            *[partial(tab.keyboard.press, "a")] * n_keys,
        ):
            start = time.perf_counter()
            act()
            tab.evaluate("new Promise(requestAnimationFrame)")
            seconds.append(time.perf_counter() - start)
    yield Row(f"A review of {n_edits:,} edits: seconds to open", seconds[0], at_most=2)
    yield Row("The slowest of its first keys, ms", 1000 * max(seconds[1:]), at_most=100, detail=f"of {n_keys}")


def simulated_decisions(noisy: str, clean: str) -> list[Decision]:
    """In the page's order. Each group gets the reading that most of its places have in the truth."""
    review, page = Review("train"), mb.Page("train.txt", data=noisy.encode())
    review.add(page_record("train.txt", page, mb.Corrector(suggest=True)), None)
    lines, truths, decisions = noisy.split("\n"), clean.split("\n"), []
    for group in review.data()["groups"][:N_DECISIONS]:
        before, readings = group["before"], Counter()
        for _, start, *_ in group["places"]:
            number, at = noisy.count("\n", 0, start), start - noisy.rfind("\n", 0, start) - 1
            readings[_truth_of(lines[number], truths[number], at, at + len(before), group["after"]) or before] += 1
        word = readings.most_common(1)[0][0] if "\n" not in before else before
        offered = [(group["after"], group["confidence"])] * (group["after"] != before) + group["others"]
        decisions += (Decision(a, before, b, group["after"], word, offered) for _, _, a, b, _ in group["places"])
    return decisions


def _truth_of(line: str, truth: str, start: int, end: int, proposed: str) -> str:
    """The proposal if it is right in its place, and else whatever is aligned with the span."""
    runs = Levenshtein.opcodes(line, truth)
    first = next(
        (r.dest_start + (start - r.src_start) * (r.tag != "delete") for r in runs if r.src_end > start), len(truth)
    )
    stop = next((min(r.dest_start + end - r.src_start, r.dest_end) for r in runs if r.src_end >= end), len(truth))
    while 0 < first < len(truth) and truth[first - 1].isalnum() and not line[start - 1 : start].isalnum():
        first -= 1
    while stop < len(truth) and truth[stop].isalnum() and not line[end : end + 1].isalnum():
        stop += 1
    readings = proposed, line[start:end], truth[first:stop].strip()
    return min(readings, key=lambda word: Levenshtein.distance(line[:start] + word + line[end:], truth))
