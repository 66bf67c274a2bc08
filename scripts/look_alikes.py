"""What is known of OCR errors before any are counted: which glyphs look alike. The shipped prior keeps it as data."""

from collections.abc import Iterator
from itertools import permutations

# In each pair, either shape may be read as the other. The number is how readily, from 1 for the closest likenesses.
_LOOK_ALIKES = {
    1.0: "e c  e o  n u  h b  h li  m rn  m in  i l  l I  l t  f t  w vv  u v  , .",
    0.3: """c o  a s  a u  a n  a e  a o  e s  m ni  m nn  h ii  n ii  u ii  d cl  i I  i t  i r  f l  f i  r t  v y
        h k  i j  g y  n r  U ll  H II  B E  C G  O C  O D  E F  P F  R B  R K  R E  G Q  I J  I T  j J  l J  H N
        M N  W VV  ; :  þ p  þ b  Þ P  ð b  ð ö  ð ó  ð d  ß B  í f  æ se  æ œ  œ oe""",
    0.1: """h n  n ri  u ti  m iu  k lc  b o  d a  g q  p n  r v  s z  x z  w v  y j  O Q  L I  T Y  U V  V Y  E K  H B
        S B  M H  , ;  ! l""",
}
_BLACKLETTER = (
    "I J  B V  N R  C E  G S  A U  M W  r x  k t  k f  s f  s i  v o  v b  d b  y h  ch <  ck k  tz ß  ß s  z ;"
)
_CYRILLIC = """и н  и п  н п  и й  ш щ  ц п  ц и  ь ъ  ы ь  в з  з э  е с  е о  с о  л п  л д  д ц  г т  ч н  б в
    м н  ж х  а я  в н  в ь  к х  к н  ю го  ы ьг  ш ип  ш пг  м л  а з  а о  е в  є е  і ї  і г  љ л  њ н  ђ ћ  И Н
    И П  Н П  Л П  В Б  В З  З Э  С О  Г Т  Ш Щ  Ь Ъ  И Й  Л Д  Е В"""
_GREEK = """ο σ  ο α  α σ  υ ν  ν γ  η π  η μ  μ υ  τ ι  τ ε  ε ς  ζ ξ  θ δ  θ β  δ ό  κ χ  λ χ  ρ φ  ρ ο  φ ψ  ω ο
    π τ  ς ζ  Α Λ  Α Δ  Λ Δ  Ο Θ  Η Π  Η Ν  Γ Τ  Ε Σ  Μ Ν  Ι Τ"""
# The same shape in two alphabets, which an engine that knows both cannot tell apart.
_HOMOGLYPHS = """а a  е e  о o  р p  с c  у y  х x  і i  ј j  к k  п n  г r  и u  ь b  А A  В B  Е E  К K  М M  Н H
    О O  Р P  С C  Т T  Х X  н H  в B  т T  м M  ο o  ν v  υ u  ρ p  ι i  κ k  α a  η n  Α A  Β B  Ε E  Ζ Z  Η H  Ι I
    Κ K  Μ M  Ν N  Ο O  Ρ P  Τ T  Υ Y  Χ X"""
_OTHER_DIGITS = "о 0  О 0  з 3  З 3  б 6  в 8  ч 4  і 1  ο 0  Ο 0  θ 0  δ 6  ι 1  ł t  ł l  ł ?  ı i  ı 1"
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
_OF_OTHER_TYPE = {0.1: _BLACKLETTER, 0.3: f"{_CYRILLIC} {_GREEK} {_HOMOGLYPHS}"}
_CASE_WEIGHT = 0.1
_SAME_SHAPE_IN_BOTH_CASES = "cosuvwxzpkyjíóöþüšžśżźćčøвгджзиклмнопстхцчшыьэюяικορτχψ"


def look_alikes() -> dict[tuple[str, str], float]:
    """How readily each clean string is read as each noisy one."""
    return {(clean, noisy): weight for clean, noisy, weight in sorted(_listed_confusions(), key=lambda each: each[2])}


def _listed_confusions() -> Iterator[tuple[str, str, float]]:
    for table, both_ways in (
        (_LOOK_ALIKES, True),
        (_OF_OTHER_TYPE, True),
        (_MISREADINGS, False),
        ({0.3: _OTHER_DIGITS}, False),
    ):
        for weight, pairs in table.items():
            for clean, noisy in zip(pairs.split()[::2], pairs.split()[1::2]):
                yield from [(clean, noisy, weight), (noisy, clean, weight)][: 1 + both_ways]
    yield from ((digit, letter, 1.0) for digit, letter in zip(_IN_NUMBERS.split()[::2], _IN_NUMBERS.split()[1::2]))
    for ligature in _LIGATURES:
        apart = [f" {ligature}", f"{ligature} "] if len(ligature) == 2 else []
        yield from ((ligature, noisy, 3.0) for noisy in (" ", "", *apart))
    for letter in _SAME_SHAPE_IN_BOTH_CASES:
        yield from ((clean, noisy, _CASE_WEIGHT) for clean, noisy in permutations(letter + letter.upper()))
