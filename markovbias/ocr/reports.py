"""A stream of corrections, written for people and for tools. Each writer holds one piece or one line at a time."""

import html
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from ..decoding.edits import Correction, Edit, in_parts
from ..languages.catalogue import LANGUAGES
from ..runtime.display import printable
from .diff import unified_diff

if TYPE_CHECKING:
    from .collection import CollectionSummary

type Writer = Callable[[Iterable[Correction], str], Iterator[str]]
"""Takes the pieces that `Corrector.correct_stream` yields, and the document's name."""

_MOST_LISTED = 20
_PAGE_START = """<!doctype html>
<html>
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Corrections to {name}</title>
<style>
:root {{ color-scheme: light dark }}
body {{ max-width: 46rem; margin: 2rem auto; padding: 0 1rem; font: 1.05rem/1.7 Georgia, serif }}
h1, p {{ font-family: system-ui, sans-serif }}
h1 {{ font-size: 1.2rem; overflow-wrap: anywhere }}
p {{ font-size: .85rem }}
main {{ white-space: pre-wrap; overflow-wrap: anywhere }}
table {{ border-collapse: collapse; font: .9rem system-ui, sans-serif }}
td {{ padding: .1rem 1.5rem .1rem 0 }}
h2, summary {{ font: 600 1rem system-ui, sans-serif }}
del, ins {{ white-space: pre; padding: 0 .15em }}
td del, td ins {{ font-family: monospace }}
del {{ background: #f0606055; text-decoration-color: #c008; text-decoration-thickness: 1px }}
ins {{ background: #40c06055; text-decoration: none }}
.unsure {{ outline: 2px dotted #d90 }}
</style>
<h1>Corrections to {name}</h1>
<p><del>removed</del> <ins>added</ins> <span class="unsure">confidence under 0.9</span>
&mdash; point at an edit for its confidence</p>
"""


def as_text(pieces: Iterable[Correction], name: str) -> Iterator[str]:
    return (piece.corrected for piece in pieces)


def as_html(pieces: Iterable[Correction], name: str) -> Iterator[str]:
    """A page of the whole text with its edits marked. It is all ASCII, so no encoding can garble it."""
    yield _PAGE_START.format(name=_escaped(printable(name))) + '<main dir="auto">'
    n_edits, languages = 0, Counter[str | None]()
    for part in _parts(counting_languages(pieces, languages)):
        if isinstance(part, str):
            yield _escaped(part)
            continue
        n_edits += 1
        yield _marked(part.before, part.after, part.confidence)
    yield (
        f"</main>\n<p>Edits: {n_edits:,}</p>\n"
        + f"<p>{languages_line(languages)}</p>\n" * bool(languages)
        + "</html>\n"
    )


def counting_languages(pieces: Iterable[Correction], languages: Counter[str | None]) -> Iterator[Correction]:
    for piece in pieces:
        languages.update(piece.languages)
        yield piece


def languages_line(languages: Mapping[str | None, int]) -> str:
    total, left_alone = max(sum(languages.values()), 1), languages.get(None, 0)
    found = [
        f"{LANGUAGES[code].name if code in LANGUAGES else 'that of your clean text'} {size / total:.1%}"
        for code, size in Counter(languages).most_common()
        if code
    ]
    rest = f"{left_alone:,} characters ({left_alone / total:.1%}) left alone, as in no known language"
    return f"Languages: {', '.join(found) or 'none'}; {rest if left_alone else 'nothing left alone'}"


def collection_text(summary: CollectionSummary) -> Iterator[str]:
    yield f"{_totals(summary)}\n" + f"{languages_line(summary.languages)}\n" * bool(summary.languages)
    for title, names in _named(summary).items():
        yield from [f"\n{title}:\n", *(f"  {printable(name)}\n" for name in names)] * bool(names)
    for title, changes in _changes(summary).items():
        yield f"\n{title}:\n" * bool(changes)
        yield from (f"{count:9,}  {before!r} -> {after!r}\n" for before, after, count in changes[:_MOST_LISTED])
        if len(changes) > _MOST_LISTED:
            yield f"{'':11}and {len(changes) - _MOST_LISTED:,} more; --format html lists all\n"
    yield "\nPages with the most errors found:\n"
    yield from (f"{rate:9.2%}  {printable(name)}\n" for name, rate in summary.worst_pages)


def collection_html(summary: CollectionSummary, name: str) -> Iterator[str]:
    yield _PAGE_START.format(name=_escaped(printable(name)))
    yield f"<p>{_totals(summary)}</p>\n" + f"<p>{languages_line(summary.languages)}</p>\n" * bool(summary.languages)
    tables: dict[str, list[tuple[str, ...]]] = {
        **{title: [(_escaped(printable(name)),) for name in names] for title, names in _named(summary).items()},
        **{
            title: [(f"{count:,}", _marked(before, after, None)) for before, after, count in changes]
            for title, changes in _changes(summary).items()
        },
        "Pages with the most errors found": [
            (f"{rate:.2%}", _escaped(printable(page))) for page, rate in summary.worst_pages
        ],
    }
    for title, rows in tables.items():
        body = "".join(f"<tr><td>{'<td>'.join(row)}\n" for row in rows)
        yield f"<h2>{title}</h2>\n<table>\n{body}</table>\n" * bool(rows)
    yield "<h2>Each page's edits</h2>\n"
    for page in summary.pages():
        title = _escaped(printable(page.name))
        yield f"<details><summary>{title}: {len(page.edits):,} edits, {page.error_rate:.2%}</summary>\n"
        for left, before, after, right, confidence in page.edits:
            yield f'<div dir="auto">{_escaped(left)}{_marked(before, after, confidence)}{_escaped(right)}</div>\n'
        yield "</details>\n"
    yield "</html>\n"


def _totals(summary: CollectionSummary) -> str:
    others = f"{len(summary.skipped):,} skipped, {len(summary.kept):,} kept, {summary.n_ignored:,} other files ignored"
    return f"{summary.n_pages:,} page{'s' * (summary.n_pages != 1)} corrected, with {summary.n_edits:,} edits; {others}"


def _named(summary: CollectionSummary) -> dict[str, list[str]]:
    return {
        "Skipped": summary.skipped,
        "No text was found in": summary.blank,
        "Kept, since they are not ours or were edited or reviewed": summary.kept,
        "Left over from earlier runs, with no readable page now": summary.left_over,
    }


def _changes(summary: CollectionSummary) -> dict[str, list[tuple[str, str, int]]]:
    """A name is the likeliest right word to be changed, and the worst."""
    return {
        "Commonest edits": summary.commonest_edits,
        "Changes to words with a capital": [each for each in summary.word_changes if each[0] != each[0].lower()],
        "Changes to other words": [each for each in summary.word_changes if each[0] == each[0].lower()],
    }


def _marked(before: str, after: str, confidence: float | None) -> str:
    marks = "".join(f"<{tag}>{_escaped(text)}</{tag}>" for tag, text in (("del", before), ("ins", after)) if text)
    if confidence is None:
        return marks
    return f'<span title="confidence {confidence:.3f}"' + ' class="unsure"' * (confidence < 0.9) + f">{marks}</span>"


def as_diff(pieces: Iterable[Correction], name: str) -> Iterator[str]:
    return unified_diff(((_lines(old), _lines(new)) for old, new in _line_groups(pieces)), name)


WRITERS: dict[str, Writer] = {"text": as_text, "diff": as_diff, "html": as_html}


def _parts(pieces: Iterable[Correction]) -> Iterator[str | Edit]:
    """The document in order, as unchanged text and edits."""
    return (part for _, parts in in_parts(pieces) for part in parts)


def _line_groups(pieces: Iterable[Correction]) -> Iterator[tuple[str, str]]:
    """The text before and after, cut at each line break that no edit touches."""
    old: list[str] = []
    new: list[str] = []
    for part in _parts(pieces):
        for before, after in [(part.before, part.after)] if isinstance(part, Edit) else zip(*[_lines(part)] * 2):
            old.append(before)
            new.append(after)
            if isinstance(part, str) and before.endswith("\n"):
                yield "".join(old), "".join(new)
                old, new = [], []
    yield "".join(old), "".join(new)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)


def _escaped(text: str) -> str:
    return html.escape(text).encode("ascii", "xmlcharrefreplace").decode()
