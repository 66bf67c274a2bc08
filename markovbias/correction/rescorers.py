"""What a second language model must answer, and how one of our models or a user's function does."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable
lazy from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from ..data.containers import Many
from ..models.base import Model
from ..runtime.arrays import Array
from ..runtime.errors import require

_WORDS_OF_CONTEXT = 8  # for a model that reads it anew for each candidate
_WORD_OR_MARK = re.compile(r"\w+(?:'\w+)*|\S")


class Question(NamedTuple):
    """What does `text` cost after `context`? Both are whole words, and a space stands between them."""

    context: str
    text: str


@runtime_checkable
class Rescorer(Protocol):
    """A second opinion on the corrector's candidates, from any model of clean text."""

    def costs(self, questions: Sequence[Question], /) -> ArrayLike:
        """For each (context, text), minus the natural logarithm of the text's probability after the context."""


class Reading(Rescorer, Protocol):
    """A rescorer that has read some passages. Any context that starts one of them is free."""

    def word_costs(self, contexts: Sequence[str], /) -> Array:
        """A row for each, with what every one of the proposer's `words` costs there."""


@runtime_checkable
class Proposer(Rescorer, Protocol):
    """A rescorer that can price its whole vocabulary at once, and so suggest words."""

    @property
    def words(self) -> Sequence[str]: ...

    def reading(self, passages: Sequence[str], /) -> Reading | None:
        """None if it turns out that it cannot."""


type AnyRescorer = Rescorer | Model | Callable[[str], float]


def as_rescorer(given: AnyRescorer) -> Rescorer:
    if isinstance(given, Model):
        kind = given.alphabet_.kind
        require(kind in ("char", "token"), f"a rescorer is a model of characters or words, not of {kind}s")
        return _OfModel(given.frozen())
    require(
        (isinstance(given, Rescorer) or callable(given)) and not isinstance(given, type),
        f"a rescorer is a NeuralRescorer(), a fitted model, a function or an object with costs(), not {given!r}",
    )
    return given if isinstance(given, Rescorer) else _OfFunction(given)


def fingerprint_of(rescorer: Rescorer) -> str:
    """One that has no `fingerprint()` may have changed since any earlier run."""
    return str(getattr(rescorer, "fingerprint", uuid4)())


def checked_costs(rescorer: Rescorer, questions: Sequence[Question]) -> Array:
    """A text that is impossible is only very dear, since the page may say it all the same."""
    given: ArrayLike = rescorer.costs(questions) if questions else []
    costs = np.asarray(list(given) if isinstance(given, Iterator) else given, float)
    require(costs.shape == (len(questions),), f"the rescorer gave {costs.size:,} costs for {len(questions):,} texts")
    require(not np.isnan(costs).any(), "the rescorer gave a cost that is not a number")
    return costs.clip(-1e4, 1e4)


def last_words(context: str, n: int) -> list[str]:
    return context.rsplit(maxsplit=n)[-n:]


class _OfWholeTexts:
    """cost(text | context) = cost(context + text) − cost(context)"""

    def costs(self, questions: Sequence[Question]) -> Array:
        heads = [last_words(context, _WORDS_OF_CONTEXT) for context, _ in questions]
        pairs = [(" ".join([*head, text]), " ".join(head)) for head, (_, text) in zip(heads, questions)]
        distinct = list(dict.fromkeys(text for pair in pairs for text in pair if text))
        cost = dict(zip(distinct, self._costs_of(distinct))) | {"": 0.0}
        return np.array([cost[whole] - cost[head] for whole, head in pairs])

    def _costs_of(self, texts: list[str]) -> list[float]:
        raise NotImplementedError


@dataclass(frozen=True)
class _OfFunction(_OfWholeTexts):
    cost_of: Callable[[str], float]

    def _costs_of(self, texts: list[str]) -> list[float]:
        costs = list(map(self.cost_of, texts))
        odd = [cost for cost in costs if cost is None or isinstance(cost, str) or np.ndim(cost)]
        require(not odd, f"a rescorer's function gives one number for a text, not {odd[:1]!r:.60}")
        return [min(float(cost), 1e4) for cost in costs]


@dataclass(frozen=True)
class _OfModel(_OfWholeTexts):
    """The text is put into the form that the model was fitted to: its case, and its way with punctuation."""

    model: Model

    def fingerprint(self) -> str:
        return self.model.fingerprint()

    def _costs_of(self, texts: list[str]) -> list[float]:
        spelled = Many([[each for word in text.split() for each in self._symbols(word)] for text in texts])
        if self.model.alphabet_.kind == "char":
            spelled = Many(["".join(each) for each in spelled])
        sequences = self.model.alphabet_.encode(spelled, n_jobs=1)
        return list((-self.model.sequence_totals(sequences)).clip(max=1e4))

    def _symbols(self, word: str) -> list[str]:
        known = self.model.alphabet_.index
        if self.model.alphabet_.kind == "char":
            pieces = [" "] * (" " in known) + list(word)
        else:
            pieces = [word] if word in known or word.lower() in known else _WORD_OR_MARK.findall(word)
        cased = (piece if piece in known else piece.lower() for piece in pieces)
        return [piece for piece in cased if self._has_marks or piece in known or piece[0].isalnum()]

    @cached_property
    def _has_marks(self) -> bool:
        return "," in self.model.alphabet_.index
