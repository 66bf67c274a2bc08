"""Searching a model and a channel together."""

import math
import sys
from collections.abc import Iterable, Iterator, Sized
from typing import Literal

from ..arrays import into_costs
from ..blocks import Progress, map_blocks, reporting
from ..errors import require, require_choice, require_count
from ..models.automaton import Automaton, FiniteModel
from ..models.base import Model
from ..sequences import Input
from .channel import Channel
from .chapters import CHAPTER, chapters, like
from .edits import Correction, apply_edits, concatenate
from .plain import PlainDecoder
from .rules import CompiledRules
from .search import BeamSearch, Search, Start
from .viterbi import ViterbiSearch

_DEFAULT_WIDTH = 512  # the threshold does the pruning; this only bounds the worst case


class Corrector:
    """Finds the clean sequence that best explains a noisy one.

    Args:
        model: A fitted model, or an automaton, of clean sequences.
        channel: How the noise came about.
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
        channel: Channel,
        *,
        search: Literal["beam", "viterbi"] = "beam",
        beam_width: int | None = None,
        beam_threshold: float | None = None,
        merge: bool = True,
        start: Literal["root", "stationary"] = "root",
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        require(isinstance(model, Model), f"expected a fitted model or an automaton, not {type(model).__name__}")
        require(isinstance(channel, Channel), f"expected a Channel, not {type(channel).__name__}")
        require_choice("search", search, "beam", "viterbi")
        require_choice("start", start, "root", "stationary")
        if beam_width is not None:
            require_count("beam_width", beam_width, maximum=2**20)
        require(beam_threshold is None or beam_threshold > 0, f"beam_threshold must be positive: {beam_threshold!r}")
        self.model, self.channel, self.n_jobs, self.progress = model, channel, n_jobs, progress

        model = model._frozen()
        if channel._rules is None:
            rules = CompiledRules.uniform(channel._uniform_rate, model.alphabet_)
        else:
            rules = CompiledRules.of(channel._rules, model.alphabet_)
        initial = _stationary_start(model) if start == "stationary" else None
        decode: Search
        if search == "viterbi":
            decode = ViterbiSearch(_finite(model), rules, initial)
        else:
            if beam_threshold is None:
                beam_threshold = math.inf if beam_width else _default_threshold(model, rules)
            decode = BeamSearch(model, rules, beam_width or _DEFAULT_WIDTH, beam_threshold, initial, merge)
        self._decoder = PlainDecoder(model.alphabet_, rules.alphabet, decode)
        self._chapter_size = sys.maxsize if search == "viterbi" else CHAPTER

    def correct(self, noisy: Input) -> Correction:
        """Correct one sequence. The result has the type of the input."""
        return self._correct(noisy, self.n_jobs, self.progress)

    def correct_many(self, documents: Iterable[Input]) -> list[Correction]:
        """Correct each of several sequences."""
        require(not isinstance(documents, str | bytes), "expected several documents; use correct for one")
        documents, corrections = list(documents), []
        with reporting(self.progress, len(documents), "correcting") as advance:
            for correction in map_blocks(lambda document: self._correct(document, 1, False), documents, self.n_jobs):
                corrections.append(correction)
                advance(1)
        return corrections

    def correct_stream(self, chunks: Iterable[Input]) -> Iterator[Correction]:
        """Correct one sequence that arrives in chunks, and yield it in pieces. Offsets count from its start.

        How it is chunked makes no difference. The beam needs bounded memory; exact Viterbi holds the whole input.
        """
        return self._stream(chunks, self.n_jobs, self.progress, None)

    def _correct(self, noisy: Input, n_jobs: int | None, progress: Progress) -> Correction:
        pieces = list(self._stream([noisy], n_jobs, progress, len(noisy) if isinstance(noisy, Sized) else None))
        corrected = concatenate([piece.corrected for piece in pieces])
        return Correction(like(noisy, corrected), [edit for piece in pieces for edit in piece.edits])

    def _stream(
        self, chunks: Iterable[Input], n_jobs: int | None, progress: Progress, total: int | None
    ) -> Iterator[Correction]:
        done = 0
        with reporting(progress, total, "correcting") as advance:
            for chapter in chapters(chunks, self._chapter_size):
                edits, begin = [], done
                for edit in self._decoder.edits(chapter, n_jobs):
                    if done <= edit.start < chapter.end:
                        edits.append(edit)
                        done = edit.end
                done = max(done, chapter.end)
                advance(done - begin)
                original = chapter.data[begin - chapter.offset : done - chapter.offset]
                yield Correction(apply_edits(original, edits, begin), edits)


def _default_threshold(model: Model, rules: CompiledRules) -> float:
    """Enough for a typical edit to survive until the input bears it out. An automaton's outlook knows that sooner."""
    return max(rules.typical_edit_cost + 2.5, 8) + (0 if isinstance(model, Automaton) else 3.5)


def _finite(model: Model) -> FiniteModel:
    if not isinstance(model, FiniteModel):
        raise ValueError(
            f'a {type(model).__name__} has no finite states; pass its to_automaton(), or use search="beam"'
        )
    return model


def _stationary_start(model: Model) -> Start:
    if not isinstance(model, Automaton):
        raise ValueError('start="stationary" needs a VLMM or its automaton')
    return Start(model._table.offsets, into_costs(model.stationary_distribution()))
