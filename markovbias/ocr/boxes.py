"""The boxes of words."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

type Box = tuple[float, float, float, float]  # left, top, right, bottom
RIGHTWARDS, UPWARDS, LEFTWARDS, DOWNWARDS = range(4)  # quarter turns against the clock


class Sheet(NamedTuple):
    """The scan that boxes refer to, as far as the page says."""

    image: str = ""
    width: float = math.nan  # in the boxes' unit
    height: float = math.nan
    number: int = 0  # among those of its file


def box_of(corners: Iterable[float]) -> Box | None:
    left, top, right, bottom = corners
    return (left, top, right, bottom) if math.isfinite(left + top + right + bottom) else None


def union(boxes: Sequence[Box | None]) -> Box | None:
    known = [box for box in boxes if box]
    if not known or len(known) < len(boxes):
        return None
    lefts, tops, rights, bottoms = zip(*known)
    return min(lefts), min(tops), max(rights), max(bottoms)


def stretch(box: Box, start: float, end: float, direction: int) -> Box:
    """The part of a box between two shares of its length, in the direction of writing. Whole numbers stay whole."""
    if direction in (UPWARDS, LEFTWARDS):
        start, end = 1 - end, 1 - start
    left, top, right, bottom = box
    low, high = (left, right) if direction in (RIGHTWARDS, LEFTWARDS) else (top, bottom)
    begin, stop = (low + (high - low) * share for share in (start, end))
    if all(float(edge).is_integer() for edge in box):
        begin, stop = round(begin), round(stop)
    return (begin, top, stop, bottom) if direction in (RIGHTWARDS, LEFTWARDS) else (left, begin, right, stop)


def direction_of(text: str, named: int | None = None, degrees: float = 0) -> int:
    """Where the page names no direction, the text's first letter shows it. `degrees` turn it against the clock."""
    strong = next((kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), "L")
    unturned = (RIGHTWARDS if strong == "L" else LEFTWARDS) if named is None else named
    return (unturned + (round(degrees / 90) if math.isfinite(degrees) else 0)) % 4


def number(text: str | None) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return math.nan


def numeral(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")
