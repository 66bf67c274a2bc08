"""The same data means the same in every container."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import slow
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from sklearn import exceptions
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

import markovbias as mb

COLUMNS = {
    "tuple": tuple,
    "iterator": iter,
    "array": np.array,
    "object array": lambda values: np.array(values, object),
    "column array": lambda values: np.array(values)[:, None],
    "pandas Series": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "categories": lambda values: pd.Series(values, dtype="category"),
    "pandas frame": lambda values: pd.DataFrame({"text": values}),
    "Polars Series": lambda values: pl.Series("text", values),
    "Polars frame": lambda values: pl.DataFrame({"text": values}),
}
ONE_TEXT = {"list": list, "Seq": Seq, "SeqRecord": lambda text: SeqRecord(Seq(text))} | {
    name: lambda text, wrap=wrap: wrap(list(text)) for name, wrap in COLUMNS.items()
}
MANY_TEXTS = COLUMNS | {
    "Seqs": lambda texts: list(map(Seq, texts)),
    "SeqRecords": lambda texts: (SeqRecord(Seq(text)) for text in texts),
    "lists": lambda texts: list(map(list, texts)),
    "tuples": lambda texts: list(map(tuple, texts)),
    "wide array": lambda texts: np.array(list(map(list, texts))),
    "wide pandas frame": lambda texts: pd.DataFrame(map(list, texts)),
    "wide Polars frame": lambda texts: pl.DataFrame(list(map(list, texts)), orient="row"),
}


def of_one(given, params, corrector):
    """Every entry point that takes one sequence. `given()` makes the input anew."""
    model = mb.VLMM(**params).fit(given())
    machine = mb.FPM(5, random_state=0, **params).fit(given())
    yield from (model.log_probs(given()), model.log_likelihoods(given()), model.nnl(given()), model.bic(given()))
    yield from (model.next_proba(given()), mb.surprise(model, given()).costs, machine.states(given()))
    yield [p for _, p in mb.top_next(model, given()) + mb.continuations(model, given(), 2)]
    yield [each.start for each in mb.anomalies(model, given(), window=3)]
    yield list(map(str, model.sample(9, prefix=given(), random_state=0)))
    yield mb.select_cutoff(given(), **params).scores
    yield mb.ElmanRNN(2, 0, random_state=0, **params).partial_fit(given()).weights_[0]
    yield mb.chaos_game(given(), "dna" if "alphabet" in params else None)
    yield [(edit.start, edit.confidence) for edit in corrector.correct(given()).edits]
    yield [each.probability for each in corrector.alternatives(given(), 2)]


def of_many(given, labels, corrector):
    model = mb.VLMM(alphabet=mb.DNA).fit(given(), sample_weight=labels(range(12)))
    classifier = mb.SequenceClassifier(mb.VLMM(alphabet=mb.DNA)).fit(given(), labels("ab" * 6))
    yield from (model.log_likelihoods(given()), model.score(given(), sample_weight=labels(range(12))))
    yield from (classifier.predict_proba(given()), classifier.predict(given()))
    yield classifier.score(given(), labels("ab" * 6), labels(range(12)))
    yield [each.name for each in mb.anomalies(model, given(), labels("abcdefghijkl"))]
    yield [edit.start for each in corrector.correct_many(given()) for edit in each.edits]
    yield mb.frequency_matrix(given(), 2)


def assert_same(found, expected):
    for number, (one, other) in enumerate(zip(found, expected, strict=True)):
        assert np.array_equal(one, other), f"entry point {number}"


@pytest.fixture(scope="module")
def dna():
    return slow.random_text(np.random.default_rng(0), 240, "ACGT")


@pytest.mark.parametrize("container", ONE_TEXT)
def test_one_text(dna, container):
    params, corrector = {"alphabet": mb.DNA}, mb.Corrector(mb.VLMM().fit(dna[:99]), mb.Channel.uniform(0.3))
    assert_same(of_one(lambda: ONE_TEXT[container](dna), params, corrector), of_one(lambda: dna, params, corrector))


@pytest.mark.parametrize("container", COLUMNS)
@pytest.mark.parametrize("unit", [None, "token"])
def test_one_sequence_of_numbers_or_tokens(dna, container, unit):
    values = [f"{base}-{base}" if unit else ord(base) for base in dna]
    params, corrector = {"unit": unit}, mb.Corrector(mb.VLMM(unit=unit).fit(values[:99]), mb.Channel.uniform(0.3))
    found, expected = (of_one(given, params, corrector) for given in (lambda: COLUMNS[container](values), values.copy))
    assert_same(found, expected)


@pytest.mark.parametrize("container", MANY_TEXTS)
def test_many_texts(dna, container):
    texts = [dna[at : at + 20] for at in range(0, 240, 20)]
    corrector, column = mb.Corrector(mb.VLMM().fit(dna[:99]), mb.Channel.uniform(0.3)), COLUMNS.get(container, list)
    found = of_many(lambda: MANY_TEXTS[container](texts), lambda values: column(list(values)), corrector)
    assert_same(found, of_many(texts.copy, list, corrector))


@pytest.mark.parametrize("container", COLUMNS)
def test_pairs_and_collections(container):
    noisy, clean, wrap = ["tbe cat sat", "on tbe mat"], ["the cat sat", "on the mat"], COLUMNS[container]
    learned = mb.Channel.from_pairs(noisy=wrap(noisy), clean=wrap(clean))
    assert learned.rules() == mb.Channel.from_pairs(noisy=noisy, clean=clean).rules()
    assert mb.evaluate(noisy=wrap(noisy), clean=wrap(clean), corrected=wrap(clean)).errors_removed == 1
    corrector = mb.Corrector(mb.english())
    assert corrector.adapted_to(wrap(noisy)).fingerprint() == corrector.adapted_to(noisy).fingerprint()


def test_a_correction_comes_back_in_its_container():
    corrector = mb.Corrector(mb.VLMM().fit("ACGT" * 50), mb.Channel.uniform(0.1))
    for wrap in Seq, list, tuple, lambda text: pl.Series("base", list(text)), lambda text: pd.Series(list(text)):
        corrected = corrector.correct(wrap("ACGTACCTACGT")).corrected
        assert type(corrected) is type(wrap("A")) and "".join(corrected) == "ACGT" * 3


def test_a_column_transformer_gives_texts():
    frame, labels = pd.DataFrame({"text": ["abab", "cdcd", "baba", "dcdc"], "other": 0}), [0, 1, 0, 1]
    pipeline = make_pipeline(ColumnTransformer([("text", "passthrough", ["text"])]), mb.SequenceClassifier())
    assert pipeline.fit(frame, labels).predict(frame.assign(text=["cdc", "aba", "ab", "dc"])).tolist() == [1, 0, 0, 1]


def test_single_characters_can_be_scored_side_by_side():
    assert len(mb.VLMM().fit("abcab").log_likelihoods(["a", "b", "c"])) == 3


MELODY = [(60 + step % 5, 1 + step % 2) for step in range(30)]


@pytest.mark.parametrize(
    "melody", [MELODY, iter(MELODY), np.array(MELODY), pd.DataFrame(MELODY), [("C", 0.5), ("D", 1)]]
)
def test_records_are_refused_with_both_readings(melody):
    with pytest.raises(ValueError, match=r"each row one symbol.*each row is a sequence"):
        mb.VLMM().fit(melody)


def test_tuples_stay_sequences():
    assert len(mb.VLMM().fit([(1, 2, 3), (2, 1, 3)]).log_likelihoods([(1, 2), (1, 3)])) == 2
    with pytest.raises(ValueError, match="just one symbol"):
        mb.VLMM().fit([[word] for word in ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"]])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (["ab", "ba"], ["x", np.nan], "label is missing, for sequence 1"),
        (["ab", "ba"], pd.Series([pd.NA, "x"], dtype="string"), "label is missing"),
        (["ab", "ba"], pl.Series(["x", None]), "label is missing"),
        (["ab", "ba"], [1, "x"], "mix strings and numbers"),
        (["ab", "ba"], np.eye(2), "one column"),
        (pd.Series(["ab", None]), [0, 1], "sequence 1 is missing"),
    ],
)
def test_bad_labels(X, y, message):
    with pytest.raises(ValueError, match=message):
        mb.SequenceClassifier().fit(X, y)


def test_labels_of_another_type_are_not_just_wrong():
    with pytest.raises(ValueError, match="classes are like '0'"):
        mb.SequenceClassifier().fit(["ab", "cd"], ["0", "1"]).score(["ab", "cd"], [0, 1])


def test_the_conventions_of_scikit_learn(tmp_path):
    one, other = (mb.NPM(5, random_state=np.random.RandomState(0), n_jobs=-2).fit("abcab" * 9) for _ in range(2))
    one.save(tmp_path / "model")
    assert mb.load(tmp_path / "model").score("abc") == other.score("abc")
    assert mb.distance(one, other, 100, np.random.RandomState(0)) == 0
    with pytest.raises(exceptions.NotFittedError) as caught:
        mb.VLMM().score("a")
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), mb.NotFittedError)
    assert mb.SequenceClassifier._estimator_type == "classifier"
    assert one.score(["ab", "ca"], sample_weight=[2, 1]) == pytest.approx(one.score(["ab", "ab", "ca"]))


@pytest.mark.parametrize("model", [mb.VLMM(), mb.FPM(5, random_state=0)])
def test_parameters_set_after_fitting_do_not_touch_what_was_fitted(model, tmp_path):
    expected = model.fit("abcab" * 9).to_automaton().score("abca")
    model.set_params(gamma=5.0).save(tmp_path / "model")
    assert mb.load(tmp_path / "model").to_automaton().score("abca") == model.to_automaton().score("abca") == expected


def test_the_callers_priors_are_copied():
    priors = np.array([0.9, 0.1])
    classifier = mb.SequenceClassifier(priors=priors).fit(["ab", "ab"], [0, 1])
    priors[:] = 0.1, 0.9
    assert classifier.predict(["ab"])[0] == 0


def test_input_that_is_not_what_it_seems():
    frame = pd.DataFrame({"id": [f"user{n}" for n in range(40)], "first": ["a", "b"] * 20, "second": ["b", "a"] * 20})
    for attempt, message in (
        (lambda: mb.VLMM().fit(np.ma.masked_equal([1, 2, -1, 2], -1)), "masked"),
        (lambda: mb.VLMM().fit(frame), "column 0 shares no value"),
        (
            lambda: mb.VLMM().fit([["the", "cat"], ["a", "cat", "sat"]]).score(np.array([["the cat", "a cat"]]).T),
            "split",
        ),
    ):
        with pytest.raises(ValueError, match=message):
            attempt()


def test_bytes_are_letters_to_a_dna_alphabet():
    model = mb.VLMM(alphabet=mb.DNA).fit("ACGTTGCA" * 9)
    assert model.score(b"ACGTTG") == model.score("ACGTTG")


def test_rules_from_a_frame():
    channel = mb.Channel.from_rules([("m", "rn", 0.01), ("h", "b", 0.02)])
    assert mb.Channel.from_rules(pd.DataFrame(channel.rules())).rules() == channel.rules()
