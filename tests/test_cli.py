import subprocess
import sys
from pathlib import Path

import pytest

import markovbias as mb

TEXT = "the cat sat on the mat " * 30


@pytest.fixture
def fitted(run):
    Path("train.txt").write_text(TEXT + "\n")
    assert run("fit", "train.txt", "-o", "model.npz") == (0, "", "")


@pytest.mark.parametrize("search", ["beam", "viterbi"])
def test_correct_keeps_the_files_form(run, fitted, search):
    Path("noisy.txt").write_bytes("\ufeffthe cat sct on the mat\r\n".encode())
    assert run("correct", "noisy.txt", "-m", "model.npz", "--noise", 0.1, "--search", search, "-o", "out.txt")[0] == 0
    assert Path("out.txt").read_bytes() == "\ufeffthe cat sat on the mat\r\n".encode()


def test_pipes(fitted):
    command = [sys.executable, "-m", "markovbias", "correct", "-m", "model.npz", "--noise", "0.1"]
    assert subprocess.run(command, input=b"on tme mat\n", capture_output=True).stdout == b"on the mat\n"


def test_score_sample_and_inspect(run, fitted):
    model = mb.VLMM().fit(TEXT)
    Path("windows.txt").write_bytes(f"\ufeff{TEXT}\r\n".encode())
    rows = [line.split("\t") for line in run("score", "-m", "model.npz", "train.txt", "windows.txt")[1].splitlines()]
    assert rows[1][1:] == rows[2][1:]
    assert float(rows[1][3]) == pytest.approx(model.nnl(TEXT), abs=1e-6)
    assert run("sample", "-m", "model.npz", "--prefix", "the c", "-n", 6, "--top-k", 1)[1] == "the cat sat\n"
    assert f"{model.n_contexts_} contexts" in run("inspect", "model.npz")[1]


def test_lines_of_tokens(run):
    Path("log.txt").write_text("open read close\nopen close\n")
    run("fit", "log.txt", "--lines", "--unit", "token", "--smoothing", "none", "--max-depth", 1, "-o", "model.npz")
    assert [each.context for each in mb.load("model.npz").contexts()] == [[], ["open"], ["read"]]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("fit missing.txt -o x.npz", "missing.txt: No such file"),
        ("fit latin.txt -o x.npz", "latin.txt is not utf-8 text; name its encoding with --encoding"),
        ("fit wide.txt -o x.npz", "--encoding"),
        ("fit latin.txt -o x.npz --encoding klingon", "klingon"),
        ("fit train.txt -o train.txt", "also an input"),
        ("fit train.txt -o nowhere/x.npz", "does not exist"),
        ("fit train.txt", "--output"),
        ("fit train.txt -o x.npz --alphabet abc", "'t' at position 0"),
        ("score train.txt -m train.txt", "not a markovbias model"),
        ("correct train.txt -m model.npz --noise 10", "from 0 to 1"),
        ("correct train.txt -m model.npz --noise 0.1 -o ./train.txt", "also an input"),
    ],
)
def test_a_mistake_ends_in_one_line(run, fitted, args, message):
    Path("latin.txt").write_bytes("café".encode("latin-1"))
    Path("wide.txt").write_bytes("cafe".encode("utf-16-le"))
    status, _, error = run(*args.split())
    assert status and message in error and error.count("\n") == 1
    assert Path("train.txt").read_text() == TEXT + "\n"


def test_reproduce_correction(run):
    status, output, _ = run("reproduce", "correction", "--trials", 2)
    [row] = (line.split() for line in output.splitlines() if line.startswith("VLMM / PFA"))
    assert status == 0 and row[-1] == "26.8" and float(row[-3]) < 35
    assert output.count("CGR") == 4
