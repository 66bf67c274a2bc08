"""Text made from a word list, to fit a model of a language's characters where there is no corpus.

It has the language's words at about their frequencies, and no grammar. Its marks and capitals are thrown in at random,
in every country's style, so that the model objects to none. A document's own text supplies its taste.
"""

from collections import Counter

import numpy as np

from .catalogue import LANGUAGES
from .word_lists import listed_words

_N_WORDS = 1_500_000
_FLATTENING = 0.85  # the power of its frequency at which a word is drawn, which lets more rare ones in
_LEAST_LETTER_SHARE = 5e-6  # the lists have stray words of other alphabets
_FUNCTION_WORD = 5e-4  # a commoner word is seldom a name or a noun
_NUMBER_SHARE, _HEADING_SHARE, _HEADING_LENGTH = 0.012, 0.025, 3

# What stands between two words, with its weight. A capital follows those of the second table.
_GAPS = {" ": 800, ", ": 75, "; ": 5, " ; ": 2, ": ": 2, " : ": 1, "-": 7, "'": 1.5, "' ": 0.7, " '": 0.5, ". ": 4}
_GAPS |= {" (": 2, ") ": 1.2, "), ": 0.5, " — ": 2, " – ": 1, " - ": 0.7, "—": 0.7, "... ": 0.5, "… ": 0.2, "/": 0.3}
_GAPS |= {' "': 1.5, '" ': 1.5, '", ': 0.7, '," ': 0.7, " „": 1, " «": 0.5, " « ": 0.5, "» ": 0.5, " » ": 0.5}
_GAPS |= {" »": 0.3, "« ": 0.3, "., ": 0.5, ", — ": 0.4, " [": 0.1, "] ": 0.1, " & ": 0.1, " § ": 0.1, " % ": 0.1}
_STOPS = {". ": 50, "! ": 3, "? ": 3, " ! ": 1, " ? ": 1, ": ": 1.5, ". — ": 2.5, ". - ": 0.5, "... ": 0.7, "-": 1.5}
_STOPS |= {'." ': 1, '". ': 0.5, '. "': 1, ': "': 0.5, ": „": 0.5, ". „": 0.7, ". « ": 0.3, ". » ": 0.3, "». ": 0.3}
_STOPS |= {"). ": 0.7, ".) ": 0.3, '!" ': 0.3, '?" ': 0.3, ": «": 0.2, ". ¿": 0.1, ". ¡": 0.1, ".": 0.3}


def babble(code: str) -> str:
    language, shares, rng = LANGUAGES[code], listed_words(code), np.random.default_rng(0)
    words, frequencies = np.array(list(shares), object), np.fromiter(shares.values(), float)
    # Evenly spaced draws give each word the nearest count to its due.
    due = np.cumsum(frequencies**_FLATTENING)
    drawn = rng.permutation(due.searchsorted((np.arange(_N_WORDS) + 0.5) * due[-1] / _N_WORDS))
    letters = Counter("".join(words[drawn]))
    alphabet = {letter for letter, count in letters.items() if count >= _LEAST_LETTER_SHARE * letters.total()}
    drawn = drawn[np.fromiter(map(alphabet.issuperset, words[drawn]), bool)]

    tokens, n = words[drawn], len(drawn)
    weights = np.array([*_GAPS.values(), *_STOPS.values()])
    kinds = rng.choice(len(weights), n, p=weights / weights.sum())
    gaps = np.array([*_GAPS, *_STOPS], object)[kinds]
    is_elided = np.fromiter(map(set(language.elided.split()).__contains__, tokens), bool) & (rng.random(n) < 0.9)
    gaps[is_elided], kinds[is_elided] = "'", 0

    capital_share = np.where(frequencies[drawn] > _FUNCTION_WORD, 0.01, language.capital_share)
    is_capital = np.append(True, kinds[:-1] >= len(_GAPS)) | (rng.random(n) < capital_share)
    is_heading = (rng.random(n // _HEADING_LENGTH + 1) < _HEADING_SHARE).repeat(_HEADING_LENGTH)[:n]
    is_number = rng.random(n) < _NUMBER_SHARE
    tokens[is_capital] = [word.capitalize() for word in tokens[is_capital]]
    tokens[is_heading] = [word.upper() for word in tokens[is_heading]]
    tokens[is_number] = [str(int(10**power)) for power in rng.uniform(0, 3.5, is_number.sum())]
    return "".join(tokens + gaps)
