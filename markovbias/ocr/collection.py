"""Correcting a folder of pages into another."""

import heapq
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..correction.corrector import Corrector
from ..correction.evidence import Experience
from ..runtime.blocks import reporting
from ..runtime.errors import require
from ..runtime.files import PathLike, replacing
from ..runtime.workers import Client
from .pages import MARKUP_EXTENSIONS, Page, read_page_bytes

JOURNAL = ".markovbias-journal.jsonl"
_CONTEXT = 25
_TOP = 20


@dataclass(frozen=True)
class PageRecord:
    name: str
    stamp: str  # of the input and the settings, so that a change to either has the page done again
    n_characters: int
    edits: list[tuple[str, str, str, str, float | None]]  # what precedes, before, after, what follows, confidence

    @property
    def error_rate(self) -> float:
        """The share of characters that were found to be wrong. Errors that were not found come on top."""
        found = sum(max(len(before), len(after)) * (confidence or 1) for _, before, after, _, confidence in self.edits)
        return found / max(self.n_characters, 1)


@dataclass(frozen=True)
class CollectionSummary:
    n_pages: int
    n_edits: int
    commonest_edits: list[tuple[str, str, int]]  # before, after and count
    worst_pages: list[tuple[str, float]]  # name and estimated error rate
    skipped: list[str]  # why each unreadable page was
    journal: Path
    _current: dict[str, str]

    def pages(self) -> Iterator[PageRecord]:
        """Each page's edits, read back one page at a time."""
        return _read_journal(self.journal, self._current)


def correct_folder(
    corrector: Corrector,
    folder: PathLike,
    output: PathLike,
    *,
    encoding: str = "utf-8",
    settings: str = "",
    client: Client = None,
) -> CollectionSummary:
    """Learn from every text, ALTO and hOCR file under `folder`, and write each one's correction under `output`.

    A run that was stopped goes on where it was. A page is done again if its file has changed, or if `settings` has:
    put there whatever tells this corrector from another. The workers of a Dask `client` are sent the pages, so they
    need not see either folder.
    """
    source, target = Path(folder).resolve(), Path(output).resolve()
    require(source.is_dir(), f"{folder} is not a folder")
    require(
        not target.is_relative_to(source) and not source.is_relative_to(target),
        f"the output folder {output} and the input folder {folder} must not lie inside one another",
    )
    stamps = {name: _stamp(source / name, settings) for name in _page_names(source)}
    require(stamps, f"{folder} holds no .txt, .xml or .hocr files")
    target.mkdir(parents=True, exist_ok=True)
    journal = target / JOURNAL
    done = {record.name for record in _read_journal(journal, stamps) if (target / record.name).is_file()}
    waiting, skipped = [name for name in stamps if name not in done], []

    def texts() -> Iterator[str]:
        with reporting(corrector.progress, len(stamps), "learning") as advance:
            for name in stamps:
                with suppress(ValueError, OSError):  # it is named when its turn comes
                    yield Page(source / name, encoding).text
                advance(1)

    def read(name: str) -> tuple[str, bytes] | str:
        try:
            require(not (target / name).resolve().is_relative_to(source), "its output is a link into the input folder")
            return name, read_page_bytes(source / name)
        except (ValueError, OSError) as error:
            return _reason(name, error)

    with corrector._workers(client) as workers, journal.open("a", encoding="ascii") as log:
        correct = partial(_correct_page, corrector._experience_of(texts() if waiting else [], workers), encoding)
        with reporting(corrector.progress, len(waiting), "correcting") as advance:
            for result in workers(correct, map(read, waiting)):
                if isinstance(result, str):
                    skipped.append(result)
                else:
                    record, data = result
                    (target / record.name).parent.mkdir(parents=True, exist_ok=True)
                    with replacing(target / record.name) as stream:
                        stream.write(data)
                    # Each record starts a line, in case the last run was cut off in the middle of one.
                    log.write("\n" + json.dumps(vars(record) | {"stamp": stamps[record.name]}))
                    log.flush()
                advance(1)
    return _summary(journal, stamps, skipped)


def _correct_page(
    collection: Experience, encoding: str, corrector: Corrector, file: tuple[str, bytes] | str
) -> tuple[PageRecord, bytes] | str:
    """A string, in or out, says why the page is skipped."""
    if isinstance(file, str):
        return file
    name, data = file
    try:
        page = Page(name, encoding, data=data)
        edits, data, text = page.correct(corrector._knowing(collection)).edits, page.to_bytes(), page.text
    except ValueError as error:
        return _reason(name, error)
    shown = [
        (text[max(e.start - _CONTEXT, 0) : e.start], e.before, e.after, text[e.end : e.end + _CONTEXT], e.confidence)
        for e in edits
    ]
    return PageRecord(name, "", len(text), shown), data


def _reason(name: str, error: Exception) -> str:
    return str(error) if name in str(error) else f"{name}: {error}"


def _page_names(folder: Path) -> list[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    extensions = {f".{extension}" for extension in ("txt", *MARKUP_EXTENSIONS)}
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return sorted(path.as_posix() for path in visible if path.suffix.lower() in extensions)


def _stamp(path: Path, settings: str) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {settings}"


def _read_journal(journal: Path, stamps: dict[str, str]) -> Iterator[PageRecord]:
    """The last record of each page, if it is still current."""

    def records() -> Iterator[tuple[int, PageRecord]]:
        with journal.open(encoding="ascii", errors="replace") as lines:
            for number, line in enumerate(lines):
                with suppress(ValueError, TypeError):
                    yield number, PageRecord(**json.loads(line))

    if journal.exists():
        last = {record.name: number for number, record in records()}
        yield from (
            each for number, each in records() if last[each.name] == number and stamps.get(each.name) == each.stamp
        )


def _summary(journal: Path, stamps: dict[str, str], skipped: list[str]) -> CollectionSummary:
    edits, rates = Counter[tuple[str, str]](), {}
    for record in _read_journal(journal, stamps):
        edits.update((before, after) for _, before, after, _, _ in record.edits)
        rates[record.name] = record.error_rate
    commonest = [(*sides, count) for sides, count in edits.most_common(_TOP)]
    worst = heapq.nlargest(_TOP, rates.items(), key=lambda item: item[1])
    return CollectionSummary(len(rates), edits.total(), commonest, worst, skipped, journal, stamps)
