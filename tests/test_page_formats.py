"""Pages are judged by the programs that read them next."""

import re
from pathlib import Path

import html5lib
import pytest
from lxml import etree

import markovbias as mb

LINES = ["He was in tbe house when the doctor carne,", "and tbey spent the whole rnorning together."]
TEXT = "\n".join(LINES)
FIXED = "He was in the house when the doctor came,\nand they spent the whole morning together."
XHTML = '<?xml version="1.0"?>\n<html xmlns="http://www.w3.org/1999/xhtml">'
TSV_HEADER = "level page_num block_num par_num line_num word_num left top width height conf text".replace(" ", "\t")


def each_word(lines, write_line, write_word, between=""):
    """Every character is 10 wide, and every line 20 high."""

    def words(y, line):
        found = enumerate(re.finditer(r"\S+", line), 1)
        return between.join(write_word(word[0], f"w{y}_{n}", 10 * word.start(), 20 * y) for n, word in found)

    return "".join(write_line(words(y, line), line, y) for y, line in enumerate(lines))


def in_alto(body, version=4, head=""):
    description = "<Description><MeasurementUnit>pixel</MeasurementUnit></Description>"
    layout = f'<Layout><Page WIDTH="500"><PrintSpace>{body}</PrintSpace></Page></Layout>'
    return f'<alto xmlns="http://www.loc.gov/standards/alto/ns-v{version}#">{description}{head}{layout}</alto>'


def alto(lines):
    def word(text, name, x, y):
        return f'<String ID="{name}" HPOS="{x}" VPOS="{y}" WIDTH="{10 * len(text)}" HEIGHT="20" CONTENT="{text}"/>'

    return in_alto(
        f"<TextBlock>{each_word(lines, lambda words, *_: f'<TextLine>{words}</TextLine>', word, '<SP/>')}</TextBlock>"
    )


def alto_by_line(lines):
    strings = "".join(f'<TextLine><String CONTENT="{line}"/></TextLine>' for line in lines)
    return in_alto(f"<TextBlock>{strings}</TextBlock>")


def in_hocr(body, start=XHTML):
    return f'{start}<head><title></title></head><body><div class="ocr_page"><p class="ocr_par">{body}</p></div></body></html>'


def hocr(lines, start=XHTML, spell=str):
    def word(text, name, x, y):
        return f'<span class="ocrx_word" id="{name}" title="bbox {x} {y} {x + 10 * len(text)} {y + 20}">{spell(text)}</span>'

    return in_hocr(each_word(lines, lambda words, *_: f'<span class="ocr_line">{words}</span>\n', word, " "), start)


def hocr_by_character(lines):
    return hocr(lines, spell=lambda text: "".join(f'\n <span class="ocrx_cinfo">{char}</span>' for char in text) + "\n")


def hocr_as_html(lines):
    return hocr(lines, "<!DOCTYPE html><html>").replace("<title>", '<meta charset="utf-8"><title>')


def hocr_by_line(lines):
    return in_hocr("".join(f'<span class="ocr_line">{line}</span><br/>\n' for line in lines))


def reading(text):
    return f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"


def in_page(body, year=2019):
    metadata = "<Metadata><Creator/><Created>2020-01-01T00:00:00</Created><LastChange>2020-01-01T00:00:00</LastChange></Metadata>"
    space = f"http://schema.primaresearch.org/PAGE/gts/pagecontent/{year}-07-15"
    return f'<PcGts xmlns="{space}">{metadata}<Page imageFilename="scan.png" imageWidth="500">{body}</Page></PcGts>'


def page(lines, year=2019, has_words=True):
    def word(text, name, x, y):
        glyphs = "".join(f'<Glyph id="{name}g{n}">{reading(char)}</Glyph>' for n, char in enumerate(text))
        outline = f'<Coords points="{x},{y} {x + 10 * len(text)},{y} {x + 10 * len(text)},{y + 20}"/>'
        return f'<Word id="{name}">{outline}{glyphs}{reading(text)}</Word>' * has_words

    body = each_word(lines, lambda words, line, y: f'<TextLine id="l{y}">{words}{reading(line)}</TextLine>', word)
    return in_page(f'<TextRegion id="r">{body}{reading("\n".join(lines))}</TextRegion>', year)


def page_by_line(lines):
    return page(lines, 2013, has_words=False)


def page_by_region(lines):
    return in_page(f'<TextRegion id="r">{reading("\n".join(lines))}</TextRegion>')


def tsv(lines):
    def word(text, name, x, y):
        return (
            "\t".join(map(str, [5, 1, 1, 1, y // 20 + 1, name.split("_")[1], x, y, 10 * len(text), 20, 90, text]))
            + "\n"
        )

    return f"{TSV_HEADER}\n" + each_word(lines, lambda words, *_: words, word)


WRITERS = [
    alto,
    alto_by_line,
    hocr,
    hocr_by_character,
    hocr_as_html,
    hocr_by_line,
    page,
    page_by_line,
    page_by_region,
    tsv,
]


def opened(content):
    return mb.Page("page", data=content.encode() if isinstance(content, str) else content)


def edited(content, *replacements):
    own = opened(content)
    own.apply(mb.Edit(at := own.text.index(old), at + len(old), old, new, 1) for old, new in replacements)
    return own.to_bytes()


def tree(content, *replacements):
    return etree.fromstring(edited(content, *replacements))


def in_a_browser(data):
    lines = (each for each in html5lib.parse(data).iter() if each.get("class") == "ocr_line")
    return "\n".join(" ".join("".join(line.itertext()).split()) for line in lines)


def as_kraken_reads(root):
    return "\n".join("".join(each.get("CONTENT", " ") for each in line) for line in root.iter("{*}TextLine"))


def assert_consistent(root):
    """OCR-D's rule, with the reading of the lowest index."""

    def text(element):
        readings = sorted(element.findall("{*}TextEquiv"), key=lambda each: int(each.get("index", 0)))
        return readings[0].findtext("{*}Unicode")

    for whole, part, joint in ("TextRegion", "TextLine", "\n"), ("TextLine", "Word", " "), ("Word", "Glyph", ""):
        for element in root.iter("{*}" + whole):
            parts = element.findall("{*}" + part)
            assert not parts or joint.join(map(text, parts)) == text(element)


def random_edits(text, rng):
    """Letters changed, added and lost, joins, splits, and whole words removed."""
    edits = []
    for at in range(rng.integers(1, 4), len(text) - 3, 4):
        is_inside = text[at - 1 : at + 2].isalpha()
        choices = [(0, "x"), (0, " "), (1, "éy"), (1, "")] if is_inside else [(1, ""), (1, "-")] * (text[at] == " ")
        if choices and rng.random() < 0.6:
            length, after = choices[rng.integers(len(choices))]
            edits.append(mb.Edit(at, at + length, text[at : at + length], after, 1))
    return edits


@pytest.mark.parametrize("write", WRITERS)
def test_every_format_gets_the_same_repairs_and_is_untouched_without_them(write):
    own = opened(write(LINES))
    assert own.text == TEXT and own.correct(mb.Corrector()).edits == mb.correct(TEXT).edits
    assert opened(own.to_bytes()).text == FIXED
    assert (b"markovbias" in own.to_bytes() and mb.__version__.encode() in own.to_bytes()) == (write is not tsv)
    assert edited(write(LINES)) == write(LINES).encode()


@pytest.mark.parametrize("write", WRITERS)
def test_random_edits_are_read_back_by_us_and_by_others(write, rng):
    own = opened(write(LINES))
    edits = random_edits(TEXT, rng)
    expected, result = mb.apply_edits(TEXT, edits), own.apply(edits)
    data = own.to_bytes()
    assert (result.corrected, result.edits, opened(data).text) == (expected, edits, expected)
    names = re.findall(rb'(?i)\bid="(.*?)"', data)
    assert len(set(names)) == len(names)
    if write in (alto, alto_by_line):
        assert as_kraken_reads(etree.fromstring(data)) == expected
    elif write is hocr_by_character:
        words = etree.fromstring(data).xpath("//*[@class = 'ocrx_word']")
        assert ["".join(char.text for char in word) for word in words] == expected.split()
    elif own.format == "hocr":
        assert in_a_browser(data) == expected
    elif own.format == "page":
        assert_consistent(etree.fromstring(data))


@pytest.mark.parametrize("write", WRITERS)
def test_the_result_is_what_the_page_reads_as(write):
    for old, new, expected in (
        ("was", "", "He in"),
        ("He", "", "was in"),
        ("was", "w  s ", "He w s in"),
        ("was", "\0", "He was"),
    ):
        own, at = opened(write(LINES)), TEXT.index(old)
        result = own.apply([mb.Edit(at, at + len(old), old, new, 1)])
        assert result.corrected == opened(own.to_bytes()).text == mb.apply_edits(TEXT, result.edits)
        assert result.corrected.startswith(expected)
    assert opened(edited(write(LINES), (LINES[1], ""))).text == TEXT


@pytest.mark.parametrize("write", [alto, hocr, page, tsv])
def test_a_words_place(write):
    place = opened(write(LINES)).place(at := TEXT.index("tbey"), at + 4)
    assert (place.id, place.box) == ("1.1.1.2.2" if write is tsv else "w1_2", (40, 20, 80, 40))


def test_markup_inside_a_word_stays():
    content = hocr(LINES).replace(">tbey", ">tbey<sup>a</sup>").replace(">rnorning", "><em>rnor</em>ning")
    (own := opened(content)).correct(mb.Corrector())
    assert b">they<sup>a</sup>" in own.to_bytes() and b"><em>mor</em>ning" in own.to_bytes()
    assert edited(content, ("tbey", "tb ey")).count(b"<sup>") == 1


def test_only_the_chosen_alternative_is_text():
    choices = '<ins><span class="ocrx_word">hello</span></ins><del><span class="ocrx_word">hallo</span></del>'
    assert opened(in_hocr(f'<span class="ocr_line"><span class="alternatives">{choices}</span></span>')).text == "hello"


def test_krakens_data_is_used_or_dropped():
    word = '<span class="ocrx_word" title="bbox 0 0 60 9; x_confs 0.5 1; poly 0 0 60 0 60 9">ofthe</span>'
    content = in_hocr(f'<span class="ocr_line" title="bbox 0 0 60 9; x_bboxes 0 0 1 1">{word}</span>')
    assert set(opened(content).confidences) == {0.75}
    assert tree(content, ("ft", "f t")).xpath("//@title") == ["bbox 0 0 60 9", "bbox 0 0 20 9", "bbox 30 0 60 9"]


def test_hocr_may_hold_many_pages():
    first = hocr(LINES)
    body = first[first.index("<div") : first.index("</body>")]
    own = opened(first.replace(body, body + body.replace('id="w', 'id="v')))
    assert own.correct(mb.Corrector()).corrected == mb.correct(f"{TEXT}\n\n{TEXT}").corrected != own.text
    assert own.place(len(TEXT) + 2, len(TEXT) + 4).sheet.number == 1


def test_a_line_stays_one_string():
    assert len(list(tree(alto_by_line(["ofthe", "a b"]), ("ft", "f t")).iter("{*}String"))) == 2


def broken(first, second, whole):
    head = f'<String CONTENT="a"/><SP/><String CONTENT="{first}" SUBS_TYPE="HypPart1" SUBS_CONTENT="{whole}"/><HYP CONTENT="-"/>'
    tail = f'<String CONTENT="{second}" SUBS_TYPE="HypPart2" SUBS_CONTENT="{whole}"/><SP/><String CONTENT="fact"/>'
    return in_alto(f"<TextBlock><TextLine>{head}</TextLine>{f'<TextLine>{tail}</TextLine>' * bool(second)}</TextBlock>")


def test_the_whole_of_a_broken_word_follows_its_parts():
    assert tree(broken("well", "knovvn", "well-knovvn"), ("vv", "w")).xpath("//@SUBS_CONTENT") == ["well-known"] * 2
    assert tree(broken("cornmit", "", "cornmittee"), ("rn", "m")).xpath("//@SUBS_CONTENT") == ["committee"]
    assert tree(broken("in", "i", "ini"), ("i fact", "fact")).xpath("//@SUBS_TYPE") == ["HypPart1", "HypPart2"]


def test_spaces_and_references_hold():
    strings = '<String ID="s1" CONTENT="T"/><String ID="s2" CONTENT="he"/><SP/><String CONTENT="house"/>'
    order = '<ReadingOrder><OrderedGroup ID="g"><ElementRef ID="r" REF="s2"/></OrderedGroup></ReadingOrder>'
    root = tree(in_alto(f"<TextBlock><TextLine>{strings}</TextLine></TextBlock>", head=order), ("T h", "Th"))
    assert as_kraken_reads(root) == "The house" and root.xpath("//@REF") == ["s1"]
    related = page(LINES).replace("<TextRegion", '<Relations><RegionRef regionRef="w0_2"/></Relations><TextRegion')
    assert tree(related, ("He w", "Hew")).xpath("//@regionRef") == ["w0_1"]


@pytest.mark.parametrize(
    ("block", "word", "starts"),
    [("", "ofth", [0, 0, 30, 0]), ("", "שלום", [30, 0, 0, 0]), ('ROTATION="90"', "ofth", [0, 30, 0, 0])],
)
def test_a_split_follows_the_direction_of_writing(block, word, starts):
    string = f'<String CONTENT="{word}" HPOS="0" VPOS="0" WIDTH="50" HEIGHT="50"/>'
    root = tree(
        in_alto(f"<TextBlock {block}><TextLine>{string}</TextLine></TextBlock>"), (word, f"{word[:2]} {word[2:]}")
    )
    assert [int(each.get(name)) for each in root.iter("{*}String") for name in ("HPOS", "VPOS")] == starts


def test_verified_lines_are_left_alone():
    content = alto(LINES).replace("<TextLine>", '<TextLine CS="true">', 1)
    assert opened(content).correct(mb.Corrector()).corrected.split("\n") == [LINES[0], FIXED.split("\n")[1]]


@pytest.mark.parametrize("encoding", ["UTF-16BE", "UTF-16LE", "UTF-16", "ISO-8859-1"])
def test_a_page_keeps_its_encoding(encoding):
    data = edited(f'<?xml version="1.0" encoding="{encoding}"?>{alto(["café tbe"])}'.encode(encoding), ("tbe", "tłe"))
    assert etree.fromstring(data).xpath("//@CONTENT") == ["café", "tłe"] and data.decode(encoding).strip().endswith(
        "</alto>"
    )


def test_page_xml_is_read_in_its_reading_order_and_keeps_the_engines_reading():
    regions = "".join(f'<TextRegion id="{name}">{reading(name)}</TextRegion>' for name in "abc")
    refs = '<RegionRefIndexed index="10" regionRef="a"/><RegionRefIndexed index="9" regionRef="c"/>'
    assert opened(
        in_page(f"<ReadingOrder><OrderedGroup>{refs}</OrderedGroup></ReadingOrder>{regions}")
    ).text.split() == [*"cab"]
    word = tree(page(LINES), ("tbe", "the")).find(".//*[@id='w0_4']")
    assert [(each.get("index"), each[0].text) for each in word.findall("{*}TextEquiv")] == [("1", "the"), ("2", "tbe")]
    assert len(tree(page(LINES, 2013), ("tbe", "the")).find(".//*[@id='w0_4']").findall("{*}TextEquiv")) == 1


def test_characters_go_to_the_boxes_that_they_came_from():
    chars = tree(hocr_by_character(["concem"]), ("m", "rn")).xpath("//*[@class = 'ocrx_cinfo']/text()")
    assert chars == [*"conce", "rn"]
    content = re.sub(r'g(\d)">', lambda m: f'{m[0]}<Coords points="{m[1]}0,0 {m[1]}9,9"/>', page(["ofthe"]))
    boxes = tree(content, ("ft", "f t")).xpath("//*[local-name() = 'Word']/*/@points")
    assert boxes == ["0,0 19,0 19,9 0,9", "20,0 49,0 49,9 20,9"]


def test_a_table_that_was_saved_again_is_refused():
    for content in tsv(LINES).replace("\t", ","), f"My page\n{tsv(LINES)}", tsv(LINES).upper():
        with pytest.raises(ValueError, match="header of Tesseract's TSV"):
            opened(content)


def test_transkribus_tags_stay_on_their_words():
    content = page_by_line(["tlie rnan Smith"]).replace('id="l0"', 'id="l0" custom="person {offset:10; length:5;}"')
    assert tree(content, ("tlie", "the"), ("rn", "m")).xpath("//@custom") == ["person {offset:8; length:5;}"]


def test_words_that_differ_from_their_line_only_in_spaces_follow_it():
    root = tree(page(["tbe end ."]).replace("end .<", "end.<"), ("tbe", "the"))
    assert [word.findtext("{*}TextEquiv/{*}Unicode") for word in root.iter("{*}Word")] == ["the", "end", "."]


def test_a_page_with_no_text_is_reported(run):
    Path("in").mkdir()
    Path("in/blank.hocr").write_text(in_hocr(""))
    assert "no text was found" in run("correct", "in/blank.hocr")[2]
    assert "No text was found in:\n  blank.hocr" in run("correct", "in", "--output-dir", "out")[1]


def test_a_broken_word_is_no_error_however_its_truth_is_written(run):
    Path("page.xml").write_text(broken("govern", "ment", "government"))
    for truth in "a govern-\nment fact", "a government fact":
        Path("true.txt").write_text(truth)
        assert re.search(r"CER +0\.000% +0\.000%", run("evaluate", "--noisy", "page.xml", "--clean", "true.txt")[1])


def test_folders_are_paired_by_name(run):
    for folder, names, write in (
        ("ocr", ["a.xml", "b.page.xml", "c.xml"], page),
        ("gt", ["a.gt.txt", "b.txt"], lambda _: FIXED),
    ):
        Path(folder).mkdir()
        for name in names:
            Path(folder, name).write_text(write(LINES))
    report = run("evaluate", "--noisy", "ocr", "--clean", "gt")[1]
    assert re.findall(r"(?m)^(\w) +[\d.]+% +0\.000%", report) == ["a", "b"] and "100.0%" in report
    assert run("learn-errors", "--noisy", "ocr", "--clean", "gt", "-o", "errors.npz")[0] == 0
    assert run("fit", "ocr", "-o", "model.npz")[0] == 0 and mb.load("model.npz").predict_next("doctor car") == "n"
    Path("gt/d.txt").write_text(FIXED)
    assert "no page to match gt/d.txt" in run("evaluate", "--noisy", "ocr", "--clean", "gt")[2]


def test_one_group_of_a_workspace_is_corrected_into_a_new_one(run):
    groups = pointers = ""
    for name in "GT", "OCR":
        Path("ws", name).mkdir(parents=True)
        Path("ws", name, f"{name}_1.xml").write_text(page(LINES).replace("<PcGts", f'<PcGts pcGtsId="{name}_1"'))
        groups += (
            f'<fileGrp USE="{name}"><file ID="{name}_1"><FLocat xlink:href="{name}/{name}_1.xml"/></file></fileGrp>'
        )
        pointers += f'<fptr FILEID="{name}_1"/>'
    spaces = 'xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink"'
    mets = Path("ws/mets.xml")
    mets.write_text(
        f"<mets {spaces}><metsHdr/><fileSec>{groups}</fileSec><structMap><div>{pointers}</div></structMap></mets>"
    )
    assert "--file-group: GT, OCR" in run("correct", "ws", "--output-dir", "out")[2]
    assert "already has a group GT" in run("correct", "ws", "--file-group", "OCR", "--output-group", "GT")[2]
    assert run("correct", "ws", "--file-group", "OCR", "--output-group", "COR")[0] == 0
    first = mets.read_bytes()
    assert run("correct", mets, "--file-group", "OCR", "--output-group", "COR")[0] == 0 and mets.read_bytes() == first
    assert etree.parse(mets).xpath("//@FILEID") == ["GT_1", "OCR_1", "COR_0001"] and b'"COR/COR_1.xml"' in first
    assert [mb.Page(f"ws/{name}/{name}_1.xml").text for name in ("GT", "OCR", "COR")] == [TEXT, TEXT, FIXED]
    assert 'pcGtsId="COR_0001"' in Path("ws/COR/COR_1.xml").read_text()
    assert run("evaluate", "--noisy", "ws/OCR", "--clean", "ws/COR")[0] == 0
