"""Clean text that looks wrong, faults that run through a document, and rewriting on request."""

import re
from pathlib import Path

import pytest
from test_pages import ALTO
from test_repair import CLEAN, NOISY

import markovbias as mb

LOOKS_WRONG = {
    "quantities": "Give 20mg twice a day, walk 3km, and cut a board of 1ft that weighs 1oz.",
    "notes": "Write c/o flat 5b, with the id,name,qty of each.",
    "calls": "Then g(y) is passed on as make().run(*zip(*rows)) shows.",
    "formulas": "The glass holds B2O3 and some Al2O3.",
    "numerals": "See the preface, pp. xli and xlii, and chapters ii, iii and lxiii.",
    "names": "It was signed by Iain Moffat, Ilse Tern and Ngozi Eze.",
    "law": "The writ of mandamus was refused, and the plea of res judicata was heard in camera.",
    "citations": "Cf. Stubbs, op. cit., p. 12, and ibid., fol. 3 et seq.",
    "dialect": "They were comin' and goin' all the mornin', an' nobody knowed why.",
    "old spelling": "And the kynge sayde vnto hym, that he shoulde haue his landes agayne and lyue in peace.",
    "long s": "The maſter ſaid that the ﬁrst ſhip from Shefﬁeld was loſt.",
    "French": "Il ne faut pas vendre la peau de l'ours avant de l'avoir tué.",
}
PROSE = (
    "I think that the first officer found it difficult to confirm the effect of the flood. "
    "When I asked him, I could not believe that the soldiers would build a village so quickly."
)
HABITS = {
    "capital I for l": (r"(?<=[a-z])l(?=[a-km-z])", "I"),
    "bar for I": (r"\bI\b", "|"),
    "split ligature": (r"(?<=\w)(ffi|ff|fi)(?=\w)", r" \1 "),
    "lost ligature": (r"(?<=\w)(ffi|ff|fi)(?=\w)", " "),
    "NUL for a ligature": (r"ffi|ff|fi|fl", "\0"),
    "drop capital": (r"When", "W hen"),
}


@pytest.mark.parametrize("kind", LOOKS_WRONG)
def test_clean_text_that_looks_wrong_stays_alone_and_among_errors(kind):
    text = LOOKS_WRONG[kind]
    assert mb.correct(text).corrected == text
    assert mb.correct(f"{NOISY}\n\n{text}").corrected.endswith(text)


@pytest.mark.parametrize("style", [str.lower, str.upper, str.title])
def test_a_text_keeps_its_own_case(style):
    text = style(f"{CLEAN} On Monday I met Noah in London, and I think that he is English.")
    assert mb.correct(text).corrected == text


@pytest.mark.parametrize("habit", HABITS)
def test_a_texts_only_fault_is_repaired_throughout(habit):
    noisy = re.sub(*HABITS[habit], PROSE)
    assert noisy != PROSE == mb.correct(noisy).corrected


def test_letters_in_numbers_become_digits_but_digits_stay():
    result = mb.correct("The town was built in l790, had 3,4OO houses, and by 19O7 it had 5,081.")
    assert result.corrected == "The town was built in 1790, had 3,400 houses, and by 1907 it had 5,081."
    assert not any(char.isdigit() for edit in result.edits for char in edit.before)


def test_long_s_and_ligatures_are_kept_unless_normalised():
    noisy = "The maſter ſaid that tbe ﬁrſt veſſel was ſafe, and that he had ſeen the hou5e."
    kept = noisy.replace("tbe", "the").replace("5", "ſ")
    assert mb.correct(noisy).corrected == kept
    result = mb.correct(noisy, normalize=True)
    assert result.corrected == mb.apply_edits(noisy, result.edits) == kept.replace("ſ", "s").replace("ﬁ", "fi")


def test_a_hyphen_at_the_end_of_a_page_stays():
    def paged(text):
        return text.replace("village", "vil-\n\n17\n\fTHE OLD MILL\n\nlage")

    assert mb.correct(paged(NOISY)).corrected == paged(CLEAN)


@pytest.mark.parametrize(
    ("broken", "joined"),
    [
        ("in the even-\ning we left", "in the evening\nwe left"),
        ("in the even-\r\ning, we left", "in the evening,\r\nwe left"),
        ("a well-\nknown house", "a well-known\nhouse"),
        ("the vil-\n\n17\n\fTHE MILL\n\nlage was still", "the village\n\n17\n\fTHE MILL\n\nwas still"),
        ("the doc-\n\n\fxii PREFACE\n\ntor came", "the doctor\n\n\fxii PREFACE\n\ncame"),
        ("the doc-\n\fiii\ntor came", "the doctor\n\fiii\ncame"),
        ("an x-\nray of it", "an x-ray\nof it"),
        ("THE KING-\nDOM OF FIFE", "THE KINGDOM\nOF FIFE"),
        ("the ex-\ntra-\nordinary man", "the ex-\ntraordinary\nman"),
        ("it was cer-\ntainlv gone by then", "it was certainly\ngone by then"),
    ],
)
def test_joining_hyphens(run, broken, joined):
    Path("in.txt").write_bytes(broken.encode())
    run("correct", "in.txt", "--join-hyphens", "-o", "out.txt")
    assert Path("out.txt").read_bytes().decode() == joined == mb.correct(broken, join_hyphens=True).corrected


@pytest.mark.parametrize(
    "text",
    [
        "Both pre-\nand post-war houses",
        "It was well-\n\nthe next day came.",
        "```\nx = a-\nb\n```",
        "[the doc-\ntor ſaid]",
    ],
)
def test_what_rewriting_leaves(text):
    assert mb.correct(text, join_hyphens=True, normalize=True, protect=r"(?s)\[.*\]").corrected == text


def test_a_pages_broken_words_keep_their_boxes(tmp_path):
    (path := tmp_path / "page.xml").write_text(ALTO)
    assert mb.Page(path).correct(mb.Corrector(join_hyphens=True)) == mb.Page(path).correct(mb.Corrector())


@pytest.mark.parametrize("name", ["words", "sample", "protect", "min_confidence", "beam_threshold"])
def test_an_option_of_the_wrong_type_is_named(name):
    with pytest.raises(ValueError, match=name):
        mb.Corrector(**{name: Path("file")})


@pytest.mark.parametrize("sign", "£€")
def test_a_rule_may_restore_any_character(sign):
    channel = mb.Channel.from_rules([(sign, "\ufffd", 0.5)])
    assert mb.correct("He paid \ufffd20 for it.", channel).corrected == f"He paid {sign}20 for it."
