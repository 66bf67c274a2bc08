"""The Dask side of `workers.py`, which imports this only when it is needed."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

import cloudpickle  # which comes with Dask, and takes a lambda
import distributed
from distributed.comm.addressing import resolve_address

from .errors import require

_TASKS_PER_THREAD = 4
_LEAST_IN_FLIGHT = 16  # workers may still be starting


class _Parcel(distributed.WorkerPlugin):
    """The scheduler hands a plugin to each worker once, and also to any that joins later.

    Scattered data, in contrast, is lost with the last worker that holds it.
    """

    def __init__(self, content: object) -> None:
        self.name = f"markovbias-{uuid4().hex}"
        self._pickled = cloudpickle.dumps(content)  # the scheduler need not open it

    def setup(self, worker: distributed.Worker) -> None:
        self.content, self._pickled = pickle.loads(self._pickled), b""


@contextmanager
def cluster_holding(held: object, client: distributed.Client | str) -> Iterator[Any]:
    require(isinstance(client, distributed.Client | str), f"client must be a Dask Client or an address, not {client!r}")
    with ExitStack() as stack:
        if isinstance(client, str):
            resolve_address(client)  # a Client that is given a malformed one hangs for a minute as it goes
            client = stack.enter_context(distributed.Client(client, set_as_default=False))
        yield partial(_map, client, stack.enter_context(_on_every_worker(client, held)))


@contextmanager
def _on_every_worker(client: Any, content: object) -> Iterator[str]:
    parcel = _Parcel(content)
    try:
        client.register_plugin(parcel)
        yield parcel.name
    finally:
        with suppress(Exception):  # a worker that has just died must not cost the finished results
            client.unregister_worker_plugin(parcel.name)


def _map[Item, Result](
    client: Any, held: str, work: Callable[[Any, Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Each task carries its own item, so the scheduler can run it again if its worker dies."""
    futures: deque[Any] = deque()
    in_flight = max(_TASKS_PER_THREAD * sum(client.nthreads().values()), _LEAST_IN_FLIGHT)
    with _on_every_worker(client, work) as name:
        for item in items:
            # As bytes, or Dask would search through the item for tasks and keys.
            futures.append(client.submit(_run, name, held, pickle.dumps(item), pure=False))
            if len(futures) > in_flight:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()


def _run(work: str, held: str, pickled_item: bytes) -> Any:
    parcels: Any = distributed.get_worker().plugins
    return parcels[work].content(parcels[held].content, pickle.loads(pickled_item))
