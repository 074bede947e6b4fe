import pytest

import morelli
from morelli.errors import CallError, UsageError
from morelli.knowledge.passage_search import PICTURE_FLOORS
from morelli.knowledge.vectors import image_encoder_of
from morelli.models import Reply
from tests.comparisons.conftest import assert_own_citations, looker
from tests.fakes import scripted


def ids(tour):
    return [stop.work.item for stop in tour.stops]


def test_ones_own_works_are_put_in_order_with_no_model(museum):
    works = ["last", "calm", "quay", "gale", "calm"]
    tour = morelli.tour(museum, works=works, order="date", model="no/such-model")
    assert (ids(tour), tour.notes) == (["quay", "gale", "calm", "last"], ())
    assert [stop.link.text for stop in tour.stops[1:]] == [
        "10 years later.",
        "8 to 13 years later; also by Pieter Claes.",
        "Perhaps of the same time.",
    ]
    for stop in tour.stops:
        assert_own_citations(filter(None, [stop.link, *stop.reasons]), tour.evidence)


def test_a_tour_walks_by_room_where_there_is_one(museum):
    tour = morelli.tour(museum, "Claes", stops=3)
    route = [(stop.location, stop.work.item) for stop in tour.stops]
    assert (tour.order, route) == ("room", [("9", "gale"), ("9", "calm"), ("10", "mill")])
    assert tour.stops[2].link.text == "On to room 10; about 20 to 25 years earlier."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("theme", "where", "found"),
    [
        ("dragons", None, []),
        ("SECRET", None, []),
        ("the 1650s", None, ["mill", "quay"]),
        ("since 1670", None, ["calm", "last"]),
        ("until 1662", None, ["mill", "quay", "gale"]),
        ("Claes prior to 1670", {"medium": "canvas"}, ["gale"]),
        ("", ["maker=Bird"], ["last"]),
    ],
)
def test_a_theme_is_a_search_and_its_period_a_filter(museum, theme, where, found):
    tour = morelli.tour(museum, theme, where=where, order="date")
    assert ids(tour) == found
    assert ("No work was found on this theme." in tour.notes) == (not found)


def test_a_stop_quotes_the_sentence_that_the_search_found(museum):
    (stop,) = morelli.tour(museum, "mast", stops=1).stops
    assert stop.reasons[0].text == "Its description says: “A vessel has lost her mast.”"


def test_a_picture_joins_only_if_the_model_sees_the_theme(museum, monkeypatch):
    encoder = image_encoder_of(museum).checkpoint.name  # though `search` would be sure of none
    monkeypatch.setitem(PICTURE_FLOORS, (encoder, museum.domain.name), 1.1)
    tour = morelli.tour(museum, "ships", images=True, order="date", model=looker())
    assert ids(tour) == ["quay", "gale", "calm"]
    assert [stop.reasons[0].support for stop in tour.stops] == ["unchecked", "verified", "verified"]
    assert tour.notes == ("Only 3 works were found on this theme, of the 6 asked for.",)


def test_a_failed_service_is_not_taken_for_an_empty_picture(museum):
    model = scripted(lambda *_: Reply("down", "failed"), scores=False, remote=True)
    with pytest.raises(CallError):
        morelli.tour(museum, "dragons", images=True, model=model)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"theme": "ships", "stops": 0},
        {"theme": "ships", "order": "price"},
        {"theme": "ships of 1650 or 1674"},
        {"works": ["mill"], "where": "maker=Bird"},
    ],
)
def test_wrong_arguments_are_told(museum, options):
    with pytest.raises(UsageError):
        morelli.tour(museum, **options)


def test_the_command_writes_markdown_and_text_stays_text(museum, command, tmp_path):
    out = tmp_path / "page.md"
    status, printed, _ = command("tour", museum.path, "Roos", "--stops", 1, "--out", out)
    assert (status, "maker: Jan Roos" in printed) == (0, True)
    assert out.read_text("utf-8").startswith("# A tour on “Roos”")
    assert "2. “Ship in" in command("tour", museum.path, "--work", "gale", "--work", "last")[1]
    command("tour", museum.path, "--work", "gale", "--work", "last")
    assert [set(kept.works) for kept in museum.answers.about("last", "tour")] == [{"gale", "last"}]
    assert "*Quay* &lt;1" in morelli.tour(museum, "Roos")._repr_html_()
