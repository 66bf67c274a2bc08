"""Refits the second ranker, which weighs a rescorer's opinion. Run it after train_corrector.py, on the same arguments.

OPENBLAS_NUM_THREADS=1 python scripts/train_rescoring.py DATA nltk/lib/nltk_data english.jsonl others.jsonl

It needs the `neural` extra. Most lessons use the default model. The others use weaker rescorers of every kind, so that
the ranker learns how far to trust one that it has never met. No test split is read.
"""

import multiprocessing
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from lessons import ENGLISH, OTHERS, Teacher
from train_corrector import arguments, print_worth
from training_text import Sources

import markovbias as mb
from markovbias.correction.assembly import Assembly
from markovbias.correction.experience import Experience
from markovbias.correction.prior import SECOND_FILE, shipped_prior, shipped_second_ranker
from markovbias.correction.ranker import Examples, Ranker
from markovbias.correction.rescorers import Rescorer, as_rescorer
from markovbias.decoding.chunks import Chunk

HIDDEN_UNITS, N_STEPS = (64, 32), 4000
MADE_UP = {"printed": 0.25, "slips": 0.04, "habits": 0.04, "oddities": 0.08, "respelled": 0.03, "restyled": 0.02}
MADE_UP |= {"recurring names": 0.03, "words": 0.025}

sources: Sources


class Job(NamedTuple):
    collection: str
    setting: str
    scale: float  # the share of the text that train_corrector.py uses
    rescorer: str = "default"


def jobs() -> Iterator[Job]:
    """The longest come first, so that no core waits at the end."""
    yield from (Job(name, "whole", 0.5 if name == "icdar17_en" else 0.28) for name in ENGLISH)
    yield from (Job("made up", setting, scale) for setting, scale in MADE_UP.items())
    yield from (Job(name, "pairs", 0.12) for name in ENGLISH[:3])
    yield from (Job(name, "whole", 0.04) for name in OTHERS)
    yield from (Job(name, "whole", 0.03, "distilbert/distilgpt2") for name in ENGLISH[:4])
    for setting, scale in ("pages", 0.12), ("lines", 0.08), ("truth", 0.3):
        yield from (Job(name, setting, scale) for name in ENGLISH)
    yield from (Job(name, "truth", 0.03) for name in OTHERS)
    yield from (Job(name, "clean lines", 0.08) for name in sources.sentences)
    yield from (Job(name, "prose lines", 0.04) for name in ("fr", "de", "pt", "pl"))
    yield from (Job(name, "printed", 0.2) for name in ("fr", "de", "sv", "el"))
    for weak in "words", "own words", "own characters":
        for setting, scale in ("whole", 0.06), ("lines", 0.06), ("truth", 0.1):
            yield from (Job(name, setting, scale, weak) for name in ENGLISH + OTHERS[:4] * (weak != "words"))
    yield from (Job("made up", setting, 0.1, "words") for setting in ("slips", "oddities", "respelled"))


@cache
def general_rescorer(name: str) -> Rescorer:
    if name == "words":
        return as_rescorer(word_model(sources.corpus("gutenberg/[acem]*.txt", "latin-1").lower()))
    return mb.NeuralRescorer() if name == "default" else mb.NeuralRescorer(name)


def word_model(text: str) -> mb.VLMM:
    return mb.VLMM(unit="token", n_jobs=1).fit(re.findall(r"\w+(?:'\w+)*|\S", text))


def lesson(job: Job) -> Examples:
    """A rescorer of one's own is fitted to one half of a collection, and tried on the other."""
    if not job.rescorer.startswith("own"):
        return Teacher(sources, *job[:2], shipped_prior(), job.scale, general_rescorer(job.rescorer)).lesson()
    lines = sources.lines(job.collection)
    text = " ".join(clean for _, clean in lines[: len(lines) // 2])
    model = word_model(text) if job.rescorer == "own words" else mb.VLMM(n_jobs=1).fit(text)
    teacher = Teacher(sources, *job[:2], shipped_prior(), job.scale, as_rescorer(model))
    teacher.train = lines[len(lines) // 2 :]
    return teacher.lesson()


def start_afresh() -> tuple[str, ...]:
    """Ships a ranker that accepts nothing, but names every feature, so that lessons can be made. Returns the names."""

    def ship(features: tuple[str, ...]) -> None:
        layers = np.ones((2, len(features)), np.float32), np.zeros((len(features) + 1, 4), np.float32)
        np.savez_compressed(SECOND_FILE, **Ranker(features, layers).to_arrays())
        shipped_second_ranker.cache_clear()

    ship(("proposed",))
    pipeline = Assembly(shipped_prior(), rescorer=as_rescorer(mb.english()))("en")
    _, features = pipeline.ranked([Chunk("tbe hovse, aud Ms dog", 0, 0, 21)], Experience(), 1)[1].rescored
    ship(tuple(features))
    return tuple(features)


def trained(features: tuple[str, ...], lessons: list[Examples]) -> Ranker:
    every = Examples.joined(lessons)
    ranker = Ranker.untrained(features, every.features, HIDDEN_UNITS, 0)
    return ranker.trained(every, N_STEPS, rate=3e-3, pull=5, batch=512)


def main() -> None:
    global sources
    args = arguments(__doc__).parse_args()
    sources = Sources(args.data, args.nltk, tuple(args.printed))

    features = start_afresh()
    with multiprocessing.get_context("fork").Pool() as pool:
        lessons = pool.map(lesson, list(jobs()), 1)
    ranker = trained(features, lessons)
    print_worth(ranker, lessons)
    np.savez_compressed(SECOND_FILE, **ranker.to_arrays())


if __name__ == "__main__":
    main()
