"""Keeping users' names as text where they are shown: on a terminal, or in a table that a spreadsheet opens."""

import re

# Controls, the marks that reorder a line, and the bytes of a file's name that are not UTF-8.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.]*(?:e[+-]?\d+)?$|inf$))")


def printable(text: object) -> str:
    """Spell out whatever a terminal would act on, as `\\x1b`."""
    return _ACTIVE.sub(_spelled, str(text))


def as_cell(value: object) -> str:
    """Also put an apostrophe before what a spreadsheet would run as a formula."""
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _spelled(match: re.Match[str]) -> str:
    point = ord(match[0])
    return f"\\x{point & 0xFF:02x}" if 0xDC80 <= point <= 0xDCFF else ascii(match[0])[1:-1]
