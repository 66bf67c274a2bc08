"""What is known before any of the user's text is seen. `scripts/train_corrector.py` fits it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np

from ..runtime.files import PathLike, writing
from .confusions import ConfusionCounts, Confusions, Spelling
from .glyphs import accent_confusions
from .ranker import Ranker
from .strings import Tally

MIN_CONFIDENCE = 0.5  # an edit must be likelier to help than not
FILE, SECOND_FILE = Path(__file__).with_name("prior.npz"), Path(__file__).with_name("rescoring.npz")

# These only start the estimate off, for an alphabet that the shipped counts may not cover.
_LOOK_ALIKE_RATE = 0.002  # of the closest likenesses, in print with about 1% of errors
_ANY_LETTER_RATE = 2e-5  # of a letter being read as any given other, being lost, or being added
_SPACING_RATE, _SPECK_RATE = 5e-4, 1e-4
_MOST_LETTERS = 60
_SHIPPED_FLOOR = 0.4  # a few engines' counts must not crowd out the look-alikes, which hold for all


@dataclass(frozen=True)
class Prior:
    look_alikes: Mapping[Spelling, float]  # how readily, from 1 for the closest likenesses
    counts: ConfusionCounts  # pooled over engines, typefaces and kinds of damage
    strength: float  # α of `confusions.py`
    ranker: Ranker
    most_risk: float  # that an edit breaks a word that was right

    def confusions(self, characters: str) -> Confusions:
        """The channel for a model with these characters, commonest first."""
        lower = [char for char in dict.fromkeys(characters) if char.isalpha() and not char.isupper()][:_MOST_LETTERS]
        rates: dict[Spelling, float] = dict.fromkeys(permutations([*lower, ""], 2), _ANY_LETTER_RATE)
        rates |= dict.fromkeys([(" ", ""), ("", " ")], _SPACING_RATE) | {("", mark): _SPECK_RATE for mark in ".,'-"}
        known, likenesses = (
            set(characters),
            [*accent_confusions("".join(dict.fromkeys(characters))), *self.look_alikes.items()],
        )
        rates |= {sides: _LOOK_ALIKE_RATE * weight for sides, weight in likenesses if known.issuperset(sides[0])}
        errors = {sides: count for sides, count in self.counts.errors.items() if known.issuperset(sides[0])}
        pooled = Confusions.of(rates).updated(
            ConfusionCounts(errors, self.counts.chances), self.strength, _SHIPPED_FLOOR
        )
        return replace(pooled, scale=1)

    def save(self, path: PathLike) -> None:
        errors, chances = self.counts.errors, self.counts.chances
        counts = {"spellings": np.array(list(errors)), "errors": np.array(list(errors.values()), np.float32)}
        counts |= {"strings": chances.keys, "chances": chances.counts.astype(np.float32)}
        counts |= {"alike": np.array(list(self.look_alikes)), "likeness": np.array(list(self.look_alikes.values()))}
        with writing(path) as stream:
            settings = np.array([self.strength, self.most_risk])
            np.savez_compressed(stream, settings=settings, **counts, **self.ranker.to_arrays())  # type: ignore[arg-type]


@cache
def shipped_prior() -> Prior:
    with np.load(FILE) as arrays:
        errors = dict(zip(map(tuple, arrays["spellings"].tolist()), arrays["errors"].tolist()))
        counts = ConfusionCounts(errors, Tally(arrays["strings"], arrays["chances"]))
        strength, most_risk = arrays["settings"].tolist()
        alike = dict(zip(map(tuple, arrays["alike"].tolist()), arrays["likeness"].tolist()))
        return Prior(alike, counts, strength, Ranker.from_arrays(arrays), most_risk)


@cache
def shipped_second_ranker() -> Ranker:
    """For use with a rescorer. `scripts/train_rescoring.py` fits it."""
    with np.load(SECOND_FILE) as arrays:
        return Ranker.from_arrays(arrays)
