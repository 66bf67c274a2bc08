"""Selection, exchange and classification, beside mixvlmc's results, KenLM, vlmc and scikit-learn."""

import csv
import math
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import kenlm
import numpy as np
from fitting import quiet
from harness import Row, cpu_seconds, run_process, run_python, speedup
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import markovbias as mb
from markovbias.papers import load_bible

PEER_FIT = """import sys, vlmc
bases = sys.stdin.read().translate(str.maketrans("acgt", "\\0\\1\\2\\3")).encode()
vlmc.VLMC(alphabet_size=4, method="bic").fit([list(bases)])"""


def measure(data: Path | None) -> Iterator[Row]:
    train, test = load_bible()
    yield from _our_arpa(train[:500_000], test[:20_000])
    yield from _short_sequences(train)
    if data:
        for measurement in _mixvlmc, _their_arpa, _genome, _words, _languages:
            yield from measurement(data)


def _table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def _mixvlmc(data: Path) -> Iterator[Row]:
    folder = data / "reference/mixvlmc"
    n_different, errors = 0, []
    for row in _table(folder / "summary.tsv"):
        text = (folder / f"{row['data']}.txt").read_text().strip()
        if row["how"] == "tuneBIC":
            model = mb.select_cutoff(text, smoothing="none").model
        else:
            model = mb.VLMM(cutoff=float(row["cutoff"]), min_count=2, smoothing="none").fit(text)
        ours = {each.context: each.count for each in model.contexts()}
        full = {w for w in ours if all(symbol + w in ours for symbol in model.alphabet_.symbols)}
        theirs = {
            each["context"]: int(each["freq"]) for each in _table(folder / f"{row['data']}_{row['how']}_contexts.tsv")
        }
        n_different += {w: n for w, n in ours.items() if w not in full} != theirs
        errors += [
            model.log_likelihoods(text)[0] / float(row["extended"]) - 1,
            model.bic(text, truncated=True) / float(row["BIC"]) - 1,
        ]
    yield Row("mixvlmc: trees, of 6, that differ in a context or a count", n_different, at_most=0)
    yield Row("mixvlmc: largest relative difference in log-likelihood or BIC", np.abs(errors).max(), at_most=1e-6)


def _their_arpa(data: Path) -> Iterator[Row]:
    rows = [line.split("\t") for line in (data / "reference/kenlm/genesis1000_log10.tsv").read_text().splitlines()]
    model = mb.read_arpa(data / "reference/kenlm/kjv50k_o4.arpa", marks=False)
    ours = model.log_probs("".join(row[0] for row in rows)) / math.log(10)
    yield Row("KenLM's ARPA file: largest difference", abs(ours - [float(row[1]) for row in rows]).max(), at_most=1e-4)


def _our_arpa(train: str, test: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        differences = []
        for marks in False, True:
            model = mb.VLMM(7, unit="char", marks=marks).fit(train.split(" and "))
            mb.write_arpa(model, path := f"{folder}/model.arpa")
            words = " ".join(char.replace(" ", "<U+0020>") for char in test)
            theirs = [score for score, _, _ in kenlm.Model(path, quiet()).full_scores(words, bos=marks, eos=marks)]
            differences.append(abs(model.log_probs(test) / math.log(10) - theirs).max())
    yield Row("Our ARPA file in KenLM: largest difference", max(differences), at_most=1e-4)


def _short_sequences(train: str) -> Iterator[Row]:
    long = (train * 6)[:20_000_000]
    short, half = [long[at : at + 20] for at in range(0, len(long), 20)], len(train) // 2
    classifier = mb.SequenceClassifier(mb.VLMM(n_jobs=1)).fit([train[:half], train[half:]], [0, 1])
    scoring = classifier.models_[0].log_likelihoods
    for name, work in ("Scoring", scoring), ("Classifying", classifier.predict):
        ours, whole = cpu_seconds(partial(work, short), 2), cpu_seconds(partial(work, [long]), 2)
        yield speedup(f"{name} a million sequences of 20, to one long one", ours, whole, 0.5, len(long))


def _genome(data: Path) -> Iterator[Row]:
    genome = data / "dna/ecoli_train.txt"
    ours, megabytes = min(run_python("mb.select_cutoff(sys.stdin.read(), n_jobs=1)", genome) for _ in range(3))
    theirs, their_megabytes = run_process([sys.executable, "-c", PEER_FIT], genome)
    yield speedup("A cutoff by BIC on E. coli, to vlmc", ours, theirs, 10)
    yield Row("A cutoff by BIC on E. coli: peak MB", megabytes, at_most=round(their_megabytes))


def _words(data: Path) -> Iterator[Row]:
    source = data / "prose/eng_train.txt"
    train, test = (
        [line.split() for line in path.read_text().splitlines()] for path in (source, data / "prose/eng_test.txt")
    )
    with tempfile.TemporaryDirectory() as folder:
        lmplz = ["lmplz", "--order", "3", "--memory", "300M", "--temp_prefix", folder]
        theirs = min(run_process(lmplz, source, arpa := Path(folder, "arpa"))[0] for _ in range(2))
        peer = kenlm.Model(str(arpa), quiet())
    fit = "mb.VLMM(marks=True, n_jobs=1).fit([line.split() for line in sys.stdin])"
    yield speedup("Words: fit, to lmplz at order 3", min(run_python(fit, source)[0] for _ in range(2)), theirs, 1)
    scores = np.array([(score, unseen) for line in test for score, _, unseen in peer.full_scores(" ".join(line))])
    model, seen = mb.VLMM(marks=True).fit(train), scores[:, 1] == 0
    ours = np.exp(-np.concatenate([model.log_probs(line) for line in test])[seen].mean())
    yield Row(
        "Words: perplexity over the words seen, and KenLM's", ours, at_most=round(10 ** -scores[seen, 0].mean(), 1)
    )


def _languages(data: Path) -> Iterator[Row]:
    def snippets(split: str, length: int) -> tuple[list[str], list[str]]:
        texts = {name: (data / f"prose/{name}_{split}.txt").read_text()[:2_000_000] for name in ("eng", "fra", "cze")}
        cut = [
            (text[at : at + length], name)
            for name, text in texts.items()
            for at in range(0, len(text) - length, length)
        ]
        return tuple(map(list, zip(*cut)))

    train, (X, y) = snippets("train", 1000), snippets("test", 20)
    ours = mb.SequenceClassifier(mb.VLMM(n_jobs=1))
    theirs = make_pipeline(CountVectorizer(analyzer="char", ngram_range=(1, 4)), MultinomialNB(alpha=0.1))
    yield speedup(
        "Language: fitting, to naive Bayes",
        *(cpu_seconds(partial(each.fit, *train), 1) for each in (ours, theirs)),
        None,
    )
    yield speedup(
        "Language: predicting, to naive Bayes", *(cpu_seconds(partial(each.predict, X)) for each in (ours, theirs)), 5
    )
    yield Row(
        "Language of 20 characters: % right, and naive Bayes's",
        100 * ours.score(X, y),
        round(100 * theirs.score(X, y), 2),
    )
