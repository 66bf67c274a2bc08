"""Running PyTorch on the calling thread alone. Our own threads share out the work, so `n_jobs` means what it says."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_lock = threading.Lock()
_hosts_threads: list[int] = []  # once for each thread that is inside


@contextmanager
def inferring() -> Iterator[None]:
    """The host program's setting is put back. It is read by the first to enter, since a later one might see ours."""
    with _lock:
        own = torch.get_num_threads()  # which also makes PyTorch set this thread up, as it would later
        _hosts_threads.append(_hosts_threads[0] if _hosts_threads else own)
        torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        with _lock:
            torch.set_num_threads(_hosts_threads.pop())
