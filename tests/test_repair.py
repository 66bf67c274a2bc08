"""Real text, through the bundled model."""

import json
import subprocess
import textwrap
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import markovbias as mb
from markovbias.correction.placement import Placement
from markovbias.correction.view import Change, Style, TextView
from markovbias.decoding import chunks

CLEAN = (
    "It was late in the evening when the doctor came to the house, and nobody answered the door. "
    '"We mustn\'t wait much longer," said his companion, "for the morning train will certainly be gone." '
    "They walked together through the village, remembering the summer when the old mill was burnt down."
)
NOISY = (
    CLEAN.replace("when the doc", "wben the doc")
    .replace("nobody", "nobodv")
    .replace("companion", "cornpanion")
    .replace("certainly", "certainlv")
    .replace("together", "toge ther")
    .replace("remembering", "remernbering")
)


@pytest.fixture(scope="module")
def corrector():
    return mb.Corrector(mb.english())


@pytest.mark.parametrize(
    "text",
    [
        "Open 24/7 at $3.50",
        "Order AB-1234-x is late",
        "Mr. Okafor met Tiňo in Žilina",
        "McDonald and NASA agreed",
        "a naïve café owner",
        "Привет, 世界! مرحبا 😀",
        "Things to do.\n- Buy milk\n- Call the bank\n",
        "I met Ms. Smith today. Is that ok?",
        "Send me the mp3 file, and use sha1 here for Sox2",
        "```\nfor tbe in hovse:\n  pass\n```",
        "He called it `the end' and left.",
        "Options are a b c d e f",
        "name,city\nBob,Bonn\nAnn,Lodz\nIlse,Tonbridge",
        "Follow #thehouse today",
        "| name | size |\n| cat | sort",
        "Der Hund ist nicht hier und ich bin zu Hause. Wir haben ihn gestern im Wald gesucht, aber niemand hat etwas "
        "gesehen. Morgen gehen wir noch einmal los, wenn das Wetter besser ist und die Sonne wieder scheint.",
        "",
        " \n\t",
        CLEAN,
    ],
)
def test_clean_text_comes_back(text):
    assert mb.correct(text) == mb.Correction(text, [])


@pytest.mark.parametrize(
    ("noisy", "clean"),
    [
        ("Wait, is the hovse sold?", "Wait, is the house sold?"),
        ("He wa5 in the h0use", "He was in the house"),
        ("the rnodern tirne", "the modern time"),
        ("the old mill\n\nwas burnt dovvn", "the old mill\n\nwas burnt down"),
        ("\ufeffthe\told  hovse\r\n\r\nwas burnt dovvn\r\n", "\ufeffthe\told  house\r\n\r\nwas burnt down\r\n"),
        ("the modern tir-\nne has come", "the modern tim-\ne has come"),
    ],
)
def test_one_sentence_is_repaired(corrector, noisy, clean):
    result = corrector.correct(noisy)
    assert result.corrected == mb.apply_edits(noisy, result.edits) == clean
    assert all(noisy[edit.start : edit.end] == edit.before and 0.5 < edit.confidence <= 1 for edit in result.edits)


@pytest.mark.parametrize(
    "token",
    [
        "https://tbe.example/hovse",
        "tbe@hovse.org",
        "tbe_hovse",
        "getHovse",
        '<p class="tbe hovse">',
        "os.patb",
        "a[l]",
        "[t]he",
        "5th",
    ],
)
def test_protected_among_errors(corrector, token):
    assert corrector.correct(f"{NOISY} See {token} for tbe rest").corrected == f"{CLEAN} See {token} for the rest"


def test_layout_and_typography_change_no_repair(corrector):
    assert corrector.correct(NOISY).corrected == CLEAN
    for width in range(20, 60):
        wrapped = textwrap.fill(NOISY, width)
        corrected = corrector.correct(wrapped).corrected
        assert (corrected.split(), corrected.count("\n")) == (CLEAN.split(), wrapped.count("\n"))

    def typeset(text):
        curled = text.replace("'", "’").replace(' "', " “").replace('"', "”")
        return (
            curled.replace("panion", "pan-\r\nion").replace("evening", "even\u00ading").replace("bering", "-\n  bering")
        )

    assert corrector.correct(typeset(NOISY)).corrected == typeset(CLEAN)


def test_decomposed_accents_change_no_repair():
    clean = "le général a déjà été élevé à côté de la forêt "
    corrector = mb.Corrector(mb.VLMM().fit(clean * 30))
    for form in "NFC", "NFD":
        noisy = unicodedata.normalize(form, "le général a déjà éte élevé à côté de la forêl")
        assert corrector.correct(noisy).corrected == unicodedata.normalize(form, clean.strip())
    with pytest.raises(ValueError, match="NFC"):
        mb.Corrector(mb.VLMM().fit(unicodedata.normalize("NFD", clean)))


def test_a_lower_case_model_keeps_case_and_punctuation(bible_model):
    noisy = "Tbe LORD said unto Moses, “Go: 12 of TBE PEOPLE's hovses!”"
    assert mb.Corrector(bible_model).correct(noisy).corrected == noisy.replace("b", "h").replace("TB", "TH").replace(
        "v", "u"
    )


def test_words_samples_and_patterns():
    noisy = f"{NOISY} They went into the hovse."
    assert mb.correct(noisy).corrected.endswith("house.")
    for options in {"words": ["HOVSE"]}, {"sample": "A hovse is a hut."}, {"protect": r"into the \w+"}:
        assert mb.correct(noisy, **options).corrected == f"{CLEAN} They went into the hovse."
    noisy = f"{NOISY} They met Mr. Okonkvvo, of Umnofia, there."
    assert not mb.correct(noisy).corrected.endswith("Okonkwo, of Umuofia, there.")
    assert mb.correct(noisy, words=["Okonkwo", "Umuofia"]).corrected.endswith("Okonkwo, of Umuofia, there.")


def test_a_documents_own_spelling_is_learned(corrector):
    assert corrector.correct("They saw the Hovse there.").corrected == "They saw the House there."
    lines = ["They saw the Hovse there.", "It was Hovse who came.", "I gave Hovse a book.", "Poor Hovse was ill."] * 2
    assert mb.correct(" ".join(lines)).corrected == " ".join(lines)


def test_edits_apply_in_any_order_and_only_to_their_input(corrector):
    edits = corrector.correct(NOISY).edits
    assert mb.apply_edits(NOISY, edits[::-1]) == CLEAN
    for text, bad, message in (CLEAN, edits, "for another"), (NOISY, edits * 2, "overlap"):
        with pytest.raises(ValueError, match=message):
            mb.apply_edits(text, bad)


def test_min_confidence_and_alternatives(corrector):
    every, sure = (mb.correct(NOISY, min_confidence=least).edits for least in (0, 0.9995))
    assert sure == [edit for edit in every if edit.confidence >= 0.9995]
    assert not mb.correct(NOISY, min_confidence=1).edits
    best, *others = corrector.alternatives("Wait, is the hovse sold?", 3)
    assert best.corrected == "Wait, is the house sold?"
    assert len(others) == 2 and best.probability > 0.5 > sum(each.probability for each in others)


def misread(text, rate, seed=0):
    rng = np.random.default_rng(seed)
    return "".join({"d": "q", "e": "c", "m": "rn"}.get(char, char) if rng.random() < rate else char for char in text)


def test_it_gets_better_on_a_book_and_on_a_collection(bible, bible_model):
    clean = textwrap.wrap(bible[1][:40_000], 100)
    noisy, corrector = [misread(line, 0.1, seed) for seed, line in enumerate(clean)], mb.Corrector(bible_model)

    def removed(corrections):
        return mb.evaluate(noisy=noisy, clean=clean, corrected=corrections).errors_removed

    alone = corrector.correct_many(noisy)
    assert alone[:3] == [corrector.correct(line) for line in noisy[:3]]
    assert removed(corrector.correct("\n".join(noisy)).corrected.split("\n")) > removed(alone) + 0.05
    assert removed(corrector.adapted_to(iter(noisy)).correct_many(noisy)) > removed(alone) + 0.05


def test_a_word_too_garbled_for_the_beam_comes_from_the_word_list(corrector):
    assert corrector.correct(f"{NOISY} They did not tJiink of it.").corrected.endswith("think of it.")


def test_an_engines_habit_is_discovered_from_the_noisy_text_alone(bible):
    rng, clean = np.random.default_rng(0), bible[1][:30_000]
    noisy = "".join({"w": "ii", "g": "%", "s": "x"}.get(char, char) if rng.random() < 0.15 else char for char in clean)
    assert mb.evaluate(noisy=noisy, clean=clean, corrected=mb.correct(noisy)).errors_removed > 0.7


def test_chunks_and_threads_change_nothing(bible):
    noisy = textwrap.fill(misread(bible[0][: chunks.CHUNK + 5000], 0.03))
    whole = mb.correct(noisy, n_jobs=1)
    pieces = list(mb.Corrector(mb.english()).correct_stream(noisy[at : at + 7001] for at in range(0, len(noisy), 7001)))
    assert len(pieces) > 1
    assert [edit for piece in pieces for edit in piece.edits] == whole.edits
    assert "".join(piece.corrected for piece in pieces) == whole.corrected == mb.apply_edits(noisy, whole.edits)


def test_a_line_break_is_not_moved_across_chunks():
    view = TextView([text := "toge\nther we go"], Style())
    at = view.text.index("toge") + 4
    for end, n_edits in (15, 2), (7, 0):
        assert len(Placement(view, 0).edits([Change(at, at + 1, "", 1)], chunks.Chunk(text, 0, 0, end))) == n_edits


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_text_that_hyphenates_gets_its_hyphen_back(corrector, line_end):
    noisy = NOISY.replace("evening", "even-\ning").replace("toge ther", f"toge{line_end}ther")
    corrected = corrector.correct(noisy).corrected.replace("\r", "")
    assert corrected == CLEAN.replace("evening", "even-\ning").replace("together", "toge-\nther")


def test_any_text_survives(corrector, rng):
    bits = [*"aeo rnlI1-.'’\n\r\t\u00ad\u0301\ufeffſé<>_\ud800😀", "the ", "tbe ", "-\n", "hovse"]
    for _ in range(15):
        noisy = "".join(rng.choice(bits, rng.integers(60)))
        result = corrector.correct(noisy)
        assert mb.apply_edits(noisy, result.edits) == result.corrected
        assert [result.corrected.count(char) for char in "\n\r\t😀"] == [noisy.count(char) for char in "\n\r\t😀"]


def test_formats(run):
    text = f"<script>alert('é')</script> & so\r\n\r\n{textwrap.fill(NOISY, 43)}"
    Path("in.txt").write_bytes(text.encode())
    expected = mb.correct(text)
    assert run("correct", "in.txt", "-o", "out.txt")[0] == 0
    assert Path("out.txt").read_bytes() == expected.corrected.encode()

    records = [json.loads(line) for line in run("correct", "in.txt", "--format", "jsonl")[1].splitlines()]
    assert [record["start"] for record in records] == [edit.start for edit in expected.edits]
    for record in records:
        assert "\n".join(text.split("\n")[record["line"] - 1 :])[record["column"] - 1 :] == text[record["start"] :]

    page = run("correct", "in.txt", "--format", "html")[1]
    assert "<script" not in page and "&lt;script&gt;" in page and "<del>b</del><ins>h</ins>" in page
    assert len(run("correct", "in.txt", "--alternatives", 3)[1].splitlines()) == 3

    run("correct", "in.txt", "--format", "diff", "-o", "changes.diff")
    subprocess.run(["git", "apply", "-p0", "--unidiff-zero", "changes.diff"], check=True)
    assert Path("in.txt").read_bytes() == expected.corrected.encode()


def test_learn_correct_and_evaluate(run):
    Path("noisy.txt").write_text(NOISY)
    Path("clean.txt").write_text(textwrap.fill(CLEAN))
    Path("other.txt").write_text("0123456789 " * 20)
    Path("rules.csv").write_text("My rules\n\nClean;Noisy;Probability\nm;rn;0,05\n;;\n")
    assert run("learn-errors", "--noisy", "noisy.txt", "--clean", "clean.txt", "-o", "errors.npz")[0] == 0
    assert "'rn'" in run("inspect", "errors.npz", "--top", 50)[1]
    report = run("evaluate", "--noisy", "noisy.txt", "--clean", "clean.txt", "--channel", "errors.npz")[1]
    assert "0 wrong" in report and "errors removed: 100.0%" in report
    assert run("correct", "noisy.txt", "--channel", "rules.csv")[1] == NOISY.replace("rnp", "mp").replace("rnb", "mb")

    Path("rules.csv").write_text("clean,noisy,probability\nm,rn,0.05\nh,b,often\n")
    for args, message in (
        ("learn-errors --noisy noisy.txt --clean other.txt -o new.npz", "not the same text"),
        ("learn-errors --noisy noisy.txt --clean clean.txt -o clean.txt", "also an input"),
        ("correct noisy.txt --channel rules.csv", "rules.csv, line 3"),
        ("correct noisy.txt -m errors.npz", "holds a Channel"),
        ("correct noisy.txt --protect (", "not a regular expression"),
    ):
        status, _, error = run(*args.split())
        assert status and message in error
    assert not Path("new.npz").exists()
