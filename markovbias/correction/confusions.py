"""The one estimator of a channel: expected counts under a Dirichlet prior.

A rule that reads the clean string c as n, seen k times where c stood N times, gets

    p(c → n) = (max(k − d, 0) + d · S(c) R(n) / T) / (N + α)  +  max(α / (N + α), floor) · s · p₀(c → n)

where p₀ is its probability before, 0 for a rule that nobody listed, and s is how many times more errors were counted
than p₀ expects. The discount d keeps one sighting from being its own evidence. As Kneser and Ney do, what it saves goes
to the characters that were misread in many ways, S(c), as what many others became, R(n), of T kinds of error in all.
The floor keeps some of the prior for ever, since later text need not be like what was counted. The look-alikes, the
shipped counts, a user's pairs, a collection and a document are successive updates.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nlargest
from typing import Any

import numpy as np

from .._core.confusions import RuleIndex
from ..data.sequences import text_of
from ..decoding.rules import MAX_SPAN, RuleSet
from ..runtime.arrays import Array, into_costs
from .characters import Kind, described
from .strings import Strings, Tally

type Spelling = tuple[str, str]
"""A rule's clean characters, and the noisy ones that they are read as."""

_UNLISTED_COST = 11.5  # of an error that no rule lists; just dearer than the rarest that is worth listing
_DISCOUNT = 0.7  # Kneser and Ney's usual one
_LEAST_PROBABILITY = 3e-6  # a rarer rule would hardly ever win, and it slows the search
_SCALES, _SCALE_EVIDENCE = (0.5, 8), 5  # a clean text may yet have a noisy page; and a few errors prove little
_MOST_SOURCES, _MOST_RESULTS = 60, 60  # thousands of characters would give millions of rules
_MOST_STRINGS = 2**20


@dataclass(frozen=True)
class ConfusionCounts:
    """Expected counts of errors, and how often each string of up to three characters stood in the clean text."""

    errors: Mapping[Spelling, float] = field(default_factory=dict)
    chances: Tally = field(default_factory=lambda: Tally(np.zeros(1, np.int64), np.zeros(1)))

    @staticmethod
    def of(errors: Mapping[Spelling, float], clean: Array) -> ConfusionCounts:
        """The empty string has a chance at every character."""
        keys, points = [np.zeros(len(clean), np.int64)], clean.astype(np.int64)
        for length in range(MAX_SPAN):
            keys.append(keys[-1][: len(points[length:])] | points[length:] << 21 * length)
        return ConfusionCounts(errors, Tally.of(np.concatenate(keys)))

    def __add__(self, other: ConfusionCounts) -> ConfusionCounts:
        errors, chances = Counter(self.errors), self.chances + other.chances
        errors.update(other.errors)
        is_kept = chances.counts > (len(chances.keys) > _MOST_STRINGS)
        return ConfusionCounts(errors, Tally(chances.keys[is_kept], chances.counts[is_kept]))

    def chances_of(self, clean: str) -> float:
        return float(self.chances[keys_of(_sides([(clean, "")])[0])][0])

    def __bool__(self) -> bool:
        return bool(self.chances.counts.any())


@dataclass(frozen=True)
class Confusions:
    """Rules over characters, in order of their noisy sides and then likeliest first. A side is padded with zeros."""

    clean: Array
    noisy: Array
    probability: Array
    scale: float = 1  # the product of every s so far

    @staticmethod
    def of(probabilities: Mapping[Spelling, float]) -> Confusions:
        clean, noisy = _sides(probabilities)
        return Confusions._ordered(clean, noisy, np.fromiter(probabilities.values(), float, len(clean)))

    @staticmethod
    def _ordered(clean: Array, noisy: Array, probability: Array) -> Confusions:
        usable = np.flatnonzero((probability >= _LEAST_PROBABILITY) & ~_invents_digit(clean, noisy))
        order = usable[np.lexsort((keys_of(clean[usable]), -probability[usable], keys_of(noisy[usable])))]
        return Confusions(clean[order], noisy[order], probability[order].clip(max=0.99))

    def updated(self, counts: ConfusionCounts, strength: float, floor: float, visible: float = 1) -> Confusions:
        """`strength` is α: as many chances as the prior is worth. `visible` is the share of errors that were seen."""
        if not counts:
            return self
        seen = Counter({sides: count - _DISCOUNT for sides, count in counts.errors.items() if count > _DISCOUNT})
        seen.update(_shared_out(counts.errors))
        new = [sides for sides in seen if sides not in self.row]
        clean, noisy = (np.vstack(both) for both in zip((self.clean, self.noisy), _sides(new)))
        errors, prior = np.zeros(len(clean)), np.append(self.probability, np.zeros(len(new)))
        rows = self.row | {sides: row for row, sides in enumerate(new, len(self.clean))}
        errors[[rows[sides] for sides in seen]] = np.array(list(seen.values())) / visible
        chances = counts.chances[keys_of(clean)]
        scale = (sum(counts.errors.values()) / visible + _SCALE_EVIDENCE) / (prior @ chances + _SCALE_EVIDENCE)
        scale, chances = np.clip(scale, *_SCALES), np.maximum(chances, errors) + strength
        probability = errors / chances + np.maximum(strength / chances, floor) * scale * prior
        return replace(Confusions._ordered(clean, noisy, probability), scale=self.scale * float(scale))

    def added_to(self, counts: ConfusionCounts, strength: float) -> Confusions:
        """For counts of only some of a text's errors, which can raise a rule but never lower one."""
        own = Confusions.of({}).updated(counts, strength, 0)
        both = Counter(dict(zip(self.spellings, self.probability.tolist())))
        both.update(dict(zip(own.spellings, own.probability.tolist())))
        return Confusions.of(both)

    @property
    def unlisted_cost(self) -> float:
        return _UNLISTED_COST - math.log(min(max(self.scale, _SCALES[0]), _SCALES[1]))

    @cached_property
    def spellings(self) -> list[Spelling]:
        return list(zip(*(side.view(f"<U{MAX_SPAN}").ravel().tolist() for side in (self.clean, self.noisy))))

    @cached_property
    def row(self) -> dict[Spelling, int]:
        return {sides: row for row, sides in enumerate(self.spellings)}

    @cached_property
    def cost(self) -> Array:
        return into_costs(self.probability.astype(np.float32))

    @cached_property
    def index(self) -> RuleIndex:
        return RuleIndex(keys_of(self.noisy), self.clean, self.cost, self.unlisted_cost)

    def __reduce__(self) -> tuple[Any, ...]:
        return Confusions, (self.clean, self.noisy, self.probability, self.scale)

    @cached_property
    def lower_clean(self) -> Array:
        return described(self.clean.ravel())[1].reshape(self.clean.shape)

    def costs(self, noisy: Sequence[str], clean: Sequence[str]) -> Array:
        """Of each clean string being read as its noisy one. Each stands between spaces, which rules may refer to."""
        read, meant = (Strings.of([f" {text} " for text in side]) for side in (noisy, clean))
        return self.index.align(read.points, read.bounds, meant.points, meant.bounds)[0]

    def rule_set(self) -> RuleSet:
        """A character is kept whenever none of its rules applies."""
        points, codes = np.unique(np.vstack([[[0, ord(" "), 0]], self.clean, self.noisy]), return_inverse=True)
        clean, noisy = np.split(codes.reshape(-1, MAX_SPAN)[1:].astype(np.int32) - 1, 2)
        changed = np.bincount(clean[:, 0] + 1, self.probability * (clean[:, 1] < 0), len(points))[1:]
        keep, native = (1 - changed).clip(0.1).astype(np.float32), np.ones(len(changed), bool)
        return RuleSet(tuple(text_of(points[1:])), keep, native, clean, noisy, self.probability.astype(np.float32))


def _shared_out(errors: Mapping[Spelling, float]) -> dict[Spelling, float]:
    """d · S(c) R(n) / T, for single characters. An uncertain sighting is only part of a kind."""
    sources, results = defaultdict[str, float](float), defaultdict[str, float](float)
    for (clean, noisy), count in errors.items():
        if len(clean) == 1 and len(noisy) <= 2 and clean not in noisy:
            sources[clean] += min(count, 1)
            results[noisy] += min(count, 1)
    total = sum(sources.values()) / _DISCOUNT
    varied = nlargest(_MOST_SOURCES, sources, key=sources.__getitem__)
    likely = nlargest(_MOST_RESULTS, results, key=results.__getitem__)
    return {(c, n): sources[c] * results[n] / total for c in varied for n in likely if results[n] > 2 and c not in n}


def keys_of(sides: Array) -> Array:
    return np.asarray(sides.astype(np.int64) @ (1 << 21 * np.arange(MAX_SPAN)))


def _sides(spellings: Iterable[Spelling]) -> tuple[Array, Array]:
    both = np.array(list(spellings), f"<U{MAX_SPAN}").view(np.uint32).reshape(-1, 2, MAX_SPAN)
    return both[:, 0].copy(), both[:, 1].copy()


def _invents_digit(clean: Array, noisy: Array) -> Array:
    """No model of text can tell which digit was meant, unless a letter or a mark that looks like it stands there."""
    has_digit, was_digit = (
        (described(side.ravel())[0] == Kind.DIGIT).reshape(side.shape).any(1) for side in (clean, noisy)
    )
    return np.asarray(has_digit & (was_digit | (noisy[:, 0] <= ord(" "))))
