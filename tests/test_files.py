import contextlib
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import markovbias as mb

FORMAT_1 = Path(__file__).parent / "format1"
TEXT = "the cat sat on the mat and the rat sat on the cat " * 4
MODELS = {
    "default": lambda: mb.VLMM().fit(TEXT),
    "paper": lambda: mb.VLMM(5, epsilon=1e-3, smoothing="laplace", alphabet=sorted(set(TEXT))).fit(TEXT),
    "pruned": lambda: mb.VLMM(np.int64(4), smoothing="kneser-ney").fit(TEXT).prune(9),
    "tokens": lambda: mb.VLMM(unit="token").fit(TEXT),
    "automaton": lambda: mb.VLMM(3).fit(TEXT).to_automaton(),
    "fpm": lambda: mb.FPM(20, memory=4, random_state=0).fit(TEXT),
    "npm": lambda: mb.NPM(20, smoothing="laplace", random_state=np.random.default_rng(0)).fit(TEXT),
    "machine": lambda: mb.PredictionMachine(mb.RecurrentDynamics.random(len(set(TEXT)), 3, random_state=0), 9).fit(
        TEXT
    ),
    "elman": lambda: mb.ElmanRNN(3, 2, n_epochs=1, random_state=0).fit(TEXT),
    "stochastic": lambda: mb.FPM(20, random_state=0).fit(TEXT).to_automaton(),
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    change(arrays)
    with path.open("wb") as stream:
        np.savez(stream, **arrays)


def test_saving_and_pickling_keep_a_model_whole(model, path):
    model.save(path)
    for copy in mb.load(path), pickle.loads(pickle.dumps(model)):
        assert type(copy) is type(model)
        assert np.array_equal(copy.log_probs(TEXT[5:]), model.log_probs(TEXT[5:]))
        assert copy.sample(30, random_state=0) == model.sample(30, random_state=0)


def test_a_file_that_lies_is_refused_or_harmless(model, path):
    rng, n_refused = np.random.default_rng(0), 0

    def lie(arrays):
        name = rng.choice([name for name, array in arrays.items() if name != "header" and array.size and array.ndim])
        array = arrays[name].astype(np.float32 if arrays[name].dtype.kind == "f" else rng.choice([np.int64, np.uint8]))
        array.flat[rng.integers(array.size)] = rng.choice([-1, 0, 1, 2, 7, 10**6, 2**31 - 1]).astype(array.dtype)
        arrays[name] = array[: len(array) - (rng.random() < 0.1)]

    for _ in range(60):
        model.save(path)
        rewrite(path, lie)
        try:
            loaded = mb.load(path)
        except mb.ModelFileError:
            n_refused += 1
            continue
        with contextlib.suppress(ValueError):
            loaded.score(TEXT), loaded.sample(20), mb.Corrector(loaded, mb.Channel.uniform(0.1)).correct(TEXT)
    assert n_refused


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.npz")), ids=lambda path: path.stem)
def test_files_of_format_1_open_as_they_were_saved(path):
    """These files are never written again."""
    expected, loaded = json.loads((FORMAT_1 / "expected.json").read_text())[path.stem], mb.load(path)
    if isinstance(loaded, mb.Channel):
        assert loaded.rules()[0].probability == pytest.approx(expected)
    elif isinstance(loaded, mb.SequenceClassifier):
        assert loaded.predict_proba(["the"])[0, 0] == pytest.approx(expected, rel=1e-4)
    else:
        assert loaded.score("the cat sat on the rat") == pytest.approx(expected, rel=1e-4)


def test_truncated_foreign_and_newer_files(path):
    MODELS["default"]().save(path)
    whole = path.read_bytes()
    for content, message in (whole[:-40], "damaged"), (b"", "not a markovbias"), (pickle.dumps(1), "not a markovbias"):
        path.write_bytes(content)
        with pytest.raises(mb.ModelFileError, match=message):
            mb.load(path)

    def newer(arrays):
        header = json.loads(arrays["header"].tobytes()) | {"version": 2}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)

    for change, message in (newer, "version 2; upgrade"), (lambda arrays: arrays.pop("header"), "not a markovbias"):
        path.write_bytes(whole)
        rewrite(path, change)
        with pytest.raises(mb.ModelFileError, match=message):
            mb.load(path)


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def fill_the_disk(stream, **arrays):
        stream.write(b"half")
        raise OSError("no space left")

    path.write_text("old")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        MODELS["default"]().save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
