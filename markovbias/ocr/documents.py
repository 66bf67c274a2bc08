"""Reading and writing XML and HTML. Nothing is ever fetched or expanded."""

import html.entities
import re
from typing import Any

from ..runtime.errors import import_extra, require

_NAMED_CHARACTER = re.compile(
    rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(\w{1,40};)", re.DOTALL
)
_DECLARATION = re.compile(rb"[\xef\xbb\xbf\xfe\xff]*\s*<\?xml")
_NAMES_ITS_ENCODING = re.compile(rb"\A(?:\xef\xbb\xbf|\xfe\xff|\xff\xfe)|<meta[^>]+charset", re.IGNORECASE)


class Document:
    """What declares itself XML must be well-formed, since a lenient parser would hide that a file is cut short."""

    def __init__(self, name: str, data: bytes, may_be_html: bool = False, encoding: str = "utf-8") -> None:
        self._etree = etree = import_extra("lxml.etree", "ocr")
        self._is_declared, self._method = bool(_DECLARATION.match(data[:200].replace(b"\0", b""))), "xml"
        parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False)
        try:
            self.root: Any = etree.fromstring(_NAMED_CHARACTER.sub(_by_number, data), parser)
        except etree.XMLSyntaxError as error:
            require(may_be_html and not self._is_declared, f"{name} is not well-formed XML: {error.msg}")
            self.root, self._method = self._as_html(name, data, encoding), "html"
        info = self.root.getroottree().docinfo
        has_entities = info.internalDTD is not None and info.internalDTD.entities()
        require(
            not has_entities and next(self.root.iter(etree.Entity), None) is None,
            f"{name} has entities of its own, which are not expanded; replace them by their text",
        )
        # Kept apart as text, the document type does not switch on the serialiser's own XHTML repairs.
        self._doctype, self.encoding = info.doctype or None, str(info.encoding or "UTF-8")
        info.clear()

    def _as_html(self, name: str, data: bytes, encoding: str) -> Any:
        given = None if _NAMES_ITS_ENCODING.search(data[:4096]) else encoding
        parser = self._etree.HTMLParser(encoding=given, no_network=True, default_doctype=False)
        root = self._etree.fromstring(data, parser)
        is_garbled = any("ENCODING" in error.type_name for error in parser.error_log)
        require(not is_garbled, f"{name} is not {given or 'in the encoding that it names'}; name it with --encoding")
        is_whole = root is not None and not any(error.level_name == "FATAL" for error in parser.error_log)
        require(is_whole, f"{name} cannot be read as HTML")
        return root

    def to_bytes(self) -> bytes:
        tree = self.root.getroottree()
        options = {"encoding": self.encoding, "doctype": self._doctype, "method": self._method}
        if self._method == "xml":
            options |= {"xml_declaration": self._is_declared, "standalone": tree.docinfo.standalone or None}
        data: bytes = self._etree.tostring(tree, **options)
        return data + b"\n" * (data.endswith(b">") and b"\0" not in data[:8])


def local_name(element: Any) -> str:
    """Empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def new_child(parent: Any, tag: str, text: str | None = None, at: int | None = None, **attributes: str) -> Any:
    """In the parent's namespace, and indented as its other children are."""
    child = parent.makeelement(parent.tag.removesuffix(local_name(parent)) + tag, attributes)
    child.text, at = text, len(parent) if at is None else at
    if len(parent) and not (parent.text or "").strip():
        child.tail = parent.text
        if at == len(parent):
            child.tail, parent[-1].tail = parent[-1].tail, child.tail
    parent.insert(at, child)
    return child


def detach(element: Any) -> None:
    """Remove an element. The text after it takes the place of the white space before it."""
    parent, previous = element.getparent(), element.getprevious()
    holder, place = (parent, "text") if previous is None else (previous, "tail")
    before = getattr(holder, place) or ""
    setattr(holder, place, (before if before.strip() else "") + (element.tail or ""))
    parent.remove(element)


def _by_number(match: re.Match[bytes]) -> bytes:
    """HTML's named characters are in a document type that must not be fetched."""
    text = match[1] and html.entities.html5.get(match[1].decode("latin-1"))
    return "".join(f"&#{ord(char)};" for char in text).encode() if text else match[0]
