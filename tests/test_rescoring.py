"""The rescoring stage, with our own models as rescorers. tests/neural has the pretrained one."""

import math
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import PROSE
from test_ocr_quality import CLEAN, NOISY

import markovbias as mb
from markovbias.correction.rescorers import as_rescorer

TEXT, TRUTH = (" ".join(side[0].split()[:700]) for side in (NOISY, CLEAN))


@pytest.fixture(scope="module")
def english_words():
    return re.findall(r"\w+(?:'\w+)*|\S", mb.english().sample(400_000, random_state=0))


@pytest.fixture(scope="module")
def oracle(english_words):
    """A model of words that has read the truth, so that any fault in how it is asked shows."""
    return mb.VLMM(unit="token").fit(english_words + re.findall(r"\w+(?:'\w+)*|\S", " ".join(CLEAN)))


class Expectant:
    """Has a vocabulary to propose from, and knows what each word costs after the one before."""

    def __init__(self, model):
        self._model, self._rescorer = model, as_rescorer(model)
        self.words = [word for word in model.alphabet_.symbols if word.isalpha()]
        self._columns = [model.alphabet_.index[word] for word in self.words]

    def costs(self, questions):
        return self._rescorer.costs(questions)

    def reading(self, passages):
        return self

    def word_costs(self, contexts):
        known = ([word for word in each.split()[-3:] if word in self._model.alphabet_.index] for each in contexts)
        return -np.log([self._model.next_proba(words)[self._columns] for words in known])


def removed(**options):
    return mb.evaluate(noisy=NOISY[0], clean=CLEAN[0], corrected=mb.correct(NOISY[0], **options)).errors_removed


def test_a_model_that_knows_more_mends_more_and_its_proposals_more_still(oracle):
    assert removed() + 0.02 < removed(rescorer=oracle) < removed(rescorer=Expectant(oracle))


def test_costs_are_those_of_the_text_after_its_context(oracle):
    questions = [("the old", "house , and"), ("", "He said"), ("it was", "zzzq")]
    expected = [-oracle.log_probs(f"{a} {b}".split())[len(a.split()) :].sum() for a, b in questions]
    assert as_rescorer(oracle).costs(questions) == pytest.approx(expected, rel=1e-5)
    assert as_rescorer(oracle).costs([("the old", "house, and")]) == pytest.approx(expected[:1], rel=1e-5)
    by_letter = -mb.english().log_probs(" the old house")[8:].sum()
    assert as_rescorer(mb.english()).costs([("the old", "house")]) == pytest.approx([by_letter], rel=1e-5)


def test_a_model_of_bare_words_is_given_bare_words():
    model = mb.VLMM(unit="token").fit("the old house was sold and the new house was not".split())
    dressed, bare = as_rescorer(model).costs([('"The old', 'House!"'), ("the old", "house")])
    assert dressed == bare


def test_a_function_and_an_arpa_file_serve_as_their_model_does(oracle, run):
    def cost_of(text):
        return as_rescorer(oracle).costs([("", text)])[0]

    expected = mb.correct(TEXT, rescorer=oracle).corrected
    assert mb.correct(TEXT, rescorer=cost_of).corrected == expected != mb.correct(TEXT).corrected
    Path("scan.txt").write_text(TEXT)
    oracle.save("words.npz")
    mb.write_arpa(oracle, "words.arpa")
    assert run("correct", "scan.txt", "--rescore", "words.npz")[1] == expected
    assert run("correct", "scan.txt", "--rescore", "words.arpa")[1] == expected


@pytest.mark.parametrize("useless", [lambda text: 0, len, lambda text: -len(text), lambda text: math.inf])
def test_a_rescorer_that_knows_nothing_changes_nothing(useless):
    with pytest.warns(UserWarning, match="not used for English"):
        assert mb.correct(TEXT, rescorer=useless) == mb.correct(TEXT)


def test_nor_does_one_for_another_language(oracle):
    noisy = PROSE["fr"].replace("maison", "rnaison") + "\n\n" + PROSE["ru"].replace("священник", "свяшенник")
    with pytest.warns(UserWarning, match="not used for (French|Russian)"):
        assert mb.correct(noisy, rescorer=oracle) == mb.correct(noisy)


def test_clean_and_protected_text_stays(oracle):
    corrector = mb.Corrector(rescorer=Expectant(oracle), words=["tbe"], protect=r"\[.*?\]")
    assert not corrector.correct(TRUTH).edits
    noisy = "He carne to [a hovse] with 5mg of it, as tbe doctor said at www.hovse.org, arid left."
    assert all(part in corrector.correct(noisy).corrected for part in ("[a hovse]", "5mg", "tbe", "www.hovse.org"))


@pytest.mark.parametrize("text", ["", " \n", "a", "x" * 5000, "tbe " + "é" * 90 + " hovse\tof\n\n\ud800 the rnan"])
def test_odd_texts_keep_their_layout(oracle, text):
    result = mb.correct(text, rescorer=Expectant(oracle), language="en")
    assert mb.apply_edits(text, result.edits) == result.corrected
    assert re.findall(r"[\t\n]", result.corrected) == re.findall(r"[\t\n]", text)


def test_threads_streams_batches_and_pickles_change_nothing(oracle):
    corrector, lines = mb.Corrector(rescorer=oracle, n_jobs=1), [TEXT[at : at + 90] for at in range(0, 1800, 90)]
    whole = corrector.correct(TEXT)
    assert mb.Corrector(rescorer=oracle, n_jobs=3).correct(TEXT) == whole
    assert pickle.loads(pickle.dumps(corrector)).correct(TEXT) == whole
    assert "".join(each.corrected for each in corrector.correct_stream([TEXT[:99], TEXT[99:]])) == whole.corrected
    assert corrector.correct_many(lines) == list(map(corrector.correct, lines))
    assert corrector.alternatives(lines[0], 3)[0].probability > 0


def test_progress_moves_within_a_chunk(oracle):
    seen = []
    mb.correct(TEXT, rescorer=oracle, progress=lambda done, total: seen.append((done, total)))
    assert len(set(seen)) > 3 and seen == sorted(seen) and seen[-1] == (len(TEXT), len(TEXT))


@pytest.mark.filterwarnings("ignore:the rescorer is not used")
def test_a_folder_is_resumed_only_with_the_same_rescorer(oracle, english_words, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/page.txt").write_text(TEXT)

    def n_steps(rescorer):
        seen = []
        corrector = mb.Corrector(rescorer=rescorer, progress=lambda *_: seen.append(1))
        mb.correct_folder(corrector, tmp_path / "in", tmp_path / "out")
        return len(seen)

    other = mb.VLMM(unit="token").fit(english_words)
    assert [n_steps(each) > 0 for each in (oracle, oracle, other, None, len, len)] == [1, 0, 1, 1, 1, 1]


def test_pairs_tune_the_second_ranker_and_a_file_keeps_it(oracle, tmp_path):
    pairs = {"noisy": NOISY[1:3], "clean": CLEAN[1:3]}
    plain, tuned = mb.Channel.from_pairs(**pairs), mb.Channel.from_pairs(**pairs, rescorer=oracle)
    tuned.save(tmp_path / "errors.npz")
    assert mb.correct(TEXT, tuned) == mb.correct(TEXT, plain)
    with_tuned = mb.correct(TEXT, tuned, rescorer=oracle)
    assert mb.correct(TEXT, mb.load(tmp_path / "errors.npz"), rescorer=oracle) == with_tuned
    assert with_tuned != mb.correct(TEXT, plain, rescorer=oracle)


def test_the_shell_says_when_a_rescorer_had_no_part(run):
    Path("noisy.txt").write_text(TEXT[:2000])
    mb.VLMM(unit="token").fit("so few words".split()).save("tiny.npz")
    assert run("correct", "noisy.txt", "--rescore", "tiny.npz")[2].startswith("markovbias: the rescorer is not used")
    pairs = "--noisy", "noisy.txt", "--clean", "noisy.txt"
    assert "nothing was tuned" in run("learn-errors", *pairs, "-o", "errors.npz", "--rescore", "tiny.npz")[2]


class Miscounting:
    def costs(self, questions):
        return [1.0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rescorer": "gpt2"}, "a rescorer is a NeuralRescorer"),
        ({"rescorer": mb.NeuralRescorer}, "a rescorer is a NeuralRescorer"),
        ({"rescorer": mb.VLMM().fit([1, 2, 3])}, "characters or words"),
        ({"rescorer": Miscounting()}, "gave 1 costs"),
        ({"rescorer": lambda text: None}, "one number for a text"),
        ({"rescorer": lambda text: math.nan}, "not a number"),
        ({"rescorer": len, "channel": mb.Channel.lost_spaces()}, "for OCR text"),
    ],
)
def test_what_cannot_rescore_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mb.correct("tbe hovse", **options)


def test_a_missing_extra_is_one_error_and_no_output(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    Path("scan.txt").write_text("tbe hovse")
    status, _, error = run("correct", "scan.txt", "-o", "fixed.txt", "--rescore")
    assert status == 1 and error.count("\n") == 1 and "[neural]" in error and not Path("fixed.txt").exists()
    assert "before --rescore" in run("correct", "--rescore", "scan.txt")[2]


def test_nothing_neural_is_imported_unasked():
    code = (
        "import sys, markovbias as mb, markovbias.cli; mb.NeuralRescorer; mb.correct('tbe hovse'); print(*sys.modules)"
    )
    assert not {"torch", "transformers"} & {*subprocess.check_output([sys.executable, "-c", code], text=True).split()}
