"""Times the public functions and commands on inputs of many shapes, each in a process of its own, on one thread.

python benchmarks/sweep.py [PATTERN [SCALE]]      # a regular expression over "verb/input", and a factor on the lengths
"""

import multiprocessing
import re
import resource
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from inputs import INPUTS
from verbs import VERBS, Case, Verb

TIMEOUT = 12


@dataclass(frozen=True)
class Timing:
    seconds: float
    deaf: float  # the longest that Ctrl-C would have waited
    megabytes: float  # the process's peak, with the input and the model


def timed(work: Callable[[], object]) -> Timing:
    """Python handles a timer's signals just where it would handle Ctrl-C."""
    seconds, deaf, heard = [], 0.0, 0.0

    def hear(*_: object) -> None:
        nonlocal deaf, heard
        deaf, heard = max(deaf, time.perf_counter() - heard), time.perf_counter()

    signal.signal(signal.SIGALRM, hear)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    while sum(seconds) < 0.5 and len(seconds) < 5:
        start = heard = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
        hear()
        del result
    signal.setitimer(signal.ITIMER_REAL, 0)
    return Timing(min(seconds), deaf, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def measured(verb: Verb, name: str, length: int) -> Timing:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Path("output").open("w") as sys.stdout:
        return timed(verb.prepare(Case(name, length)))


def in_new_process(verb: str, name: str, length: int) -> Timing:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(_by_name, (verb, name, length)).get(TIMEOUT)


def _by_name(verb: str, name: str, length: int) -> Timing:
    return measured(VERBS[verb], name, length)


def cells(pattern: str) -> Iterator[tuple[str, str]]:
    return (
        (title, name)
        for title, verb in VERBS.items()
        for name in INPUTS
        if name in verb.inputs and re.search(pattern, f"{title}/{name}")
    )


def main(pattern: str = "", scale: str = "1") -> None:
    print(
        "| Verb | Input | 100 symbols, ms | Symbols | ns a symbol | To a tenth | Ctrl-C, s | Peak MB |\n"
        + "|---" * 8
        + "|"
    )
    for title, name in cells(pattern):
        length = int(VERBS[title].length * float(scale))
        try:
            small, tenth, whole = (in_new_process(title, name, each) for each in (100, length // 10, length))
        except (ValueError, multiprocessing.TimeoutError) as error:
            print(f"| {title} | {name} | {error!r} |", flush=True)
            continue
        figures = f"{1e9 * whole.seconds / length:,.1f} | {whole.seconds / tenth.seconds:.1f} | {whole.deaf:.2f}"
        print(
            f"| {title} | {name} | {1e3 * small.seconds:.2f} | {length:,} | {figures} | {whole.megabytes:,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
