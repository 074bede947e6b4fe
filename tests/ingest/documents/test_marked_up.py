import time

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from morelli.errors import InputError
from morelli.ingest import Credit, read_document


@pytest.fixture
def read(write):
    def read(name, content):
        return "\n".join(p.text for p in read_document(Credit(write(name, content)))[1])

    return read


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<style>/* a */ @media print{span.c2, .c9{vertical-align:super}}"
            ".c3{text-decoration:line-through}.c3 span{color:red}</style>"
            "<p>In 1642<span class=c2>3</span> it <span class='c1 c3'>never</span> sold.",
            "In 1642[3] it sold.",
        ),
        (
            "<p>In 1642<a href='#_ftn1'><span class=MsoFootnoteReference>"
            "<![if !supportFootnotes]><span>[1]</span><![endif]></span></a> it sold.",
            "In 1642[1] it sold.",
        ),
        ("<p>For 10<a role=doc-noteref href=notes.html>4</a> marks.", "For 10[4] marks."),
        ("<p>For 10<a href='#x'><sup>4</sup></a> marks.", "For 10[4] marks."),
        ("Hals<span style='position:relative;top:-.5em'>b</span>", "Hals[b]"),
        ("See figure <a href='#f3'>3</a>.", "See figure 3."),
        ("<ol><li id=fn1><p>A letter. <a href='#r1'>↩</a></ol>", "A letter."),
        (
            "<span class=frac>24<span class=sr-only>+</span><span class=num>1</span>⁄"
            "<span class=den>2</span></span> in",
            "24 1/2 in",
        ),
        ("<math><msup><mn>10</mn><mn>23</mn></msup></math>", "10^23"),
        ("<p>Kept.<del><p>Gone.</del><p style='text-decoration:line-through'>Gone.", "Kept."),
        ("<table><tr><td>1642<td>3<tr><td>a<td>b</table>", "1642 3\na b"),
        ("<head><title>T</title><body><nav>Home</nav><p>Kept.<footer>Ours</footer>", "Kept."),
    ],
)
def test_a_web_page_reads_as_it_shows(read, html, text):
    assert read("a.html", html) == text


def test_html_nested_beyond_the_limit_is_refused_but_omitted_end_tags_are_no_nesting(read):
    with pytest.raises(InputError, match="MORELLI_MAX_HTML_NESTING"):
        read("a.html", "<div>" * 100_000)
    page = "<p><b>Word." * 1100 + "<ul>" + "<li>Word." * 1100 + "</ul><table>"
    assert read("a.html", page + "<tr><td>Word." * 1100).count("Word.") == 3300


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("In 1642[^1] it sold.\n\n[^1]: A letter.", "In 1642[1] it sold.\n[1] A letter."),
        ("By Hals[^who][^1].\n\n[^who]: Or not.", "By Hals[2][1].\n[2] Or not."),
        ("In 1642^[A letter.] it sold.", "In 1642[1] it sold.\n[1] A letter."),
        ("1642^3^, 1643<sup>4</sup>, 1644[5](#fn5), 1645⁶", "1642[3], 1643[4], 1644[5], 1645[6]"),
        ("19^th^ H~2~O 10^23 ~5 or ~6", "19th H2O 10^23 ~5 or ~6"),
        ("It was ~~surely\nall~~ his <del>own</del>.", "It was his."),
        ("Type `~~a~~ <del>b</del>` now.", "Type `~~a~~ <del>b</del>` now."),
    ],
)
def test_markdown_reads_as_it_shows(read, markdown, text):
    assert read("a.md", markdown) == text


@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_a_long_run_of_one_character_in_a_document_is_read_quickly(read, name):
    started = time.process_time()
    for character in " #\n~^`[<-{":
        read(name, f"Text.\n\n# a{character * 20_000}b\n\nText.")
    assert time.process_time() - started < 3


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word(*runs):
    document = docx.Document()
    document.styles.add_style("High", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    document.styles.add_style("Call", WD_STYLE_TYPE.CHARACTER).base_style = document.styles["High"]
    document.styles.add_style("Cut", WD_STYLE_TYPE.CHARACTER).font.strike = True
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{''.join(runs)}</w:p>"))
    return document


@pytest.mark.slow
@pytest.mark.parametrize(
    "properties",
    ['<w:vertAlign w:val="superscript"/>', '<w:rStyle w:val="Call"/>', '<w:position w:val="6"/>'],
)
def test_raised_runs_in_word_stay_apart(read, properties):
    runs = run("In 1642"), run("1", properties), run("3", properties), run(", its 19")
    document = word(*runs, run("th", properties), run(" year."))
    assert read("a.docx", document) == "In 1642[13], its 19th year."


@pytest.mark.slow
@pytest.mark.parametrize(
    "gone",
    [
        run("surely ", "<w:strike/>"),
        run("surely ", "<w:dstrike/>"),
        run("surely ", "<w:vanish/>"),
        run("surely ", '<w:rStyle w:val="Cut"/>'),
        "<w:del><w:r><w:delText>surely </w:delText></w:r></w:del>",
        f"<w:moveFrom>{run('surely ')}</w:moveFrom>",
    ],
)
def test_what_word_strikes_hides_or_deletes_is_left_out(read, gone):
    kept = run("his.", '<w:rStyle w:val="Cut"/><w:strike w:val="0"/>')
    document = word(run("It was "), gone, f"<w:ins>{run('perhaps ')}</w:ins>", kept)
    assert read("a.docx", document) == "It was perhaps his."


def test_a_footnote_in_word_is_marked_and_read(read):
    mark = '<w:r><w:rPr><w:rStyle w:val="Call"/></w:rPr><w:footnoteReference w:id="7"/></w:r>'
    document = word(run("It cost 10"), mark, run(" guilders."))
    notes = (
        f'<w:footnotes {nsdecls("w")}><w:footnote w:id="7"><w:p>{run("A letter says so.")}'
        f"{run(' Not so.', '<w:dstrike/>')}</w:p></w:footnote></w:footnotes>"
    )
    name, package = PackURI("/word/footnotes.xml"), document.part.package
    part = Part(name, CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert read("a.docx", document) == "It cost 10[1] guilders.\n[1] A letter says so."
