"""Correcting a folder of pages into another."""

import heapq
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..correction.corrector import Corrector
from ..correction.experience import Experiences
from ..formats.sources import opened
from ..runtime.blocks import reporting
from ..runtime.errors import require
from ..runtime.files import PathLike, mode_of
from ..runtime.workers import Client
from .mirror import Mirror, PageRecord, digest, locked_mirror, read_journal
from .pages import MAX_BYTES, Page
from .survey import Survey

_CONTEXT = 25
_TOP = 20


@dataclass(frozen=True)
class CollectionSummary:
    n_pages: int
    n_edits: int
    commonest_edits: list[tuple[str, str, int]]  # before, after and count
    worst_pages: list[tuple[str, float]]  # name and estimated error rate
    skipped: list[str]  # why each unreadable page or folder was
    kept: list[str]  # the outputs that were not overwritten, being someone else's or edited since
    left_over: list[str]  # the outputs of earlier runs that have no readable page now
    n_ignored: int  # files that are hidden, or are no pages
    languages: dict[str | None, int]  # characters in each; those under None were left alone
    journal: Path
    _recipes: dict[str, str]

    def pages(self) -> Iterator[PageRecord]:
        """Each page's edits, read back one page at a time."""
        return _current(self.journal, self._recipes)


@dataclass(frozen=True)
class _Job:
    name: str
    recipe: str
    data: bytes


def correct_folder(
    corrector: Corrector,
    folder: PathLike,
    output: PathLike,
    *,
    encoding: str = "utf-8",
    settings: str = "",
    force: bool = False,
    client: Client = None,
) -> CollectionSummary:
    """Learn from every text, ALTO and hOCR file under `folder`, and write each one's correction under `output`.

    A run that was stopped goes on where it was. The pages are done again if any of them, the corrector or `settings`
    has changed. A file in `output` that we did not write, or that was edited since, is kept unless `force` is given.
    The workers of a Dask `client` are sent the pages, so they need not see either folder.
    """
    source, target = Path(folder).resolve(), Path(output).resolve()
    require(source.is_dir(), f"{folder} is not a folder")
    require(
        not target.is_relative_to(source) and not source.is_relative_to(target),
        f"the output folder {output} and the input folder {folder} must not lie inside one another",
    )
    survey = Survey.of(source, target)
    require(survey.pages or survey.skipped, f"{folder} holds no .txt, ALTO or hOCR files")
    # Each page is corrected with what all of them teach.
    shared = digest(repr([corrector.fingerprint(), encoding, settings, sorted(survey.pages.values())]).encode())
    recipes = {name: digest(f"{shared} {content}".encode()) for name, content in survey.pages.items()}
    with locked_mirror(target, (mode_of(source / name) or 0 for name in recipes)) as mirror:
        waiting = {name: recipe for name, recipe in recipes.items() if not mirror.is_done(name, recipe)}
        kept, written = [], set[str]()
        for record, data in _corrected_pages(corrector, source, target, survey, waiting, encoding, client):
            try:
                if mirror.write(record, data, mode_of(source / record.name), force):
                    written.add(record.name)
                else:
                    kept.append(record.name)
            except (IsADirectoryError, NotADirectoryError, FileExistsError, PermissionError) as error:
                survey.skip(record.name, f"its output cannot be written: {error.strerror}")
        finished = {name: recipe for name, recipe in recipes.items() if name in written or name not in waiting}
        mirror.compact(finished)
        return _summary(mirror, finished, survey, kept)


def _corrected_pages(
    corrector: Corrector,
    source: Path,
    target: Path,
    survey: Survey,
    waiting: dict[str, str],
    encoding: str,
    client: Client,
) -> Iterator[tuple[PageRecord, bytes]]:
    """The pages that cannot be corrected are added to the survey's skipped ones."""

    def read(name: str) -> bytes:
        with opened(source / name) as file:
            data = file.read_bytes(MAX_BYTES)
        require(digest(data) == survey.pages[name], "it changed during the run; run again")
        return data

    def texts() -> Iterator[str]:
        with reporting(corrector.progress, len(survey.pages), "learning") as advance:
            for name in survey.pages:
                with suppress(ValueError, OSError):  # it is named when its turn comes
                    yield Page(name, encoding, data=read(name)).text
                advance(1)

    def jobs() -> Iterator[_Job]:
        for name, recipe in waiting.items():
            try:
                place = (target / name).resolve()
                is_input = place in survey.places or not survey.places.isdisjoint(place.parents)
                require(not is_input, "its output is a link into the input folder")
                yield _Job(name, recipe, read(name))
            except (ValueError, OSError) as error:
                survey.skip(name, error)

    if not waiting:
        return
    with corrector.workers(client) as workers:
        correct = partial(_correct_page, corrector.experience_of(texts(), workers), encoding)
        with reporting(corrector.progress, len(waiting), "correcting") as advance:
            for name, result in workers(correct, jobs()):
                if isinstance(result, ValueError):
                    survey.skip(name, result)
                else:
                    yield result
                advance(1)


def _correct_page(
    collection: Experiences, encoding: str, corrector: Corrector, job: _Job
) -> tuple[str, tuple[PageRecord, bytes] | ValueError]:
    try:
        page = Page(job.name, encoding, data=job.data)
        result, data, text = page.correct(corrector.knowing(collection)), page.to_bytes(), page.text
    except ValueError as error:
        return job.name, ValueError(str(error))
    shown = [
        (text[max(e.start - _CONTEXT, 0) : e.start], e.before, e.after, text[e.end : e.end + _CONTEXT], e.confidence)
        for e in result.edits
    ]
    return job.name, (
        PageRecord(job.name, job.recipe, digest(data), len(text), shown, [*result.languages.items()]),
        data,
    )


def _current(journal: Path, recipes: dict[str, str]) -> Iterator[PageRecord]:
    return (record for record in read_journal(journal) if recipes.get(record.name) == record.recipe)


def _summary(mirror: Mirror, finished: dict[str, str], survey: Survey, kept: list[str]) -> CollectionSummary:
    edits, languages, rates = Counter[tuple[str, str]](), Counter[str | None](), {}
    for record in _current(mirror.journal, finished):
        edits.update((before, after) for _, before, after, _, _ in record.edits)
        languages.update(dict(record.languages))
        rates[record.name] = record.error_rate
    commonest = heapq.nsmallest(_TOP, [(*sides, count) for sides, count in edits.items()], lambda e: (-e[2], e))
    worst = heapq.nlargest(_TOP, sorted(rates.items()), key=lambda item: item[1])
    left_over = [name for name in mirror.names() if name not in finished and name not in kept]
    counts = len(rates), edits.total()
    return CollectionSummary(
        *counts,
        commonest,
        worst,
        sorted(survey.skipped),
        kept,
        left_over,
        survey.n_ignored,
        dict(languages.most_common()),
        mirror.journal,
        finished,
    )
