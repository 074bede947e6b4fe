"""A strong model's loop, with scripted replies."""

import json
import subprocess
import sys

import pytest

import morelli
from morelli.answering.research.brief import MOST_ROUNDS
from morelli.errors import CallError, UsageError
from morelli.models import Reply, configured
from tests import servers
from tests.fakes import calling, colour_of, pictures, researcher, said, scripted, words, writing

MILL, SHIP = "1950.1", "1950.2"
FILES = calling({"tool": "search", "text": "wood", "work": MILL})
OAK = said("It is on Baltic oak.", "The panel is of Baltic oak")
RED = said("It is red.", ("E1", ""), basis="seen")


def refusing(phrase):
    def rule(sentence):
        ruling = {"verdict": "contradicted", "reason": "E5 says oak.", "at_fault": [phrase, "zz"]}
        return ruling if phrase in sentence else {}

    return rule


def prompts(model):
    return [words(prompt) for prompt in model.backend.written]


def test_the_first_call_has_the_picture_record_and_dated_files_and_can_end_there(archive):
    model = researcher(writing(RED))
    answer = morelli.ask(archive, MILL, "What colour is it?", model=model)
    first, judging = model.backend.written
    assert [colour_of(picture) for picture in pictures(first) + pictures(judging)] == ["red"] * 2
    assert "Anna Verhoef" in words(first)
    assert "notes_1950.txt (1950-05-03)" in words(first)
    assert "walnut" not in words(first)
    assert (answer.answer, answer.steps[0].support) == ("It is red. [E1] [seen]", "unchecked")


def test_what_one_file_names_is_searched_for_in_the_next_round(archive):
    arms = said("The seal has the Oudermolen arms.", "has three otters", "the Oudermolen family")
    model = researcher(FILES, calling({"tool": "search", "text": "otters"}), writing(arms))
    answer = morelli.ask(archive, MILL, "Who owned it?", model=model)
    assert [piece.source for piece in answer.cited] == ["report_2019.md", "heraldry.txt"]
    assert (answer.steps[0].support, answer.intent) == ("verified", "wood; otters")
    assert answer.plan == (morelli.answering.PlanStep("Find out", "kg-background"),)
    assert morelli.Answer.from_dict(answer.to_dict()).steps == answer.steps
    assert "SECRET" not in json.dumps([answer.to_dict(), prompts(model)])
    assert "\n[E1] ## Task" not in prompts(model)[-1]
    assert prompts(model)[2].count("Baltic oak") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sentence", "problem"),
    [
        (said("It is on oak.", ("E2", "Oil on oak")), "the words “Oil on oak” are not in E2"),
        (said("It is on oak.", ("E99", "oak")), "it cites E99, which is not in the evidence"),
        (said("The panel is of Baltic oak."), "it quotes no source"),
        (said("It cost £1,300.", "It cost £1,200"), "do not have 1,300"),
        (said("It has a tower.", basis="seen"), "it cites no picture"),
        (said("It is on walnut.", "painted on walnut"), "E5 says oak"),
    ],
)
def test_a_sentence_that_fails_twice_stays_as_written_and_is_marked(archive, sentence, problem):
    model = researcher(FILES, writing(OAK, sentence), rule=refusing("walnut"))
    answer = morelli.ask(archive, MILL, "What is it on?", model=model)
    assert answer.answer.endswith(f"] {sentence['text']} [unsupported]")
    assert (answer.unsupported, answer.abstained) == ((sentence["text"],), False)
    assert [step.support for step in answer.steps] == ["verified", "unsupported"]
    assert problem in answer.steps[1].problems[0]
    assert problem in prompts(model)[-1]
    assert len(prompts(model)) == 4  # a round, the text, the judge and the repair


def test_a_mended_sentence_alone_is_judged_again_and_the_change_is_said(archive):
    cost = said("It cost £1,200.", "It cost £1,200")
    walnut = said("It is on walnut.", "painted on walnut")
    model = researcher(FILES, writing(cost, walnut), writing(cost, OAK), rule=refusing("walnut"))
    answer = morelli.ask(archive, MILL, "What is it on?", model=model)
    assert [(step.text, step.support) for step in answer.steps] == [
        ("It cost £1,200.", "verified"),
        ("It is on Baltic oak.", "verified"),
    ]
    assert answer.notes == ("The model mended or withdrew “It is on walnut.” (E5 says oak).",)
    assert '1. {"text before it": "It cost £1,200.", "sentence": "It is on B' in prompts(model)[-1]


def test_a_name_that_no_source_has_goes_back_and_is_never_verified(archive):
    model = researcher(FILES, writing(said("It was bought in Holland.", "at Leiden")))
    answer = morelli.ask(archive, MILL, "Where?", model=model)
    assert "do not have Holland" in prompts(model)[2]
    assert '"not in the evidence as written": ["Holland"]' in prompts(model)[3]
    assert (answer.steps[0].support, answer.steps[0].basis) == ("unchecked", "inference")


def test_the_judge_sees_the_later_file_that_the_writer_did_not_quote(archive):
    model = researcher(FILES, writing(said("It is on walnut.", "painted on walnut")))
    morelli.ask(archive, MILL, "What?", model=model)
    morelli.ask_collection(archive, "What is the mill on?", model=model)
    assert ["Baltic oak" in prompt for prompt in prompts(model)[2::3]] == [True, True]


def test_a_follow_up_is_not_told_what_failed(archive):
    model = researcher(FILES, writing(OAK, said("It sold in 1974.")))
    first = morelli.ask(archive, MILL, "What?", model=model)
    morelli.ask(archive, MILL, "And then?", model=(model := researcher(writing(RED))), after=first)
    assert "Said earlier: What? It is on Baltic oak.\n" in prompts(model)[0]


def test_a_planner_beside_a_small_model_gets_queries_alone(archive):
    planner = researcher(writing(declined=True))
    morelli.ask_collection(archive, "What?", model=scripted(), planner_model=planner)
    assert [f"- {tool}(" in prompts(planner)[0] for tool in ("query", "search", "look")] == [
        True,
        False,
        False,
    ]


def test_capitals_are_no_names_in_another_language(archive):
    german = said("Die Tafel ist aus Eiche.", "The panel is of Baltic oak")
    model = researcher(FILES, writing(german, language="de"))
    assert morelli.ask(archive, MILL, "Woraus?", model=model).steps[0].support == "verified"


def test_each_basis_is_marked_and_sources_only_allows_none_but_sources(archive):
    others = [said("So it floats.", basis="inferred"), said("Oak is hard.", basis="known")]
    model = researcher(FILES, writing(OAK, RED, *others))
    answer = morelli.ask(archive, MILL, "What?", model=model)
    assert answer.answer.endswith(
        "[seen] So it floats. [inferred] Oak is hard. [general knowledge]"
    )
    assert [step.support for step in answer.steps] == ["verified", *["unchecked"] * 3]
    model = researcher(FILES, writing(OAK, said("It is red.", ("E1", ""))))
    answer = morelli.ask(archive, MILL, "What?", model=model, sources_only=True)
    assert [step.text for step in answer.steps] == [OAK["text"]]
    assert "- known:" not in prompts(model)[0]
    with pytest.raises(UsageError, match="only what is seen"):
        morelli.explain(archive, MILL, style="alt", model=model, sources_only=True)


def test_an_answer_that_declines_and_adds_context_has_abstained(archive):
    silence = said("The files do not say who framed it.", basis="absent")
    model = researcher(FILES, writing(silence, OAK, declined=True))
    answer = morelli.ask(archive, MILL, "Who framed it?", model=model)
    assert (answer.abstained, answer.steps[0].basis) == (True, "absence")


def test_a_judge_that_fails_verifies_nothing_and_a_failed_call_is_an_error(archive):
    model = researcher(FILES, writing(OAK), rule=lambda sentence: {"sentence": 7})
    answer = morelli.ask(archive, MILL, "What?", model=model)
    assert answer.steps[0].problems == ("the check gave no verdict on it",)
    assert len(prompts(model)) == 3  # a true sentence is not sent back for the judge's fault
    with pytest.raises(CallError, match="down"):
        morelli.ask(archive, MILL, "Why?", model=researcher(Reply("It is down.", "failed")))
    answer = morelli.ask(archive, MILL, "How?", model=researcher("Hm."))
    assert (answer.answer, answer.abstained) == ("The model gave no answer.", True)


def test_rounds_words_and_pictures_are_capped(archive):
    looks = [{"tool": "look", "work": MILL, "region": f"0,0,0.{n},0.5"} for n in range(1, 6)]
    model = researcher(calling(*looks), images=3)
    answer = morelli.ask(archive, MILL, "What?", model=model)
    assert len(prompts(model)) == MOST_ROUNDS + 1
    assert [p.image.size for p in pictures(model.backend.written[-1])] == [
        (64, 64),
        (14, 64),
        (26, 64),
    ]
    assert "reached its limit" in answer.notes[0]
    reads = [{"tool": "read", "file": name} for name in ("report_2019.md", "heraldry.txt")]
    model = researcher(calling(*reads), writing(RED))
    answer = morelli.ask(archive, MILL, "Which?", model=model, evidence_words=20)
    assert [piece.kind for piece in answer.evidence].count("passage") == 1
    assert "no room for 1 more" in prompts(model)[1]


def test_a_dry_run_states_the_most_calls(archive):
    with configured(dry=True) as budget:
        morelli.ask(archive, MILL, "What?", model=(model := researcher(FILES)))
    assert (budget.calls, prompts(model)) == (MOST_ROUNDS + 4, [])


def test_a_faulty_call_is_told_to_the_model_and_opens_no_file(archive, write):
    outside = write("outside.png", archive.image(SHIP))
    calls = [
        {"tool": "look", "work": str(outside)},
        {"tool": "read", "file": "donors.txt"},
        {"tool": "read", "file": "report_2018.md"},
        {"tool": "look", "work": MILL, "region": "left"},
        {"tool": "query", "where": [{"field": "valuation", "test": "known"}]},
    ]
    model = researcher(calling(*calls), writing(RED))
    morelli.ask(archive, MILL, "What?", model=model)
    results = words(model.backend.written[1][-1:])
    assert results.count("Error: ") == len(calls)
    assert "nearest names are report_2019.md" in results
    assert len(pictures(model.backend.written[1])) == 1


def test_a_model_with_no_schemas_is_told_the_shape(archive):
    reply = {"plan": [], "calls": [], "sentences": [], "language": "en", "declined": True}
    model = scripted(lambda *_: f"```json\n{json.dumps(reply)}```", strong=True, schemas=False)
    assert morelli.ask(archive, MILL, "What?", model=model).abstained
    assert '"declined": {"type": "boolean"}' in prompts(model)[0]


def test_a_question_on_the_table_has_its_query_items_and_number(archive, write, command):
    claes = {"field": "maker", "test": "is", "values": ["Claes"]}
    model = researcher(
        calling({"tool": "query", "where": [claes], "result": "count"}),
        writing(said("Wir haben 2.", "2 items"), language="de", settled_by="E1"),
        remote=True,
        concurrency=2,
    )
    batch = write("q.jsonl", '{"id": "a", "question": "Wie viele Claes haben wir?"}')
    (answered,) = morelli.ask_all(archive, batch, model=model)
    answer = answered.answer
    assert (answer.answer, answer.number, answer.items) == (
        "Wir haben 2. [E1]",
        2,
        (SHIP, "1950.3"),
    )
    assert (answer.steps[0].support, answer.query.where[0].values) == ("verified", ("Claes",))
    assert ('"room"' in prompts(model)[0], "valuation" in prompts(model)[0]) == (True, False)


def test_the_model_lists_titles_and_settles_on_those_that_it_chose(archive):
    model = researcher(
        calling({"tool": "query", "show": ["title"]}),
        calling({"tool": "query", "where": [{"field": "id", "values": [MILL]}]}),
        writing(said("There is 1.", "1 item"), settled_by="[E2]"),
    )
    answer = morelli.ask_collection(archive, "Which are landscapes?", model=model)
    assert f"- {MILL}: {archive.items[MILL].title}\n" in prompts(model)[1]
    assert (answer.items, answer.number, answer.abstained) == ((MILL,), 1, False)


def test_a_query_that_the_table_cannot_answer_settles_nothing(archive):
    wide = {"field": "width", "test": "above", "low": 0}
    model = researcher(
        calling({"tool": "query", "where": [wide], "result": "count"}),
        writing(said("None.", "No item has"), settled_by="E1"),
    )
    answer = morelli.ask_collection(archive, "How many are wide?", model=model)
    assert (answer.abstained, answer.number) == (True, None)


def test_a_question_on_the_documents_alone_is_cited_and_has_no_items(archive):
    read = calling({"tool": "read", "file": "heraldry.txt"})
    model = researcher(read, writing(said("The Oudermolen family's.", "Three otters are the arms")))
    answer = morelli.ask_collection(archive, "Whose arms have otters?", model=model)
    assert (answer.to_dict()["items"], answer.abstained) == (None, False)
    assert "> E1: “Three otters are the arms”" in answer.markdown()


def test_a_label_keeps_no_word_of_a_failed_sentence(archive):
    leaning = [said("So the wood is dark.", basis="inferred"), said("He sold it.", "It cost")]
    quoting = said("It is “oak”.", "Baltic oak")
    walnut = said("It is on walnut.", "painted on walnut")
    model = researcher(
        FILES,
        writing(RED, walnut, *leaning, quoting, said("The wood is oak.", "Baltic oak")),
        rule=refusing("walnut"),
    )
    label = morelli.explain(archive, MILL, style="label", model=model)
    assert label.answer == "It is red. The wood is oak."
    assert label.notes[0] == "Left out, for failing the check: 4 of the model's sentences."
    assert "walnut" not in label.markdown()
    assert label.tombstone.title == "The Mill at Dusk"


def test_a_comparison_cites_each_works_own_evidence(archive):
    both = said("One has a windmill, one a ship.", "A windmill", "A ship has", works=[MILL, SHIP])
    wrong = said("The ship has a windmill.", "A windmill", works=[SHIP])
    model = researcher(writing(both, wrong), rule=refusing("walnut"))
    result = morelli.compare(archive, [MILL, SHIP], "What do they show?", model=model)
    owners = {piece.id: piece.item for piece in result.evidence}
    assert [owners[citation.evidence] for citation in result.prose[0].citations] == [MILL, SHIP]
    assert [point.problems for point in result.prose] == [(), ("E3 is about another work",)]
    assert "Left out of the model's words" in str(result)


def test_a_tour_stops_only_where_a_reason_has_passed(archive):
    calls = calling({"tool": "record", "work": SHIP}, {"tool": "look", "work": MILL})
    reasons = [
        said("A ship has lost her mast.", "lost her mast", works=[SHIP]),
        said("The water is red.", ("E2", ""), basis="seen", works=[MILL]),
        said("Its walnut floats.", basis="inferred", works=["1950.3"]),
        said("It floats too.", basis="inferred", works=["nothing"]),
    ]
    model = researcher(calls, writing(*reasons), rule=refusing("walnut"))
    tour = morelli.tour(archive, "water", stops=3, order="date", model=model)
    assert [(s.work.item, s.reasons[0].support) for s in tour.stops] == [
        (MILL, "unchecked"),
        (SHIP, "verified"),
    ]
    assert tour.notes[0].startswith("Only 2 works")
    with pytest.raises(CallError, match="no reply"):
        morelli.tour(archive, "fire", model=researcher("Hm."))


def test_a_draft_is_judged_in_one_call_and_only_on_quotes_that_are_there(archive):
    rulings = {
        "It is on oak.": {"quotes": ["The panel is of Baltic oak"]},
        "It is on pine.": {
            "verdict": "contradicted",
            "at_fault": ["pine"],
            "quotes": ["Baltic oak"],
        },
        "It is red.": {"quotes": [("E1", "")]},
        "It was stolen.": {"quotes": [("E2", "stolen")]},
        "It sold in 1999.": {"quotes": ["at Leiden"]},
        "Look closely.": {"verdict": "no claim"},
    }
    model = researcher(rule=rulings.get)
    claims = morelli.check(archive, MILL, " ".join(rulings), model=model)
    assert [(c.verdict, c.support, c.at_fault) for c in claims] == [
        ("borne out", "verified", ()),
        ("contradicted", "unsupported", ("pine",)),
        ("borne out", "unchecked", ()),
        ("not found", "unsupported", ()),
        ("borne out", "unchecked", ()),
        ("no claim", "unchecked", ()),
    ]
    assert len(prompts(model)) == 1
    assert "SECRET" not in prompts(model)[0]


def test_a_file_of_claims_takes_a_call_for_each_work_and_keeps_its_order(archive, write):
    rows = [
        {"id": 1, "painting_id": MILL, "claim": "Look."},
        {"id": 2, "painting_id": MILL, "claim": "Look again.", "context": "Look."},
        {"id": 3, "painting_id": "none", "claim": "Look."},
        {"id": 4, "painting_id": SHIP, "claim": "See it.", "context": "A ship sails."},
    ]
    model = researcher(rule=lambda sentence: {"verdict": "no claim"})
    results = list(morelli.check_all(archive, write("c.json", json.dumps(rows)), model=model))
    assert [getattr(result, "id", None) for result in results] == [1, 2, None, 4]
    assert ["text before it" in prompt for prompt in prompts(model)] == [False, True]


def test_what_the_judge_does_not_find_it_searches_for(archive, write, monkeypatch):
    monkeypatch.setattr("morelli.answering.research.drafts.FOUND_BY_SEARCH", 0)
    morelli.add(archive, write("fire.txt", "A faulty wire burnt the annexe."))
    rulings = iter(
        [
            {"verdict": "no claim"},
            {"verdict": "not found", "searches": ["annexe burnt"]},
            {"quotes": ["A faulty wire"]},
        ]
    )
    model = researcher(rule=lambda sentence: next(rulings))
    claims = morelli.check(
        archive, MILL, "Look. Its seal has otters, and oak was lost.", model=model
    )
    assert [claim.verdict for claim in claims] == ["no claim", "borne out"]
    assert ["faulty wire" in prompt for prompt in prompts(model)] == [False, True]
    assert '1. {"text before it": "Look."' in prompts(model)[1]


def test_a_strong_models_answer_loads_no_heavy_library(archive):
    search = {"tool": "search", "text": "three otters", "work": ""}
    replies = [
        {"plan": [], "calls": calls, "sentences": [], "language": "English", "declined": not calls}
        for calls in ([search], [])
    ]
    program = (
        "import sys; from morelli.cli import run; status = run(sys.argv[1:]);"
        "heavy = {'torch', 'transformers', 'sklearn', 'astropy', 'scipy.special'};"
        "sys.exit(' '.join(heavy & set(sys.modules)) or status)"
    )
    with servers.Service() as service:
        service.script = [servers.Plan(json.dumps(reply)) for reply in replies]
        model = ["--model", "large", "--base-url", service.address("openai"), "--device", "cpu"]
        line = [sys.executable, "-c", program, "ask", archive.path, "1950.1", "Whose seal?", *model]
        done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Oudermolen" in " ".join(service.requests[1].parts)
