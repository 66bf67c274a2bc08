"""Searching a model and a channel together."""

import copy
import re
import sys
from collections.abc import Iterable, Iterator, Set
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from itertools import chain, islice
from operator import length_hint
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import __version__
from ..data.containers import Input, each_sequence, each_text, like, plain
from ..data.sequences import read_symbols
from ..models.automaton import Automaton, FiniteModel
from ..models.base import Model
from ..runtime.arrays import Array, into_costs
from ..runtime.blocks import Progress, batched, map_blocks, reporting
from ..runtime.errors import require, require_choice, require_count
from ..runtime.workers import Client, Workers, workers_holding
from .channel import Channel
from .chapters import CHAPTER, Chapter, as_sliceable, chapters, in_content_order, waves
from .edits import Alternative, Correction, concatenate, spliced
from .evidence import Experience
from .outlook import Outlook
from .plain import PlainDecoder
from .prior import MIN_CONFIDENCE
from .repair import TextDecoder
from .rules import CompiledRules
from .search import BeamSearch, Search, Start
from .viterbi import ViterbiSearch

MAX_ALTERNATIVES_LENGTH = 2**14
_PATHS_PER_ALTERNATIVE = 50
_BATCH, _DOCUMENT_OVERHEAD = 2**15, 2**9  # in symbols


class Corrector:
    """Finds the clean sequence that best explains a noisy one.

    With `Channel.uniform` or a matrix, that is all it does. With any other channel, or none, a model of characters
    treats the input as real text: it keeps the layout, leaves numbers, addresses and identifiers alone, learns the
    document's own words, and makes only the edits that it is confident of.

    Args:
        model: A fitted model, or an automaton, of clean sequences.
        channel: How the noise came about. Without one, each document's channel is learned from that document.
        min_confidence: Leave out edits below this confidence. By default, the channel's.
        words: Words to leave alone, and to correct towards.
        sample: Clean text of the same kind, whose words and phrases are treated likewise.
        protect: Regular expressions, whose matches are left alone.
        search: "beam", or "viterbi", which is exact but needs a small automaton and a channel that only substitutes.
        beam_width: The most hypotheses at a position. Given alone, it is the only limit on the search.
        beam_threshold: Drop hypotheses that cost this many nats more than the best. By default it suits the channel.
        merge: Whether a prediction machine's trajectories are merged when they fall in one cluster.
        start: "root", or "stationary" for the paper's start in the automaton's stationary distribution.
        n_jobs: Threads; all cores by default. It never changes a result.
        progress: True for a bar, or a function of the work done and the total.
    """

    def __init__(
        self,
        model: Model,
        channel: Channel | None = None,
        *,
        min_confidence: float | None = None,
        words: Iterable[str] = (),
        sample: str = "",
        protect: str | re.Pattern[str] | Iterable[str | re.Pattern[str]] = (),
        search: Literal["beam", "viterbi"] = "beam",
        beam_width: int | None = None,
        beam_threshold: float | None = None,
        merge: bool = True,
        start: Literal["root", "stationary"] = "root",
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        require(isinstance(model, Model), f"expected a fitted model or an automaton, not {type(model).__name__}")
        require(isinstance(channel, Channel | None), f"expected a Channel, not {type(channel).__name__}")
        require_choice("search", search, "beam", "viterbi")
        require_choice("start", start, "root", "stationary")
        if beam_width is not None:
            require_count("beam_width", beam_width, maximum=2**20)
        require(beam_threshold is None or beam_threshold > 0, f"beam_threshold must be positive: {beam_threshold!r}")
        require(min_confidence is None or search == "beam", 'exact Viterbi gives no confidence; use search="beam"')
        if min_confidence is None:
            min_confidence = channel.min_confidence if channel else MIN_CONFIDENCE
        require(0 <= min_confidence <= 1, f"min_confidence must be from 0 to 1, not {min_confidence!r}")
        self.model, self.channel, self.min_confidence = model, channel, min_confidence
        self.n_jobs, self.progress = n_jobs, progress

        model = self._frozen_model = model._frozen()
        initial = _stationary_start(model) if start == "stationary" else None
        searcher: Search
        if search == "viterbi":
            searcher = _exact_search(model, channel, initial)
        else:
            machine = partial(model._machine, merge)
            searcher = BeamSearch(model, machine, Outlook(model), beam_width, beam_threshold, initial)

        self._decoder: PlainDecoder | TextDecoder
        words, patterns = each_text(words if not isinstance(words, Set) else sorted(words), "words"), _compiled(protect)
        sample = "\n".join(each_text(sample, "the sample"))
        if model.alphabet_.kind == "char" and (channel is None or channel._style != "plain"):
            self._decoder = TextDecoder(model, channel, searcher, words, sample, patterns)
        else:
            require(
                not (words or sample or patterns),
                "words, sample and protect are for text, not for a uniform or matrix channel",
            )
            self._decoder = PlainDecoder(model.alphabet_, _plain_rules(model, channel), searcher)
        self._options: tuple[Any, ...] = (
            min_confidence,
            words,
            sample,
            [(p.pattern, p.flags) for p in patterns],
            search,
            beam_width,
        )
        self._options += beam_threshold, merge, start
        self._chapter_size = sys.maxsize if search == "viterbi" else CHAPTER

    def correct(self, noisy: Input, confidences: ArrayLike | None = None) -> Correction:
        """Correct one sequence. The result has the type of the input.

        `confidences` are an OCR engine's, on any scale: one for each character of a text, or NaN.
        """
        given = None if confidences is None else np.asarray(plain(confidences), np.float64)
        require(
            given is None or (isinstance(noisy, str) and given.shape == (len(noisy),)),
            "expected a confidence for each character",
        )
        return self._correct(noisy, given)

    def correct_many(self, documents: Iterable[Input], *, client: Client = None) -> list[Correction]:
        """Correct each of several sequences by itself. To learn from all of them first, see `adapted_to`.

        A Dask `client`, or a scheduler's address, shares them out.
        """
        given = list(each_sequence(documents))
        batches, corrections = batched(given, lambda each: length_hint(each) + _DOCUMENT_OVERHEAD, _BATCH), []
        with self._workers(client) as workers, reporting(self.progress, len(given), "correcting") as advance:
            for of_batch in workers(Corrector._correct_each, batches):
                corrections += of_batch
                advance(len(of_batch))
        return corrections

    def correct_stream(self, chunks: Iterable[Input]) -> Iterator[Correction]:
        """Correct one sequence that arrives in chunks, and yield it in pieces. Offsets count from its start.

        How it is chunked makes no difference. The beam needs bounded memory; exact Viterbi holds the whole input.
        """
        return self._stream(
            map(self._sliceable, [chunks] if isinstance(chunks, str | bytes) else each_sequence(chunks)), None, None
        )

    def alternatives(self, noisy: Input, n: int = 5) -> list[Alternative]:
        """Up to `n` different readings of a short input, likeliest first. No confidence gate applies."""
        require_count("n", n, maximum=10_000)
        data = self._sliceable(noisy)
        require(
            len(data) <= MAX_ALTERNATIVES_LENGTH,
            f"alternatives take up to {MAX_ALTERNATIVES_LENGTH:,} symbols; pass a passage",
        )
        readings = self._decoder.readings(Chapter(data, 0, 0, len(data)), self.n_jobs)
        found: dict[object, Alternative] = {}
        for edits, posterior in islice(readings, _PATHS_PER_ALTERNATIVE * n):  # different rules can spell the same text
            corrected = spliced(data, edits)
            known = found.get(key := tuple(corrected), Alternative(like(noisy, corrected), edits, 0))
            found[key] = Alternative(known.corrected, known.edits, min(known.probability + posterior, 1))
            if len(found) >= 3 * n:
                break
        return sorted(found.values(), key=lambda alternative: -alternative.probability)[:n]

    def adapted_to(self, documents: Iterable[str], *, client: Client = None) -> Self:
        """A new corrector that has learned the errors and the vocabulary of a whole collection, in bounded memory.

        The order of the documents makes no difference.
        """
        with self._workers(client) as workers:
            return self._knowing(self._experience_of(map(self._sliceable, each_sequence(documents)), workers))

    def fingerprint(self) -> str:
        """A digest of all that its results depend on."""
        learned = self._decoder.collection if isinstance(self._decoder, TextDecoder) else None
        parts = self._frozen_model.fingerprint(), self.channel and self.channel.fingerprint(), learned
        return blake2b(ascii([__version__, *parts, self._options, self.min_confidence]).encode()).hexdigest()

    def _sliceable(self, sequence: Input) -> Any:
        """Single characters in any container are a text."""
        data = as_sliceable(sequence)
        if isinstance(data, list) and self._frozen_model.alphabet_.kind == "char":
            require(not read_symbols(data, "char").many, "expected one text; use correct_many for several")
            return "".join(data)
        return data

    def _workers(self, client: Client) -> AbstractContextManager[Workers]:
        """They hold a copy that reports nothing. A cluster chooses its own threads."""
        quiet = copy.copy(self)
        quiet.model, quiet.progress = self._frozen_model, False
        quiet.n_jobs = self.n_jobs if client is None else 1
        return workers_holding(quiet, client, self.n_jobs)

    def _experience_of(self, documents: Iterable[str], workers: Workers) -> Experience:
        if not isinstance(self._decoder, TextDecoder):
            return Experience()
        experience = self._decoder.collection
        for wave in waves(
            chapters(chain.from_iterable((document, "\n\n") for document in in_content_order(documents)))
        ):
            experience = experience.after(workers(partial(_lesson, experience), wave))
        return experience

    def _knowing(self, collection: Experience) -> Self:
        adapted = copy.copy(self)
        if isinstance(self._decoder, TextDecoder):
            adapted._decoder = copy.copy(self._decoder)
            adapted._decoder.collection = collection
        return adapted

    def _correct_each(self, documents: list[Input]) -> list[Correction]:
        return list(map_blocks(self._correct, documents, 1))

    def _correct(self, noisy: Input, confidences: Array | None = None) -> Correction:
        pieces = list(self._stream([data := self._sliceable(noisy)], len(data), confidences))
        corrected = concatenate([piece.corrected for piece in pieces])
        return Correction(like(noisy, corrected), [edit for piece in pieces for edit in piece.edits])

    def _stream(self, chunks: Iterable[Input], total: int | None, confidences: Array | None) -> Iterator[Correction]:
        cut, done = chapters(chunks, self._chapter_size), 0
        if confidences is not None:
            cut = (replace(each, confidences=confidences[each.offset :][: len(each.data)]) for each in cut)
        with reporting(self.progress, total, "correcting") as advance:
            for chapter, found in self._decoder.edits(cut, self.n_jobs):
                edits, begin = [], done
                for edit in found:
                    is_sure = edit.confidence is None or edit.confidence >= self.min_confidence
                    if is_sure and done <= edit.start < chapter.end:
                        edits.append(edit)
                        done = edit.end
                done = max(done, chapter.end)
                advance(done - begin)
                original = chapter.data[begin - chapter.offset : done - chapter.offset]
                yield Correction(spliced(original, edits, begin), edits)


def _lesson(earlier: Experience, corrector: Corrector, chapter: Chapter) -> Experience:
    assert isinstance(corrector._decoder, TextDecoder)
    return corrector._decoder.lesson(chapter, earlier, corrector.n_jobs)


def _compiled(protect: str | re.Pattern[str] | Iterable[str | re.Pattern[str]]) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(map(re.compile, [protect] if isinstance(protect, str | re.Pattern) else protect))
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression: {error}") from None


def _plain_rules(model: Model, channel: Channel | None) -> CompiledRules:
    if channel is None:
        raise ValueError("only a model of characters can learn its channel from the input; pass a Channel")
    if channel._rules is None:
        return CompiledRules.uniform(channel._uniform_rate, model.alphabet_)
    return CompiledRules.of(channel._rules, model.alphabet_, channel.model_weight)


def _exact_search(model: Model, channel: Channel | None, start: Start | None) -> ViterbiSearch:
    if not isinstance(model, FiniteModel):
        raise ValueError(
            'exact Viterbi needs finite states; pass a prediction machine\'s to_automaton(), or use search="beam"'
        )
    substitutes = channel is not None and _plain_rules(model, channel).only_substitutes
    require(
        substitutes, 'exact Viterbi handles only a channel that substitutes one symbol for another; use search="beam"'
    )
    return ViterbiSearch(model, start)


def _stationary_start(model: Model) -> Start:
    if not isinstance(model, Automaton):
        raise ValueError('start="stationary" needs a VLMM or its automaton')
    return Start(model._table.offsets, into_costs(model.stationary_distribution()))
