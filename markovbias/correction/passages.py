"""Cutting documents into passages of one language each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from ..decoding.chunks import Chunk, cut_into_chunks
from ..decoding.edits import Passage
from ..languages.catalogue import LANGUAGES, known_language
from ..languages.identifier import CODES, Words, languages_of
from ..runtime.arrays import Array, bounds_of
from ..runtime.errors import require
from .characters import Kind, described, is_letter, runs
from .view import FIRM, Style, TextView

# What it costs for the language to change at a space, in nats. A noisy line of a dozen words earns less.
_AT_PARAGRAPH, _AT_SENTENCE, _ELSEWHERE, _IN_TOKEN = 10, 14, 20, 1000
_NAME_WEIGHT = 0.4  # names, initials and specks say little about the language around them
_ANY_STYLE = Style()


@dataclass(frozen=True)
class LanguageChoice:
    among: tuple[str, ...] = tuple(LANGUAGES)  # if there is only one, every passage is in it
    expected: Mapping[str, float] = field(default_factory=dict)  # each language's share of like texts

    @staticmethod
    def of(language: str | Iterable[str] | None) -> LanguageChoice:
        """From a user's code, or several in a list or between commas."""
        if language is None:
            return LanguageChoice()
        require(isinstance(language, Iterable), f"expected a language's code or a list of them, not {language!r}")
        codes = {known_language(tag) for tag in (language.split(",") if isinstance(language, str) else language)}
        require(codes, "the list of languages is empty; pass None to allow all")
        return LanguageChoice(tuple(sorted(codes)))


def passages_of(chunks: Sequence[Chunk], choice: LanguageChoice) -> list[list[Passage]]:
    """They cover each chunk's data. Layout, quotes and accents are read as the corrector reads them."""
    if len(choice.among) == 1:
        return [[Passage(chunk.offset, chunk.offset + len(chunk.data), choice.among[0])] for chunk in chunks]
    view = TextView([chunk.data for chunk in chunks], _ANY_STYLE)
    words = _words(view, chunks)
    found = languages_of(words, len(chunks), choice.among, choice.expected) if len(words.start) else words.tag
    firsts = defaultdict[int, list[int]](list)
    for first in np.flatnonzero(np.diff(words.document * len(CODES) + found, prepend=-1)).tolist():
        firsts[int(words.document[first])].append(first)

    def cut(number: int, chunk: Chunk) -> list[Passage]:
        own, starts = firsts[number], [0]
        if len(own) > 1:
            tokens = np.array([view.text.rfind(" ", 0, at) + 1 for at in words.start[own[1:]].tolist()])
            starts += view.offsets(number)[tokens - view.spans[number, 0]].tolist()
        spans = zip(starts, [*starts[1:], len(chunk.data)], own)
        return [Passage(chunk.offset + start, chunk.offset + end, CODES[found[first]]) for start, end, first in spans]

    return [cut(number, chunk) for number, chunk in enumerate(chunks)]


def own_passages(chunk: Chunk, choice: LanguageChoice) -> list[Passage]:
    """Without the chunk's context."""
    return passages_within(passages_of([chunk], choice)[0], chunk.start, chunk.end)


def passages_within(passages: Iterable[Passage], start: int, end: int) -> list[Passage]:
    cut = (Passage(max(each.start, start), min(each.end, end), each.language) for each in passages)
    return [each for each in cut if each.start < each.end]


def joined(passages: Iterable[Passage]) -> list[Passage]:
    """Neighbours of one language become one."""
    runs = (list(run) for _, run in groupby(passages, lambda passage: passage.language))
    return [run[0]._replace(end=run[-1].end) for run in runs]


def by_language(text: str, choice: LanguageChoice) -> dict[str, str]:
    parts = defaultdict[str, list[str]](list)
    for chunk in cut_into_chunks([text] if text else []):
        for start, end, language in own_passages(chunk, choice):
            parts[str(language)].append(text[start:end])
    return {language: "".join(own) for language, own in parts.items()}


def shares_of(lengths: Mapping[str, int]) -> dict[str, float]:
    return {language: length / max(sum(lengths.values()), 1) for language, length in lengths.items()}


def _words(view: TextView, chunks: Sequence[Chunk]) -> Words:
    kinds, lower = described(view.points)
    start, end = runs(is_letter(kinds))

    def follows(flags: Array) -> Array:
        """Whether any character between a word and the one before it has the flag."""
        sums = bounds_of(flags)
        return np.asarray(sums.take(start) > sums.take(np.append(0, end)[:-1]))

    gaps = ~follows(kinds <= Kind.SPACE), follows(view.flags & FIRM > 0), follows(kinds == Kind.STOP)
    switch_cost = np.select(gaps, (_IN_TOKEN, _AT_PARAGRAPH, _AT_SENTENCE), _ELSEWHERE)
    # In a heading, and at the start of a sentence, a capital marks no name.
    is_name = (kinds.take(start) == Kind.UPPER) & (kinds.take(start + 1) != Kind.UPPER) & ~gaps[1]
    weight = np.where(is_name | (end - start == 1), _NAME_WEIGHT, 1)
    document, tag = view.spans[:, 1].searchsorted(start), np.full(len(start), -1)
    for number, chunk in enumerate(chunks):
        if chunk.tags:
            first, stop, codes = zip(*chunk.tags)
            places = view.spans[number, 0] + view.offsets(number).searchsorted(np.array([first, stop]) - chunk.offset)
            for a, b, code in zip(*start.searchsorted(places).tolist(), codes):
                tag[a:b] = CODES.index(code)
    return Words(lower, start, end, document, weight, switch_cost, tag)
