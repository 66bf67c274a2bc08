"""Edits as data, and what is done with decisions. tests/browser drives the review page itself."""

import json
import re
from pathlib import Path

import pytest
from PIL import Image
from test_collection import contents
from test_ocr_quality import CLEAN, NOISY
from test_page_formats import FIXED, LINES, TEXT, WRITERS, alto

import markovbias as mb
from markovbias.correction.decisions import Decision
from markovbias.decoding.chunks import CHUNK
from markovbias.ocr.changes import word_changes


@pytest.fixture
def pages(run):
    Path("in/sub").mkdir(parents=True)
    for write in WRITERS:
        Path("in/sub", write.__name__).write_text(write(LINES))
    Path("in/plain.txt").write_bytes(("\ufeff" + re.sub("(.{60,}?) ", "\\1\r\n", NOISY[0][:3000])).encode())
    Path("in/clean.txt").write_text(FIXED)


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def review_data(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', Path(path).read_text())[1])


def save_decisions(path, review, words):
    """As the page does, for the groups whose printed word is a key."""
    data = review_data(review)
    decisions = [
        {"file": data["pages"][page][0], "start": start, "left": left, "right": right, "before": group["before"]}
        | {"proposed": group["after"], "after": words[group["before"]], "readings": group["others"]}
        for group in data["groups"]
        if group["before"] in words
        for page, start, left, right, _ in group["places"]
    ]
    about = {"review": data["review"], "characters": data["characters"], "files": dict(data["pages"])}
    Path(path).write_text(json.dumps(data["header"] | about | {"decisions": decisions}))


@pytest.mark.parametrize("options", [[], ["--join-hyphens", "--normalize"]])
def test_a_folders_edits_through_apply_give_the_same_files(run, pages, options):
    run("correct", "in", "--output-dir", "direct", *options)
    run("correct", "in", "--format", "jsonl", "-o", "edits.jsonl", *options)
    assert run("apply", "in", "edits.jsonl", "--output-dir", "applied")[0] == 0
    assert contents("applied") == contents("direct") != contents("in")
    assert (
        run("correct", "in", "--output-dir", "direct", "--format", "jsonl", *options)[1]
        == Path("edits.jsonl").read_text()
    )


def test_a_row_says_where_and_what(run):
    Path("page.xml").write_text(alto(LINES))
    row = rows(run("correct", "page.xml", "--format", "jsonl")[1])[2]
    expected = {"file": "page.xml", "id": "w1_2", "box": [40, 20, 80, 40], "line": 2, "column": 6, "before": "b"}
    assert (
        row.items() >= (expected | {"word_before": "tbey", "word_after": "they", "left": f"{LINES[0]}\nand "}).items()
    )


def test_runners_up_and_words_that_were_left_alone_are_offered():
    result = mb.correct(NOISY[0] + " It was a wqzxlk day.", suggest=True)
    changes = list(word_changes(text := NOISY[0] + " It was a wqzxlk day.", result))
    assert result == mb.correct(text) and [edit for each in changes for edit in each.edits] == result.edits
    assert all(text[each.start : each.end] == each.before for each in changes)
    assert any(each.edits and each.runners_up for each in changes)
    assert any(each.before == each.after == "wqzxlk" for each in changes)


def test_a_long_stream_has_the_right_lines_and_can_be_applied(run):
    text = "1234567 890\n" * (CHUNK // 12 - 150) + re.sub("(.{60,}?) ", "\\1\n", NOISY[0])
    Path("long.txt").write_text(text)
    run("correct", "long.txt", "--format", "jsonl", "-o", "edits.jsonl")
    found, lines = rows(Path("edits.jsonl").read_text()), text.split("\n")
    assert found[0]["start"] < CHUNK < found[-1]["start"]
    assert all(lines[row["line"] - 1][row["column"] - 1 :].startswith(row["before"].split("\n")[0]) for row in found)
    assert run("apply", "long.txt", "edits.jsonl")[1] == run("correct", "long.txt")[1]


def test_only_accepted_edits_are_applied_and_only_to_the_same_file(run):
    Path("scan.txt").write_text(TEXT)
    first, second, _, last = rows(run("correct", "scan.txt", "--format", "jsonl")[1])
    Path("some.jsonl").write_text(
        "\r\n".join(map(json.dumps, [last, second | {"accepted": False}, first])), "utf-8-sig"
    )
    assert run("apply", "scan.txt", "some.jsonl")[1] == TEXT.replace("tbe h", "the h").replace("rnor", "mor")
    Path("scan.txt").write_text(TEXT + " More.")
    status, _, error = run("apply", "scan.txt", "some.jsonl", "-o", "out.txt")
    assert status and "has changed" in error and not Path("out.txt").exists()


def test_decisions_override_the_edits_and_teach(run, pages):
    run("review", "in", "-o", "review.html", "--edits", "edits.jsonl")
    save_decisions("anna.json", "review.html", {"carne": "carne", "tbey": "they"})
    save_decisions("ben.json", "review.html", {"rnorning": "mourn ing", "tbey": "they"})
    reviewed = FIXED.replace("came", "carne").replace("morning", "mourn ing")
    run("apply", "in", "edits.jsonl", "anna.json", "ben.json", "--output-dir", "out")
    assert {mb.Page(path).text for path in Path("out/sub").iterdir()} == {reviewed}
    assert "kept sub/alto" in run("correct", "in", "--output-dir", "out")[2]
    Path("anna.json").write_text(json.dumps(json.loads(Path("anna.json").read_text()), sort_keys=True, indent=2))
    run("apply", "in", "anna.json", "--output-dir", "out")
    assert mb.Page("out/sub/alto").text == TEXT.replace("tbey", "they")

    assert run("learn-errors", "--decisions", "anna.json", "ben.json", "-o", "errors.npz")[0] == 0
    channel = mb.load("errors.npz")
    assert mb.correct(TEXT, channel).corrected == reviewed
    assert mb.correct("It was the rnorning, and he carne.", channel).corrected == "It was the mourn ing, and he carne."
    assert "rnorning" in mb.correct(TEXT, channel, words=["rnorning"]).corrected
    run("review", "in", "-o", "again.html", "--channel", "errors.npz")
    offered = (
        (group["before"], word)
        for group in review_data("again.html")["groups"]
        for word in [group["after"], *dict(group["others"])]
    )
    assert ("carne", "came") not in offered

    Path("noisy.txt").write_text(NOISY[1])
    Path("clean.txt").write_text(CLEAN[1])
    run("learn-errors", "--decisions", "anna.json", "--noisy", "noisy.txt", "--clean", "clean.txt", "-o", "both.npz")
    assert "characters of en" in repr(both := mb.load("both.npz")) and "carne" in mb.correct(TEXT, both).corrected


def test_a_word_can_be_deleted(run):
    Path("scan.txt").write_text(TEXT)
    run("review", "scan.txt", "-o", "review.html")
    save_decisions("decisions.json", "review.html", {"tbey": ""})
    assert run("apply", "scan.txt", "decisions.json")[1] == TEXT.replace("tbey ", "")


def test_copies_of_a_page_teach_nothing_more():
    page = NOISY[0][:2000]
    once, thrice = (mb.Corrector().adapted_to(pages) for pages in ([page], [page, page, page + "\n"]))
    assert once.correct(page).corrected == thrice.correct(page).corrected


def test_one_scan_is_not_taken_for_every_page(run, pages):
    Image.new("L", (500, 40)).save("alto.png")
    error = run("review", "in", "--images", "alto.png", "-o", "review.html")[2]
    assert "no pictures for sub/hocr:" in error and "no pictures for sub/alto:" not in error


def test_a_word_comes_back_as_it_was_typed():
    decisions = [Decision("said the ", "perfon", " to him", "person", "perſon"), Decision("by ", "M ", ".", "M", "M ")]
    channel = mb.Channel.from_decisions(decisions, 1000)
    assert mb.correct("He was the perfon who came.", channel).corrected == "He was the perſon who came."


def test_decisions_shift_the_confidence_in_their_kind_of_change():
    def confidence(word, others):
        decisions = [Decision("It was ", b, " there.", a, word(b, a), [(a, 0.7)]) for b, a in others]
        channel = mb.Channel.from_decisions(decisions, 10**6)
        [edit] = mb.correct("They lived in the hovse.", channel, min_confidence=0, suggest=True).edits or [None]
        return edit.confidence if edit else 0

    others = [("yovng", "young"), ("rovnd", "round"), ("fovnd", "found"), ("mvch", "much"), ("jvst", "just")]
    plain = mb.correct("They lived in the hovse.").edits[0].confidence
    assert confidence(lambda before, _: before, others) < plain < confidence(lambda _, after: after, others)


def test_bad_decisions_are_refused_with_nothing_written(run, pages):
    run("review", "in", "-o", "review.html")
    save_decisions("good.json", "review.html", {"carne": "came"})
    save_decisions("rival.json", "review.html", {"carne": "carne"})
    good = Path("good.json").read_text()
    bad = {
        "whole file": good[:-40],
        "is empty": "",
        "damaged": good.replace('"start": ', '"start": "", "x": '),
        "later version": good.replace('"version": 1', '"version": 2'),
        "decisions": '{"name": "other", "version": 1}',
        "conflict": Path("rival.json").read_text(),
        "another version": re.sub(r'"[0-9a-f]{32}"', '"0"', good),
    }
    for message, content in bad.items():
        Path("bad.json").write_text(content)
        for command in ["apply", "in", "--output-dir", "out"], ["learn-errors", "-o", "out", "--decisions"]:
            status, _, error = run(*command, "good.json", "bad.json")
            assert status == 1 and message in error and "bad.json" in error and not Path("out").exists()
    Path("in/sub/tsv").rename("in/tsv")
    assert "has no such page" in run("apply", "in", "good.json", "--output-dir", "out")[2] and not Path("out").exists()


def test_the_summary_lists_changes_to_whole_words(run):
    Path("in").mkdir()
    Path("in/a.txt").write_text(f"{TEXT} Tbe end.")
    assert re.search(
        r"(?s)with a capital:\n +1  'Tbe' -> 'The'\n.*'rnorning' -> 'morning'",
        run("correct", "in", "--output-dir", "out")[1],
    )


def test_a_pdf_is_told_how_to_get_its_text_out(run):
    Path("in").mkdir()
    Path("in/book.pdf").write_bytes(b"%PDF-1.7\n")
    assert (
        "pdftotext" in run("correct", "in/book.pdf")[2] and "pdftotext" in run("review", "in", "-o", "review.html")[2]
    )
