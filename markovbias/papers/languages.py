"""Christiansen and Chater's three recursive languages, as section 3 of the bias paper uses them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, get_args

from ..runtime.arrays import Seed, generator_of
from ..runtime.errors import require_choice, require_count

Recursion = Literal["counting", "centre-embedding", "cross-dependency"]
LANGUAGES: tuple[Recursion, ...] = get_args(Recursion)
END = "."
# A category is N or V for a singular noun or verb, and n or v for a plural one.
_WORDS = {
    "N": ("boy", "girl", "cat", "dog"),
    "n": ("boys", "girls", "cats", "dogs"),
    "V": ("runs", "likes", "sees", "chases"),
    "v": ("run", "like", "see", "chase"),
}
_CATEGORY = {word: category for category, words in _WORDS.items() for word in words}
VOCABULARY = (*_CATEGORY, END)
_DEPTH_SHARES = (0.15, 0.275, 0.07, 0.005)  # of all sentences, for each of the two constructions
_AGREEING = str.maketrans("Nn", "Vv")


@dataclass(frozen=True)
class Language:
    """Half its sentences are right-branching, and half use its `recursion`. Depth d has d + 1 nouns and verbs."""

    recursion: Recursion

    def __post_init__(self) -> None:
        require_choice("the recursion", self.recursion, *LANGUAGES)

    def generate(self, n_sentences: int, random_state: Seed = None) -> list[str]:
        """One sequence of words, with `END` after each sentence."""
        require_count("n_sentences", n_sentences, minimum=0)
        generator = generator_of(random_state)
        categories = "".join(
            generator.choice([pattern + END for pattern in self._patterns], n_sentences, p=[*self._patterns.values()])
        )
        picks = generator.integers(4, size=len(categories)).tolist()
        return [END if category == END else _WORDS[category][pick] for category, pick in zip(categories, picks)]

    def is_grammatical(self, sentence: str | Iterable[str]) -> bool:
        """Whether one sentence, with or without its end mark, belongs to the language at any depth."""
        words = sentence.split() if isinstance(sentence, str) else list(sentence)
        pattern = "".join(_CATEGORY.get(word, "?") for word in (words[:-1] if words[-1:] == [END] else words))
        nouns = "".join(category for category in pattern if category in "Nn")
        if self.recursion == "counting" and pattern.upper() == "N" * len(nouns) + "V" * len(nouns):
            return bool(nouns)
        return bool(nouns) and pattern in (_right_branching(nouns), self._matched(nouns))

    def grammatical_share(self, words: Iterable[str]) -> float:
        """The share of a generated sequence's finished sentences that are grammatical."""
        sentences = " ".join(words).split(END)[:-1]
        return sum(map(self.is_grammatical, sentences)) / len(sentences) if sentences else 0.0

    @property
    def entropy_floor(self) -> float:
        """The NNL of a perfect model: the entropy per word, end marks included, in base 17."""
        entropy = sum(p * (len(pattern) * math.log(4) - math.log(p)) for pattern, p in self._patterns.items())
        return (
            entropy / sum(p * (len(pattern) + 1) for pattern, p in self._patterns.items()) / math.log(len(VOCABULARY))
        )

    def _matched(self, nouns: str) -> str:
        verbs = nouns.translate(_AGREEING)
        return nouns + (verbs[::-1] if self.recursion == "centre-embedding" else verbs)

    @cached_property
    def _patterns(self) -> dict[str, float]:
        """The probability of each string of categories. Both constructions can make the shortest ones."""
        patterns: defaultdict[str, float] = defaultdict(float)
        for n_nouns, share in enumerate(_DEPTH_SHARES, 1):
            for nouns in map("".join, product("Nn", repeat=n_nouns)):
                free_verbs = [nouns + "".join(verbs) for verbs in product("Vv", repeat=n_nouns)]
                for made in (
                    [_right_branching(nouns)],
                    free_verbs if self.recursion == "counting" else [self._matched(nouns)],
                ):
                    for pattern in made:
                        patterns[pattern] += share / 2**n_nouns / len(made)
        return patterns


def _right_branching(nouns: str) -> str:
    return "".join(noun + noun.translate(_AGREEING) for noun in nouns)
