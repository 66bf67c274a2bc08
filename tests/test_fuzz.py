import re
import subprocess
import sys
from pathlib import Path


def test_no_mutated_file_crashes_or_hangs_a_reader(tmp_path):
    fuzzer = [sys.executable, Path(__file__).with_name("fuzz.py"), "0", "1500"]
    run = subprocess.run(fuzzer, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-4000:]
    assert len(re.findall(r"(loaded|refused) \d\d", run.stdout)) == 6
