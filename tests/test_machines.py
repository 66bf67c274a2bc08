import numpy as np
import pytest
import slow

import markovbias as mb
from markovbias.papers import feigenbaum, load_laser, measure_repairs


def visits(model, text):
    """The cluster before each symbol and after the last, by brute force."""
    states = np.r_[[model.dynamics_.initial_state], model.states(text)].astype(np.float64)
    return ((states[:, None] - model.cluster_centers_) ** 2).sum(axis=2).argmin(axis=1)


def table(rows, columns, shape, gamma=0):
    counts = np.full(shape, float(gamma))
    np.add.at(counts, (rows, columns), 1)
    return counts / counts.sum(axis=1, keepdims=True).clip(1e-9)


def codes_of(text):
    return ["abc".index(symbol) for symbol in text]


@pytest.fixture(params=[mb.FPM, mb.NPM])
def machine(request):
    return request.param


@pytest.mark.parametrize(("smoothing", "gamma"), [("laplace", 1 / 3), ("none", 0)])
def test_probabilities_are_the_papers(machine, rng, smoothing, gamma):
    train, test = slow.random_text(rng, 500), slow.random_text(rng, 60)
    model = machine(12, smoothing=smoothing, alphabet="abc", random_state=rng).fit(train)
    expected = table(visits(model, train)[:-1], codes_of(train), (model.n_contexts_, 3), gamma)
    before = visits(model, test)[:-1]
    seen = expected[before].any(axis=1)
    assert np.exp(model.log_probs(test))[seen] == pytest.approx(expected[before, codes_of(test)][seen], abs=1e-6)
    assert np.array_equal(model.clusters(test)[:-1], before[1:])


@pytest.mark.parametrize("smoothing", ["auto", "kneser-ney", "laplace"])
@pytest.mark.parametrize("options", [{}, {"stride": 3}, {"n_samples": "all"}, {"n_samples": 100}])
def test_every_way_of_asking_agrees(machine, smoothing, options):
    texts = [slow.random_text(np.random.default_rng(0), 600), "", "ab"]
    model = machine(40, smoothing=smoothing, unit="char", random_state=0, **options).fit(texts)
    for context in "", "abcab", "ab?", "a?c":
        scored = np.exp([model.log_probs(context + symbol)[-1] for symbol in "abc"])
        assert scored.sum() == pytest.approx(1, abs=1e-5)
        assert model.next_proba(context) == pytest.approx(scored, abs=1e-6)
        assert model.sample(1, prefix=context, top_k=1) == model.predict_next(context)
    assert model.log_likelihoods(texts) == pytest.approx([model.log_probs(text).sum() for text in texts])


def test_clusters_stand_for_suffixes():
    text = "".join(np.random.default_rng(0).choice(list("ab"), 40_000))
    clusters = mb.FPM(4, ratio=0.1, random_state=0).fit(text).contexts()
    assert sorted(each.context[-2:] for each in clusters) == ["aa", "ab", "ba", "bb"]
    assert sum(each.count for each in clusters) == len(text)
    assert all(each.share > 0.5 for each in clusters)


def test_the_automaton_is_eqs_11_and_12(machine, rng):
    train, test = slow.random_text(rng, 400), slow.random_text(rng, 30)
    model = machine(30, alphabet="abc", random_state=rng).fit(train)
    automaton, states, n = model.to_automaton(), visits(model, train)[1:], model.n_contexts_
    transitions, emissions = table(states[:-1], states[1:], (n, n)), table(states, codes_of(train), (n, 3), 1 / 3)
    start = np.bincount(states, minlength=n) / len(states)
    source, target, probability = automaton.transitions()
    assert probability == pytest.approx(transitions[source, target], rel=1e-5)
    assert automaton.emissions() == pytest.approx(emissions, rel=1e-5)
    assert automaton.start_distribution() == pytest.approx(start, abs=1e-6)
    assert np.array_equal(
        model.to_automaton(predominant=True).emissions().argmax(1)[states], emissions.argmax(1)[states]
    )

    transitions[~transitions.any(axis=1)] = start
    errors = np.where(np.eye(3), 0.6, 0.2)
    forward, best = start, start
    for code in codes_of(test):
        forward = (forward * emissions[:, code]) @ transitions
        ending = best * (emissions * errors[code]).max(axis=1)
        best = (ending[:, None] * transitions).max(axis=0)
    assert automaton.log_likelihoods(test)[0] == pytest.approx(np.log(forward.sum()), abs=1e-4)

    for options in {"search": "viterbi"}, {"beam_width": 100}:
        clean, path = mb.Corrector(automaton, mb.Channel.uniform(0.4), **options).correct(test).corrected, start
        for x, y in zip(codes_of(clean), codes_of(test)):
            last = path * emissions[:, x] * errors[x, y]
            path = (last[:, None] * transitions).max(axis=0)
        assert np.log(last.max()) == pytest.approx(np.log(ending.max()), abs=1e-4)


def test_a_dead_end_starts_again():
    automaton = mb.FPM(3, ratio=0.01, smoothing="none", random_state=0).fit("aab").to_automaton()
    for context in "", "aab":
        assert automaton.next_proba(context) == pytest.approx([2 / 3, 1 / 3])


def test_wide_greedy_search_finds_the_best_string(machine, rng):
    model = machine(20, alphabet="abc", random_state=rng).fit(slow.random_text(rng, 400))
    matrix, noisy = (rng.dirichlet([1] * 3, 3) + np.eye(3)) / 2, slow.random_text(rng, 6)
    joint = slow.joint_log_probs(model, matrix, "abc", noisy)
    found = mb.Corrector(model, mb.Channel.from_matrix(matrix, "abc"), beam_width=729, merge=False).correct(noisy)
    assert joint[found.corrected] == pytest.approx(max(joint.values()), abs=1e-4)


def test_dynamics_as_a_function(tmp_path):
    def last_symbol(codes):
        return np.eye(3)[codes]

    texts = ["abcabc" * 9, "abc"]
    model = mb.PredictionMachine(last_symbol, 10, smoothing="none", unit="char").fit(texts)
    assert model.n_contexts_ == 4
    assert model.score(texts) == 0
    assert model.predict_next("ab") == model.to_automaton().predict_next("ab") == "c"
    corrector = mb.Corrector(model, mb.Channel.uniform(0.1))
    for use in lambda: model.sample(1), lambda: model.save(tmp_path / "x"), lambda: corrector.correct("a"):
        with pytest.raises(ValueError, match="Python function cannot"):
            use()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (mb.FPM(0), "n_contexts"),
        (mb.NPM(n_units=0), "n_units"),
        (mb.NPM(weight_range=np.nan), "weight_range"),
        (mb.NPM(stride=2, n_samples=5), "not both"),
        (mb.NPM(n_samples="most"), "n_samples"),
        (mb.FPM(vertices=np.eye(2)), "2 symbols, but the alphabet has 3"),
        (mb.PredictionMachine("lstm"), "function"),
        (mb.PredictionMachine(lambda codes: np.zeros((2, 4))), r"shape \(6, 4\)"),
        (mb.PredictionMachine(lambda codes: np.full((len(codes), 4), np.nan)), "NaN"),
    ],
)
def test_bad_input(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit("abcabc")


@pytest.mark.parametrize(("n_contexts", "published"), [(4, 0.667), (7, 0.333), (32, 0.083)])
def test_feigenbaum(n_contexts, published):
    sequence = feigenbaum(460_000)
    models = (mb.FPM(n_contexts, random_state=seed).fit(sequence[:260_000]) for seed in range(15))
    assert np.median([model.nnl(sequence[260_000:]) for model in models]) == pytest.approx(published, abs=0.002)


def test_laser():
    laser = load_laser()
    assert mb.FPM(300, random_state=0).fit(laser[:8000]).nnl(laser[8000:10_000]) < 0.2


def test_the_bible(bible):
    train, test = bible
    model = mb.NPM(30_000, random_state=0).fit(train)
    assert model.nnl(test) < 0.355
    for machine in model, model.to_automaton():
        assert measure_repairs(mb.Corrector(machine, mb.Channel.uniform(0.1)), test[:1000], 20).remaining < 18.3


def test_threads_change_nothing(bible):
    one, two = (mb.NPM(500, random_state=1, n_jobs=n_jobs).fit(bible[0][:300_000]) for n_jobs in (1, 2))
    assert np.array_equal(one.log_probs(bible[1]), two.log_probs(bible[1]))
