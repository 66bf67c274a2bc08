"""A user's list of error rules."""

from ..correction.channel import Channel
from ..runtime.errors import naming
from ..runtime.files import PathLike
from .tables import read_columns


def read_rules(path: PathLike, encoding: str = "utf-8") -> Channel:
    """Read a table with the columns clean, noisy and probability. Spaces count, and an empty cell is no characters."""
    rules = []
    for lines, cells in read_columns(path, ["clean", "noisy", "probability"], None, encoding):
        for line, clean, noisy, probability in zip(lines, *cells):
            try:
                rules.append((clean, noisy, float(probability.replace(",", "."))))  # no probability has thousands
            except ValueError:
                raise ValueError(f"{path}, line {line}: {probability!r} is not a probability") from None
    with naming(path):
        return Channel.from_rules(rules)
