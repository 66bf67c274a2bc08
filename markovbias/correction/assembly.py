"""Putting a language's pipeline together from its model, what pairs have taught, and the user's own text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..decoding.beam import BeamSearch
from ..decoding.pruning import Pruning
from ..languages.catalogue import ENGLISH, LANGUAGES, UNKNOWN
from ..languages.lexicon import Lexicon
from ..languages.models import language_model
from ..languages.word_lists import word_list
from ..models.base import Model
from ..runtime.blocks import Progress
from ..runtime.errors import warn
from .confusions import Confusions
from .memory import Memory
from .pipeline import LOOSE_RISK, Pipeline
from .predictor import MAX_SAMPLE, Predictor, characters_of
from .prior import Prior, shipped_second_ranker
from .protection import Protection
from .ranker import Ranker
from .rescorers import Rescorer
from .view import as_read
from .vocabulary import Vocabulary, listed_costs
lazy from ..models.vlmm import VLMM
lazy from .rescoring import Rescoring
lazy from .skill import Skill

TEXT_PRUNING = {"widening": 0.2, "grace": 10.0}
LEAST_FOR_A_MODEL = 2**12  # characters


@dataclass(frozen=True)
class Teaching:
    """What pairs and reviewers have taught. It is for the languages of `clean_texts`, or for any if there are none."""

    confusions: Confusions
    ranker: Ranker | None = None
    clean_texts: Mapping[str, str] = field(default_factory=dict)
    second_ranker: Ranker | None = None
    memory: Memory = field(default_factory=Memory)


@dataclass(frozen=True)
class Assembly:
    """A `model` is used in place of the language's own, and the language then gives only its word list."""

    prior: Prior
    model: Model | None = None
    teaching: Teaching | None = None
    words: Sequence[str] = ()
    samples: Mapping[str, str] = field(default_factory=dict)  # by language
    patterns: tuple[re.Pattern[str], ...] = ()
    pruning: Pruning = field(default_factory=Pruning)
    merge: bool = True
    n_jobs: int | None = None
    rescorer: Rescorer | None = None

    def __call__(self, language: str, progress: Progress = False) -> Pipeline | None:
        """None for a language that we lack, unless there is enough clean text in it to fit a model."""
        teaching = self._teaching(language)
        clean_text = teaching.clean_texts.get(language, "") if teaching else ""
        if not (predictor := self._predictor(language, teaching, clean_text, progress)):
            return None
        ranker = (teaching and teaching.ranker) or self.prior.ranker
        if self.model and language != UNKNOWN:  # the pairs' ranker was tuned to our model, adapted to their words
            ranker, clean_text = self.prior.ranker, ""
        memory = teaching.memory if teaching else Memory()
        lexicon = None if language == UNKNOWN else word_list(language)
        of_user, of_sample, of_pairs = (
            Vocabulary.of(as_read(text[:MAX_SAMPLE]))
            for text in (" ".join(self.words), "\n".join(self.samples.values()), f"{memory.words} {clean_text}")
        )
        protected = frozenset([*of_user.counts, *_unlisted(of_sample, lexicon)])
        confusions = teaching.confusions if teaching else self.prior.confusions(predictor.characters)
        return Pipeline(
            predictor,
            lexicon,
            confusions,
            self.prior.strength,
            ranker,
            BeamSearch(predictor.machine, predictor.lookahead, replace(self.pruning, **TEXT_PRUNING)),  # type: ignore[arg-type]
            Protection(self.patterns, protected, keeps_dotted_names=not teaching or bool(memory and not clean_text)),
            Vocabulary(of_user.counts + of_sample.counts + of_pairs.counts),
            LOOSE_RISK if self.model else self.prior.most_risk,
            has_corpus=bool(self.model) or language in (ENGLISH, UNKNOWN),
            rescoring=self._rescoring(language, teaching, predictor),
            is_taught=bool(clean_text),
            memory=memory,
        )

    def _rescoring(self, language: str, teaching: Teaching | None, predictor: Predictor) -> Rescoring | None:
        """A rescorer is not used for a language that it hardly knows."""
        if not self.rescorer:
            return None
        model = predictor.model if language == UNKNOWN else language_model(language, n_jobs=self.n_jobs)
        skill = Skill.of(self.rescorer, model, self.prior.confusions(predictor.characters))
        if not skill.is_enough:
            name = LANGUAGES[language].name if language in LANGUAGES else "the language of your text"
            warn(f"the rescorer is not used for {name}, which it predicts too badly; a cost is lower for likelier text")
            return None
        return Rescoring(self.rescorer, (teaching and teaching.second_ranker) or shipped_second_ranker(), skill)

    def _teaching(self, language: str) -> Teaching | None:
        taught = self.teaching.clean_texts if self.teaching else {}
        return self.teaching if self.model or not taught or language in taught else None

    def _predictor(
        self, language: str, teaching: Teaching | None, clean_text: str, progress: Progress
    ) -> Predictor | None:
        sample = self.samples.get(language, "")
        adapting = (sample if self.model else f"{sample}\n{clean_text}").strip()
        if self.model or language != UNKNOWN:
            model = self.model or language_model(language, n_jobs=self.n_jobs, progress=progress)
        elif len(adapting) >= LEAST_FOR_A_MODEL:
            model, adapting = VLMM(n_jobs=self.n_jobs).fit(as_read(adapting)).to_automaton(), ""
        else:
            return None
        needed = characters_of(" ".join([adapting, *self.words]))
        needed += "".join(clean for clean, _ in teaching.confusions.spellings) if teaching else ""
        predictor = Predictor(model, needed, None, self.merge)
        predictor.adapt_to(adapting, self.n_jobs)
        return predictor


def _unlisted(words: Vocabulary, lexicon: Lexicon | None) -> list[str]:
    """A short one may as well be a piece of a broken word."""
    costs = listed_costs(words.counts, lexicon).tolist() if lexicon else [np.inf] * len(words.counts)
    return [word for word, cost in zip(words.counts, costs) if cost == np.inf and len(word) > 3]
