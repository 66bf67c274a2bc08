"""What the sweep times. Each verb prepares a call, and only that call is timed."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from inputs import BIBLE, INPUTS

import markovbias as mb
from markovbias.cli import main

TEN_BIBLES = 10 * len(BIBLE)
ANY = tuple(INPUTS)
ONE = tuple(name for name in ANY if name != "tiny")
SMALL = ("bible", "periodic", "one symbol", "tiny")  # alphabets
TEXT = ("bible", "periodic", "one symbol", "chinese")
FILES = (*TEXT, "tokens", "tiny")
UNIFORM = mb.Channel.uniform(0.05)


@dataclass
class Case:
    name: str
    length: int

    @cached_property
    def data(self) -> Any:
        return INPUTS[self.name](self.length, 0)

    @property
    def params(self) -> dict[str, Any]:
        return {"unit": "token" if self.name == "tokens" else "char", "n_jobs": 1}

    def model(self, kind: Any = mb.VLMM, **params: Any) -> Any:
        """Fitted to other data of the same kind, whose size does not depend on the input's."""
        return _fitted(self.name, kind, **self.params, **params)

    def own_model(self) -> mb.VLMM:
        return mb.VLMM(**self.params).fit(self.data)

    def halves(self) -> tuple[list[Any], np.ndarray]:
        pieces = self.data if self.name == "tiny" else [self.data[: self.length // 2], self.data[self.length // 2 :]]
        return pieces, np.arange(len(pieces)) % 2

    def classifier(self) -> mb.SequenceClassifier:
        return mb.SequenceClassifier(mb.VLMM(**self.params)).fit(*Case(self.name, 10**6).halves())

    def noisy(self) -> Any:
        """Every twentieth symbol is replaced by an earlier one."""
        symbols = list(self.data)
        symbols[19::20] = symbols[: len(symbols) // 20]
        return "".join(symbols) if isinstance(self.data, str) else type(self.data)(symbols)

    def command(self, *words: str, model: Any = None) -> Callable[[], object]:
        """The command reads the input, and perhaps a model, from files."""
        separator = {"tokens": " ", "tiny": "\n"}.get(self.name)
        Path("input.txt").write_text(separator.join(self.data) if separator else self.data)
        if model:
            model.save("model.npz")
        options = ["-m", "model.npz"] * bool(model) + ["--lines"] * (self.name == "tiny")
        return partial(_run, *words, "input.txt", "-j", "1", *options)


@dataclass(frozen=True)
class Verb:
    prepare: Callable[[Case], Callable[[], object]]
    length: int = TEN_BIBLES
    inputs: tuple[str, ...] = ANY


@cache
def _fitted(name: str, kind: Any, **params: Any) -> Any:
    return kind(**params).fit(INPUTS[name](10**6, 1))


def _run(*words: str) -> None:
    if main(words):
        raise ValueError("the command failed")


def _after(write: Callable[[], object], read: Callable[[], object]) -> Callable[[], object]:
    write()
    return read


def _event_log(case: Case) -> Callable[[], object]:
    Path("log.csv").write_text("user,event\n" + "".join(f"{i // 20},{word}\n" for i, word in enumerate(case.data)))
    return partial(mb.read_sequences, "log.csv", column="event", group_by="user")


def _dna(case: Case) -> str:
    return case.data.translate(dict(zip(range(128), "ACGT" * 32)))


def _reads(case: Case) -> Callable[[], object]:
    bases = _dna(case)
    Path("reads.fq").write_text(
        "".join(f"@r{i}\n{bases[i : i + 100]}\n+\n{'I' * 100}\n" for i in range(0, len(bases) - 99, 100))
    )
    return partial(mb.read_sequences, "reads.fq")


def _steps(case: Case) -> Callable[[], object]:
    scorer = case.model().scorer()
    return partial(scorer.step_many, np.full(case.length, scorer.start), case.data)


def _correction(kind: Any, channel: mb.Channel | None) -> Callable[[Case], Callable[[], object]]:
    return lambda case: partial(mb.Corrector(case.model(kind), channel, n_jobs=1).correct, case.noisy())


def _pairs(case: Case) -> Callable[[], object]:
    return partial(mb.Channel.from_pairs, noisy=case.noisy(), clean=case.data, n_jobs=1)


def _points(case: Case) -> np.ndarray:
    return case.model(mb.NPM, n_contexts=2).states(case.data)


_NPM, _ELMAN = partial(mb.NPM, random_state=0), partial(mb.ElmanRNN, n_epochs=1, random_state=0)
M = 10**6
VERBS = {
    "VLMM.fit": Verb(lambda c: partial(mb.VLMM(**c.params).fit, c.data)),
    "VLMM.score": Verb(lambda c: partial(c.model().score, c.data)),
    "VLMM.log_probs": Verb(lambda c: partial(c.model().log_probs, c.data), inputs=ONE),
    "VLMM.next_proba": Verb(lambda c: partial(c.model().next_proba, c.data), inputs=ONE),
    "VLMM.bic": Verb(lambda c: partial(c.model(max_depth=2).bic, c.data)),
    "VLMM.sample": Verb(lambda c: partial(c.model().sample, c.length), M // 10, ONE),
    "VLMM.sample, top_k": Verb(lambda c: partial(c.model().sample, c.length, temperature=0.8, top_k=9), M // 100, ONE),
    "VLMM.prune": Verb(lambda c: partial(c.own_model().prune, 1000), 4 * M),
    "VLMM.contexts": Verb(lambda c: partial(lambda model: model.contexts("surprise")[:100], c.own_model()), 4 * M),
    "VLMM.save": Verb(lambda c: partial(c.own_model().save, "model.npz"), 4 * M),
    "load": Verb(lambda c: _after(partial(c.own_model().save, "model.npz"), partial(mb.load, "model.npz")), 4 * M),
    "write_arpa": Verb(lambda c: partial(mb.write_arpa, c.own_model(), "model.arpa"), 4 * M),
    "read_arpa": Verb(lambda c: _after(partial(mb.write_arpa, c.own_model(), "a"), partial(mb.read_arpa, "a")), 4 * M),
    "select_cutoff": Verb(lambda c: partial(mb.select_cutoff, c.data, **c.params), 4 * M),
    "Scorer.step_many": Verb(_steps, 4 * M, ONE),
    "FPM.fit": Verb(lambda c: partial(mb.FPM(random_state=0, **c.params).fit, c.data), 4 * M),
    "NPM.fit": Verb(lambda c: partial(_NPM(**c.params).fit, c.data)),
    "NPM.score": Verb(lambda c: partial(c.model(_NPM).score, c.data)),
    "NPM.sample": Verb(lambda c: partial(c.model(_NPM).sample, c.length), M // 10, ONE),
    "StochasticAutomaton.score": Verb(lambda c: partial(c.model(_NPM).to_automaton().score, c.data), M // 100),
    "ElmanRNN.fit": Verb(lambda c: partial(_ELMAN(**c.params).fit, c.data), M, SMALL),
    "ElmanRNN.score": Verb(lambda c: partial(c.model(_ELMAN, n_epochs=0).score, c.data), 4 * M, (*SMALL, "bytes")),
    "KMeans.fit": Verb(
        lambda c: partial(mb.KMeans(1000, max_iter=10, random_state=0, n_jobs=1).fit, _points(c)), M, ONE
    ),
    "correct, uniform": Verb(_correction(mb.VLMM, UNIFORM), M, SMALL[:3]),
    "correct, uniform, large alphabet": Verb(_correction(mb.VLMM, UNIFORM), 2000, ("bytes", "tokens", "chinese")),
    "correct, NPM": Verb(_correction(_NPM, UNIFORM), M // 10, SMALL[:3]),
    "correct, text": Verb(_correction(mb.VLMM, None), M // 2, SMALL[:3]),
    "correct, text, large alphabet": Verb(_correction(mb.VLMM, None), M // 10, ("chinese",)),
    "correct_many, uniform": Verb(
        lambda c: partial(mb.Corrector(c.model(), UNIFORM, n_jobs=1).correct_many, c.data), M // 10, ("tiny",)
    ),
    "correct_many, text": Verb(
        lambda c: partial(mb.Corrector(c.model(), n_jobs=1).correct_many, c.data), 4000, ("tiny",)
    ),
    "Channel.from_pairs": Verb(_pairs, 4 * M, SMALL[:3]),
    "Channel.from_pairs, large alphabet": Verb(_pairs, M, ("chinese",)),
    "evaluate": Verb(lambda c: partial(mb.evaluate, noisy=c.noisy(), clean=c.data, corrected=c.data), M, TEXT),
    "SequenceClassifier.fit": Verb(
        lambda c: partial(mb.SequenceClassifier(mb.VLMM(**c.params)).fit, *c.halves()), 4 * M
    ),
    "SequenceClassifier.predict": Verb(lambda c: partial(c.classifier().predict, c.halves()[0])),
    "surprise": Verb(lambda c: partial(mb.surprise, c.model(), c.data, 20), inputs=ONE),
    "anomalies": Verb(lambda c: partial(mb.anomalies, c.model(), c.data), inputs=("tiny",)),
    "anomalies, window": Verb(lambda c: partial(mb.anomalies, c.model(), c.data, window=3)),
    "continuations": Verb(lambda c: partial(mb.continuations, c.model(), c.data), M // 10, ONE),
    "distance": Verb(lambda c: partial(mb.distance, model := c.model(), copy.copy(model), c.length), M // 10, ONE),
    "chaos_game": Verb(lambda c: partial(mb.chaos_game, c.data, None), inputs=ONE),
    "frequency_matrix": Verb(lambda c: partial(mb.frequency_matrix, _dna(c)), inputs=TEXT[:3]),
    "read_sequences, CSV": Verb(_event_log, 4 * M, ("tokens",)),
    "read_sequences, FASTQ": Verb(_reads, inputs=("bible",)),
    "command fit": Verb(lambda c: c.command("fit", "-o", "fitted.npz", "--unit", c.params["unit"]), 4 * M, FILES),
    "command score": Verb(lambda c: c.command("score", "--each", model=c.model()), 10 * M, FILES),
    "command classify": Verb(lambda c: c.command("classify", model=c.classifier()), 4 * M, FILES),
    "command correct": Verb(lambda c: c.command("correct"), M // 5, TEXT),
}
