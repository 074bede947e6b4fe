import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from astropy.io import fits

import morelli
from morelli.errors import InputError
from morelli.ingest import find
from tests.fakes import speckled

GRAPH = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    '<graph edgedefault="undirected"><node id="Celadon"/></graph></graphml>'
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "xlsx", "parquet", "fits", "vot"])
def test_an_export_reads_back_as_it_was(collection, write, tmp_path, suffix):
    rows = "id,label,ra,dec,title\n007,A,40.5,-8.25,=SUM(1)\n1996.10,,,,Dürer\n"
    morelli.add(collection, write("t.csv", rows))
    morelli.export(collection, out := tmp_path / f"out.{suffix}")
    assert [(e.id, e.label, e.position, e.metadata["title"]) for e in find([out]).entries] == [
        ("007", "A", (40.5, -8.25), "=SUM(1)"),
        ("1996.10", None, None, "Dürer"),
    ]
    if suffix == "xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(out).active["E"]} == {"s"}
    if suffix == "csv":
        assert "007,A,40.5,-8.25,'=SUM(1)" in out.read_text()


def test_regions_and_a_failed_write_that_leaves_the_old_file(collection, write, tmp_path):
    morelli.add(collection, write("t.csv", "id,label\n{a},A\n"))
    out = write("out/a.reg", "old")
    with pytest.raises(InputError, match="need RA and Dec"):
        morelli.export(collection, out)
    assert [file.read_text() for file in out.parent.iterdir()] == ["old"]
    morelli.add(collection, write("t.csv", "id,label,ra,dec\n{a},A,40.5,-8.25\n"))
    morelli.export(collection, out)
    assert out.read_text().splitlines()[1:] == [
        "icrs",
        'circle(40.5000000,-8.2500000,30") # color=green text={a  A} tag={A}',
    ]


def test_no_job_writes_over_an_original(collection, write):
    graph, image = write("g.graphml", GRAPH), write("a.png", speckled("red"))
    morelli.add(collection, table := write("t.csv", "id,image\n1,a.png\n"))
    morelli.import_graph(collection, graph)
    for job, file in (
        (morelli.export, table),
        (morelli.contact_sheet, image),
        (morelli.export_graph, graph),
    ):
        before = file.read_bytes()
        with pytest.raises(InputError, match="never changed"):
            job(collection, file)
        assert file.read_bytes() == before


def test_a_graph_s_passages_replace_no_other_file(collection, write):
    morelli.import_graph(collection, write("g.graphml", GRAPH))
    mine = write("out.chunks.json", "mine")
    with pytest.raises(InputError, match="would be overwritten"):
        morelli.export_graph(collection, mine.with_name("out.graphml"))
    assert mine.read_text() == "mine"


def test_no_command_writes_over_a_picture_in_a_source_folder(survey, new, command):
    folder, image = new[0].parent, new[0].with_name("sky.fits")
    fits.writeto(image, np.arange(64.0).reshape(8, 8))
    run = ("classify", survey.path, folder, "--method", "vote", "--out")
    before, (status, _, error) = image.read_bytes(), command(*run, image)
    assert (status, "never changed" in error, image.read_bytes()) == (1, True, before)
    assert [command(*run, folder / "labels.fits")[0] for _ in range(2)] == [0, 0]


def test_a_fits_export_holds_measurements_as_numbers_and_codes_as_text(collection, write, tmp_path):
    report = morelli.add(
        collection, write("t.csv", "id,z,code\n1.5,0.05,007\n2.5,,12\n"), embed=False
    )
    assert "2 added" in report._repr_html_()
    morelli.export(collection, tmp_path / "a.fits")
    rows = fits.getdata(tmp_path / "a.fits")
    assert (list(rows["id"]), list(rows["code"])) == (["1.5", "2.5"], ["007", "12"])
    assert list(rows["z"]) == pytest.approx([0.05, np.nan], nan_ok=True)


@pytest.mark.parametrize("room", [1, 20, 44])
def test_a_workbook_that_runs_out_of_room_ends_in_one_line(collection, write, tmp_path, room):
    pytest.importorskip("resource")
    rows = "".join(f"{n},A fairly long title for a work\n" for n in range(300))
    morelli.add(collection, write("t.csv", f"id,title\n{rows}"), embed=False)
    (out := tmp_path / "out.xlsx").write_text("earlier")
    script = (
        "import resource, sys; from morelli import cli; "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room * 1024},) * 2); "
        "sys.exit(cli.run(sys.argv[1:]))"
    )
    command = [sys.executable, "-B", "-c", script, "export", collection.path, out]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ended.stderr == f"Error: Cannot write {out} (File too large).\n"
    assert out.read_text() == "earlier"
