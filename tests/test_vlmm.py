import math
from collections import Counter

import numpy as np
import pytest
import slow

import markovbias as mb

SMOOTHINGS = ["auto", "kneser-ney", "laplace", "none"]


def paper_model(texts, max_depth, epsilon):
    return mb.VLMM(max_depth, epsilon=epsilon, smoothing="laplace", alphabet="abc", unit="char").fit(texts)


@pytest.mark.parametrize("epsilon", [0, 1.1e-3, 6e-3, 0.03])
def test_tree_is_the_papers(rng, epsilon):
    texts = [slow.random_text(rng, rng.integers(1, 300)) for _ in range(rng.choice([1, 1, 5]))]
    model, tree = paper_model(texts, 7, epsilon), slow.Tree(texts, "abc", 7, epsilon - 1e-12)
    assert {each.context for each in model.contexts()} == tree.nodes
    assert model.n_contexts_ == len(tree.nodes)
    for each in model.contexts()[1:40]:
        assert each.surprise == pytest.approx(tree.surprise(each.context), abs=1e-12)
        assert each.count == sum(tree.counts[each.context + symbol] for symbol in "abc")
        assert each.distribution == pytest.approx(tree.distribution(each.context), rel=1e-5)
    test = texts[0][:40] + slow.random_text(rng, 100)
    for scorer in model, model.to_automaton(), model.to_automaton(full_degree=True):
        assert scorer.log_probs(test) == pytest.approx(tree.log_probs(test), abs=1e-5)


def test_pruning_removes_the_least_surprising_leaf(rng):
    text = slow.random_text(rng, 400)
    model, tree = paper_model(text, 5, 1e-4), slow.Tree([text], "abc", 5, 1e-4)
    while len(tree.nodes) > 6:
        tree.nodes.remove(min(tree.nodes - {w[1:] for w in tree.nodes}, key=tree.surprise))
    pruned = model.prune(6)
    assert {each.context for each in pruned.contexts()} == tree.nodes
    assert pruned.log_probs(text) == pytest.approx(tree.log_probs(text), abs=1e-5)
    assert model.prune(10**6).n_contexts_ == model.n_contexts_ > 6


def test_kneser_ney(rng):
    text = slow.random_text(rng, 500, "abcdefg")
    model = mb.VLMM(3, smoothing="kneser-ney", alphabet="abcdefg").fit(text)
    for context in "", "a", text[:3], text[100:110], "gfeg":
        assert model.next_proba(context) == pytest.approx(slow.kneser_ney(text, "abcdefg", 3, context), rel=1e-4)


def test_cutoff_keeps_contexts_by_likelihood_gain(rng):
    text = slow.random_text(rng, 500)
    counts = slow.Tree([text], "abc", 6, math.inf).counts

    def gain(context):
        own, parent = (np.array([counts[w + symbol] for symbol in "abc"]) for w in (context, context[1:]))
        seen = own > 0
        return own[seen] @ np.log(own[seen] / own.sum() / parent[seen] * parent.sum()) if own.sum() >= 3 else 0

    expected = {w[at:] for w in list(counts) if len(w) <= 6 and gain(w) >= 2.5 for at in range(len(w))} | {""}
    model = mb.VLMM(6, cutoff=2.5, min_count=3, smoothing="none").fit(text)
    assert {each.context for each in model.contexts()} == expected


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("selection", [{}, {"max_depth": 3}, {"epsilon": 2e-3}, {"cutoff": 2}, {"min_count": 4}])
def test_distributions_sum_to_one(smoothing, selection):
    text = slow.random_text(np.random.default_rng(0), 600)
    model = mb.VLMM(smoothing=smoothing, alphabet="abcd", **selection).fit(text)
    assert model.to_automaton().transitions()[0].sum(axis=1) == pytest.approx(1, abs=1e-5)
    for context in "", text[:30], "dcd":
        scored = [math.exp(model.log_probs(context + symbol)[-1]) for symbol in "abcd"]
        assert model.next_proba(context) == pytest.approx(scored, abs=1e-6)
        assert smoothing == "none" or min(scored) > 0


def test_large_alphabet():
    words = np.random.default_rng(0).zipf(1.1, 50_000) % 100_000
    model = mb.VLMM(alphabet=range(100_000)).fit(words)
    assert model.next_proba(words[:5]).argmax() == 1
    assert model.next_proba(words[:5])[words[5]] == pytest.approx(math.exp(model.log_probs(words[:6])[-1]), rel=1e-4)


def test_long_input_scores_like_step_by_step(rng):
    text = slow.random_text(rng, 3000)
    model, test = mb.VLMM().fit(text), text[:1500] + "?" + slow.random_text(rng, 1500)
    stepwise = model._forward(model.alphabet_.encode(test).codes)[1:]
    assert model.log_probs(test) == pytest.approx(-stepwise, abs=1e-4)


def test_contexts_never_cross_sequences():
    model = mb.VLMM(2, smoothing="none", unit="char").fit(["ab", "ab", "cc"])
    assert {each.context for each in model.contexts()} == {"", "a", "c"}
    assert model.log_likelihoods(["ab", "", "ac"]) == pytest.approx([math.log(1 / 3), 0, -math.inf])


def test_unknown_symbol_costs_the_penalty_and_resets():
    model = mb.VLMM().fit("abcabcabc")
    assert model.log_probs("ab?bc").tolist() == [*model.log_probs("ab"), -mb.UNKNOWN_COST, *model.log_probs("bc")]


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("text", ["a", "a" * 500])
def test_constant_sequence(text, smoothing):
    model = mb.VLMM(smoothing=smoothing).fit(text)
    assert model.nnl("aaa") == pytest.approx(0, abs=1e-6)
    assert model.sample(3) == "aaa"
    assert mb.Corrector(model, mb.Channel.uniform(0.1)).correct("aba").corrected == "aba"


def test_default_matches_the_best_choice_in_hindsight_on_small_samples():
    rng = np.random.default_rng(0)
    texts = [slow.random_text(rng, 700, "abcd", order) for order in (1, 2, 3) * 3]

    def mean_nnl(**params):
        return np.mean([mb.VLMM(alphabet="abcd", **params).fit(text[:200]).nnl(text[200:]) for text in texts])

    best = min(mean_nnl(max_depth=d, smoothing=s) for d in (1, 2, 3) for s in ("laplace", "kneser-ney"))
    assert mean_nnl() < best + 0.002


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize(("temperature", "top_k"), [(1, None), (0.6, None), (3, None), (2, 3), (1e-4, None)])
def test_each_context_is_sampled_from_its_own_distribution(smoothing, temperature, top_k):
    model = mb.VLMM(2, smoothing=smoothing, alphabet="abcdef").fit(
        slow.random_text(np.random.default_rng(0), 80, "abcde")
    )
    drawn = model.sample(60_000, temperature=temperature, top_k=top_k, random_state=0)
    counts = Counter(drawn[t : t + 3] for t in range(len(drawn) - 2))
    for context in {gram[:2] for gram, _ in counts.most_common(12)}:
        seen, weights = np.array([counts[context + symbol] for symbol in "abcdef"]), model.next_proba(context)
        weights[np.argsort(-weights, kind="stable")[top_k or 6 :]] = 0
        weights = (weights / weights.max()) ** (1 / temperature)
        assert seen / seen.sum() == pytest.approx(weights / weights.sum(), abs=2 / seen.sum() ** 0.5)


def test_sampling_follows_the_distribution():
    model = mb.VLMM(1, smoothing="none").fit("aaab" * 50 + "a")
    assert model.sample(20_000, random_state=0).count("b") / 20_000 == pytest.approx(0.25, abs=0.01)
    assert model.sample(20_000, temperature=0.5, random_state=0).count("b") / 20_000 == pytest.approx(1 / 6, abs=0.01)
    assert model.sample(5, top_k=1) == "aaaaa"
    assert (
        {model.sample(1, prefix="ab", random_state=seed) for seed in range(20)} == {model.predict_next("ab")} == {"a"}
    )
    assert model.sample(50, random_state=1) == model.sample(50, random_state=1) != model.sample(50, random_state=2)


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("full_degree", [False, True])
def test_stationary_distribution_is_the_time_average(rng, smoothing, full_degree):
    model = mb.VLMM(3, epsilon=1e-3, smoothing=smoothing, alphabet="abcd").fit(slow.random_text(rng, 300))
    automaton = model.to_automaton(full_degree)
    probabilities, targets = automaton.transitions()
    lazy = np.eye(automaton.n_states)
    np.add.at(lazy, (np.arange(automaton.n_states)[:, None], targets), probabilities)
    limit = np.linalg.matrix_power(lazy / lazy.sum(axis=1, keepdims=True), 2**20)
    assert automaton.stationary_distribution() == pytest.approx(limit[0], abs=1e-4)


def test_stationary_distribution_of_a_periodic_and_reducible_chain():
    model = mb.VLMM(1, smoothing="none", unit="char").fit(["ab" * 30, "c" * 20])
    assert model.to_automaton().stationary_distribution() == pytest.approx([0, 0.375, 0.375, 0.25], abs=1e-5)


def test_the_papers_trees(bible):
    train, test = bible
    assert (len(train), len(test)) == (3_824_139, 190_413)
    small, large = (mb.VLMM(30, epsilon=epsilon, smoothing="laplace").fit(train) for epsilon in (1e-4, 1e-6))
    assert small.n_contexts_ == pytest.approx(1790, rel=0.03)
    assert small.to_automaton(full_degree=True).n_states == pytest.approx(13_911, rel=0.08)
    assert large.n_contexts_ > 200_000
    assert large.nnl(test) <= 0.366


def test_default_on_the_bible(bible, bible_model):
    assert bible_model.nnl(bible[1]) <= 0.297
    with pytest.raises(ValueError, match="compact one"):
        bible_model.to_automaton(full_degree=True)


def test_threads_change_nothing(bible):
    calls = []
    one = mb.VLMM(n_jobs=1, progress=lambda done, total: calls.append(done == total)).fit(bible[0][:700_000])
    assert calls[-1] and not calls[0]
    assert np.array_equal(one.log_probs(bible[1]), mb.VLMM(n_jobs=3).fit(bible[0][:700_000]).log_probs(bible[1]))
