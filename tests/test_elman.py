import copy

import numpy as np
import pytest
import slow

import markovbias as mb
from markovbias.runtime import vectors


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def outputs(weights, state):
    for layer in weights[1:]:
        state = sigmoid(layer @ np.append(state, 1))
    return state


def next_state(weights, state, symbol):
    return sigmoid(weights[0] @ np.r_[state, np.eye(3)["abc".index(symbol)], 1])


def forward(net, weights, text):
    state = net._initial_state
    for symbol in text:
        yield outputs(weights, state), "abc".index(symbol)
        state = next_state(weights, state, symbol)


def loss(net, weights, texts):
    return sum(
        ((output - np.eye(3)[code]) ** 2).sum() / 2 for text in texts for output, code in forward(net, weights, text)
    )


@pytest.fixture(params=[0, 3])
def net(request, rng):
    return mb.ElmanRNN(6, request.param, 0, weight_range=2, alphabet="abc", unit="char", random_state=rng).fit("abc")


def test_rtrl_gradient_agrees_with_finite_differences(net, rng):
    texts = [slow.random_text(rng, 12), slow.random_text(rng, 5)]
    total, gradient = net.loss_and_gradient(texts)
    assert total == pytest.approx(loss(net, net.weights_, texts), rel=1e-12)
    for layer, of_layer in enumerate(gradient):
        differences = np.zeros_like(of_layer)
        for index in np.ndindex(of_layer.shape):
            up, down = net.weights_, net.weights_
            up[layer][index] += 1e-5
            down[layer][index] -= 1e-5
            differences[index] = (loss(net, up, texts) - loss(net, down, texts)) / 2e-5
        assert abs(of_layer - differences).max() < 1e-6 * abs(differences).max()


def test_probabilities_are_eq_1(net, rng):
    text = slow.random_text(rng, 40)
    expected = [output / output.sum() for output, _ in forward(net, net.weights_, text)]
    assert np.exp(net.log_probs(text)) == pytest.approx([p["abc".index(x)] for p, x in zip(expected, text)], rel=1e-4)
    assert net.next_proba(text[:-1]) == pytest.approx(expected[-1], rel=1e-4)


def test_a_step_is_gradient_descent_with_momentum(net):
    before = net.weights_
    first = net.loss_and_gradient("a")[1]
    second = net.partial_fit("a").loss_and_gradient("a")[1]
    for old, g1, g2, new in zip(before, first, second, net.partial_fit("a").weights_):
        assert new == pytest.approx(old - 0.05 * (1.05 * g1 + g2), abs=1e-12)


def test_training_continues_epoch_by_epoch_on_every_vector_path(tmp_path, monkeypatch):
    text = "abcab" * 300
    whole = mb.ElmanRNN(n_epochs=6, learning_rate=0.5, random_state=0).fit(text)
    assert whole.learning_curve_[-1] < whole.learning_curve_[0] / 2
    assert whole.sample(10, prefix="abc", top_k=1) == "ababcababc"
    assert mb.Corrector(whole, mb.Channel.uniform(0.1)).correct("abcababbab").corrected == "abcababcab"
    for path in range(len(vectors.NAMES)):
        monkeypatch.setattr(vectors, "path", path)
        stepwise = mb.ElmanRNN(learning_rate=0.5, random_state=0).partial_fit(text)
        early, early_score = copy.copy(stepwise), stepwise.score(text)
        stepwise.partial_fit(text, n_epochs=2).save(tmp_path / "net")
        resumed = mb.load(tmp_path / "net").partial_fit(text, n_epochs=3)
        assert resumed.learning_curve_ == whole.learning_curve_
        assert all(map(np.array_equal, resumed.weights_, whole.weights_))
        assert early.score(text) == early_score


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"learning_rate": 1e9}, "diverged in epoch 1"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"momentum": 1}, "momentum"),
        ({"n_units": 0}, "n_units"),
        ({"n_units": 5000}, "fewer units"),
        ({"n_epochs": -1}, "n_epochs"),
    ],
)
def test_bad_input(params, message):
    with pytest.raises(ValueError, match=message):
        mb.ElmanRNN(random_state=0, **params).fit("abcabd" * 20)
