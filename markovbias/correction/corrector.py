"""Searching a model and a channel together."""

import copy
import re
import sys
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial
from hashlib import blake2b
from itertools import chain, islice
from numbers import Real
from operator import length_hint
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import __version__
from ..data.containers import Input, each_sequence, each_text, like, plain
from ..data.sequences import read_symbols
from ..decoding.chunks import CHUNK, Chunk, as_sliceable, cut_into_chunks, in_content_order, waves
from ..decoding.edits import Alternative, Correction, Edit, Passage, Suggestion, concatenate, spliced
from ..decoding.lattice import Lattice
from ..decoding.plain import PlainDecoder
from ..decoding.pruning import Pruning
from ..languages.catalogue import tagged_language
from ..models.base import Model
from ..runtime.arrays import Array
from ..runtime.blocks import Progress, batched, reporting
from ..runtime.errors import require, require_choice, require_count
from ..runtime.workers import Client, Workers, workers_holding
from .channel import Channel
from .decoders import SearchOptions, TextOptions, decoder_for
from .experience import Experiences
from .hyphens import with_words_joined
from .passages import LanguageChoice, joined, passages_within
from .pipeline import LEAST_TO_ADAPT
from .polyglot import Polyglot
from .prior import MIN_CONFIDENCE, shipped_prior, shipped_second_ranker
from .protection import is_verbatim
from .rescorers import AnyRescorer, as_rescorer, fingerprint_of
from .typography import with_letters_expanded

MAX_ALTERNATIVES_LENGTH = 2**14
_PATHS_PER_ALTERNATIVE = 50
_BATCH, _RESCORED_BATCH, _DOCUMENT_OVERHEAD = 2**15, 2**12, 2**4  # in symbols


class Corrector:
    """Finds the clean sequence that best explains a noisy one.

    With `Channel.uniform` or a matrix, that is all it does. With any other channel, or none, a model of characters
    treats the input as real text: it keeps the layout, leaves numbers, addresses and identifiers alone, learns the
    document's own words and errors, and makes only the edits that it is confident of.

    >>> Corrector().correct("the rnodern tirne").corrected
    'the modern time'

    Args:
        model: A fitted model, or an automaton, of clean sequences. By default, each passage's language is found,
            and its model and word list are used. Text in a language that we lack is left alone.
        channel: How the noise came about. Without one, each document's channel is learned from that document.
        language: A code such as "de", to read all the text as that language, or several to choose among.
        min_confidence: Leave out edits below this confidence. By default, the channel's.
        rescorer: A second opinion, which mends more and takes far longer: a `NeuralRescorer`, a fitted model of words
            or characters, a function that gives a text's cost in nats, or any other `Rescorer`.
        words: Words to leave alone, and to correct towards.
        sample: Clean text of the same kind, to which the model is adapted. Its unusual words are left alone.
        protect: Regular expressions, whose matches are left alone.
        normalize: Also write each long s and ligature as its letters.
        join_hyphens: Also rejoin the words that are broken across lines and pages.
        suggest: Also give `Correction.suggestions`: other readings, and words that look wrong but have no repair.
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
        model: Model | None = None,
        channel: Channel | None = None,
        *,
        language: str | Iterable[str] | None = None,
        min_confidence: float | None = None,
        rescorer: AnyRescorer | None = None,
        words: Iterable[str] = (),
        sample: str = "",
        protect: str | re.Pattern[str] | Iterable[str | re.Pattern[str]] = (),
        normalize: bool = False,
        join_hyphens: bool = False,
        suggest: bool = False,
        search: Literal["beam", "viterbi"] = "beam",
        beam_width: int | None = None,
        beam_threshold: float | None = None,
        merge: bool = True,
        start: Literal["root", "stationary"] = "root",
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        require(isinstance(model, Model | None), f"expected a fitted model or an automaton, not {type(model).__name__}")
        require(isinstance(channel, Channel | None), f"expected a Channel, not {type(channel).__name__}")
        require_choice("search", search, "beam", "viterbi")
        require_choice("start", start, "root", "stationary")
        require(min_confidence is None or search == "beam", 'exact Viterbi gives no confidence; use search="beam"')
        if min_confidence is None:
            min_confidence = channel.min_confidence if channel else MIN_CONFIDENCE
        is_share = isinstance(min_confidence, Real) and 0 <= min_confidence <= 1
        require(is_share, f"min_confidence must be from 0 to 1, not {min_confidence!r}")
        self.model, self.channel, self.min_confidence = model, channel, min_confidence
        self.n_jobs, self.progress, self.suggest = n_jobs, progress, suggest

        self._frozen_model, self._choice = model and model.frozen(), LanguageChoice.of(language)
        listed = each_text(sorted(words) if isinstance(words, Set) else words, "words")
        sample, second = "\n".join(each_text(sample, "the sample")), None if rescorer is None else as_rescorer(rescorer)
        self._text = TextOptions(listed, sample, _compiled(protect), normalize, join_hyphens, second)
        self._search = SearchOptions(
            search == "viterbi", Pruning(beam_width, beam_threshold), merge, start == "stationary"
        )
        self._decoder = decoder_for(
            self._frozen_model, channel, self._choice, self._search, self._text, n_jobs, progress
        )
        self._chunk_size = sys.maxsize if search == "viterbi" else CHUNK

    def correct(
        self, noisy: Input, confidences: ArrayLike | None = None, *, tags: Iterable[tuple[int, int, str]] = ()
    ) -> Correction:
        """Correct one sequence. The result has the type of the input.

        `confidences` are an OCR engine's, on any scale: one for each character of a text, or NaN.
        `tags` are what a page says of its languages, each as (start, end, code). They count as evidence.
        """
        given = None if confidences is None else np.asarray(plain(confidences), np.float64)
        require(
            given is None or (isinstance(noisy, str) and given.shape == (len(noisy),)),
            "expected a confidence for each character",
        )
        known = [Passage(start, end, code) for start, end, tag in tags if (code := tagged_language(tag))]
        return self._correct(noisy, given, known)

    def correct_many(self, documents: Iterable[Input], *, client: Client = None) -> list[Correction]:
        """Correct each of several sequences by itself. To learn from all of them first, see `adapted_to`.

        A Dask `client`, or a scheduler's address, shares them out.
        """
        given = list(each_sequence(documents))
        size = _RESCORED_BATCH if self._text.rescorer else _BATCH
        batches, corrections = batched(given, lambda each: length_hint(each) + _DOCUMENT_OVERHEAD, size), []
        with self.workers(client) as workers, reporting(self.progress, len(given), "correcting") as advance:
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
        """Up to `n` different readings of a short input, likeliest first. No gate or rewriting applies."""
        require_count("n", n, maximum=10_000)
        chunk = self._short_chunk(noisy)
        data, readings = chunk.data, self._decoder.readings(chunk, self.n_jobs)
        found: dict[object, Alternative] = {}
        for edits, posterior in islice(readings, _PATHS_PER_ALTERNATIVE * n):  # different rules can spell the same text
            corrected = spliced(data, edits)
            known = found.get(key := tuple(corrected), Alternative(like(noisy, corrected), edits, 0))
            found[key] = Alternative(known.corrected, known.edits, min(known.probability + posterior, 1))
            if len(found) >= 3 * n:
                break
        return sorted(found.values(), key=lambda alternative: -alternative.probability)[:n]

    def lattice(self, noisy: Input) -> Lattice:
        """The paths that the beam keeps for a short input, with the model's and the channel's costs apart."""
        require(not self._search.is_exact, 'exact Viterbi keeps only the best reading; use search="beam" for a lattice')
        return self._decoder.lattice(self._short_chunk(noisy), self.n_jobs)

    def adapted_to(self, documents: Iterable[str], *, client: Client = None) -> Self:
        """A new corrector that has learned the errors and the vocabulary of a whole collection, in bounded memory.

        The order of the documents makes no difference.
        """
        with self.workers(client) as workers:
            return self.knowing(self.experience_of(map(self._sliceable, each_sequence(documents)), workers))

    def fingerprint(self) -> str:
        """A digest of all that its results depend on."""
        learned = None if isinstance(self._decoder, PlainDecoder) else self._decoder.collection.fingerprint()
        given = [each and each.fingerprint() for each in (self._frozen_model, self.channel)]
        parts = given, learned, self._search, self._choice, self.suggest
        patterns = [(each.pattern, each.flags) for each in self._text.patterns]
        if self._text.rescorer:
            given += fingerprint_of(self._text.rescorer), shipped_second_ranker().layers[-1].tobytes().hex()
        settings = (
            replace(self._text, rescorer=None),
            patterns,
            self.min_confidence,
            shipped_prior().ranker.layers[-1].tobytes(),
        )
        return blake2b(ascii([__version__, *parts, *settings]).encode()).hexdigest()

    def workers(self, client: Client) -> AbstractContextManager[Workers]:
        """They hold a copy that reports nothing. A cluster chooses its own threads."""
        quiet = copy.copy(self)
        quiet.model, quiet.progress = self._frozen_model, False
        quiet.n_jobs = self.n_jobs if client is None else 1
        return workers_holding(quiet, client, self.n_jobs)

    def experience_of(self, documents: Iterable[str], workers: Workers) -> Experiences:
        """The first half of `adapted_to`."""
        if isinstance(self._decoder, PlainDecoder):
            return Experiences()
        experience = self._decoder.collection
        for wave in waves(cut_into_chunks(chain.from_iterable((text, "\n\n") for text in in_content_order(documents)))):
            experience = experience.after(workers(partial(_experience_of_chunk, experience), wave))
        return experience

    def knowing(self, collection: Experiences) -> Self:
        """The second half of `adapted_to`."""
        adapted = copy.copy(self)
        if not isinstance(self._decoder, PlainDecoder):
            adapted._decoder = self._decoder.knowing(collection)
        return adapted

    def keeping_hyphens(self) -> Self:
        """The same, without `join_hyphens`."""
        kept = copy.copy(self)
        kept._text = replace(self._text, join_hyphens=False)
        return kept

    def _short_chunk(self, noisy: Input) -> Chunk:
        data = self._sliceable(noisy)
        limit = MAX_ALTERNATIVES_LENGTH
        require(len(data) <= limit, f"alternatives and lattices take up to {limit:,} symbols; pass a passage")
        return Chunk(data, 0, 0, len(data))

    def _sliceable(self, sequence: Input) -> Any:
        """Single characters in any container are a text."""
        data = as_sliceable(sequence)
        if isinstance(data, list) and (self._frozen_model is None or self._frozen_model.alphabet_.kind == "char"):
            require(not read_symbols(data, "char").many, "expected one text; use correct_many for several")
            return "".join(data)
        if not (isinstance(data, str) or isinstance(self._decoder, PlainDecoder)):
            raise ValueError(f"the model reads characters, so pass a string, not a {type(data).__name__}")
        return data

    def _correct_each(self, documents: list[Input]) -> list[Correction]:
        found: dict[int, Correction] = {}
        short = {n: text for n, text in enumerate(documents) if type(text) is str and len(text) < LEAST_TO_ADAPT}
        if short and not self.suggest and isinstance(self._decoder, Polyglot):
            for number, (chunk, edits) in zip(short, self._decoder.edits_of_each(list(short.values()))):
                edits, passages = self._accepted(chunk, edits), passages_within(chunk.passages, 0, chunk.end)
                found[number] = Correction(spliced(chunk.data, edits), edits, passages=passages)
        return [found.get(number) or self._correct(each) for number, each in enumerate(documents)]

    def _is_made(self, edit: Edit) -> bool:
        is_sure = edit.confidence is None or edit.confidence >= self.min_confidence
        return is_sure and not isinstance(edit, Suggestion)

    def _accepted(self, chunk: Chunk, found: list[Edit]) -> list[Edit]:
        edits = list(filter(self._is_made, found))
        if not (self._text.normalize or self._text.join_hyphens):
            return edits
        is_kept = is_verbatim(chunk.data, self._text.patterns)
        if self._text.normalize:
            edits = with_letters_expanded(chunk, edits, is_kept)
        if self._text.join_hyphens:
            edits = with_words_joined(chunk, edits, is_kept)
        return edits

    def _correct(self, noisy: Input, confidences: Array | None = None, tags: Sequence[Passage] = ()) -> Correction:
        pieces = list(self._stream([data := self._sliceable(noisy)], len(data), confidences, tags))
        corrected = concatenate([piece.corrected for piece in pieces])
        edits, passages = (
            [edit for piece in pieces for edit in piece.edits],
            joined(p for piece in pieces for p in piece.passages),
        )
        suggestions = [each for piece in pieces for each in piece.suggestions]
        return Correction(like(noisy, corrected), edits, passages=passages, suggestions=suggestions)

    def _stream(
        self, chunks: Iterable[Input], total: int | None, confidences: Array | None, tags: Sequence[Passage] = ()
    ) -> Iterator[Correction]:
        cut, done, reported = cut_into_chunks(chunks, self._chunk_size), 0, 0
        if self.suggest:
            cut = (replace(each, wants_suggestions=True) for each in cut)
        if tags:
            cut = (replace(each, tags=passages_within(tags, each.offset, each.offset + len(each.data))) for each in cut)
        if confidences is not None:
            cut = (replace(each, confidences=confidences[each.offset :][: len(each.data)]) for each in cut)
        with reporting(self.progress, total, "correcting") as advance:

            def report(furthest: int, amount: int) -> None:
                nonlocal reported
                advance(amount := min(amount, furthest - reported))
                reported += amount

            if self._text.rescorer and isinstance(self._decoder, Polyglot):  # a chunk then takes minutes
                cut = (replace(each, advance=partial(report, each.end)) for each in cut)
                decoded = self._decoder.edits(cut, self.n_jobs, in_turn=True)
            else:
                decoded = self._decoder.edits(cut, self.n_jobs)
            for chunk, found in decoded:
                edits, begin = [], done
                for edit in self._accepted(chunk, found):
                    if done <= edit.start < chunk.end:
                        edits.append(edit)
                        done = edit.end
                done = max(done, chunk.end)
                report(done, done)
                original = chunk.data[begin - chunk.offset : done - chunk.offset]
                others = (
                    [each for each in found if begin <= each.start < done and not self._is_made(each)]
                    if self.suggest
                    else []
                )
                passages = passages_within(chunk.passages, begin, done)
                yield Correction(spliced(original, edits, begin), edits, passages=passages, suggestions=others)


def correct(noisy: str, channel: Channel | None = None, **options: Any) -> Correction:
    """Repair text in any language that we know. The options are those of `Corrector`."""
    return (Corrector(channel=channel, **options) if channel or options else _default_corrector()).correct(noisy)


@cache
def _default_corrector() -> Corrector:
    return Corrector()


def _experience_of_chunk(earlier: Experiences, corrector: Corrector, chunk: Chunk) -> Experiences:
    assert not isinstance(corrector._decoder, PlainDecoder)
    return corrector._decoder.experience_of(chunk, earlier, corrector.n_jobs)


def _compiled(protect: Any) -> tuple[re.Pattern[str], ...]:
    if isinstance(protect, str | re.Pattern):
        protect = [protect]
    require(isinstance(protect, Iterable), f"protect must be regular expressions, not {type(protect).__name__}")
    given: Iterable[Any] = sorted(protect, key=str) if isinstance(protect, Set) else plain(protect)
    try:
        return tuple(map(re.compile, given))
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression: {error}") from None
