"""The languages that we know, and the little about each that its word list does not show."""

import re
from dataclasses import dataclass

from ..runtime.errors import require


@dataclass(frozen=True)
class Language:
    code: str  # wordfreq's
    name: str
    aliases: str  # its three-letter codes, of which the first names Tesseract's pack, and other codes for it
    conjunctions: str  # which may follow a hyphen that is left hanging, as in pre- and post-war
    script: str = "Latin"
    elided: str = ""  # the words that end in an apostrophe, which the list cuts off
    closes_compounds: bool = False  # whether any two words may be written as one
    capital_share: float = 0.08  # of the words inside a sentence, apart from the commonest


_ALL = [
    Language("bg", "Bulgarian", "bul", "и или", "Cyrillic"),
    Language("ca", "Catalan", "cat", "i o", elided="d l m n s t"),
    Language("cs", "Czech", "ces cze", "a nebo"),
    Language("da", "Danish", "dan", "og eller", closes_compounds=True),
    Language("de", "German", "deu ger frk", "und oder", closes_compounds=True, capital_share=0.5),
    Language("el", "Greek", "ell gre", "και ή", "Greek"),
    Language("en", "English", "eng", "and or nor to"),
    Language("es", "Spanish", "spa", "y"),
    Language("fi", "Finnish", "fin", "ja tai", closes_compounds=True),
    Language("fil", "Filipino", "fil tgl tl", "at o"),
    Language("fr", "French", "fra fre", "et ou", elided="c d j l m n s t qu jusqu lorsqu puisqu quelqu quoiqu"),
    Language("hu", "Hungarian", "hun", "és vagy", closes_compounds=True),
    Language("id", "Indonesian", "ind", "dan atau"),
    Language("is", "Icelandic", "isl ice", "og eða", closes_compounds=True),
    Language("it", "Italian", "ita", "e o", elided="c d l all dall dell nell sull quell quest anch cos dov"),
    Language("lt", "Lithuanian", "lit", "ir ar"),
    Language("lv", "Latvian", "lav", "un vai"),
    Language("mk", "Macedonian", "mkd mac", "и или", "Cyrillic"),
    Language("ms", "Malay", "msa may", "dan atau"),
    Language("nb", "Norwegian", "nor nob no", "og eller", closes_compounds=True),
    Language("nl", "Dutch", "nld dut", "en of", closes_compounds=True),
    Language("pl", "Polish", "pol", "i lub"),
    Language("pt", "Portuguese", "por", "e ou"),
    Language("ro", "Romanian", "ron rum", "și sau"),
    Language("ru", "Russian", "rus", "и или", "Cyrillic"),
    Language("sh", "Serbo-Croatian", "hrv bos hbs hr bs", "i ili"),
    Language("sk", "Slovak", "slk slo", "a alebo"),
    Language("sl", "Slovenian", "slv", "in ali"),
    Language("sr", "Serbian", "srp", "и или", "Cyrillic"),
    Language("sv", "Swedish", "swe", "och eller", closes_compounds=True),
    Language("tr", "Turkish", "tur", "ve veya"),
    Language("uk", "Ukrainian", "ukr", "і або", "Cyrillic"),
    Language("vi", "Vietnamese", "vie", "và"),
]
# Words that are written with a hyphen. A list has only their parts, and the slips that run them together.
HYPHENATED = {
    "bg": r"най-\w+",
    "ca": r"\w+-(me|te|se|nos|vos|lo|la|los|les|li|hi|ho|ne)",
    "fr": r"\w+-(je|tu|ils?|elles?|on|[nv]ous|les?|la|lui|leur|[mt]oi|y|en|ce|ci|là|mêmes?)"
    r"|peut-être|(ci|là|au)-(dess\w+|delà|bas)",
    "pt": r"\w+-(me|te|se|[nv]os|lhes?|[ln]?[oa]s?)",
    "ro": r"\w+-(a[imrușț]?|ați|o|l|i|le|mi|ți|și|ne|vă|se|te|un|n)",
    "ru": r"\w+-(то|либо|нибудь|таки|ка)|кое-\w+|из-(за|под)|по-\w+(ски|цки|ому|ему)|во?-\w+ых",
    "uk": r"\w+-(небудь|таки|то)|(будь|казна|хтозна)-\w+|з-(за|під)|по-\w+(ськи|ому|єму)",
}
LANGUAGES = {language.code: language for language in _ALL}
ENGLISH = "en"
UNKNOWN = "und"
"""ISO 639's code for an undetermined language."""

# How alphabets' spelling has varied, in ways that an engine seldom errs in. They are evidence, and never rules.
EXCHANGED_LETTERS = "iy yi vu ji ij ck kc sz zs zc vw e' g' v' еѣ яѣ иі фѳ ъѫ ъь"  # today's, and what stood for it
LENGTHENED_BY_E = "au"  # doubled today
SILENT_LETTERS = "ck th ou dt"  # a letter, and one that was written after it
SILENT_ANYWHERE = "eъ"

_CODES = {name: each.code for each in _ALL for name in (each.code, each.name.lower(), *each.aliases.split())}


def tagged_language(tag: str) -> str | None:
    """Our code for a tag such as de-AT, deu or German."""
    tag = tag.strip().lower().replace("_", "-")
    return "sh" if re.match(r"srp?-latn", tag) else _CODES.get(tag) or _CODES.get(tag.partition("-")[0])


def known_language(tag: object) -> str:
    code = tagged_language(tag) if isinstance(tag, str) else None
    require(code, f"{tag!r} is not a known language; these are: {', '.join(LANGUAGES)}")
    return str(code)
