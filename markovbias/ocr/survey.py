"""Accounting for every file in a folder of pages."""

from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from pathlib import Path

from ..formats.recognition import FOREIGN, MARKUP_EXTENSIONS, METS, PAGE_FORMATS
from ..formats.sources import extension, opened
from ..runtime.errors import require
from ..runtime.files import PathLike, mode_of
from .digests import digest
from .pages import MAX_BYTES


@dataclass
class Survey:
    pages: dict[str, str] = field(default_factory=dict)  # the digest of each one's content, by its name
    paths: dict[str, Path] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)  # why each was
    n_ignored: int = 0
    places: set[Path] = field(default_factory=set)  # where the folders and the files really are, past any links

    @staticmethod
    def of(folder: Path, output: Path | None = None) -> Survey:
        survey = Survey()
        survey._visit(folder, "", output, (), False)
        has_pdf = any(place.suffix.lower() == ".pdf" for place in survey.places)
        hint = f"; for a PDF, {FOREIGN['a PDF document']}" * has_pdf
        require(survey.pages or survey.skipped, f"{folder} holds no .txt, ALTO, hOCR, PAGE or TSV files{hint}")
        return survey

    @property
    def mode(self) -> int:
        """The permissions for whatever quotes the pages, and so must be as private as they are."""
        return reduce(and_, (mode_of(path) or 0 for path in self.paths.values()), 0o666) | 0o600

    def add(self, path: Path, name: str) -> None:
        """An engine's page is one under any name. Plain text is one only if its name says so."""
        self.places.add(path)
        is_named = extension(name) in ("txt", *MARKUP_EXTENSIONS)
        try:
            if path.is_file() or not path.exists():
                with opened(path) as source:
                    if source.format in PAGE_FORMATS or (is_named and source.format != METS):
                        self.pages[name], self.paths[name] = digest(source.read_bytes(MAX_BYTES)), path
                        return
        except (ValueError, OSError) as error:
            if is_named:
                self.skip(name, error)
                return
        self.n_ignored += 1

    def read(self, name: str) -> bytes:
        with opened(self.paths[name]) as file:
            data = file.read_bytes(MAX_BYTES)
        require(digest(data) == self.pages[name], "it changed during the run; run again")
        return data

    def require_safe_output(self, path: Path) -> None:
        place = path.resolve()
        is_input = place in self.places or not self.places.isdisjoint(place.parents)
        require(not is_input, "its output is a link into the input folder")

    def skip(self, name: str, error: Exception | str) -> None:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        self.skipped.append(reason if reason.startswith(name) else f"{name}: {reason}")

    def _visit(self, path: Path, name: str, output: Path | None, above: tuple[Path, ...], is_hidden: bool) -> None:
        try:
            if is_hidden and (path.is_symlink() or not path.is_dir()):
                self.n_ignored += 1
                return
            place = path.resolve(strict=True)
            is_output = output and (place.is_relative_to(output) or (name and output.is_relative_to(place)))
            if is_output or place in above:
                self.skip(name, "it is a link to the output folder, or to a folder above itself")
            elif place.is_dir():
                self.places.add(place)
                for child in sorted(place.iterdir()):
                    inner = f"{name}/{child.name}".removeprefix("/")
                    self._visit(child, inner, output, (*above, place), is_hidden or child.name.startswith("."))
            else:
                self.add(place, name)
        except (ValueError, OSError, RuntimeError) as error:  # a loop of links is a RuntimeError
            if not name:
                raise
            self.skip(name, error)


def separate_folders(folder: PathLike, output: PathLike) -> tuple[Path, Path]:
    source, target = Path(folder).resolve(), Path(output).resolve()
    require(source.is_dir(), f"{folder} is not a folder")
    require(
        not target.is_relative_to(source) and not source.is_relative_to(target),
        f"the output folder {output} and the input folder {folder} must not lie inside one another",
    )
    return source, target
