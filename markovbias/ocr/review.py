"""The review: one HTML file with its data, style and script, which asks nothing of any server."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from ..runtime.display import printable
from .changes import MOST_RUNNERS_UP, WordChange
from .crops import Scans
from .digests import digest
from .edit_files import DECISIONS_FORMAT, DECISIONS_VERSION
from .mirror import PageRecord
from .pages import Page

_PARTS = "html", "css", "js"
_PICTURES_OF_A_CHANGE = 3
_OF_NO_READING = 0.7  # the chance that a word which only looks wrong is so


@dataclass
class Review:
    """Changes are grouped by their words before and after, so that one decision covers all their places."""

    title: str
    scans: Scans | None = None
    _pages: list[tuple[str, str]] = field(default_factory=list)
    _groups: defaultdict[tuple[str, str], list[tuple[int, WordChange, str | None]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    _n_characters: int = 0

    def add(self, record: PageRecord, page: Page | None) -> None:
        """The `page` is needed only for pictures."""
        for change in record.changes:
            own = self._groups[change.before, change.after]
            picture = None
            if self.scans and page and len(own) < _PICTURES_OF_A_CHANGE:
                picture = self.scans.crop(record.name, page.place(change.start, change.end))
            own.append((len(self._pages), change, picture))
        self._pages.append((record.name, record.digest))
        self._n_characters += record.n_characters

    @property
    def counts(self) -> tuple[int, int]:
        """Of the words, and of the decisions that cover them."""
        return sum(map(len, self._groups.values())), len(self._groups)

    def data(self) -> dict[str, Any]:
        """The groups come in order of how many of their places are likely to be wrong as they now read."""
        ranked = sorted(self._groups.values(), key=lambda own: -sum(_doubt(change) for _, change, _ in own))
        groups = list(map(_group, ranked))
        places = [(group["before"], group["after"], [place[:2] for place in group["places"]]) for group in groups]
        readings = [group["others"] for group in groups]
        return {
            "header": {"format": DECISIONS_FORMAT, "version": DECISIONS_VERSION},
            "review": digest(json.dumps([self._pages, places, readings]).encode()),
            "title": printable(self.title),
            "characters": self._n_characters,
            "pages": self._pages,
            "groups": groups,
        }

    def html(self) -> Iterator[str]:
        """It is all ASCII, and users' text is only ever data, which the script shows as text."""
        frame, style, script = (files(__package__).joinpath(f"review.{kind}").read_text("ascii") for kind in _PARTS)
        head, _, tail = frame.replace("%STYLE%", style).replace("%SCRIPT%", script).partition("%DATA%")
        yield head.replace("%SCRIPT_HASH%", base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
        yield json.dumps(self.data(), separators=(",", ":")).replace("<", "\\u003c")
        yield tail


def _doubt(change: WordChange) -> float:
    if change.edits:
        return 1 - (1 if change.confidence is None else change.confidence)
    return max((confidence for _, confidence in change.runners_up), default=_OF_NO_READING)


def _group(members: list[tuple[int, WordChange, str | None]]) -> dict[str, Any]:
    first, changes = members[0][1], [change for _, change, _ in members]
    return {
        "before": first.before,
        "after": first.after,
        "confidence": _mean(change.confidence for change in changes),
        "others": _runners_up(changes),
        "places": [[page, change.start, change.left, change.right, picture] for page, change, picture in members],
    }


def _runners_up(changes: list[WordChange]) -> list[tuple[str, float]]:
    offered = defaultdict[str, list[float]](list)
    for word, confidence in (each for change in changes for each in change.runners_up):
        offered[word].append(confidence)
    likeliest = sorted(offered, key=lambda word: -sum(offered[word]))[:MOST_RUNNERS_UP]
    return [(word, _mean(offered[word]) or 0) for word in likeliest]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(sum(known) / len(known), 3) if known else None
