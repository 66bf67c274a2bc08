"""Pages read by a real engine. Needs Debian's tesseract-ocr, fonts-liberation and fonts-dejavu-core."""

import os
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from faithfulness import faithfulness
from harness import Row, cpu_seconds, run_process
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import markovbias as mb

FONTS = ["LiberationSerif-Regular.ttf", "LiberationSans-Regular.ttf", "DejaVuSerif.ttf"]
LINES = 24


def scan(stem: Path, lines: list[str], number: int, blur: float, noise: float) -> None:
    """Render a page, and have Tesseract write it as ALTO, hOCR and TSV."""
    image, font = Image.new("L", (900, 28 * LINES + 60), 255), ImageFont.truetype(FONTS[number % len(FONTS)], 20)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((30, 30 + 28 * row), line, font=font)
    pixels = np.array(image.filter(ImageFilter.GaussianBlur(blur)), float)
    pixels += np.random.default_rng(number).normal(0, noise, pixels.shape)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(picture := stem.with_suffix(".png"))
    command = ["tesseract", picture, stem, "--psm", "6", "alto", "hocr", "tsv"]
    subprocess.run(command, env=os.environ | {"OMP_THREAD_LIMIT": "1"}, capture_output=True, check=True)


def scans(folder: Path, prose: str, n_blurred: int, n_sharp: int) -> dict[Path, str]:
    """Each page's ALTO file and its true text."""
    lines = textwrap.wrap(prose.replace("_", ""), 68, break_on_hyphens=False)
    pages = [lines[n * LINES : (n + 1) * LINES] for n in range(n_blurred + n_sharp)]
    blurs = [1.35 + 0.15 * (n % 4) / 3 + 0.2 * (n % len(FONTS) > 0) for n in range(n_blurred)] + [0.5] * n_sharp
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda n: scan(folder / f"{n:02}", pages[n], n, blurs[n], 4), range(len(pages))))
    return {folder / f"{n:02}.xml": "\n".join(page) for n, page in enumerate(pages)}


def evaluation(pages: list[mb.Page], truths: list[str], corrector: mb.Corrector, confidences: bool) -> mb.Evaluation:
    straight = str.maketrans("‘’“”", "''\"\"")  # the engine curls quotes at will, and that is no misreading
    noisy, clean = [page.text.translate(straight) for page in pages], [truth.translate(straight) for truth in truths]
    corrected = [corrector.correct(text, page.confidences if confidences else None) for text, page in zip(noisy, pages)]
    return mb.evaluate(noisy=noisy, clean=clean, corrected=corrected)


def accuracy(truths: dict[Path, str], n_blurred: int) -> Iterator[Row]:
    pages, corrector = list(map(mb.Page, truths)), mb.Corrector(mb.english())
    blurred = pages[:n_blurred], list(truths.values())[:n_blurred]
    default, without = (evaluation(*blurred, corrector, confidences) for confidences in (True, False))
    yield Row(
        f"{n_blurred} Tesseract pages: % of errors removed",
        100 * default.errors_removed,
        20,
        detail=f"CER {default.cer_before:.2%} before",
    )
    yield Row(
        "The same without the engine's confidences",
        100 * without.errors_removed,
        at_most=round(100 * default.errors_removed, 2),
    )
    together = evaluation(*blurred, corrector.adapted_to(page.text for page in blurred[0]), True)
    yield Row("The same as a collection", 100 * together.errors_removed, round(100 * default.errors_removed, 2))
    each = [evaluation([page], [truth], corrector, True) for page, truth in zip(pages, truths.values())]
    good = [one for one in each if one.cer_before < 0.002]
    yield Row(
        "Pages under 0.2% CER that got worse",
        sum(one.cer_after > one.cer_before for one in good),
        at_most=0,
        detail=f"of {len(good)}",
    )


def measure(data: Path | None) -> Iterator[Row]:
    if not data:
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        truths = scans(folder, (data / "prose/eng_test.txt").read_text(), 50, 12)
        yield from accuracy(truths, 50)
        yield from faithfulness(data, sorted(folder.glob("0[01].[xht]*")))
        yield from _cost(list(truths)[:50], folder)


def _cost(paths: list[Path], folder: Path) -> Iterator[Row]:
    corrector, pages = mb.Corrector(mb.english(), n_jobs=1), list(map(mb.Page, paths))
    edits = [corrector.correct(page.text, page.confidences).edits for page in pages]
    correcting = cpu_seconds(lambda: [corrector.correct(page.text, page.confidences) for page in pages], 1)
    for suffix in ".xml", ".hocr":

        def read_and_write(suffix: str = suffix) -> None:
            for path, of_page, first in zip(paths, edits, pages):
                page = mb.Page(path.with_suffix(suffix))
                page.apply(of_page if page.text == first.text else [])
                page.save(folder / "written")

        yield Row(
            f"Reading and writing {suffix}, over correcting", cpu_seconds(read_and_write) / correcting, at_most=0.5
        )

    runs = []
    for n_pages in 50, 5000:
        (source := folder / f"in{n_pages}").mkdir()
        for n in range(n_pages):
            numbered = paths[n % len(paths)].read_text().replace('CONTENT="', f'CONTENT="{n} ', 1)  # so it is no copy
            (source / f"{n}.xml").write_text(numbered)
        runs.append(
            run_process([sys.executable, "-m", "markovbias", "correct", str(source), "--output-dir", f"{source}.out"])
        )
    yield Row("5,000 pages over 50: time", runs[1][0] / runs[0][0], at_most=100, detail=f"{runs[1][0]:.0f} s")
    yield Row("5,000 pages over 50: peak memory", runs[1][1] / runs[0][1], at_most=1.25, detail=f"{runs[1][1]:.0f} MB")
