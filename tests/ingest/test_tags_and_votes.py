import csv
import pickle

import numpy as np
import pytest

import morelli
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.preparation import portable_task
from morelli.collection import Item
from morelli.collection.tags import tags_of
from morelli.errors import InputError
from morelli.ingest import Reading
from morelli.ingest.sources import find
from morelli.options.classifier import ClassifierOptions
from tests.fakes import speckled

FR = ["FR-I", "FR-II"]


def read(write, text, known=FR, **options):
    found = find([write("t.csv", text)], Reading(classes=known, **options))
    return list(found.entries), " ".join(found.layouts[0].notes)


@pytest.mark.parametrize(
    ("known", "labels", "wanted"),
    [
        (FR, ["FR-I;bent", "giant | fr2; bent"], [("FR-I", "bent"), ("fr2", "giant; bent")]),
        (
            FR,
            ["FR-I;FR-II", "FR-I;FRI", "FR-I;NA;"],
            [(None, "FR-I; FR-II"), *[("FR-I", None)] * 2],
        ),
        (
            FR,
            [*["FR-I;bent"] * 2, "bent", "bent;x"],
            [*[("FR-I", "bent")] * 2, (None, "bent"), (None, "bent; x")],
        ),
        (FR, ["FR-I;Bent", "Bent", "Bent"], [(None, "FR-I; Bent"), *[("Bent", None)] * 2]),
        (
            [],
            ["barred;spiral", "spiral", "round;dim"],
            [("spiral", "barred"), ("spiral", None), ("round", "dim")],
        ),
        (["oil; tempera"], ["oil; tempera"], [("oil; tempera", None)]),
    ],
)
def test_a_label_of_several_parts_is_one_class_and_tags(write, known, labels, wanted):
    text = "id,label\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels))
    entries, notes = read(write, text, known)
    assert [(entry.label, entry.metadata.get("tags")) for entry in entries] == wanted
    assert ("no label" in notes) == any(label is None for label, _ in wanted)


def test_tags_join_a_tables_own_and_do_not_split_the_votes_of_repeated_rows(write):
    (entry,), _ = read(write, "id,label,Tags\n1,FR-I;bent,near\n1,FR-I,near\n")
    assert (entry.label, entry.metadata) == ("FR-I", {"Tags": "near; bent"})


def test_a_folders_name_gives_tags(write):
    for number, name in enumerate(("FR-I;bent", "FR-II")):
        folder = write(f"known/{name}/{number}.png", speckled("red")).parents[1]
    entries = find([folder], Reading(classes=FR)).entries
    assert [(e.label, e.metadata) for e in entries] == [("FR-I", {"tags": "bent"}), ("FR-II", {})]


def test_tags_are_filtered_exported_undone_and_private_with_their_label(
    collection, write, tmp_path
):
    def found(where):
        return [hit.item for hit in morelli.search(collection, where=where)]

    morelli.add(collection, write("t.csv", "id,label\n1,a;bent;giant\n2,b\n"), embed=False)
    assert (found("tags=bent"), found("label=a")) == (["1"], ["1"])
    morelli.export(collection, tmp_path / "out.csv")
    first, _ = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())
    assert first == {"id": "1", "label": "a", "tags": "bent; giant"}
    assert not morelli.add(collection, tmp_path / "out.csv", embed=False).changes
    table = write("t.csv", "id,label\n1,a\n2,b;bent\n")
    morelli.add(collection, table, embed=False)
    assert found("tags=bent") == ["2"]
    morelli.undo(collection)
    assert found("tags=bent") == ["1"]
    with pytest.raises(InputError, match="a correction gives one class"):
        morelli.correct(collection, "2", "b;bent")
    morelli.add(collection, private=["label"], embed=False)
    assert not tags_of(collection.items["1"])


def test_a_stored_class_with_a_semicolon_stays_whole_until_it_is_renamed_to_a_part(
    collection, write
):
    collection.items.put(Item("0", "a;b", listed="a;b"), [])
    collection.items.put(Item("9", "c;d", listed="c;d"), [])
    morelli.add(collection, write("t.csv", "id,label\n1,a;b\n2,c;d\n"), embed=False)
    assert collection.items.classes() == {"a;b": 2, "c;d": 2}
    morelli.rename_class(collection, "a;b", "mixed")
    morelli.rename_class(collection, "c;d", "c")
    morelli.add(collection, write("t.csv", "id,label\n1,a;b\n2,c;d\n3,a;b\n"), embed=False)
    assert collection.items.classes() == {"c": 2, "mixed": 3}
    assert tags_of(collection.items["2"]) == {"d"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "rows", "wanted"),
    [
        (
            "FR-I,FR-II",
            ["7,3", "1,9", "4,4", "0,0", "7O,1", ",2"],
            [*FR, None, None, None, "FR-II"],
        ),
        ("p(FR-I),p(FR-II),p(bent)", [".7,.3,.9", ".2,.8,0", ".3,.1,0"], [*FR, None]),
        ("FR-I_fraction,FR-II_fraction,odd_fraction", [".7,.2,.1", ".1,.2,.7"], ["FR-I", "odd"]),
        ("n_votes_FRI,n_votes_FRII,n_votes_total", ["7,3,10", "1,2,3"], ["FRI", "FRII"]),
        ("FR-I (%),FR-II (%)", ["62.5,37.5", "10,90"], FR),
        ("cat_votes,dog_votes,total_votes", ["3,1,4", "0,2,2"], ["cat", "dog"]),
        ("FR-I,FR-II", ["12.7,3.1", "0.4,9.2"], [None, None]),  # fluxes, perhaps
        ("gas_fraction,dust_fraction", [".1,.02", ".3,.01"], [None, None]),
        ("n_lobes,n_cores", ["2,1", "0,1"], [None, None]),
    ],
)
def test_columns_of_votes_give_the_class_that_leads(write, header, rows, wanted):
    text = f"id,{header}\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows))
    assert [entry.label for entry in read(write, text)[0]] == wanted


def test_columns_of_votes_can_be_named(write):
    entries, _ = read(write, "id,edge,core\n1,2.5,1\n2,0.1,3\n", columns={"label": "edge+core"})
    assert [entry.label for entry in entries] == ["edge", "core"]


@pytest.mark.slow
def test_shares_reach_the_probe_its_workers_and_its_pickle(survey, write, new):
    hard = LabelledImages.of(survey)
    before = hard.digest
    assert (hard.shares == np.eye(3)[hard.targets]).all()
    sure = morelli.Classifier("probe", calibrate=False).fit(survey).predict_proba(new)
    rows = "".join(f"{n},{['6,4,0', '0,1,0', '0,0,1'][n % 3]}\n" for n in range(12))
    morelli.add(survey, write("votes.csv", f"id,Red,green,blue\n{rows}"), ids="same")
    soft = LabelledImages.of(survey)
    row = [member.id for member in soft.members].index("0")
    assert soft.shares[row].tolist() == [0, 0.4, 0.6]  # blue, green, red
    assert soft.digest != before
    classifier = morelli.Classifier("probe", calibrate=False).fit(survey)
    assert sure[0, 2] > 0.8
    assert classifier.predict_proba(new)[0] == pytest.approx([0, 0.4, 0.6], abs=0.12)
    again = pickle.loads(pickle.dumps(classifier))
    assert again.predict_proba(new) == pytest.approx(classifier.predict_proba(new))
    remade = portable_task(classifier.labeller.task, ClassifierOptions())()
    assert (remade.examples.shares == soft.shares).all()
    morelli.rename_class(survey, "green", "grass")
    assert LabelledImages.of(survey).shares[row].tolist() == [0, 0.4, 0.6]
    morelli.correct(survey, "0", "grass")
    assert LabelledImages.of(survey).shares[row].tolist() == [0, 1, 0]
    morelli.undo(survey)
    assert (LabelledImages.of(survey).shares.max(1) == 1).all()


def test_votes_beside_a_column_of_labels_count_too(write):
    (entry,), notes = read(write, "id,label,p(FR-I),p(FR-II)\n1,FR-I,0.6,0.4\n")
    assert (entry.label, entry.columns["votes"]) == ("FR-I", "p(FR-I)+p(FR-II)")
    assert "Votes" in notes


def test_the_votes_of_repeated_rows_are_kept_or_added_up(write):
    entries, _ = read(write, "id,FR-I,FR-II,band\n1,7,3,L\n1,7,3,C\n2,2,1,L\n2,0,4,C\n")
    found = [(e.label, e.metadata["FR-I"], e.metadata["FR-II"]) for e in entries]
    assert found == [("FR-I", "7", "3"), ("FR-II", "2", "5")]
