"""Repairing text: clean lines, speed, users' own models, and lost spaces and accents."""

import gzip
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Row, cpu_seconds, run_process, speedup, times_import_numpy
from ocr_measures import cer, removed, split
from spell_checker import spell_checker

import markovbias as mb
from markovbias.correction.glyphs import base_letter
from markovbias.papers import letters_only

LICENCES = Path("/usr/share/common-licenses")
# Each collection's extra prose, the most CER with pairs, and the least share of errors removed without.
OWN_MODELS = {
    "icdar17_en": ("eng", 1.697, 35.26),
    "icdar17_fr": ("fra", 1.623, 29.41),
    "icelandic": (None, 1.574, 40.67),
}


def measure(data: Path | None) -> Iterator[Row]:
    corrector, lines = mb.Corrector(n_jobs=1), _lines_of(list(LICENCES.iterdir()))
    yield from clean_lines(data, corrector)
    seconds = cpu_seconds(partial(corrector.correct_many, lines))
    yield Row("A short line through correct_many, ms", 1000 * seconds / len(lines), at_most=0.5)
    if data:
        yield from _speed(data)
        for name in OWN_MODELS:
            yield from _own_model(data, name)
        yield from _losses(data)
    yield from _shell()


def _lines_of(paths: list[Path]) -> list[str]:
    texts = (
        (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()) for path in paths if path.is_file()
    )
    return sorted({line for text in texts for line in text.decode(errors="ignore").splitlines() if line.strip()})


def clean_lines(data: Path | None, corrector: mb.Corrector, most_lines: int = 10**6) -> Iterator[Row]:
    documentation = [*Path("/usr/share/doc").glob("*/README*"), *Path("/usr/share/doc").glob("*/AUTHORS*")]
    sets = {"Debian's common licences": (_lines_of(list(LICENCES.iterdir())), 0.1)}
    sets["README and AUTHORS files"] = _lines_of(documentation), 0.5
    if data:
        sets["novels' sentences"] = re.split(r"(?<=[.!?]) |\n", (data / "prose/eng_test.txt").read_text()), 0.1
    for name, (every, most) in sets.items():
        lines = every[:: -(-len(every) // most_lines)]
        n_changed = sum(bool(each.edits) for each in corrector.correct_many(lines))
        yield Row(
            f"Clean lines changed, %: {name}",
            100 * n_changed / len(lines),
            at_most=most,
            detail=f"{n_changed} of {len(lines):,}",
        )


def _speed(data: Path) -> Iterator[Row]:
    (train_noisy, train_clean), (noisy, _) = split(data, "icdar17_en", "train"), split(data, "icdar17_en", "test")
    theirs = cpu_seconds(partial(spell_checker(train_clean + (data / "prose/eng_train.txt").read_text()), noisy), 1)
    for name, channel in (
        ("no set-up", None),
        ("with pairs", mb.Channel.from_pairs(noisy=train_noisy, clean=train_clean)),
    ):
        ours = cpu_seconds(partial(mb.Corrector(channel=channel, n_jobs=1).correct, noisy), 2)
        yield speedup(f"icdar17_en, {name}, to symspellpy", ours, theirs, 10, len(noisy))


def _own_model(data: Path, name: str) -> Iterator[Row]:
    language, most_cer, least_removed = OWN_MODELS[name]
    (train_noisy, train_clean), (noisy, clean) = split(data, name, "train"), split(data, name, "test")
    model = mb.VLMM().fit(train_clean + ((data / f"prose/{language}_train.txt").read_text() if language else ""))
    corrector = mb.Corrector(model, mb.Channel.from_pairs(noisy=train_noisy, clean=train_clean))
    what = f"{name}, own model"
    yield Row(
        f"{what} and pairs: CER",
        cer(corrector.correct(noisy).corrected, clean),
        at_most=most_cer,
        detail=f"from {cer(noisy, clean):.2f}",
    )
    yield Row(
        f"{what} and pairs: % of clean text changed", cer(corrector.correct(clean).corrected, clean), at_most=0.15
    )
    yield Row(
        f"{what}: % of errors removed",
        removed(mb.Corrector(model).correct(noisy).corrected, noisy, clean),
        least_removed,
    )


def _losses(data: Path) -> Iterator[Row]:
    def prose(language: str) -> list[str]:
        return [(data / f"prose/{language}_{split}.txt").read_text() for split in ("train", "test")]

    train, test = ("\n".join(map(letters_only, text.splitlines())) for text in prose("eng"))
    restored = mb.Corrector(mb.VLMM().fit(train), mb.Channel.lost_spaces()).correct(test.replace(" ", ""))
    yield Row("Lost spaces: CER", cer(restored.corrected, test), at_most=0.279)
    for name, language, most in ("Czech", "cze", 0.883), ("French", "fra", 0.221):
        train, test = prose(language)
        restored = mb.Corrector(mb.VLMM().fit(train), mb.Channel.lost_diacritics()).correct(
            "".join(map(base_letter, test))
        )
        yield Row(f"{name} diacritics: CER", cer(restored.corrected, test), at_most=most)


def _shell() -> Iterator[Row]:
    yield times_import_numpy("One sentence from the shell", ["-m", "markovbias", "correct"], 5, b"is the hovse sold?")
    with tempfile.TemporaryDirectory() as folder:
        line, path, peaks = mb.english().sample(1_000_000, random_state=0), Path(folder, "line.txt"), []
        for megabytes in 10, 30:
            path.write_text(line * megabytes)
            peaks.append(run_process([sys.executable, "-m", "markovbias", "correct", str(path)])[1])
    yield Row(
        "Peak memory, a line of 30 MB over one of 10 MB", peaks[1] / peaks[0], at_most=1.1, detail=f"{peaks[1]:.0f} MB"
    )
