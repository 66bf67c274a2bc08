"""How well a correction did, measured against a truth that has the same lines."""

import re
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

import markovbias as mb
from markovbias.correction.evaluation import edit_gains

WORD = re.compile(r"\w+")


def split(data: Path, name: str, part: str) -> tuple[str, str]:
    """A collection's noisy and clean text."""
    return tuple((data / "ocr" / name / part / f"{side}.txt").read_text() for side in ("noisy", "clean"))


def n_errors(text: str, truth: str) -> int:
    return sum(Levenshtein.distance(*pair) for pair in zip(text.split("\n"), truth.split("\n"), strict=True))


def cer(text: str, truth: str) -> float:
    return 100 * n_errors(text, truth) / len(truth.replace("\n", ""))


def removed(corrected: str, noisy: str, clean: str) -> float:
    return 100 * (1 - n_errors(corrected, clean) / n_errors(noisy, clean))


def calibration(result: mb.Correction, noisy: str, clean: str, least: float, most: float) -> tuple[float, float, int]:
    """Of the edits with a confidence in this range: the share that help, their mean confidence, and their number."""
    edits = [edit for edit in result.edits if least <= edit.confidence < most]
    helps = np.array(edit_gains(noisy, clean, edits)) > 0
    return (
        (float(helps.mean()), float(np.mean([edit.confidence for edit in edits])), len(edits)) if edits else (1, 1, 0)
    )


def broken_and_mended(corrected: str, noisy: str, clean: str) -> tuple[int, int]:
    """The truth's words that the input had and the correction lacks, and the reverse."""
    before, after = right_words(noisy, clean), right_words(corrected, clean)
    return len(before - after), len(after - before)


def right_words(text: str, truth: str) -> set[tuple[int, int]]:
    return {
        (number, block.b + k)
        for number, lines in enumerate(zip(text.split("\n"), truth.split("\n"), strict=True))
        for block in Levenshtein.editops(*map(WORD.findall, lines)).as_matching_blocks()
        for k in range(block.size)
    }
