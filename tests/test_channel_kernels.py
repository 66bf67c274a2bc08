"""Pricing through a channel, looking words up, spelling, and lattices, each against a slow version."""

import math
from functools import cache

import numpy as np
import pytest
import slow

import markovbias as mb
from markovbias._core.confusions import shared_ends
from markovbias._core.words import Speller
from markovbias.correction.confusions import ConfusionCounts, Confusions
from markovbias.correction.strings import Strings
from markovbias.data.sequences import code_points, text_of
from markovbias.languages.lexicon import Lexicon

RULES = {("m", "rn"): 0.02, ("e", "c"): 0.05, ("c", "e"): 0.01, ("", "r"): 0.004, ("n", ""): 0.003, ("rn", "m"): 0.01}
CONFUSIONS = Confusions.of(RULES)


def word(rng, least=0, most=7):
    return "".join(rng.choice(list("cemnr"), rng.integers(least, most)))


@cache
def channel_cost(noisy, clean):
    steps = [
        (len(n), len(c), -math.log(p)) for (c, n), p in RULES.items() if (noisy[: len(n)], clean[: len(c)]) == (n, c)
    ]
    steps += [(a, b, CONFUSIONS.unlisted_cost) for a, b in ((1, 0), (0, 1), (1, 1))]
    steps += [(1, 1, 0)] * (noisy[:1] == clean[:1])
    costs = [cost + channel_cost(noisy[a:], clean[b:]) for a, b, cost in steps if a <= len(noisy) and b <= len(clean)]
    return min(costs, default=0)


def test_alignment_is_the_cheapest_way_through_the_rules(rng):
    """The ends differ, since ends that agree are taken as read."""
    pairs = [(f"a{word(rng)}b", f"x{word(rng)}y") for _ in range(100)]
    noisy, clean = map(Strings.of, zip(*pairs))
    costs, errors = CONFUSIONS.index.align(noisy.points, noisy.bounds, clean.points, clean.bounds)
    assert costs == pytest.approx([channel_cost(*pair) for pair in pairs], rel=1e-5)

    mended = list(text_of(noisy.points))
    for _, rule, a, b, c, d in sorted(errors.tolist(), key=lambda row: (row[2], row[4]), reverse=True):
        sides = text_of(clean.points[c:d]), text_of(noisy.points[a:b])
        assert rule < 0 or CONFUSIONS.spellings[rule] == sides
        mended[a:b] = sides[0]
    assert "".join(mended) == text_of(clean.points)


def test_shared_ends_leave_what_differs(rng):
    pairs = [(word(rng), word(rng)) for _ in range(200)]
    one, other = map(Strings.of, zip(*pairs))
    for (a, b), head, tail in zip(pairs, *shared_ends(one.points, one.start, one.end, other.points, other.bounds)):
        assert a[:head] == b[:head] and a[len(a) - tail :] == b[len(b) - tail :]
        a, b = a[head : len(a) - tail], b[head : len(b) - tail]
        assert not (a and b and (a[0] == b[0] or a[-1] == b[-1]))


def test_a_lexicon_is_its_dictionary(rng):
    shares = {word(rng, 1): rng.uniform(1e-6, 1e-2) for _ in range(200)}
    asked = [*shares, *(word(rng) for _ in range(200)), "e" * 50]
    spans = Strings.of(asked)
    expected = [-math.log(shares[each]) if each in shares else math.inf for each in asked]
    assert Lexicon.of(shares).costs(spans.points, spans.start, spans.end) == pytest.approx(expected, rel=1e-5)


def test_the_speller_finds_the_best_word_one_error_away(rng):
    shares = {word(rng, 6, 10): rng.uniform(1e-4, 1e-2) for _ in range(100)}
    misread = [each.replace(clean, noisy, 1) for each in shares for clean, noisy in RULES if clean in each]
    tokens = Strings.of(misread := misread[::5])
    speller = Speller(Lexicon.of(shares).cells, CONFUSIONS.index, CONFUSIONS.lower_clean, 0, 20, 99)
    in_word, budgets = np.ones(len(tokens.points), np.uint8), np.full(len(tokens), 30, np.float32)
    rows, letters = speller.suggest(tokens.points, tokens.points, in_word, tokens.start, tokens.end, budgets)
    found = dict(zip(rows[:, 0].tolist(), Strings(letters, np.append(0, rows[:, 3].cumsum())).texts()))
    for number, token in enumerate(misread):
        costs = {each: channel_cost(token, each) - math.log(share) for each, share in shares.items()}
        assert costs[found[number]] == pytest.approx(min(costs.values()), rel=1e-5)


def test_counts_overrule_the_prior_and_bring_new_rules():
    counts = ConfusionCounts.of({("e", "c"): 2000, ("w", "vv"): 1000}, code_points("wen" * 10_000).astype(np.uint32))
    updated = CONFUSIONS.updated(counts, strength=100, floor=0)
    rules = dict(zip(updated.spellings, updated.probability))
    assert (rules["e", "c"], rules["w", "vv"]) == pytest.approx((0.2, 0.1), abs=0.005)
    assert rules["n", ""] < RULES["n", ""] / 10 < RULES["m", "rn"] <= rules["m", "rn"]


def test_a_lattice_holds_the_correction_with_its_costs_apart(rng):
    model, noisy = mb.VLMM(3).fit(slow.random_text(rng, 400)), slow.random_text(rng, 12)
    corrector = mb.Corrector(model, mb.Channel.uniform(0.3), beam_width=1000)
    lattice = corrector.lattice(noisy)
    path = lattice.best_path()
    clean = "".join(arc.clean for arc in path)
    assert clean == corrector.correct(noisy).corrected
    assert sum(arc.model_cost for arc in path) == pytest.approx(-model.log_probs(clean).sum(), rel=1e-4)
    expected = sum(-math.log(0.7 if a == b else 0.3 / 2) for a, b in zip(noisy, clean))
    assert sum(arc.channel_cost for arc in path) == pytest.approx(expected, rel=1e-4)
    for at in range(len(noisy)):
        assert sum(arc.posterior for arc in lattice.arcs if arc.start <= at < arc.end) == pytest.approx(1, abs=0.01)
    assert "".join(arc.clean for arc in lattice.best_path(lambda arc: arc.channel_cost)) == noisy


def test_a_lattice_of_text_points_into_the_input():
    noisy = "Wait,  is the\r\nhovse sold?"
    arcs = mb.Corrector().lattice(noisy).arcs
    assert ("v", "u") in {(noisy[arc.start : arc.end], arc.clean) for arc in arcs}
