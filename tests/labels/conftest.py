import pytest

from morelli.labels.observer import Observer
from tests.answering.conftest import gallery, gallery_files, stocked
from tests.fakes import scripted, words

__all__ = ["gallery", "gallery_files", "stocked"]

ABSENT = ("dog", "people", "trees", "buildings", "hills", "flowers")


def looking(caption, *, told=None, replies=None, **capabilities):
    """Gives the caption, or the reply whose key is in the prompt, and sees all but the `ABSENT`."""

    def write(prompt, _):
        asked = words(prompt)
        if "caption" in asked:
            reply = told if told and "Title:" in asked else caption
            return reply.removeprefix("a ") if asked.endswith(" of a") else reply
        return next((reply for key, reply in (replies or {}).items() if key in asked), "")

    def rate(prompt, word):
        if word not in ("Yes", "No"):
            return -5 if word == "peaches" else -0.5
        is_absent = any(thing in words(prompt) for thing in ABSENT)
        is_absent = is_absent or ("written words" in words(prompt) and not replies)
        return -1 if (word == "No") == is_absent else -7

    return scripted(write, rate, **capabilities)


@pytest.fixture(autouse=True)
def agreeing_encoder(monkeypatch):
    """The tiny random one would disagree by chance."""
    order = {"water": 2, "clouds": 1}
    monkeypatch.setattr(Observer, "_resemblance", lambda _, thing, region=None: order.get(thing, 0))
