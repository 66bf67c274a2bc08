"""The sweep's inputs. All but the Bible are made from a seed, and are unlike anything that settings were chosen on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from markovbias.papers import load_bible

BIBLE = load_bible()[0]


def zipf_chain(length: int, n_symbols: int, seed: int) -> np.ndarray:
    """Symbols with Zipf's frequencies. As in a language, they come in phrases, which have such frequencies too."""
    language, generator = np.random.default_rng(n_symbols), np.random.default_rng(seed)
    phrases = (n_symbols + 1) ** language.random((2**18, 4)) - 1
    return phrases.astype(np.int32)[(2 ** (18 * generator.random(length // 4 + 1)) - 1).astype(int)].ravel()[:length]


def repeated(text: str, length: int) -> str:
    return (text * (length // len(text) + 1))[:length]


def _tokens(length: int, seed: int) -> list[str]:
    return np.array([f"w{number}" for number in range(50_000)], object)[zipf_chain(length, 50_000, seed)].tolist()


def _tiny(length: int, seed: int) -> list[str]:
    text = repeated(BIBLE[seed:], length)
    return [text[start : start + 4] for start in range(0, length, 4)]


INPUTS: dict[str, Callable[[int, int], Any]] = {
    "bible": lambda length, seed: repeated(BIBLE[seed * 1000 :], length),
    "bytes": lambda length, seed: zipf_chain(length, 256, seed).astype(np.uint8).tobytes(),
    "periodic": lambda length, seed: repeated(BIBLE[:997], length),
    "one symbol": lambda length, seed: "a" * length,
    "tokens": _tokens,
    "chinese": lambda length, seed: (
        (0x4E00 + zipf_chain(length, 6000, seed)).astype("<u4").tobytes().decode("utf-32-le")
    ),
    "tiny": _tiny,
}
