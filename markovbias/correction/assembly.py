"""Putting a pipeline together from a model, what pairs have taught, and the user's own text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..decoding.beam import BeamSearch
from ..decoding.pruning import Pruning
from ..languages.english import english, is_english_model
from ..languages.lexicon import Lexicon, word_list
from ..models.base import Model
from .confusions import Confusions
from .pipeline import Pipeline
from .predictor import MAX_SAMPLE, Predictor, characters_of
from .prior import Prior
from .protection import Protection
from .ranker import Ranker
from .view import as_read
from .vocabulary import Vocabulary, listed_costs

TEXT_PRUNING = {"widening": 0.2, "grace": 10.0}
_LEAST_FOR_A_MODEL = 2**12  # characters; fewer may be English with few common words
_COMMON_WORD, _LEAST_COMMON_SHARE = 11.0, 0.5  # English text has over 0.7 of such words, and other languages under 0.3
# The gate is fitted to the English model and its list. Without them, few repairs ever look as safe as it demands.
_MOST_RISK_ELSEWHERE = 1 / 3


@dataclass(frozen=True)
class Teaching:
    """What pairs have taught."""

    confusions: Confusions
    ranker: Ranker | None = None
    clean_text: str = ""


def assembled(
    prior: Prior,
    model: Model | None = None,
    teaching: Teaching | None = None,
    *,
    words: Sequence[str] = (),
    sample: str = "",
    patterns: tuple[re.Pattern[str], ...] = (),
    pruning: Pruning = Pruning(),  # noqa: B008 (it is frozen)
    merge: bool = True,
    n_jobs: int | None = None,
) -> Pipeline:
    """The word list comes with the English model, or with English pairs. Pairs in another language give a model."""
    is_ours, clean_text = model is None or is_english_model(model), teaching.clean_text if teaching else ""
    of_pairs = Vocabulary.of(clean_text)
    has_english_pairs = bool(clean_text) and is_english(of_pairs)
    ranker = (teaching and teaching.ranker) or prior.ranker
    if is_ours and not has_english_pairs and len(clean_text) >= _LEAST_FOR_A_MODEL:
        from ..models.vlmm import VLMM

        model, is_ours = VLMM(n_jobs=n_jobs).fit(clean_text).to_automaton(), False
    elif has_english_pairs and not is_ours:  # their ranker was tuned to the English model, adapted to their words
        ranker, of_pairs = prior.ranker, Vocabulary()
    adapting = f"{sample}\n{clean_text}" if is_ours else sample
    needed = characters_of(" ".join([adapting, *words]))
    needed += "".join(clean for clean, _ in teaching.confusions.spellings) if teaching else ""
    predictor = Predictor(model or english(), needed, None, merge)
    predictor.adapt_to(adapting.strip(), n_jobs)
    of_user, of_sample = Vocabulary.of(as_read(" ".join(words))), Vocabulary.of(as_read(sample[:MAX_SAMPLE]))
    trusted = Vocabulary(of_user.counts + of_sample.counts + of_pairs.counts)
    has_list = has_english_pairs or (is_ours and (predictor.sample_share < 0.9 or is_english(trusted)))
    lexicon = word_list("en") if has_list else None
    return Pipeline(
        predictor,
        lexicon,
        teaching.confusions if teaching else prior.confusions(predictor.characters),
        prior.strength,
        ranker,
        BeamSearch(predictor.machine, predictor.lookahead, replace(pruning, **TEXT_PRUNING)),  # type: ignore[arg-type]
        Protection(
            patterns, frozenset([*of_user.counts, *_unlisted(of_sample, lexicon)]), keeps_dotted_names=not teaching
        ),
        trusted,
        prior.most_risk if lexicon and is_ours else _MOST_RISK_ELSEWHERE,
    )


def is_english(words: Vocabulary) -> bool:
    counts = np.fromiter(words.counts.values(), int)
    return bool(
        counts @ (listed_costs(words.counts, word_list("en")) < _COMMON_WORD) >= _LEAST_COMMON_SHARE * counts.sum()
    )


def _unlisted(words: Vocabulary, lexicon: Lexicon | None) -> list[str]:
    """A short one may as well be a piece of a broken word."""
    costs = listed_costs(words.counts, lexicon).tolist() if lexicon else [np.inf] * len(words.counts)
    return [word for word, cost in zip(words.counts, costs) if cost == np.inf and len(word) > 3]
