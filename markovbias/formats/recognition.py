"""Telling a file's format from its first bytes. The content has to parse as the format; the name only breaks ties."""

import csv
import re
from typing import Literal

from .residues import looks_like_residues

type Format = str
"""One of `READABLE`, or a key of `FOREIGN`."""
PAGE_FORMATS = ("alto", "hocr", "page", "tsv")
READABLE = ("text", "fasta", "fastq", "table", *PAGE_FORMATS, "arpa", "model")

_SCAN = "run an OCR engine such as Tesseract on it, and pass the text, ALTO or hOCR"
_TO_PDF_TEXT = "extract its text with `pdftotext FILE.pdf` if it is searchable, or else run an OCR engine on it"
_TO_FASTA = "convert it to FASTA"
_TO_CSV = "export it as CSV"
_TO_TEXT = "save it as plain text"

# Each format's name, what to do with such a file, and how it starts.
_BINARY = {
    "a PDF document": (_TO_PDF_TEXT, rb"%PDF-\d"),
    "a PNG image": (_SCAN, rb"\x89PNG\r\n"),
    "a JPEG image": (_SCAN, rb"\xff\xd8\xff|\0\0\0\x0cjP  "),
    "a TIFF image": (_SCAN, rb"II[*+]\0|MM\0[*+]"),
    "a GIF image": (_SCAN, rb"GIF8[79]a.{0,7}[\0-\x08\x80-\xff]"),
    "a WebP image": (_SCAN, rb"RIFF.{4}WEBP"),
    "a DjVu document": ("extract its text, as with djvutxt", rb"AT&TFORM"),
    "a Word document (DOCX)": (_TO_TEXT, rb"PK\x03\x04.*?word/(?:document|_rels)"),
    "an Excel workbook (XLSX)": (_TO_CSV, rb"PK\x03\x04.*?xl/(?:workbook|worksheets|_rels)"),
    "an OpenDocument file": ("save it as plain text or CSV", rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis"),
    "an EPUB book": (_TO_TEXT, rb"PK\x03\x04.{26}mimetypeapplication/epub"),
    "model": ("", rb"PK\x03\x04.{26}(?:array\d+|header)\.npy"),
    "a ZIP archive": ("unpack it", rb"PK\x03\x04"),
    "a tar archive": ("unpack it", rb".{257}ustar[ \0]"),
    "compressed with Zstandard": ("unpack it with zstd -d", rb"\x28\xb5\x2f\xfd"),
    "a Word or Excel 97 file": ("save it as plain text or CSV", rb"\xd0\xcf\x11\xe0"),
    "an RTF document": (_TO_TEXT, rb"\{\\rtf\d"),
    "a BAM or CRAM alignment": ("convert it with samtools fastq", rb"BAM\x01|CRAM[\x01-\x04]"),
    "a Parquet table": (_TO_CSV, rb"PAR1\x15"),
    "an SQLite database": (_TO_CSV, rb"SQLite format 3\0"),
    "a NumPy array": ("load it in Python, and pass the array", rb"\x93NUMPY"),
    "a binary KenLM model": ("pass the ARPA file that it was built from", rb"mmap lm "),
}
_TEXTUAL = {
    "IRSTLM's intermediate ARPA": ("convert it with compile-lm --text=yes", r"[iq]ARPA\b.*\n(?:.*\n){0,9}?\\data\\"),
    "a Stockholm alignment": (_TO_FASTA, r"# STOCKHOLM \d"),
    "a Clustal alignment": (_TO_FASTA, r"(?:CLUSTAL|MUSCLE) .*alignment"),
    "a NEXUS file": (_TO_FASTA, r"(?i)#NEXUS\s"),
    "a PHYLIP alignment": (
        _TO_FASTA,
        r"\d+ +\d+ *\n.{1,30}?(?:[A-Z?-]{10}[A-Z? -]*|[ACGTUacgtun?-]{8}[ACGTUacgtun? -]*)\n",
    ),
    "a GenBank record": (_TO_FASTA, r"LOCUS {2,}\S+ +\d+ (?:bp|aa)"),
    "an EMBL or UniProt record": (_TO_FASTA, r"ID   \S.*\n(?:XX|AC   )"),
    "a SAM alignment": ("convert it with samtools fastq", r"@(?:HD\tVN|SQ\tSN):"),
    "a VCF file": ("pass the sequences as FASTA", r"##fileformat=VCF"),
    "a PIR file": (_TO_FASTA, r">(?:P1|F1|D[LC]|R[LC]);\S+\n.*\n[A-Z -]{10}"),
    "a dot-bracket file": (_TO_FASTA, r">.*\n[ACGUTacgut]+\n[.()]{4,}"),
    "JSON": ("export it as CSV or plain text", r'(?:\[\s*)?\{\s*"[^"\n]{1,80}"\s*:\s*[\[{"\dtfn-]|\[\s*\[\s*["\d]'),
    "a GFF annotation": ("pass the sequences as FASTA", r"##gff-version"),
    "tsv": ("", r'(?i)(?:.*\n){0,4}?(?=.*(?:^|[\t,;"])page_num["\t,;\n])(?=.*[\t,;"]block_num["\t,;\n])'),
}
METS = "a METS file"
_BY_ROOT = {
    "mets": (METS, "pass the pages that it lists, or correct one group of them with --file-group"),
    "log": ("an XES event log", _TO_CSV),
    "tei": ("a TEI document", _TO_TEXT),
}
OTHER_XML, OTHER_HTML = "XML, but not ALTO, hOCR or PAGE XML", "HTML with no hOCR classes"
FOREIGN = {name: advice for name, (advice, _) in (_BINARY | _TEXTUAL).items() if advice} | dict(_BY_ROOT.values())
FOREIGN |= {OTHER_XML: "extract its text", OTHER_HTML: "extract its text"}
"""What to do with a file in each format that is known but cannot be used."""

MARKUP_EXTENSIONS = ("xml", "alto", "hocr", "html", "htm", "xhtml")
_FASTA_EXTENSIONS = ("fa", "fas", "fasta", "fsa", "fna", "ffn", "faa")
_ROOT = re.compile(
    r"(?:(?><\?.*?\?>|<!--.*?-->|<!(?i:doctype)(?:[^>\[]|\[.*?\])*>)\s*)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]", re.S
)
_HOCR_CLASS = re.compile(r"""class\s*=\s*["']?[\w\s-]{0,100}\bocrx?_(?:page|carea|par|line|word)""")
_ARPA = re.compile(r"^[ \t]*\\data\\\s*\n\s*ngram\s+\d+\s*=\s*\d", re.M)
_FASTQ = re.compile(r"@.*\n([A-Za-z.*\n-]*)(?:\n\+.*\n(.*)|\Z)")
_FASTA_COMMENTS = re.compile(r"(?:[;#].*\n\s*)*")
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w:./()%#-]*(?: [\w:./()%#-]+){0,3})?")


def recognise(head: bytes, extension: str, is_whole: bool) -> Format:
    """`head` is the start of a file, or all of it."""
    if found := next((name for name, (_, start) in _BINARY.items() if re.match(start, head, re.S)), None):
        return found
    # Every format is marked by ASCII, which shows in any encoding once the byte order mark and the NULs are gone.
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").decode("latin-1")
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip()
    if found := next((name for name, (_, start) in _TEXTUAL.items() if re.match(start, text)), None):
        return found
    if text.startswith("<") and (found := _markup(text, extension)):
        return found
    if _ARPA.search(text) or (extension == "arpa" and "\\data\\" in text):
        return "arpa"
    return _residues(text, extension, is_whole) or (
        "table" if extension in ("csv", "tsv") or _is_table(text) else "text"
    )


def _markup(text: str, extension: str) -> Format | None:
    root = match[1].lower() if (match := _ROOT.match(text)) else None
    if root in ("alto", "pcgts"):
        return "alto" if root == "alto" else "page"
    if root in ("html", "head", "meta", "title", "body", "div") and _HOCR_CLASS.search(text):
        return "hocr"
    if root == "html":
        return "hocr" if extension == "hocr" or "ocr-system" in text else OTHER_HTML
    is_xml = text.startswith("<?xml") or extension in MARKUP_EXTENSIONS
    if root in _BY_ROOT and (is_xml or re.search("xmlns|xes", text[:1000])):
        return _BY_ROOT[root][0]
    return OTHER_XML if is_xml else None


def _residues(text: str, extension: str, is_whole: bool) -> Literal["fasta", "fastq"] | None:
    if text.startswith("@"):
        read = _FASTQ.match(text)
        parses = read and (not is_whole if read[2] is None else len(read[2]) <= len(read[1]) and " " not in read[2])
        return "fastq" if parses or extension in ("fq", "fastq") else None
    lines = _FASTA_COMMENTS.sub("", text, 1).split("\n")
    # A sequence that is pasted from a database keeps its positions.
    residues = [line.strip(" \t0123456789") for line in lines if line.strip() and not re.match("(?:ï»¿)?[>;]", line)]
    is_named = extension in _FASTA_EXTENSIONS
    if lines[0].startswith(">"):
        return (
            "fasta"
            if looks_like_residues(residues) or (is_named and all(" " not in each for each in residues))
            else None
        )
    return "fasta" if is_named and looks_like_residues(residues) else None


def _is_table(text: str) -> bool:
    """Distinct names over rows of the same width. Prose has a space after each comma."""
    lines = [line[:10_000] for line in text.split("\n")[:-1][:50] if line.strip()]
    for separator in ",\t;" if len(lines) > 2 else "":
        header, *rows = csv.reader(lines, delimiter=separator)
        if (
            len(set(header)) == len(header) > 1
            and header[-1]
            and all(map(_COLUMN_NAME.fullmatch, header))
            and all(len(row) == len(header) for row in rows)
        ):
            return True
    return False
