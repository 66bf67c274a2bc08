"""Channels with insertions, deletions and longer rules."""

import math
from collections import defaultdict

import numpy as np
import pytest
import slow

import markovbias as mb
from markovbias.correction import pairs

RULES = [
    ([0], [1, 2], 0.2),
    ([1, 1], [2], 0.3),
    ([2], [], 0.15),
    ([], [0], 0.1),
    ([0, 1, 2], [2, 2, 0], 0.4),
    ([1], [0], 0.2),
]
KEEP = [0.8, 0.8, 0.85]


def derivations(noisy):
    """Every clean sequence with the probability of one way to misread it. What is lost is followed by what is kept."""
    if not noisy:
        yield (), 1
        return
    steps = [([noisy[0]], 1, KEEP[noisy[0]])]
    steps += [(clean, len(read), p) for clean, read, p in RULES if read and noisy[: len(read)] == read]
    steps += [([*clean, noisy[0]], 1, p * KEEP[noisy[0]]) for clean, read, p in RULES if not read]
    for clean, n_read, p in steps:
        yield from (((*clean, *rest), p * q) for rest, q in derivations(noisy[n_read:]))


MODELS = {
    "vlmm": lambda data: mb.VLMM(3).fit(data),
    "elman": lambda data: mb.ElmanRNN(4, 0, random_state=0).fit(data),
    "npm": lambda data: mb.NPM(10, random_state=0).fit(data),
}


@pytest.mark.parametrize("kind", MODELS)
def test_search_and_alternatives_against_all_derivations(rng, kind):
    model = MODELS[kind]([0, 1, 2] + ["abc".index(symbol) for symbol in slow.random_text(rng, 300)])
    noisy = rng.integers(3, size=5).tolist()
    cleans, channel_probabilities = zip(*derivations(noisy))
    joint = np.exp(model.log_likelihoods([list(clean) for clean in cleans])) * channel_probabilities
    posterior = defaultdict(float)
    for clean, p in zip(cleans, joint / joint.sum()):
        posterior[clean] += p

    corrector = mb.Corrector(model, mb.Channel.from_rules(RULES), beam_width=10_000, merge=False, min_confidence=0)
    result = corrector.correct(noisy)
    assert max(p for clean, p in zip(cleans, joint) if list(clean) == result.corrected) == pytest.approx(joint.max())
    assert mb.apply_edits(noisy, result.edits) == result.corrected
    alternatives = corrector.alternatives(noisy, 10_000)
    assert len({tuple(each.corrected) for each in alternatives}) == len(alternatives)
    for each in alternatives[:5]:
        assert each.probability == pytest.approx(posterior[tuple(each.corrected)], abs=1e-3)
        assert mb.apply_edits(noisy, each.edits) == each.corrected


TEXT = "the modern time has come to my home and the corner room " * 20


@pytest.mark.parametrize(
    "fit",
    [
        lambda: mb.VLMM().fit(TEXT),
        lambda: mb.FPM(200, random_state=0).fit(TEXT),
        lambda: mb.NPM(200, random_state=0).fit(TEXT).to_automaton(),
    ],
)
def test_every_model_takes_every_rule(fit):
    channel = mb.Channel.from_rules([("m", "rn", 0.05), (" ", "", 0.02), ("", "-", 0.01)])
    result = mb.Corrector(fit(), channel).correct("the rnodern time hascome to my ho-me and the corner")
    assert result.corrected == "the modern time has come to my home and the corner"
    assert [(edit.before, edit.after) for edit in result.edits] == [("rn", "m"), ("", " "), ("-", "")]


def test_viterbi_says_that_it_only_substitutes():
    model = mb.VLMM(3).fit(TEXT)
    for channel in mb.Channel.lost_spaces(), None:
        with pytest.raises(ValueError, match=r'only .* substitutes .* search="beam"'):
            mb.Corrector(model, channel, search="viterbi")
    exact = mb.Corrector(model, mb.Channel.from_rules([("o", "e", 0.1)]), search="viterbi", protect="heme")
    assert exact.correct("the medern\ntime, my heme").corrected == "the modern\ntime, my heme"


def misread(text, rng):
    return "".join({"m": "rn", " ": "", "e": "c"}.get(char, char) if rng.random() < 0.1 else char for char in text)


def test_learning_from_lines_and_from_pages(bible, tmp_path):
    rng, clean = np.random.default_rng(0), [bible[1][at : at + 1000].strip() for at in range(0, 100_000, 1000)]
    noisy = [misread(line, rng) for line in clean]
    rewrapped = "\r\n".join(" ".join(clean).split(" and ")).replace("\r\n", " and\r\n")
    for channel in (
        mb.Channel.from_pairs(noisy=noisy, clean=clean),
        mb.Channel.from_pairs(noisy="\n".join(noisy), clean=rewrapped),
    ):
        rules = {(rule.clean, rule.noisy): rule.probability for rule in channel.rules()}
        assert [rules["m", "rn"], rules[" ", ""], rules["e", "c"]] == pytest.approx([0.1] * 3, abs=0.025)
    channel.save(tmp_path / "channel.npz")
    loaded = mb.load(tmp_path / "channel.npz")
    assert (loaded.rules(), repr(loaded), loaded.fingerprint()) == (
        channel.rules(),
        repr(channel),
        channel.fingerprint(),
    )

    truth = bible[1][100_000:110_000]
    test = misread(truth, rng)
    report = mb.evaluate(
        noisy=test, clean=truth, corrected=mb.Corrector(mb.VLMM().fit(bible[0][:500_000]), loaded).correct(test)
    )
    assert report.errors_removed > 0.9
    assert report.edits_right > 20 * report.edits_wrong


def test_few_long_pieces_leave_no_fold_empty(monkeypatch):
    monkeypatch.setattr(pairs, "_MOST_HELD_OUT", 10)
    channel = mb.Channel.from_pairs(noisy=["tbe cat sat on tbe mat"] * 3, clean=["the cat sat on the mat"] * 3)
    assert mb.correct("tbe dog", channel).corrected == "the dog"


def test_pairs_allow_errors_that_they_do_not_show():
    clean = "The king sent his servants to the house. " * 200
    noisy = clean.replace("k", "#", 2).replace("v", "#", 2).replace("u", "#", 2).replace("g", "%", 2)
    rules = {
        (rule.clean, rule.noisy): rule.probability for rule in mb.Channel.from_pairs(noisy=noisy, clean=clean).rules()
    }
    assert rules["k", "#"] > rules["g", "#"] > 0
    assert ("k", "%") not in rules


def test_a_large_alphabet_does_not_get_a_rule_for_every_pair():
    rng = np.random.default_rng(0)
    clean = 0x4E00 + rng.integers(500, size=60_000)
    noisy = np.where(rng.random(len(clean)) < 0.1, rng.permutation(clean), clean)
    channel = mb.Channel.from_pairs(noisy="".join(map(chr, noisy)), clean="".join(map(chr, clean)))
    assert 6000 < len(channel.rules()) < 80_000


def test_pairs_show_which_marks_are_noise(tmp_path):
    clean, kept = "The king sent his servants to the house. " * 20, " See www.ho.se or ho.se.org for 1.5"
    noisy = clean.replace("house", "ho.se", 10)
    mb.Channel.from_pairs(noisy=noisy, clean=clean).save(tmp_path / "channel.npz")
    assert mb.correct(noisy + kept, mb.load(tmp_path / "channel.npz")).corrected == clean + kept
    assert mb.correct(noisy).corrected == noisy


def test_pairs_that_are_not_the_same_text(bible):
    for noisy, clean, message in (
        (bible[0][:900_000], bible[0][900_000:1_800_000], "not the same text"),
        (["the cat sat"], ["a wholly different line"], "not the same text"),
        (["a", "b"], ["a"], "2 noisy texts but 1 clean"),
        ("", "", "no text"),
    ):
        with pytest.raises(ValueError, match=message):
            mb.Channel.from_pairs(noisy=noisy, clean=clean)


def test_lost_spaces_all_or_some():
    clean = "It was the best of all the houses in the county, and cost 1,250 pounds."
    for noisy in clean.replace(" ", ""), clean.replace("all the", "allthe"):
        assert mb.correct(noisy, mb.Channel.lost_spaces()).corrected == clean


def test_lost_diacritics():
    corrector = mb.Corrector(mb.VLMM().fit("příliš žluťoučký kůň úpěl ďábelské ódy " * 9), mb.Channel.lost_diacritics())
    assert corrector.correct("Prilis zlutoucky KUN, 12 ódy").corrected == "Příliš žluťoučký KŮŇ, 12 ódy"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([], "no rules"),
        ([("m", "rn")], "clean, noisy, probability"),
        ([("long", "", 0.1)], "over 3"),
        ([("a", "a", 0.1)], "changes nothing"),
        ([("a", "b", math.nan)], "from 0 to 1"),
        ([("a", "b", 0.6), ("a", "c", 0.6)], "sum to over 1"),
    ],
)
def test_bad_rules(rules, message):
    with pytest.raises(ValueError, match=message):
        mb.Channel.from_rules(rules)


def test_evaluate():
    report = mb.evaluate(noisy=["tbe cat", "a  dog"], clean=["the cat", "a dog"], corrected=["the cat", "a dig"])
    assert (report.cer_before, report.cer_after, report.wer_before, report.wer_after) == (1 / 12, 1 / 12, 1 / 4, 1 / 4)
    report = mb.evaluate(
        noisy="tbe cat sat on thc mat", clean="the cat sat on the mat", corrected="the cat sit on tha mat"
    )
    assert (report.edits_right, report.edits_wrong, report.edits_neutral) == (1, 1, 1)
