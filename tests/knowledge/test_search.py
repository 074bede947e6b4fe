import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import morelli
from morelli.collection import Passage
from morelli.knowledge import passage_search
from tests.fakes import speckled


@pytest.fixture
def museum(collection, write):
    write("a.png", speckled("red"))
    write("b.png", speckled("blue"))
    write(
        "t.csv", "id,image,artist,description\n1,a.png,Dürer,A young hare.\n2,b.png,Bosch,Owls.\n"
    )
    write("menu.txt", "\n".join(["Quagga", *(f"Entry {n}" for n in range(9))]))
    write("x.txt", "The hunter shot at the king.")
    morelli.add(collection, write("y.txt", "The king shot at the hunter.").parent)
    return collection


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "item", "source"),
    [
        ("durer", "1", "t.csv"),
        ("an owl", "2", "t.csv"),
        ("who was the king shot by", None, "y.txt"),
        ("hunter shot", None, "x.txt"),
        ("quagga", None, "menu.txt"),
    ],
)
def test_words_find_records_and_documents(museum, query, item, source):
    (hit,) = morelli.search(museum, query, k=1)
    assert (hit.item, hit.source) == (item, source)


@pytest.mark.slow
@pytest.mark.parametrize("query", ['AND "x* (', "NEAR(a b)", "text: -", "?!", "a\x00b"])
def test_a_query_is_only_ever_text(museum, query):
    assert not morelli.search(museum, query).total
    assert morelli.search(museum, f"owls {query}")[0].item == "2"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.text(min_size=1).filter(str.strip) | st.text('"*():^-x AND', min_size=9).filter(str.strip)
)
def test_any_text_can_be_a_query_or_the_value_of_a_filter(museum, query):
    assert len(morelli.search(museum, query, k=3)) <= 3
    for field in ("maker", "title", "accession", "label"):
        assert len(morelli.search(museum, where={field: query})) <= 2


def test_images_are_found_by_image_and_by_text(museum, write):
    hits = morelli.search(museum, image=write("q.png", speckled("blue", seed=5)))
    assert [hit.item for hit in hits] == ["2", "1"]
    assert {hit.source for hit in morelli.search(museum, "a hare", images=True)} == {
        "a.png",
        "b.png",
    }


def test_nonsense_finds_nothing_and_the_command_says_so(museum, command):
    assert morelli.search(museum, "xqzvk blorft") == []
    assert command("search", museum.path, "xqzvk")[1:] == ("", "Nothing found.\n")


def test_a_passage_says_which_words_it_holds(museum):
    hit = morelli.search(museum, "young unicorn hares")[0]
    assert (hit.item, hit.matched, hit.exact) == ("1", "words: young, hares", False)


def test_a_floor_keeps_near_misses_only_beside_a_passage_that_reaches_it():
    floor = passage_search.PassageFloor(least=0.5, coverage=0.2, bare_record=0.1)

    def found(cosine, coverage=0.0, item=None):
        return passage_search.ScoredPassage(Passage("", item=item), 0, cosine, ("mill",), coverage)

    near, far = found(0.47), found(0.3, 0.5)
    assert passage_search.above(floor, [near, far]) == []
    for enough in (found(0.51), found(0.41, 0.5), found(0.41, item="1"), found(-0.2, 1)):
        assert passage_search.above(floor, [near, enough, far]) == [near, enough]


def test_a_text_that_no_picture_comes_near_finds_none(museum, clip, new, monkeypatch):
    monkeypatch.setitem(passage_search.PICTURE_FLOORS, (str(clip), "art"), 1.1)
    hits = morelli.search(museum, "a hare", images=True)
    assert (hits, "The nearest are" in hits.notes[0]) == ([], True)
    assert len(morelli.search(museum, image=new[0])) == 2


@pytest.mark.parametrize("limit", ["1", "100"])
def test_filters_hold_for_passages_and_pictures(museum, write, monkeypatch, limit):
    monkeypatch.setenv("MORELLI_MAX_EXACT_SEARCH", limit)
    blue = write("../q.png", speckled("blue", seed=5))
    for sought in ({"text": "hare owls king"}, {"text": "owls", "images": True}, {"image": blue}):
        assert [hit.item for hit in morelli.search(museum, **sought, where="maker=Durer")] == ["1"]
    assert [hit.item for hit in morelli.search(museum, image=blue, sort="-maker")] == ["1", "2"]
    assert [hit.item for hit in morelli.search(museum, image=blue, start=1)] == ["1"]


@pytest.mark.parametrize(
    ("query", "is_covered"), [("young hares", True), ("Drer's hare", True), ("Goya's hare", False)]
)
def test_a_misspelt_word_does_not_count_against_the_passage_that_has_it(museum, query, is_covered):
    found = passage_search.candidates(museum, query, k=10)
    assert max((one.coverage for one in found if one.passage.item == "1"), default=0) > 0
    assert any(one.coverage == 1 for one in found) == is_covered


def test_a_word_that_is_only_like_another_finds_nothing_by_itself(museum):
    assert not any(one.coverage for one in passage_search.candidates(museum, "hunger shoot", k=10))
    assert not any(one.coverage for one in passage_search.candidates(museum, "shunter", k=10))
