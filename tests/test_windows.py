"""Where Windows differs. Its behaviour is simulated, so these run on every system."""

import io
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi import UploadFile

import morelli
from morelli import cli, files
from morelli.collection import folder
from morelli.curation import erasure
from morelli.errors import InputError, MorelliError
from morelli.web.paths import without_paths
from morelli.web.uploads import files as uploads

WINDOWS = SimpleNamespace(platform="win32")


def refuse(*arguments, **options):
    error = PermissionError(13, "The file is being used by another process")
    error.winerror = 32
    raise error


@pytest.mark.slow
def test_scripts_are_served_as_such_whatever_the_registry_says():
    program = (
        "import mimetypes; mimetypes.add_type('text/plain', '.js'); import morelli.web.app;"
        "print(mimetypes.guess_type('a.js')[0])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True) == "text/javascript\n"
    )


def test_wildcards_are_expanded_and_other_words_are_left(write, monkeypatch):
    written = [write(name, "") for name in ("b.jpg", "a.jpg", "Why!")]
    monkeypatch.chdir(written[0].parent)
    words = cli._with_wildcards(["add", "*.jpg", "*.png", "Why?"])
    assert words == ["add", "a.jpg", "b.jpg", "*.png", "Why?"]


def test_a_file_that_is_open_elsewhere_is_waited_for_and_never_harmed(write, monkeypatch):
    file, attempts = write("labels.csv", "old"), iter([refuse] * 5 + [Path.replace])
    monkeypatch.setattr(files, "sys", WINDOWS)
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setattr(Path, "replace", lambda *paths: next(attempts)(*paths))
    with pytest.raises(InputError, match="another program has it open"):
        files.write_atomically(file, b"new")
    assert [left.read_bytes() for left in file.parent.iterdir()] == [b"old"]
    files.write_atomically(file, b"new")
    assert file.read_bytes() == b"new"


@pytest.mark.slow
def test_no_restore_begins_on_a_collection_that_is_open(collection, tmp_path, monkeypatch):
    morelli.backup(collection.path, tmp_path / "backup")
    monkeypatch.setattr(folder, "sys", WINDOWS)
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(MorelliError, match="in use"):
        morelli.restore(tmp_path / "backup", collection.path)
    assert not folder.is_being_exchanged(collection.path)


def test_an_erasure_stays_due_while_a_cache_is_open(collection, write, monkeypatch):
    morelli.add(collection, write("t.csv", "id,title\na,Mill\nb,Barn"), embed=False)
    collection.text_cache.mkdir(parents=True, exist_ok=True)
    (cached := collection.text_cache / "replies.sqlite").write_bytes(b"The Mill")
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "sys", WINDOWS)
        patch.setattr(shutil, "rmtree", lambda _, ignore_errors=False: ignore_errors or refuse())
        with pytest.raises((PermissionError, MorelliError)):
            morelli.remove(collection, "a")
    erasure.finish_erasing(collection)
    assert not cached.exists()


def test_an_upload_with_a_forbidden_name_is_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "sys", WINDOWS)
    names = ["1889:12.jpg", "aux.csv", "why?/a.jpg", "auxerre.jpg"]
    sent = [UploadFile(io.BytesIO(b"x"), filename=name) for name in names]
    receipt = uploads.receive(sent, tmp_path, "leave")
    assert (receipt.stored, len(receipt.refused)) == (1, 3)


@pytest.mark.parametrize("place", [r"C:\Users\me", r"d:\scans", r"\\archive\scans\2026"])
def test_no_reply_shows_a_drive_or_a_share(collection, place):
    assert without_paths(rf"Cannot read {place}\a.tif.", collection) == "Cannot read a.tif."
