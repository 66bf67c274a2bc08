"""Each language's model and word list, their cache, and telling languages apart."""

import pickle
import subprocess
import sys
import unicodedata
from itertools import product

import numpy as np
import pytest
from samples import FOREIGN_TO_US, PROSE

import markovbias as mb
from markovbias._core.passages import cheapest_states
from markovbias.correction.passages import LanguageChoice, passages_of
from markovbias.correction.vocabulary import listed_costs
from markovbias.decoding.chunks import Chunk
from markovbias.languages.cache import cached
from markovbias.languages.catalogue import LANGUAGES, tagged_language
from markovbias.languages.word_lists import listed_words, word_list


def found(text, language=None, tags=()):
    chunk = Chunk(text, 0, 0, len(text), tags=tags)
    return [
        (code, text[start:end].strip()) for start, end, code in passages_of([chunk], LanguageChoice.of(language))[0]
    ]


def test_english_has_pounds_dashes_and_accents():
    assert set("£—–éèöç") <= set(mb.english().alphabet_.symbols)
    assert mb.language_model("en") is mb.english()


def test_a_model_is_built_once_and_prefers_its_own_language():
    models = {code: mb.language_model(code) for code in ("de", "fr")}
    assert mb.language_model("German") is models["de"]
    assert set("ßÄ„»") <= set(models["de"].alphabet_.symbols)
    for code in models:
        assert min(models, key=lambda other: models[other].nnl(PROSE[code])) == code


def test_building_shows_progress_and_the_next_process_does_not_build(tmp_path, monkeypatch):
    monkeypatch.setenv("MARKOVBIAS_CACHE", str(tmp_path))
    code = "import sys, markovbias as mb; m = mb.language_model('vi', progress=print); print(m.fingerprint())"
    runs = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    first, beside = (run.communicate()[0].splitlines() for run in runs)
    later = subprocess.check_output([sys.executable, "-c", f"{code}; assert 'wordfreq' not in sys.modules"], text=True)
    assert first[:-1] == ["1 3", "2 3", "3 3"]
    assert [first[-1]] == [beside[-1]] == later.splitlines()


@pytest.mark.parametrize(
    ("code", "words"),
    [("de", "daß dass straße"), ("el", "της κόσμος"), ("ro", "și şi"), ("sr", "љубав који"), ("fr", "l'homme")],
)
def test_lists_have_the_letters_that_print_has(code, words):
    assert listed_costs(words.split(), word_list(code)).max() < 14


def test_the_forms_of_a_word_share_its_frequency():
    import wordfreq

    shares = listed_words("de", "small")
    assert shares["daß"] + shares["dass"] == pytest.approx(wordfreq.word_frequency("dass", "de"), rel=0.01)


@pytest.mark.parametrize("mishap", ["none", "truncated", "flipped", "source changed", "no folder"])
def test_a_bad_cache_costs_only_time(tmp_path, monkeypatch, mishap):
    folder, source, builds = tmp_path / "cache", tmp_path / "source", []
    monkeypatch.setenv("MARKOVBIAS_CACHE", str(folder))
    source.write_text("one")
    if mishap == "no folder":
        folder.write_text("a file")

    def build():
        builds.append(1)
        return {"cells": np.arange(1000)}

    cached("it", source, build)
    if mishap in ("truncated", "flipped"):
        whole = (folder / "it.npz").read_bytes()
        (folder / "it.npz").write_bytes(whole[:4000] + (b"\xff" + whole[4001:]) * (mishap == "flipped"))
    elif mishap == "source changed":
        source.write_text("another")
    assert np.array_equal(cached("it", source, build)["cells"], np.arange(1000))
    assert len(builds) == 1 + (mishap != "none")


def test_the_cheapest_states_are_those_of_trying_every_path(rng):
    n, n_states = 7, 3
    costs, switch = rng.integers(-3, 20, (n, n_states), np.int16), rng.integers(0, 12, n, np.int32)
    document = (np.arange(n) >= rng.integers(1, n)).astype(np.int64)
    switch[np.diff(document, prepend=-1) > 0] = -1
    entry, extra = rng.integers(0, 8, (2, 2, n_states), np.int32)

    def total(path):
        enters = [i for i in range(n) if switch[i] < 0 or path[i] != path[i - 1]]
        staying = sum(int(costs[i, k]) + extra[document[i], k] for i, k in enumerate(path))
        return staying + sum(max(switch[i], 0) + entry[document[i], path[i]] for i in enters)

    best = min(map(total, product(range(n_states), repeat=n)))
    assert total(cheapest_states(costs, switch, document, entry, extra)) == best


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_language_is_found_from_its_own_words(code):
    shares, rng = listed_words(code, "small"), np.random.default_rng(0)
    weights = np.array(list(shares.values()))
    text = " ".join(rng.choice(list(shares), 150, p=weights / weights.sum()))
    assert found(text) == [(code, text)]


@pytest.mark.parametrize("separator", ["\n\n", "\n", " "])
def test_paragraphs_are_told_apart_where_they_meet(separator):
    parts = [*PROSE.items(), ("und", FOREIGN_TO_US["Latin"]), ("en", PROSE["en"])]
    assert found(separator.join(text for _, text in parts)) == parts


@pytest.mark.parametrize("name", FOREIGN_TO_US)
def test_a_language_that_we_lack_is_unknown(name):
    assert [code for code, _ in found(FOREIGN_TO_US[name])] == ["und"]


@pytest.mark.parametrize(
    "line", ["tlie iu de la ,rn en il se uud nn", "Jean de La Fontaine, Johann von Goethe, Juan de la Cruz"]
)
def test_one_noisy_line_or_some_names_do_not_switch_the_language(line):
    assert [code for code, _ in found(f"{PROSE['en']}\n{line}\n{PROSE['en']}")] == ["en"]


def test_the_form_of_a_text_does_not_change_its_passages():
    text = " ".join([PROSE["fr"], PROSE["de"], PROSE["el"]])
    forms = unicodedata.normalize("NFD", text), text.replace(" ", "\r\n"), text.replace("s", "ſ"), text.upper()
    for form in forms:
        assert [(code, len(part.split())) for code, part in found(form)] == [
            (code, len(PROSE[code].split())) for code in ("fr", "de", "el")
        ]


def test_a_choice_leaves_out_the_other_languages_and_one_language_is_taken_as_told():
    text = "\n\n".join(PROSE[code] for code in ("de", "en", "fr"))
    assert [code for code, _ in found(text, "de,fr")] == ["de", "und", "fr"]
    assert [code for code, _ in found(text, ["de"])] == ["de"]


def test_a_tag_settles_a_doubt_but_not_against_the_text():
    assert found("in der")[0][0] == "en"
    assert found("in der", tags=[mb.Passage(0, 6, "de")])[0][0] == "de"
    assert found(PROSE["fr"], tags=[mb.Passage(0, len(PROSE["fr"]), "en")])[0][0] == "fr"


def test_tags_are_read_in_every_usual_form():
    tags = {"de-AT": "de", "GER": "de", "frk": "de", "pt_BR": "pt", "hr": "sh", "sr-Latn": "sh", "sr": "sr", "la": None}
    assert {tag: tagged_language(tag) for tag in tags} == tags


@pytest.mark.parametrize("language", ["xx", "", "de,klingon", ["de", 7]])
def test_an_unknown_code_lists_the_known_ones(language):
    with pytest.raises(ValueError, match=r"not a known language.* bg, ca, cs, .* vi$"):
        mb.Corrector(language=language)


def test_a_pickled_corrector_carries_no_models():
    corrector = mb.Corrector()
    result = corrector.correct(PROSE["fr"])
    assert len(data := pickle.dumps(corrector)) < 2_000_000
    assert pickle.loads(data).correct(PROSE["fr"]).passages == result.passages
