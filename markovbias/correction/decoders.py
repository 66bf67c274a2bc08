"""Choosing how a corrector decodes, from its model, its channel and its options."""

import re
from dataclasses import dataclass, replace
from functools import partial

from ..data.alphabet import Alphabet
from ..decoding.beam import BeamSearch, Search
from ..decoding.compiled import CompiledRules
from ..decoding.lookahead import Lookahead
from ..decoding.observed import Start
from ..decoding.plain import PlainDecoder
from ..decoding.pruning import Pruning
from ..decoding.viterbi import ViterbiSearch
from ..languages.catalogue import ENGLISH, LANGUAGES, UNKNOWN
from ..languages.models import language_model, language_of
from ..models.automaton import Automaton, FiniteModel
from ..models.base import Model
from ..runtime.arrays import into_costs
from ..runtime.blocks import Progress
from ..runtime.errors import require
from .assembly import LEAST_FOR_A_MODEL, TEXT_PRUNING, Assembly
from .channel import Channel
from .passages import LanguageChoice, by_language, shares_of
from .polyglot import Polyglot
from .predictor import MAX_SAMPLE, Predictor
from .prior import shipped_prior
from .protection import Protection
from .rescorers import Rescorer
from .restoration import Restoration
from .view import as_read
from .vocabulary import Vocabulary

_MOST_CACHED = 2**17  # characters of a user's own text


@dataclass(frozen=True)
class SearchOptions:
    is_exact: bool
    pruning: Pruning
    merge: bool
    is_stationary: bool


@dataclass(frozen=True)
class TextOptions:
    words: list[str]
    sample: str
    patterns: tuple[re.Pattern[str], ...]
    normalize: bool
    join_hyphens: bool
    rescorer: Rescorer | None


def decoder_for(
    model: Model | None,
    channel: Channel | None,
    choice: LanguageChoice,
    search: SearchOptions,
    text: TextOptions,
    n_jobs: int | None,
    progress: Progress,
) -> PlainDecoder | Restoration | Polyglot:
    is_known = search.is_exact or (channel and channel._style != "learned")
    is_ranked = not is_known and (not model or model.alphabet_.kind == "char")
    require(
        is_ranked or not text.rescorer,
        "a rescorer is for OCR text, with no channel or one from pairs; not for rules, losses or exact Viterbi",
    )
    if is_known or model:
        is_one = len(choice.among) in (1, len(LANGUAGES))
        require(is_one, "with a model of your own or a ready-made channel, give one language at most")
    if is_known and not model:
        model = language_model(choice.among[0] if len(choice.among) == 1 else ENGLISH, n_jobs=n_jobs, progress=progress)
    if model and (model.alphabet_.kind != "char" or (channel and channel._style == "plain")):
        message = "words, sample, protect, normalize and join_hyphens are for text, not for a uniform or matrix channel"
        require(not any(vars(text).values()), message)
        return PlainDecoder(model.alphabet_, _plain_rules(model, channel), _search(model, channel, search))
    rules = channel and channel._rules
    require(
        not rules or Alphabet(rules.symbols).kind == "char",
        "the model reads characters, but the channel's rules are for other symbols",
    )
    if model and is_known:
        return _restoration(model, channel, search, text)
    return _polyglot(model, channel, choice, search, text, n_jobs, progress)


def _polyglot(
    model: Model | None,
    channel: Channel | None,
    choice: LanguageChoice,
    search: SearchOptions,
    text: TextOptions,
    n_jobs: int | None,
    progress: Progress,
) -> Polyglot:
    """Any model is for one language. Which it is shows only if it is one of ours, or from `choice` or the pairs."""
    teaching, taught = (channel.teaching(), channel.languages) if channel else (None, {})
    if ours := language_of(model):
        require(ours in choice.among, f"the model is for {LANGUAGES[ours].name}, but language is {choice.among[0]!r}")
        model, choice = None, LanguageChoice((ours,))
    elif model and len(choice.among) > 1:
        choice = LanguageChoice((max(taught, key=taught.__getitem__, default=UNKNOWN),))
    if teaching and len(choice.among) == 1:  # the user knows better than the pairs' identifier did
        own = teaching.clean_texts.get(choice.among[0]) or teaching.clean_texts.get(UNKNOWN, "")
        teaching = replace(teaching, clean_texts={choice.among[0]: own})
    samples = by_language(text.sample[:MAX_SAMPLE], replace(choice, expected=taught))
    long_samples = shares_of({code: len(own) for code, own in samples.items() if len(own) >= LEAST_FOR_A_MODEL})
    assemble = Assembly(
        shipped_prior(),
        model,
        teaching,
        text.words,
        samples,
        text.patterns,
        search.pruning,
        search.merge,
        n_jobs,
        text.rescorer,
    )
    polyglot = Polyglot(assemble, replace(choice, expected=long_samples | taught), text.patterns, progress)
    if model:  # an unfit one is refused at once
        polyglot.pipeline(choice.among[0])
    return polyglot


def _restoration(model: Model, channel: Channel | None, options: SearchOptions, text: TextOptions) -> Restoration:
    search = _search(model, channel, options)
    assert channel and channel._rules
    rules = channel._rules
    is_loss, native = channel._style == "loss", dict(zip(rules.symbols, rules.native.tolist()))
    needed = [] if is_loss or options.is_exact else [char for char in native if native[char]]
    predictor = Predictor(model, needed, [char for char in native if not native[char]], options.merge)
    if isinstance(search, BeamSearch):
        search = replace(search, machine=predictor.machine, lookahead=predictor.lookahead).with_pruning(**TEXT_PRUNING)
    trusted = as_read(" ".join([*text.words, text.sample]))
    words = frozenset(() if is_loss else Vocabulary.of(trusted).counts)  # a known word may still have lost something
    protection = Protection(text.patterns, words, has_spaces=not (is_loss and " " in native))
    return Restoration(predictor, rules, is_loss, search, protection, as_read(trusted[:_MOST_CACHED], predictor.style))


def _search(model: Model, channel: Channel | None, options: SearchOptions) -> Search:
    start = _stationary_start(model) if options.is_stationary else None
    if not options.is_exact:
        return BeamSearch(partial(model.machine, options.merge), Lookahead(model), options.pruning, start)
    if not isinstance(model, FiniteModel):
        raise ValueError(
            'exact Viterbi needs finite states; pass a prediction machine\'s to_automaton(), or use search="beam"'
        )
    substitutes = channel is not None and _plain_rules(model, channel).only_substitutes
    require(
        substitutes, 'exact Viterbi handles only a channel that substitutes one symbol for another; use search="beam"'
    )
    return ViterbiSearch(model, start)


def _plain_rules(model: Model, channel: Channel | None) -> CompiledRules:
    if channel is None:
        raise ValueError("only a model of characters can learn its channel from the input; pass a Channel")
    if channel._rules is None:
        return CompiledRules.uniform(channel._uniform_rate, model.alphabet_)
    return CompiledRules.of(channel._rules, model.alphabet_, channel.model_weight)


def _stationary_start(model: Model) -> Start:
    if not isinstance(model, Automaton):
        raise ValueError('start="stationary" needs a VLMM or its automaton')
    return Start(model.table.offsets, into_costs(model.stationary_distribution()))
