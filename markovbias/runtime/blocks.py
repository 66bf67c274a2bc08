"""Running kernels block by block. Progress and Ctrl-C live here, once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

lazy from tqdm import tqdm

from .errors import require, require_count
from .threads import map_threads, stop_if_abandoned, with_team

type Progress = bool | Callable[[int, int | None], object]
"""`True` for a bar on standard error, or a function that is told the work done and the total, if known."""


def spans(length: int, size: int) -> list[slice]:
    """Cut `length` items into blocks. The cuts never depend on the number of threads, so neither do results."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def thread_count(n_jobs: int | None) -> int:
    """`None` and -1 mean every core that this process may use, -2 all but one, and so on."""
    n_jobs = -1 if n_jobs is None else n_jobs
    require_count("n_jobs", n_jobs, -4096, 4096)
    require(n_jobs, "n_jobs cannot be 0")
    if n_jobs > 0:
        return n_jobs
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(n_cores + 1 + n_jobs, 1)


def map_blocks[Item, Result](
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
    yield from map_threads(work, chain(head, items), n_threads, min(3 * n_threads, most_ahead))


def on_one_team[Result](job: Callable[[], Result], n_jobs: int | None) -> Result:
    """Run a job whose many short `map_blocks` should not each start their own threads."""
    return with_team(job, thread_count(n_jobs)) if thread_count(n_jobs) > 1 else job()


def side_by_side[Item, Result](
    first: Callable[[], Item], second: Callable[[], Result], n_jobs: int | None
) -> tuple[Item, Result]:
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = map_blocks(lambda job: job(), jobs, n_jobs)
    return one, other


def batched[Item](items: Iterable[Item], size_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """Runs of items that together reach `size`, so that small ones share the cost of being sent somewhere."""
    batch, filled = [], 0
    for item in items:
        batch.append(item)
        if (filled := filled + size_of(item)) >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def run_blocks[Item](work: Callable[[Item], object], items: Iterable[Item], n_jobs: int | None) -> None:
    """Run `work`, which writes its own results, on every item."""
    deque(map_blocks(work, items, n_jobs), maxlen=0)


@contextmanager
def reporting(progress: Progress, total: int | None, label: str) -> Iterator[Callable[[int], object]]:
    """Give a function that is called with each further amount of work done."""
    if progress is True:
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
