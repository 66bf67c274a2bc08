"""Decoding: the readings that are worth ranking. The beam gives some, and whole words from the lexicons the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._core.confusions import MAX_LENGTH, hashes, shared_ends
from .._core.readings import Readings
from .._core.words import Speller
from ..data.sequences import text_of
from ..decoding.beam import OVERLAP, BeamSearch
from ..decoding.compiled import CompiledRules
from ..decoding.observed import Observed
from ..languages.lexicon import Lexicon
from ..runtime.arrays import Array, bounds_of, ranges
from ..runtime.blocks import batched, map_blocks, spans
from .characters import Kind, described, is_letter, runs
from .confusions import Confusions
from .predictor import codes_of
from .scan import Scan
from .strings import Strings, paired

# These bound the work. Past them the ranker accepts next to nothing, so wider ones only cost time. Costs are in nats.
MOST_SLACK = 3.5  # behind the beam's best path
_MOST_READINGS = 3  # of one token, from the beam
RARE_WORD, _RARE_COUNT = 15.0, 2  # a commoner word is left to the beam, which sees its context
_WORD_MARGIN, _PER_MARK = 2.0, 4.0  # behind the token as it stands, and for each character of it that is no letter
_DEAREST_WORD = 16.5  # the rest of a list is mostly names and slips
_BUDGET, _BUDGET_PER_LETTER, _MOST_BUDGET = 13.0, 2.5, 33.0  # for a word and its errors together
_TOKENS_PER_BLOCK = 2**10


@dataclass(frozen=True)
class Candidates:
    """Candidate i replaces the view's start[i]..end[i] by after[i]."""

    start: Array
    end: Array
    after: Strings
    slack: Array  # behind the beam's best path; infinite if the beam did not find it
    is_word: Array  # whether a lexicon suggested it

    @staticmethod
    def chained(parts: Sequence[Candidates]) -> Candidates:
        start, end, slack, is_word = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("start", "end", "slack", "is_word")
        )
        return Candidates(start, end, Strings.chained([part.after for part in parts]), slack, is_word)

    def take(self, which: Array) -> Candidates:
        return Candidates(
            self.start[which], self.end[which], self.after.take(which), self.slack[which], self.is_word[which]
        )

    def keys(self) -> Array:
        return paired(paired(self.start, self.end), self.after.hashes())

    def made_to(self, points: Array) -> Array:
        """The view's characters with all of these made. They are in order."""
        at, kept = len(points) + self.after.bounds, np.append(0, self.end)
        parts = (kept, np.maximum(kept, np.append(self.start, len(points)))), (at, np.append(at[1:], at[-1]))
        return Strings.cut(np.append(points, self.after.points), *parts).points

    def tokens(self, scan: Scan) -> tuple[Array, Array]:
        """The span of the whole tokens that each one touches."""
        before, after = scan.breaks.searchsorted(self.start) - 1, scan.breaks.searchsorted(self.end)
        return scan.breaks.take(before) + 1, scan.breaks.take(after)


def beam_readings(
    scan: Scan, blocks: Sequence[slice], search: BeamSearch, rules: CompiledRules, spelling: Array, n_jobs: int | None
) -> tuple[Candidates, Candidates]:
    """All the readings that the beam finds in these blocks of the view, and those of its best path."""
    lattice_of = search.searcher(observed_of(scan, rules), rules)
    ends_word, documents = scan.is_break.view(np.uint8), scan.view.spans.tolist()

    def read(batch: list[slice]) -> list[tuple[Array, Array, Array, Array]]:
        found = []
        for block in batch:
            first, stop = documents[scan.document[block.start]]
            span = slice(max(block.start - OVERLAP, first), min(block.stop + OVERLAP, stop))
            rows, text, slack, n_best = Readings(lattice_of(span), scan.points[span], spelling, ends_word[span]).within(
                MOST_SLACK
            )
            found.append((rows, text, slack, np.array([len(rows), n_best, span.start, block.start, block.stop])))
        return found

    batches = batched(blocks, lambda block: block.stop - block.start, 2**12)
    rows, texts, slacks, of_block = zip(*(each for found in map_blocks(read, batches, n_jobs) for each in found))
    n_rows = np.array(of_block)[:, 0]
    _, n_best, offset, first, stop = np.array(of_block).repeat(n_rows, axis=0).T
    start, end, text_end = np.concatenate(rows).T.astype(np.int64)
    text_end += bounds_of(np.array(list(map(len, texts))), np.int64)[:-1].repeat(n_rows)
    after = Strings(np.concatenate(texts), np.append(0, text_end))
    found = trimmed(
        scan, Candidates(start + offset, end + offset, after, np.concatenate(slacks), np.zeros(len(start), bool))
    )
    is_own = (first <= start + offset) & (start + offset < stop)
    order = np.lexsort((found.slack, start + offset))
    first_of_token = (start + offset)[order].searchsorted((start + offset)[order])
    is_among_best = np.empty(len(order), bool)
    is_among_best[order] = np.arange(len(order)) - first_of_token < _MOST_READINGS
    return found.take(is_own & is_among_best), found.take(is_own & (ranges(np.zeros_like(n_rows), n_rows) < n_best))


def observed_of(scan: Scan, rules: CompiledRules) -> Observed:
    edit_cost = np.where(scan.protected, np.float32(np.inf), np.float32(0))
    return Observed(codes_of(scan.points, rules.alphabet), scan.codes.clip(-1), edit_cost, 0, scan.costs)


def word_readings(
    scan: Scan,
    is_searched: Array,
    lexicons: Sequence[Lexicon],
    confusions: Confusions,
    has_list: bool,
    n_jobs: int | None,
) -> Candidates:
    """The nearest words, by the channel, to each doubtful token. A token that recurs is searched once."""
    start, end = _doubtful_spans(scan, is_searched, has_list)
    _, first, kind = np.unique(hashes(scan.points, start, end), return_index=True, return_inverse=True)
    budget = _budgets(scan, start[first], end[first], has_list)
    space_cost = (
        confusions.cost[row] if (row := confusions.row.get((" ", ""))) is not None else confusions.unlisted_cost
    )

    def suggest(job: tuple[Lexicon, slice]) -> list[tuple[int, str]]:
        lexicon, block = job
        speller = Speller(
            lexicon.cells, confusions.index, confusions.lower_clean, _WORD_MARGIN, _DEAREST_WORD, space_cost
        )
        begin, stop = start[first[block]], end[first[block]]
        rows, letters = speller.suggest(
            scan.points, scan.lower, scan.in_word.view(np.uint8), begin, stop, budget[block]
        )
        found, words, at = [], text_of(letters), 0
        for (number, head, tail, length), a, b in zip(
            rows.tolist(), begin[rows[:, 0]].tolist(), stop[rows[:, 0]].tolist()
        ):
            token, word, at = scan.view.text[a:b], words[at : at + length], at + length
            for cased in _in_case_of(token[head:tail], word):
                if cased != token[head:tail]:
                    found.append((block.start + number, token[:head] + cased + token[tail:]))
        return found

    jobs = [(lexicon, block) for lexicon in lexicons for block in spans(len(first), _TOKENS_PER_BLOCK)]
    found = [each for of_job in map_blocks(suggest, jobs, n_jobs) for each in of_job]
    of_kind, n_places = np.array([number for number, _ in found], int), np.bincount(kind, minlength=len(first))
    places = np.argsort(kind, stable=True)[ranges(bounds_of(n_places, np.int64)[of_kind], n_places[of_kind])]
    after = Strings.of([text for _, text in found]).take(np.arange(len(found)).repeat(n_places[of_kind]))
    unfound = np.full(len(places), np.inf, np.float32)
    return trimmed(scan, Candidates(start[places], end[places], after, unfound, np.ones(len(places), bool)))


def allowed(scan: Scan, found: Candidates) -> Candidates:
    """Each distinct candidate once, in order, if it touches nothing protected and keeps the digits as they are."""
    keys = found.keys()
    order = np.lexsort((keys, found.start))
    firsts = np.flatnonzero(np.append(True, np.diff(keys[order]) != 0)[: len(order)])
    one = found.take(order[firsts])
    if len(firsts):
        one.slack[:] = np.minimum.reduceat(found.slack[order], firsts)
        one.is_word[:] = np.maximum.reduceat(found.is_word[order], firsts)

    def count(flags: Array, start: Array, end: Array) -> Array:
        sums = bounds_of(flags)
        return np.asarray(sums[end] - sums[start])

    (first, stop), is_insertion = one.tokens(scan), one.start == one.end
    is_protected = count(scan.protected, one.start - is_insertion, one.end + is_insertion) > is_insertion
    is_protected |= is_insertion & (count(scan.protected & scan.in_word, one.start - 1, one.end + 1) > 0)
    kinds, is_digit = described(one.after.points)[0], scan.kinds == Kind.DIGIT
    # A letter becomes a digit only where that makes a whole number of what was mostly one.
    n_letters_left = count(is_letter(scan.kinds), first, stop) - count(is_letter(scan.kinds), one.start, one.end)
    is_number = (count(is_digit, first, stop) > 1 - is_digit.take(first)) & (
        n_letters_left + one.after.sums(is_letter(kinds)) == 0
    )
    new_digits = one.after.sums((kinds == Kind.DIGIT) * one.after.points.astype(float))
    old_digits = count(is_digit * scan.points.astype(np.int64), one.start, one.end)
    keeps_digits = (new_digits == 0) | (new_digits == old_digits) | is_number
    fits = (stop - first + np.maximum(one.after.sizes - (one.end - one.start), 0) <= MAX_LENGTH) & ~(
        is_insertion & (one.after.sizes == 0)
    )
    return one.take(~is_protected & keeps_digits & fits)


def trimmed(scan: Scan, found: Candidates) -> Candidates:
    """Cut each one down to what it changes."""
    after = found.after
    head, tail = shared_ends(scan.points, found.start, found.end, after.points, after.bounds)
    core = Strings.cut(after.points, (after.start + head, after.end - tail))
    return Candidates(found.start + head, found.end - tail, core, found.slack, found.is_word)


def _doubtful_spans(scan: Scan, is_searched: Array, has_list: bool) -> tuple[Array, Array]:
    """The tokens, and the parts of compounds, that have a rare word or a character out of place."""
    kinds, is_odd = scan.kinds, (scan.kinds == Kind.SYMBOL) | (scan.kinds == Kind.DIGIT)
    is_odd[1:-1] |= ~scan.in_word[1:-1] & scan.in_word[:-2] & scan.in_word[2:] & (kinds[1:-1] != Kind.DASH)
    is_odd[1:] |= (kinds[1:] == Kind.UPPER) & (kinds[:-1] == Kind.LOWER)
    counts = scan.words[paired(scan.document.take(scan.word_start), scan.word_hash)]
    is_odd[scan.word_start[scan.word_cost > RARE_WORD if has_list else counts <= _RARE_COUNT]] = True
    n_doubts, n_letters = bounds_of(is_odd), bounds_of(is_letter(kinds) & ~scan.protected)

    part_start, part_end = runs((kinds > Kind.SPACE) & (kinds != Kind.DASH))
    is_part = (kinds.take(part_start - 1) == Kind.DASH) | (kinds.take(part_end) == Kind.DASH)
    start, end = np.append(scan.token_start, part_start[is_part]), np.append(scan.token_end, part_end[is_part])
    is_doubtful = (n_doubts[end] > n_doubts[start]) & (n_letters[end] > n_letters[start]) & is_searched[start]
    return start[is_doubtful], end[is_doubtful]


def _budgets(scan: Scan, start: Array, end: Array, has_list: bool) -> Array:
    """The most that a reading may cost. It must not be far behind the words as they stand."""
    budget = np.minimum(_BUDGET + _BUDGET_PER_LETTER * (end - start), _MOST_BUDGET)
    if has_list:
        first, stop = scan.word_start.searchsorted([start, end])
        as_read = bounds_of((16 * scan.word_cost.clip(max=_MOST_BUDGET)).astype(int), np.int64)
        n_odd = bounds_of(~is_letter(scan.kinds))
        own = (as_read[stop] - as_read[first]) / 16 + _WORD_MARGIN + _PER_MARK * (n_odd[end] - n_odd[start])
        budget = np.minimum(budget, own)
    return np.asarray(budget, np.float32)


def _in_case_of(token: str, word: str) -> list[str]:
    """A first letter that was misread does not show its case."""
    n_upper, n_lower = sum(map(str.isupper, token)), sum(map(str.islower, token))
    if n_upper > max(n_lower, 1):
        return [word.upper()]
    if token[:1].lower() == word[0]:
        return [token[0] + word[1:]]
    return [word] if token[:1].islower() and token[0] not in "lijt" else [word, word.capitalize()]
