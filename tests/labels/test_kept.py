"""What `explain` gives and stores. How a text is composed is another file's matter."""

import csv
from dataclasses import replace

import pytest

import morelli
from morelli.answering.results import Step
from morelli.labels import explanations
from tests.fakes import scripted, speckled

DRAFT = "A red square."


@pytest.fixture
def written(monkeypatch):
    """The subjects that a text was written for."""
    subjects = []

    def in_style(style, genre, task):
        subjects.append(task.subject.item.id)
        answer = task.answer(DRAFT, [Step(DRAFT, "unchecked", "image")], abstained=False)
        return replace(answer, style=style, question=genre.title)

    monkeypatch.setattr(explanations, "_in_style", in_style)
    monkeypatch.setattr("morelli.answering.options.as_model", lambda *_: scripted())
    return subjects


@pytest.fixture
def squares(collection, write, written):
    pictures = [write(f"{colour}.png", speckled(colour)) for colour in ("red", "blue")]
    morelli.add(collection, *pictures, embed=False)
    return collection


def test_a_draft_is_stored_and_a_persons_text_takes_its_place(squares, written):
    first = morelli.explain(squares, "red", style="alt")
    assert (first.status, first.author) == ("draft", "scripted")
    own = f"{DRAFT} It is {'very ' * 20}speckled."
    squares.texts.write("red", "alt", own, author="Ann", based_on=first.version, approve=True)
    again = morelli.explain(squares, "red", style="alt")
    assert (again.answer, again.status, again.author) == (own, "approved", "Ann")
    assert [step.basis for step in again.steps] == ["image", "author"]
    assert written == ["red"]
    for option in ({"words": 20}, {"redraft": True}):
        assert morelli.explain(squares, "red", style="alt", **option).answer == DRAFT
    assert squares.texts.get("red", "alt").text == own


def test_the_command_marks_drafts_and_its_sheet_can_be_taken_back(squares, command, tmp_path):
    squares.texts.write("red", "alt", 'A "red" tile.', author="Ann", based_on=None, approve=True)
    start = ("explain", squares.path, "--all", "--style", "alt", "--out")
    page, sheet = tmp_path / "alt.html", tmp_path / "alt.csv"
    out = command(*start, page)[1]
    for shown in (out, page.read_text("utf-8")):
        assert shown.count("Draft by scripted, not yet approved.") == 1
    assert 'alt="A &#34;red&#34; tile."' in page.read_text("utf-8")
    assert f'alt="{DRAFT}"' in page.read_text("utf-8")
    command(*start, sheet)
    rows = csv.DictReader(sheet.read_text("utf-8-sig").splitlines())
    assert [(row["id"], row["status"]) for row in rows] == [("blue", "draft"), ("red", "approved")]
    assert morelli.import_texts(squares, sheet).unchanged == 2


def test_a_dry_run_and_a_picture_from_outside_store_nothing(squares, write):
    outside = write("other.png", speckled("green"))
    answer = morelli.explain(squares, outside, style="alt", metadata={"title": "Other"})
    assert (answer.status, answer.version) == ("draft", None)
    with morelli.models.configured(dry=True):
        morelli.explain(squares, "red", style="alt")
        assert len(list(morelli.explain_all(squares, style="alt"))) == 2
    assert list(squares.texts) == []
