"""What a corrector leaves alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .evidence import WORD
from .text import FIRM, FOREIGN, TextView

# Each pattern starts at a rare character, which makes the scan fast. A match protects its whole token.
_NUMBER = r"""
    \d (?: \w*\d | [.,:/-]\d | (?:st|nd|rd|th|er|re|e|me|am|pm)\b )       # two digits, or an ordinal
  | \d (?<![^\W\d_]\d) (?![^\W\d_]{2} | '[^\W\d_]{2})                     # a digit that starts no word
  | \d (?<![^\W\d_]{2}\d) (?![^\W\d_]{2})                                 # B2B, x3
  | \d (?<=[A-Z]{2}\d) (?![a-z]) | \d (?<=[^\W\d_]-\d)                    # MP3, F-4
  | \d (?![\w']) (?<![a-z][058]) (?<!l1) | \d (?!\w) (?<=[A-Z][a-z]{2}\d)    # sha1 and Sox5, but not wa5
"""
_CODE = r"""
    : // | @ \w | \# (?<!\S\#) \w\w | _ (?<=[^\W_]_) [^\W_] | __ | \\ \w\w | = (?<=\w=) \S | `
  | / (?<=\w\w/) \w\w+ [/.] \w | / (?<=[ ~.]/) \w\w+ /                    # paths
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
_TOKEN_MARKS = re.compile(f"{_NUMBER}|{_CODE}", re.VERBOSE)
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
_RUN_TOGETHER = re.compile(r"\d[\d.,:/-]*\d|(?:https?://|www\.)[!-~]+|[\w.+-]{1,40}@[\w.-]+")


@dataclass(frozen=True)
class Protection:
    patterns: tuple[re.Pattern[str], ...] = ()
    words: frozenset[str] = frozenset()  # in lower case
    cautious: bool = False
    has_spaces: bool = True  # if not, tokens are whole sentences, and only the very spans are protected

    def mask(self, view: TextView) -> Array:
        """Which characters of the view must not be edited."""
        protected: Array = view.positions(_spans((_MARKUP, *self.patterns), view.raw)) | (view.flags & FIRM > 0)
        if self.cautious:
            protected |= view.positions(_spans([_DELIBERATE], view.raw))
        if self.has_spaces:
            marks = view.positions(_spans((_TOKEN_MARKS, _CAMEL_CASE), view.raw, first_only=True))
            protected |= _whole_tokens(view, marks | (view.flags & FOREIGN > 0))
        else:
            protected |= view.positions((a + 1, b) for a, b in _spans([_RUN_TOGETHER], view.raw))
        if self.words:
            for word in WORD.finditer(view.text):
                if word[0].lower() in self.words:
                    protected[word.start() : word.end() + 1] = True
                    protected[word.start() - 1] |= view.text[word.start() - 1] == " "
        return protected


def _spans(patterns: Iterable[re.Pattern[str]], text: str, first_only: bool = False) -> list[tuple[int, int]]:
    matches = (match for pattern in patterns for match in pattern.finditer(text))
    return [(match.start(), match.start() + 1 if first_only else match.end()) for match in matches]


def _whole_tokens(view: TextView, marks: Array) -> Array:
    """Spread marks over their tokens and the spaces on both sides, so that nothing is joined on to them either."""
    is_space = view.points == ord(" ")
    token = np.cumsum(is_space)
    marked = np.zeros(token[-1] + 1, bool)
    marked[token[marks]] = marked[token[marks & is_space] - 1] = True  # a model may read an underscore as a space
    spread: Array = marked[token] | (is_space & marked[token - 1])
    return spread
