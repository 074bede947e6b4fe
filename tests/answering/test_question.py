import pytest

import morelli
from morelli import Plan
from morelli.answering.cues import asked_fields, is_visual, particulars
from morelli.answering.question import Question
from morelli.answering.rerank import structural_term
from morelli.answering.subject import find_subject
from morelli.collection import Item
from morelli.domains import load_domain
from morelli.errors import InputError


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Who is she, and why is she crying?", ("Who is she?", "Why is she crying?")),
        ("It is dark. When and where was it made?", ("When and where was it made?",)),
        ("Why are fishermen and tourists together?", ("Why are fishermen and tourists together?",)),
        ("explain the heron", ("Explain the heron",)),
    ],
)
def test_a_question_splits_where_it_asks_something_new(text, parts):
    assert Question.parse(text).parts == parts


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ([], "list of steps"),
        ([{"evidence": "visual"}], "Step 1 .* no `goal`"),
        ({"plan": [{"goal": "Look", "evidence": "tea leaves"}]}, "Choose from visual"),
    ],
)
def test_a_faulty_plan_is_refused_with_the_cause(plan, message):
    with pytest.raises(InputError, match=message):
        Plan.parse(plan)


def test_one_hub_does_not_take_all_the_structural_weight():
    assert structural_term([0, 9, 99, 9999]) == pytest.approx([0, 0.25, 0.5, 1])


@pytest.mark.parametrize(
    ("question", "visual", "particular"),
    [
        ("What is the girl doing?", True, False),
        ("What do you call such a picture?", False, False),
        ("What were scholars doing then?", False, False),
        ("What did this panel cost?", False, True),
        ("Why did blue cost so much?", False, False),
    ],
)
def test_cues_tell_what_a_question_needs(question, visual, particular):
    art = load_domain("art")
    assert (is_visual(question, art), bool(particulars(question, art))) == (visual, particular)


@pytest.mark.parametrize(
    ("question", "field"),
    [
        ("When was this painted?", "Date Made"),
        ("Who gave this painting to the museum?", "Credit Line"),
        ("Has this painting been relined?", "Materials"),
        ("At which station was this collected?", "station"),
        ("What is the depth?", "depth_m"),
        ("Was this painted in Paris?", None),
        ("Has this painting been cleaned?", None),
        ("Which artist was this copied from?", None),
        ("What is the depth of the Seine?", None),
    ],
)
def test_the_record_answers_what_it_holds_and_no_more(collection, question, field):
    record = {"Title": "Paris", "Artist": "A. Verhoef", "Date Made": "1888", "depth_m": "6"}
    record |= {"Materials": "Oil (relined)", "Credit Line": "Gift of a friend", "station": "E1"}
    subject = find_subject(collection, Item("1", metadata=record))
    lines = asked_fields(question, subject, collection.domain)
    assert lines == ([f"{field}: {record[field]}"] if field else [])


def test_a_title_names_a_work_if_no_other_has_it(collection, write):
    morelli.add(collection, write("t.csv", "id,title\n1,Dawn\n2,Dusk\n3,Dusk\n"), embed=False)
    assert find_subject(collection, "dawn").item.id == "1"
    with pytest.raises(InputError, match="no item 'Dusk'"):
        find_subject(collection, "Dusk")
