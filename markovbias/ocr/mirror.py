"""A folder of corrected pages, and the journal that says which of its files are ours and up to date.

Everything goes by content. A record is written before its page, so that a page is known as ours wherever a run stops.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

lazy from filelock import FileLock, Timeout

from ..formats.sources import opened
from ..runtime.files import TEMPORARY_SUFFIX, mode_of, write_bytes, writing
from .changes import WordChange
from .digests import digest
from .pages import MAX_BYTES

JOURNAL, LOCK = ".markovbias-journal.jsonl", ".markovbias-lock"
APPLIED = "applied"  # the recipe of a page that has the edits which someone chose


@dataclass(frozen=True)
class PageRecord:
    name: str
    recipe: str  # a digest of all that the output depends on: the page, its collection, the models and the options
    output: str  # a digest of what was written
    digest: str = ""  # the page's `fingerprint`
    n_characters: int = 0
    changes: Sequence[WordChange] = ()
    languages: Sequence[tuple[str | None, int]] = ()  # each with its characters; None was left alone
    is_blank: bool = False

    @property
    def edits(self) -> list[tuple[str, str, str, str, float | None]]:
        """What precedes each, its text before and after, what follows, and its confidence."""
        found = []
        for change in self.changes:
            line, offset = change.left + change.before + change.right, change.start - len(change.left)
            for edit in change.edits:
                left, right = line[: edit.start - offset], line[edit.end - offset :]
                found.append((left, edit.before, edit.after, right, edit.confidence))
        return found

    @property
    def error_rate(self) -> float:
        """The share of characters that were found to be wrong. Errors that were not found come on top."""
        found = sum(max(len(before), len(after)) * (confidence or 1) for _, before, after, _, confidence in self.edits)
        return found / max(self.n_characters, 1)


class Mirror:
    """`mode` is the journal's, which quotes the pages and so must be as private as they are."""

    def __init__(self, folder: Path, mode: int) -> None:
        self.folder, self.journal, self._mode = folder, folder / JOURNAL, mode
        self._written = defaultdict[str, set[tuple[str, str]]](set)
        for record in read_journal(self.journal):
            self._written[record.name].add((record.recipe, record.output))
        for stray in folder.rglob(f".*{TEMPORARY_SUFFIX}"):  # of a run that was killed
            stray.unlink()
        self.journal.touch(mode)
        self.journal.chmod(mode & (mode_of(self.journal) or mode))

    def names(self) -> list[str]:
        """Of the pages that any run has written."""
        return sorted(name for name in self._written if (self.folder / name).is_file())

    def is_done(self, name: str, recipe: str) -> bool:
        return (recipe, self._content(name)) in self._written.get(name, ())

    def write(self, record: PageRecord, data: bytes, mode: int | None, force: bool) -> bool:
        """Returns False, and writes nothing, if the file is someone else's, or has been edited or reviewed."""
        earlier = self._written.get(record.name, ())
        ours = {output for recipe, output in earlier if recipe != APPLIED or record.recipe == APPLIED}
        if (content := self._content(record.name)) not in {None, digest(b""), record.output, *ours} and not force:
            return False
        with self.journal.open("a", encoding="ascii") as log:
            log.write(_line(record))
        self._written[record.name].add((record.recipe, record.output))
        if content != record.output:
            (self.folder / record.name).parent.mkdir(parents=True, exist_ok=True)
            write_bytes(data, self.folder / record.name, mode)
        return True

    def compact(self, recipes: dict[str, str]) -> None:
        """Leave one record for each of these finished pages, and all records of the others."""

        def needed() -> Iterator[PageRecord]:
            seen = set()
            for record in read_journal(self.journal):
                if record.name not in recipes or (record.recipe == recipes[record.name] and record.name not in seen):
                    seen.add(record.name)
                    yield record

        with writing(self.journal) as stream:
            stream.writelines(_line(record).encode() for record in needed())

    def _content(self, name: str) -> str | None:
        try:
            with opened(self.folder / name) as source:
                return digest(source.read_bytes(2 * MAX_BYTES))
        except FileNotFoundError:
            return None
        except ValueError, OSError:
            return "unreadable"


@contextmanager
def locked_mirror(folder: Path, mode: int) -> Iterator[Mirror]:
    """The system lets go of the lock if the run is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise ValueError(f"another run is writing to {folder}; wait for it, or choose another folder") from None
    try:
        yield Mirror(folder, mode)
    finally:
        lock.release()


def read_journal(journal: Path) -> Iterator[PageRecord]:
    with suppress(FileNotFoundError), journal.open(encoding="ascii", errors="replace") as lines:
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):
                fields = json.loads(line)
                yield PageRecord(**fields | {"changes": list(map(WordChange.from_json, fields["changes"]))})


def _line(record: PageRecord) -> str:
    """Each record starts a line, in case the last run was cut off in the middle of one."""
    return "\n" + json.dumps(vars(record) | {"changes": [change.to_json() for change in record.changes]})
