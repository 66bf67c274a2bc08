"""Matching the pages of several folders by their names."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..correction.word_pairs import shared_start
from ..formats.sources import unpacked_name
from ..runtime.errors import require
from .survey import Survey

_SUFFIXES = re.compile(r"(?:\.(?:gt|true|truth|clean|ocr|noisy|fixed|page|alto))*(?:\.[^./]*)?\Z", re.IGNORECASE)


def pages_in(folder: str) -> dict[str, Path]:
    survey = Survey.of(Path(folder).resolve())
    require(not survey.skipped, f"in {folder}, {''.join(survey.skipped[:1])}")
    return {name: Path(folder, name) for name in survey.pages}


def paired(truth: str, others: Sequence[str]) -> dict[str, list[Path]]:
    """For each page of the truth, it and its page in each other folder. Those may have more."""
    folders = [truth, *others]
    listed = list(map(pages_in, folders))
    keyed = [_by_stem(folder, pages) for folder, pages in zip(folders, listed)]
    if any(keyed[0].keys().isdisjoint(own) for own in keyed):  # as where each name starts with that of its group
        keyed = list(map(_without_prefix, keyed))
    for folder, own in zip(folders, keyed):
        missing = [str(path) for key, path in keyed[0].items() if key not in own]
        require(not missing, f"{folder} has no page to match {', '.join(missing[:3])}; pages are paired by name")
    return {key: [own[key] for own in keyed] for key in keyed[0]}


def _by_stem(folder: str, pages: dict[str, Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for name, path in pages.items():
        other = found.setdefault(_SUFFIXES.sub("", unpacked_name(name)), path)
        require(other == path, f"{other} and {path} are the same page; keep one of them in {folder}")
    return found


def _without_prefix(pages: dict[str, Path]) -> dict[str, Path]:
    shared = re.match(r"(?:.*[_-](?=\d))?", min(pages)[: shared_start(list(pages))] + "0")
    assert shared
    return {key.removeprefix(shared[0]): path for key, path in pages.items()}
