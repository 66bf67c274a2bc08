"""Running kernels block by block. Progress and Ctrl-C live here, once."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeAlias, TypeVar

from .errors import require_count

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress: TypeAlias = bool | Callable[[int, int | None], object]
"""`True` for a bar on standard error, or a function that is told the work done and the total, if known."""

callers: ContextVar[tuple[threading.Event, ...]] = ContextVar("callers", default=())
"""For each threaded call that this work belongs to, whether it has been abandoned."""


def spans(length: int, size: int) -> list[slice]:
    """Cut `length` items into blocks. The cuts never depend on the number of threads, so neither do results."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def thread_count(n_jobs: int | None) -> int:
    """`None` and -1 mean every core that this process may use."""
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    require_count("n_jobs", n_jobs, maximum=4096)
    return n_jobs


def map_blocks(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None, most_ahead: int = 2**14
) -> Iterator[Result]:
    """Yield `work(item)` in order, with only a few items for each thread in flight, and never over `most_ahead`."""
    n_threads, items = thread_count(n_jobs), iter(items)
    head = list(islice(items, 2 * (n_threads > 1)))
    if len(head) < 2:
        for item in chain(head, items):
            stop_if_abandoned()
            yield work(item)
        return
    from .threads import map_threads

    yield from map_threads(work, chain(head, items), n_threads, min(3 * n_threads, most_ahead))


def batched(items: Iterable[Item], size_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """Runs of items that together reach `size`, so that small ones share the cost of being sent somewhere."""
    batch, filled = [], 0
    for item in items:
        batch.append(item)
        if (filled := filled + size_of(item)) >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def stop_if_abandoned() -> None:
    """Signals reach only the main thread, so long work on another asks whether anyone still waits for it."""
    for abandoned in callers.get():
        if abandoned.is_set():
            raise KeyboardInterrupt


def run_blocks(work: Callable[[Item], object], items: Iterable[Item], n_jobs: int | None) -> None:
    """Run `work`, which writes its own results, on every item."""
    deque(map_blocks(work, items, n_jobs), maxlen=0)


@contextmanager
def reporting(progress: Progress, total: int | None, label: str) -> Iterator[Callable[[int], object]]:
    """Give a function that is called with each further amount of work done."""
    if progress is True:
        from tqdm import tqdm

        with tqdm(total=total, desc=label, unit="", unit_scale=not total or total > 9999, leave=False) as bar:
            yield bar.update
        return

    done = 0

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        stop_if_abandoned()
        if callable(progress):
            progress(done, total)

    yield advance
