import os
import sys
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
if not any(CHECKOUT.glob("markovbias/_core/trie.*.so")):  # test the installed package, not the unbuilt source
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != CHECKOUT]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["MARKOVBIAS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=range(8))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture(scope="session")
def bible():
    from markovbias.papers import load_bible

    return load_bible()


@pytest.fixture(scope="session")
def bible_model(bible):
    import markovbias as mb

    return mb.VLMM().fit(bible[0])


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Run a command in an empty folder, and return its status, output and error output."""
    from markovbias.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*args):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as exit:
            status = exit.code
        return status, *capfd.readouterr()

    return run
