"""Each front end words advice for its own users, and a browser is shown no path."""

import ast
import pickle
import re
from pathlib import Path

import pytest

import morelli
from morelli.cli.output import as_flag
from morelli.errors import Advice, InputError, as_argument, wording_advice
from morelli.web.app import as_control
from morelli.web.paths import without_paths

SOURCE = Path(morelli.__file__).parent
# No request leads to their messages.
TERMINAL_ONLY = (
    *("cli/", "evaluating/", "auditing/", "batch/", "labels/explanations", "curation/add/steps"),
    *("curation/upkeep/", "curation/export"),
    *("collection/database_copy", "collection/outline", "collection/stale_journal"),
    *("estimator/classifier", "estimator/model_folder", "estimator/portable"),
)


@pytest.mark.parametrize(
    ("means", "value", "flag", "argument"),
    [
        ("image_size", (), "--image-size", "`image_size`"),
        ("exact", True, "--exact", "exact=True"),
        ("public", "insured for", "--public 'insured for'", 'public="insured for"'),
        ("for_item", "ID", "--for ID", 'for_item="ID"'),
        ("ra_unit", ("a", "b", "c"), "--ra-unit a, b or c", 'ra_unit="a", "b" or "c"'),
        ("columns", {"a": "-", "b": "B"}, "--map a=- --map b=B", 'columns={"a": "-", "b": "B"}'),
    ],
)  # fmt: skip
def test_an_option_is_a_flag_or_an_argument(means, value, flag, argument):
    advice = Advice("Give {}.", means, value)
    assert (as_flag(advice), as_argument(advice)) == (f"Give {flag}.", f"Give {argument}.")


def test_a_browser_gets_its_own_control_or_nothing_and_the_problem_stays_whole():
    advice = Advice("Give {}.", "plane"), Advice("`morelli search` finds ids.", "search")
    error = pickle.loads(pickle.dumps(InputError("No --x {}, nor `morelli y`.", *advice)))
    with wording_advice(as_control):
        assert str(error) == "No --x {}, nor `morelli y`. Search the collection to find it."
    assert str(error) == "No --x {}, nor `morelli y`. Give `plane`. `morelli search` finds ids."


def test_the_command_line_names_the_flag(tmp_path, write, command):
    error = command("add", tmp_path / "c", write("t.csv", "id,label\na,SBc\nb,Sbc"))[2]
    assert error.endswith("Nothing was changed. Give --label-case separate or same.\n")


def test_each_control_that_advice_names_is_on_a_page():
    pages = "".join(file.read_text("utf-8") for file in SOURCE.glob("web/templates/*.html"))
    named = re.findall("“(.+?)”", (SOURCE / "web/app.py").read_text("utf-8"))
    assert named and [name for name in named if name not in pages] == []


def test_flags_and_commands_are_named_only_in_advice():
    named, found = re.compile(r"(?<![\w-])--[a-z]{2}|`morelli "), []
    for file in SOURCE.rglob("*.py"):
        name, source = file.relative_to(SOURCE).as_posix(), file.read_text("utf-8")
        waiting = (
            []
            if name.startswith(TERMINAL_ONLY) or not named.search(source)
            else [ast.parse(source)]
        )
        while waiting:
            node = waiting.pop()
            is_advice = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Advice"
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if isinstance(node, ast.Constant) and named.search(str(node.value)):
                found.append(f"{name}:{node.lineno}")
            elif not (is_advice or is_docstring):
                waiting += ast.iter_child_nodes(node)
    assert found == []


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("{home}/uploads/3/in/a b.csv, line 2: 9 fields.", "in/a b.csv, line 2: 9 fields."),
        ("{home}/reports/run-2/.sources/t.csv: no rows.", "t.csv: no rows."),
        ("{home} holds no images to search.", "The collection holds no images to search."),
        ("{home}/tuned/a.json is damaged.", "tuned/a.json is damaged."),
        ("{elsewhere}/old/a.png: no such file.", "a.png: no such file."),
        ("C:\\Users\\ann\\a.png: no such file.", "a.png: no such file."),
        ("See /api/runs/1 and https://a.example/tmp/b, or 1/2/3.", None),
    ],
)
def test_paths_go_and_the_rest_stays(collection, tmp_path, given, shown):
    text = given.format(home=collection.path, elsewhere=tmp_path)
    assert without_paths(text, collection) == (shown or text)
