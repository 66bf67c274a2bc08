"""Corrections as a unified diff, which both `patch` and `git apply` take."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import PurePath

_CONTEXT = 3


def unified_diff(line_groups: Iterable[tuple[list[str], list[str]]], name: str) -> Iterator[str]:
    """`line_groups` are the lines before and after, in order. An unchanged group has one line."""
    header = f"--- {_quoted(name)}\n+++ {_quoted(name)}\n"
    for old_start, new_start, lines in _hunks(line_groups):
        n_old, n_new = (sum(line[0] != other for line in lines) for other in "+-")
        yield f"{header}@@ -{old_start - (not n_old)},{n_old} +{new_start - (not n_new)},{n_new} @@\n"
        yield from (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
        header = ""


def _hunks(line_groups: Iterable[tuple[list[str], list[str]]]) -> Iterator[tuple[int, int, list[str]]]:
    hunk: list[str] = []
    unchanged, old_line, new_line, starts = deque[str](), 1, 1, (1, 1)
    for old, new in line_groups:
        if old != new:
            starts = starts if hunk else (old_line - len(unchanged), new_line - len(unchanged))
            hunk += *unchanged, *(f"-{line}" for line in old), *(f"+{line}" for line in new)
            unchanged.clear()
        else:
            unchanged.extend(f" {line}" for line in old)
        if hunk and len(unchanged) > 2 * _CONTEXT:
            yield *starts, hunk + list(unchanged)[:_CONTEXT]
            hunk = []
        while not hunk and len(unchanged) > _CONTEXT:
            unchanged.popleft()
        old_line, new_line = old_line + len(old), new_line + len(new)
    if hunk:
        yield *starts, hunk + list(unchanged)[:_CONTEXT]


def _quoted(name: str) -> str:
    """Git strips a path's first part, so a path with folders starts with "./". A tab ends a name that has spaces."""
    path = PurePath(name).as_posix()
    data = os.fsencode(f"./{path}" if "/" in path and not path.startswith("/") else path)
    spelled = "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in data)
    return f'"{spelled}"' if "\\" in spelled else spelled + "\t" * (" " in spelled)
