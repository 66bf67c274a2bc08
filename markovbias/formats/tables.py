"""Tables of numbers."""

import csv
import io
from collections.abc import Iterable

from ..files import PathLike, replacing


def write_csv(path: PathLike, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    with replacing(path) as stream:
        stream.write(text.getvalue().encode())
