"""The peer for correction."""

from collections import Counter
from collections.abc import Callable

import symspellpy


def spell_checker(clean: str) -> Callable[[str], list[str]]:
    """symspellpy's `lookup_compound`, in pieces, since its time grows faster than a phrase's length."""
    checker = symspellpy.SymSpell()
    for word, count in Counter(clean.split()).items():
        checker.create_dictionary_entry(word, count)
    return lambda text: [checker.lookup_compound(text[at : at + 150], 2)[0].term for at in range(0, len(text), 150)]
