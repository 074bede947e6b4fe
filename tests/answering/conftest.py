import shutil

import pytest

import morelli
from tests.fakes import speckled

TABLE = """\
id,image,title,artist,date,description
mill,mill.png,The Mill at Dusk,Attributed to Anna Verhoef,c. 1650,"A windmill stands above a \
canal. A heron waits among the reeds in front of it."
ship,ship.png,Ship in a Gale,Pieter Claes,1662,"A ship has lost her mast. This painting was \
commissioned by the Admiralty of Hoorn for 400 guilders."
lost,,The Lost Orchard,Pieter Claes,1670,Apple trees stand in blossom behind a wall.
"""
NOTES = {
    "Heron.md": """\
# Heron

The heron is a wading bird that hunts fish in shallow water.

In Dutch emblem books the heron was a symbol of patience, because it stands still for hours.
""",
    "Windmill.txt": """\
A windmill is a machine that turns the force of the wind into work.\f\
Dutch windmills were used to pump water out of the polders. The Beemster was drained in 1612 by \
43 windmills.
""",
    "Orchard.md": "# Orchard\n\nApple blossom was a symbol of the brevity of youth.\n",
}


@pytest.fixture(scope="package")
def gallery_files(tmp_path_factory):
    """Invented works and notes."""
    folder = tmp_path_factory.mktemp("gallery")
    (folder / "works.csv").write_text(TABLE, encoding="utf-8")
    speckled("blue").save(folder / "mill.png")
    speckled("grey").save(folder / "ship.png")
    for name, text in NOTES.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in ("works.csv", *NOTES)]


@pytest.fixture(scope="package")
def stocked(tmp_path_factory, gallery_files, domain_file, clip):
    folder = tmp_path_factory.mktemp("stocked")
    with morelli.Collection(folder, domain_file("art", image=clip)) as collection:
        morelli.add(collection, *gallery_files)
    return folder


@pytest.fixture
def gallery(tmp_path, stocked):
    """With the real text models."""
    with morelli.Collection(shutil.copytree(stocked, tmp_path / "gallery")) as collection:
        yield collection
