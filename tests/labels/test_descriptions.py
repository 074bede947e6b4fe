import json

import numpy as np
import pytest
from PIL import Image

import morelli
from morelli.errors import Stopped
from morelli.images.colours import main_colours
from morelli.ingest import Skipped
from morelli.labels import descriptions, observer
from morelli.models import Reply
from tests.fakes import scripted, speckled, words
from tests.labels.conftest import looking

TABLE = """\
id,title,image,verso,owner
a,Saint Luke (?),a.png,back.png,Vos
b,Dunes,b.png,,Vos
c,Lost,,,
"""


@pytest.fixture
def museum(collection, write):
    for seed, name in enumerate(("a", "back", "b")):
        write(f"{name}.png", speckled("blue", seed))
    table, columns = write("t.csv", TABLE), {"image.back": "verso"}
    morelli.add(collection, table, columns=columns, private=["owner"], embed=False)
    return collection


def written(gallery, model, style="alt"):
    return morelli.explain(gallery, "mill", style=style, model=model)


def strong(*replies):
    left = [json.dumps({"texts": texts, "doubts": []}) for texts in replies]
    return scripted(lambda *_: left.pop(0) if len(left) > 1 else left[0], strong=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("caption", "alt"),
    [
        ("a barge on a river.", "The Mill at Dusk: a barge on a river."),
        ("a mill at dusk.", "The Mill at Dusk."),
        ("a tall mill at dusk.", "A tall mill at dusk."),
        ("two boats, one with a dog.", "The Mill at Dusk: two boats."),
        ("a barge with a dog on a river.", "The Mill at Dusk: a barge."),
        ("a barge with a sail draped over a dog.", "The Mill at Dusk: a barge with a sail."),
        ("a barge on a river with a sail.", "The Mill at Dusk: a barge on a river."),
        ("a barge on a river near a", "The Mill at Dusk: a barge on a river."),
        ("an old painting of a barge, it is green.", "The Mill at Dusk: a barge."),
        ("a barge full of peaches.", "The Mill at Dusk."),
        ("a woman and a man.", "The Mill at Dusk: two people."),
        ("a barge near boats and dogs.", "The Mill at Dusk: a barge."),
        ("a sailor holding a stick.", "The Mill at Dusk: a sailor."),
        ("a barge at Hoorn.", "The Mill at Dusk."),
        ("a barge from 1650.", "The Mill at Dusk."),
    ],
)
def test_a_caption_ends_before_the_first_phrase_that_is_not_confirmed(gallery, caption, alt):
    answer = written(gallery, looking(caption))
    assert answer.answer == alt
    is_unseen = alt == "The Mill at Dusk." and "mill" not in caption
    assert (descriptions.ONLY_TITLE in answer.notes) == is_unseen


def test_the_image_encoder_can_overrule_the_model(gallery, monkeypatch):
    def resemblance(_, thing, region=None):
        return -1 if "sail" in thing or (region and "gate" in thing) else 0.1 * ("woman" in thing)

    monkeypatch.setattr(observer.Observer, "_resemblance", resemblance)
    model = looking("a woman with a sail.", replies={"the left": "There is a gate on the left."})
    text = written(gallery, model, "long").answer
    assert text.startswith("The Mill at Dusk: a woman. The ") and "gate" not in text


def test_the_record_outranks_the_model(collection, write):
    write("a.png", speckled("blue"))
    table = "id,title,image,description\na,Kitchen,a.png,A young woman is at work.\n"
    morelli.add(collection, write("t.csv", table), embed=False)
    model = looking("a man at a table.", told="a cook at a table.")
    assert morelli.explain(collection, "a", style="alt", model=model).answer == (
        "Kitchen: a cook at a table."
    )
    model = looking("a man.")
    model.backend.identity = "another"
    answer = morelli.explain(collection, "a", style="alt", model=model)
    assert (answer.answer, answer.notes[0]) == ("Kitchen.", observer.CONTRADICTION)


def test_a_long_description_goes_from_left_to_right_and_then_to_the_colours(gallery):
    replies = {
        "on the left": "There are cows on the left.",
        "on the right": "There is a gate on the right.",
        "in the background": "There is a dog in the background.",
        "text say": 'Hoorn".',
        "Transcribe": 'HOORN".',
    }
    assert written(gallery, looking("a barge.", replies=replies), "long").answer == (
        "The Mill at Dusk: a barge. On the left are cows. On the right is a gate. The scene "
        "includes water and clouds. The main colour is blue. Writing in the picture reads “Hoorn”."
    )


def test_writing_that_is_read_in_two_ways_is_left_to_the_reviewer(gallery):
    model = looking("a barge.", replies={"text say": 'Hoorn".', "Transcribe": 'Horn".'})
    answer = written(gallery, model, "long")
    assert "Writing" not in answer.answer
    assert answer.notes == (observer.UNREAD_WRITING,)


def test_colours_are_named_by_their_share_and_grey_has_none():
    pixels = np.full((48, 48, 3), (30, 60, 200), np.uint8)
    pixels[:12], pixels[-1] = (220, 20, 20), (250, 240, 30)
    assert main_colours(Image.fromarray(pixels)) == ["blue", "red"]
    assert main_colours(Image.fromarray(pixels).convert("L")) == []


def test_each_picture_is_described_once_and_a_further_view_without_the_title(museum):
    model = looking("a barge.")
    first = list(morelli.describe(museum, model=model, limit=1))
    rest = list(morelli.describe(museum, model=model))
    assert [(d.item, d.view, d.texts["alt"].text) for d in first + rest] == [
        ("a", "", "Saint Luke (?): a barge."),
        ("a", "back", "A barge."),
        ("b", "", "Dunes: a barge."),
    ]
    assert museum.texts.counts()["long"]["draft"] == 3
    assert list(morelli.describe(museum, model=model)) == []
    assert list(morelli.describe(museum, ["c"], model=model)) == [
        Skipped("c", "It has no picture.")
    ]


def test_only_again_replaces_another_models_drafts_and_nothing_a_persons(museum):
    list(morelli.describe(museum, where=["title=Dunes"], model=looking("a barge.")))
    museum.texts.approve(museum.texts.get("b", "alt").version, by="Ann")
    model = strong({"long": "Sand lies under a blue sky."})
    model.backend.identity = "another"
    assert list(morelli.describe(museum, ["b"], model=model)) == []
    list(morelli.describe(museum, ["b"], model=model, again=True))
    assert [text.text for text in museum.texts.among(["b"])] == [
        "Dunes: a barge.",
        "Sand lies under a blue sky.",
    ]
    assert morelli.explain(museum, "b", style="long").answer == "Sand lies under a blue sky."


def test_a_strong_model_writes_both_in_one_call_and_mends_a_guessed_name(museum):
    guess = {"alt": "Saint Luke paints Mary.", "long": "A scroll reads “Ave Maria”."}
    model = strong(guess, guess | {"alt": "Saint Luke paints a woman."})
    (done,) = morelli.describe(museum, ["a"], model=model, limit=1)
    assert [text.text for text in done.texts.values()] == [
        "Saint Luke paints a woman.",
        guess["long"],
    ]
    first, second = map(words, model.backend.written)
    assert "title: Saint Luke" in first and "Vos" not in second
    assert "`alt`: The record does not name Mary." in second and "`long`: The rec" not in second


def test_a_name_that_stays_is_a_doubt_for_the_reviewer(museum):
    model = strong({"alt": "Dunes near Haarlem.", "long": "Sand."})
    (done,) = morelli.describe(museum, ["b"], model=model)
    assert done.texts["alt"].doubts == ("The record does not name Haarlem.",)
    assert museum.texts.queue()[0] == done.texts["alt"]


def test_a_failed_call_stores_nothing_and_a_budget_keeps_what_is_done(museum):
    down = scripted(lambda *_: Reply("The service is down.", "failed"), strong=True)
    assert list(morelli.describe(museum, ["b"], model=down)) == [
        Skipped("b", "The service is down.")
    ]
    backend = strong({"alt": "Sand.", "long": "Pale sand."}).backend
    with pytest.raises(Stopped):
        list(morelli.describe(museum, model=morelli.Model(backend=backend, max_calls=2)))
    assert museum.texts.due("alt") == [("b", "")]


def test_the_command_prints_drafts_and_a_dry_run_stores_none(museum, command, monkeypatch):
    backend = strong({"alt": "Sand.", "long": "Pale sand."}).backend
    monkeypatch.setattr(
        "morelli.answering.options.as_model", lambda *_: morelli.Model(backend=backend)
    )
    assert "3 calls" in command("describe", museum.path, "--dry-run")[1]
    assert museum.texts.count() == 0
    status, out, _ = command("describe", museum.path, "b")
    assert (status, "Alt text (draft): Sand." in out) == (0, True)
    lines = command("describe", museum.path, "--json")[1].splitlines()
    assert [json.loads(line)["texts"]["alt"]["status"] for line in lines] == ["draft", "draft"]
    assert "No picture is waiting" in command("describe", museum.path)[2]


def test_search_finds_what_only_a_description_says_and_marks_a_draft(gallery):
    query = "a woman looking in a mirror"
    assert morelli.search(gallery, query) == []
    text = {"answer": "A woman looks at herself in a hand mirror."}
    draft = gallery.texts.draft(gallery.items["ship"], "alt", text, model="m")
    (hit,) = morelli.search(gallery, query)
    assert (hit.item, hit.matched) == ("ship", "alt text (draft): woman, looking, mirror")
    assert morelli.search(gallery, query, where=["date=1650"]) == []
    (stop,) = morelli.tour(gallery, query).to_dict()["stops"]
    assert "Its draft alt text says" in json.dumps(stop)
    gallery.texts.write("ship", "alt", "A wreck.", author="Ann", based_on=draft.version)
    assert morelli.search(gallery, query) == []
