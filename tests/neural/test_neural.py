"""These need the neural extra, and download the default model: `pytest tests/neural`."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from samples import PROSE
from test_ocr_quality import CLEAN, NOISY

import markovbias as mb
from markovbias.correction.neural import DEFAULT_MODEL
from markovbias.correction.rescorers import Question

SMALL = {"vocab_size": 49152, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
SMALL |= {"initializer_range": 0.5}


@pytest.fixture(scope="module")
def rescorer():
    return mb.NeuralRescorer()


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)


def saved(folder, tokenizer, kind, loader=transformers.AutoModelForCausalLM, **settings):
    torch.manual_seed(0)
    loader.from_config(transformers.AutoConfig.for_model(kind, **SMALL | settings)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def one_at_a_time(name, tokenizer, questions):
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")

    def cost(text):
        tokens = torch.tensor([tokenizer.bos_token_id, *tokenizer.encode("".join(f" {each}" for each in text.split()))])
        with torch.no_grad():
            return -float(model(tokens[None]).logits[0, :-1].log_softmax(1).gather(1, tokens[1:, None]).sum())

    return [cost(f"{context} {text}") - cost(context) for context, text in questions]


def random_questions(passages, n, longest):
    rng, questions = np.random.default_rng(0), []
    for passage in rng.choice(passages, n):
        words, at = passage.split(), rng.integers(longest)
        questions.append(
            Question(" ".join(words[:at]), " ".join(rng.choice(NOISY[0].split()[:40], rng.integers(1, 5))))
        )
    return questions


def test_branches_priced_together_equal_branches_priced_one_at_a_time(tokenizer):
    passages = [PROSE["en"], PROSE["fr"]]
    questions, exact = random_questions(passages, 200, 25), mb.NeuralRescorer(dtype="float32")
    reading = exact.reading(passages)
    together = np.append(reading.costs(questions[:190]), reading.costs(questions[190:]))
    assert together[::12] == pytest.approx(one_at_a_time(DEFAULT_MODEL, tokenizer, questions[::12]), abs=0.01)
    assert together[-12:] == pytest.approx(exact.costs(questions[-12:]), abs=0.01)
    context, words = "The old miller stood at the", ["door", "gate", "the"]
    proposed = reading.word_costs([context])[0, [exact.words.index(word) for word in words]]
    assert proposed == pytest.approx(exact.costs([(context, word) for word in words]), abs=0.01)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("gpt2", {}), ("gpt_neox", {"intermediate_size": 32}), ("bloom", {}), ("mamba", {"state_size": 4})],
)
def test_any_causal_model_in_a_folder_gives_its_true_costs(tmp_path, tokenizer, kind, settings):
    folder, questions = saved(tmp_path, tokenizer, kind, **settings), random_questions([PROSE["en"]], 20, 12)
    own = mb.NeuralRescorer(folder, dtype="float32")
    assert own.costs(questions) == pytest.approx(one_at_a_time(folder, tokenizer, questions), abs=0.01)
    assert (own.reading([]) is not None) == kind.startswith("gpt")
    with pytest.warns(UserWarning, match="not used for English"):
        assert mb.correct(NOISY[0][:600], rescorer=own) == mb.correct(NOISY[0][:600])


def test_it_mends_more_than_the_plain_corrector(rescorer):
    plain, rescored = (
        mb.evaluate(noisy=NOISY[:2], clean=CLEAN[:2], corrected=mb.Corrector(rescorer=each).correct_many(NOISY[:2]))
        for each in (None, rescorer)
    )
    assert rescored.errors_removed > plain.errors_removed + 0.05
    assert rescored.edits_right > 12 * rescored.edits_wrong


def test_it_finds_real_words_that_are_wrong(rescorer):
    noisy = "Tbe captain said that be would come back in the rnorning, for they bad never seen such a storm."
    clean = "The captain said that he would come back in the morning, for they had never seen such a storm."
    assert mb.correct(noisy, rescorer=rescorer).corrected == clean


def test_clean_text_is_left_alone(rescorer):
    texts = [CLEAN[0][:3000], *re.split(r"(?<=[.!?]) ", CLEAN[1])[:40], *PROSE.values()]
    assert not any(each.edits for each in mb.Corrector(rescorer=rescorer).correct_many(texts))


def test_a_veiled_name_is_not_filled_in(rescorer):
    text = "He wrote to Mr. B*rke and to Lord N*rth about the war."
    assert mb.correct(text, rescorer=rescorer) == mb.correct(text)


def test_threads_and_pickles_change_nothing_and_pytorch_is_left_as_it_was(rescorer):
    text, n_threads = NOISY[0][:2500], torch.get_num_threads()
    corrector = mb.Corrector(rescorer=rescorer, n_jobs=2)
    copy = pickle.loads(pickle.dumps(mb.Corrector(rescorer=rescorer, n_jobs=1)))
    assert corrector.correct(text) == copy.correct(text)
    assert corrector.fingerprint() == copy.fingerprint() and torch.get_num_threads() == n_threads


def test_what_is_no_causal_model_is_one_error_and_no_output(run, tokenizer):
    saved(Path("encoder"), tokenizer, "bert", transformers.AutoModelForMaskedLM, intermediate_size=32)
    saved(Path("translator"), tokenizer, "t5", transformers.AutoModelForSeq2SeqLM, d_ff=32, d_kv=8)
    Path("empty").mkdir()
    Path("custom").mkdir()
    Path("custom/config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    Path("custom/own.py").write_text("open('ran', 'w')")
    Path("scan.txt").write_text("tbe hovse")
    causes = dict.fromkeys(["encoder", "translator"], "not a causal")
    run("languages")  # which drops what saving printed
    for name, cause in (
        causes
        | dict.fromkeys(["empty", "custom"], "could not be")
        | {"./no/folder": "no model file", "a.arpa": "no model file"}
    ).items():
        status, _, error = run("correct", "scan.txt", "-o", "fixed.txt", "--rescore", name)
        assert status == 1 and error.count("\n") == 1 and cause in error
    assert not Path("fixed.txt").exists() and not Path("ran").exists()
