"""Correcting other languages, alone and mixed."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from samples import FOREIGN_TO_US, PROSE

import markovbias as mb
from markovbias.correction import corrector as corrector_module

SLIPS = {
    "en": {"house": "hovse", "the bridge": "tbe bridge", "village": "viIlage"},
    "fr": {"maison": "rnaison", "pendant": "pendaut", "village": "viIlage"},
    "de": {"Nacht": "Nacbt", "seinen": "seiuen", "Wasser": "Wasscr"},
    "ru": {"которая": "когорая", "старшего": "старшсго", "деревни": "деревпи"},
    "el": {"ποτάμι": "ποτάμτ", "γέφυρα": "γέφνρα", "εκκλησία": "εκκλπσία"},
}
BOOKS = [json.loads(line) for line in (Path(__file__).parent / "ocr/languages.jsonl").read_text().splitlines()]
BOOKS = {book["language"]: (book["noisy"], book["clean"]) for book in BOOKS}
LATIN = FOREIGN_TO_US["Latin"].replace("omnes", "ornnes")


def misread(code):
    text = PROSE[code]
    for clean, noisy in SLIPS[code].items():
        text = text.replace(clean, noisy)
    return text


NOISY, CLEAN = ("\n\n".join([*map(side, SLIPS), LATIN]) for side in (misread, PROSE.get))


def removed(noisy, clean, corrected):
    return mb.evaluate(noisy=noisy, clean=clean, corrected=corrected).errors_removed


@pytest.mark.parametrize("code", SLIPS)
def test_a_paragraph_is_repaired_with_no_options(code):
    result = mb.correct(misread(code))
    assert (result.corrected, result.languages) == (PROSE[code], {code: len(misread(code))})
    assert mb.correct(misread(code), language=code) == mb.Corrector(mb.language_model(code)).correct(misread(code))
    assert not mb.correct(PROSE[code]).edits


def test_a_mixed_text_is_repaired_and_its_latin_left_alone():
    result = mb.correct(NOISY)
    assert result.corrected == CLEAN == mb.apply_edits(NOISY, result.edits)
    assert [passage.language for passage in result.passages] == [*SLIPS, None]
    assert NOISY[result.passages[-1].start :] == LATIN
    assert sum(result.languages.values()) == len(NOISY)


def test_short_mixed_documents_are_corrected_alike_alone_and_together():
    texts = [f"{misread(first)}\n{misread(second)}" for first, second in (("fr", "en"), ("de", "fr"), ("ru", "ru"))]
    texts += ["", "12", LATIN]
    together, alone = mb.Corrector().correct_many(texts), list(map(mb.correct, texts))
    assert together == alone
    assert [each.passages for each in together] == [each.passages for each in alone]


def test_what_is_protected_stays_though_it_spans_two_languages():
    result = mb.correct(NOISY, protect=r"(?s)tbe bridge.*pendaut")
    assert all(word in result.corrected for word in ("tbe bridge", "rnaison", "pendaut", "house", "Wasser"))


@pytest.mark.parametrize(
    "text",
    [
        "Es war eine feyerliche Stille, und Niemand wußte, was zu thun sey; „die Noth ist groß“, sprach er zum Könige.",
        "Die Bruͤder ſtanden vor der Thuͤr und hoͤrten, daß der Koͤnig ſchon geſtorben war.",
        "Il avoit trois enfans, qui étoient fort sçavans ; « ce n'est pas moy ! » disoit-il à ses parens.",
        "Онъ зналъ, что мостъ долго не выдержитъ, и послалъ въ деревню сына, гдѣ всѣ еще спали въ это время.",
    ],
)
def test_old_spelling_and_each_countrys_marks_stay(text):
    assert not mb.correct(text).edits
    assert not mb.correct(" ".join([text, PROSE[next(iter(mb.correct(text).languages)) or "ru"]] * 4)).edits


@pytest.mark.parametrize("code", BOOKS)
def test_real_ocr_in_a_language_that_training_never_saw(code):
    noisy, clean = BOOKS[code]
    assert removed(noisy, clean, mb.correct(noisy)) > 0.2
    assert len(mb.correct(clean).edits) <= 2


@pytest.fixture(scope="module")
def interleaved():
    """The books' noisy text in turns of 120 words, and each turn's language."""
    words = {code: noisy.split(" ") for code, (noisy, _) in BOOKS.items()}
    turns = sorted((at, code) for code, own in words.items() for at in range(0, len(own) - 120, 120))
    return "\n\n".join(" ".join(words[code][at : at + 120]) for at, code in turns), [code for _, code in turns]


def test_a_stream_is_the_same_however_it_arrives_and_on_any_threads(interleaved, monkeypatch):
    text, codes = interleaved
    monkeypatch.setattr(corrector_module, "CHUNK", 3000)
    whole = mb.Corrector(n_jobs=1).correct(text, np.full(len(text), np.nan))
    pieces = list(mb.Corrector(n_jobs=3).correct_stream(text[at : at + 777] for at in range(0, len(text), 777)))
    assert [edit for piece in pieces for edit in piece.edits] == whole.edits
    assert mb.apply_edits(text, whole.edits) == whole.corrected == "".join(piece.corrected for piece in pieces)
    assert [passage.language for passage in whole.passages] == codes
    assert len(whole.edits) > 50


def test_a_channel_remembers_its_languages_and_helps_in_each(tmp_path):
    def cut(noisy, clean):
        shared = next(each for at in range(len(clean) * 2 // 3, len(clean)) if (each := clean[at : at + 30]) in noisy)
        return [text[: text.index(shared)] for text in (noisy, clean)], [
            text[text.index(shared) :] for text in (noisy, clean)
        ]

    seen, unseen = zip(*(cut(*book) for book in BOOKS.values()))
    mb.Channel.from_pairs(noisy=[a for a, _ in seen], clean=[b for _, b in seen]).save(tmp_path / "errors.npz")
    channel = mb.load(tmp_path / "errors.npz")
    assert channel.languages.keys() == BOOKS.keys() and sum(channel.languages.values()) == pytest.approx(1)
    noisy, clean = ("\n\n".join(side) for side in zip(*unseen))
    assert removed(noisy, clean, mb.correct(noisy, channel)) > removed(noisy, clean, mb.correct(noisy))
    assert mb.correct(misread("fr"), channel) == mb.correct(misread("fr"))


def test_a_repair_writes_the_umlaut_that_its_text_has():
    clean = PROSE["de"].replace("ü", "uͤ").replace("ä", "aͤ")
    assert mb.correct(clean.replace("Bruͤcke", "Briicke").replace("Wasser", "Wasscr")).corrected == clean


def test_words_and_a_sample_serve_every_language():
    assert "rnaison" in mb.correct(NOISY, words=["rnaison"]).corrected
    result = mb.correct(NOISY, sample=[PROSE["de"] * 2, "Herr Wasscr kam zu uns. " * 3, PROSE["fr"] * 2])
    assert result.corrected == CLEAN.replace("Wasser", "Wasscr")


def test_hyphens_are_joined_as_each_language_writes_compounds():
    text = f"{PROSE['de']} Das war die Mühlen-\nbrücke, mit Ein-\nund Ausgang.\n\n"
    text += f"{PROSE['en']} It was a mill-\nbridge then."
    corrected = mb.correct(text, join_hyphens=True).corrected
    assert all(part in corrected for part in ("Mühlenbrücke,\nmit", "Ein-\nund", "mill-bridge\nthen"))


@pytest.mark.parametrize(
    ("language", "kept", "closed"),
    [
        ("ru", "Кто-то из-за что-нибудь по-русски кое-как", "ле-то боло-то по-года по-тому кош-ка"),
        ("fr", "peut-être rendez-vous Va-t-elle dit-il celui-ci", "ru-elle par-le fenê-tre bal-le vil-la"),
    ],
)
def test_a_word_that_is_written_with_a_hyphen_keeps_it(language, kept, closed):
    broken = " ".join("-\n".join(word.rsplit("-", 1)) for word in f"{kept} {closed}".split())
    joined = mb.correct(broken, language=language, join_hyphens=True, min_confidence=1).corrected
    assert joined.split() == f"{kept} {closed.replace('-', '')}".split()


def test_an_empty_side_of_the_pairs_is_named():
    with pytest.raises(ValueError, match="noisy text is empty"):
        mb.Channel.from_pairs(noisy="", clean=PROSE["de"])


def test_a_way_with_punctuation_is_kept():
    verse = re.sub(r"(\w+ \w+ \w+ \w+) (\w)", lambda line: f"{line[1]}, {line[2].upper()}", BOOKS["uk"][1])
    typed = BOOKS["es"][1].replace(",", " ,")
    assert all(len(mb.correct(text).edits) < 5 for text in (verse, typed))


def test_lost_diacritics_need_only_the_language():
    corrected = mb.correct(
        "Il regardait la riviere et l'eglise.", mb.Channel.lost_diacritics(), language="fr"
    ).corrected
    assert corrected == "Il regardait la rivière et l'église."


def test_alternatives_are_in_the_texts_language():
    assert mb.Corrector().alternatives(misread("fr"), 2)[0].corrected == PROSE["fr"]
    assert [each.corrected for each in mb.Corrector().alternatives(LATIN)] == [LATIN]


def test_a_pages_tags_count():
    strings = '<String CONTENT="in"/><String CONTENT="der"/>'
    data = f'<alto><TextBlock LANG="ger"><TextLine>{strings}</TextLine></TextBlock></alto>'.encode()
    assert mb.Page("a.xml", data=data).correct(mb.Corrector()).languages == {"de": 6}
    assert mb.Page("a.xml", data=data.replace(b' LANG="ger"', b"")).correct(mb.Corrector()).languages == {"en": 6}


def test_the_shell_says_what_it_found_and_what_it_left(run, tmp_path):
    Path("scan.txt").write_text(NOISY)
    status, output, message = run("correct", "scan.txt")
    assert (status, output) == (0, CLEAN)
    assert "French" in message and f"{len(LATIN)} characters" in message
    assert "rnaison" in run("correct", "scan.txt", "--language", "de,en")[1]
    assert run("correct", "scan.txt", "--language", "xx")[0] == 1
    assert all(name in run("languages")[1] for name in ("Icelandic", "Cyrillic", "uk"))


def test_a_folder_sums_up_its_languages_also_when_it_resumes(run):
    Path("in").mkdir()
    for code in "fr", "de":
        Path(f"in/{code}.txt").write_text(misread(code))
    Path("in/la.txt").write_text(LATIN)
    first, again = (run("correct", "in", "--output-dir", "out")[1] for _ in range(2))
    assert first == again
    assert "German" in first and f"{len(LATIN)} characters" in first
    assert [Path(f"out/{code}.txt").read_text() for code in ("fr", "de", "la")] == [PROSE["fr"], PROSE["de"], LATIN]


def test_dask_workers_assemble_their_own_languages():
    distributed = pytest.importorskip("distributed")
    texts = [misread("fr"), misread("de"), NOISY]
    with distributed.Client(n_workers=1, threads_per_worker=2, dashboard_address=None) as client:
        adapted = mb.Corrector().adapted_to(texts, client=client)
        assert adapted.correct_many(texts, client=client) == mb.Corrector().adapted_to(texts).correct_many(texts)
