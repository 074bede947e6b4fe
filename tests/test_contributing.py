"""The guide's method and readers work as they stand, from a package of their own."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest

import morelli
from morelli.classify import registry
from morelli.errors import UsageError
from tests.fakes import COLOURS
from tests.reference import ROOT

GUIDE = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
PROGRAM = """
import json, sys, morelli
survey, folder, *images = sys.argv[1:]
labels = morelli.Classifier("nearest-mean", k=2).fit(morelli.Collection(survey)).predict(images)
museum = morelli.Collection(folder + "-museum")
report = morelli.add(museum, folder, embed=False)
texts = [passage.text for passage in museum.passages.of_document("talk.srt")]
reasons = [entry.reason for entry in report.skipped]
print(json.dumps([list(labels), museum.items["7"].title, texts, reasons]))
"""


def install_the_guides_examples(write):
    """Writes what `pip install` would, and gives the folder."""
    examples = re.findall(r"```python\n(.*?)```.*?```toml\n(.*?)```", GUIDE, re.S)
    assert len(examples) == 3
    sections = []
    for code, declaration in examples:
        ((group, points),) = tomllib.loads(declaration)["project"]["entry-points"].items()
        ((name, target),) = points.items()
        write(f"site/{target.partition(':')[0]}.py", code)
        sections.append(f"[{group}]\n{name} = {target}\nbroken = no_such_module:thing\n")
    write("site/guide-1.dist-info/METADATA", "Name: guide\nVersion: 1\n")
    return write("site/guide-1.dist-info/entry_points.txt", "".join(sections)).parents[1]


@pytest.mark.large
def test_another_package_adds_a_method_and_two_readers(write, survey, new):
    paths = [str(install_the_guides_examples(write)), *sys.path]
    write("files/works.ini", "[7]\ntitle = The Mill\n")
    write("files/none.ini", "")
    cues = "1\n00:00:01,000 --> 00:00:02,000\nThe sky is red.\n\n2\n00:00:03,000 --> 00:00:04,000\n"
    folder = write("files/talk.srt", cues + "The sea is not.\n").parent
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, survey.path, folder, *new],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [
        list(COLOURS),
        "The Mill",
        ["The sky is red. The sea is not."],
        ["has no [section]. Give each item one."],
    ]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("no_such_module:THING", "cannot be loaded .No module named 'no_such_module'"),
        ("morelli.classify.methods.vote:VOTE", "not a MethodSpec with the name 'mine'"),
    ],
)
def test_a_faulty_plug_in_is_named(monkeypatch, survey, target, message):
    monkeypatch.setitem(registry.PLUGINS, "mine", target)
    monkeypatch.setattr(registry, "NAMES", (*registry.NAMES, "mine"))
    with pytest.raises(UsageError, match=message):
        morelli.Classifier("mine").fit(survey)
