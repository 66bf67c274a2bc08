"""Ctrl-C, lack of memory, and output that cannot be written."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import markovbias as mb

COMMAND = [sys.executable, "-m", "markovbias"]
TEXT = "the cat sat on the mat and the rat sat on the cat " * 200
# Each would take hours, so a test that ends was interrupted. benchmarks/ measures how soon.
ENDLESS = {
    "training": lambda: mb.ElmanRNN(n_epochs=10**8).fit(TEXT),
    "stream": lambda: all(mb.Corrector(mb.VLMM().fit(TEXT), n_jobs=2).correct_stream(iter(lambda: TEXT, None))),
    "many": lambda: mb.Corrector(
        mb.NPM(99).fit(TEXT), mb.Channel.uniform(0.1), beam_width=9999, merge=False, n_jobs=2
    ).correct_many([TEXT * 20] * 999),
}


@pytest.mark.parametrize("job", ENDLESS)
def test_ctrl_c_stops_a_call_and_its_threads(job):
    before = set(threading.enumerate())
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS[job]()
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


STARVED = """
import re, resource, markovbias as mb
text = mb.VLMM(2).fit("the cat sat on the mat").sample(200_000, random_state=0)
model, machine, failures = mb.VLMM().fit(text), mb.NPM(50).fit(text), 0
mb.Corrector(model, n_jobs=2).correct(text[:20_000])  # loads what is imported on demand
jobs = (
    lambda: mb.VLMM(n_jobs=2).fit(text * 99),
    lambda: mb.NPM(2**20, n_units=64, n_jobs=1).fit(text * 9),
    lambda: mb.Corrector(machine, mb.Channel.uniform(0.5), beam_width=2**20, merge=False, n_jobs=1).correct(text),
)
for spare in 2, 20, 60:
    for job in jobs:
        used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, -1))
        try:
            job()
        except MemoryError:
            failures += 1
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
print(failures, model.nnl(text) < 1)
"""


@pytest.mark.skipif("MARKOVBIAS_SANITIZE" in os.environ, reason="the sanitizer reserves its memory beforehand")
def test_a_failed_allocation_is_a_memory_error(tmp_path):
    run = subprocess.run([sys.executable, "-c", STARVED], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "9 True\n", run.stderr


@pytest.mark.parametrize("length", [10, 10**6])
def test_a_closed_pipe_and_a_full_disk_end_cleanly(tmp_path, length):
    mb.VLMM(2).fit(TEXT).save(tmp_path / "model")
    command, (reading, writing) = [*COMMAND, "sample", "-m", "model", "-n", str(length)], os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe, Path("/dev/full").open("wb") as disk:
        for output, expected in (pipe, (141, b"")), (disk, (1, b"markovbias: No space left on device\n")):
            run = subprocess.run(command, cwd=tmp_path, stdout=output, stderr=subprocess.PIPE)
            assert (run.returncode, run.stderr) == expected


def test_input_past_a_limit_is_refused_before_it_is_read():
    model, huge = mb.VLMM().fit([1, 2, 3]), np.broadcast_to(np.uint8(1), 2**31)
    for use in model.fit, model.score, lambda _: model.fit([[1, 2], [3]], sample_weight=[2**31, 1]):
        with pytest.raises(ValueError, match="2,147,483,646"):
            use(huge)
