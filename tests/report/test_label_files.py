import io
from dataclasses import replace

import docx
import pytest
from markdown_it import MarkdownIt

from morelli.answering import CheckedClaim
from morelli.answering.evidence import Evidence
from morelli.answering.results import Citation, Tombstone
from morelli.errors import UsageError
from morelli.report import LabelText, label_file

MARKUP = "1. <b>x</b> & ![a](b.png) *y* {{ 7 * 7 }}"
BOOK = Evidence("passage", "book.pdf", "Mills pump water.", page=4, id="E1")


def claim(text, *, problem=None):
    return CheckedClaim(
        id=1,
        claim=text,
        accepted=problem is None,
        verdict="not found" if problem else "borne out",
        support="unsupported" if problem else "verified",
        basis="source",
        citations=(Citation("E1", "Mills pump water."),),
        evidence=(BOOK,),
        problem=problem,
    )


def label(*claims, title="Dunes"):
    stone = Tombstone(maker="Jan Smit", title=title, date="1650", medium="Oil", accession="7")
    return LabelText.checked(stone, claims)


def test_word_has_the_label_first_and_its_sources_apart():
    edited = label(claim("Mills pump water."), claim("Mills fly.", problem="E1 says otherwise"))
    document = docx.Document(io.BytesIO(label_file([edited], "a.docx")))
    assert [(p.style.name, p.text) for p in document.paragraphs] == [
        ("Label Maker", "Jan Smit"),
        ("Label Title", "Dunes, 1650"),
        ("Label Details", "Oil"),
        ("Label Details", "7"),
        ("Label Text", "Mills pump water. Mills fly."),
        ("Heading 1", "Sources"),
        ("Heading 2", "Dunes"),
        ("Source Sentence", "Mills pump water."),
        ("Source Place", "book.pdf, page 4, word for word."),
        ("Source Sentence", "Mills fly."),
        ("Source Place", "Not borne out: E1 says otherwise."),
    ]


def test_paragraphs_italics_and_the_mark_of_a_draft_reach_every_format():
    text = "See <i>Dunes</i>.\n\nMills pump water."
    labels = [replace(label(), marked=text, status="draft", author="Ann")]
    word = docx.Document(io.BytesIO(label_file(labels, "a.docx")))
    assert [[(run.text, run.italic) for run in p.runs] for p in word.paragraphs[4:7]] == [
        [("Draft by Ann, not yet approved.", None)],
        [("See ", None), ("Dunes", True), (".", None)],
        [("Mills pump water.", None)],
    ]
    rendered = MarkdownIt().render(label_file(labels, "a.md").decode()).replace("em>", "i>")
    for page in (label_file(labels, "a.html").decode(), rendered):
        for paragraph in (*text.split("\n\n"), "Draft by Ann, not yet approved."):
            assert f">{paragraph}</p>" in page
    assert b"Draft" not in label_file([replace(labels[0], status="approved")], "a.html")


def test_the_words_at_fault_and_a_sentence_with_no_claim_are_said_to_be_so():
    wrong = replace(claim("Mills fly.", problem="E1 says otherwise"), at_fault=("fly",))
    remark = replace(claim("Look!"), verdict="no claim", support="unchecked", citations=())
    first, second = label(wrong, remark).sentences
    assert first.remarks[0] == "Not borne out: E1 says otherwise. At fault: “fly”."
    assert second.remarks == ("No claim: it states nothing that a source could settle.",)


def test_text_stays_text_in_every_format():
    labels = [label(claim(MARKUP), title=f"{MARKUP}\x07")]
    word = docx.Document(io.BytesIO(label_file(labels, "a.docx")))
    assert word.paragraphs[4].text == MARKUP
    escaped = "1. &lt;b&gt;x&lt;/b&gt; &amp; ![a](b.png) *y* {{ 7 * 7 }}"
    rendered = MarkdownIt().render(label_file(labels, "a.md").decode())
    for page in (label_file(labels, "a.HTML").decode(), rendered):
        assert f">{escaped}</p>" in page
        assert "<b>" not in page
        assert "<img" not in page


def test_another_suffix_is_refused():
    with pytest.raises(UsageError, match=r"\.md, \.docx or \.html"):
        label_file([], "a.pdf")
