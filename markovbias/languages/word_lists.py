"""`wordfreq`'s words, spelled as they are printed."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

lazy import wordfreq

from ..runtime.arrays import Array
from .cache import BUILDING, cached
from .lexicon import Lexicon

_SERBIAN = dict(zip(["lj", "nj", "dž", *"abcčćdđefghijklmnoprsštuvzž"], "љњџабцчћдђефгхијклмнопрсштувзж"))


def _in_cyrillic(text: str) -> str:
    """A word with a letter that Serbian lacks stays as it is."""
    letters = re.compile("|".join(_SERBIAN))
    return re.sub(r"(?m)^[^qwxy\n]+$", lambda word: letters.sub(lambda each: _SERBIAN[each[0]], word[0]), text)


# The lists fold some letters together. Each entry undoes that, in a text of one word a line, for a share of the uses.
_UNFOLDINGS: dict[str, tuple[Callable[[str], str], float]] = {
    "de": (partial(re.sub, "(?<=[aeiouäöüy])ss", "ß"), 0.4),
    "el": (partial(re.sub, r"(?<=\w)σ\b", "ς"), 0.98),  # the rest are words in capitals
    "ro": (lambda text: text.replace("ș", "ş").replace("ț", "ţ"), 0.4),
    "sr": (_in_cyrillic, 1),
}
_LISTS = {"sr": "sh"}


def listed_words(language: str, size: str = "best") -> dict[str, float]:
    """Each word in lower case, with its share of running text. The "small" list has those of over one in a million."""
    bins = wordfreq.read_cBpack(wordfreq.available_languages(size)[_LISTS.get(language, language)])
    unfold, share = _UNFOLDINGS.get(language, (str, 1))
    shares = defaultdict[str, float](float)
    for number, words in enumerate(bins):
        kept, frequency = [word for word in words if word.replace("'", "").isalpha()], wordfreq.cB_to_freq(-number)
        for word, unfolded in zip(kept, unfold("\n".join(kept)).split("\n")):
            shares[unfolded] += share * frequency
            if share < 1:
                shares[word] += (1 - share) * frequency
    return shares


def list_file(language: str) -> Path:
    """Importing `wordfreq` takes longer than correcting a page, so that is done only to fill the cache."""
    spec = find_spec("wordfreq")
    if spec is None or spec.origin is None:
        raise ImportError("correcting text needs wordfreq; run `pip install .` in the markovbias checkout")
    return Path(spec.origin).parent / f"data/small_{_LISTS.get(language, language)}.msgpack.gz"


def word_list(language: str) -> Lexicon:
    with BUILDING:
        return _word_list(language)


@cache
def _word_list(language: str) -> Lexicon:
    def build() -> dict[str, Array]:
        return {"cells": Lexicon.of(listed_words(language)).cells}

    return Lexicon(cached(f"words-{language}", list_file(language), build)["cells"])
