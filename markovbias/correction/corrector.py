"""Searching a model and a channel together."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import numpy as np

from ..arrays import into_costs
from ..blocks import Progress, map_blocks, reporting
from ..errors import require, require_choice, require_count
from ..models.automaton import Automaton
from ..models.base import Model
from ..sequences import Input, read_symbols
from .channel import Channel
from .chapters import CHAPTER, chapters
from .edits import Correction, apply_edits, concatenate
from .plain import PlainDecoder
from .rules import CompiledRules
from .search import BeamSearch, Changes, Observed, Start
from .viterbi import ViterbiSearch

_DEFAULT_WIDTH = 64
_DEFAULT_THRESHOLD = 10.0


class Corrector:
    """Finds the clean sequence that best explains a noisy one."""

    def __init__(
        self,
        model: Model,
        channel: Channel,
        *,
        search: Literal["beam", "viterbi"] = "beam",
        beam_width: int | None = None,
        beam_threshold: float | None = None,
        start: Literal["root", "stationary"] = "root",
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        require(isinstance(model, Model), f"expected a fitted model or an automaton, not {type(model).__name__}")
        require(isinstance(channel, Channel), f"expected a Channel, not {type(channel).__name__}")
        require_choice("search", search, "beam", "viterbi")
        require_choice("start", start, "root", "stationary")
        self.model, self.channel, self.n_jobs, self.progress = model, channel, n_jobs, progress
        alphabet = model.alphabet_
        if channel._rules is None:
            self._rules = CompiledRules.uniform(channel._uniform_rate, alphabet)
        else:
            self._rules = CompiledRules.of(channel._rules, alphabet)
        initial = None
        if start == "stationary":
            automaton = model.to_automaton()
            states, probabilities = automaton._stationary_start()
            initial = Start(states, into_costs(probabilities))
        self._chapter_size = sys.maxsize if search == "viterbi" else CHAPTER
        self._search: Callable[[Observed, int | None], Changes]
        if search == "viterbi":
            self._search = ViterbiSearch(model.to_automaton(), self._rules, initial)
        else:
            if beam_threshold is None:
                beam_threshold = _DEFAULT_THRESHOLD if beam_width is None else math.inf
            self._search = BeamSearch(model, self._rules, beam_width or _DEFAULT_WIDTH, beam_threshold, initial)

    def correct(self, noisy: Input) -> Correction:
        """Correct one sequence."""
        pieces = list(self.correct_stream([noisy]))
        return Correction(concatenate([p.corrected for p in pieces]), [e for p in pieces for e in p.edits])

    def correct_stream(self, chunks: Iterable[Any]) -> Iterator[Correction]:
        decoder = PlainDecoder(self.model.alphabet_, self._rules.alphabet, self._search, self.n_jobs)
        done = 0
        for chapter in chapters(chunks, self._chapter_size):
            edits, begin = [], done
            for edit in decoder.edits(chapter):
                if done <= edit.start < chapter.end and edit.start >= chapter.start:
                    edits.append(edit)
                    done = edit.end
            done = max(done, chapter.end)
            yield Correction(apply_edits(chapter.data[begin - chapter.offset : done - chapter.offset], edits, begin), edits)
