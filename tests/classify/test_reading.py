import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morelli.classify.prompting.replies import last_mention, read_label
from morelli.models import Reply
from morelli.models.schemas import checked, record

CLASSES = st.lists(
    st.text("abI-+(* é", min_size=1).map(str.strip).filter(bool), min_size=2, unique=True
)
PROSE = st.text("abI-FR .,\n[]*`")


@pytest.mark.slow
@given(reply=st.text() | PROSE, classes=CLASSES)
def test_any_reply_gives_a_class_or_none(reply, classes):
    assert {read_label(reply, classes), last_mention(reply, classes)} <= {*classes, None}


@given(before=PROSE, after=PROSE, label=st.sampled_from(["FR-I", "FR-II"]))
def test_an_answer_tag_outranks_whatever_surrounds_it(before, after, label):
    assert read_label(f"{before}<answer>{label}</answer>{after}", ["FR-I", "FR-II"]) == label


@given(before=PROSE, after=PROSE, value=st.text(), cut=st.integers(1, 8))
def test_json_is_found_in_prose_but_never_made_of_a_part(before, after, value, cut):
    schema, whole = record(a={"type": "string"}), json.dumps({"a": value})
    assert checked(Reply(f"{before}\n{whole}{after}"), schema).data == {"a": value}
    assert checked(Reply(before + whole[:-cut]), schema).outcome == "malformed"
