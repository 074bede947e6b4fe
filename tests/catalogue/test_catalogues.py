"""From a mosaic and a source finder's catalogue to a catalogue with classes."""

import csv
import json
import shutil
from dataclasses import replace

import joblib
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits, votable
from astropy.nddata import CCDData
from astropy.table import MaskedColumn, Table
from astropy.time import Time
from astropy.wcs import WCS
from PIL import Image

import morelli
from morelli import Classifier
from morelli.catalogue.finder_trainer import FinderTrainer
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.tuning import work
from morelli.errors import InputError, UsageError
from morelli.ingest import Reading
from morelli.ingest.tables import read_tables
from morelli.sample import write_sample
from morelli.sample.galaxies import write_galaxy
from tests import skies

pytestmark = pytest.mark.xdist_group("catalogues")

CLASSES = ["FR-I", "FR-II"] * 3
OTHERS = {"point": "unresolved", "blank": "no detection"}
CELL = 200


@pytest.fixture(scope="module")
def sky(tmp_path_factory):
    """Six galaxies 12 pixels from their positions, a point, blank sky, and a row at the edge."""
    folder, shape = tmp_path_factory.mktemp("sky"), (2 * CELL, 10 * CELL)
    pixels, header = skies.noise(shape), skies.header(shape)
    for n, label in enumerate(CLASSES, start=1):
        write_galaxy(folder / f"{n}.fits", label, seed=100 + n)
        pixels[CELL - 75 : CELL + 75, n * CELL - 75 : n * CELL + 75] = fits.getdata(
            folder / f"{n}.fits"
        )
    pixels[CELL - 10 : CELL + 11, 7 * CELL - 10 : 7 * CELL + 11] += skies.blob((21, 21), 0.02)
    fits.writeto(folder / "mosaic.fits", pixels.astype("f4"), header)
    x = [*(CELL * np.arange(1, 7) + 12), 7 * CELL, 8 * CELL, 10 * CELL - 20]
    ra, dec = WCS(header).pixel_to_world_values(x, [CELL] * len(x))
    names = [*(f"g{n}" for n in range(6)), *OTHERS, "rim"]
    table = Table({"Source_Name": names, "RA": ra, "DEC": dec}, units={"RA": "deg", "DEC": "deg"})
    table["Flux"] = MaskedColumn(np.arange(9, dtype="f4") / 4, unit="mJy", mask=[1] + [0] * 8)
    table["Gaia"], table["novelty"] = 2**60 + np.arange(9), "=theirs"
    table.write(folder / "catalogue.fits")
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory, domain_file, clip, bert, resnet):
    """A collection with a briefly trained finder."""
    folder = tmp_path_factory.mktemp("trained")
    write_sample(folder, labelled=40, new=2)
    domain = domain_file("radio", image=clip, text=bert, tunable=resnet)
    survey = morelli.Collection(folder / "survey", domain)
    morelli.add(survey, folder / "labelled.csv")
    morelli.tune(survey, "finder", epochs=6)
    return survey


@pytest.fixture(scope="module")
def finder(trained):
    return Classifier("finder", positions="rough").fit(trained)


@pytest.fixture(scope="module")
def result(finder, sky):
    return finder.classify(sky / "catalogue.fits", mosaic=sky / "mosaic.fits")


def said(result):
    return [(p.label, p.probabilities, p.unsure, p.outcome, p.examples) for p in result.predictions]


def test_galaxies_are_found_and_the_rest_is_set_aside(result):
    galaxies, others = result.predictions[:6], result.predictions[6:8]
    assert [p.label for p in galaxies] == CLASSES
    assert [(p.label, p.outcome) for p in others] == [(None, name) for name in OTHERS.values()]
    cores = [p.measurements.offset for p in galaxies[::2]]
    assert cores == pytest.approx([12.5 * skies.PIXEL] * 3, abs=2 * skies.PIXEL)
    assert [p.measurements.fr_ratio > 0.5 for p in galaxies] == [False, True] * 3
    assert others[0].measurements.total_flux == pytest.approx(20, rel=0.05)
    assert [p.edge for p in result.predictions] == [False] * 8 + [True]
    assert all(p.novelty > 0 for p in result.predictions)


def test_a_position_is_the_hosts_only_if_the_user_says_so(trained, sky):
    def offsets(**options):
        fitted = Classifier("vote", **options).fit(trained)
        found = fitted.classify(sky / "catalogue.fits", mosaic=sky / "mosaic.fits").predictions
        return [p.measurements.offset for p in found[:6]]

    assert offsets(positions="host") == [0] * 6
    assert min(offsets()) > 5


def test_auto_compares_the_finder_for_cutouts_that_were_added(trained, sky, tmp_path, command):
    shutil.copytree(trained.path, survey := tmp_path / "survey")
    morelli.add(survey, sky / "catalogue.fits", mosaic=sky / "mosaic.fits")
    status, out, err = command("classify", survey)
    assert (status, "finder" in err, "moved off centre" in out) == (0, True, True)
    assert "Set aside: 2 no detection, 1 unresolved." in out


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv"])
def test_the_catalogue_keeps_the_users_columns_and_says_what_made_it(finder, sky, tmp_path, suffix):
    given = Table.read(sky / "catalogue.fits")
    finder.stream(sky / "catalogue.fits", mosaic=sky / "mosaic.fits").save(
        out := tmp_path / f"out{suffix}"
    )
    written = Table.read(out)
    for name in ("Source_Name", "RA_input", "DEC_input", "Gaia"):
        assert list(written[name]) == list(given[name.removesuffix("_input")])
    assert (written["Flux"].unit, written["Flux"].dtype.itemsize) == ("mJy", 4)
    assert written["Flux"].tolist() == [None, *given["Flux"][1:]]
    assert (written["novelty_input"][0], written["novelty"].dtype.kind) == ("=theirs", "f")
    assert [str(written[name].unit) for name in ("total_flux", "size")] == ["mJy", "arcsec"]
    about = written.meta
    if suffix == ".vot":
        about = {info.name: info.value for info in votable.parse_single_table(out).infos}
    assert about["MODEL"].startswith("finder: tuned@")
    assert json.loads(about["SETTINGS"])["positions"] == "rough"


@pytest.mark.parametrize("suffix", [".csv", ".fits"])
def test_every_row_is_written_whatever_its_id_and_position(finder, sky, tmp_path, suffix):
    table = Table(Table.read(sky / "catalogue.fits")[[0, 1, 2, 6, 3, 7]], masked=True)
    table["Source_Name"] = ["a", "a", "a", "a", "", "b"]
    table["RA"].mask[2], table["DEC"][5] = True, -40
    table.write(given := tmp_path / f"in{suffix}")
    result = finder.classify(given, mosaic=sky / "mosaic.fits")
    result.save(tmp_path / f"out{suffix}")
    written = Table.read(tmp_path / f"out{suffix}")
    assert list(written["id"]) == ["a", "a", "a", "a", "in-row-5", "b"]
    assert list(written["Gaia"]) == list(table["Gaia"])
    found = result.predictions
    outcomes = ["FR-I", "FR-II", "no position", "unresolved", "FR-II", "no image"]
    assert [(p.row, p.label or p.outcome) for p in found] == list(enumerate(outcomes))
    assert ("RA" in found[2].warnings[0], "outside" in found[5].warnings[0]) == (True, True)
    cut_at = {r.prediction.row: r.radio_map.given[0] for r in result.reasons("a")}
    assert cut_at == pytest.approx({row: table["RA"][row] for row in (0, 1, 3)})
    assert [reasons.prediction.row for reasons in result.reasons(found[3])] == [3]


def test_a_spreadsheet_keeps_them_as_text(result, tmp_path):
    result.save(tmp_path / "out.csv")
    second = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))[1]
    assert (second["Gaia"], second["Flux"]) == (str(2**60 + 1), "0.25")
    assert second["novelty_input"] == "'=theirs"


def test_a_private_column_is_not_written_out(survey, new, write, tmp_path):
    morelli.add(survey, write("own.csv", "id,price\nx,1"), private=["price"])
    table = write("new/t.csv", "id,image,price,room\na,red.png,900000,12")
    Classifier("vote").fit(survey).classify(table).save(tmp_path / "out.jsonl")
    written = json.loads((tmp_path / "out.jsonl").read_text())
    assert written["columns"] == {"id": "a", "image": "red.png", "room": "12"}


def test_b1950_positions_find_their_sources_and_keep_their_frame(finder, result, sky, tmp_path):
    table = Table.read(sky / "catalogue.fits")["Source_Name", "RA", "DEC"]
    old = SkyCoord(table["RA"], table["DEC"]).fk4
    table["RA"], table["DEC"], table.meta["EQUINOX"] = old.ra, old.dec, 1950.0
    table.write(tmp_path / "old.fits")
    found = finder.classify(tmp_path / "old.fits", mosaic=sky / "mosaic.fits")
    assert [p.label for p in found.predictions] == [p.label for p in result.predictions]
    found.save(tmp_path / "old.vot")
    document = votable.parse(tmp_path / "old.vot")
    frames = {system.ID: system.system for system in document.iter_coosys()}
    columns = {field.name: field.ref for field in document.get_first_table().fields}
    assert (frames[columns["RA_input"]], frames[columns["ra"]]) == ("eq_FK4", "ICRS")


def test_tables_and_mosaics_in_memory_give_what_their_files_do(finder, result, sky):
    table = Table.read(sky / "catalogue.fits")
    placed = Table({"name": table["Source_Name"], "where": SkyCoord(table["RA"], table["DEC"])})
    with fits.open(sky / "mosaic.fits") as hdus:
        assert said(finder.classify(table, mosaic=hdus[0])) == said(result)
        assert said(finder.classify(placed, mosaic=hdus)) == said(result)


def test_arrays_and_hdus_give_what_their_files_do(trained, sky, tmp_path):
    fitted = Classifier("probe").fit(trained)
    wide = fits.PrimaryHDU(np.pad(fits.getdata(sky / "1.fits"), 60, mode="wrap"))
    wide.header.update(skies.header(wide.shape))
    wide.writeto(file := tmp_path / "wide.fits")
    ccd = CCDData(wide.data, unit="Jy/beam", wcs=WCS(wide.header))
    forms = [file, wide, fits.HDUList([wide]), ccd, wide.data, wide.data[None, None].astype(float)]
    assert len({tuple(row) for row in fitted.predict_proba(forms)}) == 1
    picture = trained.image("sim-00").convert("L")
    levels = np.asarray(picture)
    forms = [picture, levels, levels / 255, levels.astype("f4"), levels.astype(int)]
    assert len({tuple(row) for row in fitted.predict_proba(forms).round(5)}) == 1
    stack = np.stack([fits.getdata(sky / f"{n}.fits") for n in (1, 2)])
    assert [p.id for p in fitted.classify(stack).predictions] == ["0", "1"]


def test_compact_sources_are_classified_where_the_labels_have_them(trained, tmp_path):
    shutil.copytree(trained.path, tmp_path / "survey")
    (tmp_path / "more/compact").mkdir(parents=True)
    for seed in range(12):
        skies.cutout({"flux": 0.02}, side=150, seed=seed).writeto(
            tmp_path / f"more/compact/{seed}.fits"
        )
    (tmp_path / "compact.csv").write_text(
        "image,label\n" + "".join(f"more/compact/{n}.fits,compact\n" for n in range(12))
    )
    morelli.add(tmp_path / "survey", tmp_path / "compact.csv")
    fitted = Classifier("vote").fit(morelli.Collection(tmp_path / "survey"))
    new = skies.cutout({"flux": 0.02}, side=150, seed=99)
    assert fitted.classify(new).predictions[0].outcome == "complete"


def test_an_image_of_another_kind_is_set_aside_but_still_predicted(trained):
    fitted, orange = Classifier("probe").fit(trained), Image.new("RGB", (150, 150), "orange")
    (prediction,) = fitted.classify(orange).predictions
    assert (prediction.label, prediction.outcome, prediction.novelty > 2) == (None, "novel", True)
    assert fitted.predict([orange])[0] in CLASSES


def test_a_survey_is_compared_with_what_was_declared_of_the_pictures(
    trained, tmp_path, sky, domain_file, clip
):
    for item in list(trained.items)[:8]:
        (tmp_path / "known" / item.label).mkdir(parents=True, exist_ok=True)
        trained.image(item).save(tmp_path / "known" / item.label / f"{item.id}.png")
    survey = morelli.Collection(tmp_path / "pictures", domain_file("radio", image=clip))
    morelli.add(survey, tmp_path / "known")
    assert "--pixel-scale" in Classifier("vote").fit(survey).classify(sky / "1.fits").notes[0]
    morelli.add(survey, pixel_scale=1.8, beam="15arcsec")
    (prediction,) = Classifier("vote").fit(survey).classify(sky / "1.fits").predictions
    assert "beam of 5.4″, against the labels' 15″" in prediction.warnings


def test_a_sample_is_selected_for_its_purity(finder, sky):
    def run(purity):
        return finder.classify(sky / "catalogue.fits", mosaic=sky / "mosaic.fits", purity=purity)

    found = run({"frii": 0.8})
    threshold = found.selections["FR-II"].threshold
    expected = [
        p.label == "FR-II" and p.probabilities["FR-II"] >= threshold and not p.warnings
        for p in found.predictions
    ]
    assert [p.selected for p in found.predictions] == expected
    assert any(expected)
    assert "No sample of FR-II can be shown to be 99.0% pure" in run({"FR-II": 0.99}).findings()[-1]
    with pytest.raises(UsageError, match="The classes are FR-I, FR-II"):
        run({"FR-III": 0.9})


def test_the_report_draws_each_source_and_keeps_text_as_text(result, tmp_path):
    hostile = replace(result, notes=["<script>"])
    morelli.write_report(hostile, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (page.count("data:image/png"), "<script>" in page) == (9, False)
    ranks = [(p.label is None, p.unsure) for p in result.doubtful_first()]
    assert ranks == sorted(ranks, key=[(False, True), (True, True), (False, False)].index)


def test_the_reasons_show_the_parts_that_decided(finder, result, trained, tmp_path):
    (reasons,) = result.reasons("g0")
    assert [n.label for n in reasons.neighbours] == ["FR-I"] * 5
    assert np.hypot(*(np.argwhere(reasons.attention == reasons.attention.max()) - 75).T).min() < 3
    morelli.plot_reasons(reasons, tmp_path / "g0.svg")
    assert b"<svg" in (tmp_path / "g0.svg").read_bytes()
    vectors = finder.vectors([reasons.image, reasons.neighbours[0].image, trained.image("sim-01")])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2]


@pytest.mark.parametrize("method", ["finder", "probe"])
def test_an_exported_model_needs_no_collection(trained, sky, tmp_path, command, method):
    shutil.copytree(trained.path, survey := tmp_path / "survey")
    sources = [sky / "catalogue.fits", "--mosaic", sky / "mosaic.fits", "--purity", "FR-I=0.8"]
    before = command("classify", survey, *sources, "--method", method, "--json")[1]
    assert command("model", "export", survey, tmp_path / "model", "--method", method)[0] == 0
    shutil.rmtree(survey)
    assert command("classify", tmp_path / "model", *sources, "--json")[1] == before
    assert "FR-I (20), FR-II (20)" in (tmp_path / "model/README.md").read_text("utf-8")
    loaded = Classifier.load(tmp_path / "model")
    assert loaded.method_ == method
    assert list(loaded.classes_) == ["FR-I", "FR-II"]
    assert "is fixed" in command("classify", tmp_path / "model", sky / "1.fits", "--level", 0.5)[2]


def test_an_export_overwrites_only_an_export_and_damage_is_named(survey, tmp_path):
    fitted = Classifier("vote").fit(survey)
    for _ in range(2):
        fitted.export(tmp_path / "model")
    (tmp_path / "model/notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        fitted.export(tmp_path / "model")
    (tmp_path / "model/examples.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="cannot be read as an exported model"):
        Classifier.load(tmp_path / "model")


def test_a_fitted_classifier_works_under_joblib(finder, result, sky, tmp_path):
    joblib.dump((finder, result), tmp_path / "fitted")
    again, stored = joblib.load(tmp_path / "fitted")
    assert said(again.classify(sky / "catalogue.fits", mosaic=sky / "mosaic.fits")) == said(stored)
    files = [sky / "1.fits", sky / "2.fits"]
    (labels,) = joblib.Parallel(2)([joblib.delayed(finder.predict)(files)])
    assert list(labels) == CLASSES[:2]


def test_a_trained_method_is_audited_under_changes_to_the_image(trained, command, tmp_path):
    report = tmp_path / "audit.html"
    _, out, _ = command("audit", trained.path, "--method", "finder", "--json", "--report", report)
    audit = json.loads(out)
    changes = [variant["settings"]["change"] for variant in audit["variants"]]
    assert list(dict.fromkeys(changes)) == ["none", "shift", "rotation", "noise", "resolution"]
    assert (audit["images"], audit["variants"][0]["flip_rate"]) == (8, 0)
    assert audit["flip_rate"] >= max(variant["flip_rate"] for variant in audit["variants"])
    assert "turned by 45°" in report.read_text("utf-8")


def test_folds_trained_in_other_processes_are_those_trained_here(trained, tmp_path, monkeypatch):
    def scores(name, threads):
        monkeypatch.setattr(work.torch, "get_num_threads", lambda: threads)
        brief = {"epochs": 1, "least_epoch": 32}
        trainer = FinderTrainer(LabelledImages.of(trained), 0, tmp_path / name, overrides=brief)
        trainer.measure(go_on=lambda: len(trainer.scores) < 16)
        return np.array(list(trainer.scores.values()))

    monkeypatch.setattr(work, "WORTH_PROCESSES", 0)
    here = scores("here", threads=1)
    assert here.shape == (16, 2)
    assert scores("elsewhere", threads=2) == pytest.approx(here, abs=0, rel=0)


def test_private_columns_stay_so_in_an_export_and_under_another_name(survey, new, write, tmp_path):
    morelli.add(survey, write("own.csv", "id,price\nx,900000"), private=["price"])
    fitted = Classifier("vote").fit(survey)
    fitted.export(tmp_path / "model")
    for classifier, name in ((Classifier.load(tmp_path / "model"), "price"), (fitted, "worth")):
        table = write("new/t.csv", f"id,image,{name}\nx,red.png,900000")
        classifier.stream(table).save(tmp_path / "out.csv")
        assert "900000" not in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_spreadsheets_cells_come_back_as_they_were(survey, new, write, tmp_path, suffix):
    rows = "key,image,id,row,code,Dec2\na,red.png,7,,1.10,+29:59:59.3\nb,blue.png,8,,1.1,-1:02:03"
    result = (
        Classifier("vote").fit(survey).classify(write("new/t.csv", rows), columns={"id": "key"})
    )
    result.save(out := tmp_path / f"out{suffix}")
    first = next(iter(read_tables(out, Reading())[0])).cells
    assert [first.get(name, "") for name in ("id_input", "row", "code", "Dec2")] == [
        "7",
        "",
        "1.10",
        "+29:59:59.3",
    ]


@pytest.mark.filterwarnings("ignore::astropy.io.votable.exceptions.W03")  # of the name Größe
@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv"])
def test_columns_of_any_type_and_two_frames_are_written_and_read_back(
    finder, sky, tmp_path, suffix
):
    given = Table.read(sky / "catalogue.fits")[:2]
    old = SkyCoord(given["RA"], given["DEC"]).fk4
    table = Table({"name": np.array(["Åström", "b"], dtype=object), "RA1950": old.ra.deg})
    table["RAJ2000"], table["DEJ2000"], table["Größe"] = given["RA"], given["DEC"], [1, 2]
    document = votable.from_table(table)
    frames = (votable.tree.CooSys(ID=name, system=name) for name in ("eq_FK4", "eq_FK5"))
    document.resources[0].coordinate_systems.extend(frames)
    for field in document.get_first_table().fields[1:4]:
        field.ref = "eq_FK4" if "1950" in field.name else "eq_FK5"
    document.to_xml(str(tmp_path / "in.vot"))
    finder.stream(tmp_path / "in.vot", mosaic=sky / "mosaic.fits").save(tmp_path / f"out{suffix}")
    again = finder.classify(tmp_path / f"out{suffix}", mosaic=sky / "mosaic.fits").predictions
    assert [(p.id, p.label) for p in again] == [("Åström", "FR-I"), ("b", "FR-II")]
    odd = Table({"RA": given["RA"], "DEC": given["DEC"], "seen": Time([5e4, 6e4], format="mjd")})
    odd["flag"], odd["big"] = np.array([1, 2], "i1"), np.array([1, 2**63 + 1], "u8")
    finder.stream(odd, mosaic=sky / "mosaic.fits").save(tmp_path / f"odd{suffix}")
    assert str(Table.read(tmp_path / f"odd{suffix}")["big"][1]) == str(2**63 + 1)


@pytest.mark.parametrize("border", [np.nan, 0])
def test_a_mosaics_border_is_flagged_and_is_not_taken_for_quiet_sky(finder, border):
    mosaic = skies.cutout({"flux": 0.02}, side=401)
    mosaic.data[:, 210:] = border
    ra, dec = WCS(mosaic.header).pixel_to_world_values([200, 260], [200, 200])
    point, blank = finder.classify(Table({"RA": ra, "DEC": dec}), mosaic=mosaic).predictions
    assert (point.outcome, point.edge, blank.edge) == ("unresolved", True, True)
    assert point.measurements.noise == pytest.approx(0.15, rel=0.08)
    assert (blank.label, blank.measurements.peak_flux) == (None, None)


def test_a_model_for_hosts_refuses_a_mosaic_until_it_is_told(trained, sky, tmp_path, command):
    Classifier("vote", positions="host").fit(trained).export(tmp_path / "model")
    words = [
        "classify",
        tmp_path / "model",
        sky / "catalogue.fits",
        "--mosaic",
        sky / "mosaic.fits",
    ]
    assert "--positions host" in command(*words)[2]
    assert command(*words, "--positions", "host")[0] == 0
