"""Giving each passage to the pipeline of its language."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..decoding.chunks import CHUNKS_AHEAD, Chunk, waves
from ..decoding.edits import Edit, Passage
from ..decoding.lattice import Lattice
from ..languages.catalogue import UNKNOWN
from ..runtime.blocks import Progress, map_blocks
from ..runtime.errors import require
from .excerpt import Excerpt
from .experience import Experiences
from .passages import LanguageChoice, passages_of, shares_of
from .pipeline import Pipeline
from .protection import is_verbatim

type Assembler = Callable[[str, Progress], Pipeline | None]
"""Gives a language's pipeline, or None if it is to be left alone."""


class Polyglot:
    """Pipelines are assembled when their language is first met. They are not pickled: a worker assembles its own."""

    def __init__(
        self,
        assemble: Assembler,
        choice: LanguageChoice,
        patterns: tuple[re.Pattern[str], ...],
        progress: Progress = False,
        collection: Experiences | None = None,
    ) -> None:
        self._assemble, self._choice, self._patterns, self._progress = assemble, choice, patterns, progress
        self.collection = collection or Experiences()
        self._pipelines: dict[str, Pipeline | None] = {}
        self._lock, self._informed = threading.Lock(), self

    def __reduce__(self) -> tuple[Any, ...]:
        return Polyglot, (self._assemble, self._choice, self._patterns, False, self.collection)

    def pipeline(self, language: str) -> Pipeline | None:
        with self._lock:
            if language not in self._pipelines:
                own = self._assemble(language, self._progress)
                self._pipelines[language] = own and replace(own, collection=self.collection[language])
            return self._pipelines[language]

    def knowing(self, collection: Experiences) -> Polyglot:
        """The latest is kept, since every page of a folder asks for the same one."""
        informed = self._informed
        if informed.collection is not collection:
            assemble = partial(_pipeline_of, self)
            self._informed = informed = Polyglot(assemble, self._choice, self._patterns, False, collection)
        return informed

    def edits(
        self, chunks: Iterable[Chunk], n_jobs: int | None, in_turn: bool = False
    ) -> Iterator[tuple[Chunk, list[Edit]]]:
        """Of one document. Each chunk learns from the waves before it.

        With `in_turn`, the threads share the work of one chunk at a time, and its progress is told on this one.
        """
        document = Experiences()
        for wave in waves(chunks):
            read = partial(self._read, document, n_jobs)
            for chunk, edits, learned in map_blocks(read, wave, 1 if in_turn else n_jobs, CHUNKS_AHEAD):
                document = document.after([learned])
                yield chunk, edits

    def edits_of_each(self, texts: Sequence[str]) -> list[tuple[Chunk, list[Edit]]]:
        """Of documents that are too short to adapt to. Those of one language go through each stage together."""
        chunks = [Chunk(text, 0, 0, len(text)) for text in texts]
        passages, excerpts = self._passages(chunks, Experiences()), defaultdict[str, dict[int, Excerpt]](dict)
        for number, chunk in enumerate(chunks):
            for language, excerpt in _excerpts(chunk, passages[number]).items():
                excerpts[language][number] = excerpt
        edits: list[list[Edit]] = [[] for _ in chunks]
        for language, own in excerpts.items():
            if pipeline := self.pipeline(language):
                for number, found in zip(own, pipeline.edits_of_each([each.chunk for each in own.values()])):
                    edits[number] += own[number].in_whole(found)
        return list(map(self._merged, chunks, passages, edits))

    def experience_of(self, chunk: Chunk, earlier: Experiences, n_jobs: int | None) -> Experiences:
        """What a chunk of a collection teaches, after the `earlier` ones."""
        return self._read(earlier, n_jobs, chunk, only_learns=True)[2]

    def readings(self, chunk: Chunk, n_jobs: int | None) -> Iterator[tuple[list[Edit], float]]:
        """They differ only in the passages of the main language."""
        if not (main := self._main_language(chunk)):
            return iter([([], 1.0)])
        pipeline, excerpt = main
        return ((list(excerpt.in_whole(edits)), p) for edits, p in pipeline.readings(excerpt.chunk, n_jobs))

    def lattice(self, chunk: Chunk, n_jobs: int | None) -> Lattice:
        """All of the text is read as its main language."""
        main = self._main_language(chunk if chunk.data.strip() else Chunk("a", 0, 0, 1))
        require(main, "the text is in no language that is known, so it has no lattice; say which with language=")
        assert main
        return main[0].lattice(chunk, n_jobs)

    def _main_language(self, chunk: Chunk) -> tuple[Pipeline, Excerpt] | None:
        excerpts = _excerpts(chunk, self._passages([chunk], Experiences())[0])
        by_length = sorted(excerpts, key=lambda language: -len(excerpts[language].chunk.data))
        return next(((own, excerpts[each]) for each in by_length if (own := self.pipeline(each))), None)

    def _read(
        self, earlier: Experiences, n_jobs: int | None, chunk: Chunk, only_learns: bool = False
    ) -> tuple[Chunk, list[Edit], Experiences]:
        passages, edits, learned, lengths = self._passages([chunk], earlier)[0], list[Edit](), {}, {}
        for language, excerpt in _excerpts(chunk, passages).items():
            lengths[language] = len(excerpt.chunk.data)
            if (pipeline := self.pipeline(language)) and only_learns:
                learned[language] = pipeline.experience_of(excerpt.chunk, earlier[language], n_jobs)
            elif pipeline:
                found, experience = pipeline.read(excerpt.chunk, earlier[language], n_jobs)
                edits += excerpt.in_whole(found)
                if not chunk.is_last:
                    learned[language] = experience()
        return *self._merged(chunk, passages, edits), Experiences(learned, lengths)

    def _passages(self, chunks: list[Chunk], earlier: Experiences) -> list[list[Passage]]:
        known = self._choice.expected, shares_of(self.collection.lengths), shares_of(earlier.lengths)
        expected = {code: max(shares.get(code, 0) for shares in known) for shares in known for code in shares}
        return passages_of(chunks, replace(self._choice, expected=expected))

    def _merged(self, chunk: Chunk, passages: list[Passage], edits: list[Edit]) -> tuple[Chunk, list[Edit]]:
        if len(passages) > 1:  # a span that is protected may have been cut in two
            is_kept, at = is_verbatim(chunk.data, self._patterns), chunk.offset
            edits = [edit for edit in edits if not is_kept[max(edit.start - at - 1, 0) : edit.end - at + 1].any()]
            edits.sort(key=lambda edit: (edit.start, edit.end))
        found = [each if self.pipeline(str(each.language)) else each._replace(language=None) for each in passages]
        return replace(chunk, passages=() if self._choice.among == (UNKNOWN,) else found), edits


def _pipeline_of(polyglot: Polyglot, language: str, progress: Progress) -> Pipeline | None:
    return polyglot.pipeline(language)


def _excerpts(chunk: Chunk, passages: list[Passage]) -> dict[str, Excerpt]:
    grouped = defaultdict[str, list[Passage]](list)
    for passage in passages:
        grouped[str(passage.language)].append(passage)
    return {language: Excerpt(chunk, own) for language, own in grouped.items()}
