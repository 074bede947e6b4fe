"""Both jobs from the command line, through a pretrained VLM."""

import json

import pytest

from morelli.sample import write_sample

pytestmark = pytest.mark.real

MODEL = ("--model", "HuggingFaceTB/SmolVLM-256M-Instruct")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    write_sample(folder := tmp_path_factory.mktemp("sample"), labelled=10, new=4)
    return folder


def test_ask_plans_and_cites(sample, command, write, domain_file, clip):
    museum, domain = sample / "museum", domain_file("art", image=clip)
    command("add", museum, sample / "paintings.csv", sample / "notes/art", "--domain", domain)
    question = "Why did Malevich hang it in a corner?"
    rows = [
        {"id": "q1", "painting_id": "black-square", "question": question},
        {"id": "q2", "painting_id": "nobody", "question": question},
    ]
    file = write("q.json", json.dumps({"questions": rows}))
    options = [*MODEL, "--image-size", 128]
    status, output, errors = command("ask", museum, "--questions", file, *options, "--json")
    (answer,) = map(json.loads, output.splitlines())
    assert (status, answer["id"], answer["abstained"]) == (0, "q1", False)
    assert "question 2" in errors
    assert "icon" in answer["answer"]
    assert {step["support"] for step in answer["steps"]} == {"verified"}

    status, output, _ = command(
        "ask", museum, "black-square", question, "--mode", "a-mar", *options
    )
    assert status == 0
    assert [line for line in output.splitlines() if line in ("Plan", "Steps")] == ["Plan", "Steps"]


def test_knn_labels_simulated_galaxies(sample, command):
    command("add", sample / "survey", sample / "labelled.csv", "--domain", "radio")
    status, output, _ = command(
        "classify",
        sample / "survey",
        sample / "new.csv",
        "--method",
        "knn",
        "-k",
        2,
        *MODEL,
        "--json",
    )
    assert status == 0
    assert [json.loads(line)["label"] for line in output.splitlines()] == ["FR-I", "FR-II"] * 2
