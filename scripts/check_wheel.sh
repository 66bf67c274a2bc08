#!/usr/bin/env bash
# Builds the sdist, and the wheel from it, into dist/. Then, away from the checkout, it installs the wheel for each
# Python that is named, and runs the main job and the tests of embedding. Last, it installs from a git URL.
# It needs the release group in the active environment.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

install_and_correct() {
    "$1" -m venv --clear venv
    venv/bin/pip install --quiet --disable-pip-version-check "$2"
    diff <(echo 'Wait, is the hovse sold?' | venv/bin/markovbias correct) <(echo 'Wait, is the house sold?')
}

python -m build --quiet --outdir dist "$checkout"
abi3audit --strict dist/*-cp315-abi3-*.whl
mkdir source
tar -xf dist/*.tar.gz -C source --strip-components 1
rm -r source/markovbias

for python in "${@:-python}"; do
    install_and_correct "$python" dist/*.whl
    venv/bin/pip install --quiet --disable-pip-version-check pytest Cython setuptools
    venv/bin/pytest --quiet source/tests/test_embedding.py
done

# A new repository holds the files as they are now, committed or not.
git init --quiet --bare repository.git
snapshot=(git -C "$checkout" --git-dir "$work/repository.git" --work-tree . -c user.name=markovbias -c user.email=)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --message "Take a snapshot"
install_and_correct python "git+file://$work/repository.git"
cp -r dist "$checkout"
