"""A channel compiled against a model's alphabet, in the form that the decoders read."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..data.alphabet import UNKNOWN_COST, Alphabet
from ..data.sequences import UNKNOWN
from ..runtime.arrays import Array, bounds_of, into_costs
from .rules import MAX_SPAN, RuleSet

# The struct `Rule` of _core/lattice.pxd.
_RULE = np.dtype(
    [
        ("cost", "f4"),
        ("n_copies", "i4"),
        ("first", "i4"),
        ("last", "i4"),
        ("n_noisy", "i4"),
        ("n_clean", "i4"),
        ("noisy", "i4", MAX_SPAN),
        ("clean", "i4", MAX_SPAN + 1),
    ]
)


@dataclass(frozen=True)
class CompiledRules:
    """Rules listed by their first noisy symbol, cheapest first.

    Weighting the model by w is the same as dividing the channel's costs by w, which is how they are kept.
    """

    alphabet: Alphabet  # the channel's own; a symbol outside it passes through
    first: Array
    rules: Array
    keep_cost: Array
    any_cost: float = np.inf  # of replacing a symbol by any other
    model_weight: float = 1
    unknown_cost: float = UNKNOWN_COST

    @property
    def end_mark(self) -> int:
        """Its code, or -1. No symbol is ever replaced by it."""
        return -1 if self.alphabet.end is None else self.alphabet.end

    @property
    def cells(self) -> Array:
        padded = self.rules if len(self.rules) else np.zeros(1, _RULE)
        return padded.view(np.int32).reshape(len(padded), -1)

    @cached_property
    def only_substitutes(self) -> bool:
        return bool(np.all((self.rules["n_noisy"] == 1) & (self.rules["n_clean"] == 1)))

    @property
    def margin(self) -> int:
        """How far apart two paths may place an edit and still agree on it."""
        return 0 if self.only_substitutes else 1

    @cached_property
    def typical_edit_cost(self) -> float:
        """How much dearer than keeping a symbol the channel's average error is."""
        costs = self.rules["cost"] if len(self.rules) else np.array([self.any_cost])
        # A rule for lost symbols is listed once for each symbol that may follow, so all its copies count as one.
        shares = 1 / np.maximum(self.rules["n_copies"], 1) if len(self.rules) else np.ones(1)
        weights, keep_costs = shares * np.exp(-costs, dtype=np.float64), self.keep_cost[self.keep_cost < np.inf]
        if not weights.any() or not len(keep_costs):
            return 0
        return float(np.average(np.where(weights, costs, 0), weights=weights) - np.median(keep_costs))

    @staticmethod
    def uniform(rate: float, model: Alphabet) -> CompiledRules:
        n_others = len(model.plain_symbols) - 1
        rate *= n_others > 0  # a lone symbol has nothing to turn into
        keep, replace = into_costs(np.array([1 - rate, rate / max(n_others, 1)]))
        first, keep_cost = np.zeros(len(model) + 1, np.int32), np.full(len(model), keep, np.float32)
        return CompiledRules(model, first, np.zeros(0, _RULE), keep_cost, replace)

    @staticmethod
    def of(
        rule_set: RuleSet,
        model: Alphabet,
        model_weight: float = 1,
        unknown_cost: float = UNKNOWN_COST,
        present: Iterable[Any] | None = None,
    ) -> CompiledRules:
        """If the symbols that are `present` in the input are known, the rules are good for that input alone."""
        has_losses = (rule_set.noisy[:, 0] < 0).any()  # something can be lost before any symbol
        followers = (
            [each for each in sorted(present or ()) or model.plain_symbols if each in model.index] if has_losses else []
        )
        alphabet = Alphabet(dict.fromkeys([*rule_set.symbols, *followers]), model.kind, closed=False)
        in_model = np.array([model.index.get(symbol, UNKNOWN) for symbol in alphabet.symbols] + [0], np.int32)
        keep = np.append(rule_set.keep, np.ones(len(alphabet) - len(rule_set.keep)))
        keep_cost = (into_costs(keep) / model_weight).astype(np.float32)

        usable = np.flatnonzero((rule_set.probability > 0) & (in_model.take(rule_set.clean.T).min(axis=0) >= 0))
        clean, noisy = rule_set.clean.take(usable, axis=0), rule_set.noisy.take(usable, axis=0)
        rules = np.zeros(len(usable), _RULE)
        rules["cost"] = into_costs(rule_set.probability.take(usable).astype(np.float64)) / model_weight
        rules["n_clean"], rules["clean"][:, :MAX_SPAN] = sum(clean.T >= 0), in_model.take(clean)
        rules["n_noisy"], rules["noisy"] = sum(noisy.T >= 0), noisy

        lost, following = noisy[:, 0] < 0, np.array([alphabet.index[symbol] for symbol in followers], int)
        copies = _before_each(rules.compress(lost), following, in_model, keep_cost)
        rules = np.concatenate([rules.compress(~lost), copies])
        for name, place in ("first", 0), ("last", rules["n_clean"] - 1):
            rules[name] = np.where(rules["n_clean"], rules["clean"][np.arange(len(rules)), place], len(model))
        # Costs are not negative, so their bits sort as they do.
        rules = rules.take(
            np.argsort(rules["noisy"][:, 0] * np.int64(2**32) + rules["cost"].view(np.int32), stable=True)
        )
        first = bounds_of(np.bincount(rules["noisy"][:, 0], minlength=len(alphabet)))
        return CompiledRules(alphabet, first, rules, keep_cost, np.inf, model_weight, unknown_cost)

    def substitution_costs(self, noisy: int, kept: int, n_symbols: int) -> Array:
        """What each of the model's symbols, and lastly one outside its alphabet, costs as the source of a noisy one."""
        costs = np.full(n_symbols + 1, np.inf, np.float32)
        if noisy >= 0:
            own = self.rules[self.first[noisy] : self.first[noisy + 1]]
            costs[: self.end_mark] = self.any_cost
            costs[own["clean"][:, 0]] = own["cost"]
        costs[kept] = 0 if noisy < 0 else self.keep_cost[noisy]
        return costs


def _before_each(lost: Array, following: Array, in_model: Array, keep_cost: Array) -> Array:
    """Join each rule for lost symbols to a kept symbol after them, so that every step of a search reads something."""
    rules, symbol = lost.repeat(len(following)), np.tile(following, len(lost))
    rules["clean"][np.arange(len(rules)), rules["n_clean"]] = in_model[symbol]
    rules["n_clean"] += 1
    rules["n_copies"], rules["n_noisy"], rules["noisy"][:, 0] = len(following), 1, symbol
    rules["cost"] += keep_cost[symbol]
    return rules
