import pytest

from morelli.answering.evidence import Evidence, numbered
from morelli.answering.verify import Checker
from morelli.domains import load_domain
from morelli.models.encoders import cross_encoder

ART = load_domain("art")
WATCH = "Rembrandt finished The Night Watch in 1642.[3] It hangs in Amsterdam."
POOL = numbered(
    [
        Evidence("image", "a.png", "The image", about="this"),
        Evidence(
            "metadata", "t.csv", "artist: Attributed to Anna Verhoef\ndate: c. 1650", about="this"
        ),
        Evidence("passage", "Rembrandt.txt", WATCH, page=2, context="Rembrandt"),
        Evidence(
            "description",
            "t.csv, item ship",
            "The Admiralty commissioned it for a council room.",
            context="Ship in a Gale. Pieter Claes",
            about="another",
        ),
    ]
)


def check(text, entailed=1.0, **options):
    return Checker(POOL, ART, lambda pairs: [entailed] * len(pairs)).step(text, **options)


def test_a_true_claim_gets_the_sources_own_sentence_as_its_quote():
    step = check("The Night Watch was finished in 1642 [E3].")
    assert (step.support, step.basis) == ("verified", "source")
    assert [(c.evidence, c.quote) for c in step.citations] == [
        ("E3", "Rembrandt finished The Night Watch in 1642.[3]")
    ]


@pytest.mark.parametrize(
    ("claim", "problem"),
    [
        ("Rembrandt finished The Night Watch in 1650 [E3].", "E3 does not mention 1650"),
        ("Vermeer finished The Night Watch in 1642 [E3].", "E3 does not mention Vermeer"),
        ("Rembrandt finished The Night Watch in 1642 [E9].", "it cites E9, which is not in"),
        ('Rembrandt finished "The Day Watch" in 1642 [E3].', "“The Day Watch” are not in E3"),
        ("The Admiralty commissioned it for a council room [E4].", "E4 is about another work"),
        ("Rembrandt finished this painting in 1642 [E3].", "E3 is not about this painting"),
        ("The artist is Anna Verhoef [E2].", "the record says “Attributed to Anna Verhoef”"),
        ("The date is 1650 [E2].", "the record says “c. 1650”"),
        ("Tulips were costly.", "no source says this"),
    ],
)
def test_a_faulty_claim_is_flagged_and_kept(claim, problem):
    step = check(claim)
    assert step.support == "unsupported"
    assert problem in step.problems[0]
    assert step.text == claim.partition(" [")[0].rstrip(".") + "."


def test_qualified_claims_pass():
    assert check("The artist is attributed to Anna Verhoef [E2].").support == "verified"
    assert check("The date is about 1650 [E2].").support == "verified"


def test_a_paraphrase_needs_entailment_but_a_quote_does_not():
    assert check("The Night Watch was finished in 1642.", entailed=0).support == "unsupported"
    assert check("Rembrandt finished The Night Watch in 1642.", entailed=0).support == "verified"


def test_sight_and_general_knowledge_are_never_called_verified():
    seen = check("A mill stands by water.", needs="visual")
    known = check("Mills grind corn.", needs="common-knowledge")
    assert (seen.support, seen.basis) == ("unchecked", "image")
    assert (known.support, known.basis) == ("unchecked", "general knowledge")


@pytest.mark.real
def test_the_entailment_model_catches_a_negation():
    checker = Checker(POOL, ART, cross_encoder(ART.encoders.entailment).entailment)
    assert checker.step("The Night Watch was finished in 1642.").support == "verified"
    assert checker.step("Rembrandt never finished The Night Watch.").support == "unsupported"


def test_a_name_that_the_model_claims_to_see_is_flagged():
    step = check('It is "The Last Supper" by Leonardo.', needs="visual")
    assert step.problems == ("“Last, Supper, Leonardo” is recalled, not seen",)
    assert check("A mill by Verhoef stands there.", needs="visual").support == "unchecked"


@pytest.mark.parametrize(
    "claim", ["Vermeer painted it.", "It was stolen.", "It is from 1650 [E1]."]
)
def test_history_cannot_be_seen(claim):
    assert check(claim, needs="visual").support == "unsupported"


@pytest.mark.parametrize(
    ("line", "claim"),
    [
        ("artist: Anna Verhoef (workshop of)", "The artist is Anna Verhoef."),
        ("artist: VERHOEF, Anna, attributed to", "The artist is Anna Verhoef."),
        ("date: 1650?", "The date is 1650."),
        ("date: after 1650", "The date is 1650."),
    ],
)
def test_a_qualifier_counts_wherever_it_stands(line, claim):
    pool = numbered([Evidence("metadata", "t.csv", line, about="this")])
    (problem,) = Checker(pool, ART, lambda _: [1]).step(claim).problems
    assert problem == f"the record says “{line.partition(': ')[2]}”"


def test_a_shared_title_does_not_name_the_other_work():
    theft = "Untitled was stolen in 1994."
    own = Evidence("metadata", "t.csv", "title: Untitled", about="this")
    other = Evidence("description", "t.csv", theft, context="Untitled. 1960", about="another")
    assert Checker(numbered([own, other]), ART, lambda _: [1]).step(theft).support == "unsupported"
