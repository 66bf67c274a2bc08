"""Pages as OCR engines export them: ALTO, hOCR or plain text."""

import html.entities
import io
import re
from collections.abc import Iterable
from dataclasses import replace

from ..correction.corrector import Corrector
from ..decoding.edits import Correction, Edit, apply_edits
from ..formats.recognition import MARKUP_EXTENSIONS, OTHER_HTML, OTHER_XML
from ..formats.sources import Source, opened
from ..runtime.arrays import Array
from ..runtime.errors import import_extra, require, require_choice
from ..runtime.files import PathLike, mode_of, write_bytes
from .alto import Alto
from .hocr import Hocr
from .layout import SOFT_HYPHEN, Layout

MARKUP = ("alto", "hocr")
MAX_BYTES = 2**28
_NAMED_CHARACTER = re.compile(
    rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(\w{1,40};)", re.DOTALL
)


class Page:
    """`text` is what the corrector reads, and `confidences` has the engine's for each character, if it gave any.

    `tags` has the start, the end and the tag of each run of words whose language the markup names.
    """

    def __init__(
        self, path: PathLike | Source, encoding: str = "utf-8", *, data: bytes | None = None, format: str | None = None
    ) -> None:
        """The content tells the `format`: "alto", "hocr" or "text". Only plain text needs an `encoding`.

        With `data`, no file is read, and `path` is only the page's name.
        """
        with opened(path, data) as source:
            self._mode = mode_of(source.name) if data is None else None
            is_markup, data = page_format(source, format) in MARKUP, source.read_bytes(MAX_BYTES)
        self._layout = _parse(source.name, data) if is_markup else None
        self._encoding, self._doctype = encoding, None
        if self._layout:  # kept apart as text, it does not switch on the serialiser's own XHTML repairs
            info = self._layout.root.getroottree().docinfo
            self._doctype = info.doctype or None
            info.clear()
        self.text = (
            self._layout.text if self._layout else "".join(Source(source.name, io.BytesIO(data)).chunks(encoding))
        )
        self.confidences: Array | None = self._layout.confidences if self._layout else None
        self.tags = self._layout.tags if self._layout else []
        self._corrected: str | None = None

    def apply(self, edits: Iterable[Edit]) -> Correction:
        """Make edits to `text` on the page, once. Any that would take a word to another line are left out."""
        require(self._corrected is None, "this page has had its edits; read it again")
        made = self._layout.apply(edits) if self._layout else list(edits)
        self._corrected = apply_edits(self.text, made)
        return Correction(self._corrected, made)

    def correct(self, corrector: Corrector) -> Correction:
        """Correct `text` with the engine's confidences and the page's language tags, and `apply` the edits."""
        if self._layout is not None:  # a broken word has a box on each line
            corrector = corrector.keeping_hyphens()
        result = corrector.correct(self.text, self.confidences, tags=self.tags)
        return replace(self.apply(result.edits), passages=result.passages)

    def to_bytes(self) -> bytes:
        """The page in the format and the encoding that it came in."""
        if self._layout is None:
            return (self.text if self._corrected is None else self._corrected).encode(self._encoding)
        tree = self._layout.root.getroottree()
        options = {"encoding": tree.docinfo.encoding or "UTF-8", "standalone": tree.docinfo.standalone or None}
        data: bytes = import_extra("lxml.etree", "ocr").tostring(
            tree, xml_declaration=True, doctype=self._doctype, **options
        )
        return data + b"\n" * data.endswith(b">")

    def save(self, path: PathLike) -> None:
        """Write `to_bytes` to a file. A new one gets the page's permissions, and one named .gz is compressed."""
        write_bytes(self.to_bytes(), path, self._mode)


def page_format(source: Source, given: str | None = None) -> str:
    """Other XML or HTML is text with tags to leave alone, unless its name says that it was meant as a page."""
    if given:
        require_choice("the format", given, "text", *MARKUP)
        return given
    if source.format in (OTHER_XML, OTHER_HTML):
        return "alto" if source.extension in MARKUP_EXTENSIONS else "text"  # the parser says what is wrong
    if source.format not in ("text", "table", "JSON", *MARKUP):
        raise source.refusal("text, ALTO or hOCR")
    return source.format if source.format in MARKUP else "text"


def read_page_text(path: PathLike | Source, encoding: str = "utf-8", format: str | None = None) -> str:
    """The words of any page, for measuring or learning from."""
    with opened(path) as source:
        if (format := page_format(source, format)) == "text":
            return source.text(encoding)
        return Page(source, format=format).text.replace(f"{SOFT_HYPHEN}\n", "").replace(SOFT_HYPHEN, "")


def _parse(path: PathLike, data: bytes) -> Layout:
    etree = import_extra("lxml.etree", "ocr")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False)
    try:
        root = etree.fromstring(_NAMED_CHARACTER.sub(_by_number, data), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"{path} is not well-formed XML: {error.msg}") from None
    declared = root.getroottree().docinfo.internalDTD
    has_entities = (declared is not None and declared.entities()) or next(root.iter(etree.Entity), None) is not None
    require(not has_entities, f"{path} has entities of its own, which are not expanded; replace them by their text")
    name = etree.QName(root).localname
    require(name in ("alto", "html"), f"{path} has the root element <{name}>, so it is neither ALTO nor hOCR")
    if name == "alto":
        return Alto(root)
    require(root.xpath("boolean(//*[contains(@class, 'ocr')])"), f"{path} is HTML, but has no hOCR classes")
    return Hocr(root)


def _by_number(match: re.Match[bytes]) -> bytes:
    """HTML's named characters are in a document type that must not be fetched."""
    text = match[1] and html.entities.html5.get(match[1].decode("latin-1"))
    return "".join(f"&#{ord(char)};" for char in text).encode() if text else match[0]
