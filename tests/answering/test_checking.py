import json

import pytest

import morelli
from morelli.answering.checking.claims import ClaimCheck, ClaimChecker
from morelli.answering.checking.hedges import dropped_qualifier, without_hedged_clauses
from morelli.answering.checking.picture import PictureCheck
from morelli.answering.checking.statements import StatementChecker, statements_in
from morelli.answering.checking.wording import in_order, missing_figures, missing_names
from morelli.answering.evidence import Evidence, numbered, own_evidence
from morelli.answering.record import Record
from morelli.answering.subject import find_subject
from morelli.collection import Item
from morelli.domains import load_domain
from morelli.errors import InputError
from tests.fakes import scripted, words

ART = load_domain("art")
WATCH = "Rembrandt finished The Night Watch in 1642.[3] He sold it to the militia of Amsterdam."
OTHERS = [
    Evidence("passage", "Rembrandt.txt", WATCH, page=2, context="Rembrandt"),
    Evidence(
        "description",
        "t.csv, item ship",
        "The Admiralty commissioned it for a council room.",
        context="Ship in a Gale. Pieter Claes",
        about="another",
    ),
    Evidence(
        "passage", "n.txt", "The mill was cut from a larger panel, probably in Paris.", about="this"
    ),
]


def sees_no_dog():
    return scripted(
        rate=lambda prompt, word: -1 if (word == "No") == ("dog" in words(prompt)) else -5
    )


@pytest.fixture
def check(gallery):
    """E1 is the image, E2 the record and E3 the description."""
    mill = find_subject(gallery, "mill")
    pool = numbered([*own_evidence(mill), *OTHERS])
    picture = PictureCheck(sees_no_dog(), mill.picture)
    return StatementChecker(ClaimChecker(gallery, mill), pool, picture).step


def test_a_mark_belongs_to_its_sentence_on_either_side_of_the_stop():
    found = statements_in("It is red [E1]. It is old. [E2, E3] It is here.")
    assert [(s.text, s.cited) for s in found] == [
        ("It is red.", ("E1",)),
        ("It is old.", ("E2", "E3")),
        ("It is here.", ()),
    ]


@pytest.mark.parametrize(
    ("sentence", "outright"),
    [
        ("Someone, perhaps the artist, cut it down.", "Someone, cut it down."),
        ("He may have used a model, and he sold it.", "He, and he sold it."),
        ("It was shown in May 1874.", "It was shown in May 1874."),
    ],
)
def test_a_hedge_takes_its_clause_with_it(sentence, outright):
    assert without_hedged_clauses(sentence, ART.ask.hedges) == outright


@pytest.mark.parametrize(
    ("fields", "claim", "dropped"),
    [
        ({"artist": "Anna Verhoef (workshop of)"}, "It is by Verhoef.", "workshop of Anna Verhoef"),
        ({"artist": "VERHOEF, Anna, attributed to"}, "Probably by Verhoef.", None),
        ({"artist": "Style of Anna Verhoef"}, "Probably by Verhoef.", "style of Anna Verhoef"),
        ({"date": "1650?"}, "The date is 1650.", "1650?"),
        ({"date": "after 1650"}, "The date is 1650.", "after 1650"),
        ({"date": "c. 1650"}, "It was made around 1650.", None),
    ],
)
def test_a_qualifier_counts_wherever_it_stands(fields, claim, dropped):
    assert dropped_qualifier(claim, Record(Item("1", metadata=fields), ART)) == dropped


@pytest.mark.real
def test_true_paraphrases_pass_with_the_sources_own_sentences(check):
    step = check("The Night Watch was completed in the 1640s [E4].")
    assert (step.support, step.basis) == ("verified", "source")
    assert step.citations[0].quote == "Rembrandt finished The Night Watch in 1642.[3]"
    for claim in (
        "Rembrandt sold The Night Watch to Amsterdam's militia [E4].",
        "The Mill at Dusk is attributed to Anna Verhoef [E2].",
        "The mill was cut from a larger panel [E6].",
        "The mill was perhaps cut down in Paris [E6].",
    ):
        assert check(claim).support == "verified", claim


@pytest.mark.real
def test_faulty_claims_are_flagged_and_kept(check):
    for claim, problem in {
        "Rembrandt finished The Night Watch in 1650 [E4].": "E4 says otherwise",
        "Rembrandt never finished The Night Watch [E4].": "E4 says otherwise",
        "Rembrandt finished The Night Watch in 1642 [E9].": "it cites E9, which is not in",
        "Rembrandt finished The Night Watch in 1642 [E3].": "“1642”",  # only its own mark counts
        "The Admiralty commissioned it for a council room [E5].": "E5 is about another work",
        "Rembrandt finished this painting in 1642 [E4].": "no source says this",
        "The artist is Anna Verhoef [E2].": "the record says “attributed to Anna Verhoef”",
        "The date is 1650 [E2].": "the record says “c. 1650”",
        "The mill was cut from a larger panel in Paris [E6].": "E6 says only “probably”",
        "Tulips were costly.": "no source says this",
    }.items():
        step = check(claim)
        assert step.support == "unsupported", claim
        assert problem in step.problems[0], claim
        assert step.text == claim.partition(" [")[0].rstrip(".") + "."


@pytest.mark.real
def test_what_is_said_of_the_picture_goes_back_to_the_picture(check):
    seen, unseen = (check(f"A {thing} lies on the grass [E1].") for thing in ("cow", "dog"))
    assert (seen.support, seen.basis) == ("unchecked", "image")
    assert unseen.problems == ("the picture does not show this",)
    for recalled in ("Vermeer painted it.", "It was stolen in 1911."):
        assert check(recalled, needs="visual").support == "unsupported"
    known = check("Tulips were costly.", needs="common-knowledge")
    assert (known.support, known.basis) == ("unchecked", "general knowledge")


@pytest.mark.real
def test_a_draft_gets_a_verdict_and_a_quote_for_each_sentence(gallery):
    draft = (
        "The Admiralty of Hoorn paid 400 guilders for it. It was painted in 1700. "
        "The painter was left-handed. Forty-three windmills drained the Beemster. "
        "A dog stands on the deck."
    )
    found = morelli.check(gallery, "ship", draft, model=sees_no_dog())
    assert [(claim.id, claim.verdict) for claim in found] == [
        (1, "borne out"),
        (2, "contradicted"),
        (3, "not found"),
        (4, "borne out"),
        (5, "contradicted"),
    ]
    assert found[1].citations[0].quote == "date: 1662"
    assert [piece.place for piece in found[3].evidence] == ["Windmill.txt, page 2"]


@pytest.mark.real
def test_a_field_contradicts_only_what_is_said_of_its_own_matter(gallery):
    draft = "Claes painted it in 1686, when he had become a father. It was stolen in 1911."
    painted, stolen = morelli.check(gallery, "ship", draft, model=sees_no_dog())
    assert (painted.verdict, painted.citations[0].quote) == ("contradicted", "date: 1662")
    assert stolen.verdict == "not found"


@pytest.mark.real
def test_the_command_checks_a_file_of_claims_and_a_wrapped_draft(gallery, command, write):
    rows = [
        {
            "id": "a",
            "painting_id": None,
            "claim": "Jo sold hats.",
            "evidence": "Jo was a hat seller.",
        },
        {
            "id": "b",
            "painting_id": "ship",
            "claim": "It has lost a mast.",
            "evidence": "It is old.",
        },
        {"id": "c", "painting_id": "gone", "claim": "It is old."},
        {"id": "d"},
    ]
    file = write("claims.jsonl", "\n".join(map(json.dumps, rows)))
    status, printed, said = command("check", gallery.path, "--claims", file, "--json")
    lines = [json.loads(line) for line in printed.splitlines()]
    assert [(line["id"], line["accepted"], line["support"]) for line in lines] == [
        ("a", True, "verified"),
        ("b", False, "unsupported"),
    ]
    assert lines[0]["citations"] == [{"evidence": "E1", "quote": "Jo was a hat seller."}]
    assert (status, "'gone'" in said, "no `claim`" in said) == (0, True, True)

    draft = write("draft.md", "# Label\n\nApple trees are in blossom behind\na wall.\n")
    status, printed, _ = command("check", gallery.path, "lost", draft)
    assert (status, printed.count("Borne out"), "Not found" in printed) == (0, 1, False)
    assert "no such file" in command("check", gallery.path, "lost", "missing.docx")[2]
    assert command("check", gallery.path, "lost")[0] == 2


@pytest.mark.real
def test_a_later_file_overturns_an_earlier_one_and_remarks_are_let_be(gallery, write):
    files = {
        "notes_1950.txt": "Ship in a Gale, by Pieter Claes, is painted on a walnut panel.",
        "study_2019.txt": "The panel of Ship in a Gale, by Pieter Claes, is oak and not walnut.",
    }
    morelli.add(gallery, *(write(name, text) for name, text in files.items()))
    draft = (
        "1. It is painted on a walnut panel. Its panel is oak. What would you do in such a storm? "
        "Did you know that it was stolen twice? The Rialto Bridge rises behind the ship."
    )
    found = morelli.check(gallery, "ship", draft, model=sees_no_dog())
    assert [(claim.verdict, claim.accepted, claim.support) for claim in found] == [
        ("no claim", True, "unchecked"),
        ("contradicted", False, "unsupported"),
        ("borne out", True, "verified"),
        ("no claim", True, "unchecked"),
        ("not found", False, "unsupported"),
        ("not found", False, "unsupported"),
    ]
    assert "oak and not walnut" in found[1].citations[0].quote
    assert found[4].citations == ()
    assert found[5].at_fault == ("Rialto Bridge",)


@pytest.mark.real
def test_the_picture_and_the_sources_each_bear_out_their_own_clause(gallery):
    told = "and the Admiralty of Hoorn commissioned this painting"
    draft = f"A cow stands on the deck, {told}. A dog stands on the deck, {told}."
    cow, dog = morelli.check(gallery, "ship", draft, model=sees_no_dog())
    assert (cow.verdict, cow.support) == ("borne out", "unchecked")
    assert {piece.kind for piece in cow.evidence} == {"image", "description"}
    assert (dog.accepted, dog.at_fault) == (False, ("A dog stands on the deck",))


@pytest.mark.real
def test_the_text_before_a_claim_says_who_is_meant_and_proves_nothing(gallery):
    checker = ClaimChecker(gallery, find_subject(gallery, "mill"))
    watch, claim = numbered(OTHERS[:1]), "He sold The Night Watch to the militia."
    assert checker.check("He sold it to the militia.", watch, "Rembrandt saw it.").passed
    assert not checker.check("He sold it to the militia.", watch, "Vermeer saw it.").passed
    assert not checker.check(claim, numbered(OTHERS[2:]), context=claim).passed


@pytest.mark.parametrize(
    ("odds", "verdict"),
    [(3, "borne out"), (0.4, "not found"), (-0.4, "not found"), (-3, "contradicted")],
)
def test_a_model_that_only_leans_one_way_gives_no_verdict(gallery, monkeypatch, odds, verdict):
    monkeypatch.setattr("morelli.answering.checking.statements.can_be_seen", lambda *_: True)
    monkeypatch.setattr(ClaimChecker, "check", lambda *_: ClaimCheck("not found"))
    mill = find_subject(gallery, "mill")
    model = scripted(rate=lambda _, word: -4 + (odds if word == "Yes" else 0))
    looks = PictureCheck(model, mill.picture)
    checker = StatementChecker(ClaimChecker(gallery, mill), numbered(own_evidence(mill)), looks)
    assert checker.check(statements_in("A cow lies there.")[0]).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "missing"),
    [
        ("An Italian sold it to Duerer.", []),
        ("It went to Indiana and then to Paris.", ["Indiana", "Paris"]),
        ("It cost 1850 lire in the 1640s, in the 17th century, for 21 days.", []),
        ("It cost 185 lire in the 1650s.", ["185", "1650"]),
    ],
)
def test_a_name_or_a_figure_may_stand_in_another_form(claim, missing):
    source = "In Italy, in 1642, Dürer paid 1,850 lire to Ines after twenty-one days."
    assert missing_names(claim, source) + missing_figures(claim, source) == missing


def test_the_words_at_fault_come_in_order_and_join_where_they_touch():
    claim = "In 1902 Nell Farrowday painted it."
    assert in_order(claim, ["painted", "Farrowday", "Nell", "absent"]) == (
        "Nell Farrowday painted",
    )
    assert in_order(claim, ["it", "1902"]) == ("1902", "it")


def test_an_empty_or_endless_draft_is_refused(survey):
    with pytest.raises(InputError, match="empty"):
        morelli.check(survey, "0", " \n")
    with pytest.raises(InputError, match="MORELLI_MAX_CLAIM"):
        morelli.check(survey, "0", "word " * 1000)


@pytest.mark.real
def test_a_direction_to_look_claims_nothing_unless_it_says_what_is_there(gallery):
    agreeable = scripted(rate=lambda prompt, word: -0.1 if word == "Yes" else -5)
    draft = "Look closely at the corners. Notice the dog on the deck."
    found = morelli.check(gallery, "ship", draft, model=agreeable)
    assert [claim.verdict for claim in found] == ["no claim", "borne out"]
