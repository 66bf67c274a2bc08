"""The n-grams of an ARPA file, read into arrays and linked to each other."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._core import ngrams as kernel
from ..models.trie import MAX_ARCS, MAX_DEPTH
from ..runtime.arrays import Array, bounds_of
from ..runtime.errors import require
from .sources import Source

NEVER = -99.0
MARKS = ("<s>", "</s>", "<unk>")
_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_SECOND_FIELD = re.compile(rb"^[ \t]*[^ \t\n]+[ \t]+([^ \t\n]+)", re.MULTILINE)


@dataclass(frozen=True)
class Ngrams:
    """N-gram 0 is the empty one. The others are in the file's order, so n-gram i is `words[i - 1]` at first."""

    words: list[str]
    orders: list[slice]
    context: Array  # the n-gram without its last word
    word: Array  # the last word's 1-gram
    link: Array  # the longest shorter suffix that is listed
    log_p: Array
    backoff: Array

    @staticmethod
    def read(source: Source) -> Ngrams:
        path, (words, sections) = source.name, _sections(source)
        bounds = bounds_of(np.array([1, *(sum(map(len, section)) for section in sections)])).tolist()
        context, word, link = np.zeros((3, bounds[-1]), np.int32)
        log_p, backoff = np.full((2, bounds[-1]), -np.inf, np.float32)
        hashes, index, block = np.zeros(bounds[-1], np.uint64), kernel.HashIndex(bounds[-1]), slice(0, 1)

        def refuse(wrong: Array, reason: str) -> None:
            if wrong.any():
                raise ValueError(f"{path}, line {entries['line'][wrong.argmax()]}: {reason}")

        def find_after(contexts: Array, words: Array) -> Array:
            return index.find(kernel.extended(hashes.take(contexts), words))

        for order, section in enumerate(sections, 1):
            while section:
                entries = section.pop(0)
                block = slice(block.stop, block.stop + len(entries))
                sound = (entries["log_p"] <= 1e-4) & (entries["backoff"] < -NEVER)
                refuse(~sound, f"expected a log-probability, {order} words and perhaps a weight")
                log_p[block], backoff[block] = entries["log_p"].clip(NEVER), entries["backoff"].clip(NEVER)
                hashes[block] = kernel.extended(entries["context"], entries["word"])
                refuse(index.find(hashes[block], True) > 0, "the n-gram is listed twice")
                word[block] = find_after(np.zeros(len(entries), np.int32), entries["word"])
                refuse((word[block] == 0) | (word[block] >= bounds[2]), "a word is missing from the 1-grams")
                if order == 1:
                    continue
                context[block] = shorter = index.find(entries["context"])
                refuse((shorter < bounds[order - 1]) | (shorter >= bounds[order]), "the n-gram's context is not listed")
                waiting = np.arange(len(entries))
                while len(waiting):
                    shorter = link.take(shorter)
                    link[block][waiting] = found = find_after(shorter, entries["word"][waiting])
                    waiting, shorter = waiting[found == 0], shorter[found == 0]
                refuse(link[block] >= bounds[order], "the n-gram cannot be told from another")
        return Ngrams(words, [slice(*pair) for pair in pairwise(bounds[1:])], context, word, link, log_p, backoff)


def _with_plain_marks(words: list[str]) -> list[str]:
    """Some toolkits write `<UNK>`, `<S>` and `</S>`."""
    missing = set(MARKS).difference(words)
    return [word.lower() if word.isupper() and word.lower() in missing else word for word in words]


def _sections(source: Source) -> tuple[list[str], list[list[Array]]]:
    """The words of the 1-grams, and for each order its entries, in blocks."""
    words: list[str] = []
    sections: list[list[Array]] = []
    declared: dict[int, int] = {}
    path, started, line = source.name, False, 1
    for data in map(str.encode, source.line_blocks()):
        at = 0
        while at < len(data):
            if sections:
                entries, stop, line = kernel.parse(data, at, len(sections), line)
                sections[-1].append(entries)
                words += [word.decode() for word in _SECOND_FIELD.findall(data[at:stop])] if len(sections) == 1 else []
                if (at := stop) == len(data):
                    break
            stop = data.index(b"\n", at) + 1
            text, at, place, line = data[at:stop].strip(), stop, f"{path}, line {line}", line + 1
            if not (text and started):
                started |= text == b"\\data\\"
            elif not text.startswith(b"\\"):
                if not (count := _COUNT.fullmatch(text)):
                    raise ValueError(f"{place}: expected `ngram N=COUNT`")
                declared[int(count[1])] = int(count[2])
                require(sum(declared.values()) <= MAX_ARCS, f"{place}: a model has at most {MAX_ARCS:,} n-grams")
                require(len(declared) <= MAX_DEPTH + 1, f"{place}: the highest order is {MAX_DEPTH + 1:,}")
            else:
                order, n_found = len(sections), sum(map(len, sections[-1])) if sections else 0
                promised = declared.get(order, 0)
                require(n_found == promised, f"{place}: the header promises {promised} {order}-grams, not {n_found}")
                if text == b"\\end\\" and order == len(declared) and words:
                    return _with_plain_marks(words), sections
                expected = f"\\{order + 1}-grams:" if order < len(declared) else "\\end\\, after at least one word"
                require(text == expected.encode(), f"{place}: expected {expected}")
                sections.append([])
    raise ValueError(f"{path} is not a whole ARPA file: it needs \\data\\, its n-grams and \\end\\")
