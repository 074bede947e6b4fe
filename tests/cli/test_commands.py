import json
import sqlite3
import subprocess
import sys

import pytest

from tests.fakes import speckled


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture
def museum(tmp_path, command, write, art):
    rows = ["id,image,label,title"]
    for seed, colour in enumerate(["red", "blue"] * 3):
        write(f"{seed}.png", speckled(colour, seed))
        rows.append(f"00{seed},{seed}.png,{colour},[bold]Study {seed}")
    sources = write("t.csv", "\n".join(rows)), write("a.txt", "Madder is a red dye from a root.")
    status, output, _ = command("add", tmp_path / "museum", *sources, "--domain", art, "--json")
    assert (status, lines(output)[0]["added"]) == (0, 7)
    return tmp_path / "museum"


def test_json_output_has_the_promised_keys(museum, command, write):
    def first(*arguments):
        status, output, _ = command(arguments[0], museum, *arguments[1:], "--json")
        assert status == 0
        return lines(output)[0]

    report = first("add", write("a.txt", "Madder is a red dye from a root."))
    assert [report[key] for key in ("added", "updated", "unchanged", "skipped")] == [0, 0, 1, []]
    info = first("info")
    assert [info[key] for key in ("items", "labelled", "documents", "passages")] == [6, 6, 1, 7]
    assert {"entities", "relations"} <= info.keys()
    item = first("show", "001")
    assert (item["id"], item["label"], item["description"]) == ("001", "blue", None)
    assert item["metadata"] == {"title": "[bold]Study 1"}
    (hit,) = first("search", "madder", "-k", 1)["hits"]
    assert (hit["item"], hit["source"]) == (None, "a.txt")
    label = first(
        "classify",
        write("new.png", speckled("red", 9)),
        "--method",
        "vote",
        "-k",
        3,
        "--no-calibrate",
    )
    assert (label["id"], label["label"], label["unsure"]) == ("new", "red", False)
    assert sorted(label["examples"]) == ["000", "002", "004"]
    assert label["probabilities"] == pytest.approx({"blue": 1 / 14, "red": 13 / 14}, abs=1e-5)


def test_classify_prints_error_interval_and_confusion(museum, command, write):
    write("x.png", speckled("red", 8))
    write("y.png", speckled("red", 9))
    table = write("new.csv", "id,image,label\nx,x.png,red\ny,y.png,blue\n")
    _, output, _ = command("classify", museum, table, "--method", "vote", "-k", 3)
    assert "50.0% (1 of 2; 95% interval 9.5%–90.5%)" in output
    assert [row.split() for row in output.splitlines()[-2:]] == [
        ["blue", "0", "1"],
        ["red", "0", "1"],
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["add", "missing.csv"], 1, "missing.csv"),
        (["add", "broken.png"], 1, "cannot be read as an image"),
        (["add", "broken.png", "--map", "label"], 2, "FIELD=COLUMN"),
        (["add", "broken.png", "--domain", "botany"], 1, "No domain 'botany'"),
        (["show", "nobody"], 1, "no item 'nobody'"),
        (["remove", "001", "nobody"], 1, "Nothing was removed"),
        (["search"], 2, "Give one of"),
        (["ask", "nobody", "Why?"], 1, "no item 'nobody'"),
        (["ask", "001"], 2, "a question"),
        (["ask", "001", "Why?", "--model", "."], 1, "holds no model"),
        (["ask", "001", "Why?", "--model", "not a model"], 1, "Cannot get the model"),
        (["classify"], 1, "Every item has a label"),
        (["classify", "broken.png", "--method", "guess"], 2, "No method 'guess'"),
        (["classify", "--method", "guess", "--dry-run"], 2, "No method 'guess'"),
        (["classify", "--proportion", "red=lots"], 2, "CLASS=SHARE"),
        (["classify", "broken.png", "--method", "knn", "--prompt", "99"], 2, "Give 0 to 4"),
        (["audit", "--report", "out.pdf"], 2, "ends in .html"),
        (["audit", "--orders", "some"], 2, "a number, or all"),
        (["audit", "--strategy", "guess"], 2, "No strategy 'guess'"),
        (["classify", "broken.png"], 1, "cannot be read as an image"),
    ],
)
def test_bad_input_gets_its_cause_and_changes_nothing(
    museum, command, write, monkeypatch, arguments, status, cause
):
    monkeypatch.chdir(write("broken.png", "not a picture").parent)
    before = list(sqlite3.connect(museum / "collection.sqlite").iterdump())
    result = command(arguments[0], museum, *arguments[1:])
    assert (result[0], result[1]) == (status, "")
    assert cause in result[2]
    assert list(sqlite3.connect(museum / "collection.sqlite").iterdump()) == before


def test_a_failed_add_leaves_no_collection(tmp_path, command):
    assert command("add", tmp_path / "new", tmp_path / "missing.csv")[0] == 1
    assert command("info", tmp_path / "new")[0] == 1
    assert not (tmp_path / "new").exists()


def test_skipped_inputs_fail_only_a_strict_run(museum, command, write):
    sources = write("good.png", speckled("red", 7)), write("bad.png", "")
    assert command("add", museum, *sources)[0] == 0
    status, _, errors = command("add", museum, *sources, "--strict")
    assert status == 1
    assert "Skipped" in errors


@pytest.mark.slow
def test_help_and_info_load_no_heavy_library(museum):
    program = (
        "import sys; from morelli.cli import run; run(['--help']);"
        "assert 'morelli.collection' not in sys.modules; run(['info', sys.argv[1]]);"
        "sys.exit(' '.join({'torch', 'numpy', 'sklearn', 'astropy'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", program, museum], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.large
def test_the_demo_adds_asks_and_classifies(tmp_path, command):
    status, printed, _ = command("demo", tmp_path / "demo")
    assert status == 0
    assert "first showed it in Petrograd" in printed
    assert "sim-25" in printed
