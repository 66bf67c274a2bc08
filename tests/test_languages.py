"""The bundled model, the word list and their cache."""

import numpy as np
import pytest

import markovbias as mb
from markovbias.languages.cache import cached


def test_english_has_pounds_dashes_and_accents():
    assert set("£—–éèöç") <= set(mb.english().alphabet_.symbols)


@pytest.mark.parametrize("mishap", ["none", "truncated", "flipped", "source changed", "no folder"])
def test_a_bad_cache_costs_only_time(tmp_path, monkeypatch, mishap):
    folder, source, builds = tmp_path / "cache", tmp_path / "source", []
    monkeypatch.setenv("MARKOVBIAS_CACHE", str(folder))
    source.write_text("one")
    if mishap == "no folder":
        folder.write_text("a file")

    def build():
        builds.append(1)
        return {"cells": np.arange(1000)}

    cached("it", source, build)
    if mishap in ("truncated", "flipped"):
        whole = (folder / "it.npz").read_bytes()
        (folder / "it.npz").write_bytes(whole[:4000] + (b"\xff" + whole[4001:]) * (mishap == "flipped"))
    elif mishap == "source changed":
        source.write_text("another")
    assert np.array_equal(cached("it", source, build)["cells"], np.arange(1000))
    assert len(builds) == 1 + (mishap != "none")
