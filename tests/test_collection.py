"""A mirrored folder is always what a fresh run would make, and nobody else's file is lost."""

import gzip
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from test_pages import ALTO

import markovbias as mb
from markovbias.ocr.mirror import JOURNAL, LOCK

NOISY = "He came into the hovse, and the door was shut."
CLEAN = "He came into the house, and the door was shut."


@pytest.fixture
def pages(run):
    Path("in/sub").mkdir(parents=True)
    for name in "a.txt", "b.txt", "sub/c.txt":
        Path("in", name).write_text(NOISY)


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name not in (JOURNAL, LOCK))
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_files_that_are_not_ours_or_were_edited_are_kept(run, pages):
    Path("out").mkdir()
    Path("out/a.txt").write_text("somebody's notes")
    assert "kept a.txt" in run("correct", "in", "--output-dir", "out")[2]
    Path("out/b.txt").write_text("proofread")
    Path("out/sub/c.txt").write_text("")
    status, summary, error = run("correct", "in", "--output-dir", "out", "--min-confidence", 0.6)
    assert status and "2 kept" in summary and "kept b.txt" in error and "--force" in error
    assert sorted(contents("out").values()) == [CLEAN.encode(), b"proofread", b"somebody's notes"]
    assert run("correct", "in", "--output-dir", "out", "--force")[0] == 0
    assert set(contents("out").values()) == {CLEAN.encode()}


def test_another_model_with_the_same_path_and_time(run, pages):
    for text in CLEAN, NOISY:
        mb.VLMM().fit(f"uv {text} " * 30).save("model.npz")
        os.utime("model.npz", (0, 0))
        run("correct", "in", "--output-dir", "out", "-m", "model.npz", "--noise", 0.05)
        assert Path("out/a.txt").read_text() == text


def run_until_killed(corrector, n_steps):
    """Dies without warning just before or after one of the renames."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    steps, replace = iter(range(n_steps)), Path.replace

    def step():
        if next(steps, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    Path.replace = lambda self, target: (step(), replace(self, target), step())
    try:
        mb.correct_folder(corrector, "in", "out")
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_runs_killed_at_random_with_changes_between_them(pages, rng):
    correctors = [
        mb.Corrector(mb.english(), n_jobs=1, **options) for options in ({}, {"words": "hovse"}, {"protect": "ov"})
    ]
    for _ in range(6):
        page = Path("in", rng.choice(["a.txt", "b.txt", "sub/c.txt", "new.txt"]))
        if rng.random() < 0.5:
            page.write_text(NOISY.replace("shut", rng.choice(["shut", "open", "wide"])))
            os.utime(page, (0, 0))
        run_until_killed(rng.choice(correctors), rng.integers(10))
    corrector = rng.choice(correctors)
    resumed, fresh = (mb.correct_folder(corrector, "in", folder) for folder in ("out", "fresh"))
    assert contents("out") == contents("fresh") and not resumed.kept
    assert (resumed.n_pages, resumed.commonest_edits) == (fresh.n_pages, fresh.commonest_edits)


def test_two_runs_cannot_share_a_folder(pages):
    refusals = []

    def intrude(done, total):
        with pytest.raises(ValueError, match="another run") as refusal:
            mb.correct_folder(mb.Corrector(mb.english()), "in", "out")
        refusals.append(refusal)

    assert mb.correct_folder(mb.Corrector(mb.english(), progress=intrude), "in", "out").n_pages == 3 and refusals


def test_every_file_is_accounted_for(run, pages, monkeypatch):
    for folder in "elsewhere", "in/locked":
        Path(folder).mkdir()
        Path(folder, "d.txt").write_text(NOISY)
    for link, target in ("linked", "../elsewhere"), ("loop", "."), ("broken.txt", "nowhere"):
        Path("in", link).symlink_to(target)
    for name, data in (
        ("e.txt.gz", gzip.compress(NOISY.encode())),
        ("0001", ALTO.encode()),
        ("scan.png", b"\x89"),
        (".hidden", b""),
    ):
        Path("in", name).write_bytes(data)
    iterdir = Path.iterdir

    def refuse_one(path):  # permissions would not stop root
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", refuse_one)
    summary = mb.correct_folder(mb.Corrector(mb.english()), "in", "out")
    assert (summary.n_pages, summary.n_ignored) == (6, 2)
    assert [reason.split(":")[0] for reason in summary.skipped] == ["broken.txt", "locked", "loop"]
    assert gzip.decompress(Path("out/e.txt.gz").read_bytes()).decode() == Path("out/linked/d.txt").read_text() != ""

    Path("in/a.txt").unlink()
    assert mb.correct_folder(mb.Corrector(mb.english()), "in", "out").left_over == ["a.txt"]
    assert Path("out/a.txt").exists()


def test_a_private_page_stays_private_and_any_name_works(run, pages):
    Path("in/a.txt").chmod(0o600)
    Path("in/caf\udce9.txt").write_text(NOISY)
    status, summary, _ = run("correct", "in", "--output-dir", "out")
    assert status == 0 and "caf\\xe9.txt" in summary and Path("out/caf\udce9.txt").read_text() == CLEAN
    run("correct", "in/a.txt", "-o", "one.txt")
    assert {Path(name).stat().st_mode & 0o777 for name in ("out/a.txt", f"out/{JOURNAL}", "one.txt")} == {0o600}


def test_the_order_of_the_documents_makes_no_difference(bible):
    documents = [bible[1][at : at + 500].replace("m", "rn", 2) for at in range(0, 10_000, 500)]
    corrector = mb.Corrector(mb.english())
    one, other = (corrector.adapted_to(each) for each in (documents, np.random.default_rng(0).permutation(documents)))
    assert one.correct_many(documents) == other.correct_many(documents)
