"""A team of threads for one outermost call. None outlives that call, so nothing hangs after a fork.

A thread that waits for a result runs other tasks meanwhile. The caller thus counts as one of the threads, and nested
calls fill whichever threads are idle without starting more.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import partial
from threading import Condition, Event, Lock, Thread
from typing import Any


class _AbandonedError(Exception):
    """Ends work whose result nobody waits for any more."""


@dataclass(eq=False)
class _Task:
    job: Callable[[], Any]
    depth: int
    is_done: bool = False
    result: Any = None
    error: Exception | None = None


class _Team:
    def __init__(self, n_threads: int) -> None:
        self._n_helpers, self._helpers, self._queue = n_threads - 1, list[Thread](), list[_Task]()
        self._lock, self._is_closed = Lock(), False
        self._for_helpers, self._for_waiters = Condition(self._lock), Condition(self._lock)

    def submit(self, task: _Task) -> None:
        with self._lock:
            self._queue.append(task)
            self._for_helpers.notify()
            self._for_waiters.notify_all()
            if len(self._helpers) < self._n_helpers and not self._is_closed:
                helper = Thread(target=self._work, args=[None, self._for_helpers], name="markovbias", daemon=True)
                try:
                    helper.start()
                except RuntimeError as error:
                    raise MemoryError("a thread could not be started; lower n_jobs") from error
                self._helpers.append(helper)

    def result_of(self, task: _Task) -> Any:
        self._work(task, self._for_waiters)
        if task.error or not task.is_done:
            raise task.error or _AbandonedError
        return task.result

    def withdraw(self, tasks: Iterable[_Task]) -> None:
        unwanted = set(tasks)
        with self._lock:
            self._queue = [task for task in self._queue if task not in unwanted]

    def close(self) -> list[Thread]:
        with self._lock:
            self._is_closed = True
            self._for_helpers.notify_all()
            self._for_waiters.notify_all()
        return self._helpers

    def _work(self, awaited: _Task | None, news: Condition) -> None:
        while task := self._next_task(awaited, news):
            try:
                task.result = task.job()
            except Exception as error:  # raised in its turn, so that the first bad item is the one reported
                task.error = error
            with self._lock:
                task.is_done = True
                self._for_waiters.notify_all()

    def _next_task(self, awaited: _Task | None, news: Condition) -> _Task | None:
        """A waiter takes nothing from further out than its own task, since that could hold it up for long."""
        with self._lock:
            while not (self._is_closed or (awaited and awaited.is_done)):
                for place, task in enumerate(self._queue):
                    if not awaited or task.depth >= awaited.depth:
                        return self._queue.pop(place)
                news.wait()
        return None


@dataclass(frozen=True)
class _Call:
    team: _Team
    outer: _Call | None
    depth: int
    abandoned: Event = field(default_factory=Event)

    def run[Result](self, job: Callable[[], Result]) -> Result:
        context = copy_context()
        context.run(_current.set, self)
        return context.run(job)


_current: ContextVar[_Call | None] = ContextVar("call", default=None)


@contextmanager
def _calling(n_threads: int) -> Iterator[_Call]:
    outer = _current.get()
    call = _Call(outer.team, outer, outer.depth + 1) if outer else _Call(_Team(n_threads), None, 0)
    try:
        yield call
    finally:
        call.abandoned.set()
        helpers = [] if outer else call.team.close()
    for helper in helpers:  # not after an error, which should not wait for them
        helper.join()


def stop_if_abandoned() -> None:
    """Signals reach only the main thread, so long work on another asks whether anyone still waits for it."""
    call = _current.get()
    while call:
        if call.abandoned.is_set():
            raise _AbandonedError
        call = call.outer


def with_team[Result](job: Callable[[], Result], n_threads: int) -> Result:
    with _calling(n_threads) as call:
        return call.run(job)


def map_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], n_threads: int, ahead: int
) -> Iterator[Result]:
    tasks: deque[_Task] = deque()
    with _calling(n_threads) as call:
        try:
            for item in items:
                stop_if_abandoned()
                tasks.append(_Task(partial(call.run, partial(work, item)), call.depth))
                call.team.submit(tasks[-1])
                if len(tasks) > ahead:
                    yield call.team.result_of(tasks.popleft())
            while tasks:
                yield call.team.result_of(tasks.popleft())
        finally:
            call.team.withdraw(tasks)
