"""Further frames of a file, and further images of a cell."""

import imagecodecs
import numpy as np
import pyarrow.parquet
import pytest
from astropy.io import fits
from PIL import Image, TiffImagePlugin

import morelli
from morelli.ingest.views import images_named
from tests.fakes import speckled
from tests.ingest.test_embedded import png

COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]


def frames(write, name):
    first, *rest = (Image.new("RGB", (40, 40), colour) for colour in COLOURS)
    first.save(path := write(name, b""), save_all=True, append_images=rest, lossless=True)
    return path


def colours(collection, item):
    views = collection.items[item].views
    return [collection.image(item, view.name).getpixel((0, 0)) for view in views]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["scan.tif", "scan.GIF", "scan.png", "scan.webp"])
@pytest.mark.parametrize("is_listed", [False, True])
def test_each_frame_is_a_view(collection, write, name, is_listed):
    file = frames(write, name)
    source = write("t.csv", f"id,image\nscan,{name}") if is_listed else file
    morelli.add(collection, source, embed=False)
    assert colours(collection, "scan") == COLOURS
    assert morelli.add(collection, source, embed=False).unchanged == 1
    Image.new("RGB", (40, 40), "white").save(file)
    morelli.add(collection, source, embed=False)
    assert colours(collection, "scan") == [(255, 255, 255)]


def test_a_picture_that_joins_a_row_brings_its_frames(collection, write):
    write("t.csv", "id,title\nscan,Sketchbook")
    morelli.add(collection, frames(write, "scan.tif").parent, embed=False)
    assert colours(collection, "scan") == COLOURS


def test_pages_of_sixteen_bits_are_each_decoded(collection, write):
    pages = np.array([np.full((40, 40, 3), colour) for colour in COLOURS], np.uint16) * 257
    file = write("scan.tif", imagecodecs.tiff_encode(pages, photometric="rgb"))
    morelli.add(collection, file, embed=False)
    assert colours(collection, "scan") == COLOURS


def test_a_tiff_s_thumbnail_is_no_view(collection, write):
    with TiffImagePlugin.AppendingTiffWriter(str(path := write("scan.tif", b"")), True) as file:
        for side, kind in ((40, 0), (10, 1)):
            Image.new("RGB", (side, side), "red").save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    morelli.add(collection, path, embed=False)
    assert colours(collection, "scan") == COLOURS[:1]


@pytest.mark.slow
def test_a_long_stack_keeps_every_frame(collection, write):
    first, *rest = (Image.new("RGB", (8, 8), (n, 0, 0)) for n in range(210))
    first.save(path := write("stack.tif", b""), save_all=True, append_images=rest)
    morelli.add(collection, path, embed=False)
    assert colours(collection, "stack") == [(n, 0, 0) for n in range(210)]


def test_a_file_past_the_limit_of_frames_is_refused_whole(collection, write, monkeypatch):
    monkeypatch.setenv("MORELLI_MAX_FRAMES", "2")
    report = morelli.add(collection, frames(write, "scan.gif"), embed=False)
    assert "Raise MORELLI_MAX_FRAMES" in report.skipped[0].reason
    assert not any(item.views for item in collection.items)


def test_each_frame_of_a_stack_is_classified(survey, write):
    first, *rest = (speckled(colour, 100) for colour in ("red", "blue", "red"))
    first.save(path := write("stack.tif", b""), save_all=True, append_images=rest)
    found = morelli.Classifier("vote").fit(survey).classify(path).predictions
    assert [(p.id, p.label) for p in found] == [
        ("stack", "red"),
        ("stack#frame-2", "blue"),
        ("stack#frame-3", "red"),
    ]


@pytest.mark.parametrize("name", ["SCI", "CUTOUT", None])
def test_images_of_one_name_in_a_fits_file_need_a_choice(collection, write, name):
    images = [fits.ImageHDU(n * np.eye(8, dtype="f4"), name=name) for n in (1, 2)]
    fits.HDUList([fits.PrimaryHDU(), *images]).writeto(path := write("a.fits", b""))
    (skipped,) = morelli.add(collection, path, embed=False).skipped
    assert "2 of its images have the same name" in skipped.reason
    assert morelli.add(collection, path, embed=False, hdu=2).added == 1


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ('["a.png", "b c.png"]', ["a.png", "b c.png"]),
        ("['a.png' 'b.png']", ["a.png", "b.png"]),
        ("['a.png']", ["a.png"]),
        ("[]", []),
        ("{a.png,b.png}", ["a.png", "b.png"]),
        ("a.png, b c.png", ["a.png", "b c.png"]),
        ("a.png b.png", ["a.png", "b.png"]),
        ("a, b.png | c.png", ["a, b.png", "c.png"]),
        ("Voss, Mara.png", ["Voss, Mara.png"]),
        ("[draft] a.png", ["[draft] a.png"]),
        ("https://x.test/843,/0/a.jpg", ["https://x.test/843,/0/a.jpg"]),
    ],
)
def test_the_names_in_a_cell(cell, names):
    assert images_named(cell) == names


def test_a_list_of_files_gives_views(collection, write):
    for name, colour in zip("abc", COLOURS, strict=True):
        write(f"{name}.png", Image.new("RGB", (40, 40), colour))
    table = write("t.csv", "id,scans\n1,\"['a.png', 'b.png', 'c.png']\"")
    morelli.add(collection, table.parent, embed=False)
    assert (len(collection.items), colours(collection, "1")) == (1, COLOURS)


@pytest.mark.parametrize("member", [png, lambda n: {"bytes": png(n), "path": f"{n}.png"}])
def test_a_list_in_parquet_gives_views(collection, write, member):
    table = pyarrow.table({"images": [[member(0), None, member(1)], [], [member(2)]]})
    pyarrow.parquet.write_table(table, path := write("t.parquet", b""))
    morelli.add(collection, path, embed=False)
    copies = [[collection.items.copy(v.copy).data for v in i.views] for i in collection.items]
    assert copies == [[png(0), png(1)], [], [png(2)]]
