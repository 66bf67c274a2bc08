"""Other languages: mixed collections, clean sentences, pages in languages that training never saw, and start-up."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from harness import Row, cpu_seconds
from ocr_measures import cer, removed, split

import markovbias as mb

sys.path.append(str(Path(__file__).parent.parent / "scripts"))

MIXED = "icdar17_en", "icdar17_fr", "nzz_de"
SENTENCES = {
    "en": "It was tbe best of times, and the hovse was sold.",
    "fr": "Il était une fois un roi qui avait une fiile très belle.",
    "de": "Der Präsident hat darauf in den passendsten Ausdrücken geantwortel.",
    "ru": "Все счастливые семьи похожи друг на друга, каждая несчастлива по-своему.",
    "fi": "Kaikki ihmiset syntyvät vapaina ja tasavertaisina arvoltaan ja oikeuksiltaan.",
}


def measure(data: Path | None) -> Iterator[Row]:
    if data:
        yield from _interleaved(data)
        yield from _clean_sentences(data)
        yield from _english(data)
    yield from _start_up()
    if "NLTK_DATA" in os.environ and shutil.which("tesseract"):
        yield from _printed(Path(os.environ["NLTK_DATA"]))


def _interleaved(data: Path) -> Iterator[Row]:
    """Each collection's lines are spread evenly among the others'."""
    sets = {name: split(data, name, "test") for name in MIXED}
    lines = {name: noisy.split("\n") for name, (noisy, _) in sets.items()}
    order = sorted((k / len(own), name, k) for name, own in lines.items() for k in range(len(own)))
    mixed = mb.correct("\n".join(lines[name][k] for _, name, k in order)).corrected.split("\n")
    for name, (noisy, clean) in sets.items():
        among = removed("\n".join(line for line, (_, own, _) in zip(mixed, order) if own == name), noisy, clean)
        alone = removed(mb.correct(noisy).corrected, noisy, clean)
        yield Row(f"{name} among the other two: points lost", alone - among, at_most=3, detail=f"from {alone:.1f}")


def _clean_sentences(data: Path) -> Iterator[Row]:
    for name, code in ("French", "fra"), ("Czech", "cze"):
        sentences = re.split(r"(?<=[.!?]) |\n", (data / f"prose/{code}_test.txt").read_text())
        n_changed = sum(bool(each.edits) for each in mb.Corrector().correct_many(sentences))
        share, detail = 100 * n_changed / len(sentences), f"{n_changed} of {len(sentences):,}"
        yield Row(f"Clean {name} sentences changed, %", share, at_most=0.3, detail=detail)


def _english(data: Path) -> Iterator[Row]:
    found, told = mb.Corrector(n_jobs=1), mb.Corrector(language="en", n_jobs=1)
    for name in "icdar17_en", "overproof_en", "acl_en", "oldbooks3_en", "oldbooks5_en":
        noisy, clean = split(data, name, "test")
        figures = [round(removed(each.correct(noisy).corrected, noisy, clean), 1) for each in (found, told)]
        yield Row(f'{name}: % removed, against language="en"', *figures)
    noisy = split(data, "icdar17_en", "test")[0]
    lines = [noisy[at : at + 80] for at in range(0, len(noisy), 80)]
    for what, work in (
        ("one text", lambda each: each.correct(noisy)),
        ("short lines", lambda each: each.correct_many(lines)),
    ):
        ratios = [cpu_seconds(partial(work, found), 1) / cpu_seconds(partial(work, told), 1) for _ in range(5)]
        yield Row(f'Time for English, {what}, over that with language="en"', median(ratios), at_most=1.15)


def _start_up() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:

        def seconds(language: str, cache: str) -> float:
            start, settings = time.perf_counter(), os.environ | {"MARKOVBIAS_CACHE": str(Path(folder, cache))}
            command = [sys.executable, "-m", "markovbias", "correct"]
            subprocess.run(command, input=SENTENCES[language].encode(), env=settings, capture_output=True, check=True)
            return time.perf_counter() - start

        for language in SENTENCES:
            yield Row(f"First use of {language}, with an empty cache, s", seconds(language, language), at_most=15)
            if language != "en":
                ratios = [seconds(language, language) / seconds("en", "en") for _ in range(7)]
                yield Row(f"A sentence of {language} from the shell, over an English one", median(ratios), at_most=1.5)


def _printed(nltk: Path) -> Iterator[Row]:
    """Four books of two pages in each language, each book corrected by itself."""
    from corpora import TESTED, prose
    from render_pairs import books

    for language in TESTED:
        printed = list(islice(books([prose(nltk, language, is_test=True)], language, 2, 1, (0.02, 0.06)), 4))
        noisy, clean = ("\n".join(book[side] for book in printed) for side in ("noisy", "clean"))
        corrected = "\n".join(each.corrected for each in mb.Corrector().correct_many(noisy.split("\n")))
        what = f"Tesseract's pages in {language}: % of errors removed"
        yield Row(what, removed(corrected, noisy, clean), 20, detail=f"CER {cer(noisy, clean):.2f}")
