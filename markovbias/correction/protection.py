"""The few spans that are never touched. Whatever only makes an edit less likely is a feature of the ranker instead."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..languages.lexicon import WORD
from ..runtime.arrays import Array
from .hyphens import ACROSS_PAGES
from .view import FIRM, FOREIGN, TextView

_UNITS = (
    "st|nd|rd|th|er|re|me|am|pm|[kmcnµμ]m|[kmµμ]g|[mcd]l|[mn]s|ft|yd|oz|lbs?|cwt|mph|rpm|ppm|hrs?|min|sec|px|pt|bp|dB"
    "|[kKMGT]i?[Bb]|[kMG]?Hz|[kmM][WVA]h?|vo|mo"
)
# Each pattern starts at a rare character, which the first line lists for a fast scan. A match protects its whole token.
_TOKEN_MARKS = re.compile(
    rf"""(?=[\d:@.,/\#_\\=`(\[-]) (?:
        : // | @ (?<=\w@) \w+\.\w | @ (?<!\S@) \w\w | \. (?<=www\.) \w             # addresses
      | \. (?<=[a-z]{{2}}\.) (?:com|org|net|edu|gov)\b
      | / (?<=\w\w/) \w\w+ [/.] \w | / (?<=[\ ~.]/) \w\w+ /                        # paths
      | \# (?<!\S\#) \w\w | _ (?<=[^\W_]_) [^\W_] | __ | \\ \w\w | = (?<=\w=) \S | `   # code
      | \( (?<=[A-Za-z]\() [\w,.*\ ]{{0,40}} [()] | - (?<=\ -) - [a-z]{{2}}         # calls and options
      | \[ (?<=\w\[) \w{{1,12}} \] | \[ \w{{1,3}} \] \w                       # subscripts, and an editor's [t]he
      | \d (?<![^\W\d]\d) \d*+ (?:{_UNITS}) \b                                     # quantities and ordinals
      | [2-9] (?<![^\W\d]\d) [a-np-z] \b                                          # 5b and 6d; but 5o may be so
      | / (?<=\b\w/) \w \b | , (?<=\w\w,) \w+ , \w                                # c/o, and the cells of a row
      | \d (?<=[A-Z]\d) \d*+ [A-Z][a-z]? \d                                        # formulas and codes, such as B2O3
    )""",
    re.VERBOSE,
)
_CAMEL_CASE = re.compile(r"[A-HJ-Z](?<=[a-z]{3}[A-Z])[a-z]{2}")  # an I there is far more often a misread l
_LETTERED_LIST = re.compile(r"\ba,? b,? c(?:,? [d-z]\b)*")
_DOTTED_NAME = re.compile(r"\.(?<=[a-z]{2}\.)[a-z]{2}")
_CODE = re.compile(r"```(?s:.){0,20000}?```|`[^`\n]{1,200}`")
_SPANS = re.compile(
    r"""(?=[<&{\d|\n‐‑¬⸗-]) (?:
        </? [A-Za-z][\w:.-]{0,50}
          (?: \s+ [\w:.-]+ (?: \s*=\s* (?: "[^"]{0,500}" | '[^']{0,500}' | [^\s>"']{1,500} ) )? ){0,30} \s* /?>
      | <[!?] [^<>]{0,500}+ > | &\#?\w{2,10};
      | \{ [\w.:!]{0,50} \}
      | [-‐‑¬⸗] (?<=[^\W\d_].) (?= \ * [\r\n] )                                     # a hyphen at a line's end
      | - (?<!\S-) \ ? \d+ \ ? - | -{4,}                                           # page numbers, and rules
      | \d (?: [.,:/ -]? \d )+                                                     # numbers
      | \n [\ \t]* [-*•–—] \  | \| (?<![^\n\t]\|) .* \| (?= [\ \r]* [\n\t] )       # items of lists, and rows of tables
    )""",
    re.VERBOSE,
)
_RUN_TOGETHER = re.compile(r"\d[\d.,:/-]*\d|(?:https?://|www\.)[!-~]+|[\w.+-]{1,40}@[\w.-]+")
_GIBBERISH_REACH = 64


@dataclass(frozen=True)
class Protection:
    patterns: tuple[re.Pattern[str], ...] = ()
    words: frozenset[str] = frozenset()  # in lower case
    has_spaces: bool = True  # if not, tokens are whole sentences, and only the very spans are protected
    keeps_dotted_names: bool = True  # whether os.path is taken for code; pairs can show that such a stop is a speck

    def mask(self, view: TextView) -> Array:
        """Which characters of the view must not be edited."""
        spans = _matches([_SPANS, _CODE, *[ACROSS_PAGES, _LETTERED_LIST] * self.has_spaces], view, margin=1)
        if not self.has_spaces:  # a space may still come before such a span
            spans = [(start + 1, end) for start, end in (*spans, *_matches([_RUN_TOGETHER], view))]
        protected: Array = view.positions([*spans, *self._users_spans(view)]) | (view.flags & FIRM > 0)
        if self.has_spaces:
            signs = [_TOKEN_MARKS, _CAMEL_CASE, *[_DOTTED_NAME] * self.keeps_dotted_names]
            marks = view.positions((start, start + 1) for start, _ in _matches(signs, view))
            protected |= _whole_tokens(view, marks | (view.flags & FOREIGN > 0))
        for word in WORD.finditer(view.text) if self.words else ():
            if word[0].lower() in self.words or not self.words.isdisjoint(
                part for part in word[0].lower().split("'") if len(part) > 2
            ):
                protected[word.start() - 1 : word.end() + 1] = True
        return protected

    def _users_spans(self, view: TextView) -> Iterable[tuple[int, int]]:
        """A user's patterns see each document as it was given."""
        for number, document in enumerate(view.documents if self.patterns else ()):
            spans = np.array([match.span() for each in self.patterns for match in each.finditer(document)], int)
            origins = view.origins(number)
            yield from (
                view.raw_spans[number, 0] + (spans if origins is None else origins.searchsorted(spans))
            ).tolist()


def is_verbatim(text: str, patterns: Iterable[re.Pattern[str]]) -> Array:
    """Which characters are code or match a user's patterns. Not even rewriting on request changes those."""
    is_kept = np.zeros(len(text), bool)
    for pattern in _CODE, *patterns:
        for match in pattern.finditer(text):
            is_kept[match.start() : match.end()] = True
    return is_kept


def is_gibberish(costs: Array, guessing_cost: float) -> Array:
    """Where a model does no better than a blind guess for a long stretch. A search finds nothing there, and slowly."""
    sums = np.cumsum(np.pad(costs.clip(max=2 * guessing_cost), _GIBBERISH_REACH), dtype=np.float64)
    means = (sums[2 * _GIBBERISH_REACH :] - sums[: -2 * _GIBBERISH_REACH]) / (2 * _GIBBERISH_REACH)
    return np.asarray(means > max(guessing_cost, 3))


def _matches(patterns: list[re.Pattern[str]], view: TextView, margin: int = 0) -> list[tuple[int, int]]:
    return [
        match.span()
        for start, end in view.raw_spans.tolist()
        for pattern in patterns
        for match in pattern.finditer(view.raw, start, end + margin)
    ]


def _whole_tokens(view: TextView, marks: Array) -> Array:
    """Spread marks over their tokens and the spaces on both sides, so that nothing is joined on to them either."""
    is_space = view.points == ord(" ")
    token = np.cumsum(is_space)
    marked = np.zeros(token[-1] + 1, bool)
    marked[token[marks]] = marked[token[marks & is_space] - 1] = True  # a model may read an underscore as a space
    spread: Array = marked[token] | (is_space & marked[token - 1])
    return spread
