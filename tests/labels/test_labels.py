import json

import docx
import pytest

import morelli
from morelli.answering.record import Record
from morelli.answering.results import Tombstone
from morelli.answering.subject import find_subject
from morelli.collection import Item
from morelli.domains import load_domain
from morelli.errors import CallError, UsageError
from morelli.labels import facts
from morelli.labels.conventions import breach, spoken
from morelli.labels.tombstone import tombstone_of
from morelli.models import Reply
from tests.fakes import scripted, speckled
from tests.labels.conftest import looking

ART = load_domain("art")
LABEL, AUDIO = ART.styles["label"], ART.styles["audio"]


def record(**metadata):
    return Record(Item("x", metadata=metadata), ART)


@pytest.fixture
def told(collection, write):
    """The text for a work with this description and no picture."""

    def text(description, style="label", **options):
        table = f'id,title,description\na,Dunes,"{description}"\n'
        morelli.add(collection, write("t.csv", table))
        return morelli.explain(collection, "a", style=style, model=looking("A dog."), **options)

    return text


def test_a_borrowed_sentence_is_not_edited(told):
    written = "A dealer sold it as a “genuine” Rembrandt. However, he also knew better; he said so."
    assert told(written).answer == written


def test_nothing_is_borrowed_after_a_sentence_that_was_left_out(told):
    long = "The painter made " + "very " * 50 + "many illustrations."
    answer = told(f"The dunes lie north of Haarlem. {long} Dunes is unlike those illustrations.")
    assert answer.answer == "The dunes lie north of Haarlem."


def test_what_is_spoken_has_no_brackets_or_abbreviations():
    said = spoken("Claes painted St. Luke c. 1650–55.", ART.phrasing.abbreviations)
    assert said == "Claes painted Saint Luke about 1650 to 1655."
    assert breach(said, AUDIO) is None
    assert breach("The panel is approx. a metre wide.", AUDIO)
    assert breach("It was (wrongly) given to Claes.", AUDIO, may_quote=True)


def test_a_models_own_sentence_neither_quotes_nor_cites():
    assert breach("Claes wrote, “I have never seen the sea.”", LABEL)
    assert breach("The ship sank, according to Claes.", LABEL)


@pytest.mark.parametrize(
    ("artist", "date", "said"),
    [
        ("Jan Smit", "c. 1868", ["This painting was made by Jan Smit in about 1868."]),
        (
            "Workshop of Jan Smit",
            "c. 1650",
            [
                "This painting comes from the workshop of Jan Smit.",
                "The painting is dated c. 1650.",
            ],
        ),
        ("Belgian; Antwerp", "after 1650", ["The painting is dated after 1650."]),
        ("Jan Smit; Anna Verhoef", "Date unknown", []),
    ],
)
def test_the_record_is_told_no_more_firmly_than_it_is_written(artist, date, said):
    assert facts.made(record(artist=artist, date=date)) == said


def test_the_tombstone_gathers_a_maker_from_several_columns():
    columns = {
        "Title": "Dunes",
        "Artist": "Jan Smit",
        "Qualifier": "attributed to",
        "Artist Bio": "Dutch, 1601–1660",
        "Date": "c. 1650",
        "Medium": "Oil on oak",
        "Dimensions": "30 × 40 cm",
        "Credit Line": "Gift of A. Vos",
        "Accession Number": "1921.4",
    }
    assert tombstone_of(record(**columns)).lines == [
        "Attributed to Jan Smit (Dutch, 1601–1660)",
        "Dunes, c. 1650",
        "Oil on oak, 30 × 40 cm",
        "Gift of A. Vos, 1921.4",
    ]


def test_a_culture_stands_in_for_a_maker():
    assert tombstone_of(record(title="Stater", culture="Greek")).lines == ["Greek", "Stater"]


def test_the_year_of_acquisition_is_no_credit_line():
    assert tombstone_of(record(**{"acquisition year": "1921"})).credit is None


def test_a_private_column_stays_out_of_the_tombstone(collection, write):
    table = write("t.csv", "id,title,credit line,description\na,Dunes,Gift of A. Vos,Sand.\n")
    morelli.add(collection, table, private=["credit line"])
    assert tombstone_of(find_subject(collection, "a").record) == Tombstone(title="Dunes")


@pytest.mark.parametrize(("caption", "text"), [("pale sand.", "Pale sand."), ("dunes.", "")])
def test_a_label_is_not_padded_with_what_its_title_says(collection, write, caption, text):
    write("a.png", speckled("blue"))
    morelli.add(collection, write("t.csv", "id,title,image\na,Dunes,a.png\n"), embed=False)
    model = scripted(lambda *_: caption, lambda _, word: -7 if word == "No" else -1)
    answer = morelli.explain(collection, "a", style="label", model=model)
    assert answer.answer.removeprefix("A ").capitalize() == text


def test_an_item_with_no_image_has_no_alt_text(gallery):
    answer = morelli.explain(gallery, "lost", style="alt", model=looking("A wall."))
    assert (answer.answer, answer.abstained) == ("", True)
    assert answer.notes == ("There is no image to describe.",)


def test_a_label_is_the_description_under_a_tombstone_that_keeps_the_qualifier(gallery):
    answer = morelli.explain(gallery, "mill", style="label", model=looking("A dog."))
    assert answer.answer.startswith("A windmill stands above a canal. A heron waits")
    assert "Verhoef" not in answer.answer  # a short label is not padded from its tombstone
    assert answer.answer == " ".join(step.text for step in answer.steps)
    assert {step.support for step in answer.steps} == {"verified"}
    assert answer.tombstone.lines == ["Attributed to Anna Verhoef", "The Mill at Dusk, c. 1650"]
    assert "50 to 90 are usual" in answer.notes[0]
    assert morelli.Answer.from_dict(json.loads(json.dumps(answer.to_dict()))).tombstone == (
        answer.tombstone
    )


@pytest.mark.slow
def test_a_child_is_asked_to_find_what_was_seen(gallery):
    model = looking("A windmill with a boat.")
    answer = morelli.explain(gallery, "mill", style="children", model=model)
    assert answer.steps[-1].text == "Can you find the boat?"


def test_a_failed_call_does_not_pass_for_a_short_text(gallery):
    model = scripted(lambda *_: Reply("The service is down.", "failed"), strong=True)
    with pytest.raises(CallError, match="down"):
        morelli.explain(gallery, "mill", style="alt", model=model)


def test_a_wrong_style_or_a_mode_beside_one_is_refused(gallery):
    with pytest.raises(UsageError, match="label, children, audio, alt"):
        morelli.explain(gallery, "mill", style="poem")
    with pytest.raises(UsageError, match="`mode`"):
        morelli.explain(gallery, "mill", style="alt", mode="static")


def test_a_domain_changes_one_length_and_keeps_the_rest():
    label = load_domain('name = "x"\nextends = "art"\n[styles.label]\nmost_words = 60').styles[
        "label"
    ]
    assert (label.fewest_words, label.most_words) == (50, 60)


@pytest.mark.slow
def test_a_run_in_one_style_is_not_resumed_for_another(gallery):
    model = looking("A windmill beside a canal.")
    for style in ("alt", "audio"):
        (done,) = morelli.explain_all(gallery, ["mill"], style=style, model=model)
        assert done.answer.style == style
    assert done.answer.answer.startswith("The title of this painting is The Mill at Dusk.")


def test_the_command_writes_every_item_to_one_file(gallery, command, tmp_path, monkeypatch):
    monkeypatch.setattr("morelli.answering.options.as_model", lambda *_: looking("A boat."))
    start, file = ("explain", gallery.path, "--all", "--style", "alt"), tmp_path / "all.docx"
    status, out, _ = command(*start, "--out", file, "--json")
    assert status == 0
    assert [json.loads(line)["id"] for line in out.splitlines()] == ["lost", "mill", "ship"]
    titles = [p.text for p in docx.Document(file).paragraphs if p.style.name == "Label Title"]
    assert titles == ["The Lost Orchard, 1670", "The Mill at Dusk, c. 1650", "Ship in a Gale, 1662"]
    assert "Alt text" in command(*start, "--out", tmp_path / "all.html")[1]
    assert (tmp_path / "all.html").read_text("utf-8").count("<img") == 2
    assert command(*start, "mill")[0] == command("explain", gallery.path)[0] == 2
    assert "--style" in command("explain", gallery.path, "mill", "--out", file)[2]


@pytest.mark.parametrize(
    ("years", "said"),
    [
        ("1601–1660", ["Jan Smit lived from 1601 to 1660."]),
        ("c. 1601–1660", []),
        ("1601/02–1660", []),
        ("active 1620–1660", []),
        ("1601–after 1660", []),
    ],
)
def test_a_life_is_told_only_in_years_that_are_sure(years, said):
    assert facts.life(record(artist=f"Jan Smit (Dutch, {years})")) == said


def test_a_link_leaves_no_stray_spaces_in_a_borrowed_sentence(told):
    written = "Unlike <a href='x'> those prints </a>, it is <a href='y'>calm </a>today."
    assert told(written).answer == "Unlike those prints, it is calm today."
