"""Words that are broken across lines and pages."""

import re
from bisect import bisect_left
from collections import Counter

from ..decoding.chunks import Chunk
from ..decoding.edits import Edit, spliced
from ..languages.catalogue import HYPHENATED, LANGUAGES, Language
from ..languages.word_lists import word_list
from ..runtime.arrays import Array
from .vocabulary import listed_costs

_HYPHEN = r"[-‐¬⸗\u00ad]"
_LINE_END = r"[ \t]*+(?:\r\n?|[\n\f])[ \t]*+"
_NUMERAL = r"[ivxl]++(?:[ \t]*+[\r\n\f]|[ \t]++[A-Z]{2})"  # of a preface's page
_RUNNING_HEAD = (
    rf"(?:(?={_NUMERAL})|[^\sa-z])[^\r\n\f]{{0,70}}+"  # a page's number or title, which does not go on with a word
)
_PAGE_END = rf"(?:(?:{_LINE_END}){{2,9}}+|[ \t\r\n]*\f\s*)(?:{_RUNNING_HEAD}(?:{_LINE_END}){{1,9}}+){{0,3}}?"
_PAGE_END += rf"(?!{_NUMERAL})"
_REST = r"[^\W\d_A-Z][^\W\d_]*+"

ACROSS_PAGES = re.compile(rf"{_HYPHEN}(?<=[^\W\d_].)(?:(?={_PAGE_END}({_REST}))|\s*\Z)")
"""The hyphen of a word that goes on after a page's end, with the rest of the word as its group if that is there."""

_GAP = rf"{_LINE_END}(?={_REST})|(?<=[A-Z][A-Z].){_LINE_END}(?=[A-Z]{{2}})|(?P<page>{_PAGE_END})(?={_REST})"
_BROKEN = re.compile(rf"(?P<hyphen>{_HYPHEN})(?<=[^\W\d_].)(?:{_GAP})(?=(?P<rest>\S++)(?<!{_HYPHEN}) ?(?P<end>))")
_ANY_CONJUNCTION = {word for each in LANGUAGES.values() for word in each.conjunctions.split() if len(word) > 1}
_WORD = re.compile(r"\w+(?:-\w+)?")
_COMMON_PART, _RARE_WHOLE = 12.5, 16.0  # costs of words; a list has compounds run together too, but only as rare slips
_CLEARLY = 2.0  # by how much a first part is commoner than the whole, if it is a word of its own
_LAST_WORD = re.compile(r"[^\W\d_]*\Z")


def with_words_joined(chunk: Chunk, edits: list[Edit], is_kept: Array) -> list[Edit]:
    """Add the edits that move each broken word's second part up to its first. The line breaks stay where they are."""
    text, offset, counts = chunk.data, chunk.offset, Counter(_WORD.findall(chunk.data.lower()))
    starts, joined, taken = [edit.start - offset for edit in edits], [], set()
    for match in _BROKEN.finditer(text):
        hyphen, (start, end), gone = match.start(), match.span("rest"), match.end("end")
        near = range(max(bisect_left(starts, hyphen) - 1, 0), bisect_left(starts, gone))
        touching = {k for k in near if edits[k].end - offset > hyphen}
        inside = sorted(k for k in touching if start <= starts[k] and edits[k].end - offset <= end)
        is_astride = any(starts[k] <= hyphen or edits[k].end - offset > start for k in touching.difference(inside))
        # A neighbouring chunk would make only its own half.
        is_cut = any(hyphen + offset < cut <= start + offset for cut in (chunk.start, chunk.end))
        if is_astride or is_cut or is_kept[hyphen] or is_kept[start:end].any():
            continue
        rest = spliced(text[start:end], [edits[k] for k in inside], start + offset)
        first, second = _LAST_WORD.search(text[max(hyphen - 30, 0) : hyphen]), re.match(r"[^\W\d_]*", rest)
        assert first and second
        is_soft = match["hyphen"] == "\u00ad"
        code = next((each.language for each in chunk.passages if each.end > hyphen + offset), None)
        parts = first[0].lower(), second[0].lower()
        link = "" if is_soft else _link(*parts, bool(match["page"]), counts, LANGUAGES.get(str(code)))
        if link is not None:
            confidence = min((edits[k].confidence or 1 for k in inside), default=1.0)
            joined.append(Edit(hyphen + offset, hyphen + offset + 1, match["hyphen"], link + rest, confidence))
            joined.append(Edit(start + offset, gone + offset, text[start:gone], "", confidence))
            taken.update(inside)
    return sorted(
        [edit for k, edit in enumerate(edits) if k not in taken] + joined, key=lambda edit: (edit.start, edit.end)
    )


def _link(first: str, second: str, is_far: bool, counts: Counter[str], language: Language | None) -> str | None:
    """What stands between two parts once they are joined: nothing, or a hyphen. None if they are not one word.

    The document's own spelling decides. Failing that, the hyphen stays between two words that make no third.
    """
    if (closed := counts[first + second]) != (hyphenated := counts[f"{first}-{second}"]):
        return "-" * (hyphenated > closed)
    if not language:
        return None if second in _ANY_CONJUNCTION else ""
    whole, *parts = listed_costs([first + second, first, second], word_list(language.code)).tolist()
    is_unlike_a_word = min(len(first), len(second)) == 1 or whole > max(_COMMON_PART, parts[0] + _CLEARLY)
    if is_unlike_a_word and re.fullmatch(HYPHENATED.get(language.code, ""), f"{first}-{second}"):
        return "-"
    if max(parts) > _COMMON_PART or whole < (_RARE_WHOLE if len(first) > 1 else _COMMON_PART):
        return ""
    if second in language.conjunctions.split():
        return None
    return "" if language.closes_compounds else None if is_far else "-"
