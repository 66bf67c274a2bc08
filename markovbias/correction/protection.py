"""What a corrector leaves alone."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..runtime.arrays import Array
from .evidence import WORD
from .text import FIRM, FOREIGN, TextView

# Each pattern starts at a rare character, which `_TOKEN_MARKS` lists for a fast scan. A match protects its whole token.
_NUMBER = r"""
    \d (?: \w*\d | [.,:/-]\d | (?:st|nd|rd|th|er|re|e|me|am|pm)\b )       # two digits, or an ordinal
  | \d (?<![^\W\d_]\d) (?![^\W\d_]{2} | '[^\W\d_]{2})                     # a digit that starts no word
  | \d (?<![^\W\d_]{2}\d) (?![^\W\d_]{2})                                 # B2B, x3
  | \d (?<=[A-Z]{2}\d) (?![a-z]) | \d (?<=[^\W\d_]-\d)                    # MP3, F-4
  | \d (?![\w']) (?<![a-z][058]) (?<!l1) | \d (?!\w) (?<=[A-Z][a-z]{2}\d)    # sha1 and Sox5, but not wa5
"""
_ADDRESS = r"""
    : // | @ \w | \. (?<=www\.) \w | \. (?<=[a-z]{2}\.) (?:com|org|net|edu|gov)\b
  | / (?<=\w\w/) \w\w+ [/.] \w | / (?<=[ ~.]/) \w\w+ /                    # paths
"""
_CODE = r"""
    \# (?<!\S\#) \w\w | _ (?<=[^\W_]_) [^\W_] | __ | \\ \w\w | = (?<=\w=) \S | `
  | \. (?<=[a-z]{2}\.) [a-z]{2}                                            # dotted names
  | \( (?<=[a-z]{2}\() [\w,\ ]{0,40} \) | - (?<=\ -) - [a-z]{2}           # calls and options
"""
_MARKUP = re.compile(
    r"""</? [A-Za-z][\w:.-]{0,50}
          (?: \s+ [\w:.-]+ (?: \s*=\s* (?: "[^"]{0,500}" | '[^']{0,500}' | [^\s>"']{1,500} ) )? ){0,30} \s* /?>
      | <[!?] [^>]{0,500} > | &\#?\w{2,10};
      | ``` (?s:.){0,20000}? ``` | `[^`\n]{1,200}` | \{ [\w.:!]{0,50} \}""",
    re.VERBOSE,
)
_TOKEN_MARKS = re.compile(rf"(?=[\d:@./\#_\\=`(-]) (?: (?P<address>{_ADDRESS})|{_NUMBER}|{_CODE})", re.VERBOSE)
# Without pairs there is no evidence that such punctuation is noise.
_DELIBERATE = re.compile(
    r"""\n [\ \t]* [-*•–—] \  | ` [^`'\n]{1,200} '+ | / (?<=\w\w/) \w\w
      | \.\.\.+ | ' (?<!\w') [^'\s] (?: [^'\n]{0,2} | [^'\s]{0,40} ) ' | [-*] (?<![^\s][-*]) (?<=\s\s.) \s
      | (?m: ^ [\ \t]* \| .* \| [\ \t\r]* $ ) | \|\| | [.-] (?<=\s[.-]) [a-z]
      | [%$] \(\w+\)\w | [.,;:] (?= \s*\n\s*\n | \s*$ )
      | [-.,'] (?= [()\[\]] ) | [-.,'] (?<= [()\[\]]. )""",
    re.VERBOSE,
)
_CAMEL_CASE = re.compile(r"[A-Z](?<=[a-z]{3}[A-Z])[a-z]{2}")
_DIGITS = re.compile(r"\d[.,:/-]?\d")
_RUN_TOGETHER = re.compile(r"\d[\d.,:/-]*\d|(?:https?://|www\.)[!-~]+|[\w.+-]{1,40}@[\w.-]+")
_LEAST_EXCESS, _RATIO = 3, 1.1
_GIBBERISH_REACH = 64


@dataclass(frozen=True)
class Protection:
    patterns: tuple[re.Pattern[str], ...] = ()
    words: frozenset[str] = frozenset()  # in lower case
    cautious: bool = False
    has_spaces: bool = True  # if not, tokens are whole sentences, and only the very spans are protected
    false_marks: frozenset[str] = frozenset()  # shapes that do not protect their token

    def mask(self, view: TextView) -> Array:
        """Which characters of the view must not be edited."""
        protected: Array = view.positions(_spans((_MARKUP, *self.patterns), view.raw)) | (view.flags & FIRM > 0)
        if self.cautious:
            protected |= view.positions(_spans([_DELIBERATE], view.raw))
        if self.has_spaces:
            marks = view.positions((at, at + 1) for at, shape in _marks(view.raw) if shape not in self.false_marks)
            protected |= _whole_tokens(view, marks | (view.flags & FOREIGN > 0))
        else:
            protected |= view.positions((a + 1, b) for a, b in _spans([_RUN_TOGETHER], view.raw))
        if self.words:
            for word in WORD.finditer(view.text):
                if word[0].lower() in self.words:
                    protected[word.start() : word.end() + 1] = True
                    protected[word.start() - 1] |= view.text[word.start() - 1] == " "
        return protected


def is_gibberish(costs: Array, guessing_cost: float) -> Array:
    """Where a model does no better than a blind guess for a long stretch. A search finds nothing there, and slowly."""
    sums = np.cumsum(np.pad(costs.clip(max=2 * guessing_cost), _GIBBERISH_REACH), dtype=np.float64)
    means = (sums[2 * _GIBBERISH_REACH :] - sums[: -2 * _GIBBERISH_REACH]) / (2 * _GIBBERISH_REACH)
    return np.asarray(means > max(guessing_cost, 3))


def false_marks(noisy: str, clean: str) -> frozenset[str]:
    """The shapes that look like numbers or code, but that these pairs show to be often misreadings."""
    read, meant = (Counter(shape for _, shape in _marks(text) if shape) for text in (noisy, clean))
    return frozenset(shape for shape, count in read.items() if count >= _LEAST_EXCESS + _RATIO * meant[shape])


def _marks(text: str) -> Iterator[tuple[int, str]]:
    """Where a token shows itself to be no word, with the shape there, such as `a.a` or `A8 `.

    An address or a number of several digits has no shape, so that it is always protected.
    """
    for match in chain(_TOKEN_MARKS.finditer(text), _CAMEL_CASE.finditer(text)):
        at = match.start()
        left, mark, right = _kind(text[at - 1 : at]), text[at], _kind(text[at + 1 : at + 2])
        is_certain = match.lastgroup or (left in " ." and _DIGITS.match(text, at))
        yield at, "" if is_certain else left + ("A" if mark.isupper() else mark) + right


def _kind(char: str) -> str:
    return "A" if char.isupper() else "a" if char.isalpha() else "0" if char.isdigit() else "." if char.strip() else " "


def _spans(patterns: Iterable[re.Pattern[str]], text: str) -> list[tuple[int, int]]:
    return [match.span() for pattern in patterns for match in pattern.finditer(text)]


def _whole_tokens(view: TextView, marks: Array) -> Array:
    """Spread marks over their tokens and the spaces on both sides, so that nothing is joined on to them either."""
    is_space = view.points == ord(" ")
    token = np.cumsum(is_space)
    marked = np.zeros(token[-1] + 1, bool)
    marked[token[marks]] = marked[token[marks & is_space] - 1] = True  # a model may read an underscore as a space
    spread: Array = marked[token] | (is_space & marked[token - 1])
    return spread
