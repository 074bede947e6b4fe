"""Jobs that are killed, interrupted, short of disk or not alone, each in a process of its own."""

import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import morelli
from tests.fakes import speckled
from tests.marks import large

# Runs a command, and signals itself just before its nth call of a method.
CHILD = """
import os, pkgutil, signal, sys
from morelli import cli
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
owner, _, name = sys.argv[1].rpartition(".")
owner, left = pkgutil.resolve_name(owner), int(sys.argv[2])
method = getattr(owner, name)
def dying(*arguments, **options):
    global left
    if not (left := left - 1):
        os.kill(os.getpid(), int(sys.argv[3]))
    return method(*arguments, **options)
setattr(owner, name, dying)
sys.exit(cli.run(sys.argv[4:]))
"""
TABLES = {
    "items": "id, label, description, metadata, source",
    "views": "*",
    "copies": "digest",
    "documents": "*",
    "passages": "document, item, text",
    "mentions": "entity, origin, name, description",
    "relations": "head, tail, origin, kind",
}
SIGNALS = pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
KILL_FIRST = pytest.mark.parametrize(
    "sign", [signal.SIGKILL, *large(signal.SIGINT)], ids=["kill", "ctrl-c"]
)


def start(*arguments, **options):
    words = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def cut_short(method, calls, sign, *arguments):
    child = start("-c", CHILD, f"morelli.collection.{method}", calls, int(sign), *arguments)
    _, error = child.communicate()
    assert child.returncode == (-9 if sign == signal.SIGKILL else 130), error
    assert "Traceback" not in error


def contents(folder):
    with morelli.Collection(folder, create=False) as collection:
        assert collection.database.value("PRAGMA integrity_check") == "ok"
        rows = collection.database.rows
        return {
            name: sorted(map(repr, rows(f"SELECT {c} FROM {name}"))) for name, c in TABLES.items()
        }


@pytest.fixture
def files(write):
    for n in range(70):
        write(f"{n}.png", speckled("red", n))
    for n in range(4):
        write(f"notes{n}.txt", f"In 190{n} young Jan Steen met Piet Hein at ZEBRA-{n} in Delft.")
    rows = "".join(f"{n},{n}.png,Work {n},Painter {n % 5}son\n" for n in range(70))
    return write("t.csv", f"id,image,title,artist\n{rows}").parent


@pytest.fixture
def pair(tmp_path, command, files):
    """Two collections that have acknowledged one document."""
    for name in ("clean", "hurt"):
        command("add", tmp_path / name, files / "notes0.txt", "--domain", "art", "--no-embed")
    return tmp_path / "clean", tmp_path / "hurt"


@KILL_FIRST
@pytest.mark.parametrize(
    ("method", "calls"),
    [("items:Items.put_all", 2), ("documents:Documents.put", 2), ("graph:Graph.put", 1)],
)
def test_add(pair, files, command, method, calls, sign):
    clean, hurt = pair
    acknowledged = contents(hurt)
    cut_short(method, calls, sign, "add", hurt, files, "--no-embed")
    assert set(acknowledged["passages"]) < set(contents(hurt)["passages"])
    assert [command("add", folder, files, "--no-embed")[0] for folder in pair] == [0, 0]
    assert contents(hurt) == contents(clean)


@KILL_FIRST
@pytest.mark.parametrize("method", ["documents:Documents.remove", "runs:Runs.forget_words"])
def test_remove(pair, files, command, method, sign):
    clean, hurt = pair
    for folder in pair:
        command("add", folder, files, "--no-embed")
    cut_short(method, 1, sign, "remove", hurt, "7", "notes2.txt")
    assert len(contents(hurt)["items"]) == 66 + len(contents(hurt)["documents"])  # both or neither
    assert [command("remove", folder, "7", "notes2.txt")[0] for folder in pair] == [0, 0]
    assert contents(hurt) == contents(clean)
    assert b"ZEBRA-2" not in (hurt / "collection.sqlite").read_bytes()


@SIGNALS
def test_graph_build(pair, files, command, server, sign):
    clean, hurt = pair
    model = ["--model", "tiny-1b", "--base-url", server.address(""), "--concurrency", 1]
    for folder in pair:
        command("add", folder, *sorted(files.glob("*.txt")), "--no-embed")
    cut_short("graph:Graph.put_extraction", 3, sign, "graph", "build", hurt, *model)
    assert [command("graph", "build", folder, *model)[0] for folder in pair] == [0, 0]
    assert (contents(hurt), len(server.requests)) == (contents(clean), 3 + 4 + 2)
    assert any("'model'" in row for row in contents(hurt)["mentions"])


def test_a_full_disk(pair, files, command):
    clean, hurt = pair
    room = (hurt / "collection.sqlite").stat().st_size + 350_000
    child = start(
        *("-m", "morelli", "add", hurt, files, "--no-embed"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    _, error = child.communicate()
    assert (child.returncode, "disk may be full" in error, "Traceback" in error) == (1, True, False)
    assert (len(contents(hurt)["documents"]), len(contents(hurt)["items"])) == (4, 32)
    assert [command("add", folder, files, "--no-embed")[0] for folder in pair] == [0, 0]
    assert contents(hurt) == contents(clean)


def test_two_writers(pair, files, command, write):
    clean, hurt = pair
    labels = write(
        "../labels.csv", "id,label\n" + "".join(f"{n},kind {n % 2}\n" for n in range(70))
    )
    children = [start("-m", "morelli", "add", hurt, s, "--no-embed") for s in (files, labels)]
    assert [(child.communicate()[1], child.returncode)[1] for child in children] == [0, 0]
    command("add", clean, files, labels, "--no-embed")
    assert contents(hurt) == contents(clean)


@pytest.mark.parametrize(
    ("step", "calls", "format_then"),
    [("schema.sqlite3.complete_statement", 20, 1), ("items.put_words", 1, 3)],
)
def test_a_migration_that_is_killed_half_way_loses_nothing(tmp_path, step, calls, format_then):
    script = (Path(__file__).parents[1] / "promises/format-1.sql").read_text("utf-8")
    for name in ("killed", "whole"):
        (tmp_path / name).mkdir()
        with closing(sqlite3.connect(tmp_path / name / "collection.sqlite")) as database:
            database.executescript(script)
    cut_short(step, calls, signal.SIGKILL, "info", tmp_path / "killed")
    with closing(sqlite3.connect(tmp_path / "killed/collection.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (format_then,)
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")
    with morelli.Collection(tmp_path / "killed") as collection:
        assert collection.info().format == 3
        assert collection.items["black-square"].fields.makers[0].name == "Kazimir Malevich"


@SIGNALS
def test_an_undo_that_is_cut_short_changes_nothing(files, tmp_path, sign):
    morelli.add(tmp_path / "c", files, embed=False)
    before = contents(tmp_path / "c")
    cut_short("items.Items.remove", 30, sign, "undo", tmp_path / "c")
    assert contents(tmp_path / "c") == before


@pytest.mark.parametrize("method", ["collection:Collection.sweep", "history:History.turn"])
def test_a_killed_add_is_one_step_and_a_killed_undo_takes_back_no_other(
    tmp_path, write, command, method
):
    folder = tmp_path / "museum"

    def table(word):
        return write("t.csv", "id,title\n" + "".join(f"{n},{word} {n}\n" for n in range(1100)))

    command("add", folder, table("Mill"), "--no-embed")
    before = contents(folder)["items"]
    cut_short("items:Items.put_all", 2, signal.SIGKILL, "add", folder, table("Barn"), "--no-embed")
    assert command("add", folder, table("Barn"), "--no-embed")[0] == 0
    cut_short(method, 1, signal.SIGKILL, "undo", folder)
    assert command("undo", folder)[0] == 0
    assert contents(folder)["items"] == before
