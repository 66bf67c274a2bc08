"""How well a rescorer knows a language: an exam on text that our own model of it writes, with misreadings put in."""

from typing import NamedTuple

import numpy as np

from ..models.base import Model
from .confusions import Confusions
from .rescorers import Proposer, Question, Rescorer, checked_costs

_LENGTH, _N_QUESTIONS, _SHORTEST_WORD = 700, 48, 4  # about one pass of a network
# A guess gets half right. An untrained network gets more, since misreadings take more tokens, but it predicts badly.
_LEAST_ACCURACY, _LEAST_ADVANTAGE = 0.6, -1.1


class Skill(NamedTuple):
    accuracy: float  # the share of the words that it prefers to their misreadings
    margin: float  # by how many nats, as a median
    advantage: float  # over our own model, in nats a character

    @property
    def is_enough(self) -> bool:
        return self.accuracy >= _LEAST_ACCURACY and self.advantage >= _LEAST_ADVANTAGE

    @staticmethod
    def of(rescorer: Rescorer, model: Model, confusions: Confusions) -> Skill:
        written = str(model.sample(_LENGTH, temperature=0.8, random_state=0))
        words, misreadings = written.split(), _likeliest_misreadings(confusions)
        questions: list[Question] = []
        for place, word in enumerate(words):
            if len(word) >= _SHORTEST_WORD and (spots := [at for at, char in enumerate(word) if char in misreadings]):
                at, context = spots[place % len(spots)], " ".join(words[:place])
                questions += (
                    Question(context, word),
                    Question(context, word[:at] + misreadings[word[at]] + word[at + 1 :]),
                )
        whole = " ".join(words)
        reading = rescorer.reading([whole]) if isinstance(rescorer, Proposer) else None
        of_whole, *costs = checked_costs(reading or rescorer, [Question("", whole), *questions[: 2 * _N_QUESTIONS]])
        margins = np.diff(costs or [0, 0])[::2]
        advantage = (-model.log_probs(written).sum() - of_whole) / (len(written) + 1)
        return Skill(float(np.mean(margins > 0)), float(np.median(margins)), float(advantage))


def _likeliest_misreadings(confusions: Confusions) -> dict[str, str]:
    """Of each small letter, as other small letters."""
    rules = (confusions.spellings[row] for row in confusions.probability.argsort(stable=True).tolist())
    return {clean: noisy for clean, noisy in rules if clean.islower() and noisy.isalpha() and noisy.islower()}
