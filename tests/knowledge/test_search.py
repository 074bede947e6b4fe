import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import morelli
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


@pytest.mark.parametrize("query", ['AND "x* (', "NEAR(a b)", "text: -", "?!", "a\x00b"])
def test_a_query_is_only_ever_text(museum, query):
    assert len(morelli.search(museum, query, k=3)) == 3


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.text(min_size=1).filter(str.strip) | st.text('"*():^-x AND', min_size=9).filter(str.strip)
)
def test_any_query_gives_hits(museum, query):
    assert len(morelli.search(museum, query, k=3)) == 3


def test_images_are_found_by_image_and_by_text(museum, write):
    hits = morelli.search(museum, image=write("q.png", speckled("blue", seed=5)))
    assert [hit.item for hit in hits] == ["2", "1"]
    assert {hit.source for hit in morelli.search(museum, "a hare", images=True)} == {
        "a.png",
        "b.png",
    }
