"""The notebooks run from top to bottom, with the default models, in a real kernel.

Each test leaves its notebook, with fresh outputs, in its folder under `pytest --basetemp FOLDER`.
Copy that into docs/notebooks when the outputs have changed.
"""

import csv
import re
from pathlib import Path

import nbformat
import pytest
from astropy.table import Table

NOTEBOOKS = Path(__file__).parents[1] / "docs/notebooks"


def run(name, folder):
    """Gives all that the cells show. A cell that fails, or warns, fails the test."""
    from nbclient import NotebookClient

    (folder / "config").mkdir()  # astropy warns if the XDG_CONFIG_HOME of the tests is missing
    notebook = nbformat.read(NOTEBOOKS / name, as_version=4)
    NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(cwd=str(folder))
    nbformat.write(notebook, folder / name)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return "\n".join(output.get("text") or output.data.get("text/html", "") for output in outputs)


@pytest.mark.real
@pytest.mark.large
def test_the_curators_notebook_goes_from_a_spreadsheet_to_an_approved_text(tmp_path):
    shown = run("curators.ipynb", tmp_path)
    assert "<td>red-square</td><td>image</td>" in shown
    assert re.search(r"✓ [^<]*the icon of a new art", shown)
    assert "✗ Malevich first showed it in 1921." in shown
    with (tmp_path / "curators/texts.csv").open(encoding="utf-8-sig", newline="") as sheet:
        texts = [(row["id"], row["style"], row["status"]) for row in csv.DictReader(sheet)]
    assert texts == [("red-square", "alt", "approved"), ("red-square", "long", "draft")]


@pytest.mark.real
@pytest.mark.large
def test_the_astronomers_notebook_goes_from_cutouts_to_a_catalogue(tmp_path):
    shown = run("astronomers.ipynb", tmp_path)
    assert "Error on held-out labels: 0.0% (0 of 24;" in shown
    catalogue = Table.read(tmp_path / "astronomers/labels.fits")
    assert list(catalogue["label"]) == ["FR-I", "FR-II"] * 4
    assert "unlike any labelled" not in shown
    assert 0 < catalogue["unsure"].sum() < len(catalogue)


@pytest.mark.parametrize("name", ["curators.ipynb", "astronomers.ipynb"])
def test_a_notebook_is_small_and_was_run_in_order_and_its_links_lead_somewhere(name):
    cells = nbformat.read(NOTEBOOKS / name, as_version=4).cells
    counts = [cell.execution_count for cell in cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert (NOTEBOOKS / name).stat().st_size < 150_000
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\(([^)]+)\)", prose)
    assert links
    assert [link for link in links if not (NOTEBOOKS / link).is_file()] == []
