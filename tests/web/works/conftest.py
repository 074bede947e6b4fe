import threading

import pytest

import morelli
from tests.fakes import scripted, speckled
from tests.web.conftest import SCRIPT, is_planning, reply

LONG = "Sold at Leiden. " * 60 + "Bought back at last."
TABLE = f"""\
id,image,title,artist,date,description,provenance,donor
a/mill,mill.png,The Mill,Jan Steen,1660,The mill at Wijk was built in 1612.,{LONG},Quux
ship,ship.png,The Ship,Jan Steen,1678,A ship has lost her mast.,,Quux
bare,,The Lost Orchard,Pieter Claes,1670,,,
"""


@pytest.fixture
def museum(collection, write):
    """The mill is twice as wide as high, red on the left and green on the right."""
    mill = speckled("red", side=400).crop((0, 0, 400, 200))
    mill.paste(speckled("green", side=200), (240, 0))
    write("mill.png", mill)
    write("ship.png", speckled("blue", side=200))
    notes = write("mills.txt", f"It is old. It ground {SCRIPT} corn.")
    morelli.add(collection, write("works.csv", TABLE), notes, private=["donor"])
    return collection


@pytest.fixture
def gate():
    """While it is shut, the model plans but does not write or look."""
    opened = threading.Event()
    opened.set()
    yield opened
    opened.set()


@pytest.fixture
def model(gate):
    def write(prompt, decoding):
        assert is_planning(prompt) or gate.wait(30)
        return reply(prompt, decoding)

    def rate(prompt, text):
        assert gate.wait(30)
        return -1 if text == "Yes" else -3

    return scripted(write, rate, strong=True)
