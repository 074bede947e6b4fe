"""The guide's method and reader work as they stand, each with its one line of registration."""

import re
import sys
from types import ModuleType

import pytest

import morelli
from morelli.classify import registry
from morelli.ingest import find, tables
from tests.fakes import COLOURS
from tests.reference import ROOT

GUIDE = (ROOT / "CONTRIBUTING.md").read_text("utf-8")


@pytest.fixture
def install(monkeypatch):
    """Makes a section's code the module that its registration names, and gives that name."""

    def install(heading):
        section = GUIDE.partition(f"## {heading}")[2]
        name = re.search(r'"(morelli\.[\w.]+:\w+)"', section)[1]
        module = ModuleType(name.partition(":")[0])
        exec(re.search(r"```python\n(.*?)```", section, re.S)[1], vars(module))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        return name

    return install


def test_the_guides_method_classifies(install, monkeypatch, survey, new):
    spec = registry.resolve_name(install("A classification method"))
    monkeypatch.setitem(registry.METHODS, spec.name, spec)
    monkeypatch.setattr(registry, "NAMES", (*registry.NAMES, spec.name))
    assert tuple(morelli.Classifier("nearest-mean", k=2).fit(survey).predict(new)) == COLOURS


def test_the_guides_reader_reads(install, monkeypatch, write):
    monkeypatch.setitem(tables.READERS, ".ini", install("A reader"))
    found = find([write("works.ini", "[7]\ntitle = The Mill\n"), write("none.ini", "")])
    assert [(entry.id, entry.metadata) for entry in found.entries] == [("7", {"title": "The Mill"})]
    assert [entry.reason for entry in found.skipped] == ["has no [section]. Give each item one."]
