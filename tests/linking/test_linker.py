"""Which paragraphs are linked to which works."""

import docx
import pytest

from morelli.fields.document_dates import document_date

MINUTES = """\
Museum Committee, 14 March 1967

1. The purchase of 1967.2 was approved, and the Curator was thanked for raising the money for it.

Mr Dunphy asked whether it was true that an American had offered more than the Committee had.

2. The stove smokes.

3. 1923.1 is to be cleaned.
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "works"),
    [
        ("We relined 1967.2 last year.", {"1967.2"}),
        ("NG12 was lent, and so was 1923.1a.", {"NG 12", "1923.1"}),
        ("See inv. no. 897 for this.", {"897"}),
        ("Robert's Landscape was glazed.", {"1650"}),
        ("Landscape (897) was glazed.", {"897"}),
        ("3 May 1990\n\nWe lent Portrait of a Woman in Black.", {"1923.1"}),
        ("3 May 1990\n\nI am told that the Tavrier is back, and we hung it.", {"1967.2"}),
        ("In 1650 some 897 ships passed.", set()),
        ("It weighs 1967.2 kg, cost £1923.1, and was loan 1961/8.", set()),
        ("Landscape was a lowly genre. Many painted the Virgin and Child.", set()),
        ("3 May 1990\n\nWe saw the Virgin and Child by Raphael.", set()),
        ("3 May 1990\n\nWe saw Raphael's Virgin and Child.", set()),
        ("3 May 1990\n\nWe saw the Banner of the Union by Jasper Johns.", set()),
        ("3 May 1990\n\nThe Gallery's Virgin and Child is dry.", {"NG 12"}),
        ("3 May 1990\n\nWe hung the Gallery's Virgin and Child.", {"NG 12"}),
        ("See item no. 897, ticket ID 897 and the inventory (1650).", set()),
        ("Object ID 897 was moved.", {"897"}),
        ("The van cost 1923.1 dollars.", set()),
    ],
)
def test_a_paragraph_needs_evidence_that_fits_one_work(add, text, works):
    assert add("a.txt", text)[-1] == works


def test_each_entry_has_its_own_work_though_they_share_a_passage(add, collection):
    assert add("a.txt", MINUTES) == [set(), {"1967.2"}, {"1967.2"}, set(), {"1923.1"}]
    (passage,) = collection.passages.of_document("a.txt")
    assert (passage.works, passage.date) == (("1967.2", "1923.1"), "1967-03-14")
    assert passage.text_on("1923.1").split("\n")[1:] == [
        "2. The stove smokes.",
        "3. 1923.1 is to be cleaned.",
    ]


def test_a_number_that_no_work_has_ends_the_matter_before_it(add):
    rows = "Torn: 1967.2\n\nBadly.\n\nLost: 1967.2.7\n\nSadly.\n\nDry: 1923.1"
    assert add("a.txt", rows) == [{"1967.2"}, {"1967.2"}, set(), set(), {"1923.1"}]


def test_each_row_of_a_table_in_word_has_its_own_work(add, collection):
    survey = docx.Document()
    table = survey.add_table(0, 3)
    rows = [("Torn", "1967.2", "4 May 1990"), ("Dented", "", "Bucket"), ("Dry", "1923.1", "")]
    for row in rows * 3:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    assert add("a.docx", survey) == [{"1967.2"}, set(), {"1923.1"}] * 3
    assert collection.documents["a.docx"].date == ""


def test_a_row_without_marks_or_an_email_on_another_subject_has_no_work(add):
    rows = "Torn 1967.2\nFire bucket\nWet 1923.1\nBench\nDry 1961.8"
    assert add("a.txt", rows) == [{"1967.2"}, set(), {"1923.1"}, set(), {"1961.8"}]
    thread = "Subject: Glass\n1967.2 is done.\nSubject: RE: Glass\nGood.\nSubject: Cars\nNo room."
    assert add("b.txt", thread + "\n1923.1 is next.")[3:6] == [{"1967.2"}, set(), set()]


def test_a_long_dated_text_is_a_report_only_if_a_title_heads_it(add, collection):
    lecture = "4 May 1990" + "\n\nMany have painted the Virgin and Child." * 700
    assert add("b.txt", lecture)[-1] == set()
    report = "Portrait of a Woman in Black\n\n4 May 1990" + "\n\nThe varnish was thinned." * 1200
    assert add("a.txt", report)[-1] == {"1923.1"}
    assert collection.documents["a.txt"].date == "1990-05-04"


def test_a_heading_or_a_file_name_holds_throughout(add):
    assert add("a.md", "# Report\n\nObject: 1967.2\n\n## Later\n\nDry.") == [{"1967.2"}] * 2
    assert add("b.md", "# S\n\n## 1967.2\n\nWet.\n\n## 1923.1\n\nDry.") == [{"1967.2"}, {"1923.1"}]
    assert (add("897.txt", "Torn."), add("1650.txt", "A hard year.")) == ([{"897"}], [set()])


def test_an_article_on_a_work_that_is_not_held_is_about_another(add, collection):
    said = "Virgin and Child is an oil painting by {}. It is small."
    assert add("Virgin and Child (Dolci).txt", said.format("Carlo Dolci")) == [{"NG 12"}]
    assert add("Virgin and Child.txt", said.format("Hans Memling")) == [set()]
    assert collection.passages.of_document("Virgin and Child.txt")[0].is_particular


@pytest.mark.parametrize("step", [1, -1])
def test_a_name_that_one_file_gives_links_the_others_in_any_order(add, collection, step):
    files = [
        ("a.txt", "Aukett's No. 4 is 1923.1."),
        ("b.txt", "Catalogue, 1934\n\nNo. 4. THE ABBESS. A lady in black, on panel."),
        ("c.txt", "2 May 1940\n\nWe have moved the Abbess to the cellar."),
    ]
    for name, text in files[::step]:
        add(name, text)
    assert collection.links.names_of("1923.1") == ["No. 4", "The Abbess"]
    assert [(x.document.source, x.reason) for x in collection.links.of_item("1923.1")] == [
        ("b.txt", "its other name “ABBESS”"),
        ("c.txt", "its other name “Abbess”"),
        ("a.txt", "its number 1923.1"),
    ]
    assert collection.links.named_in("Who moved the Abbess and 1967.2?") == ["1923.1", "1967.2"]


def test_what_else_is_named_beside_a_work_is_not_its_name(add, collection):
    add("a.txt", "1967.2 shows a tree called the Pilgrim. The staff call it the Sheep Run.")
    add("b.txt", "1967.2 came. The donor, nicknamed Old Tom, was thanked.")
    add("c.txt", 'The lecture on 1967.2 was titled "Rivers of England".')
    assert collection.links.names_of("1967.2") == ["Sheep Run"]


@pytest.mark.parametrize(
    ("file", "text", "date"),
    [
        ("a", "Pewter Court\n22nd October 1931\nDear Sir,", "1931-10-22"),
        ("a", "Posted Sept. 20, 2012", "2012-09-20"),
        ("a", "Date: 15 January 2008\nYes.\nDate: 14 July 2008\nHome.", "2008-07-14"),
        ("a", "Sent: 03/04/1967", "1967"),
        ("a", "London, 3.4.1967", "1967-04-03"),
        ("a", "It is torn. " * 9 + "\nN. Tessimond, April 1979", "1979-04"),
        ("scan_19670314", "Torn.", "1967-03-14"),
        ("survey_2007", "Torn.", "2007"),
        ("a", "It was stolen on 17 August 1977.", ""),
        ("a", "Exhibition, 5 May 1984 to 29 July 1984", ""),
        ("a", "Title: The Mill\nDate: 1660", ""),
        ("a", "The Mill, 1660", ""),
        ("a", "| Surveyed | 4 May 1990\n| Hung | 1 May 1980", "1990-05-04"),
        ("a", "On 14 March 1967 the roof fell in.", ""),
        ("a", "Dry.\nNext inspection: 4 May 2030", ""),
        ("a", "Collection from lender: 10 June 2001\nReturn date: 1 July 2001", ""),
        ("a", "Sold at Christie's, 4 May 1921", ""),
        ("IMG_1960", "Torn.", ""),
        ("1967_2_report", "Torn.", ""),
        ("Guernica 1937", "It came home in 1981.", ""),
    ],
)
def test_a_document_has_its_own_date_or_none(file, text, date):
    assert document_date(stated="", file=file, title="", paragraphs=text.split("\n")) == date
