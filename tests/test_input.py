import numpy as np
import pytest

import markovbias as mb

CODES = [0, 1, 2, 0, 1, 1, 2, 0, 1, 2]


@pytest.mark.parametrize(
    ("sequence", "unit", "sampled_type"),
    [
        ("".join("aé😀"[code] for code in CODES), None, str),
        (bytes(CODES), None, bytes),
        (CODES, None, np.ndarray),
        (np.array(CODES, np.uint8), None, np.ndarray),
        (np.array(CODES) * 10**15 - 7, None, np.ndarray),
        ([f"word {code}" for code in CODES], "token", list),
        (np.array([f"w{code}" for code in CODES]), "token", list),
        ("\n".join(f"w{code}" for code in CODES), "token", list),
    ],
)
def test_every_kind_of_symbol_gives_the_same_model(sequence, unit, sampled_type):
    model = mb.VLMM(unit=unit).fit(sequence)
    assert np.array_equal(model.log_probs(sequence), mb.VLMM().fit(CODES).log_probs(CODES))
    assert isinstance(model.sample(3), sampled_type)


@pytest.mark.parametrize(
    ("sequences", "unit"),
    [
        (["abc", "bba"], "char"),
        ([list("abc"), list("bba")], "char"),
        ([list("abc"), list("bba")], None),
        ([b"abc", b"bba"], None),
        ([np.array([0, 1, 2]), np.array([1, 1, 0])], None),
        (np.array([[0, 1, 2], [1, 1, 0]]), None),
    ],
)
def test_many_sequences(sequences, unit):
    lists = [[0, 1, 2], [1, 1, 0]]
    expected = mb.VLMM().fit(lists).log_likelihoods(lists)
    assert np.array_equal(mb.VLMM(unit=unit).fit(sequences).log_likelihoods(sequences), expected)


def test_a_given_alphabet_keeps_its_order():
    assert mb.VLMM(0, smoothing="none", alphabet="cba").fit("aaab").next_proba() == pytest.approx([0, 0.25, 0.75])


@pytest.mark.parametrize(
    ("params", "X", "message"),
    [
        ({}, "", "no symbols"),
        ({}, [[], []], "no symbols"),
        ({}, ["to be", "or not"], 'unit="token".*unit="char"'),
        ({}, [0.5, 1.5], "integers"),
        ({}, [1, "a"], "mixes"),
        ({}, [1, None], "NoneType"),
        ({}, None, "NoneType"),
        ({}, [[[1]]], "nested"),
        ({"alphabet": "acgt", "unit": "char"}, ["ac", "gtn"], "'n' at position 2 of sequence 1 .* 'acgt'"),
        ({"alphabet": "aab"}, "ab", "twice"),
        ({"alphabet": "ab"}, [1, 2], "integers"),
        ({"epsilon": 1e-3, "cutoff": 2}, "ab", "not both"),
        ({"epsilon": float("nan")}, "ab", "epsilon"),
        ({"max_depth": 2.5}, "ab", "max_depth"),
        ({"smoothing": "witten-bell"}, "ab", "'kneser-ney'"),
        ({"smoothing": "laplace", "gamma": 0}, "ab", "gamma"),
        ({"n_jobs": 0}, "ab", "n_jobs"),
    ],
)
def test_bad_input_to_fit(params, X, message):
    with pytest.raises(ValueError, match=message):
        mb.VLMM(**params).fit(X)


def test_bad_input_to_a_fitted_model():
    model = mb.VLMM(alphabet="ab").fit("abab")
    for bad, message in ("abc", "'c' at position 2"), ("", "no symbols"), ([1, 2], "reads characters"):
        with pytest.raises(ValueError, match=message):
            model.score(bad)
    with pytest.raises(ValueError, match="'c'"):
        model.fit("c")
    assert model.predict_next("a") == "b"


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.score("a"),
        lambda model: model.sample(1),
        lambda model: model.n_contexts_,
        lambda model: model.to_automaton(),
        lambda model: model.save("never-written.npz"),
        lambda model: mb.Corrector(model, mb.Channel.uniform(0.1)),
    ],
)
def test_unfitted(use):
    with pytest.raises(mb.NotFittedError, match="call fit"):
        use(mb.VLMM())


def test_parameters():
    model = mb.VLMM(3).set_params(smoothing="laplace")
    assert repr(model) == repr(mb.VLMM(**model.get_params())) == "VLMM(max_depth=3, smoothing='laplace')"
    with pytest.raises(ValueError, match="no parameter depth"):
        model.set_params(depth=1)
