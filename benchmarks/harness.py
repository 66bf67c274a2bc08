"""Timing, and the rows of the report."""

import compileall
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import markovbias


@dataclass(frozen=True)
class Row:
    what: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    def __str__(self) -> str:
        bounds = [
            f"{sign} {bound:,g}" for sign, bound in (("≥", self.at_least), ("≤", self.at_most)) if bound is not None
        ]
        met = (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )
        value = f"{self.value:,.0f}" if abs(self.value) >= 1000 else f"{self.value:.4g}"
        verdict = ("met" if met else "MISSED") if bounds else ""
        return f"| {self.what} | {value}{self.detail and f' ({self.detail})'} | {', '.join(bounds)} | {verdict} |"


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several runs, so that compiling and cold caches count for nobody."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speedup(what: str, ours: float, peer: float, target: float | None, n_symbols: int | None = None) -> Row:
    """`ours` and `peer` are seconds for the same work."""
    if n_symbols:
        return Row(
            f"{what}, times as fast",
            peer / ours,
            target,
            detail=f"{n_symbols / ours:,.0f} against {n_symbols / peer:,.0f} a second",
        )
    return Row(f"{what}, times as fast", peer / ours, target, detail=f"{ours:.3g} s against {peer:.3g} s")


def run_process(command: list[str], stdin: Path | None = None, stdout: Path | None = None) -> tuple[float, float]:
    """CPU seconds and peak megabytes of a command, by GNU time, whose own memory is too small to count."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        with (stdin or Path("/dev/null")).open("rb") as source, (stdout or Path("/dev/null")).open("wb") as sink:
            timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", str(report), *command]
            subprocess.run(timed, stdin=source, stdout=sink, stderr=subprocess.DEVNULL, check=True)
        user, system, kilobytes = map(float, report.read_text().split())
    return user + system, kilobytes / 1024


def run_python(code: str, stdin: Path | None = None) -> tuple[float, float]:
    return run_process([sys.executable, "-c", f"import sys, markovbias as mb\n{code}"], stdin)


def times_import_numpy(what: str, arguments: list[str], target: float | None, stdin: bytes = b"") -> Row:
    """Median wall times of new processes."""

    def seconds(arguments: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], input=stdin, capture_output=True, check=True)
        return time.perf_counter() - start

    compileall.compile_dir(markovbias.__path__[0], quiet=1)  # as installing does
    ours, numpy_alone = map(median, zip(*((seconds(arguments), seconds(["-c", "import numpy"])) for _ in range(21))))
    return Row(f"{what}, times `import numpy`", ours / numpy_alone, at_most=target, detail=f"{ours:.3f} s, wall")
