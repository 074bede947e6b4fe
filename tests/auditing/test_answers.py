import json

import pytest

import morelli
from tests.answering.conftest import NOTES, TABLE
from tests.fakes import scripted, words

pytestmark = pytest.mark.real


@pytest.fixture
def asked(tmp_path, write, domain_file, clip):
    gallery = morelli.Collection(tmp_path / "gallery", domain_file("art", image=clip))
    morelli.add(gallery, write("t.csv", TABLE), *(write(*note) for note in NOTES.items()))
    row = {"painting_id": "mill", "question": "What did the heron symbolise in this painting?"}
    rows = [row | {"rewordings": ["Of what was the heron a symbol?"]}, {"question": "Why?"}]
    return gallery, write("q.json", json.dumps(rows))


def test_a_writer_that_copies_the_last_evidence_is_moved_by_its_order(asked, write):
    def copy(prompt, decoding):
        return words(prompt).partition("\n\nQuestion")[0].rpartition(") ")[2]

    audit = morelli.audit_questions(*asked, models=[scripted(copy)], mode="static")
    variants = {variant.settings["change"]: variant for variant in audit.variants}
    assert {"reworded in the file", "synonym", "lower case"} <= variants.keys()
    assert (
        variants["evidence reversed"].evidence_overlap,
        variants["evidence reversed"].flip_rate,
    ) == (1, 1)
    assert (variants["lower case"].answer_overlap, audit.flip_rate, len(audit.skipped)) == (1, 1, 1)
    morelli.write_report(audit, report := write("r.html", ""))
    assert "1: evidence reversed" in report.read_text(encoding="utf-8")


def test_composed_answers_do_not_depend_on_the_order_of_evidence(asked):
    audit = morelli.audit_questions(*asked, models=[scripted(lambda *_: "A bird.")])
    assert [move.answer_overlap for move in audit.moves if "evidence" in move.change] == [1, 1]
