"""Fitting and scoring a VLMM, beside KenLM."""

import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import kenlm
from harness import Row, cpu_seconds, run_process, run_python, speedup

import markovbias as mb
from markovbias.papers import load_bible


def as_words(text: str) -> str:
    return " ".join(text.replace(" ", "_"))


def measure(data: Path | None) -> Iterator[Row]:
    train, test = load_bible()
    with tempfile.TemporaryDirectory() as folder:
        text, words, arpa = (Path(folder, name) for name in ("text", "words", "arpa"))
        text.write_text(train)
        words.write_text(as_words(train) + "\n")
        lmplz = ["lmplz", "--order", "12", "--discount_fallback", "--memory", "300M", "--temp_prefix", folder]
        peer_seconds, peer_megabytes = min(run_process(lmplz, words, arpa) for _ in range(2))
        peer = kenlm.Model(str(arpa), quiet())
        fit = "mb.VLMM({}n_jobs=1).fit(sys.stdin.read())".format
        seconds, megabytes = min(run_python(fit(""), text) for _ in range(3))
        large_seconds, _ = min(run_python(fit("30, epsilon=1e-6, smoothing='laplace', "), text) for _ in range(3))

    small = mb.VLMM(30, epsilon=1e-4, smoothing="laplace").fit(train)
    yield Row("ε = 1e-4: nodes", small.n_contexts_, 1737, 1843)
    yield Row("ε = 1e-4: full-degree states", small.to_automaton(full_degree=True).n_states, 12_799, 15_023)
    large = mb.VLMM(30, epsilon=1e-6, smoothing="laplace").fit(train)
    yield Row("ε = 1e-6: nodes", large.n_contexts_, 200_000)
    yield Row("ε = 1e-6: NNL", large.nnl(test), at_most=0.366)
    yield speedup("ε = 1e-6: fit, to lmplz at order 12", large_seconds, peer_seconds, 1)

    model, test_words = mb.VLMM(n_jobs=1).fit(train), as_words(test)
    peer_nnl = -peer.score(test_words, bos=False, eos=False) / len(test) / math.log10(27)
    yield Row("VLMM(): NNL on Genesis", model.nnl(test), at_most=0.297, detail=f"KenLM {peer_nnl:.4f}")
    yield speedup("VLMM(): fit, to lmplz at order 12", seconds, peer_seconds, 3)
    yield Row("VLMM(): fit, peak MB", megabytes, at_most=340, detail=f"lmplz {peer_megabytes:.0f}")
    ours, theirs = cpu_seconds(lambda: model.score(test), 5), cpu_seconds(lambda: peer.score(test_words), 5)
    yield speedup("Scoring, to KenLM at order 12", ours, theirs, 3, len(test))

    fit_any, tenth = mb.VLMM(n_jobs=1).fit, train[: len(train) // 10]
    for name, work, short, long in ("fitting", fit_any, tenth, train), ("scoring", model.score, train, train * 10):
        growth = cpu_seconds(partial(work, long)) / cpu_seconds(partial(work, short))
        yield Row(f"Ten times the input: time of {name}", growth, at_most=12)

    if data:
        genome, held_out = ((data / f"dna/ecoli_{part}.txt").read_text() for part in ("train", "test"))
        yield Row("VLMM(): NNL on E. coli", mb.VLMM().fit(genome).nnl(held_out), at_most=0.9685)


def quiet() -> kenlm.Config:
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return config
