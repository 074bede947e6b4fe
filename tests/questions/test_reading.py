"""Questions into queries. The expected items were read off works.csv."""

import pytest
from astropy.table import Table

import morelli
from morelli.questions import read_question


def test_with_another_text_encoder_it_goes_by_the_words(museum):
    assert morelli.ask_collection(museum, "Which works by Voss are not on canvas?").items == ("2",)
    assert morelli.ask_collection(museum, "Which works have been relined?").abstained


@pytest.mark.real
@pytest.mark.parametrize(
    ("question", "items"),
    [
        ("How many Brandtners are there?", "4 5"),
        ("how many paintigns by Brantdner do we have", "4 5"),
        ("Aren't there any works by Ekdahl?", "6"),
        ("Which works are by Voss, including followers?", "1 2 3"),
        ("What do we have by followers of Voss?", "3"),
        ("Which works connected with Voss are not by Voss herself?", "3 8"),
        ("Do we own a Vermeer?", ""),
        ("Do we own a Modigliani?", ""),
        ("Is there anything by Gabriele Münter?", ""),
        ("Show the paintings of Ivo Brandtner.", "4 5"),
        ("Setting the Dutch works aside, which are on panel?", "4"),
        ("Which paintings were made after Brandtner died?", "1 2 3 7 8"),
        ("Which works are missing a date?", "5"),
        ("How many German artists' works do we own?", "4 5"),
        ("Which works are by artists who died after 1900?", "6"),
        ("How many times does the exact title 'Harbour' come up?", "3 6"),
        ("How many watercolours do we hold?", ""),
        ("List the Dutch or French paintings from before 1872.", "7 8"),
        ("Do we have anything Scandinavian?", "6"),
        ("Which works date from the fifteenth century?", "4"),
        ("Which works are neither on canvas nor on panel?", "5 6"),
        ("Which works are not oil on canvas?", "2 4 5 6 8"),
        ("Which works are on paper or by Brandtner?", "4 5 6"),
        ("Which are Dutch canvases or German panels?", "1 3 4"),
        ("Which use both tempera and oil?", "5"),
        ("Apart from the Dutch works, which are on panel?", "4"),
        ("Which titles contain the word mill?", "1 4"),
        ("Which works are undated?", "5"),
        ("Which works date from 1895 and after?", "3 6"),
        ("Which pieces lack a date?", "5"),
        ("Which paintings have no known artist?", "7"),
        ("Which works were made before Voss was born?", "4 7"),
        ("How many works were painted before Voss was born?", "4 7"),
        ("Which works were painted after their artist's death?", "3"),
        ("Which works were painted during Ekdahl's lifetime?", "3 6"),
        ("Which works are by artists who were alive in 1500?", "4 5"),
        ("What is the largest painting?", "3"),
        ("Which works are wider than 0.4 m?", "1 3"),
        ("Which works are taller than they are wide?", "2"),
        ("What is the second oldest work?", "7"),
        ("Which is the earliest Dutch still life?", "8"),
        ("How many paintings are in storage?", "2 3 8"),
        ("Which works are currently in storage?", "2 3 6 8"),
        ("How many Brandtners do we currently have?", "4 5"),
        ("Which works still have no date?", "5"),
        ("List the works in Gallery 1.", "1 7"),
        ("Which works are not framed?", "2 4 5 6 8"),
        ("Which gifts did we acquire after 1960?", "6"),
        ("What was our most recent acquisition?", "5"),
    ],
)
def test_a_question_finds_its_items(real_museum, question, items):
    answer = morelli.ask_collection(real_museum, question)
    assert (answer.abstained, answer.items) == (False, tuple(items.split()))


@pytest.mark.real
@pytest.mark.parametrize(
    ("question", "number", "groups"),
    [
        ("What percentage of the Dutch works are on panel?", 50, None),
        ("Do we have more by Brandtner or by Ekdahl?", 1, {"Ivo Brandtner": 2, "Nils Ekdahl": 1}),
        ("Break the collection down by type.", 8, {"Painting": 7, "Print": 1}),
        ("Which titles occur more than once?", 1, {"Harbour": 2}),
        ("How many artists have only one work?", 1, {"Nils Ekdahl": 1}),
        ("How many artists have more than one work?", 2, None),
        ("What's the total number of works?", 8, None),
        ("Which location has the most works?", 4, {"Store": 4}),
        ("What is the average height of the Dutch works?", 60, None),
    ],
)
def test_a_question_finds_its_figure(real_museum, question, number, groups):
    answer = morelli.ask_collection(real_museum, question)
    assert (answer.number, groups and answer.groups) == (number, groups)


@pytest.mark.real
@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("Who was Voss?", "“Who"),
        ("Which is our most valuable work?", "price"),
        ("How many works are by women?", "“women”"),
        ("Which works are ceramics?", "“ceramics”"),
        ("Which works have been restored since 1990?", "“restored”"),
        ("Which works are over 50 cm?", "50 cm"),
        ("Wie viele Gemälde sind von Voss?", "only English"),
        ("How many works are by Vos?", "Mara Voss"),
        ("Which works are not Dutch panels?", "“not Dutch panels”"),
        ("How many portraits do we have?", "titles"),
        ("Which works never got a date?", "“never"),
        ("Which works are like Voss's?", "like"),
        ("Good morning!", "does not seem to ask"),
        ("Which works by Voss are out?", "out”"),
        ("Which ones are up at the moment?", "up”"),
    ],
)
def test_what_is_not_accounted_for_is_declined_and_named(real_museum, question, says):
    answer = morelli.ask_collection(real_museum, question)
    assert (answer.abstained, answer.number) == (True, None)
    assert says in answer.answer


@pytest.mark.real
@pytest.mark.parametrize(
    "question",
    [
        "Which paintings are in the museum right now?",
        "Which do we still have?",
        "Do we still have the Brandtners?",
        "Is the Ekdahl still in the museum?",
        "How many works are currently here?",
        "How many paintings are still in the collection?",
        "Which Dutch works are in the museum at the moment?",
        "Which works are with us at present?",
        "Which works are no longer with us?",
        "Which works are still there?",
        "Which Brandtners are back?",
        "Which works did we once own?",
        "Which ones did we use to have?",
        "Which paintings should we have?",
        "Which works are together?",
        "Which paintings are from the museum?",
    ],
)
def test_where_items_are_and_who_has_them_is_not_passed_over(real_museum, question):
    assert morelli.ask_collection(real_museum, question).abstained


@pytest.mark.real
def test_a_declined_question_offers_the_query_so_far(real_museum):
    declined = morelli.ask_collection(real_museum, "Which Brandtners are insured?")
    assert declined.abstained
    assert morelli.ask_collection(real_museum, query=declined.query).items == ("4", "5")


@pytest.mark.real
@pytest.mark.parametrize(
    ("question", "sought"),
    [
        ("Which of our Brandtners show a horse or a cow?", [("a horse", "a cow")]),
        ("Which paintings have a dog in them?", [("a dog",)]),
        ("Which paintings have a signature?", []),
    ],
)
def test_pictures_are_searched_only_for_what_they_show(real_museum, question, sought):
    where = read_question(real_museum, question).query.where
    assert [own.values for own in where if own.test == "shows"] == sought


@pytest.mark.real
def test_a_survey_is_asked_in_its_own_units(tmp_path):
    columns = {"id": list("abcd"), "label": ["FR-II", "FR-II", "FR-I", "FR-II"]}
    columns |= {"E_Total_flux": [9.0] * 4, "Peak_flux": [0.001] * 4, "LAS": [10, 20, 30, 40]}
    columns |= {"Total_flux": [0.04, 0.06, 0.5, 1.2], "z": [0.05, 0.2, 0.3, 0.01]}
    Table(columns, units={"Total_flux": "Jy"}).write(tmp_path / "t.fits")
    with morelli.Collection(tmp_path / "survey", "radio") as survey:
        morelli.add(survey, tmp_path / "t.fits", embed=False)
        found = {
            "FR-II brighter than 50 mJy": ("b", "d"),
            "How many FRIs are there?": ("c",),
            "Which sources have z > 0.1?": ("b", "c"),
            "Which is the faintest FR II?": ("a",),
            "sources with total flux between 50 and 600 mJy": ("b", "c"),
            "Which galaxy has the highest redshift?": ("c",),
        }
        assert {text: morelli.ask_collection(survey, text).items for text in found} == found
        declined = morelli.ask_collection(survey, "Which sources are larger than 25 arcsec?")
        assert (declined.abstained, "“LAS” has no known unit" in declined.answer) == (True, True)
