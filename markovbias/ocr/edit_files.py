"""Edits as data: the JSONL that `correct` writes, and the decisions that a review saves."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..correction.decisions import Decision
from ..decoding.edits import Edit
from ..formats.sources import opened
from ..runtime.errors import require
from ..runtime.files import PathLike
from .changes import WordChange, position_after

DECISIONS_FORMAT, DECISIONS_VERSION = "markovbias decisions", 1
_TEXTS = "left", "before", "right", "proposed", "after"


def jsonl_rows(name: str, digest: str, changes: Iterable[WordChange]) -> Iterator[str]:
    """An object for each edit."""
    for change in changes:
        for edit in change.edits:
            line, column = position_after((change.line, change.column), change.before[: edit.start - change.start])
            place = {"line": line, "column": column, "file": name, "digest": digest}
            yield json.dumps(asdict(edit) | place | _word_fields(change)) + "\n"


def _word_fields(change: WordChange) -> dict[str, Any]:
    runners_up = [{"word": word, "confidence": confidence} for word, confidence in change.runners_up]
    words = {"word_before": change.before, "word_after": change.after, "left": change.left, "right": change.right}
    return {"id": change.id, "box": change.box} | words | {"runners_up": runners_up}


@dataclass
class PageEdits:
    digest: str
    listed: dict[tuple[int, int], Edit] = field(default_factory=dict)
    decided: dict[int, tuple[Decision, str]] = field(default_factory=dict)  # by start, with the file that has each

    def accepted(self) -> list[Edit]:
        """A decision overrides whatever is listed for its words."""
        spans = [(start, start + len(each.before), each) for start, (each, _) in self.decided.items()]
        is_decided = {at for start, end, _ in spans for at in range(start, end + 1)}
        kept = [edit for edit in self.listed.values() if not {edit.start, edit.end} <= is_decided]
        return kept + [_edit_of(start, each) for start, _, each in spans if each.after != each.before]


def _edit_of(start: int, decision: Decision) -> Edit:
    """A word that is deleted takes a space with it."""
    left, before, right, _, after, _ = decision
    before += " " * (not after and right.startswith(" ") and not left[-1:].strip())
    return Edit(start, start + len(before), before, after, None)


@dataclass
class EditFiles:
    """Several of either kind, checked against each other."""

    pages: dict[str, PageEdits] = field(default_factory=dict)
    reviewed: dict[str, int] = field(default_factory=dict)  # the characters under each review

    @staticmethod
    def read(paths: Iterable[PathLike], only_decisions: bool = False) -> EditFiles:
        files = EditFiles()
        for path in paths:
            require(not Path(path).is_dir(), f"{path} is a folder; name the pages first, and then the files of edits")
            with opened(path) as source:
                name, text = source.name, "".join(source.line_blocks()) if source.format in ("JSON", "text") else "?"
                require(text.strip() or source.extension == "jsonl", f"{name} is empty")
            if re.search(rf'"format"\s*:\s*"{DECISIONS_FORMAT}"', text):
                files._add_decisions(name, text)
                continue
            require(not only_decisions, f"{name} is not a file of decisions, such as the review page saves")
            for number, line in enumerate(text.split("\n"), 1):
                if line.strip():
                    files._add_row(f"{name}, line {number},", line)
        for name, page in files.pages.items():
            for (start, (one, first)), (following, (other, second)) in pairwise(sorted(page.decided.items())):
                require(start + len(one.before) <= following, _conflict(name, one, first, other, second))
        return files

    @property
    def decisions(self) -> list[Decision]:
        return [each for _, page in sorted(self.pages.items()) for _, (each, _) in sorted(page.decided.items())]

    def _page(self, name: str, digest: str, source: str) -> PageEdits:
        page = self.pages.setdefault(name, PageEdits(digest))
        require(page.digest == digest, f"{source} is for another version of {name} than the files before it")
        return page

    def _add_row(self, where: str, line: str) -> None:
        kinds = {"file": str, "digest": str, "start": int, "end": int, "before": str, "after": str}
        what = "an edit from `correct --format jsonl`, nor is the file one of decisions"
        row = _checked(_parsed(line, where, what), kinds, f"{where} is not {what}")
        is_accepted, span = row.get("accepted", True), (row["start"], row["end"])
        require(isinstance(is_accepted, bool), f'{where} has {is_accepted!r} for "accepted"; write true or false')
        require(0 <= span[0] == span[1] - len(row["before"]), f"{where} has offsets that do not fit its text")
        page, edit = self._page(row["file"], row["digest"], where), Edit(*span, row["before"], row["after"], None)
        if is_accepted:
            require(page.listed.setdefault(span, edit) == edit, f"{where} conflicts with an earlier edit")

    def _add_decisions(self, name: str, text: str) -> None:
        damaged = f"{name} is a damaged file of decisions; save it again from the review page"
        content = _checked(_parsed(text, name, "a whole file of decisions"), {"format": str, "version": int}, damaged)
        require(content["version"] == DECISIONS_VERSION, f"{name} was saved by a later version of markovbias")
        _checked(content, {"review": str, "characters": int, "files": dict, "decisions": list}, damaged)
        require(0 <= content["characters"] < 2**53, damaged)
        self.reviewed[content["review"]] = content["characters"]
        for each in content["decisions"]:
            _checked(each, {"file": str, "start": int, "readings": list} | dict.fromkeys(_TEXTS, str), damaged)
            require(isinstance(digest := content["files"].get(each["file"]), str) and each["start"] >= 0, damaged)
            require(all(map(_is_reading, each["readings"])), damaged)
            left, before, right, proposed, after = (each[key] for key in _TEXTS)
            decision = Decision(left, before, right, proposed, after, [(word, p) for word, p in each["readings"]])
            earlier, source = self._page(each["file"], digest, name).decided.setdefault(each["start"], (decision, name))
            is_same = (earlier.before, earlier.after) == (decision.before, decision.after)
            require(is_same, _conflict(each["file"], earlier, source, decision, name))


def _is_reading(found: object) -> bool:
    match found:
        case [str(), int() | float() as confidence]:
            return 0 <= confidence <= 1
    return False


def _conflict(page: str, one: Decision, first: str, other: Decision, second: str) -> str:
    readings = f"{first} makes {one.before!r} {one.after!r}, but {second} makes {other.before!r} {other.after!r}"
    return f"the decisions conflict in {page}, after {one.left[-20:]!r}: {readings}"


def _parsed(text: str, where: str, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{where} is not {what}: {error}") from None


def _checked(found: Any, kinds: dict[str, type], message: str) -> Any:
    require(isinstance(found, dict) and all(type(found.get(key)) is kind for key, kind in kinds.items()), message)
    return found
