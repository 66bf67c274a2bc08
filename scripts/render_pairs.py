"""Makes pairs of OCR and its truth, by printing text in many fonts, damaging the print, and reading it back.

apt-get install tesseract-ocr ocrad gocr fonts-{dejavu,liberation,ebgaramond,oldstandard,linuxlibertine,cmu,cardo} \\
    fonts-{urw-base35,freefont-ttf,vollkorn,sil-charis,blankenburg} tesseract-ocr-all fortunes-ru
python scripts/render_pairs.py TEXT ... -o english.jsonl
python scripts/render_pairs.py --nltk NLTK_DATA --books 12 --pages 2 -o others.jsonl

A line of the output is a book: some pages with one font, one kind of damage and one engine.
"""

import argparse
import json
import os
import re
import subprocess
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from corpora import TRAINED, prose
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from rapidfuzz.distance import Levenshtein

from markovbias.languages.catalogue import ENGLISH, LANGUAGES

FAMILIES = "DejaVu|Liberation|Garamond|Old Standard|Libertine O|CMU (Serif|Concrete|Typewriter)|Cardo|C059|P052|Nimbus|Bookman|Free(Serif|Mono)|Vollkorn|Charis"  # noqa: E501
ENGINES = ["tesseract"] * 3 + ["ocrad", "gocr"]
LINES_PER_PAGE, LINE_LENGTH = 30, 70
USEFUL_ERROR_RATES = 0.002, 0.14
BLACKLETTER = "/usr/share/fonts/truetype/blankenburg/Blankenburg_UNZ1A.ttf"


@dataclass(frozen=True)
class Press:
    font: str
    size: int  # in pixels
    blur: float  # as a share of the size
    grain: float
    ink: float  # the grey level that counts as black: high is heavy print, low is broken print
    specks: float
    tightness: float  # of the spaces between words
    engine: str
    pack: str = "eng"  # Tesseract's

    @staticmethod
    def drawn(fonts: list[str], language: str, rng: np.random.Generator) -> Press:
        engine = str(rng.choice(ENGINES)) if language == ENGLISH else "tesseract"
        wear = rng.uniform(0.3, 1) * (1 if engine == "tesseract" else 0.45)  # the older engines need better print
        size = int(rng.integers(17, 30) if engine == "tesseract" else rng.integers(30, 44))
        damage = 0.05 * wear, rng.uniform(5, 50) * wear, 140 + wear * rng.uniform(-45, 45), rng.choice([0, 1e-4, 4e-4])
        font, pack = str(rng.choice(fonts)), LANGUAGES[language].aliases.split()[0]
        if language == "de" and rng.random() < 0.5:
            font, pack = BLACKLETTER, "frk"
        elif language != ENGLISH and rng.random() < 0.15:  # people forget the pack, or add English to it
            pack = "eng" if LANGUAGES[language].script == "Latin" else f"{pack}+eng"
        return Press(font, size, *damage, rng.uniform(0.55, 1.2), engine, pack)

    def print(self, lines: list[str], rng: np.random.Generator) -> Image.Image:
        font, leading = ImageFont.truetype(self.font, self.size), int(1.45 * self.size)
        page = Image.new("L", (int(0.7 * self.size * LINE_LENGTH), leading * (len(lines) + 2)), 255)
        draw = ImageDraw.Draw(page)
        for number, line in enumerate(lines, 1):
            left, space = float(self.size), font.getlength(" ") * self.tightness * rng.uniform(0.8, 1.4)
            for word in line.split():
                draw.text((left, number * leading), word, font=font, fill=0)
                left += font.getlength(word) + space
        page = page.rotate(rng.normal(0, 0.2), Image.Resampling.BILINEAR, fillcolor=255)
        grey = np.array(page.filter(ImageFilter.GaussianBlur(self.blur * self.size)), float)
        patches = Image.fromarray(rng.normal(0, 0.4 * self.grain, (12, 12)).astype("f")).resize(page.size)
        is_ink = grey + np.array(patches) + rng.normal(0, self.grain, grey.shape) * (grey < 250) < self.ink
        specks = Image.fromarray(rng.random(grey.shape) < self.specks / 4).convert("L").filter(ImageFilter.MaxFilter(3))
        return Image.fromarray(~(is_ink | (np.array(specks) > 0)))

    def read(self, page: Image.Image) -> tuple[str, list[float]]:
        """The text, and the engine's confidence in each of its characters if it gives one."""
        page.save(image := BytesIO(), "PPM")
        command = {
            "tesseract": ["tesseract", "-", "-", "--psm", "6", "--dpi", "200", "-l", self.pack, "tsv"],
            "ocrad": ["ocrad", "--format=utf8", "-"],
            "gocr": ["gocr", "-f", "UTF8", "-u", "\ufffd", "-"],
        }[self.engine]
        one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
        output = subprocess.run(command, input=image.getvalue(), capture_output=True, env=one_thread).stdout
        text = output.decode(errors="replace")
        if self.engine != "tesseract":
            return " ".join(text.split()) + " ", []
        words = [row for row in (line.split("\t") for line in text.splitlines()[1:]) if row[11].strip()]
        return "".join(f"{row[11]} " for row in words), [round(float(row[10])) for row in words for _ in f"{row[11]} "]


def installed_fonts(language: str) -> list[str]:
    command = ["fc-list", f":lang={language}|en", "--format", "%{fullname[0]}\t%{file}\n"]
    listing = subprocess.check_output(command, text=True)
    named = (line.split("\t") for line in listing.splitlines())
    unlike_books = "Bold.*(Ital|Obl)|Math|Initials|Light|Black|Extra|SC|Caps|Variable"
    return sorted(
        path
        for name, path in named
        if re.search(FAMILIES, name) and not re.search(unlike_books, name) and path.endswith((".ttf", ".otf"))
    )


def books(
    texts: list[str], language: str, n_pages: int, seed: int, error_rates: tuple[float, float] = USEFUL_ERROR_RATES
) -> Iterator[dict[str, object]]:
    rng, fonts = np.random.default_rng([seed, *language.encode()]), installed_fonts(language)
    texts, page_length = [" ".join(text.replace("_", "").split()) for text in texts], LINES_PER_PAGE * LINE_LENGTH
    while True:
        press, text = Press.drawn(fonts, language, rng), texts[rng.integers(len(texts))]
        start = text.index(" ", rng.integers(len(text) - (n_pages + 1) * page_length))
        lines = textwrap.wrap(text[start : start + n_pages * page_length], LINE_LENGTH, break_on_hyphens=False)
        noisy, clean, confidences = "", "", []
        for first in range(0, n_pages * LINES_PER_PAGE, LINES_PER_PAGE):
            page = lines[first : first + LINES_PER_PAGE]
            read, sureness = press.read(press.print(page, rng))
            noisy, clean, confidences = noisy + read, clean + " ".join(page).strip() + " ", confidences + sureness
            if not error_rates[0] < Levenshtein.distance(noisy, clean) / len(clean) < error_rates[1]:
                break
        else:
            yield {
                "language": language,
                "engine": press.engine,
                "noisy": noisy,
                "clean": clean,
                "confidences": confidences,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="*", type=Path, help="in English")
    parser.add_argument("--nltk", type=Path, help="print the other languages, from these corpora")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--books", type=int, default=120, help="in each language")
    parser.add_argument("--pages", type=int, default=5, help="in each book")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    texts = {ENGLISH: [path.read_text(errors="ignore") for path in args.texts]} if args.texts else {}
    texts |= {language: [prose(args.nltk, language)] for language in TRAINED} if args.nltk else {}
    with args.output.open("w") as output:
        for language, own in texts.items():
            for _, book in zip(range(args.books), books(own, language, args.pages, args.seed)):
                print(json.dumps(book), file=output, flush=True)


if __name__ == "__main__":
    main()
