import gzip
from pathlib import Path

import numpy as np
import pytest
import slow

import markovbias as mb

ARPA = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.3
-0.7\t</s>
-0.4\tup\t-0.2
-0.5\tdown

\\2-grams:
-0.1\t<s> up
-0.15\tup down
-0.6\tup </s>

\\end\\
"""
LOG = "user,event,kind\n1,open,x\n2,open,y\n1,log in,x\n2,close,y\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.arpa"


def test_reading_arpa(path):
    path.write_text(ARPA)
    assert mb.read_arpa(path).log_probs("up down up up") / np.log(10) == pytest.approx([-0.1, -0.15, -0.4, -0.6, -0.6])
    assert mb.read_arpa(path, marks=False).log_probs("down x up") / np.log(10) == pytest.approx([-0.5, -2, -0.4])


@pytest.mark.parametrize("params", [{}, {"marks": True}, {"cutoff": 2}, {"max_depth": 0}, {"smoothing": "kneser-ney"}])
def test_arpa_keeps_the_scores(rng, params, path):
    texts = [slow.random_text(rng, 60, "a \n<") for _ in range(6)]
    model = mb.VLMM(alphabet="a \n<z", unit="char", **params).fit(texts[1:])
    mb.write_arpa(model, path)
    assert mb.read_arpa(path).log_probs(texts[0] + "za") == pytest.approx(model.log_probs(texts[0] + "za"), abs=1e-4)


def test_what_arpa_cannot_hold(path):
    for model, message in (
        (mb.VLMM(smoothing="laplace").fit("ab"), "laplace"),
        (mb.FPM().fit("ab"), "FPM"),
        (mb.VLMM(unit="token").fit(["log in", "out"]), "'log in'"),
        (mb.VLMM(unit="token").fit("a <s>"), "reserves"),
    ):
        with pytest.raises(ValueError, match=message):
            mb.write_arpa(model, path)
    assert not path.exists()


def test_damaged_arpa(path):
    for old, new, message in ("-0.15", "x", "line 14"), ("2=3", "2=4", "line 17"), ("\\end\\", "", "not a whole"):
        path.write_text(ARPA.replace(old, new))
        with pytest.raises(ValueError, match=message):
            mb.read_arpa(path)
    for old, new, message in (
        ("up down", "up up2", "missing"),
        ("up down", "up </s>", "twice"),
        ("up down", "x up", "context"),
    ):
        path.write_text(ARPA.replace(old, new))
        with pytest.raises(ValueError, match=message):
            mb.read_arpa(path)


def test_arpa_follows_the_definition_of_back_off(rng, path):
    """Pruning can leave an n-gram without its suffixes."""
    grams = {(word,): (-rng.random(), -rng.random()) for word in "abc"}
    for order in 2, 3, 4:
        longer = [(*gram, word) for gram in grams for word in "abc" if len(gram) == order - 1 and rng.random() < 0.6]
        grams |= {longer[i]: (-rng.random(), -rng.random() * (order < 4)) for i in rng.permutation(len(longer))}
    sections = [
        [f"{p:e}  {' '.join(gram)} {b}\r\n" for gram, (p, b) in grams.items() if len(gram) == n] for n in range(1, 5)
    ]
    header = "".join(f"ngram {n}={len(lines)}\n" for n, lines in enumerate(sections, 1))
    body = "".join(f"\\{n}-grams:\n{''.join(lines)}" for n, lines in enumerate(sections, 1))
    path.write_text(f"\ufeff\\data\\\n{header}{body}\\end\\")

    def log_p(gram):
        return grams[gram][0] if gram in grams else grams.get(gram[:-1], (0, 0))[1] + log_p(gram[1:])

    text = "".join(rng.choice(list("abc"), 200))
    expected = [log_p(tuple(text[max(t - 3, 0) : t + 1])) for t in range(len(text))]
    assert mb.read_arpa(path).log_probs(text) / np.log(10) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "saved",
    [
        LOG,
        "\ufeff" + LOG.replace("\n", "\r\n"),
        "Export of May\n\n" + LOG.replace(",", ";").replace("event", " Event") + ";;\n\n",
        LOG.replace(",", "\t").replace("log in", '"log in"'),
        LOG.replace(",", ", "),
    ],
)
def test_event_logs_as_people_save_them(saved, tmp_path):
    (path := tmp_path / "log.csv.gz").write_bytes(gzip.compress(saved.encode()))
    records = mb.read_sequences(path, column="event", group_by="user", label="kind")
    assert records == mb.Records(["1", "2"], [["open", "log in"], ["open", "close"]], "token", None, ["x", "y"])


@pytest.mark.parametrize(
    ("text", "message"),
    [(LOG + "3,,x\n", "line 6: the cell of event"), (LOG + "3,a,b,c\n", "line 6: expected 3"), ("a,b\n", "no header")],
)
def test_bad_event_logs(text, message, tmp_path):
    (path := tmp_path / "log.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        mb.read_sequences(path, column="event", group_by="user")


def test_fasta_and_fastq(tmp_path):
    for name, text, alphabet in (
        ("a.fa", "\ufeff>one é\r\nACGT\r\nnn\r\n\r\n>two\r\n", mb.DNA),
        ("a.fq", "@one x\nACGTnn\n+\nIIIIII\n@two\n\n+\n\n@three\nA\n+\nI\n", mb.DNA),
        ("a.fasta", ">one\nMKNNLE\n>two\n", mb.PROTEIN),
    ):
        (tmp_path / name).write_bytes(text.encode())
        records = mb.read_sequences(tmp_path / name)
        assert (records.names[:2], list(map(len, records.sequences[:2])), records.alphabet) == (
            ["one", "two"],
            [6, 0],
            alphabet,
        )


def test_commands(run):
    Path("at.fa").write_text(">chr\n" + "AATTATAT" * 40 + "GCGC" + "AATTATAT" * 10)
    Path("gc.fa").write_text(">chr\n" + "GGCCGCTC" * 50)
    Path("reads.fq").write_text("@r1\nGAGCGGCC\n+\nIIIIIIII\n@r2\nttatNata\n+\nIIIIIIII\n")
    Path("log.csv").write_text(LOG)
    for command in (
        "fit at.fa gc.fa --classes -o genomes.npz",
        "fit at.fa --select bic -o at.npz",
        "fit log.csv --column event --group-by user --label kind -o kinds.npz",
        "export at.npz -o at.arpa.gz",
        "export at.npz -o at.dot",
        "plot tree at.npz -o 1.png",
        "plot selection at.fa -o 2.png",
        "plot surprise at.fa -m at.npz --window 9 -o 3.png",
    ):
        assert run(*command.split())[::2] == (0, "")
    assert [line.split("\t")[1] for line in run("classify", "-m", "genomes.npz", "reads.fq")[1].splitlines()] == [
        "class",
        "gc",
        "at",
    ]
    assert "\n2\ty\t" in run("classify", "-m", "kinds.npz", "log.csv", "--column", "event", "--group-by", "user")[1]
    assert run("score", "-m", "at.npz", "at.fa", "--anomalies", 1, "--window", 4, "--bed")[1].startswith("chr\t32")
    assert run("score", "-m", "at.arpa.gz", "gc.fa", "--each")[1] == run("score", "-m", "at.npz", "gc.fa", "--each")[1]
    assert "\n  'A' (" in run("inspect", "at.npz", "--tree")[1]
