"""What reading noisy text has taught, in bounded memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

from .confusions import ConfusionCounts
from .vocabulary import Vocabulary

_MOST_TEXT = 2**18


@dataclass(frozen=True)
class Experience:
    """Of one language."""

    errors: ConfusionCounts = field(default_factory=ConfusionCounts)
    words: Vocabulary = field(default_factory=Vocabulary)
    text: str = ""  # the latest, as drafted

    def __add__(self, other: Experience) -> Experience:
        return Experience(self.errors + other.errors, self.words + other.words, (self.text + other.text)[-_MOST_TEXT:])


@dataclass(frozen=True)
class Experiences:
    of_languages: Mapping[str, Experience] = field(default_factory=dict)
    lengths: Mapping[str, int] = field(default_factory=dict)  # of all that was read in each, or left alone

    def __getitem__(self, language: str) -> Experience:
        return self.of_languages.get(language) or Experience()

    def after(self, others: Iterable[Experiences]) -> Experiences:
        total = self
        for other in others:
            learned = {language: total[language] + own for language, own in other.of_languages.items()}
            lengths = {language: total.lengths.get(language, 0) + n for language, n in other.lengths.items()}
            total = Experiences({**total.of_languages, **learned}, {**total.lengths, **lengths})
        return total

    def fingerprint(self) -> str:
        parts = [
            (language, own.errors.errors, own.errors.chances.counts.tobytes(), own.words.counts, own.text)
            for language, own in self.of_languages.items()
        ]
        return blake2b(ascii([parts, self.lengths]).encode()).hexdigest()
