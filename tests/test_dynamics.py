import numpy as np
import pytest

import markovbias as mb
from markovbias.runtime import vectors

ACTIVATIONS = {"sigmoid": lambda x: 1 / (1 + np.exp(-x)), "tanh": np.tanh, "linear": lambda x: x}


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("n_units", [1, 5, 27, 70])
def test_recurrent_states_on_every_vector_path(activation, n_units, monkeypatch):
    rng = np.random.default_rng(n_units)
    recurrent, inputs = rng.uniform(-1, 1, (n_units, n_units)) / n_units**0.5, rng.uniform(-3, 3, (n_units, 4))
    net = mb.RecurrentDynamics(recurrent / 2, inputs, activation, bias=np.ones(n_units))
    codes = rng.choice([-1, 0, 1, 2, 3], 2500, p=[0.002, 0.248, 0.25, 0.25, 0.25])
    state, expected = net.initial_state, []
    for code in codes:
        state = net.initial_state if code < 0 else ACTIVATIONS[activation](recurrent / 2 @ state + inputs[:, code] + 1)
        expected.append(state)
    widest = net.states(codes)
    assert abs(widest - expected).max() < 1e-5
    for path in range(len(vectors.NAMES)):
        monkeypatch.setattr(vectors, "path", path)
        assert np.array_equal(net.states(codes), widest)


def test_dynamics_that_never_forget_are_driven_in_order(rng):
    codes = rng.integers(2, size=300_000)
    counter = mb.RecurrentDynamics([[1]], [[-1, 1]], "linear")
    assert np.array_equal(counter.states(codes)[:, 0], np.cumsum(2 * codes - 1))


@pytest.mark.parametrize(("vertices", "n_units"), [("binary", 5), ("one-hot", 27)])
def test_a_shared_suffix_bounds_the_distance(rng, vertices, n_units):
    game = mb.FractalDynamics.of(27, vertices)
    for length in 1, 3, 10:
        suffix = rng.integers(27, size=length)
        a, b = (game.states(np.r_[rng.integers(27, size=20), suffix])[-1] for _ in range(2))
        assert len(a) == n_units
        assert 0 < np.linalg.norm(a - b) <= 2.0**-length * n_units**0.5


def test_the_game_and_its_finite_memory(rng):
    vertices, codes = rng.normal(size=(3, 2)), rng.integers(3, size=30)
    game, short = mb.FractalDynamics(vertices, 0.7), mb.FractalDynamics(vertices, 0.7, memory=4)
    states = np.r_[[game.initial_state], game.states(codes)]
    assert states[1:] == pytest.approx(0.7 * states[:-1] + 0.3 * vertices[codes], abs=1e-6)
    assert np.array_equal(short.states(codes), [game.states(codes[max(t - 3, 0) : t + 1])[-1] for t in range(30)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mb.RecurrentDynamics([[np.inf]], [[1, 2]]), "recurrent_weights must be finite"),
        (lambda: mb.RecurrentDynamics(np.eye(3), np.ones((2, 4))), r"shape \(2, 2\), not \(3, 3\)"),
        (lambda: mb.RecurrentDynamics([[2]], [[1]], "linear").states([0] * 200), "without bound"),
        (lambda: mb.FractalDynamics([0, 1]), "shape"),
        (lambda: mb.FractalDynamics.of(4, ratio=1), "between 0 and 1"),
        (lambda: mb.FractalDynamics.of(4).states([4]), "4 symbols"),
        (lambda: mb.FractalDynamics.of(4).states("ab"), "integer codes"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ValueError, match=message):
        make()
