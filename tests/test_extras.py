"""A plain install does the core jobs, and any other job names the extra that it needs."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import imagecodecs
import numpy as np
import pytest

import morelli
from morelli.answering.subject import find_subject
from morelli.extras import EXTRAS, MissingExtra, require
from tests.fakes import speckled
from tests.reference import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
WITHOUT_EXTRAS = """
import importlib, pkgutil, sys
from importlib.machinery import PathFinder
from morelli.extras import EXTRAS
class Without(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        return None if name in EXTRAS.values() else super().find_spec(name, *rest)
sys.meta_path[sys.meta_path.index(PathFinder)] = Without
import morelli
from morelli.cli import run
for module in pkgutil.walk_packages(morelli.__path__, "morelli."):
    try:
        if module.name != "morelli.__main__":
            importlib.import_module(module.name)
    except ImportError:
        print("needs an extra:", module.name)
survey, image, vlm, out = sys.argv[1:]
for line in (
    ["add", survey, image],
    ["search", survey, "--image", image],
    ["classify", survey, image, "--method", "vote", "--out", out + ".fits"],
    ["classify", survey, image, "--method", "knn", "--model", vlm],
    ["ask", survey, "--query", '{"result": "count"}'],
    ["export", survey, out + ".xlsx"],
):
    assert run(line) == 0, line
morelli.web.create_app(morelli.Collection(survey))
"""


@pytest.fixture
def without(monkeypatch):
    return lambda extra: monkeypatch.setitem(EXTRAS, extra, "no_such_module")


def distributions(requirements):
    return {re.match(r"[\w.-]+", line)[0].lower().replace("_", "-") for line in requirements}


def test_each_extra_is_known_and_is_part_of_all():
    declared = PROJECT["optional-dependencies"]
    in_all = set(re.findall(r"\w+", " ".join(declared["all"]))) - {"morelli"}
    assert set(EXTRAS) == in_all == declared.keys() - {"all", "dev"}


@pytest.mark.slow
def test_each_library_that_is_imported_is_declared():
    imported = set()
    for file in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    imported -= {"morelli", *sys.stdlib_module_names, *EXTRAS.values()}
    core, homes = distributions(PROJECT["dependencies"]), packages_distributions()
    assert {name for name in imported if not core & distributions(homes[name])} == set()


@pytest.mark.slow
@pytest.mark.large
def test_the_core_commands_run_without_any_extra(survey, new, vlm, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS, survey.path, new[0], vlm, tmp_path / "out"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    needing = set(re.findall(r"needs an extra: morelli\.(\S+)", done.stdout))
    assert needing == {"classify.tuning.lora", "mcp_server"}


@pytest.mark.parametrize("extra", EXTRAS)
def test_a_missing_extra_names_the_command_that_installs_it(extra, without):
    without(extra)
    with pytest.raises(MissingExtra, match=rf"pip install '\.\[{extra}\]'"):
        require(extra, "This")


def test_a_file_that_needs_an_extra_is_skipped_and_the_others_load(collection, write, without):
    deep = write("deep.png", imagecodecs.png_encode(np.ones((40, 40, 3), np.uint16)))
    without("parquet")
    without("scans")
    files = write("a.parquet", b"PAR1"), deep, write("plain.png", speckled("red"))
    report = morelli.add(collection, *files, embed=False)
    named = sorted(re.search(r"morelli\[(\w+)\]", entry.reason)[1] for entry in report.skipped)
    assert (report.items, named) == (1, ["parquet", "scans"])


def test_a_job_that_needs_an_extra_names_it(survey, new, tmp_path, without):
    for extra, job in {
        "parquet": lambda: morelli.export(survey, tmp_path / "items.parquet"),
        "photographs": lambda: find_subject(survey, new[0]),
        "lora": lambda: morelli.tune(survey, "lora"),
    }.items():
        without(extra)
        with pytest.raises(MissingExtra, match=rf"morelli\[{extra}\]"):
            job()
