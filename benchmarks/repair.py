"""Repairing real text, on the test splits."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from decoding import spell_checker
from harness import Row, cpu_seconds, run_process, speedup, times_import_numpy
from rapidfuzz.distance import Levenshtein

import markovbias as mb
from markovbias.correction.evaluation import edit_gains
from markovbias.correction.glyphs import base_letter
from markovbias.papers import letters_only

# Each collection's extra prose, its target CER with pairs, and its target share of errors removed without.
COLLECTIONS = {"icdar17_en": ("eng", 1.75, 28), "icdar17_fr": ("fra", 1.65, 15), "icelandic": (None, 1.55, 40)}


def cer(text: str, truth: str) -> float:
    lines = zip(text.splitlines(), truth.splitlines(), strict=True)
    return 100 * sum(Levenshtein.distance(*pair) for pair in lines) / len(truth.replace("\n", ""))


def measure(data: Path | None) -> Iterator[Row]:
    if data:
        for name in COLLECTIONS:
            yield from _collection(data, name)
        yield from _bundled(data)
        yield from _losses(data)
    yield from _shell()


def _split(data: Path, name: str, split: str) -> tuple[str, str]:
    return tuple((data / "ocr" / name / split / f"{side}.txt").read_text() for side in ("noisy", "clean"))


def _removed(corrected: str, noisy: str, clean: str) -> float:
    return 100 * (1 - cer(corrected, clean) / cer(noisy, clean))


def _sure_and_right(what: str, result: mb.Correction, noisy: str, clean: str) -> Row:
    gains = np.array(edit_gains(noisy, clean, [edit for edit in result.edits if edit.confidence >= 0.9]))
    return Row(
        f"{what}: % right of the edits given 0.9 or more", 100 * np.mean(gains > 0), 90, detail=f"of {len(gains):,}"
    )


def _collection(data: Path, name: str) -> Iterator[Row]:
    language, target_cer, target_removed = COLLECTIONS[name]
    (train_noisy, train_clean), (noisy, clean) = _split(data, name, "train"), _split(data, name, "test")
    text = train_clean + ((data / f"prose/{language}_train.txt").read_text() if language else "")
    model = mb.VLMM().fit(text)
    corrector = mb.Corrector(model, mb.Channel.from_pairs(noisy=train_noisy, clean=train_clean), n_jobs=1)
    result = corrector.correct(noisy)
    yield Row(
        f"{name}, with pairs: CER",
        cer(result.corrected, clean),
        at_most=target_cer,
        detail=f"from {cer(noisy, clean):.2f}",
    )
    yield Row(
        f"{name}, with pairs: % of clean text changed", cer(corrector.correct(clean).corrected, clean), at_most=0.15
    )
    yield _sure_and_right(f"{name}, with pairs", result, noisy, clean)
    ours, theirs = (
        cpu_seconds(partial(corrector.correct, noisy), 2),
        cpu_seconds(partial(spell_checker(text), noisy), 1),
    )
    yield speedup(f"{name}, with pairs, to symspellpy", ours, theirs, 10, len(noisy))
    result = mb.Corrector(model).correct(noisy)
    yield Row(f"{name}, no pairs: % of errors removed", _removed(result.corrected, noisy, clean), target_removed)
    yield _sure_and_right(f"{name}, no pairs", result, noisy, clean)


def _bundled(data: Path) -> Iterator[Row]:
    noisy, clean = _split(data, "icdar17_en", "test")
    result = mb.correct(noisy)
    yield Row("Bundled model: % of errors removed from icdar17_en", _removed(result.corrected, noisy, clean), 25)
    yield _sure_and_right("Bundled model", result, noisy, clean)
    prose, technical = (data / "prose/eng_test.txt").read_text(), "\n".join(topics.values())
    for name, text, most in ("clean prose", prose, 0.005), ("pydoc_data.topics", technical, 0.02):
        yield Row(f"Bundled model: % of {name} changed", cer(mb.correct(text).corrected, text), at_most=most)


def _losses(data: Path) -> Iterator[Row]:
    def prose(language: str) -> list[str]:
        return [(data / f"prose/{language}_{split}.txt").read_text() for split in ("train", "test")]

    train, test = ("\n".join(map(letters_only, text.splitlines())) for text in prose("eng"))
    restored = mb.Corrector(mb.VLMM().fit(train), mb.Channel.lost_spaces()).correct(test.replace(" ", ""))
    yield Row("Lost spaces: CER", cer(restored.corrected, test), at_most=0.32)
    for name, language, most in ("Czech", "cze", 0.9), ("French", "fra", 0.25):
        train, test = prose(language)
        restored = mb.Corrector(mb.VLMM().fit(train), mb.Channel.lost_diacritics()).correct(
            "".join(map(base_letter, test))
        )
        yield Row(f"{name} diacritics: CER", cer(restored.corrected, test), at_most=most)


def _shell() -> Iterator[Row]:
    yield times_import_numpy("One sentence from the shell", ["-m", "markovbias", "correct"], 4, b"is the hovse sold?")
    with tempfile.TemporaryDirectory() as folder:
        line, path, peaks = mb.english().sample(1_000_000, random_state=0), Path(folder, "line.txt"), []
        for megabytes in 5, 100:
            path.write_text(line * megabytes)
            peaks.append(run_process([sys.executable, "-m", "markovbias", "correct", str(path)])[1])
    yield Row(
        "Peak memory, a line of 100 MB over one of 5 MB", peaks[1] / peaks[0], at_most=1.1, detail=f"{peaks[1]:.0f} MB"
    )
