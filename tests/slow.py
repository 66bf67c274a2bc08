"""Slow, obvious versions of the kernels, and random cases to try them on."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np


def random_text(rng, length, symbols="abc", order=2):
    """A sample of a random Markov chain, so that contexts matter."""
    rows = defaultdict(lambda: rng.dirichlet([0.4] * len(symbols)))
    text = ""
    while len(text) < length:
        text += symbols[rng.choice(len(symbols), p=rows[text[-order:]])]
    return text


def strings(symbols, length):
    return map("".join, itertools.product(symbols, repeat=length))


class Tree:
    """Fig. 5 of the correction paper with eqs. 6 to 8, over the contexts that occur."""

    def __init__(self, texts, symbols, max_depth, epsilon):
        self.symbols, self.gamma = symbols, 1 / len(symbols)
        self.counts = Counter(
            text[at : at + n] for text in texts for n in range(1, max_depth + 2) for at in range(len(text) - n + 1)
        )
        self.windows = Counter()
        for string, count in self.counts.items():
            self.windows[len(string)] += count
        passing = [w for w in self.counts if len(w) <= max_depth and self.surprise(w) >= epsilon]
        self.nodes = {""} | {w[at:] for w in passing for at in range(len(w))}

    def distribution(self, context):
        counts = np.array([self.counts[context + symbol] for symbol in self.symbols]) + self.gamma
        return counts / counts.sum()

    def surprise(self, context):
        own, parent = self.distribution(context), self.distribution(context[1:])
        return (self.gamma + self.counts[context]) / (1 + self.windows[len(context)]) * own @ np.log(own / parent)

    def log_probs(self, text):
        contexts = (next(text[at:t] for at in range(t + 1) if text[at:t] in self.nodes) for t in range(len(text)))
        return [math.log(self.distribution(w)[self.symbols.index(x)]) for w, x in zip(contexts, text)]


def kneser_ney(text, symbols, depth, context):
    """Interpolated modified Kneser-Ney. The start of the text counts as one more left context."""

    def counts_of(n):
        places = range(len(text) - n + 1)
        if n == depth + 1:
            return Counter(text[at : at + n] for at in places)
        return Counter(gram for _, gram in {(text[at - 1] if at else None, text[at : at + n]) for at in places})

    probabilities = np.full(len(symbols), 1 / len(symbols))
    for length in range(min(depth, len(context)) + 1):
        counts = counts_of(length + 1)
        n = Counter(counts.values())
        discounts = [0.5, 1, 1.5]
        if all(n[k] for k in range(1, 5)):
            estimates = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            discounts = estimates if min(estimates) > 0 else discounts
        row = np.array([counts[context[len(context) - length :] + symbol] for symbol in symbols])
        if row.any():
            taken = np.array([0, *discounts])[row.clip(max=3)]
            probabilities = (row - taken + taken.sum() * probabilities) / row.sum()
    return probabilities


def joint_log_probs(model, matrix, symbols, noisy):
    """log P(clean, noisy) for every clean string of the same length."""
    cleans = list(strings(symbols, len(noisy)))
    with np.errstate(divide="ignore"):
        channel = [sum(np.log(matrix[symbols.index(c), symbols.index(n)]) for c, n in zip(s, noisy)) for s in cleans]
    return dict(zip(cleans, model.log_likelihoods(cleans) + channel))
