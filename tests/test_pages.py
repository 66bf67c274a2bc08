import json
from pathlib import Path

import pytest
from lxml import etree

import markovbias as mb

ALTO = """<?xml version="1.0" encoding="UTF-8"?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><!-- a &shy; note --><Layout><Page ID="p"><TextBlock ID="b">
<TextLine ID="l1">
 <String ID="a" HPOS="0" VPOS="2" WIDTH="30" HEIGHT="9" CONTENT="Tbe" CC="090" WC="0.4"><Glyph CONTENT="T"/></String>
 <SP/>
 <String ID="a_1" HPOS="40" VPOS="1" WIDTH="80" HEIGHT="9" CONTENT="oldmill" WC="0.5"/><SP/>
 <String ID="c" HPOS="130" VPOS="1" WIDTH="30" HEIGHT="9" CONTENT="was" WC="0.99"/><SP/>
 <String ID="d" CONTENT="cer" SUBS_TYPE="HypPart1" SUBS_CONTENT="certainlv"/><HYP CONTENT="-"/>
</TextLine>
<TextLine ID="l2">
 <String ID="e" CONTENT="tainlv" SUBS_TYPE="HypPart2" SUBS_CONTENT="certainlv"/><SP/>
 <String ID="f" HPOS="70" VPOS="21" WIDTH="20" HEIGHT="9" CONTENT="b"/><SP/>
 <String ID="g" HPOS="95" VPOS="20" WIDTH="20" HEIGHT="8" CONTENT="urnt"/><SP/>
 <String ID="h" CONTENT="dovvn"/>
</TextLine></TextBlock></Page></Layout></alto>"""
HOCR = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN"
 "http://www.w3.org/TR/xhtml1/DTD/xhtml1-transitional.dtd">
<html xmlns="http://www.w3.org/1999/xhtml"><head><title>caf&eacute;</title></head><body><p class="ocr_par">
<span class="ocr_line"><span class="ocrx_word" id="a" title="bbox 0 2 30 11; x_confs 1 2 3; x_wconf 40"
 ><b>Tbe</b></span>
 <span class="ocrx_word" id="b" title="bbox 40 1 120 10">oldmill</span> <span class="ocrx_word">was</span>
 <span class="ocrx_word">cer</span>&shy;</span>
<span class="ocr_line"><span class="ocrx_word">tainlv</span> <span class="ocrx_word" title="bbox 70 21 90 30">b</span>
 <span class="ocrx_word" title="bbox 95 20 115 28">urnt</span> <span class="ocrx_word">dovvn</span></span>
</p></body></html>"""
READ, FIXED = "Tbe oldmill was cer\u00ad\ntainlv b urnt dovvn", "The old mill was cer\u00ad\ntainly burnt down"
REPAIRED = FIXED.replace("old mill", "oldmill")  # the corrector leaves what may be a name


def edited(path, markup, replacements):
    path.write_text(markup)
    page = mb.Page(path)
    assert page.text == READ
    page.apply(mb.Edit(at := READ.index(old), at + len(old), old, new, 1) for old, new in replacements)
    page.save(path)
    return etree.parse(path, etree.XMLParser(recover=True)), mb.Page(path).text


REPAIRS = [("be", "he"), ("dm", "d m"), ("lv", "ly"), ("b u", "bu"), ("vv", "w")]


def test_alto(tmp_path):
    tree, text = edited(tmp_path / "page.xml", ALTO, REPAIRS)
    words = {each.get("CONTENT"): each for each in tree.iter("{*}String")}
    assert text == FIXED
    boxes = {
        word: [words[word].get(name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")]
        for word in ("old", "mill", "burnt")
    }
    assert boxes == {"old": ["40", "1", "30", "9"], "mill": ["80", "1", "40", "9"], "burnt": ["70", "20", "45", "10"]}
    assert len({each.get("ID") for each in words.values()}) == 8
    assert words["cer"].get("SUBS_CONTENT") == words["tainly"].get("SUBS_CONTENT") == "certainly"
    assert [[child.text for child in words[word]] for word in ("The", "burnt", "was")] == [["Tbe"], ["b urnt"], []]
    assert "CC" not in words["The"].attrib and words["The"].get("WC") == "0.4"
    assert [etree.QName(each).localname for each in words["old"].getparent()] == ["String", "SP"] * 4 + [
        "String",
        "HYP",
    ]


def test_hocr(tmp_path):
    tree, text = edited(tmp_path / "page.hocr", HOCR, REPAIRS)
    words = {"".join(each.itertext()): each for each in tree.xpath("//*[@class='ocrx_word']")}
    assert text == FIXED and "XHTML 1.0" in tree.docinfo.doctype
    titles = [words[word].get("title") for word in ("The", "old", "mill", "burnt")]
    assert titles == ["bbox 0 2 30 11; x_wconf 40", "bbox 40 1 70 10", "bbox 80 1 120 10", "bbox 70 20 115 30"]
    assert words["The"][0].text == "The" and words["old"].get("id") != words["mill"].get("id")


@pytest.mark.parametrize(("name", "markup"), [("page.xml", ALTO), ("page.hocr", HOCR)], ids=["alto", "hocr"])
def test_edits_at_the_edges(tmp_path, name, markup):
    path = tmp_path / name
    assert edited(path, markup, [("\u00ad\n", "")])[1] == READ
    assert edited(path, markup, [("r\u00ad\nt", "m\u00ad\n")])[1] == READ.replace("r\u00ad\nt", "m\u00ad\n")
    assert edited(path, markup, [(" was", "")])[1] == READ.replace(" was", "")
    assert edited(path, markup, [("s c", "sc")])[1] == READ.replace("s c", "sc")
    assert edited(path, markup, [("ce", "c e")])[1] == READ.replace("ce", "c e")
    path.write_text(markup)
    assert mb.Page(path).correct(mb.Corrector(mb.english())).corrected == REPAIRED


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        (ALTO[:-9], "not well-formed"),
        ("<mets/>", "a METS file"),
        ("<html><p>hello</p></html>", "no hOCR"),
        ('<!DOCTYPE alto [<!ENTITY x "y">]><alto><String CONTENT="&x;"/></alto>', "entities of its own"),
    ],
    ids=["broken", "foreign", "html", "entity"],
)
def test_bad_pages(tmp_path, markup, message):
    (path := tmp_path / "page.xml").write_text(markup)
    with pytest.raises(ValueError, match=message):
        mb.Page(path)


def test_a_collection(run):
    Path("in/1").mkdir(parents=True)
    pages = {
        "1/a.xml": ALTO,
        "b.hocr": HOCR,
        "<i>c.txt": "tbe hovse <script>\r\n",
        "empty.xml": "<alto/>",
        "bad.xml": "<a",
    }
    for name, content in pages.items():
        Path("in", name).write_bytes(content.encode())
    status, summary, error = run("correct", "in", "--output-dir", "out")
    assert status and "bad.xml is not well-formed" in error
    assert summary.startswith("4 pages") and "2  'vv' -> 'w'" in summary
    as_text = mb.Corrector().adapted_to([READ, READ, pages["<i>c.txt"]]).correct(READ).corrected
    assert mb.Page("out/1/a.xml").text == mb.Page("out/b.hocr").text == as_text != READ
    assert Path("out/<i>c.txt").read_bytes() == b"the house <script>\r\n"
    assert all(Path("in", name).read_bytes() == content.encode() for name, content in pages.items())

    Path("in/bad.xml").unlink()
    journal, finished = Path("out/.markovbias-journal.jsonl"), Path("out/1/a.xml").stat().st_mtime_ns
    journal.write_text(journal.read_text()[:-20])  # as if stopped while writing
    Path("out/b.hocr").unlink()
    status, report, _ = run("correct", "in", "--output-dir", "out", "--format", "html")
    assert status == 0 and report.count("<details>") == 4 and "<script" not in report and "<i>" not in report
    assert Path("out/b.hocr").exists() and Path("out/1/a.xml").stat().st_mtime_ns == finished
    assert run("correct", "in", "--output-dir", "out", "--min-confidence", 1)[1].startswith("4 pages corrected, with 0")

    assert "inside one another" in run("correct", "in", "--output-dir", "in/fixed")[2]
    assert "--output-dir" in run("correct", "in")[2]


def test_commands_take_pages(run):
    Path("page.xml").write_text(ALTO)
    Path("true.txt").write_text("The oldmill was certainly burnt down")
    run("correct", "page.xml", "-o", "fixed.xml")
    assert "100.0%" in run("evaluate", "--noisy", "page.xml", "--clean", "true.txt", "--corrected", "fixed.xml")[1]
    assert json.loads(run("correct", "page.xml", "--format", "jsonl")[1].splitlines()[0])["after"] == "h"
    run("learn-errors", "--noisy", "page.xml", "--clean", "true.txt", "-o", "errors.npz")
    assert ("w", "vv") in [rule[:2] for rule in mb.load("errors.npz").rules()]
