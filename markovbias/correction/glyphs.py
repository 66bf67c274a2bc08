"""Letters and their accents."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import chain, permutations

_ACCENT_WEIGHT = 0.5  # beside 1 for the closest likenesses
_STROKED = dict(zip("łŁđĐøØħĦıŧŦ", "lLdDoOhHitT"))


def base_letter(letter: str) -> str:
    """The letter without its accents."""
    return _STROKED.get(letter) or unicodedata.normalize("NFD", letter)[0]


@cache
def accented_letters() -> dict[str, str]:
    """The Latin and Greek letters that have accents, each with its base letter."""
    letters = map(chr, chain(range(0xC0, 0x250), range(0x370, 0x400), range(0x1E00, 0x2000)))
    return {letter: base_letter(letter) for letter in letters if letter.isalpha() and base_letter(letter) != letter}


def accent_confusions(letters: str) -> Iterator[tuple[tuple[str, str], float]]:
    """How readily each letter is read as another with the same base."""
    families: dict[str, list[str]] = {}
    for letter in filter(str.isalpha, letters):
        families.setdefault(base_letter(letter), []).append(letter)
    for base, family in families.items():
        for clean, noisy in permutations(family, 2):
            yield (clean, noisy), _ACCENT_WEIGHT if noisy == base else _ACCENT_WEIGHT / 3
