"""Running jobs on this machine's threads, or on a Dask cluster."""

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from .blocks import map_blocks
from .errors import import_extra

if TYPE_CHECKING:
    import distributed

type Client = distributed.Client | str | None
"""A Dask client, or the address of a scheduler. `None` is this process."""


class Workers(Protocol):
    def __call__[Item, Result](self, work: Callable[[Any, Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
        """Yield `work(held, item)` in order, where `held` is what the workers hold."""


@contextmanager
def workers_holding(held: object, client: Client, n_jobs: int | None) -> Iterator[Workers]:
    """Each of a cluster's workers receives `held` once, and each call's `work` once. Both must pickle."""
    if client is None:
        yield lambda work, items: map_blocks(partial(work, held), items, n_jobs)
        return
    import_extra("distributed", "dask")
    from .cluster import cluster_holding

    with cluster_holding(held, client) as workers:
        yield workers


def map_on[Item, Result](
    client: Client, work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = 1
) -> Iterator[Result]:
    """Yield `work(item)` in order, for a job that needs only one such pass."""
    with workers_holding(work, client, n_jobs) as workers:
        yield from workers(operator.call, items)
