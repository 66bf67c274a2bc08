"""Telling languages apart: a hidden Markov model over words, made from each language's commonest ones.

In a language whose listed words have the shares p, which sum to c, and whose letters give any word the probability q,

    P(word) = a · p(word) + (1 − a · c) · q(word)

where a is how much of the list a text bears out. Each language has two states: one with a high a, and a stranger with
a low one, which stands for the unknown languages that look like it. Latin has both, and is unknown too.
A last state has letters that no language has.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from itertools import chain

import numpy as np

from .._core.confusions import hashes
from .._core.passages import cheapest_states
from ..data.sequences import code_points
from ..runtime.arrays import Array, bounds_of, ranges
from .cache import BUILDING, cached
from .catalogue import ENGLISH, LANGUAGES, UNKNOWN
from .latin import KIN, latin_words
from .word_lists import list_file, listed_words

CODES = (*LANGUAGES, UNKNOWN)
_N = len(LANGUAGES)

_N_COMMONEST, _N_SPELLED = 4000, 15_000  # words that are listed, and that show a language's letters
_N_TRIPLES = 2**15
_UNIT = 8  # costs are whole eighths of a nat, so that no document's rounding moves another's
_TRIPLE_WEIGHT = 0.3  # each letter is in three triples
_RAREST_TRIPLE = 2e-6
_STRANGE_LETTER = 3.8  # nats; a language's own cost about 2.4, and those that it never has 3.9
_BORNE_OUT, _BY_A_STRANGER = 0.65, 0.13

# In nats. No word counts for more than a few, so that a switch takes a run of them.
_MOST_EVIDENCE = 5.0
_SURPRISE, _SURPRISE_OF_UNKNOWN = 6.0, 10.0  # of a language that is not expected
_PER_EXPECTED_WORD, _PER_TAGGED_WORD = 0.5, 1.0
_LEAST_WORDS, _LEAST_SHARE = 40, 0.25  # with less of both, it is a quotation, and too short to be sure of


@dataclass(frozen=True)
class Words:
    """Word i is lower[start[i]:end[i]]."""

    lower: Array
    start: Array
    end: Array
    document: Array
    weight: Array  # of its evidence, from 0 to 1
    switch_cost: Array  # of a new language starting with it
    tag: Array  # an index into CODES, or -1


def languages_of(words: Words, n_documents: int, among: Sequence[str], expected: Mapping[str, float]) -> Array:
    """Each word's index into `CODES`. `expected` has the shares of languages in like texts; without any, English is.

    A second pass expects what the first one found in each document, which settles the passages that could be either.
    """
    allowed = [number if code in among else _N for number, code in enumerate(LANGUAGES)]
    language, costs = np.array(allowed + [_N] * (_N + 3)), _state_costs(words)  # of each state
    costs[words.tag[:, None] == language] -= round(_UNIT * _PER_TAGGED_WORD)
    is_first = np.diff(words.document, prepend=-1) != 0
    switch = np.where(is_first, -1, _UNIT * words.switch_cost).astype(np.int32)

    surprise = np.append(np.full(_N, _SURPRISE), _SURPRISE_OF_UNKNOWN)

    def counted(found: Array) -> Array:
        keys = (words.document * len(CODES) + found)[found >= 0]
        return np.bincount(keys, minlength=n_documents * len(CODES)).reshape(n_documents, -1)

    def best(shares: Array, welcome: Array) -> Array:
        entry = surprise * (1 - (welcome / _LEAST_SHARE).clip(max=1))
        by_document = (
            (_UNIT * each.take(language, axis=1)).astype(np.int32) for each in (entry, -_PER_EXPECTED_WORD * shares)
        )
        return np.asarray(language[cheapest_states(costs, switch, words.document, *by_document)])

    n_words = np.bincount(words.document, minlength=n_documents).clip(1)[:, None]
    before = np.tile([expected.get(code, 0) for code in CODES], (n_documents, 1))
    if len(among) < _N:
        before = np.maximum(before, [code in among for code in CODES])
    welcome = before + counted(words.tag) / n_words + [not before.any() and code == ENGLISH for code in CODES]
    found = best(before, welcome)
    found = best(np.maximum(before, counted(found) / n_words), welcome)
    counts = counted(found)
    is_sure = (counts >= _LEAST_WORDS) | (counts >= _LEAST_SHARE * n_words) | (welcome >= _LEAST_SHARE)
    return np.where(is_sure[words.document, found], found, _N)


def _state_costs(words: Words) -> Array:
    """For each word and state, over the word's least. A word that recurs is priced once."""
    with BUILDING:
        tables = _tables()
    keys, first, kind = np.unique(hashes(words.lower, words.start, words.end), return_index=True, return_inverse=True)
    triples, bounds = _triples(words.lower, words.start[first], words.end[first])
    spelled = np.add.reduceat(tables["triples"].take(triples, axis=0), bounds[:-1], dtype=np.int32)
    spelled = spelled * np.float32(_TRIPLE_WEIGHT / _UNIT) + 2  # for the word's end
    at = tables["keys"].searchsorted(keys).clip(max=len(tables["keys"]) - 1)
    listed = tables["words"].take(at, axis=0) * (tables["keys"].take(at) == keys)[:, None]
    odds = np.exp((spelled - listed / np.float32(_UNIT)).clip(max=40)) * (listed > 0)  # p / q
    mixtures = (spelled - np.log(a * odds + (1 - a * tables["coverage"])) for a in (_BORNE_OUT, _BY_A_STRANGER))
    costs = np.column_stack([*mixtures, _STRANGE_LETTER * np.diff(bounds).astype(np.float32) + 2])
    costs = (costs - costs.min(axis=1, keepdims=True)).clip(max=_MOST_EVIDENCE)
    return np.asarray((costs.take(kind, axis=0) * (_UNIT * words.weight)[:, None].astype(np.float32)).astype(np.int16))


def _triples(lower: Array, start: Array, end: Array) -> tuple[Array, Array]:
    """A bucket for each letter with its two neighbours in the word, and where each word's buckets start."""
    at, bounds = ranges(start, end - start), bounds_of(end - start, np.int64)
    middle = lower.take(at).astype(np.uint32)
    left, right = np.roll(middle, 1), np.roll(middle, -1)
    left[bounds[:-1]] = right[bounds[1:] - 1] = 0
    mixed = ((left * np.uint32(8191) + middle) * np.uint32(8191) + right) * np.uint32(0x9E3779B1)
    return mixed // np.uint32(2**32 // _N_TRIPLES), bounds


@cache
def _tables() -> dict[str, Array]:
    return cached("identifier", list_file(ENGLISH), _built_tables)


def _built_tables() -> dict[str, Array]:
    listed, triples, coverage = [], [], []
    for shares in chain((listed_words(code, "small") for code in LANGUAGES), [latin_words()]):
        common = nlargest(_N_SPELLED, shares, key=shares.__getitem__)
        frequencies, sizes = np.array([shares[word] for word in common]), np.array(list(map(len, common)))
        lower, bounds = code_points("".join(common)).astype(np.uint32), bounds_of(sizes, np.int64)
        listed.append((hashes(lower, bounds[:-1], bounds[1:])[:_N_COMMONEST], frequencies[:_N_COMMONEST]))
        coverage.append(frequencies[:_N_COMMONEST].sum())
        # The letters stand in for the words that are not listed, so the commonest words must not outweigh the others.
        counts = np.bincount(
            _triples(lower, bounds[:-1], bounds[1:])[0], np.sqrt(frequencies).repeat(sizes), _N_TRIPLES
        )
        triples.append(counts / counts.sum())
    triples[-1] = (triples[-1] + np.mean([triples[CODES.index(code)] for code in KIN], axis=0)) / 2
    keys = np.unique(np.concatenate([own for own, _ in listed]))
    words = np.zeros((len(keys), len(listed)), np.uint8)  # 0 where a word is not listed
    for column, (own, frequencies) in enumerate(listed):
        words[keys.searchsorted(own), column] = np.round(-_UNIT * np.log(frequencies))
    of_triples = (-_UNIT * np.log(np.column_stack(triples) + _RAREST_TRIPLE)).round().astype(np.uint8)
    return {"keys": keys, "words": words, "triples": of_triples, "coverage": np.array(coverage, np.float32)}
