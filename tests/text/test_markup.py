import time

import pytest

from morelli.text.markup import plain
from morelli.text.sentences import split_sentences, without_footnotes


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("in 1642<sup>3</sup>, sold", "in 1642[3], sold"),
        ("Rembrandt<sup>b</sup> drew", "Rembrandt[b] drew"),
        ("in 1642<sup>a</sup>", "in 1642[a]"),
        ("Charles V<sup>2</sup> and Hals's<sup>3</sup>", "Charles V[2] and Hals's[3]"),
        ("500<sup>4, 5</sup> or 6<sup>7–9</sup>", "500[4][5] or 6[7–9]"),
        ("500<sup>1</sup><sup>2</sup>", "500[12]"),
        ("Delft<sup>iv</sup> Gouda<sup>†</sup>", "Delft[iv] Gouda[†]"),
        ("1642<sup>[3]</sup> 1643<sup>(4)</sup>", "1642[3] 1643[4]"),
        ('10<sup><a href="#n3">3</a></sup> mules', "10[3] mules"),
        ('1642<a href="#fn3">3</a>; see <a href="#fn3">3</a>', "1642[3]; see 3"),
        ('1642<span style="vertical-align: super">3</span>', "1642[3]"),
        ("in 1642³ by Hals¹²", "in 1642[3] by Hals[12]"),
        ("<sup>3</sup>He wrote so.", "[3] He wrote so."),
        ("19<sup>th</sup> 2<sup>nd</sup> 1<sup>er</sup> 2<sup>e</sup>", "19th 2nd 1er 2e"),
        ("XVII<sup>e</sup> M<sup>lle</sup> D<sup>r</sup> n<sup>o</sup>", "XVIIe Mlle Dr no"),
        ("fol. 12<sup>v</sup> at 5<sup>h</sup>30<sup>m</sup>", "fol. 12v at 5h30m"),
        ("4 m<sup>2</sup>, 5 cm³, km s<sup>−1</sup>", "4 m², 5 cm³, km s^-1"),
        ("10<sup>23</sup> W or 3×10⁸ m", "10²³ W or 3×10⁸ m"),
        ("H<sub>2</sub>O and <sup>14</sup>C", "H2O and ¹⁴C"),
        ("24<sup>1</sup>/<sub>2</sub> by 24 <sup>3</sup>&frasl;<sub>8</sub>", "24 1/2 by 24 3/8"),
        ("24<sup>1/2</sup>, 24¹⁄₂, 24<sup>1</sup><sub>2</sub>", "24 1/2, 24 1/2, 24 1/2"),
        ("1642<sup>3</sup>/1643", "1642[3]/1643"),
        ("was <del>surely</del> <ins>perhaps</ins> his <s>own</s>.", "was perhaps his."),
        ('<span style="text-decoration:line-through">1641</span>1642', "1642"),
        ("Dom<i>ni Rom<a>e, in <em>Corpus</em>", "Dom<i>ni Rom<a>e, in Corpus"),
        ("Augustu<s> <unknown> a < b & c", "Augustu<s> <unknown> a < b & c"),
        ("<p>One &amp; two</p><p>R&D<br/>three</p>", "One & two\nR&D\nthree"),
    ],
)
def test_a_cell_reads_as_its_page_would_show_it(cell, text):
    assert plain(cell) == text


def test_marks_end_a_sentence_with_it_and_leave_a_quotation():
    text = plain("It cost 500<sup>4–6</sup> guilders.<sup>ii</sup> It sold.<sup>*</sup> It burnt.")
    assert [without_footnotes(sentence) for sentence in split_sentences(text)] == [
        "It cost 500 guilders.",
        "It sold.",
        "It burnt.",
    ]


@pytest.mark.parametrize("opening", ["<p", "<a b=", "<b>x<sup>", "a. [", "&"])
def test_a_long_run_of_one_character_is_read_quickly(opening):
    started = time.process_time()
    for character in " 1a.<²[":
        without_footnotes(" ".join(split_sentences(plain(opening + character * 20_000))))
    assert time.process_time() - started < 3
