"""Rebuilds the bundled English model from openly licensed text.

micromamba create -p nltk -c conda-forge --no-deps nltk_data
apt-get install wordnet-base wamerican-large
python scripts/build_english.py nltk/lib/nltk_data
"""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path

import markovbias as mb

WORDNET = Path("/usr/share/wordnet")
WORD_LIST = Path("/usr/share/dict/american-english-large")
OUTPUT = Path(__file__).parent.parent / "markovbias/languages/english.npz"
# Early modern spelling ("haue", "vs") looks just like OCR errors, and the whole Bible would outweigh everything else.
# The last book is kept unseen for the tests.
LEFT_OUT = ("shakespeare", "bible", "chesterton-thursday")
CHARACTERS = re.compile(r"[A-Za-z0-9 .,;:!?'\"()\[\]&$%/£—–àáâäåçèéêëíîïñóôöøùúûüÅÉ-]*")


def paragraphs(nltk_data: Path) -> Iterator[str]:
    for corpus in ("gutenberg", "inaugural", "state_union"):
        for path in sorted((nltk_data / "corpora" / corpus).glob("*.txt")):
            if not path.name.startswith(LEFT_OUT):
                text = path.read_text("latin-1").replace("_", "").replace("`", "'")
                yield from re.split(r"\n\s*\n" if corpus == "gutenberg" else r"\n", text)


def glosses() -> Iterator[str]:
    """WordNet's definitions and examples, written as sentences."""
    for path in sorted(WORDNET.glob("data.*")):
        for line in path.read_text("latin-1").splitlines():
            for part in line.partition(" | ")[2].replace("`", "'").split(";"):
                if len(part := part.strip(' "')) > 1:
                    yield part[0].upper() + part[1:] + "." * part[-1].isalnum()


def typeset(passage: str, rng: random.Random) -> str:
    """The sources are typed in ASCII. Print has dashes, and pounds as often as dollars."""
    if rng.random() < 0.7:
        passage = re.sub(r"(?<=\d)-(?=\d)", "–", re.sub(r" ?--+ ?", rng.choice(["—", "—", "—", " — ", " – "]), passage))
    return passage.replace("$", "£") if rng.random() < 0.5 else passage


def corpus(nltk_data: Path) -> str:
    words = [word for word in WORD_LIST.read_text().split() if not word.endswith("'s")]
    (rng := random.Random(0)).shuffle(words)
    passages = (typeset(" ".join(passage.split()), rng) for passage in (*paragraphs(nltk_data), *glosses(), *words))
    return " ".join(passage for passage in passages if passage and CHARACTERS.fullmatch(passage))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nltk_data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT)
    args = parser.parse_args()
    # The size is bounded by the time to read it, which one sentence from the shell has to pay.
    mb.VLMM(max_depth=10, cutoff=8).fit(corpus(args.nltk_data)).save(args.output, compress=True)


if __name__ == "__main__":
    main()
