from pathlib import Path

import numpy as np
import pytest

import markovbias as mb
from markovbias import plot
from markovbias.plot.canvas import new_figure


def test_dna_corners():
    assert mb.chaos_game("GNc").tolist() == [[0.75, 0.75], [0.25, 0.75]]
    assert mb.frequency_matrix("AACCCGGGGT", 1).tolist() == [[2, 1], [3, 4]]


@pytest.mark.parametrize(
    ("alphabet", "symbols", "side"), [("dna", "ACGT", 2), ("protein", "ACNWY", 5), ("xyz", "xyz", 2)]
)
def test_the_matrix_is_the_histogram_of_the_points(rng, alphabet, symbols, side):
    text = "".join(rng.choice(list(symbols), 500))
    points = mb.chaos_game(text, alphabet)[2:].astype(np.float64)
    words = np.array([mb.chaos_game(text[at : at + 3], alphabet)[-1] for at in range(498)])
    assert abs(points - words).max() <= 0.5001 / side**3
    histogram = np.histogram2d(words[:, 1], words[:, 0], side**3, [(0, 1), (0, 1)])[0]
    assert np.array_equal(mb.frequency_matrix(text, 3, alphabet), histogram)


def test_real_dna_spellings():
    expected = mb.frequency_matrix("ACGT", 3) + mb.frequency_matrix("GGA", 3)
    assert np.array_equal(mb.frequency_matrix(b"ac\r\ngUNnGGa\n", 3), expected)
    with pytest.raises(ValueError, match="'é' at position 2"):
        mb.frequency_matrix("ACé", 2)
    with pytest.raises(ValueError, match="at most 14"):
        mb.frequency_matrix("ACGT", 15)


def test_polygon_regions_touch_but_do_not_overlap():
    first, second = (mb.chaos_game([code], range(6), layout="polygon")[0] for code in (0, 1))
    assert np.linalg.norm(first) == pytest.approx(np.linalg.norm(first - second)) == pytest.approx(2 / 3)


def test_symbolize():
    assert mb.symbolize([-2, 0, 0.5, 9], [1, 0]).tolist() == [0, 1, 1, 2]
    assert np.bincount(mb.symbolize(np.arange(90.0), quantiles=3)).tolist() == [30, 30, 30]
    assert mb.symbolize([1, 2, 3, 4], quantiles=[0.5]).tolist() == [0, 0, 1, 1]
    with pytest.raises(ValueError, match="position 1"):
        mb.symbolize([1, np.nan], [0])


def test_labels_stay_text(tmp_path):
    figure, tokens = new_figure(3, 3), ["$\\x$", "_b"] * 20
    ax = plot.state_space(mb.NPM(2, unit="token", random_state=0).fit(tokens), tokens, ax=figure.subplots())
    figure.savefig(tmp_path / "drawn.png")
    assert len(ax.texts) == 2


def test_commands(run):
    Path("genes.fa").write_text(">one\nACGTNacgt\n>two\n" + "GATTACA" * 30 + "\n")
    Path("text.txt").write_text("the cat sat on the mat " * 30)
    for command in (
        "fit text.txt --model npm --contexts 30 --units 3 --seed 0 -o npm.npz",
        "fit text.txt --model fpm --vertices one-hot --memory 5 -o fpm.npz",
        "plot chaos-game genes.fa -o 1.png",
        "plot chaos-game genes.fa -k 3 -o 2.png",
        "plot states text.txt -m fpm.npz --suffix-length 2 -o 3.png",
        "plot contexts text.txt --test text.txt --sizes 1 5 -o 4.png",
        "reproduce prediction --max-contexts 1 -o .",
    ):
        assert run(*command.split())[::2] == (0, "")
    assert [file.read_bytes()[:4] for file in Path().glob("*.png")] == [b"\x89PNG"] * 8
    assert Path("figures6and7.csv").read_text().startswith("contexts,VLMM,NPM5,NPM27,FPM5,FPM27\n1,0.84")
    assert "dominant suffix" in run("inspect", "npm.npz")[1]
    assert "--units is not for --model fpm" in run("fit", "text.txt", "--model", "fpm", "--units", 3, "-o", "x")[2]
    Path("noisy.txt").write_text("the cat sct on the mat")
    for options in [], ["--automaton"], ["--search", "viterbi"]:
        assert run("correct", "noisy.txt", "-m", "npm.npz", "--noise", 0.1, *options)[1] == "the cat sat on the mat"
