"""Smoothing that repeats cannot fool."""

import numpy as np
import pytest
import slow

import markovbias as mb
from markovbias.models.copies import origins

KINDS = {"vlmm": mb.VLMM, "npm": lambda **params: mb.NPM(random_state=0, **params)}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("length", [5000, 40_000])
def test_copies_of_prose_predict_as_one_copy_does(bible, kind, length):
    text, test = bible[1][:length], bible[1][-20_000:]

    def nnl(X):
        return KINDS[kind](unit="char", alphabet=sorted(set(bible[1]))).fit(X).nnl(test)

    one = nnl([text])
    for copied in [text] * 2, [text] * 10, text * 3, [text, text[: length // 2]]:
        assert nnl(copied) < 1.03 * one


@pytest.mark.parametrize(("length", "error_rate"), [(100, 0), (150, 0.01), (40, 0)])
def test_overlapping_reads_still_predict_other_dna(length, error_rate):
    rng = np.random.default_rng(0)
    genome = rng.choice(4, 40_000, p=[0.35, 0.15, 0.15, 0.35])
    reads = genome[rng.integers(20_000 - length, size=200_000 // length)[:, None] + np.arange(length)]
    model = mb.VLMM().fit(np.where(rng.random(reads.shape) < error_rate, rng.integers(4, size=reads.shape), reads))
    assert model.nnl(genome[20_000:]) < 0.98  # the entropy is 0.94
    assert model.nnl(genome[:20_000]) < 0.2


def test_even_weights_do_no_harm():
    rows = np.cumsum(np.random.default_rng(0).choice([-1, 0, 1], (1200, 11), p=[0.2, 0.6, 0.2]), axis=1) % 5
    plain, weighted = (mb.VLMM().fit(rows[:400], sample_weight=w).nnl(rows[400:]) for w in (None, [10] * 400))
    assert weighted < plain + 0.002


def test_repeats_that_will_recur_are_still_trusted():
    rng = np.random.default_rng(0)
    routines = rng.integers(30, size=(50, 30))
    assert mb.VLMM(marks=True).fit(routines[rng.integers(50, size=1000)]).nnl(routines) < 0.06  # the entropy is 0.037
    assert mb.VLMM().fit(np.tile(routines.ravel(), 20)).nnl(routines.ravel()) < 0.01


def test_origins_are_the_first_occurrences(rng):
    text = rng.integers(20, size=3000)
    start, stop = sorted(rng.choice(np.arange(0, 3000, 600), 2, replace=False))
    origin = origins(mb.Alphabet(range(20)).encode([text, text[start:stop]]), 20)
    assert np.array_equal(origin, [*range(3002), *range(start + 1, stop + 1)])


def test_chance_repeats_are_no_copies(rng):
    assert origins(mb.Alphabet("abc").encode(slow.random_text(rng, 50_000)), 3) is None
    assert origins(mb.Alphabet([0, 1]).encode(np.cumsum(rng.random(50_000) < 0.02) % 2), 2) is None
