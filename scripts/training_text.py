"""What the corrector is trained on: real pairs, printed ones, made-up errors, and clean text that looks odd."""

import gzip
import importlib.metadata
import json
import re
import sysconfig
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from corpora import prose
from rapidfuzz.distance import Levenshtein

from markovbias.correction.confusions import Confusions, Spelling

Pair = tuple[str, str]

# Faults of whole documents, as patterns and their replacements. Each strikes all its matches, or most.
HABITS = [
    (r"\bI\b", "|"),
    (r"\bI\b", "1"),
    (r"\bI\b", "l"),
    (r"(?<=[a-z])l", "I"),
    (r"(?<=[a-z])l(?=[a-z])", "1"),
    (r"(?:^|(?<=\n\n))([A-Z])(?=[a-z]{2})", r"\1 "),
    (
        r"(?<=\w)(ff[il]?|f[il])(?=\w)|\b(f[il])(?=\w)|(?<=\w)(ff)\b",
        lambda m: f" {m[1]} " if m[1] else f"{m[2]} " if m[2] else " ff",
    ),
    (r" ?(?:ff[il]?|f[il])", " "),
    (r"ff[il]?|f[il]", "\0"),
    (r"ff[il]?|f[il]", ""),
    (r"s(?=[a-z])", "f"),
    (r"(?<=\d)0|1(?=\d\d)", lambda m: "O" if m[0] == "0" else "l"),
    (r"\b1(?=\d{3})", "l"),
    (r"\b1(?=\d{3})", "I"),
]
# How English was spelled before it settled, and how dialect is written. Such text is clean.
OLD_SPELLINGS = [
    (r"(?<=[a-z]{2}[dklmnprt])\b", "e"),
    (r"(?<=[a-z])i(?=[a-z])|\bi(?=[a-z]{2})", "y"),
    (r"(?<=[a-z])v", "u"),
    (r"\bu(?=[a-z])", "v"),
    (r"(?<=[a-z][^aeiou\W])y\b", "ie"),
    (r"(?<=[aeiou])([lnrt])(?=\b|[aeiou])", r"\1\1"),
    (r"(?<=[a-z])([a-z])\1", r"\1"),
    (r"(?<=[a-z]{2}ic)\b", "k"),
    (r"(?<=[a-z]{3})ed\b", "'d"),
    (r"\bj", "i"),
    (r"(?<=[a-z]{3}[^aeious\W])s\b", "es"),
]
DIALECT = [
    (r"(?<=in)g\b", "'"),
    (r"\bth(?=[aeio])", "d"),
    (r"\bh(?=[aeiou])|(?<=an)d\b", "'"),
    (r"(?<=[a-z])o(?=ld)", "ou"),
    (r"ow\b", "er"),
]
# Other languages' old spellings. Any that fits a text will do: the ranker learns only what consistency looks like.
REFORMS = r"""
    t(?=[aeiouäü])>th  (?<=[aeiourü])t\b>th  ei>ey  (?<=\w)i\b>y  k(?=[aour])>c  z(?=[ei])>c  ss>ß  ß>ss  ß>sz
    \bÜ>Ue  \bI(?=\w)>J  (?<=[aeiou])([flmnt])\b>\1\1  (?<=\w)([flmnst])\1>\1  (?<=i)e(?=r)>  ä>e  ü>i
    ai(?=(s|t|ent)\b)>oi  (?<=n)ts\b>s  (?<=é)s\b>z  è>é  ê>es  ij>y  ch(?=t)>g  (?<=\w)s\b>sch
    (?<=[^e]\w)e(?=[^e\W]en\b)>ee  (?<=[^o])o(?=[^o\W]e)>oo  aa>ae  k\b>ck  \bz>s  v>w  (?<=\w)v>f  \bv>hv
    (?<=[aeio])t\b>dt  å>aa  ø>ö  æ>e  f(?=[aeio])>ph  (?<=[aeiou])l(?=[aeiou])>ll  [áâ]>a  [éê]>e  í>i  [óô]>o  ú>u
    (?<=\w)j>i  (?<=[czsr])j>y  e(?=[jm]\b)>é  (?<=\w)a\b>á  c(?![hskz])>cz  â>î  í>j  j>g  é>je  \ba\b>á  cu(?=a)>qu
    j>x  (?<=\w)v>b  (?<=u)\b>ŭ  \bu>v  (?<=\w)v>u  (?<=[бвгджзклмнпрстфхцчшщ])\b>ъ  (?<=[лт])\b>ь  (?<=[врлмдт])е>ѣ
    (?<=\w)я(?=\w)>е  и(?=[аеийоя])>і  (?<=\w)ъ(?=\w)>ѫ  (?<=\w)ъ(?=р)>ь  \bсе\b>ся  ого\b>аго  \bα>ἀ  \bε>ἐ  \bο>ὁ
    \bη>ἡ  ά(?=\w?\b)>ὰ  ό(?=\w?\b)>ὸ  ί\b>ὶ  ώ>ῶ  ή(?=ς)>ῆ  (?<=[οη])\b>ν  η\b>ις  ύ>ῦ
""".split()
# Each country and period sets its marks in its own way.
HOUSE_STYLES = [
    (r"(?<=\w)([;:!?])", r" \1"),
    (r"(?<=\w)([,;:])", r" \1"),
    (r'"([^"]{1,300})"', r"„\1“"),
    (r'"([^"]{1,300})"', r"« \1 »"),
    (r'"([^"]{1,300})"', r"»\1«"),
    (r'"([^"]{1,300})"', r"«\1»"),
    (r"(?<=[.!?]) (?=\w+ \w{2} )", " — "),
    (r" [-–] ", "—"),
    (r"(?<=\w)'(?=\w)", "' "),
    (r", ", "/ "),
    (r"(?<=\w{4}[snr])(?=[^\W\daeiou]\w{5})", "-"),
    (r"(?<= )\w(?=\w{6})", lambda match: match[0].upper()),
    (r"(?<=\w )\w", lambda match: match[0].lower()),
]
ROMAN = list(zip([100, 90, 50, 40, 10, 9, 5, 4, 1], ["c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"]))
ABBREVIATIONS = """
    ibid. op.~cit. loc.~cit. et~seq. et~al. cf. viz. fol. ff. pp. vol. ed. eds. n. s.v. q.v. sq. ch. sec. fig. no.
    ser. MS. lib. cap. &c. i.e. e.g. ca. inst. ult. ante. infra. Esq. Bart. Hist. Lond. Edin. Soc. Proc. Trans.
""".split()
SHARDS = "ilrtjIJL1;:!'\",.-()[]{}<>«»*^~?"
UNITS = "s d l g m k x p b h a c in t K M D V G".split()


@dataclass(frozen=True)
class Sources:
    data: Path
    nltk: Path
    printed: tuple[Path, ...]

    def lines(self, name: str) -> list[Pair]:
        """Of a collection's training split."""
        noisy, clean = (
            (self.data / f"ocr/{name}/train/{side}.txt").read_text().split("\n") for side in ("noisy", "clean")
        )
        return [pair for pair in zip(noisy, clean, strict=True) if pair[1]]

    def corpus(self, pattern: str, encoding: str = "utf-8") -> str:
        return "\n".join(path.read_text(encoding, "ignore") for path in sorted((self.nltk / "corpora").glob(pattern)))

    @cached_property
    def books(self) -> list[dict]:
        return [json.loads(line) for path in self.printed for line in path.read_text().splitlines()]

    def books_in(self, language: str) -> list[dict]:
        return [book for book in self.books if book["language"] == language]

    @cache  # noqa: B019 (there is one, for the whole run)
    def prose(self, language: str) -> str:
        """Half of the French is novels, which have dialogue."""
        text = prose(self.nltk, language)
        return (self.data / "prose/fra_train.txt").read_text() + text[:500_000] if language == "fr" else text

    @cached_property
    def strangers(self) -> list[str]:
        """One short text in each of hundreds of languages."""
        return [path.read_text() for path in sorted((self.nltk / "corpora/udhr2").glob("???*.txt"))]

    @cached_property
    def clean(self) -> dict[str, str]:
        """None of it is in the English model."""
        library = Path(sysconfig.get_path("stdlib"))
        code = sorted(library.glob("*.py")) + sorted(library.glob("[a-s]*/*.py"))[::9]
        languages = ["french", "german", "italian", "spanish", "dutch", "swedish", "portuguese"]
        return {
            "novels": (self.data / "prose/eng_train.txt").read_text(),
            "news": self.corpus("abc/*.txt") + self.corpus("reuters/training/1*"),
            "informal": self.corpus("webtext/[gpsw]*.txt"),
            "old spelling": self.corpus("gutenberg/shakespeare-*.txt", "latin-1"),
            "code": "\n".join(path.read_text(errors="ignore") for path in code if "pydoc_data" not in str(path)),
            "manuals": "\n".join(
                path.read_text(errors="ignore") for path in sorted(Path("/usr/share/perl").rglob("*.p[om]*"))[::3]
            ),
            "packages": "\n".join(
                package.read_text("METADATA") or "" for package in importlib.metadata.distributions()
            ),
            "changelogs": "\n".join(
                gzip.decompress(path.read_bytes())[:8000].decode(errors="ignore")
                for path in sorted(Path("/usr/share/doc").glob("*/changelog.gz"))
            ),
            "foreign": "\n".join(self.corpus(f"europarl_raw/{name}/*-01-17*")[:60_000] for name in languages)
            + self.corpus("udhr/Latin_*", "latin-1") * 4
            + (self.data / "prose/fra_train.txt").read_text()[:400_000],
        }

    @cached_property
    def sentences(self) -> dict[str, list[str]]:
        """Prose by sentences, and the rest by lines."""
        ends = {"novels": r"(?<=[.!?])\s+|\n", "news": r"(?<=[.!?])\s+|\n\n", "foreign": r"(?<=[.!?;])\s+|\n"}
        split = {name: re.split(ends.get(name, r"\n"), text) for name, text in self.clean.items()}
        return {
            name: sorted({" ".join(each.split()) for each in found if 8 < len(each.strip()) < 400})
            for name, found in split.items()
        }

    @cached_property
    def names(self) -> list[str]:
        of_authors = re.findall(
            r"\b[A-Z][a-z]{2,9}\b",
            self.corpus("conll2002/*.train", "latin-1") + self.corpus("gazetteers/*.txt", "latin-1"),
        )
        return sorted({*self.corpus("names/*male.txt").split(), *of_authors})

    @cached_property
    def rare_words(self) -> list[str]:
        return [word for word in self.corpus("words/en").split() if word.islower() and 2 < len(word) < 9]

    def oddity(self, rng: np.random.Generator) -> str:
        """A little clean text that looks like an error."""

        def any_of(items: list[str]) -> str:
            return items[rng.integers(len(items))]

        def number() -> int:
            return int(10 ** rng.uniform(0, 2.6))

        letters = "".join(rng.choice(list("abcdefghiklmnoprstuvwx"), rng.integers(1, 5)))
        made = [
            lambda: f"{any_of(self.names)} {any_of(self.names)}{any_of(['', ',', '.'])}",
            lambda: f"{any_of(['Mr.', 'by', 'and', 'of', 'Dr.'])} {any_of(self.names)}",
            lambda: any_of(["{}", "p. {}", "{}.", "({})", "chap. {},", "........ {}"]).format(
                any_of([str, str.upper])(roman(number()))
            ),
            lambda: " ".join(
                [any_of(ABBREVIATIONS), any_of([str(number()), roman(number()) + ".", any_of(ABBREVIATIONS)])]
            ).replace("~", " "),
            lambda: (
                any_of(["; ", ", "]).join(any_of(ABBREVIATIONS) for _ in range(3)).replace("~", " ") + any_of(";,)")
            ),
            lambda: f"{number()}{any_of(UNITS)}{any_of(['', '', '.', ','])}",
            lambda: any_of([str, str.upper, str.capitalize])(letters) + str(number()),
            lambda: f"{any_of(['the', 'a', 'of', 'in'])} {any_of(self.rare_words)}",
            lambda: any_of(re.findall(r"\S*\w[.(\[:]\w\S*", any_of(self.sentences["code"])) or ["os.path"]),
            lambda: " ".join(any_of(self.sentences["foreign"]).split()[: rng.integers(2, 20)]),
            lambda: any_of(self.sentences[any_of(["code", "manuals", "changelogs", "packages"])]),
            lambda: any_of(self.rare_words)[:3] + any_of(["0", "1", "5", "2", ".o", ".c"]),
            lambda: any_of(self.sentences["old spelling"]),
            lambda: any_of(self.sentences["foreign"]),
            lambda: respelled(any_of(self.sentences["novels"]), rng),
            lambda: any_of([" ", ", ", " = ", " + ", " | ", " / "]).join(
                any_of([letters, letters.upper(), "abcdefg"[: 3 + number() % 5]])
            ),
            lambda: f"{any_of(['Version', 'Figure', 'Section', 'page', 'No.', 'step', 'from', 'to'])} {any_of('0115')}",
            lambda: f"{any_of(self.names)} {any_of(self.names)} <{letters}@example.org>",
        ]
        return made[rng.integers(len(made))]()

    def with_oddities(self, pairs: list[Pair], share: float, rng: np.random.Generator) -> list[Pair]:
        return [
            (f"{odd} {noisy}", f"{odd} {clean}")
            if rng.random() < share and (odd := self.oddity(rng))
            else (noisy, clean)
            for noisy, clean in pairs
        ]


def respelled(text: str, rng: np.random.Generator) -> str:
    for pattern, replacement in DIALECT if rng.random() < 0.25 else OLD_SPELLINGS:
        text = sometimes_replaced(pattern, replacement, text, rng.choice([0, 0.1, 0.3, 0.7]), rng)
    return text


def sometimes_replaced(pattern: str, replacement: str, text: str, rate: float, rng: np.random.Generator) -> str:
    return re.sub(pattern, lambda match: match.expand(replacement) if rng.random() < rate else match[0], text)


def in_period_style(text: str, rng: np.random.Generator) -> str:
    """A few old spellings, each kept to for the most part, and a few habits of punctuation."""
    reforms = [each.rsplit(">", 1) for each in REFORMS]
    fitting = [(pattern, old) for pattern, old in reforms if re.search(pattern, text[:3000])]
    for at in rng.permutation(len(fitting))[: rng.choice([0, 1, 2, 3, 5])]:
        (pattern, old), rate, salt = fitting[at], rng.choice([0.3, 0.7, 1, 1]), rng.bytes(4)

        def respelled_word(word: re.Match) -> str:
            """Words that start alike are spelled alike."""
            is_old = zlib.crc32(salt + word[0][:4].lower().encode()) < rate * 2**32  # noqa: B023
            return re.sub(pattern, old, word[0]) if is_old else word[0]  # noqa: B023

        text = re.sub(r"\w+", respelled_word, text)
    for pattern, replacement in HOUSE_STYLES:
        text = re.sub(pattern, replacement, text) if rng.random() < 0.08 else text
    return text


def roman(number: int) -> str:
    value, letters = next((value, letters) for value, letters in ROMAN if value <= number)
    return letters + (roman(number - value) if number > value else "")


def short_pairs(pairs: list[Pair], length: int) -> Iterator[Pair]:
    """Cut at spaces on which both sides agree."""
    for noisy, clean in pairs:
        a = b = 0
        for block in Levenshtein.editops(noisy, clean, score_hint=len(noisy) // 16).as_matching_blocks():
            while (space := noisy.find(" ", max(block.a, a + length), block.a + block.size)) >= 0:
                yield noisy[a:space], clean[b : block.b + space - block.a]
                a, b = space + 1, block.b + space - block.a + 1
        yield noisy[a:], clean[b:]


def documents(pairs: list[Pair], length: int, separator: str = " ") -> Iterator[Pair]:
    held, size = [], 0
    for number, pair in enumerate(pairs, 1):
        held.append(pair)
        if (size := size + len(pair[0]) + 1) >= length or number == len(pairs):
            yield separator.join(noisy for noisy, _ in held), separator.join(clean for _, clean in held)
            held, size = [], 0


def with_habit(sentences: list[str], rng: np.random.Generator) -> Pair:
    """A few sentences, of which many show one of the `HABITS`."""
    pattern, replacement = HABITS[rng.integers(len(HABITS))]
    drawn = [sentences[at] for at in rng.integers(len(sentences), size=400)]
    struck = [each for each in drawn if re.search(pattern, each)][: rng.integers(1, 7)]
    clean, rate = rng.choice([" ", "\n\n"]).join(struck + drawn[: rng.choice([0, 0, 2, 12])]), rng.choice([1, 1, 0.6])
    expand = replacement if callable(replacement) else lambda match: match.expand(replacement)
    return re.sub(pattern, lambda match: expand(match) if rng.random() < rate else match[0], clean), clean


def with_slips(clean: str, confusions: Confusions, n_slips: int, rng: np.random.Generator) -> Pair:
    """Misread some letters, with the rarer rules made commoner than they are."""
    if not n_slips:
        return clean, clean
    rules = [
        (sides, p)
        for sides, p in zip(confusions.spellings, confusions.probability)
        if p > 2e-4 and sides[0].isalpha() and sides[1]
    ]
    weights = np.array([clean.count(sides[0]) * p**0.55 for sides, p in rules] + [1e-12])
    noisy = clean
    for rule in rng.choice(len(weights), n_slips, p=weights / weights.sum()):
        if rule < len(rules) and (
            places := [match.start() for match in re.finditer(re.escape(rules[rule][0][0]), noisy)]
        ):
            (before, after), at = rules[rule][0], rng.choice(places)
            noisy = noisy[:at] + after + noisy[at + len(before) :]
    return noisy, clean


def with_blind_spot(pair: Pair, look_alikes: Mapping[Spelling, float], rng: np.random.Generator) -> Pair:
    """An engine that gets one glyph wrong nearly every time, which is as consistent as a spelling."""
    noisy, clean = pair
    rules = [
        sides for sides, weight in look_alikes.items() if weight >= 1 and 3 < noisy.count(sides[0]) < len(noisy) / 15
    ]
    rules = [(before, after) for before, after in rules if before.isalpha() and after.strip()]
    if not rules:
        return pair
    (before, after), cut = rules[rng.integers(len(rules))], rng.choice([0, 0, len(noisy) // 2])
    return noisy[:cut] + sometimes_replaced(before, after, noisy[cut:], rng.choice([0.5, 0.9, 1]), rng), clean


def with_quirks(clean: str, rng: np.random.Generator) -> Pair:
    """An engine that reads a few letters, now and then, as others that look nothing like them."""
    letters, noisy = [char for char in clean if char.islower()] or ["e"], clean
    for _ in range(rng.integers(1, 4)):
        before, after = rng.choice(letters), rng.choice(sorted(set(letters)))
        noisy = sometimes_replaced(before, after, noisy, 10 ** rng.uniform(-1.7, -0.7), rng)
    return noisy, clean


def with_odd_name(sentences: list[str], confusions: Confusions, rng: np.random.Generator) -> str:
    """A few sentences, in most of which someone has a name that looks like a misread word."""
    drawn = [sentences[at] for at in rng.integers(len(sentences), size=120)]
    word = rng.choice(re.findall(r"\b[a-z]{4,7}\b", " ".join(drawn)))
    name = odd.capitalize() if (odd := with_slips(word, confusions, 1, rng)[0]).isalpha() else word.capitalize()
    named = (
        re.subn(r"(?<=[a-z,] )(?!Mr)[A-Z][a-z]{3,}", name, each[:120].rsplit(" ", 1)[0], count=1) for each in drawn
    )
    return " ".join([each for each, n in named if n][: rng.integers(3, 10)] + drawn[: rng.choice([0, 0, 3, 20])])


def with_noise(clean: str, confusions: Confusions, rng: np.random.Generator) -> Pair:
    """Read a text with an engine that nobody has seen: the known rules at other rates, and some rules of its own."""
    listed = [(sides, p) for sides, p in zip(confusions.spellings, confusions.probability) if sides[0] in clean]
    weights = {sides: (clean.count(sides[0]) * p) ** 0.8 * rng.lognormal(0, 1.6) for sides, p in listed}
    letters, shards = list(clean.replace(" ", "")), list("".join(rng.choice(list(clean), 30)).replace(" ", "") + SHARDS)
    for weight in sum(weights.values()) * rng.uniform(0, 0.5) * rng.dirichlet(np.full(200, 0.1)):
        weights[letters[rng.integers(len(letters))], "".join(rng.choice(shards, rng.choice([1, 1, 2])))] = weight
    rules, shares = list(weights), np.array(list(weights.values()))
    # Errors come in patches, from a word to a page long.
    wear = np.prod([rng.gamma(1.2, size=len(clean) // n + 1).repeat(n)[: len(clean)] for n in (8, 150, 2500)], axis=0)
    noisy, is_taken = list(clean), np.zeros(len(clean) + 3, bool)
    for (before, after), n in zip(
        rules, rng.multinomial(int(len(clean) * 10 ** rng.uniform(-2.4, -1.15)), shares / shares.sum())
    ):
        places = np.array(
            [match.start() for match in re.finditer(f"(?={re.escape(before)}).", clean)] if n else [], int
        )
        for at in rng.choice(places, n, p=wear[places] / wear[places].sum()) if len(places) else ():
            if not is_taken[at : at + max(len(before), 1)].any():
                is_taken[at : at + max(len(before), 1)] = True
                noisy[at : at + max(len(before), 1)] = [after + clean[at] * (not before), *[""] * (len(before) - 1)]
    return "".join(noisy), clean
