"""Times the public functions and commands on inputs of many shapes, each in a process of its own, on one thread.

python benchmarks/sweep.py [PATTERN [SCALE]]      # a regular expression over "verb/input", and a factor on the lengths
"""

import multiprocessing
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from inputs import INPUTS
from verbs import VERBS, Case

TIMEOUT = 180


@dataclass(frozen=True)
class Timing:
    seconds: float
    deaf: float  # the longest that Ctrl-C would have waited
    n_bytes: int  # the peak, over the process's size before the call


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def timed(work: Callable[[], object]) -> Timing:
    """Python handles a timer's signals just where it would handle Ctrl-C."""
    seconds, deaf, heard = [], 0.0, 0.0

    def hear(*_: object) -> None:
        nonlocal deaf, heard
        deaf, heard = max(deaf, time.perf_counter() - heard), time.perf_counter()

    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    size = memory("VmRSS")
    signal.signal(signal.SIGALRM, hear)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    while sum(seconds) < 0.3 and len(seconds) < 3:
        start = heard = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
        hear()
        del result
    signal.setitimer(signal.ITIMER_REAL, 0)
    return Timing(min(seconds), deaf, memory("VmHWM") - size)


def measured(title: str, name: str, lengths: list[int]) -> list[Timing]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Path("output").open("w") as sys.stdout:
        return [timed(VERBS[title].prepare(Case(name, length))) for length in lengths]


def cells(pattern: str) -> Iterator[tuple[str, str]]:
    return (
        (title, name)
        for title, verb in VERBS.items()
        for name in INPUTS
        if name in verb.inputs and re.search(pattern, f"{title}/{name}")
    )


def main(pattern: str = "", scale: str = "1") -> None:
    columns = (
        "Verb",
        "Input",
        "100 symbols, ms",
        "Symbols",
        "ns a symbol",
        "Over a tenth",
        "Ctrl-C, s",
        "Bytes a symbol",
    )
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for title, name in cells(pattern):
        length = int(VERBS[title].length * float(scale))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            job = pool.apply_async(measured, (title, name, [100, length // 10, length]))
            try:
                small, tenth, whole = job.get(TIMEOUT)
            except (ValueError, multiprocessing.TimeoutError) as error:
                print(f"| {title} | {name} | {error!r} |", flush=True)
                continue
        speed = f"{1e3 * small.seconds:.2f} | {length:,} | {1e9 * whole.seconds / length:,.1f}"
        rest = f"{whole.seconds / tenth.seconds:.1f} | {whole.deaf:.2f} | {whole.n_bytes / length:,.1f}"
        print(f"| {title} | {name} | {speed} | {rest} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
