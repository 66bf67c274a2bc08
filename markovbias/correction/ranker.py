"""The small network that decides every edit.

    h₀ = the candidate's features, standardised;   hₖ₊₁ = max(0, hₖ Wₖ + bₖ);   the last layer has no max

Its outputs are the `Verdicts`: three as log-odds, and the gain. Training minimises their cross-entropies plus the Huber
loss of the gain.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from ..runtime.blocks import spans
from ..runtime.errors import require
from ..runtime.storage import Record, checked_floats
from ..runtime.threads import stop_if_abandoned

_FURTHEST = 6  # standard deviations; past that, a feature is outside all that the network was trained on
_GAINS = -3, 5  # one garbled word must not outweigh many plain ones
_GAIN_WEIGHT = 0.5
_ROWS_PER_BLOCK = 2**11


class Verdicts(NamedTuple):
    confidence: Array  # that a candidate brings the text nearer to the truth
    rightness: Array  # that every character of it does, which is what counts towards the channel
    risk: Array  # that it breaks a word that was right
    gain: Array  # in characters


_N_OUTPUTS = 4


@dataclass(frozen=True)
class Examples:
    features: Array  # a row for each candidate, in the ranker's order
    gains: Array  # the character errors that it removes
    is_right: Array  # whether each character that it changes removes one
    breaks_word: Array
    weights: Array

    def take(self, rows: Array) -> Examples:
        return Examples(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def joined(parts: list[Examples]) -> Examples:
        return Examples(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts))))


@dataclass(frozen=True)
class Ranker:
    """The first of `layers` has the features' means and scales. Each other has its weights, over a row of biases."""

    features: tuple[str, ...]
    layers: tuple[Array, ...]

    @staticmethod
    def untrained(features: tuple[str, ...], sample: Array, sizes: tuple[int, ...], seed: int) -> Ranker:
        rng, scaling = np.random.default_rng(seed), np.array([sample.mean(0), sample.std(0).clip(0.1)], np.float32)
        shapes = pairwise([len(features), *sizes, _N_OUTPUTS])
        layers = (np.vstack([rng.normal(0, n**-0.5, (n, m)), np.zeros(m)], dtype=np.float32) for n, m in shapes)
        return Ranker(features, (scaling, *layers))

    def matrix(self, features: Mapping[str, Array]) -> Array:
        """The features that it was trained on, by name, so that a later version can add others."""
        return np.array([features[name] for name in self.features], np.float32).T

    def judge(self, features: Array) -> Verdicts:
        """Double precision and rounding make a verdict the same whichever other candidates are judged with it."""
        layers = [layer.astype(np.float64) for layer in self.layers]
        blocks = (_activities(layers, features[block])[-1] for block in spans(len(features), _ROWS_PER_BLOCK))
        *logits, gain = np.vstack([np.empty((0, _N_OUTPUTS)), *blocks]).T
        confidence, rightness, risk = (logistic(each.clip(max=9)).round(6) for each in logits)
        return Verdicts(confidence, rightness, risk, gain.round(6))

    def trained(self, examples: Examples, n_steps: int, rate: float, pull: float, batch: int, seed: int = 0) -> Ranker:
        """Adam, at a rate that falls to zero. At each step the weights also move back by `pull` × the rate."""
        rng, (scaling, *start) = np.random.default_rng(seed), self.layers
        layers, means, squares = ([layer * kept for layer in start] for kept in (1, 0, 0))
        drawn = np.cumsum(examples.weights / examples.weights.sum(dtype=np.float64))
        for step in range(1, n_steps + 1):
            stop_if_abandoned()
            rows = drawn.searchsorted(np.sort(rng.random(batch))).clip(max=len(drawn) - 1)
            gradients = _gradients([scaling, *layers], examples.take(rows))
            size = rate * min(step / 50, 1 - step / (n_steps + 1))
            for layer, first, gradient, mean, square in zip(layers, start, gradients, means, squares):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                layer -= size * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-7) + pull * (layer - first))
        return Ranker(self.features, (scaling, *layers))

    def to_arrays(self) -> dict[str, Array]:
        return {"features": np.array(self.features)} | {f"layer{n}": layer for n, layer in enumerate(self.layers)}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> Ranker:
        layers = tuple(arrays[name] for name in sorted(arrays) if name.startswith("layer"))
        return Ranker(tuple(arrays["features"].tolist()), layers)

    def to_record(self) -> Record:
        return {"features": self.features, "layers": self.layers}

    @staticmethod
    def from_record(record: Record) -> Ranker:
        features, (scaling, *given) = tuple(map(str, record["features"])), record["layers"]
        layers, n_inputs = [checked_floats({"scaling": scaling}, "scaling", (2, len(features)))], len(features)
        for layer in given:
            layers.append(checked_floats({"layer": layer}, "layer", (n_inputs + 1, layer.shape[-1])))
            n_inputs = layer.shape[-1]
        is_sound = 0 < len(given) < 8 and n_inputs == _N_OUTPUTS and layers[0][1].min() > 0
        require(is_sound and all(abs(layer).max() < 1e4 for layer in layers), "the ranker is wrong")
        return Ranker(features, tuple(layers))


def logistic(logits: Array) -> Array:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


def log_odds(probability: Array) -> Array:
    return np.asarray(np.log((probability + 1e-4) / (1 - probability + 1e-4)))


def _activities(layers: list[Array], features: Array) -> list[Array]:
    (mean, scale), *weights = layers
    found = [((features - mean) / scale).clip(-_FURTHEST, _FURTHEST)]
    for layer in weights:
        summed = found[-1] @ layer[:-1] + layer[-1]
        found.append(summed if layer is weights[-1] else np.maximum(summed, 0))
    return found


def _gradients(layers: list[Array], batch: Examples) -> list[Array]:
    (*inputs, output), gains = _activities(layers, batch.features), batch.gains
    truths = np.column_stack([gains > 0, batch.is_right, batch.breaks_word])
    slopes = logistic(output[:, :-1]) - truths, _GAIN_WEIGHT * (output[:, -1] - gains.clip(*_GAINS)).clip(-1, 1)
    slope, gradients = np.column_stack(slopes).astype(np.float32) / len(gains), []
    for layer, activity in zip(layers[:0:-1], inputs[::-1]):
        gradients.append(np.vstack([activity.T @ slope, slope.sum(axis=0)]))
        if activity is not inputs[0]:
            slope = slope @ layer[:-1].T * (activity > 0)
    return gradients[::-1]
