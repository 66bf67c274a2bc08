"""The one door for files: formats are told by their content."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_formats import ARPA
from test_pages import ALTO, HOCR

import markovbias as mb
from markovbias.formats import sources

FASTA = ">one sample\nACGTTGCAAC\nGGTTAACC\n>two\nTTGACA\n"
FASTQ = "@one\nACGTTGCAAC\n+\nIIIIIIIII@\n@two\nTTGACA\n+\n@IIIII\n"


def command(*args, given=b"", **options):
    return subprocess.run([sys.executable, "-m", "markovbias", *args], input=given, capture_output=True, **options)


def read(content, name="file", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return mb.read_sequences(name, **options)


@pytest.fixture(autouse=True)
def in_a_folder(run):
    pass


@pytest.mark.parametrize(("content", "usual"), [(FASTA, "a.fa"), (FASTQ, "a.fq")])
def test_neither_a_name_nor_packing_matters(content, usual):
    expected, data = read(content, usual), content.encode()
    for name, packed in (
        ("a.txt", data),
        ("a.fsa", data),
        ("a", gzip.compress(data)),
        ("a.gz", data),
        ("a.fa", bz2.compress(data)),
    ):
        assert read(packed, name) == expected
    assert command("fit", "-o", "piped.npz", given=gzip.compress(data)).returncode == 0
    assert mb.load("piped.npz").score("ACG") == mb.VLMM(alphabet=mb.DNA).fit(expected.sequences).score("ACG")


@pytest.mark.parametrize("page", [ALTO, HOCR], ids=["alto", "hocr"])
def test_pages_through_a_pipe_or_gzip(run, page):
    Path("page.xml").write_text(page)
    Path("page.xml.gz").write_bytes(gzip.compress(page.encode()))
    expected = run("correct", "page.xml")[1].encode()
    assert run("correct", "page.xml.gz", "-o", "out.xml.gz")[0] == run("fit", "page.xml.gz", "-o", "m.npz.gz")[0] == 0
    assert (
        command("correct", given=page.encode()).stdout == gzip.decompress(Path("out.xml.gz").read_bytes()) == expected
    )
    assert "<" not in mb.load("m.npz.gz").alphabet_.symbols and gzip.decompress(Path("m.npz.gz").read_bytes())
    assert run("correct", "page.xml", "--input-format", "text")[1].startswith(page[:150])


@pytest.mark.parametrize(
    "prose",
    [
        "> Shall we meet at noon?\nYes, that suits me.\n",
        "> Hello\nThanks\n",
        "@anna see you\nsoon\n+1 from me\nbye for now\n",
        "<b>Bold</b> words",
        "Well, then\nso, we went\nhome, at last\nand, slept\n",
        "%PDF is how such a file starts",
    ],
)
def test_prose_that_starts_like_a_format_is_prose(prose):
    assert read(prose).sequences == [prose.rstrip("\n")]


def docx():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("word/document.xml", "")
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7\n\xe2\xe3", "PDF document; extract its text"),
        (b"\x89PNG\r\n\x1a\n\0\0", "PNG image; run an OCR engine"),
        (docx(), "Word document"),
        (b"# STOCKHOLM 1.0\nseq1 ACGU\n//\n", "Stockholm"),
        (b'<?xml version="1.0"?>\n<log xes.version="1.0"><trace/></log>', "XES"),
        (b"level\tpage_num\tblock_num\tpar_num\ttext\n1\t1\t0\t0\t\n", "header of Tesseract's TSV"),
        (ARPA.encode(), "ARPA"),
    ],
)
def test_a_known_format_is_named_and_refused(run, content, message):
    Path("input.txt").write_bytes(content)
    for arguments in ["fit", "input.txt", "-o", "m.npz"], ["correct", "input.txt"]:
        status, _, error = run(*arguments)
        assert status and message in error


def test_the_input_format_wins(run):
    assert read(FASTA, "a.fa", format="text").sequences == [FASTA.strip()]
    with pytest.raises(ValueError, match="is a table"):
        read("user,event\n1,open\n1,close\n2,open\n")
    assert run("fit", "file", "--input-format", "text", "-o", "m.npz")[0] == 0


@pytest.mark.parametrize(
    "residues", ["ACGTTGCA" * 5 + "x" * 24, "...." * 20 + "ACGUUGCA", "N" * 5000 + "ACGT", "ACGRYKMTTA"]
)
def test_masked_and_padded_dna_is_dna(run, residues):
    assert read(f">a\n{residues}\n").alphabet is mb.DNA
    assert run("fit", "file", "-o", "m.npz")[0] == run("fit", "file", "--alphabet", "protein", "-o", "p.npz")[0] == 0
    assert (mb.load("m.npz").alphabet_, mb.load("p.npz").alphabet_) == (mb.DNA, mb.PROTEIN)


@pytest.mark.parametrize("chunk", [7, 2**18])
def test_comments_and_empty_reads_wherever_the_file_is_cut(monkeypatch, chunk):
    monkeypatch.setattr(sources, "_CHUNK", chunk)
    assert read(f";made today\n{FASTA}".replace("\nGG", "\n;a remark\nGG")) == read(FASTA)
    for tail in "", "\n", "\n\n", "\n\n\n\n":
        assert read(f"{FASTQ}@empty\n\n+\n\n{FASTQ}@last\n\n+{tail}").sequences == [*read(FASTQ).sequences, ""] * 2
    with pytest.raises(ValueError, match="line 11"):
        read(f"{FASTQ}@bad\nACGT\nIIII\n@next\n")


def test_quotes_in_tsv():
    tokens = ["He", "said", '"', "go", "home", '"', "."]
    assert read("token\tn\n" + "".join(f"{token}\t1\n" for token in tokens), column="token").sequences == [tokens]
    assert read('event\tquery\nfind\t"new york" inns\nclick\tx\n', column="query").sequences == [
        ['"new york" inns', "x"]
    ]
    awkward = ['say "hi"', "two\nlines", "a\tb", '"']
    assert read(pd.DataFrame({"n": 1, "event": awkward}).to_csv(sep="\t"), column="event").sequences == [awkward]
    as_r_writes = '"n"\t"event"\n"1"\t5\t"say \\"hi\\""\n"2"\t6\t"go"\n'
    assert read(as_r_writes, column="event").sequences == [['say "hi"', "go"]]


def test_short_rows_and_long_cells():
    with pytest.raises(ValueError, match="line 2: expected 3 cells, not 2"):
        read("event,a,b\nopen,1\nclose,1,2\n", column="event")
    assert read(f"event,note\nopen,{'x' * 200_000}\nclose,y\n", column="event").sequences == [["open", "close"]]


@pytest.mark.parametrize(
    "form",
    [
        "2025-03-{day:02}T09:0{n}:00Z",
        "{day}/3/2025 9:0{n}",
        "3/{day}/2025 1:0{n} PM",
        "17409{day}00{n}",
        "{day} Mar 2025 09:0{n}",
    ],
)
def test_a_log_that_runs_against_its_times(form):
    rows = [f"c{day},{event},{form.format(day=day, n=n)}\n" for day in (12, 13, 14) for n, event in enumerate("wxyz")]
    options = {"column": "event", "group_by": "case"}
    assert read("case,event,timestamp\n" + "".join(rows), **options).sequences == [list("wxyz")] * 3
    for disordered in rows[::-1], np.random.default_rng(0).permutation(rows):
        log = "case,event,timestamp\n" + "".join(disordered)
        with pytest.raises(ValueError, match=r"against the column timestamp.*--order-by.*--keep-order"):
            read(log, **options)
        assert read(log, order_by="timestamp", **options).sequences == [list("wxyz")] * 3
        assert read(log, keep_order=True, **options).sequences != [list("wxyz")] * 3


def test_times_that_say_nothing_of_the_order():
    durations = "".join(f"e,{time}\n" for time in np.random.default_rng(0).integers(500, size=40))
    assert read(f"event,response_time\n{durations}", column="event").sequences == [["e"] * 40]
    log = "event,due,at\na,2025-05-09,2025-01-01\nb,2025-05-02,2025-01-02\n"
    assert read(log, column="event").sequences == [["a", "b"]]
    for cells, message in (("01/02/2024", "02/01/2024"), "day or the month"), (("1", "soon"), "'soon'"):
        with pytest.raises(ValueError, match=message):
            read("event,at\na,{}\nb,{}\n".format(*cells), column="event", order_by="at")


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("[09/Oct/2023:13:55:36 +0000]", "[10/Oct/2023:01:02:03 +0000]"),
        ("31DEC2023", "02JAN2024"),
        ("2024年2月9日", "2024年10月1日"),
        ("2024-01-01 10:00:00.000000101", "2024-01-01 10:00:00.000000102"),
        ("13.02.2024 9.05", "13.02.2024 10.15"),
    ],
)
def test_times_as_tools_write_them(earlier, later):
    assert read(f"event,at\nb,{later}\na,{earlier}\n", column="event", order_by="at").sequences == [["a", "b"]]


def test_times_that_may_run_over_midnight_are_refused():
    with pytest.raises(ValueError, match="left out"):
        read("event,at\na,23:58\nb,23:59\nc,00:01\n", column="event", order_by="at")


def test_a_gap_does_not_hide_a_column_of_times():
    rows = "".join(f"e{day},2024-01-{day:02}\n" for day in range(28, 0, -1))
    with pytest.raises(ValueError, match="order"):
        read(f"event,at\nfirst,NA\n{rows}", column="event")


@pytest.mark.parametrize(
    "table",
    [
        "user,event\n1,a\nuser,event\n1,b\n",
        "| user | event |\n|---|---|\n| 1 | a |\n| 1 | b |\n",
        '"user" "event"\n1 "a"\n1 "b"\n',
    ],
    ids=["joined", "markdown", "R"],
)
def test_tables_as_people_save_them(table):
    assert read(table, column="event").sequences == [["a", "b"]]


def test_sequence_files_that_were_joined_pasted_or_packed_twice():
    for odd, usual in (
        (f"\ufeff{FASTA}\ufeff{FASTA}", FASTA * 2),
        (FASTA.replace("\nACG", "\n  1 ACG").replace("\nGGT", "\n 11 GGT"), FASTA),
        (f"{FASTQ}\n{FASTQ}", FASTQ * 2),
        (gzip.compress(gzip.compress(FASTA.encode())), FASTA),
    ):
        assert read(odd).sequences == read(usual).sequences


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('{"text": "one"}\n{"text": "two"}\n', "JSON"),
        (">P1;CRAB\nAlpha crystallin\nMDITIHNPLIRRPLFSWLAP*\n", "PIR"),
        ("2 10\none       ACGTACGTAC\ntwo       ACGTACGTTC\n", "PHYLIP"),
        (">hairpin\nGGGAAACCC\n(((...)))\n", "dot-bracket"),
    ],
)
def test_formats_that_could_pass_for_text_or_fasta(content, name):
    with pytest.raises(ValueError, match=name):
        read(content)


@pytest.mark.parametrize(("suffix", "unpack"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_an_output_is_packed_as_its_name_says(run, suffix, unpack):
    Path("in.txt").write_text("the rnodern tirne")
    run("correct", "in.txt", "-o", f"out.{suffix}")
    assert unpack.decompress(Path(f"out.{suffix}").read_bytes()) == b"the modern time"


def test_a_lost_ligature_is_no_sign_of_another_encoding(run):
    Path("in.txt").write_text("It was the \0rst o\0cer of the ship.")
    assert run("correct", "in.txt")[1] == "It was the first officer of the ship."


def test_arpa_as_other_toolkits_write_it(run):
    Path("plain").write_text(ARPA)
    preamble = "Beginning of data mark: \\data\\\nngram 1=nr  # of 1-grams\n\nend of data mark: \\end\\\n\n"
    for content in ARPA.replace("<unk>", "<UNK>").replace("s>", "S>"), preamble + ARPA:
        Path("other.lm").write_text(content)
        assert mb.read_arpa("other.lm").fingerprint() == mb.read_arpa("plain").fingerprint()
        assert run("inspect", "other.lm")[0] == 0
    Path("other.arpa").write_text(f"iARPA\n\n{ARPA}")
    with pytest.raises(ValueError, match="compile-lm"):
        mb.read_arpa("other.arpa")


def test_files_of_one_name_are_different_classes(run):
    for folder in "en", "fr":
        Path(folder).mkdir()
        Path(folder, "train.txt").write_text(folder * 9)
    run("fit", "en/train.txt", "fr/train.txt", "--classes", "-o", "m.npz")
    assert mb.load("m.npz").classes_.tolist() == ["en", "fr"]


def test_every_pair_is_learned_from(run):
    for name, text in ("n1", "tbe cat sat"), ("c1", "the cat sat"), ("n2", "a d#g ran"), ("c2", "a dog ran"):
        Path(name).write_text(f"{text} " * 5)
    assert (
        run(*["learn-errors", "--noisy", "n1", "--clean", "c1", "--noisy", "n2", "--clean", "c2", "-o", "e.npz"])[0]
        == 0
    )
    assert {("h", "b"), ("o", "#")} <= {rule[:2] for rule in mb.load("e.npz").rules()}
    assert "need as many" in run(*["learn-errors", "--noisy", "n1", "n2", "--clean", "c1", "-o", "e.npz"])[2]


def test_rule_tables_padded_or_beside_another_encoding(run):
    expected = mb.Channel.from_rules([("m", "rn", 0.05), (" ", "", 0.01)]).rules()
    for table in (
        'clean | noisy | probability\nm     | rn    | 0.05\n" "   |       | 0.01\n',
        'clean,noisy,probability\nm, rn, 0.05\n" ", , 0.01',
    ):
        Path("rules.csv").write_text(table)
        assert mb.read_rules("rules.csv").rules() == expected
    Path("rules16.csv").write_text(table, "utf-16")
    Path("scan.txt").write_text("the rnodern tirne", "utf-16")
    for rules in "rules.csv", "rules16.csv":
        assert run("correct", "scan.txt", "--encoding", "utf-16", "--channel", rules, "-o", "out.txt")[0] == 0
        assert Path("out.txt").read_text("utf-16") == "the modern time"


def test_standard_output_is_appended_to():
    Path("log").write_text("earlier\n")
    Path("t.txt").write_text("is the hovse sold?")
    with Path("log").open("a") as log:
        subprocess.run([sys.executable, "-m", "markovbias", "correct", "t.txt", "-o", "/dev/stdout"], stdout=log)
    assert Path("log").read_text() == "earlier\nis the house sold?"


def test_no_input_is_overwritten(run):
    Path("t.txt").write_text("abcab" * 9)
    run("fit", "t.txt", "--model", "fpm", "-o", "m.png")
    for arguments in "plot states t.txt -m m.png -o m.png", "plot contexts t.txt --test m.png -o m.png":
        assert "also an input" in run(*arguments.split())[2]
    assert mb.load("m.png").n_contexts_


@pytest.mark.parametrize("name", ["my scan.txt", "sub/my scan.txt", 'caf\udce9 "1".txt'])
@pytest.mark.parametrize("tool", ["patch -p0 -i", "git apply"])
def test_a_diff_applies(run, name, tool):
    lines = ["It was late.\n"] * 30
    lines[0] = lines[4] = lines[20] = "He came into tbe hovse.\n"
    Path("sub").mkdir()
    Path(name).write_text(text := "".join(lines) + "Is the hovse sold?")
    run("correct", name, "--format", "diff", "-o", "changes.diff")
    subprocess.run(
        [*tool.split(), "changes.diff"],
        check=True,
        env=os.environ | {"GIT_CEILING_DIRECTORIES": str(Path.cwd().parent)},
    )
    assert Path(name).read_text() == mb.correct(text).corrected != text


def test_names_stay_text(run):
    Path("=cmd.fa").write_text(">=SUM(A1)\nACGTACGT\n>\x1b[2Jred\nACGTACGT\n")
    Path("\x1b[31m.fa").write_text(">-1\nGGGGCCCC\n")
    run("fit", "=cmd.fa", "\x1b[31m.fa", "--classes", "-o", "classes.npz"), run("fit", "=cmd.fa", "-o", "m.npz")
    rows = [
        line.split("\t")[:2] for line in run("classify", "-m", "classes.npz", "=cmd.fa", "\x1b[31m.fa")[1].splitlines()
    ]
    assert rows[1:] == [["'=SUM(A1)", "'=cmd"], ["\\x1b[2Jred", "'=cmd"], ["-1", "\\x1b[31m"]]
    for arguments in ["--each"], ["--anomalies", 2], ["--anomalies", 2, "--bed"], ["missing\x1b[2J"]:
        shown = "".join(run("score", "=cmd.fa", *arguments, "-m", "m.npz")[1:])
        assert "\x1b" not in shown and "\\x1b" in shown and "\n=" not in f"\n{shown}"
    assert "\x1b" not in run("inspect", "classes.npz")[1]


def test_classifying_holds_only_a_few_reads_at_a_time():
    classifier = mb.SequenceClassifier(mb.VLMM(0, n_jobs=1)).fit(["ab"] * 300, range(300))
    n_taken = []

    def blocks():
        while True:
            n_taken.append(2000)
            yield ["ab"] * 2000

    classes, probabilities = next(classifier.predict_stream(blocks()))
    assert sum(n_taken) == 2000 > len(classes) and probabilities[0] == pytest.approx(1 / 300)


def test_input_that_could_take_very_long():
    word = "".join(np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), 500_000))
    assert mb.correct(word).corrected[200:-200] == word[200:-200]
    with pytest.raises(ValueError, match="not well-formed"):
        mb.Page("page.xml", data=b"<alto>" + b"<!--" * 500_000)
