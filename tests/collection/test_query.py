import random

import pytest
from fastapi.testclient import TestClient

import morelli
from morelli.errors import InputError, UsageError
from morelli.web import create_app

WORKS = """id,title,artist,date,medium,type,flux,donor
1,Mill,"Mara Voss (Dutch, 1840-1910)",1875,Oil on canvas,SBc,5 mJy,Quux
2,Mill,"Mara Voss (Dutch, 1840-1910)",1878–82,"Oil on canvas, mounted on board",Sbc,7 mJy,Quux
3,Harbour,"Follower of Mara Voss (Dutch, 1840-1910)",1920,Oil on panel,Sbc,,Zork
4,Harbour,"Ivo Brandt (German, 1790-1850)",1830,Tempera on panel,,,Zork
5,Sisters,"Ivo Brandt (German, 1790-1850)",1855,"Oil on panel, transferred to canvas",,,Zork
6,Portrait,Flemish,after 1650,Oil on copper,,,Zork
7,Lilies,"Thomas Moore (Irish, 1820-1870)",,,,,Zork
8,Boats,"Thomas More (English, 1478-1535)",1500,Ink,,,Zork
"""
VOSS, BRANDT = ({"field": "maker", "values": [name]} for name in ("Voss", "Brandt"))


@pytest.fixture(scope="module")
def museum(tmp_path_factory, art):
    folder = tmp_path_factory.mktemp("query")
    (folder / "t.csv").write_text(WORKS, encoding="utf-8")
    with morelli.Collection(folder / "museum", art) as collection:
        morelli.add(collection, folder / "t.csv", private=["donor"], embed=False)
        yield collection


def run(collection, *where, **rest):
    return morelli.ask_collection(collection, query={"where": where, **rest})


def condition(field, test, *values, **rest):
    return {"field": field, "test": test, "values": values, **rest}


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ({"test": "any", "of": [BRANDT, condition("medium", "has", "copper")]}, "456"),
        (
            {"test": "all", "negated": True, "of": [VOSS, condition("title", "is", "Mill")]},
            "345678",
        ),
        (condition("date", "above", other="died"), "35"),
        (condition("date", "below", other="born", of=[VOSS]), "48"),
        (condition("date", "between", other="life", of=[VOSS]), "125"),
        (condition("maker", "is", other="maker", of=[condition("id", "is", "4")]), "45"),
        (condition("artist", "is", "Voss"), "12"),
        (condition("maker", "is", "Moore"), "7"),
        (condition("maker", "is", "Flemish"), "6"),
        (condition("maker", "is", "Ivo Brandt (German, 1790-1850)"), "45"),
        (condition("nationality", "is", "Germany", "flemish"), "456"),
        (condition("medium", "is", "oil"), "12356"),
        (condition("medium", "is", "oil on canvas", negated=True), "234568"),
        (condition("medium", "has", "oil on canvas", negated=True), "34568"),
        (condition("medium", "has", "transfer"), "5"),
        (condition("title", "has", "lily"), "7"),
        (condition("century", "is", "19th"), "1245"),
        (condition("date", "is", "1870s"), "1"),
        (condition("date", "is", "1870–1889"), "12"),
        (condition("date", "above", low=1600), "123456"),
        (condition("type", "is", "SBc"), "1"),
        (condition("type", "is", "Sbc"), "23"),
        (condition("died", "above", low=1900), "12"),
    ],
)
def test_a_condition_picks_its_items(museum, where, items):
    assert "".join(run(museum, where).items) == items


def test_parts_give_shares_differences_and_counts(museum):
    share = run(museum, condition("medium", "has", "oil"), result="share", parts=[VOSS])
    assert (share.number, share.groups) == (40, {"Voss": 2, "the rest": 3})
    assert "40%: 2 of 5 items." in share.answer
    difference = run(museum, result="difference", parts=[BRANDT, condition("maker", "is", "More")])
    assert (difference.number, difference.groups) == (1, {"Brandt": 2, "More": 1})
    assert run(museum, result="count", parts=[VOSS, BRANDT]).items == ("1", "2", "4", "5")


def test_groups_can_be_bounded_in_size(museum):
    repeats = run(museum, result="group", by="title", at_least=2)
    assert (repeats.number, repeats.groups) == (2, {"Harbour": 2, "Mill": 2})
    alone = run(museum, result="distinct", by="maker", at_most=1)
    assert (alone.number, list(alone.groups)) == (2, ["Thomas Moore", "Thomas More"])
    assert run(museum, result="group", by="type").groups == {"Sbc": 2, "SBc": 1}


def test_the_reading_comes_before_the_number_and_near_cases_can_be_taken_in(museum):
    answer = run(museum, VOSS, condition("date", "below", high=1880), result="count")
    assert answer.answer.startswith(
        "Count items where maker is “Voss”, and date is before 1880. 1 item. Left out: 1 item with"
    )
    near = [out.near for out in answer.left_out]
    assert morelli.ask_collection(museum, query=answer.query.loosened(near)).items == ("1", "2")


def test_a_value_that_cannot_match_is_said_with_the_nearest(museum):
    answer = run(museum, condition("maker", "is", "Brant"), result="count")
    assert (answer.number, answer.abstained) == (0, False)
    assert "No item's maker is “Brant”. The nearest: “Ivo Brandt”." in answer.answer
    assert "“Tempera on panel”" in morelli.search(museum, where="medium=tempra on panel").notes[0]


@pytest.mark.parametrize(
    ("where", "reason"),
    [
        (condition("label", "is", "SBc"), "“SBc” is a value of the column “type”"),
        (condition("label", "is", "SBc", negated=True), "No item has a value for “label”"),
        (condition("width", "above", low=100), "No item has a value for “width”"),
        (condition("flux", "above", low=6), "No value of “flux” is a plain number"),
        (
            condition("date", "below", other="born", of=[condition("maker", "is", "Monet")]),
            "No item's maker is “Monet”",
        ),
    ],
)
def test_what_the_table_cannot_tell_is_never_a_plain_zero(museum, where, reason):
    answer = run(museum, where, result="count")
    assert (answer.abstained, answer.number) == (True, None)
    assert reason in answer.answer


def test_words_that_lie_apart_are_named_and_not_counted(museum):
    answer = run(museum, condition("medium", "has", "panel canvas"), result="count")
    assert (answer.number, [out.items for out in answer.left_out]) == (0, [("5",)])


def test_a_column_with_a_fields_name_can_be_named_if_it_is_no_such_field(collection, write):
    morelli.add(collection, write("t.csv", "id,Width,area\n1,3,north\n2,30,south\n"), embed=False)
    for where in ("width=10..", "area=south"):
        assert [hit.item for hit in morelli.search(collection, where=where)] == ["2"]


def test_an_amount_with_a_unit_is_refused_in_a_filter(museum):
    with pytest.raises(UsageError, match="'height' is in cm"):
        morelli.search(museum, where="height=1m..")


@pytest.mark.parametrize(
    "query",
    [
        {"where": [condition("title", "is", other="donor")]},
        {"where": [condition("id", "is", other="id", of=[condition("donor", "is", "Quux")])]},
        {"result": "share", "parts": [{"test": "any", "of": [condition("donor", "known")]}]},
    ],
)
def test_a_private_column_is_out_of_reach_wherever_it_is_named(museum, query):
    with pytest.raises(InputError, match="no field or public column 'donor'"):
        morelli.ask_collection(museum, query=query)


SURNAMES = ("Voss", "Brandt", "Moore", "More")
MEDIA = ("Oil on canvas", "Oil on panel", "Tempera on panel", "Ink")
ROOMS = ("East", "West", "East; West")


def invented_work(chance):
    def perhaps(value):
        return value if chance.random() < 0.85 else None

    first = chance.randrange(1601, 1660)
    spans = [(first, first), (first, first + chance.randrange(1, 15)), (first, None)]
    return {
        "maker": perhaps(chance.choice(SURNAMES)),
        "is_qualified": chance.random() < 0.25,
        "years": perhaps(chance.choices(spans, [5, 4, 1])[0]),
        "medium": perhaps(chance.choice(MEDIA)),
        "room": perhaps(chance.choice(ROOMS)),
        "floor": perhaps(chance.randrange(10)),
    }


def row_of(number, work):
    maker = work["maker"] and f"{'Workshop of ' * work['is_qualified']}Anna {work['maker']}"
    first, last = work["years"] or (None, None)
    date = first and (f"after {first - 1}" if last is None else f"{first}-{last}")
    cells = (f"w{number:02}", maker, first if first == last else date, work["medium"])
    return ",".join("" if c is None else str(c) for c in (*cells, work["room"], work["floor"]))


def invented_filter(chance):
    """As `--where` writes it, as a query does, and as plain Python."""
    negated, loose = chance.random() < 0.25, chance.random() < 0.3
    field = chance.choice(["maker", "date", "medium", "room", "floor"])
    low = chance.randrange(1600, 1650) if field == "date" else chance.randrange(8)
    high = low + chance.randrange(25 if field == "date" else 4)
    words = {"maker": SURNAMES, "medium": ("oil", "panel", "ink"), "room": ("east", "West")}
    if field in words:
        values = chance.sample(words[field], chance.choice([1, 2]))
        text, typed = (
            "|".join(values),
            condition(field, "has" if field == "medium" else "is", *values),
        )
    else:
        text, typed = f"{low}..{high}", condition(field, "between", low=low, high=high)

    def holds(work):
        if field == "maker":
            return (work["maker"] in values and (loose or not work["is_qualified"])) != negated
        own = work["years" if field == "date" else field]
        if own is None:
            return False
        if field == "date":
            first, last = own[0], own[1] or 2020
            overlaps = first <= high and last >= low
            return not overlaps if negated else overlaps if loose else low <= first <= last <= high
        if field == "floor":
            return (low <= own <= high) != negated
        return any(value.lower() in own.lower() for value in values) != negated

    written = f"{field}{'!' * negated}{'~' * loose}={text}"
    return written, typed | {"negated": negated, "loose": loose}, holds


@pytest.mark.slow
def test_the_command_the_web_and_a_query_give_the_items_that_plain_python_does(
    collection, write, command
):
    chance = random.Random(29)
    works = [invented_work(chance) for _ in range(50)]
    rows = "\n".join(row_of(number, work) for number, work in enumerate(works))
    morelli.add(
        collection, write("t.csv", f"id,artist,date,medium,room,floor\n{rows}"), embed=False
    )
    found = 0
    with TestClient(create_app(collection), base_url="http://127.0.0.1") as client:
        for _ in range(60):
            filters = [invented_filter(chance) for _ in range(chance.randrange(1, 4))]
            written, typed, tests = zip(*filters, strict=True)
            ids = [f"w{n:02}" for n, work in enumerate(works) if all(t(work) for t in tests)]
            flags = [part for text in written for part in ("--where", text)]
            printed = command("search", collection.path, *flags)[1]
            page = client.get("/", params={"where": written}).text
            listed = client.get("/api/items", params={"where": written}).json()["items"]
            every = [f"w{number:02}" for number in range(len(works))]
            assert [name for name in every if f"item {name}" in printed] == ids, written
            assert [name for name in every if f'href="/items/{name}' in page] == ids, written
            assert sorted(item["id"] for item in listed) == ids, written
            assert list(run(collection, *typed).items) == ids, written
            either = [f"w{n:02}" for n, work in enumerate(works) if any(t(work) for t in tests)]
            assert list(run(collection, {"test": "any", "of": typed}).items) == either, written
            found += bool(ids)
    assert found > 40


@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "items"),
    [
        ("date=before 1880", "1458"),
        ("date=after 1850", "1235"),
        ("date=>1850", "1235"),
        ("date=1855-", "1235"),
        ("date=1870s", "1"),
        ("date=1870–1879&near=true", "126"),
        ("maker=Voss&near=true", "123"),
    ],
)
def test_the_web_filters_take_periods_as_people_write_them(museum, address, items):
    with TestClient(create_app(museum), base_url="http://127.0.0.1") as client:
        page = client.get(f"/?{address}").text
    assert "".join(name for name in "12345678" if f'href="/items/{name}' in page) == items


def test_the_web_names_what_it_left_out_and_offers_values(museum):
    with TestClient(create_app(museum), base_url="http://127.0.0.1") as client:
        page = client.get("/?maker=Voss").text
        assert "Left out: 1 with a qualified attribution" in page
        assert "/?maker=Voss&amp;near=True" in page
        assert client.get("/api/values?field=type").json() == {"Sbc": 2, "SBc": 1}
        assert client.get("/api/values?field=donor").is_client_error
        assert "where=label=" in client.get("/api/items?label=A").text
