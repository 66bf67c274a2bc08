"""Pages as OCR engines export them: ALTO, hOCR, PAGE XML, Tesseract's TSV or plain text."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..correction.corrector import Corrector
from ..decoding.edits import Correction, Edit, apply_edits
from ..formats.recognition import MARKUP_EXTENSIONS, OTHER_HTML, OTHER_XML, PAGE_FORMATS
from ..formats.sources import Source, opened
from ..runtime.arrays import Array
from ..runtime.errors import require, require_choice
from ..runtime.files import PathLike, mode_of, write_bytes
from .digests import digest, text_digest
from .layout import HYPHENS, SOFT_HYPHEN, Layout, Place
lazy from ..correction.evaluation import edits_between
lazy from .alto import Alto
lazy from .documents import Document, local_name
lazy from .hocr import Hocr
lazy from .page_xml import PageXml
lazy from .tsv import Tsv

MAX_BYTES = 2**28
_BROKEN_WORD = re.compile(rf"(?<=[^\W\d_])[{HYPHENS}] *\r?\n *(?=[^\W\d_])|{SOFT_HYPHEN}\n?")


class Page:
    """`text` is what the corrector reads, and `confidences` has the engine's for each character, if it gave any.

    `tags` has the start, the end and the tag of each run of words whose language the markup names.
    """

    def __init__(
        self, path: PathLike | Source, encoding: str = "utf-8", *, data: bytes | None = None, format: str | None = None
    ) -> None:
        """The content tells the `format`: "alto", "hocr", "page", "tsv" or "text". XML names its own `encoding`.

        With `data`, no file is read, and `path` is only the page's name.
        """
        with opened(path, data) as source:
            self._mode = mode_of(source.name) if data is None else None
            self.format, self._data = page_format(source, format), source.read_bytes(MAX_BYTES)
        self._encoding = encoding
        self._layout = None if self.format == "text" else _layout_of(source.name, self._data, self.format, encoding)
        self.text = self._layout.text if self._layout else _decoded(source.name, self._data, encoding)
        self.confidences: Array | None = self._layout.confidences if self._layout else None
        self.tags = self._layout.tags if self._layout else []
        self._corrected: str | None = None

    def fingerprint(self) -> str:
        """A digest of the page as it was read, by which a list of edits knows it."""
        return digest(self._data) if self._layout else text_digest([self.text])

    def place(self, start: int, end: int) -> Place:
        """The `id` of the element in which `text[start:end]` begins, and its `box`: left, top, right and bottom."""
        return self._layout.place(start, end) if self._layout else Place()

    def possible(self, edits: Iterable[Edit]) -> list[Edit]:
        """Those of the edits that `apply` would make."""
        return self._layout.possible(edits) if self._layout else list(edits)

    def proposed(self, corrector: Corrector) -> Correction:
        """What `correct` would do. It uses the engine's confidences and the language tags, and skips verified words."""
        if not (layout := self._layout):
            return corrector.correct(self.text)
        result = corrector.keeping_hyphens().correct(self.text, self.confidences, tags=self.tags)
        edits, suggestions = (
            [edit for edit in own if not layout.is_verified(edit.start, edit.end)]
            for own in (result.edits, result.suggestions)
        )
        edits = layout.possible(edits)
        return replace(result, corrected=apply_edits(self.text, edits), edits=edits, suggestions=suggestions)

    def apply(self, edits: Iterable[Edit]) -> Correction:
        """Make edits to `text` on the page, once. Any that would take a word to another line are left out."""
        require(self._corrected is None, "this page has had its edits; read it again")
        made = self.possible(edits)
        corrected = apply_edits(self.text, made)
        if self._layout and corrected != self.text and (read := self._layout.apply(made)) != corrected:
            corrected, made = read, edits_between(self.text, read)  # a page has one space between words
        self._corrected = corrected
        return Correction(corrected, made)

    def correct(self, corrector: Corrector) -> Correction:
        """`apply` the edits that are `proposed`."""
        result = self.proposed(corrector)
        made = self.apply(result.edits)
        return replace(result, corrected=made.corrected, edits=made.edits)

    def to_bytes(self) -> bytes:
        """The page in the format and the encoding that it came in. With no edits, it is the very same bytes."""
        if self._corrected in (None, self.text):
            return self._data
        return self._layout.to_bytes() if self._layout else str(self._corrected).encode(self._encoding)

    def save(self, path: PathLike) -> None:
        """Write `to_bytes` to a file. A new one gets the page's permissions, and one named .gz is compressed."""
        write_bytes(self.to_bytes(), path, self._mode)


def page_format(source: Source, given: str | None = None) -> str:
    """Other XML or HTML is text with tags to leave alone, unless its name says that it was meant as a page."""
    if given:
        require_choice("the format", given, "text", *PAGE_FORMATS)
        return given
    if source.format in (OTHER_XML, OTHER_HTML) and source.extension in MARKUP_EXTENSIONS:
        return "hocr" if source.format == OTHER_HTML else "alto"  # the parser says what is wrong
    if source.format not in ("text", "table", "JSON", OTHER_XML, OTHER_HTML, *PAGE_FORMATS):
        raise source.refusal("text or an OCR engine's page")
    return source.format if source.format in PAGE_FORMATS else "text"


def read_page_text(path: PathLike | Source, encoding: str = "utf-8", format: str | None = None) -> str:
    """The words of any page, for measuring or learning from."""
    with opened(path) as source:
        if (format := page_format(source, format)) == "text":
            return source.text(encoding)
        return re.sub(f"{SOFT_HYPHEN}\n?", "", Page(source, encoding, format=format).text)


def with_whole_words(text: str) -> str:
    """A page may mark a broken word in its markup, where its truth has a hyphen or the whole word."""
    return _BROKEN_WORD.sub("", text)


def _decoded(name: str, data: bytes, encoding: str) -> str:
    with opened(name, data) as source:
        return "".join(source.chunks(encoding))


def _layout_of(name: str, data: bytes, format: str, encoding: str) -> Layout:
    if format == "tsv":
        return Tsv(name, _decoded(name, data, encoding), encoding)
    document = Document(name, data, format == "hocr", encoding)
    match local_name(document.root):
        case "alto":
            return Alto(document)
        case "PcGts":
            return PageXml(document)
        case "html" | "body" | "div":
            has_classes = document.root.xpath("boolean(//*[contains(@class, 'ocr')])")
            require(has_classes, f"{name} is HTML, but has no hOCR classes")
            return Hocr(document)
        case root:
            raise ValueError(f"{name} has the root element <{root}>, so it is not ALTO, hOCR or PAGE XML")
