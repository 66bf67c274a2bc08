"""What is known of OCR errors before any are seen: which glyphs look alike."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import chain, permutations

# In each pair, either shape may be read as the other. The number is how readily, from 1 for the closest likenesses.
_LOOK_ALIKES = {
    1.0: "e c  e o  n u  h b  h li  m rn  m in  i l  l I  l t  f t  w vv  u v  , .",
    0.3: """c o  a s  a u  a n  a e  a o  e s  m ni  m nn  h ii  n ii  u ii  d cl  i I  i t  i r  f l  f i  r t  v y
        h k  i j  g y  n r  U ll  H II  B E  C G  O C  O D  E F  P F  R B  R K  R E  G Q  I J  I T  j J  l J  H N
        M N  W VV  ; :  þ p  þ b  Þ P  ð b  ð ö  ð ó  ð d  ß B  í f  æ se  æ œ  œ oe""",
    0.1: """h n  n ri  u ti  m iu  k lc  b o  d a  g q  p n  r v  s z  x z  w v  y j  O Q  L I  T Y  U V  V Y  E K  H B
        S B  M H  , ;  ! l""",
}
# What a letter may be read as, where the reverse would invent a digit, a mark or a broken glyph.
_MISREADINGS = {
    10.0: "I |  fi \ufffd  fl \ufffd  ff \ufffd  ffi \ufffd  ffl \ufffd",
    1.0: "o 0  O 0  l 1  I 1  i 1  s 5  S 5  S 8  s 8  l !  l |  s f  Þ p  Þ J>  Þ f>  Þ |>",
    0.3: """B 8  b 6  G 6  g 9  z 2  Z 2  s 3  e 3  a 4  e 6  é 6  ó 6  i !  I !  l ]  I [  l /  c (  e €  E £  S $  s §
        t +  m ra  m tn  m ui  n ti  d il  H Il  M NI  é c  æ ce""",
}
# A letter in a number, and a ligature that a PDF's text has lost or has set apart.
_IN_NUMBERS = "0 O  0 o  1 l  1 I  5 S  8 B"
_LIGATURES = ["ff", "fi", "fl", "ffi", "ffl"]
_ACCENT_WEIGHT = 0.5
_CASE_WEIGHT = 0.1
_SAME_SHAPE_IN_BOTH_CASES = "cosuvwxzpkyjíóöþ"
_STROKED = dict(zip("łŁđĐøØħĦıŧŦ", "lLdDoOhHitT"))


def base_letter(letter: str) -> str:
    """The letter without its accents."""
    return _STROKED.get(letter) or unicodedata.normalize("NFD", letter)[0]


@cache
def accented_letters() -> dict[str, str]:
    """The Latin and Greek letters that have accents, each with its base letter."""
    letters = map(chr, chain(range(0xC0, 0x250), range(0x370, 0x400), range(0x1E00, 0x2000)))
    return {letter: base_letter(letter) for letter in letters if letter.isalpha() and base_letter(letter) != letter}


def look_alikes(letters: str) -> dict[tuple[str, str], float]:
    """How readily each clean string over `letters` is read as each noisy one."""
    weights: dict[tuple[str, str], float] = {}
    known = set(letters)
    for clean, noisy, weight in chain(_accent_confusions(letters), _listed_confusions()):
        if known.issuperset(clean):
            weights[clean, noisy] = max(weight, weights.get((clean, noisy), 0))
    return weights


def _listed_confusions() -> Iterator[tuple[str, str, float]]:
    for table, both_ways in (_LOOK_ALIKES, True), (_MISREADINGS, False):
        for weight, pairs in table.items():
            for clean, noisy in zip(pairs.split()[::2], pairs.split()[1::2]):
                yield from [(clean, noisy, weight), (noisy, clean, weight)][: 1 + both_ways]
    yield from ((digit, letter, 1.0) for digit, letter in zip(_IN_NUMBERS.split()[::2], _IN_NUMBERS.split()[1::2]))
    for ligature in _LIGATURES:
        apart = [f" {ligature}", f"{ligature} "] if len(ligature) == 2 else []
        yield from ((ligature, noisy, 3.0) for noisy in (" ", "", *apart))
    for letter in _SAME_SHAPE_IN_BOTH_CASES:
        yield from ((clean, noisy, _CASE_WEIGHT) for clean, noisy in permutations(letter + letter.upper()))


def _accent_confusions(letters: str) -> Iterator[tuple[str, str, float]]:
    families: dict[str, list[str]] = {}
    for letter in filter(str.isalpha, letters):
        families.setdefault(base_letter(letter), []).append(letter)
    for base, family in families.items():
        for clean, noisy in permutations(family, 2):
            yield clean, noisy, _ACCENT_WEIGHT if noisy == base else _ACCENT_WEIGHT / 3
