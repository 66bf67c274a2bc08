"""A user's list of error rules."""

from ..correction.channel import Channel
from ..runtime.errors import naming
from ..runtime.files import PathLike
from .sources import Source, opened
from .tables import Table

_COLUMNS = ["clean", "noisy", "probability"]


def read_rules(path: PathLike | Source, encoding: str = "utf-8") -> Channel:
    """Read a table with the columns clean, noisy and probability. An empty cell is no characters.

    Spaces in a cell count, unless the header or the probabilities are padded with them; then only those in quotes do.
    """
    with opened(path) as source:
        if source.format not in ("table", "text"):
            raise source.refusal("a channel or a table of rules")
        table = Table(source.name, source.text(encoding), _COLUMNS)
    if any(cell.startswith(" ") for _, [cells] in table.blocks(_COLUMNS[2:]) for cell in cells):
        table.unpad()
    rules = []
    for lines, cells in table.blocks(_COLUMNS):
        for line, clean, noisy, probability in zip(lines, *cells):
            try:
                rules.append((clean, noisy, float(probability.replace(",", "."))))  # no probability has thousands
            except ValueError:
                raise ValueError(f"{table.name}, line {line}: {probability!r} is not a probability") from None
    with naming(table.name):
        return Channel.from_rules(rules)
