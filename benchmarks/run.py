"""Runs markovbias beside its peers and prints each figure with its target.

python benchmarks/run.py [--data FOLDER] [SUITE ...]
"""

import argparse
import importlib
import os
from pathlib import Path

SUITES = [
    "fitting",
    "decoding",
    "machines",
    "ocr",
    "repair",
    "languages",
    "nets",
    "analysis",
    "pages",
    "review",
    "embedding",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, metavar="SUITE", help=f"{', '.join(SUITES)}; or rescoring")
    parser.add_argument("--data", type=Path, help="the folder with dna/, ocr/ and prose/; see docs/benchmarks.md")
    args = parser.parse_args()
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ[variable] = "1"
    for name in args.suites:
        suite = importlib.import_module(name)
        print(f"\n## {name}\n", getattr(suite, "HEADER", "| What | Measured | Target | |\n|---|---|---|---|"), sep="\n")
        for row in suite.measure(args.data):
            print(row, flush=True)


if __name__ == "__main__":
    main()
