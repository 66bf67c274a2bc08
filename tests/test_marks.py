"""Weights, marks and residues, for every kind of model."""

import math

import numpy as np
import pytest

import markovbias as mb

SESSIONS = ["abc", "abc", "ac", "", "cabc"] * 20
KINDS = {
    "vlmm": mb.VLMM,
    "fpm": lambda **params: mb.FPM(20, random_state=0, **params),
    "elman": lambda **params: mb.ElmanRNN(5, 0, 30, learning_rate=0.5, random_state=0, **params),
}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def test_weights_equal_repeats(kind):
    weighted = kind(unit="char").fit(["abc", "cb", "aab"], sample_weight=[3, 0, 2])
    assert np.array_equal(
        weighted.log_probs("abcab"), kind(unit="char").fit(["abc"] * 3 + ["aab"] * 2).log_probs("abcab")
    )
    for weights in [1, 2], [1, 0.5, 1], [1, -1, 1]:
        with pytest.raises(ValueError, match="weights"):
            kind(unit="char").fit(["abc", "cb", "aab"], sample_weight=weights)


def test_a_model_with_marks_knows_how_sessions_end(kind, tmp_path):
    kind(unit="char", marks=True).fit(SESSIONS).save(tmp_path / "model")
    model = mb.load(tmp_path / "model")
    assert model.alphabet_.symbols == ("a", "b", "c", mb.END)
    assert model.predict_next("abc") is mb.END
    assert model.sample(50, top_k=1) == mb.continuations(model, length=9, n=1)[0][0] == "abc"
    assert model.log_probs("ab")[-1] == pytest.approx(math.log(model.next_proba("ab")[-1]), abs=1e-4)
    assert mb.fill_missing(model, "a?") == mb.Corrector(model, mb.Channel.uniform(0.2)).correct("ab").corrected == "ac"


def test_marks_are_counted_exactly():
    model = mb.VLMM(5, smoothing="none", unit="char", marks=True).fit(SESSIONS)
    assert np.exp(model.log_likelihoods(["abc", "ac", "", "cabc", "ab"])) == pytest.approx([0.4, 0.2, 0.2, 0.2, 0])
    assert [each.count for each in model.contexts() if each.at_start and each.context in ("", "a")] == [100, 60]
    assert model.nnl("abc") == pytest.approx(-math.log(0.4, 4) / 4)
    exact = mb.Corrector(model, mb.Channel.uniform(0.1), search="viterbi")
    assert exact.correct("bbb").corrected == "abc"


def test_residues(kind):
    model = kind(alphabet=mb.DNA).fit("ACGTTGCA" * 20)
    assert model.log_likelihoods("acgNRuUG")[0] == pytest.approx(model.log_likelihoods(["ACG", "TTG"]).sum())
    assert model.score("ACNNNN") == pytest.approx(model.score("AC"))
    assert mb.PROTEIN.encode("MnX").codes.tolist()[1:] == [10, 11, -3]
    with pytest.raises(ValueError, match="'E' at position 2"):
        model.score("ANE")
