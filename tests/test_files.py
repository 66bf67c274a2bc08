import json
import pickle
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import markovbias as mb
from markovbias.models.table import Rows

OLD_FILES = sorted(Path(__file__).parent.glob("format*/*.npz"))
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


def test_a_file_cannot_ask_for_memory_that_it_does_not_hold(path):
    MODELS["default"]().save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["array0.npy"] = re.sub(
        rb"\(\d+,\), } +", lambda match: b"(99999999999,), }".ljust(len(match[0])), members["array0.npy"]
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    with pytest.raises(mb.ModelFileError, match="array0 is not what it claims"):
        mb.load(path)


def test_a_chain_of_links_too_long_for_the_stack_is_refused(path):
    n, none = 2000, np.empty(0, np.int32)
    rows = Rows(
        np.zeros(n + 1, np.int32),
        np.arange(-1, n - 1, dtype=np.int32).clip(0),
        np.arange(n) == 0,
        np.ones(n, np.float32),
        none,
        none.view(np.float32),
        none,
    )
    table = rows.pack(2)
    table.cells[1:, 0] = np.arange(n - 1)  # undo the shortening
    mb.Automaton(mb.Alphabet("ab"), table, 1).save(path)
    with pytest.raises(mb.ModelFileError, match="too long"):
        mb.load(path)


@pytest.mark.parametrize("path", OLD_FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_files_of_every_format_open_as_they_were_saved(path):
    """These files are never written again."""
    expected, loaded = json.loads(path.with_name("expected.json").read_text())[path.stem], mb.load(path)
    if isinstance(loaded, mb.Channel):
        assert loaded.rules()[0].probability == pytest.approx(expected)
    elif isinstance(loaded, mb.SequenceClassifier):
        assert loaded.predict_proba(["the"])[0, 0] == pytest.approx(expected, rel=1e-4)
    else:
        assert loaded.score("the cat sat on the rat") == pytest.approx(expected, rel=1e-4)


def test_every_kind_opens_in_a_new_process(tmp_path):
    script = "import sys, markovbias as mb; print(len([mb.load(path) for path in sys.argv[1:]]))"
    assert int(subprocess.check_output([sys.executable, "-c", script, *OLD_FILES], cwd=tmp_path)) == len(OLD_FILES)


@pytest.mark.parametrize(
    "path", [path for path in OLD_FILES if path.stem == "pairs"], ids=lambda path: path.parent.name
)
def test_a_channel_from_pairs_of_every_format_corrects(path):
    assert mb.correct("Thq doctor camq to thq housq.", mb.load(path)).corrected == "The doctor came to the house."


def test_truncated_foreign_and_newer_files(path):
    MODELS["default"]().save(path)
    whole = path.read_bytes()
    for content, message in (whole[:-40], "damaged"), (b"", "not a markovbias"), (pickle.dumps(1), "not a markovbias"):
        path.write_bytes(content)
        with pytest.raises(mb.ModelFileError, match=message):
            mb.load(path)

    def newer(arrays):
        header = json.loads(arrays["header"].tobytes()) | {"version": 3}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)

    for change, message in (newer, "version 3; upgrade"), (lambda arrays: arrays.pop("header"), "not a markovbias"):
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
