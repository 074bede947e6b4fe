from dataclasses import replace

import pytest

from morelli.collection import Collection, Item, TextConflict, View
from morelli.collection.texts import TextFilter
from morelli.errors import InputError
from morelli.images import WorkingCopy

COPIES = [WorkingCopy("png", name) for name in (b"front", b"back", b"new")]


def put(collection, name, *, front=0, **metadata):
    views = [View(n, n, n, COPIES[c].digest) for n, c in (("front", front), ("back", 1))]
    item = Item(name, metadata={"title": "Hats"} | metadata, views=tuple(views))
    collection.items.put(item, [], COPIES)


@pytest.fixture
def collection(tmp_path):
    with Collection(tmp_path / "c") as collection:
        for name in "abc":
            put(collection, name)
        yield collection


def draft(collection, name, text, **more):
    return collection.texts.draft(
        collection.items[name], "alt", {"answer": text}, model="tiny", **more
    )


def test_a_models_draft_replaces_its_own_and_never_a_persons_or_an_approved_one(collection):
    texts = collection.texts
    draft(collection, "a", "One.")
    second = draft(collection, "a", "Two.")
    assert texts.get("a", "alt") == second
    texts.write("a", "alt", "Mine.", author="Ann", based_on=second.version)
    texts.approve(draft(collection, "b", "Good.").version, by="Ann")
    assert not any(draft(collection, name, "Three.").stands for name in "ab")
    assert [(t.text, t.status, t.author, t.approver) for t in texts] == [
        ("Mine.", "draft", "Ann", None),
        ("Good.", "approved", "tiny", "Ann"),
    ]
    assert [t.text for t in texts.versions("a", "alt")] == ["Three.", "Mine.", "Two.", "One."]


def test_the_later_of_two_edits_is_a_conflict_and_both_are_kept(collection):
    texts, first = collection.texts, draft(collection, "a", "One.").version
    ann = texts.write("a", "alt", "Ann's.", author="Ann", based_on=first)
    for _ in range(2):
        with pytest.raises(TextConflict) as raised:
            texts.write("a", "alt", "Bo's.", author="Bo", based_on=first, approve=True)
    assert (raised.value.standing, raised.value.proposed.text) == (ann, "Bo's.")
    assert [t.status for t in texts.versions("a", "alt")] == ["conflict", "draft", "draft"]
    with pytest.raises(TextConflict):
        texts.approve(first, by="Bo")
    assert texts.approve(raised.value.proposed.version, by="Ann", based_on=ann.version).stands


def test_a_change_of_record_or_picture_flags_a_text_until_it_is_approved_again(collection):
    texts = collection.texts
    version = texts.approve(draft(collection, "a", "One.").version, by="Ann").version
    for change, flag in [
        ({"room": "12"}, ""),
        ({"title": "Bonnets"}, "record"),
        ({}, ""),
        ({"front": 2}, "picture"),
    ]:
        put(collection, "a", **change)
        assert texts.get("a", "alt").changed == flag
    assert texts.approve(version, by="Bo").changed == ""


def test_the_queue_has_the_flagged_and_the_doubtful_first(collection):
    texts = collection.texts
    texts.approve(draft(collection, "a", "Done.").version, by="Ann")
    draft(collection, "a", "Plain.", view="back")
    draft(collection, "b", "Doubtful.", doubts=["It names no subject."])
    texts.approve(draft(collection, "c", "Flagged.").version, by="Ann")
    put(collection, "c", title="Bonnets")
    assert [t.text for t in texts.queue()] == ["Flagged.", "Doubtful.", "Plain.", "Done."]
    assert [t.text for t in texts.queue(TextFilter(status="draft"), offset=1)] == ["Plain."]
    assert texts.count(TextFilter(only="waiting")) == 3
    assert texts.counts() == {"alt": {"approved": 2, "draft": 2, "doubtful": 1, "flagged": 1}}


def test_only_missing_and_outdated_drafts_are_due(collection):
    texts = collection.texts
    draft(collection, "a", "One.", method="m", view="front")
    texts.reject(draft(collection, "b", "Bad.", method="m").version)
    texts.write("c", "alt", "Mine.", author="Ann", based_on=None)
    assert texts.get("b", "alt") is None
    assert texts.due("alt") == [("a", "back"), ("b", "back"), ("c", "back")]
    assert texts.due("alt", method="n", further_views=False) == [("a", ""), ("b", "")]
    for name in "ac":
        put(collection, name, front=2)
    assert texts.due("alt", further_views=False) == [("a", "")]
    with pytest.raises(InputError, match="Only a model's draft"):
        texts.reject(texts.get("c", "alt").version)


def test_a_draft_of_a_value_that_became_private_meanwhile_is_not_stored(collection):
    put(collection, "a", donor="Mrs Hale")
    seen = collection.items["a"]
    now = replace(seen, metadata={"title": "Hats"}, private={"donor": "Mrs Hale"})
    collection.items.put(now, [])
    assert collection.texts.draft(seen, "alt", {"answer": "Her gift."}, model="tiny") is None


def test_comparisons_are_kept_with_each_of_their_works(collection):
    answers = collection.answers
    number = answers.keep("a", {"evidence": []}, "comparison", works=["a", "b"])
    collection.items.move({"b": "d"})
    assert [kept.works for kept in answers.about("d", "comparison")] == [{"a": "a", "b": "d"}]
    assert (answers.about("a"), answers.get(number)) == ([], None)
    assert collection.worked_on("acd") == ["a", "d"]
    assert answers.forget(["d"]) == {"comparisons": 1}
    assert answers.latest("comparison") == []
