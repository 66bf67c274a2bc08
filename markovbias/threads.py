"""Sharing work among threads. `blocks.py` imports this only when there is work to share."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context, ContextVar, copy_context
from threading import Event
from typing import Generic

from .blocks import Item, Result, callers

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


class _Task(Generic[Item, Result]):
    """One item's work, done by whichever comes to it first: the pool, or the thread that wants the result."""

    def __init__(self, pool: ThreadPoolExecutor, context: Context, work: Callable[[Item], Result], item: Item) -> None:
        held = [item]  # emptied by the run, since a cancelled job may sit in the pool's queue for long
        self._run: Callable[[], Result] = lambda: context.copy().run(work, held.pop())
        try:
            self.future = pool.submit(self._run)
        except RuntimeError as error:
            raise MemoryError("a thread could not be started; lower n_jobs") from error

    def run_here_if_waiting(self) -> None:
        if self.future.cancel():
            self.future = Future()
            try:
                self.future.set_result(self._run())
            except Exception as error:  # raised in its turn, so that the first bad item is the one reported
                self.future.set_exception(error)


def map_threads(work: Callable[[Item], Result], items: Iterable[Item], n_threads: int, ahead: int) -> Iterator[Result]:
    """The calling thread is one of the threads. Calls made by `work` share them, and so fill any that are idle."""
    # No pool outlives the outermost call, since one would hang after fork.
    outer, abandoned, context = _pool.get(), Event(), copy_context()
    pool = outer or ThreadPoolExecutor(n_threads - 1, "markovbias")
    context.run(_pool.set, pool)
    context.run(callers.set, (*callers.get(), abandoned))
    tasks: deque[_Task[Item, Result]] = deque()

    def oldest_result() -> Result:
        for task in tasks:
            if tasks[0].future.done():
                break
            task.run_here_if_waiting()
        return tasks.popleft().future.result()

    try:
        for item in items:
            tasks.append(_Task(pool, context, work, item))
            if len(tasks) > ahead:
                yield oldest_result()
        while tasks:
            yield oldest_result()
        if not outer:
            pool.shutdown()
    finally:
        abandoned.set()
        for task in tasks:
            task.future.cancel()
        if not outer:
            pool.shutdown(wait=False)
