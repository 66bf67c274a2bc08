"""Floors on the quality of repairs to real OCR, a little under what is reached."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import markovbias as mb

BOOKS = [json.loads(line) for line in (Path(__file__).parent / "ocr/books.jsonl").read_text().splitlines()]
NOISY, CLEAN = ([book[side] for book in BOOKS] for side in ("noisy", "clean"))


def report(corrections):
    return mb.evaluate(noisy=NOISY, clean=CLEAN, corrected=corrections)


def halves(noisy, clean):
    shared = next(each for at in range(len(clean) // 2, len(clean)) if (each := clean[at : at + 30]) in noisy)
    (a, _, b), (c, _, d) = noisy.partition(shared), clean.partition(shared)
    return (a, c), (shared + b, shared + d)


@pytest.fixture(scope="module")
def plain():
    return mb.Corrector().correct_many(NOISY)


def test_with_no_set_up(plain):
    assert report(plain).errors_removed > 0.35
    assert report(plain).edits_right > 15 * report(plain).edits_wrong


def test_the_truth_is_left_alone():
    sentences = [each for text in CLEAN for each in re.split(r"(?<=[.!?]) ", text)]
    assert sum(len(each.edits) for each in mb.Corrector().correct_many(CLEAN)) <= 1
    assert sum(len(each.edits) for each in mb.Corrector().correct_many(sentences)) <= 2


def test_more_text_helps():
    seen, unseen = zip(*map(halves, NOISY, CLEAN))
    (noisy, clean), (later_noisy, later_clean) = zip(*seen), zip(*unseen)

    def removed(**options):
        corrected = mb.Corrector(**options).correct_many(later_noisy)
        return mb.evaluate(noisy=later_noisy, clean=later_clean, corrected=corrected).errors_removed

    assert removed() < removed(sample=clean)
    assert removed() < removed(channel=mb.Channel.from_pairs(noisy=noisy, clean=clean))


def test_pairs_help_a_model_of_ones_own():
    (noisy, clean), (later_noisy, later_clean) = (zip(*half) for half in zip(*map(halves, NOISY, CLEAN)))
    model = mb.VLMM().fit(" ".join([mb.english().sample(300_000, random_state=0), *clean]))
    channel = mb.Channel.from_pairs(noisy=noisy, clean=clean)
    alone, taught = (
        mb.evaluate(noisy=later_noisy, clean=later_clean, corrected=mb.Corrector(model, each).correct_many(later_noisy))
        for each in (None, channel)
    )
    assert taught.errors_removed > alone.errors_removed


def test_pairs_in_another_language_bring_their_own_model():
    cipher = str.maketrans("aeioutnsh", "αειουτνση")
    noisy, clean = ([text.translate(cipher) for text in side] for side in (NOISY, CLEAN))
    channel = mb.Channel.from_pairs(noisy=noisy[:3], clean=clean[:3])
    result = mb.correct(noisy[3], channel)
    assert mb.evaluate(noisy=noisy[3], clean=clean[3], corrected=result).errors_removed > 0.1
    assert len(mb.correct(clean[3], channel).edits) <= 2


def test_an_engines_confidences_help_on_any_scale(plain):
    informed, rescaled = (
        [mb.Corrector().correct(book["noisy"], scale * np.array(book["confidences"])) for book in BOOKS]
        for scale in (1, 0.01)
    )
    assert informed == rescaled != plain
    assert report(informed).errors_removed > report(plain).errors_removed - 0.01


def test_a_short_text_is_corrected_alike_alone_and_among_others():
    lines, corrector = [NOISY[0][at : at + 90] for at in range(0, 5400, 90)], mb.Corrector()
    assert corrector.correct_many(lines) == list(map(corrector.correct, lines))
