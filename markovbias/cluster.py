"""The Dask side of `workers.py`, which imports this only when it is needed."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any
from uuid import uuid4

import distributed

from .blocks import Item, Result, lagging

_TASKS_PER_THREAD = 4
_LEAST_IN_FLIGHT = 16  # workers may still be starting


class _Job(distributed.WorkerPlugin):
    """The scheduler hands a plugin to each worker once, and also to any that joins later.

    Scattered data, in contrast, is lost with the last worker that holds it.
    """

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.name = f"markovbias-{uuid4().hex}"
        self._pickled = pickle.dumps(work, pickle.HIGHEST_PROTOCOL)  # the scheduler need not open it

    def setup(self, worker: distributed.Worker) -> None:
        self.work = pickle.loads(vars(self).pop("_pickled"))


def _run(name: str, pickled_item: bytes) -> Any:
    """Items travel as bytes, or Dask would search through them for tasks and keys."""
    job: Any = distributed.get_worker().plugins[name]
    return job.work(pickle.loads(pickled_item))


def map_on_cluster(client: Any, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Each task carries its own item, so the scheduler can run it again if its worker dies."""
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(distributed.Client(client, set_as_default=False))
        if not isinstance(client, distributed.Client):
            raise ValueError(f"client must be a Dask Client or a scheduler's address, not {client!r}")
        job = _Job(work)
        stack.callback(_withdraw, client, job.name)
        client.register_plugin(job)
        futures = (client.submit(_run, job.name, pickle.dumps(item), pure=False) for item in items)
        in_flight = max(_TASKS_PER_THREAD * sum(client.nthreads().values()), _LEAST_IN_FLIGHT)
        yield from (future.result() for future in lagging(futures, in_flight))


def _withdraw(client: Any, name: str) -> None:
    with suppress(Exception):  # a worker that has just died must not cost the finished results
        client.unregister_worker_plugin(name)
