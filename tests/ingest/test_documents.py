import pytest
from hypothesis import given
from hypothesis import strategies as st

from morelli.ingest import read_document, split_passages, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["It was painted c. 1650 by J. M. W. Turner for St. Paul's.", "It hangs there."],
        ["He left.[12][13]", '"Why?" she asked.', "No one knew."],
        ["It is an FR-I.", "Its jets fade."],
        ["It was made for Charles I.", "It is 1.5 m high."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@given(
    st.lists(
        st.sampled_from(["Word", "and", "end.", "St.", "\n", "\n\n", "[3]", "-"]), max_size=400
    )
)
def test_passages_keep_every_word_in_order(tokens):
    text = " ".join(tokens)
    assert " ".join(p.text for p in split_passages(text, "T")).split() == text.split()


def test_markdown_gives_a_title_headings_and_unwrapped_lines(write):
    text = "# Lapis\n\n## Notes\n\n"
    text += "Ultramarine was ground from a stone that came from mines in\nAfghanistan.\n"
    document, (passage,) = read_document(write("a.md", text), "a.md")
    assert (document.title, passage.context, passage.navigation) == ("Lapis", "Lapis: Notes", False)
    assert (
        passage.text == "Ultramarine was ground from a stone that came from mines in Afghanistan."
    )


def test_menus_and_references_are_navigation_but_bulleted_notes_are_not():
    menu = "\n".join(f"Menu entry {n}" for n in range(9))
    bullets = "\n".join(f"- Lent in 19{n}0" for n in range(9))
    text = f"{menu}\n\nLife[edit]\nHe painted.\n{bullets}\n\nSee also[edit]\nOther painters lived."
    kept = " ".join(p.text for p in split_passages(text, "T") if not p.navigation)
    assert kept == f"He painted.\n{bullets}"


def test_form_feeds_give_pages(write):
    _, passages = read_document(write("a.txt", "One.\fTwo."), "a.txt")
    assert [(p.page, p.text) for p in passages] == [(1, "One."), (2, "Two.")]
