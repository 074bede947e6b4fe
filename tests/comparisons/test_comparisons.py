import json

import pytest

import morelli
from morelli.comparisons import method
from morelli.comparisons.facts import years_between
from morelli.errors import InputError, UsageError
from morelli.fields import read_date
from tests.comparisons.conftest import assert_own_citations, looker, said
from tests.fakes import scripted, words


def test_a_comparison_sets_the_records_side_by_side_and_does_the_sums(museum):
    result = morelli.compare(museum, ["gale", "mill"], model=looker())
    assert said(result.records) == [
        "Maker: “Ship in a Gale”, Pieter Claes; “The Mill”, Attributed to Pieter Claes.",
        "Date: “Ship in a Gale”, 1662; “The Mill”, c. 1650.",
        "“The Mill” is about 12 years earlier than “Ship in a Gale”.",
        "Medium: “Ship in a Gale”, Oil on canvas; “The Mill”, Oil on panel.",
        "Size: “Ship in a Gale”, 100 x 60 cm; “The Mill”, 40 x 50 cm.",
        "By area, the largest first: “Ship in a Gale” (6,000 cm²) and “The Mill” (2,000 cm²).",
        "Period: Golden Age, in each.",
        "Room: “Ship in a Gale”, 9; “The Mill”, 10.",
    ]
    assert said(result.descriptions)[1] == "On “The Mill”: “A windmill stands above a canal.”"
    assert_own_citations(result.points, result.evidence)


def test_the_model_speaks_only_of_a_work_with_no_description(museum):
    result = morelli.compare(museum, ["gale", "calm"], model=looker())
    assert [(p.items, p.text, p.support) for p in result.pictures] == [
        (("calm",), "It is blue.", "unchecked")
    ]
    assert "Both are by Pieter Claes." in said(result.records)


@pytest.mark.parametrize(
    ("earlier", "later", "gap"),
    [
        ("1662", "1670-75", "8 to 13 years"),
        ("1662", "1663", "1 year"),
        ("1670-75", "1674", None),
        ("c. 1650", "1652", None),
        ("1852", "c. 1858–61", "about 6 to 9 years"),
        ("after 1650", "1700", None),
        ("before 1650", "1700", "at least 51 years"),
        ("10 BC", "AD 10", "19 years"),
    ],
)
def test_years_apart_are_no_surer_than_the_dates(earlier, later, gap):
    assert years_between(read_date(earlier), read_date(later)) == gap


def test_a_question_goes_to_each_work_and_keeps_its_evidence_apart(museum):
    def write(prompt, _):
        bird = "waits among" if "The Mill" in words(prompt) else "flies over"
        return f"A heron {bird} the reeds [E3]."

    question = "Which heron is older?"
    model = scripted(write, lambda *_: -1.0)
    parts = {"planner": "none", "retrieval": "none", "writer": "free"}
    result = morelli.compare(museum, ["mill", "gale"], question, model=model, **parts)
    assert "“The Mill” is about 12 years earlier than “Ship in a Gale”." in said(result.records)
    assert [answer.answer for answer in result.answers] == [
        "A heron waits among the reeds. [E3]",
        "A heron flies over the reeds. [E6]",
    ]
    assert {p.id: p.item for p in result.evidence if p.kind == "description"} == {
        "E3": "mill",
        "E6": "gale",
    }
    assert result.notes == (method.UNRANKED,)


def test_wrong_arguments_are_told(museum):
    for subjects in (["mill"], "mill", ["mill", "The Mill"]):
        with pytest.raises(UsageError):
            morelli.compare(museum, subjects)
    with pytest.raises(InputError, match="no item 'x'"):
        morelli.compare(museum, ["mill", "x"])


def test_the_command_writes_json_and_markdown_in_which_text_stays_text(
    museum, command, tmp_path, monkeypatch
):
    monkeypatch.setattr("morelli.answering.options.as_model", lambda *_, **__: looker())
    out = tmp_path / "page.md"
    status, printed, _ = command("compare", museum.path, "quay", "gale", "--json", "--out", out)
    (kept,) = museum.answers.about("gale", "comparison")
    assert kept.answer["records"] == json.loads(printed)["records"]
    assert (status, json.loads(printed)["records"][0]["items"]) == (0, ["quay", "gale"])
    assert r"\*Quay\* \<1 [x]\(y)" in out.read_text("utf-8")
