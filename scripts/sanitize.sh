#!/usr/bin/env bash
# Runs the tests on kernels built with bounds checks and GCC's address and undefined-behaviour sanitizers.
# It needs the test extra and the release group in the active environment. Arguments go to pytest.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python -m build --quiet --sdist --outdir "$work" "$(dirname "$0")/.."
cd "$work"
MARKOVBIAS_SANITIZE=1 pip install --quiet --no-cache-dir --no-deps --target site markovbias-*.tar.gz
tar -xf markovbias-*.tar.gz
cd markovbias-*/
rm -r markovbias

# The sanitizer must be loaded first, and needs libstdc++ by then if any other extension throws.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)" \
ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
PYTHONMALLOC=malloc PYTHONPATH="$work/site" MARKOVBIAS_SANITIZE=1 \
    python -m pytest --capture=sys "$@"
