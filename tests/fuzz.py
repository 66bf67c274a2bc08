"""Feeds the readers mutated files. Each must load and then work, or raise a ValueError; none may crash or hang.

python tests/fuzz.py FIRST STOP      # case n is the same on every run
"""

import faulthandler
import io
import json
import random
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

import markovbias as mb

TEXT = "the cat sat on the rat"
SECONDS_PER_CASE = 30
MODEL_FILES = sorted((Path(__file__).parent / "format1").glob("*.npz"))
NUMBERS = [-(2**31), -1, 0, 1, 2, 3, 7, 254, 255, 256, 10**6, 2**31 - 1, 2**32 + 1, 2**62]
FLOATS = [np.nan, np.inf, -np.inf, -1e38, 1e38, 1e-45, -5000, -1, 0, 0.5, 1e6]
VALUES = [*NUMBERS, *FLOATS, 10**30, None, True, False, "", "a", "auto", "token", "\ud800", [], [[]], ["a", 1], {}]
FIELDS = [
    *map(str, NUMBERS + FLOATS),
    "",
    "1e999",
    "<s>",
    "</s>",
    "<unk>",
    "<U+110000>",
    "\\end\\",
    "\\2-grams:",
    '"',
    "é",
]
RULES = 'clean,noisy,probability\nm,rn,0.01\n" ",,0.005\n,-,0.001\nth,tb,0.2\nc,e,0.5\n'


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 1, 4, 2**20])] = rng.choice(
            [rng.randbytes(1), data[other : other + 9], b""]
        )
    return bytes(data)


def lying_array(rng, array):
    kind = rng.random()
    if kind < 0.7 and array.size:
        is_float = array.dtype.kind == "f"
        array = array.astype(array.dtype if is_float else rng.choice([array.dtype, np.int32, np.int64]))
        for _ in range(rng.choice([1, 1, 1, 2, 8])):
            at, other = rng.randrange(array.size), array.flat[rng.randrange(array.size)]
            near = array.flat[at].item() + rng.choice([-1, 1])
            array.flat[at] = np.array(rng.choice([other, near, rng.choice(FLOATS if is_float else NUMBERS)])).astype(
                array.dtype
            )
        return array
    flat = array.ravel()
    shapes = flat[:-1], flat[1:], flat[:0], flat[::-1], np.tile(flat, 2), flat[:, None], flat[None], array.T
    return rng.choice(
        [*shapes, np.zeros_like(array), array.astype(rng.choice("?bBefd")), np.array(rng.choice(NUMBERS))]
    )


def places(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


def lying_header(rng, array):
    header = json.loads(array.tobytes())
    (parent, key), (other, other_key) = rng.choices(list(places(header)), k=2)
    parent[key] = json.loads(json.dumps(other[other_key])) if rng.random() < 0.25 else rng.choice(VALUES)
    if rng.random() < 0.1:
        del parent[key]
    return np.frombuffer(json.dumps(header).encode(), np.uint8)


@cache
def arrays_of(path):
    with np.load(path) as archive:
        return dict(archive)


def model_file(rng):
    path = rng.choice(MODEL_FILES)
    if rng.random() < 0.05:
        return damaged(rng, path.read_bytes())
    arrays, stream = dict(arrays_of(path)), io.BytesIO()
    for _ in range(rng.choice([1, 1, 1, 2])):
        name = "header" if rng.random() < 0.3 else rng.choice(list(arrays))
        arrays[name] = (lying_header if name == "header" else lying_array)(rng, arrays[name])
    np.savez(stream, **arrays)
    return stream.getvalue()


def text_file(rng, text, separator):
    if rng.random() < 0.25:
        return damaged(rng, text.encode())
    rows = [line.split(separator) for line in text.split("\n")]
    for _ in range(rng.randint(1, 2)):
        row, other = rng.choices(rows, k=2)
        at = rng.randrange(len(row))
        if rng.random() < 0.2:
            row[:], other[:] = other[:], rng.choice([row, other])[:]
        else:
            row[at : at + (rng.random() < 0.8)] = [rng.choice(rng.choice([FIELDS, other]))]
    return "\n".join(map(separator.join, rows)).encode()


@cache
def arpa_texts():
    with tempfile.TemporaryDirectory() as folder:
        path, texts = Path(folder, "model"), []
        for params in {"unit": "char"}, {"unit": "token", "marks": True}:
            mb.write_arpa(mb.VLMM(3, **params).fit(TEXT + " the cat sat"), path)
            texts.append(path.read_text().replace("\t", " "))
        return texts


def uses(loaded, path):
    if isinstance(loaded, mb.Channel):
        return [
            loaded.rules,
            lambda: mb.Corrector(mb.load(MODEL_FILES[0].with_name("default.npz")), loaded).correct(TEXT),
        ]
    if isinstance(loaded, mb.SequenceClassifier):
        return [lambda: loaded.predict([TEXT])]
    if isinstance(loaded, mb.Dynamics):
        return [lambda: loaded.states([0, 0]), loaded.fixed_points]
    return [
        lambda: (loaded.score(TEXT), mb.surprise(loaded, TEXT), loaded.next_proba(TEXT)),
        lambda: (loaded.sample(20, random_state=0), loaded.sample(5, temperature=0.5, top_k=2, random_state=0)),
        lambda: (scorer := loaded.scorer()).costs(scorer.step(scorer.start, loaded.alphabet_.symbols[0])[1]),
        lambda: mb.Corrector(loaded, mb.Channel.uniform(0.1)).alternatives(TEXT, 2),
        lambda: mb.Corrector(loaded, mb.Channel.uniform(0.1), search="viterbi").correct(TEXT),
        lambda: list(getattr(loaded, "contexts", list)()),
        lambda: getattr(loaded, "to_automaton", lambda: loaded)().score(TEXT),
        lambda: mb.write_arpa(loaded, path),
    ]


def run_case(number, path):
    """Return the reader's name, and whether the file loaded."""
    rng = random.Random(number)
    read = rng.choices([mb.load, mb.read_arpa, mb.read_rules], [6, 3, 1])[0]
    if read is mb.load:
        path.write_bytes(model_file(rng))
    else:
        path.write_bytes(text_file(rng, *((RULES, ",") if read is mb.read_rules else (rng.choice(arpa_texts()), " "))))
    try:
        loaded = read(path)
    except ValueError as error:
        assert str(path) in str(error), f"the error does not name the file: {error}"
        return read.__name__, False
    repr(loaded)
    for use in uses(loaded, Path("/dev/null")):
        with suppress(ValueError):
            use()
    return read.__name__, True


def main(first, stop):
    outcomes = Counter()
    faulthandler.enable()
    warnings.simplefilter("ignore", RuntimeWarning)  # wrong numbers in give wrong numbers out
    with tempfile.TemporaryDirectory() as folder:
        for number in range(first, stop):
            print(f"case {number}", end="\r", file=sys.stderr)
            faulthandler.dump_traceback_later(SECONDS_PER_CASE, exit=True)
            outcomes[run_case(number, Path(folder, "case"))] += 1
    for (reader, loaded), count in sorted(outcomes.items()):
        print(reader, "loaded" if loaded else "refused", count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
