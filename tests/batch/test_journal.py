import json

import pytest

import morelli
from morelli import Classifier
from morelli.batch import Failure, Worker
from morelli.batch.journal import Journal, Piece
from morelli.classify.methods.vote import Vote
from morelli.errors import ModelError
from tests.fakes import speckled


def run(collection, work, threads=1, **settings):
    pieces = (Piece(n, str(n), f"image {n}", payload=n) for n in range(10))
    results = Journal(collection, "classify", settings).results(
        pieces, Worker(work, threads=threads), size=4
    )
    return [value for _, value in results]


@pytest.mark.parametrize("threads", [1, 3])
def test_one_bad_item_ends_nothing_and_is_all_that_is_done_again(collection, threads):
    values = run(collection, lambda numbers: [60 // (n - 5) for n in numbers], threads)
    assert values[4:7] == [
        -60,
        Failure("ZeroDivisionError: integer division or modulo by zero."),
        60,
    ]
    assert run(collection, lambda numbers: ["again"] * len(numbers))[4:7] == [-60, "again", 60]
    assert run(collection, lambda numbers: numbers, seed=1) == list(range(10))
    assert [(r.status, r.results) for r in collection.runs.all()] == [("done", 10)] * 2


def test_what_would_befall_every_item_ends_the_run_and_keeps_the_work(collection):
    def work(numbers):
        if 8 in numbers:
            raise ModelError("Gone.")
        return numbers

    with pytest.raises(ModelError):
        run(collection, work)
    assert [(r.status, r.results) for r in collection.runs.all()] == [("stopped", 8)]


def test_each_job_has_its_own_record_and_reuses_equal_images(survey, write, command, monkeypatch):
    for name, seed in (("north/a", 50), ("north/b", 51), ("south/c", 51), ("south/d", 52)):
        folder = write(f"{name}.png", speckled("red", seed)).parents[1]
    classifier, judged, judge = Classifier("vote").fit(survey), [], Vote.judge
    monkeypatch.setattr(Vote, "judge", lambda vote, some: judged.extend(some) or judge(vote, some))
    numbers = [classifier.classify(folder / name).run for name in ("north", "south", "north")]
    assert (numbers, len(judged)) == ([1, 2, 1], 3)
    survey.runs.forget(1)
    record = json.loads(command("runs", survey.path, 2, "--json")[1])
    assert (sorted(record["images"]), record["results"]) == (["c", "d"], 2)
    assert record["settings"]["inputs"] == {"sources": ["south"]}
    write("south/d.png", speckled("blue", 53))
    assert [r.name for r in survey.runs.results(classifier.classify(folder / "south").run)] == [
        "c",
        "d",
    ]


def test_a_run_keeps_no_name_that_gives_a_private_position(survey, write):
    def recorded(name):
        folder = write(f"{name}/a.png", speckled("red", 50)).parent
        Classifier("vote").fit(survey).classify(folder)
        return [name for run in survey.runs.all() for name in run.inputs]

    assert recorded("J102401+023200") == ["J102401+023200"]
    morelli.add(survey, write("own.csv", "id,ra,dec\nx,156.0,2.53"), private=["ra", "dec"])
    assert recorded("J112401+023200") == ["(a name that gives a position)"]


def test_a_mosaic_needs_a_source_list(survey, write, command):
    status, _, errors = command("classify", survey.path, "--mosaic", write("field.fits", ""))
    assert (status, "needs a source list" in errors) == (2, True)
