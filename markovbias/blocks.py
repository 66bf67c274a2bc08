"""Running kernels block by block. Threads, progress and Ctrl-C live here, once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeAlias, TypeVar

from .errors import require_count

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress: TypeAlias = bool | Callable[[int, int | None], object]
"""`True` for a bar on standard error, or a function that is told the work done and the total, if known."""


def spans(length: int, size: int) -> list[slice]:
    """Cut `length` items into blocks. The cuts never depend on the number of threads, so neither do results."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def thread_count(n_jobs: int | None) -> int:
    """`None` and -1 mean every core that this process may use."""
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    require_count("n_jobs", n_jobs, maximum=4096)
    return n_jobs


def map_blocks(work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None) -> Iterator[Result]:
    """Yield `work(item)` in order, with only a few items in flight at a time."""
    n_threads, items = thread_count(n_jobs), iter(items)
    head = list(islice(items, 2))
    if n_threads == 1 or len(head) < 2:
        yield from map(work, chain(head, items))
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(n_threads)  # one per call, since a shared pool would hang after fork
    pending: deque[Future[Result]] = deque()
    try:
        for item in chain(head, items):
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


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
        if callable(progress):
            progress(done, total)

    yield advance
