"""Every OCR collection's test split: errors removed, damage to clean text, calibration and speed."""

import time
from collections.abc import Iterator
from pathlib import Path

from harness import Row
from ocr_measures import broken_and_mended, calibration, cer, removed, split

import markovbias as mb

HEADER = (
    "| Collection | Set-up | CER | Removed, % | Clean text changed, % | Broken per 100 mended "
    "| Help, of edits from 0.9 | Help, and mean confidence, of the others | Characters a second |\n" + "|---" * 9 + "|"
)
MAIN = "icdar17_en", "overproof_en", "acl_en"
OTHER_TARGETS = {"icdar17_fr": 40, "nzz_de": 35, "dta2_de": 42, "icelandic": 28}


def measure(data: Path | None) -> Iterator[Row | str]:
    if not data:
        return
    found = {}
    for name in sorted(path.parent.name for path in data.glob("ocr/*/test")):
        (train_noisy, train_clean), (noisy, clean) = split(data, name, "train"), split(data, name, "test")
        set_ups = {"none": {}, "pairs": {"channel": mb.Channel.from_pairs(noisy=train_noisy, clean=train_clean)}}
        set_ups |= {"sample": {"sample": train_clean}} if name in MAIN else {}
        for set_up, options in set_ups.items():
            corrected, line = trial(mb.Corrector(n_jobs=1, **options), noisy, clean)
            found[name, set_up] = removed(corrected, noisy, clean)
            yield f"| `{name}` | {set_up} | {line} |"

    yield "\n| What | Measured | Target | |\n|---|---|---|---|"
    for set_up, target in ("none", 42), ("pairs", 56):
        yield Row(
            f"Mean of the three main English sets, set-up {set_up}",
            sum(found[name, set_up] for name in MAIN) / 3,
            target,
        )
    yield from (Row(f"{name}, no set-up", found[name, "none"], 8) for name in ("oldbooks3_en", "oldbooks5_en"))
    yield from (Row(f"{name}, with a sample", found[name, "sample"], round(found[name, "none"], 1)) for name in MAIN)
    others = sorted({name for name, _ in found if not name.endswith("_en")})
    for set_up, target in ("none", 22), ("pairs", 42):
        mean = sum(found[name, set_up] for name in others) / len(others)
        yield Row(f"Mean of the {len(others)} sets in other languages, set-up {set_up}", mean, target)
    yield from (Row(f"{name}, no set-up", found[name, "none"], target) for name, target in OTHER_TARGETS.items())
    yield Row("The worst set, no set-up", min(figure for (_, set_up), figure in found.items() if set_up == "none"), 0)
    train_noisy, train_clean = split(data, MAIN[0], "train")
    noisy, clean = split(data, MAIN[0], "test")
    last = found[MAIN[0], "none"]
    for length in 15_000, 150_000:
        n_lines = train_noisy.count("\n", 0, length) + 1
        channel = mb.Channel.from_pairs(
            noisy=train_noisy.split("\n")[:n_lines], clean=train_clean.split("\n")[:n_lines]
        )
        figure = removed(mb.correct(noisy, channel).corrected, noisy, clean)
        yield Row(f"{MAIN[0]}, with {length:,} characters of pairs", figure, round(last, 1))
        last = figure
    yield Row(f"{MAIN[0]}, with all pairs", found[MAIN[0], "pairs"], round(last, 1))


def trial(corrector: mb.Corrector, noisy: str, clean: str) -> tuple[str, str]:
    """The corrected text, and the cells of its row."""
    damage, start = cer(corrector.correct(clean).corrected, clean), time.process_time()
    result = corrector.correct(noisy)
    speed, figure = len(noisy) / (time.process_time() - start), removed(result.corrected, noisy, clean)
    broken, mended = broken_and_mended(result.corrected, noisy, clean)
    sure, _, n_sure = calibration(result, noisy, clean, 0.9, 2)
    helps, confidence, n_others = calibration(result, noisy, clean, 0.5, 0.9)
    cells = [
        f"{cer(noisy, clean):.2f}",
        f"{figure:.1f}",
        f"{damage:.3f}",
        f"{100 * broken / mended:.1f}" if mended > 20 else f"{broken} to {mended}",
    ]
    cells += [f"{sure:.1%} of {n_sure:,}" if n_sure else "", f"{helps:.2f}, {confidence:.2f}" if n_others else ""]
    return result.corrected, " | ".join([*cells, f"{float(f'{speed:.2g}'):,.0f}"])
