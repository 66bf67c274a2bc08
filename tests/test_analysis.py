import numpy as np
import pandas as pd
import pytest
import slow
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import markovbias as mb
from markovbias import plot
from markovbias.plot.canvas import new_figure


@pytest.fixture(scope="module")
def labelled():
    texts = [slow.random_text(np.random.default_rng(seed), 2400, "acgt") for seed in (1, 2)]
    return [text[at : at + 40] for text in texts for at in range(0, 2400, 40)], ["one"] * 60 + ["two"] * 60


@pytest.mark.parametrize("criterion", ["bic", "aic"])
def test_the_path_is_every_refit(rng, criterion):
    text = slow.random_text(rng, 800)
    path = mb.select_cutoff(text, criterion, smoothing="none")
    assert path.n_contexts[0] == 1 and np.all(np.diff(path.n_contexts) > 0)
    for i in {0, len(path.cutoffs) // 2, len(path.cutoffs) - 1, path.scores.argmin()}:
        refit = mb.VLMM(cutoff=path.cutoffs[i], smoothing="none").fit(text)
        total = refit.log_likelihoods(text)[0]
        assert (refit.n_contexts_, total) == pytest.approx((path.n_contexts[i], path.log_likelihoods[i]))
        assert path.scores[i] == pytest.approx(
            refit.n_parameters_ * (np.log(800) if criterion == "bic" else 2) - 2 * total
        )
    assert path.model.n_contexts_ == path.n_contexts[path.scores.argmin()]


def test_cross_validation_finds_the_order():
    text = slow.random_text(np.random.default_rng(3), 20_000)
    path = mb.select_cutoff(text, "cv")
    assert path.model.depth_ in (2, 3)
    assert path.scores.min() == pytest.approx(path.model.nnl(text), abs=0.005)


def test_information_criteria():
    model = mb.VLMM(1, smoothing="none").fit("aabab")
    cost = -np.log([1 / 3, 2 / 3, 1, 2 / 3]).sum()
    truncated = model.aic("aabab", truncated=True), model.bic("aabab", truncated=True)
    assert truncated == pytest.approx((2 * cost + 4, 2 * cost + 2 * np.log(4)))
    assert model.bic("aabab") == pytest.approx(2 * (cost - np.log(3 / 5)) + 2 * np.log(5))


def test_classifier_is_bayes_rule(labelled, tmp_path):
    X, y = [*labelled[0], "", "acgtx"], [*labelled[1], "one", "rare"]
    mb.SequenceClassifier(mb.VLMM(2, smoothing="laplace")).fit(X, y).save(tmp_path / "classifier")
    classifier = mb.load(tmp_path / "classifier")
    members = ([x for x, label in zip(X, y) if label == name] for name in classifier.classes_)
    models = [mb.VLMM(2, smoothing="laplace", alphabet="acgtx", unit="char").fit(each) for each in members]
    test = ["acg", "", "ttxa"]
    joint = np.exp([model.log_likelihoods(test) for model in models]).T * [61, 1, 60]
    assert classifier.predict_proba(test) == pytest.approx(joint / joint.sum(axis=1, keepdims=True), rel=1e-5)


@pytest.mark.parametrize("marks", [False, True])
def test_either_strand_gets_the_same_class(labelled, marks):
    classifier = mb.SequenceClassifier(mb.VLMM(alphabet=mb.DNA, marks=marks)).fit(*labelled)
    reads = [read[:9] + "N" + read[9:15] for read in labelled[0]]
    other = [read[::-1].translate(str.maketrans("acgt", "TGCA")) for read in reads]
    assert classifier.predict_log_proba(other) == pytest.approx(classifier.predict_log_proba(reads))


def test_scikit_learn(labelled):
    X, y = labelled
    for model in mb.VLMM(), mb.NPM(20, random_state=0):
        lower = FunctionTransformer(lambda texts: [text.lower() for text in texts])
        assert (
            cross_val_score(
                make_pipeline(lower, clone(mb.SequenceClassifier(model))), pd.Series(X).str.upper(), y, cv=2
            ).min()
            > 0.9
        )
    short = [text[:8] for text in X]
    assert (
        GridSearchCV(mb.SequenceClassifier(mb.VLMM()), {"model__max_depth": [0, 2]}, cv=2).fit(short, y).best_score_
        > 0.7
    )
    assert GridSearchCV(mb.VLMM(unit="char"), {"max_depth": [0, 2]}, cv=2).fit(X[:60]).best_params_ == {"max_depth": 2}


@pytest.mark.parametrize(
    ("X", "y", "params", "message"),
    [
        (["ab", ""], [0, 1], {}, "class 1 has only empty"),
        (["ab", "ba"], [0], {}, "2 sequences"),
        (["ab", "ba"], [0, np.nan], {}, "label is missing"),
        (["ab", "ba"], [0, 1], {"priors": [0.9, 0.9]}, "sum to one"),
        ("ab", [0, 1], {}, "not one"),
    ],
)
def test_bad_classes(X, y, params, message):
    with pytest.raises(ValueError, match=message):
        mb.SequenceClassifier(**params).fit(X, y)


def test_surprise_and_anomalies():
    model = mb.VLMM(2, epsilon=1e-3, smoothing="laplace").fit("aab" * 100)
    found = mb.surprise(model, "aabaa", window=2)
    assert found.depths.tolist() == [0, 1, 2, 1, 2]
    assert found.windows == pytest.approx(np.convolve(-model.log_probs("aabaa"), [0.5, 0.5], "valid"))
    X, names = ["aab" * 9, "", "aab" * 4 + "bbb" + "aab" * 4], ["plain", "empty", "odd one"]
    assert [each.name for each in mb.anomalies(model, X, names)] == ["odd one", "plain"]
    first, second = mb.anomalies(model, X, names, top=2, window=3)
    assert mb.as_bed([first]).startswith("odd_one\t12\t15\t")
    assert second.name != first.name or abs(second.start - first.start) >= 3


def test_questions_against_all_strings(rng):
    model = mb.VLMM(alphabet="abc").fit(slow.random_text(rng, 300))
    chances = {text: np.exp(model.log_probs("ab" + text)[2:].sum()) for text in slow.strings("abc", 4)}
    assert [p for _, p in mb.continuations(model, "ab", 4, 6)] == pytest.approx(
        sorted(chances.values())[::-1][:6], rel=1e-4
    )
    assert mb.top_next(model, "ab", 2)[0] == (model.predict_next("ab"), model.next_proba("ab").max())
    best = max(p for text, p in chances.items() if text[1] + text[3] == "ca")
    assert chances[mb.fill_missing(model, "ab?c?a")[2:]] == pytest.approx(best)


def test_distances():
    coins = [mb.VLMM(0, smoothing="none").fit("a" * n + "b" * (10 - n)) for n in (1, 2, 8, 9)]
    assert mb.distance(coins[1], coins[2]) == pytest.approx(0.6 * np.log(4), abs=0.02)
    clusters = fcluster(linkage(squareform(mb.distance_matrix(coins))), 2, "maxclust")
    assert clusters[0] == clusters[1] != clusters[2] == clusters[3]
    with pytest.raises(ValueError, match="one alphabet"):
        mb.distance(coins[0], mb.VLMM().fit("abc"))


def test_seeing_a_model():
    model = mb.VLMM(2, cutoff=1, smoothing="none").fit('aa"' * 100)
    assert [line.split(" (")[0] for line in model.tree_text().splitlines()] == [
        "''",
        "  '\"'",
        "  'a'",
        "    '\"a'",
        "    'aa'",
    ]
    assert pd.DataFrame(model.contexts())["count"].tolist() == [300, 99, 200, 99, 100]
    assert "'\\\"a'" in mb.to_dot(model) and mb.to_dot(model).count("->") == 4


@pytest.mark.parametrize("smoothing", ["auto", "kneser-ney", "none"])
def test_a_context_has_its_real_counts_and_one_probability_in_every_view(smoothing):
    model = mb.VLMM(marks=True, smoothing=smoothing, min_count=1).fit([["a", "b", "c"]] * 20 + [["a", "c"]] * 5)
    for view in model.contexts(), model.top_contexts(6), model.prune(6).contexts():
        [context] = (each for each in view if each.context == ["a"] and not each.at_start)
        assert (context.counts.tolist(), context.distribution.tolist()) == ([0, 20, 5, 0], [0, 0.8, 0.2, 0])
    for n in 6, 40:
        assert "  ['a'] (25): 'b' 0.80 (20), 'c' 0.20 (5)" in model.tree_text(n).splitlines()
        assert "['a']\\n'b' 0.80 (20), 'c' 0.20 (5)" in mb.to_dot(model, n)


def test_criteria_compare_models_of_any_depth():
    flips = np.random.default_rng(0).integers(2, size=(2000, 6))
    models = [mb.VLMM(depth, smoothing="none").fit(flips) for depth in range(6)]
    assert np.argmin([model.bic(flips) for model in models]) == 0
    assert min(model.aic(flips) for model in models) > 0.999 * 2 * flips.size * np.log(2)


@pytest.mark.parametrize("marks", [False, True])
def test_the_two_strands_of_dna_are_no_distance_apart(marks):
    dna, unrelated = (slow.random_text(np.random.default_rng(seed), 30_000, "ACGT") for seed in (0, 1))
    reverse = dna[::-1].translate(str.maketrans("ACGT", "TGCA"))
    one, other, third = (mb.VLMM(4, alphabet=mb.DNA, marks=marks).fit(each) for each in (dna, reverse, unrelated))
    assert mb.distance(one, other) < 0.003 and mb.distance(one, third) > 0.1


def test_any_finite_model_draws_its_automaton():
    for model in mb.VLMM(1).fit("abcab"), mb.FPM(3, random_state=0).fit("abcab"):
        assert len(plot.automaton(model, ax=new_figure(4, 4).subplots()).texts) >= model.to_automaton().n_states
