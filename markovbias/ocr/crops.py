"""Cutting words from the scans."""

import base64
import io
import math
from collections import defaultdict
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

from ..formats.sources import unpacked_name
from ..runtime.errors import import_extra, require
from .layout import Place

_HEIGHT, _MOST_WIDTH, _QUALITY = 56, 640, 60  # pixels; small enough for a thousand in an e-mail
_MARGINS = 1.2, 0.25  # beside and above, in heights of the word
_KINDS = "TIFF", "PNG", "JPEG", "JPEG2000", "WEBP", "PPM", "BMP", "GIF"


class Scans:
    """A page's scan is the image in the folder that has the page's own stem, or else the name that the page gives."""

    def __init__(self, folder: Path, is_for_one_page: bool) -> None:
        self._images = import_extra("PIL.Image", "ocr")
        require(folder.exists(), f"there is no {folder}")
        readable = {suffix for suffix, kind in self._images.registered_extensions().items() if kind in _KINDS}
        self._folder, self._by_stem = folder, defaultdict[str, list[Path]](list)
        for path in sorted(folder.rglob("*")) if folder.is_dir() else [folder]:
            if path.suffix.lower() in readable:
                self._by_stem[path.stem].append(path)
        require(self._by_stem, f"{folder} holds no images")
        self._is_given = is_for_one_page and not folder.is_dir()
        self._opened = lru_cache(1)(self._open)
        self.missing: dict[str, str] = {}  # why each page has no pictures

    def crop(self, name: str, place: Place) -> str | None:
        """As the address of an image that holds its data."""
        if name in self.missing or not place.box:
            return None
        try:
            image = self._opened(self._path(name, place.sheet.image), place.sheet.number)
        except (OSError, ValueError, self._images.DecompressionBombError) as error:
            self.missing[name] = str(error)
            return None
        scale = image.width / place.sheet.width if place.sheet.width > 0 else 1
        left, top, right, bottom = (edge * scale for edge in place.box)
        beside, above = (margin * min(bottom - top, right - left) + 2 for margin in _MARGINS)
        box = (
            max(left - beside, 0),
            max(top - above, 0),
            min(right + beside, image.width),
            min(bottom + above, image.height),
        )
        if box[2] - box[0] < 1 or box[3] - box[1] < 1:
            return None
        cut = image.crop(tuple(map(math.floor, box)))
        cut.thumbnail((_MOST_WIDTH, _HEIGHT))
        cut.save(stream := io.BytesIO(), "WEBP", quality=_QUALITY)
        return "data:image/webp;base64," + base64.b64encode(stream.getvalue()).decode()

    def _path(self, name: str, named: str) -> Path:
        page = Path(unpacked_name(name))
        stems = page.stem, page.name.partition(".")[0], PureWindowsPath(named).stem
        found = next(filter(None, map(self._by_stem.get, stems)), [])
        if self._is_given:
            return self._folder
        found = [path for path in found if path.parent == self._folder / page.parent] or found
        require(found, f"no image is named like it{f', or {named}' * bool(named)}")
        require(len({path.parent for path in found}) == 1, "several folders have an image of its name")
        return found[0]

    def _open(self, path: Path, number: int) -> Any:
        with self._images.open(path) as image:
            if number < getattr(image, "n_frames", 1):
                image.seek(number)
            return (image.point(lambda level: level / 256) if image.mode.startswith("I;16") else image).convert("L")
