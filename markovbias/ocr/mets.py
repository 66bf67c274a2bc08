"""Correcting one file group of a METS workspace, such as OCR-D keeps, into a new group."""

import re
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from .. import __version__
from ..correction.corrector import Corrector
from ..runtime.errors import require
from ..runtime.files import write_bytes
from ..runtime.workers import Client
from .collection import CollectionSummary, correct_surveyed
from .documents import Document, detach, local_name, new_child
from .mirror import JOURNAL
from .survey import Survey

_HREF = "{http://www.w3.org/1999/xlink}href"


class Workspace:
    def __init__(self, path: Path) -> None:
        self.path = path / "mets.xml" if path.is_dir() else path
        self._data = self.path.read_bytes()
        self._document = Document(str(self.path), self._data)
        require(local_name(self._document.root) == "mets", f"{self.path} is not a METS file")
        self._groups = {
            each.get("USE") or each.get("ID", ""): each for each in self._all("fileGrp") if self._files(each)
        }

    @property
    def text_groups(self) -> list[str]:
        """Those that have a file which is no image."""
        kinds = {name: [each.get("MIMETYPE", "") for each in self._files(own)] for name, own in self._groups.items()}
        return [
            name for name, own in kinds.items() if not all(re.match("image/|application/pdf", kind) for kind in own)
        ]

    def correct(
        self, corrector: Corrector, group: str, new: str | None, encoding: str, force: bool, client: Client
    ) -> CollectionSummary:
        """The new group gets a folder of its name. A second run resumes or replaces it."""
        require(group in self._groups, f"{self.path} has no file group {group!r}; it has {', '.join(self.text_groups)}")
        new, folder = new or f"{group}-CORRECTED", self.path.parent.resolve()
        require(re.fullmatch(r"[A-Za-z][\w.-]*", new, re.ASCII), f"{new!r} cannot name a group; give --output-group")
        is_ours = new != group and (folder / new / JOURNAL).exists()
        require(new not in self._groups or is_ours, f"{self.path} already has a group {new}; give --output-group")

        survey, sources = Survey(), {}
        for place, file in enumerate(self._files(self._groups[group]), 1):
            href = unquote(next((each.get(_HREF, "") for each in file.iterchildren("{*}FLocat")), ""))
            path = (folder / href.removeprefix("file://")).resolve()
            if "://" in href.removeprefix("file://") or not path.is_relative_to(folder):
                survey.skip(href, "it is not a file in the workspace; fetch it first")
                continue
            name = PurePosixPath(href).name.replace(group, new, 1)
            name = name if name not in sources else f"{place}_{name}"
            sources[name] = file
            survey.add(path, name)
        require(survey.pages or survey.skipped, f"the group {group} holds no pages")
        names = self._identifiers(new, list(sources))

        def with_own_identifier(name: str, data: bytes) -> bytes:
            """OCR-D has a page's identifier agree with its file's."""
            old, own = (f'pcGtsId="{each}"'.encode() for each in (sources[name].get("ID"), names[name]))
            return data.replace(old, own, 1)

        summary = correct_surveyed(
            corrector, survey, folder / new, encoding, repr(names), force, client, with_own_identifier
        )
        if written := {page.name for page in summary.pages()}:
            self._enter(new, [(name, names[name], source) for name, source in sources.items() if name in written])
        return summary

    def _identifiers(self, group: str, names: list[str]) -> dict[str, str]:
        own = self._files(self._groups[group]) if group in self._groups else []
        taken = {each.get("ID") for each in self._document.root.iter("*")} - {each.get("ID") for each in own}
        numbered = (f"{group}_{number:04}" for number in count(1))
        return dict(zip(names, (each for each in numbered if each not in taken)))

    def _enter(self, name: str, files: list[tuple[str, str, Any]]) -> None:
        """Each new file has a name, an identifier and a source. It belongs to the page that its source does."""
        if name in self._groups:
            gone = {each.get("ID") for each in self._files(self._groups[name])}
            for pointer in self._all("fptr"):
                if pointer.get("FILEID") in gone:
                    detach(pointer)
            detach(self._groups[name])
        else:
            self._record()
        pages = {
            each.get("FILEID"): next(each.iterancestors("{*}div")) for each in self._all("area") + self._all("fptr")
        }
        group = new_child(self._all("fileSec")[0], "fileGrp", USE=name)
        for file_name, identifier, source in files:
            file = new_child(group, "file", ID=identifier, MIMETYPE=source.get("MIMETYPE", "application/xml"))
            new_child(file, "FLocat", LOCTYPE="OTHER", OTHERLOCTYPE="FILE").set(_HREF, f"{name}/{file_name}")
            if (page := pages.get(source.get("ID"))) is not None:
                at = sum(local_name(each) != "div" for each in page)
                new_child(page, "fptr", at=at, FILEID=identifier)
        require(self.path.read_bytes() == self._data, f"{self.path} changed during the run; run again")
        write_bytes(self._document.to_bytes(), self.path)

    def _record(self) -> None:
        for header in self._all("metsHdr")[:1]:
            roles = {
                "TYPE": "OTHER",
                "OTHERTYPE": "SOFTWARE",
                "ROLE": "OTHER",
                "OTHERROLE": "recognition/post-correction",
            }
            agent = new_child(header, "agent", None, len(header.findall("{*}agent")), **roles)
            new_child(agent, "name", f"markovbias v{__version__}")

    def _all(self, name: str) -> list[Any]:
        return list(self._document.root.iter(f"{{*}}{name}"))

    @staticmethod
    def _files(group: Any) -> list[Any]:
        return list(group.iterchildren("{*}file"))
