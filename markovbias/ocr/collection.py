"""Correcting a folder of pages into another."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..correction.corrector import Corrector
from ..correction.experience import Experiences
from ..runtime.blocks import reporting
from ..runtime.files import PathLike, mode_of
from ..runtime.workers import Client
from .changes import word_changes
from .digests import digest
from .mirror import Mirror, PageRecord, locked_mirror, read_journal
from .pages import Page
from .survey import Survey, separate_folders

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
    word_changes: list[tuple[str, str, int]]  # each change to whole words, commonest first
    blank: list[str]  # the pages in which no text was found
    journal: Path
    _recipes: dict[str, str]

    def pages(self) -> Iterator[PageRecord]:
        """Each page's edits, read back one page at a time."""
        return _current(self.journal, self._recipes)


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
    """Learn from every page under `folder`, and write each one's correction under `output`.

    A run that was stopped goes on where it was. The pages are done again if any of them, the corrector or `settings`
    has changed. A file in `output` that we did not write, or that was edited since, is kept unless `force` is given.
    The workers of a Dask `client` are sent the pages, so they need not see either folder.
    """
    source, target = separate_folders(folder, output)
    return correct_surveyed(corrector, Survey.of(source, target), target, encoding, settings, force, client)


def correct_surveyed(
    corrector: Corrector,
    survey: Survey,
    target: Path,
    encoding: str,
    settings: str,
    force: bool,
    client: Client,
    finish: Callable[[str, bytes], bytes] = lambda name, data: data,
) -> CollectionSummary:
    """`finish` has the last word on each page's content."""
    # Each page is corrected with what all of them teach.
    shared = digest(repr([corrector.fingerprint(), encoding, settings, sorted(survey.pages.values())]).encode())
    recipes = {name: digest(f"{shared} {content}".encode()) for name, content in survey.pages.items()}
    with locked_mirror(target, survey.mode) as mirror:
        waiting = [name for name, recipe in recipes.items() if not mirror.is_done(name, recipe)]
        kept, undone = [], set(waiting)
        for found, data in corrected_pages(corrector, survey, waiting, encoding, client):
            name, edited = found.name, [change for change in found.changes if change.edits]
            data = finish(name, data)
            record = replace(found, recipe=recipes[name], output=digest(data), changes=edited)
            try:
                survey.require_safe_output(target / name)
                if mirror.write(record, data, mode_of(survey.paths[name]), force):
                    undone.remove(name)
                else:
                    kept.append(name)
            except ValueError as error:
                survey.skip(name, error)
            except (IsADirectoryError, NotADirectoryError, FileExistsError, PermissionError) as error:
                survey.skip(name, f"its output cannot be written: {error.strerror}")
        finished = {name: recipe for name, recipe in recipes.items() if name not in undone}
        mirror.compact(finished)
        return _summary(mirror, finished, survey, kept)


def corrected_pages(
    corrector: Corrector, survey: Survey, names: Sequence[str], encoding: str, client: Client
) -> Iterator[tuple[PageRecord, bytes]]:
    """Of these pages, after learning from all. Any that cannot be corrected are added to the survey's skipped ones."""

    def texts() -> Iterator[str]:
        with reporting(corrector.progress, len(survey.pages), "learning") as advance:
            for name in survey.pages:
                with suppress(ValueError, OSError):  # it is named when its turn comes
                    yield Page(name, encoding, data=survey.read(name)).text
                advance(1)

    def jobs() -> Iterator[tuple[str, bytes]]:
        for name in names:
            try:
                yield name, survey.read(name)
            except (ValueError, OSError) as error:
                survey.skip(name, error)

    if not names:
        return
    with corrector.workers(client) as workers:
        correct = partial(_correct_page, corrector.experience_of(texts(), workers), encoding)
        with reporting(corrector.progress, len(names), "correcting") as advance:
            for name, result in workers(correct, jobs()):
                if isinstance(result, ValueError):
                    survey.skip(name, result)
                else:
                    yield result
                advance(1)


def page_record(name: str, page: Page, corrector: Corrector) -> PageRecord:
    """Of the edits that are proposed. It has no recipe or output yet."""
    result, is_blank = page.proposed(corrector), not page.text.strip()
    changes, languages = list(word_changes(page.text, result, page.place)), [*result.languages.items()]
    return PageRecord(name, "", "", page.fingerprint(), len(page.text), changes, languages, is_blank)


def _correct_page(
    collection: Experiences, encoding: str, corrector: Corrector, job: tuple[str, bytes]
) -> tuple[str, tuple[PageRecord, bytes] | ValueError]:
    name, data = job
    try:
        record = page_record(name, page := Page(name, encoding, data=data), corrector.knowing(collection))
        page.apply(edit for change in record.changes for edit in change.edits)
        return name, (record, page.to_bytes())
    except ValueError as error:
        return name, ValueError(str(error))


def _current(journal: Path, recipes: dict[str, str]) -> Iterator[PageRecord]:
    return (record for record in read_journal(journal) if recipes.get(record.name) == record.recipe)


def _summary(mirror: Mirror, finished: dict[str, str], survey: Survey, kept: list[str]) -> CollectionSummary:
    edits, languages, rates = Counter[tuple[str, str]](), Counter[str | None](), {}
    words, blank = Counter[tuple[str, str]](), list[str]()
    for record in _current(mirror.journal, finished):
        edits.update((before, after) for _, before, after, _, _ in record.edits)
        languages.update(dict(record.languages))
        words.update((change.before, change.after) for change in record.changes)
        rates[record.name] = record.error_rate
        blank += [record.name] * record.is_blank
    worst = heapq.nlargest(_TOP, sorted(rates.items()), key=lambda item: item[1])
    left_over = [name for name in mirror.names() if name not in finished and name not in kept]
    counts = len(rates), edits.total()
    return CollectionSummary(
        *counts,
        _commonest_first(edits)[:_TOP],
        worst,
        sorted(survey.skipped),
        kept,
        left_over,
        survey.n_ignored,
        dict(languages.most_common()),
        _commonest_first(words),
        sorted(blank),
        mirror.journal,
        finished,
    )


def _commonest_first(changes: Counter[tuple[str, str]]) -> list[tuple[str, str, int]]:
    return sorted(((*sides, count) for sides, count in changes.items()), key=lambda each: (-each[2], each))
