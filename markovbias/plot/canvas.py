"""Making and saving figures."""

from pathlib import Path
from typing import Any

from ..runtime.display import printable
from ..runtime.errors import import_extra
from ..runtime.files import PathLike, writing


def axes(ax: Any) -> Any:
    return import_extra("matplotlib.pyplot", "plot").subplots(layout="constrained")[1] if ax is None else ax


def new_figure(width: float, height: float) -> Any:
    """A figure that needs no display, and that pyplot does not know of."""
    return import_extra("matplotlib.figure", "plot").Figure((width, height), dpi=130, layout="constrained")


def save_figure(figure: Any, path: PathLike | None) -> None:
    with writing(path) as stream:
        figure.savefig(stream, format=Path(path or "").suffix[1:] or "png")


def literal(label: object) -> str:
    """Keep matplotlib from reading users' text as mathematics, or hiding a label that starts with an underscore."""
    text = "\n".join(map(printable, str(label).split("\n"))).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
