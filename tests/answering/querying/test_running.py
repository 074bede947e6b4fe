import json

import pytest

import morelli
from morelli.errors import InputError
from tests.fakes import colour_of, pictures, scripted, speckled, words

VOSS = {"field": "maker", "test": "is", "values": ["voss"]}


def run(collection, *where, **rest):
    return morelli.ask_collection(collection, query={"where": where, **rest})


def left_out(answer):
    return {left.reason: left.items for left in answer.left_out}


def test_a_makers_works_are_the_firm_ones_and_the_rest_is_named(museum):
    answer = run(museum, VOSS, result="count")
    assert (answer.number, answer.items, list(left_out(answer).values())) == (
        2,
        ("1", "2"),
        [("3",)],
    )
    assert "Left out: 1 item with a qualified attribution" in answer.answer
    assert run(museum, VOSS, attribution="any").number == 3


def test_a_date_has_to_lie_wholly_in_the_range(museum):
    answer = run(museum, {"field": "date", "test": "between", "high": 1879})
    assert answer.items == ("1", "3", "4", "10")
    assert left_out(answer) == {
        "a date that lies only partly in the range": ("2",),
        "no known date": ("5",),
    }
    assert run(museum, {"field": "date", "test": "between", "low": 1400, "high": 1499}).items == (
        "4",
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "items"),
    [
        ({"field": "title", "test": "has", "values": ["mills"]}, "1 4"),
        ({"field": "title", "test": "has", "values": ["Saint Jerome"]}, "2"),
        ({"field": "title", "test": "starts", "values": ["mill"]}, "1"),
        ({"field": "medium", "test": "has", "values": ["canvas", "panel"], "negated": True}, "5"),
        ({"field": "Department", "test": "is", "values": ["old masters"]}, "4 5 10"),
        ({"field": "nationality", "test": "is", "values": ["French", "German"]}, "4 5 10"),
        ({"field": "maker", "test": "known", "negated": True}, "10"),
        ({"field": "width", "test": "above", "low": 60}, "3"),
        ({"field": "born", "test": "below", "high": 1500}, "4 5"),
        ({"field": "title", "test": "has", "values": ["') OR 1=1; DROP TABLE items; --"]}, ""),
    ],
)
def test_each_test_picks_its_items(museum, condition, items):
    assert run(museum, condition).items == tuple(items.split())


def test_items_are_sorted_grouped_and_added_up(museum):
    assert run(museum, result="first", by="date").items == ("4",)
    assert run(museum, result="first", by="date", skip=1).items == ("10",)
    assert run(museum, VOSS, result="last", by="date").items == ("2",)
    assert run(museum, by="area", descending=True).items == ("3", "1", "2", "4", "5", "10")
    assert run(museum, result="group", by="century").groups == {
        "19th century": 3,
        "15th century": 1,
        "17th century": 1,
    }
    assert run(museum, result="group", by="maker", limit=1).groups == {
        "Ivo Brandt": 2,
        "Mara Voss": 2,
    }
    assert run(museum, result="distinct", by="department").number == 2
    assert run(museum, result="average", by="height").number == pytest.approx(170 / 3)


def test_a_private_column_is_out_of_reach(museum):
    with pytest.raises(InputError, match="no field or public column 'valuation'"):
        run(museum, {"field": "valuation", "test": "above", "low": 100})
    with pytest.raises(InputError, match="no field or public column"):
        run(museum, result="sum", by="valuation")


def test_a_query_that_is_not_one_names_its_fault(museum):
    with pytest.raises(InputError, match=r"where\.0: a condition with “is above” needs a low end"):
        run(museum, {"field": "date", "test": "above"})


def test_the_printed_query_can_be_edited_and_run(museum, command, write):
    out = command("ask", museum.path, "--query", json.dumps({"where": [VOSS]}), "--json")[1]
    assert {"answer", "abstained", "query", "items", "number"} <= json.loads(out).keys()
    edited = write("q.json", out.replace('"voss"', '"Brandt"'))
    assert "The Old Mill, by Ivo Brandt" in command("ask", museum.path, "--query", edited)[1]
    assert command("ask", museum.path, "1")[0] == 2


@pytest.fixture
def pictured(museum, write):
    for name, colour in {"1": "red", "2": "blue", "3": "red", "4": "red"}.items():
        file = write(f"photos/{name}.png", speckled(colour, int(name)))
    morelli.add(museum, file.parent, embed=False)
    return museum


@pytest.fixture
def seeing_red():
    def rate(prompt, answer):
        is_red = colour_of(pictures(prompt)[0]) == "red" and "dog" in words(prompt)
        return -0.01 if is_red == (answer == "Yes") else -9.0

    return scripted(rate=rate, scores=True, strong=True)


def test_what_pictures_show_is_a_set_with_regions_and_combines_with_fields(pictured, seeing_red):
    def shown(*more, **own):
        where = [{"field": "picture", "test": "shows", "values": ["a dog"], **own}, *more]
        return morelli.ask_collection(pictured, query={"where": where}, model=seeing_red)

    assert (sorted(shown().items), left_out(shown())) == (
        ["1", "3", "4"],
        {"no picture": ("5", "10")},
    )
    assert "At least 3 items" in shown().answer
    assert shown(negated=True).items == ("2",)
    (sighting,) = shown(VOSS).sightings
    assert (sighting.item, sighting.thing, len(sighting.region)) == ("1", "a dog", 4)


def test_tags_count_only_once_they_are_accepted(pictured, seeing_red, tmp_path, write):
    def exported():
        morelli.export(pictured, tmp_path / "out.csv")
        return (tmp_path / "out.csv").read_text("utf-8").count("dog")

    suggested = morelli.tag(pictured, vocabulary=["dog", "boat"], model=seeing_red)
    assert [(t.item, t.tag, t.status) for t in suggested] == [
        (n, "dog", "suggested") for n in "134"
    ]
    assert (exported(), pictured.passages.count("dog")) == (0, 0)
    morelli.add(pictured, write("more.csv", "id,room\n1,7\n"), embed=False)
    morelli.decide_tags(pictured, accept=False, items=["3"])
    morelli.decide_tags(pictured, accept=True)
    morelli.undo(pictured)
    assert (exported(), pictured.passages.count("dog")) == (2, 2)
    assert morelli.tag(pictured, vocabulary=["dog"], model=seeing_red) == []
    morelli.decide_tags(pictured, accept=False, items=["1"], tags=["Dog"])
    assert exported() == 1
