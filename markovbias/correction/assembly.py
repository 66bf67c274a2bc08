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
from .strings import Strings
from .view import as_read
from .vocabulary import Vocabulary

TEXT_PRUNING = {"widening": 0.2, "grace": 10.0}
_COMMON_WORD, _LEAST_COMMON_SHARE = 11.0, 0.5  # English text has over 0.7 of such words, and other languages under 0.3
# With no word list, any rare word may be right, so no repair of one ever looks as safe as the fitted gate demands.
_MOST_RISK_WITHOUT_LIST = 1 / 3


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
    """A model that is given has no word list, and the pairs' clean side does not adapt it."""
    is_ours, clean_text = model is None or is_english_model(model), teaching.clean_text if teaching else ""
    adapting = f"{sample}\n{clean_text}" if is_ours else sample
    needed = characters_of(" ".join([adapting, *words]))
    needed += "".join(clean for clean, _ in teaching.confusions.spellings) if teaching else ""
    predictor = Predictor(model or english(), needed, None, merge)
    predictor.adapt_to(adapting.strip(), n_jobs)
    of_user, of_sample = Vocabulary.of(as_read(" ".join(words))), Vocabulary.of(as_read(sample[:MAX_SAMPLE]))
    trusted = Vocabulary(of_user.counts + of_sample.counts + Vocabulary.of(clean_text).counts)
    lexicon = word_list("en") if is_ours and (predictor.sample_share < 0.9 or is_english(trusted)) else None
    return Pipeline(
        predictor,
        lexicon,
        teaching.confusions if teaching else prior.confusions(predictor.characters),
        prior.strength,
        (teaching and teaching.ranker) or prior.ranker,
        BeamSearch(predictor.machine, predictor.lookahead, replace(pruning, **TEXT_PRUNING)),  # type: ignore[arg-type]
        Protection(
            patterns, frozenset([*of_user.counts, *_unlisted(of_sample, lexicon)]), keeps_dotted_names=not teaching
        ),
        trusted,
        prior.most_risk if lexicon else _MOST_RISK_WITHOUT_LIST,
    )


def is_english(words: Vocabulary) -> bool:
    counts = np.fromiter(words.counts.values(), int)
    return bool(counts @ (_costs(words, word_list("en")) < _COMMON_WORD) >= _LEAST_COMMON_SHARE * counts.sum())


def _unlisted(words: Vocabulary, lexicon: Lexicon | None) -> list[str]:
    """A short one may as well be a piece of a broken word."""
    costs = _costs(words, lexicon).tolist() if lexicon else [np.inf] * len(words.counts)
    return [word for word, cost in zip(words.counts, costs) if cost == np.inf and len(word) > 3]


def _costs(words: Vocabulary, lexicon: Lexicon) -> np.ndarray:
    listed = Strings.of(list(words.counts))
    return lexicon.costs(listed.points, listed.start, listed.end)
