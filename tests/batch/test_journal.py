import pytest

from morelli.batch import Failure, Worker
from morelli.batch.journal import Journal, Piece
from morelli.errors import ModelError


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
