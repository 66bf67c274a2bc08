"""Running a job on this machine's threads, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from .blocks import Item, Result, map_blocks
from .errors import import_extra

if TYPE_CHECKING:
    import distributed

Client: TypeAlias = "distributed.Client | str | None"
"""A Dask client, or the address of a scheduler. `None` is this process."""


def map_on(
    client: Client, work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = 1
) -> Iterator[Result]:
    """Yield `work(item)` in order. For a cluster `work` must pickle, and each worker receives it once."""
    if client is None:
        return map_blocks(work, items, n_jobs)
    import_extra("distributed", "dask")
    from .cluster import map_on_cluster

    return map_on_cluster(client, work, items)
