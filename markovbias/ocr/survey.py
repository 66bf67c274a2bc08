"""Accounting for every file in a folder of pages."""

from dataclasses import dataclass, field
from pathlib import Path

from ..formats.recognition import MARKUP_EXTENSIONS
from ..formats.sources import extension, opened
from .mirror import digest
from .pages import MARKUP, MAX_BYTES


@dataclass
class Survey:
    pages: dict[str, str] = field(default_factory=dict)  # the digest of each one's content, by its name
    skipped: list[str] = field(default_factory=list)  # why each was
    n_ignored: int = 0
    places: set[Path] = field(default_factory=set)  # where the folders and the files really are, past any links

    @staticmethod
    def of(folder: Path, output: Path) -> Survey:
        survey = Survey()
        survey._visit(folder, "", output, (), False)
        return survey

    def skip(self, name: str, error: Exception | str) -> None:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        self.skipped.append(reason if reason.startswith(name) else f"{name}: {reason}")

    def _visit(self, path: Path, name: str, output: Path, above: tuple[Path, ...], is_hidden: bool) -> None:
        try:
            if is_hidden and (path.is_symlink() or not path.is_dir()):
                self.n_ignored += 1
                return
            place = path.resolve(strict=True)
            if place.is_relative_to(output) or place in above or (name and output.is_relative_to(place)):
                self.skip(name, "it is a link to the output folder, or to a folder above itself")
            elif place.is_dir():
                self.places.add(place)
                for child in sorted(place.iterdir()):
                    inner = f"{name}/{child.name}".removeprefix("/")
                    self._visit(child, inner, output, (*above, place), is_hidden or child.name.startswith("."))
            else:
                self.places.add(place)
                self._read(place, name)
        except (ValueError, OSError, RuntimeError) as error:  # a loop of links is a RuntimeError
            if not name:
                raise
            self.skip(name, error)

    def _read(self, path: Path, name: str) -> None:
        """ALTO and hOCR are pages under any name. Plain text is one only if its name says so."""
        is_named = extension(name) in ("txt", *MARKUP_EXTENSIONS)
        if path.is_file():
            try:
                with opened(path) as source:
                    if is_named or source.format in MARKUP:
                        self.pages[name] = digest(source.read_bytes(MAX_BYTES))
                        return
            except ValueError, OSError:
                if is_named:
                    raise
        self.n_ignored += 1
