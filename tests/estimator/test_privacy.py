"""A private position is in nothing that classifying gives, and a model holds only what it needs."""

import io
import json
import pickle
import re
import time
from dataclasses import replace

import numpy as np
import pytest
from astropy.coordinates import Angle, SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from fastapi.testclient import TestClient
from PIL import Image, PngImagePlugin
from safetensors.numpy import load_file

import morelli
from morelli import Classifier, web
from morelli.astronomy.emission import RadioMap
from morelli.astronomy.measurements import measure
from morelli.catalogue.cataloguer import Target
from morelli.catalogue.fitting import portable_work
from morelli.collection.snapshot import packed, unpacked
from morelli.errors import InputError, UsageError
from morelli.images import copy_of, unplaced
from tests import skies
from tests.fakes import COLOURS, scripted, speckled

RA, DEC, CELL = 217.6384219, -58.4729183, 64
SIDE = CELL * skies.PIXEL


@pytest.fixture(scope="module")
def radio(domain_file, clip, bert, resnet):
    return domain_file("radio", image=clip, text=bert, tunable=resnet)


@pytest.fixture
def sky(tmp_path, radio):
    with morelli.Collection(tmp_path / "sky", radio) as opened:
        yield opened


@pytest.fixture
def field(tmp_path):
    """Eight sources in a mosaic, and each as a file. Six are labelled."""
    folder, shape = tmp_path / "field", (CELL, 8 * CELL)
    folder.mkdir()
    header, pixels, rows = skies.header(shape, CRVAL1=RA, CRVAL2=DEC), skies.noise(shape), []
    for n in range(8):
        box, gap = np.s_[:, n * CELL : (n + 1) * CELL], 4 + 12 * (n % 2)
        for sign in (-1, 1):
            pixels[box] += skies.blob((CELL, CELL), 0.05, sign * gap, sign * n, width=9)
        ra, dec = map(float, WCS(header).pixel_to_world_values((n + 0.5) * CELL - 0.5, 31.5))
        own = skies.header((CELL, CELL), CRVAL1=ra, CRVAL2=dec, OBJECT=designation(ra, dec))
        fits.writeto(folder / f"s{n}.fits", pixels[box].astype("f4"), own)
        rows.append((f"s{n}", ["FR-I", "FR-II"][n % 2] if n < 6 else "", ra, dec))
    fits.writeto(folder / "mosaic.fits", pixels.astype("f4"), header)
    return Field(folder, rows)


class Field:
    def __init__(self, folder, rows):
        self.folder, self.rows = folder, rows
        self.cutting = {"mosaic": folder / "mosaic.fits", "size": SIDE}

    def table(self, header="id,image,label,ra,dec", name="list.csv"):
        lines = [header]
        for own, label, ra, dec in self.rows:
            galactic = SkyCoord(ra, dec, unit="deg").galactic
            cells = {"id": own, "image": f"{own}.fits", "label": label}
            cells |= {"GLON": galactic.l.deg, "GLAT": galactic.b.deg}
            position = iter((f"{ra:.7f}", f"{dec:.7f}"))
            names = header.split(",")
            lines.append(",".join(str(cells[n]) if n in cells else next(position) for n in names))
        (self.folder / name).write_text("\n".join(lines) + "\n")
        return self.folder / name

    def shown_in(self, *outputs):
        """Every number near a source's coordinate, at any precision, and the sexagesimal forms."""
        text = "\n".join(map(as_text, outputs))
        places = SkyCoord([row[2] for row in self.rows], [row[3] for row in self.rows], unit="deg")
        angles = (places.ra, places.dec, places.galactic.l, places.galactic.b)
        planted = np.abs(np.concatenate([angle.deg for angle in angles]))
        numbers = re.findall(r"(?<![\d.])\d{2,3}\.\d{3,}", text)
        found = [number for number in numbers if np.abs(planted - float(number)).min() < 0.004]
        return found + re.findall(r"14[:h ]?3[01][:m ]?\d\d\.\d[-+s ]|-58[:d° ]?28[:m' ]?2\d", text)


def designation(ra, dec):
    hours = Angle(ra, "deg").to_string("hour", sep="", precision=1, pad=True)
    return f"J{hours}{Angle(dec, 'deg').to_string(sep='', precision=0)}"


def as_text(output):
    if hasattr(output, "is_dir"):
        files = [f for f in output.rglob("*") if f.is_file()] if output.is_dir() else [output]
        return "\n".join(as_text(file.read_bytes()) for file in files)
    return output.decode("latin-1") if isinstance(output, bytes) else str(output)


def everything_from(collection, fitted, result, folder):
    folder.mkdir()
    for suffix in ("csv", "jsonl", "ecsv", "vot"):
        result.save(folder / f"labels.{suffix}")
    morelli.export(collection, folder / "items.csv")
    fitted.export(folder / "model", with_images=True)
    copies = [collection.items.copy(item.views[0].copy).data for item in collection.items]
    kept = [collection.runs.results(run.id) for run in collection.runs.all()]
    public = [(item.id, item.metadata, item.position, item.views) for item in collection.items]
    worker = packed(collection, words=False).values()
    return folder, result.to_dict(), pickle.dumps(fitted), *copies, kept, public, *worker


def test_the_search_for_a_position_finds_a_public_one(sky, field, tmp_path):
    morelli.add(sky, field.table())
    result = Classifier("vote", positions="host").fit(sky).classify()
    assert result.predictions[0].measurements.centre_ra == pytest.approx(field.rows[6][2], abs=1e-5)
    assert field.shown_in(result.to_dict())
    assert field.shown_in(sky.items["s0"].metadata["object"])


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize(
    ("header", "private", "columns"),
    [
        ("id,image,label,ALPHA_J2000,DELTA_J2000,GLON,GLAT", ["DELTA_J2000"], None),
        ("id,image,label,east,north", ["east", "north"], {"ra": "east", "dec": "north"}),
        ("id,label,RA_deg,DE_deg", ["RA_deg", "DE_deg"], None),
        ("label,ra,dec", ["ra", "dec"], None),
    ],
)
def test_a_private_position_leaves_in_no_form(
    sky, field, tmp_path, header, private, columns, is_later
):
    table, cutting = field.table(header), {} if "image" in header else field.cutting
    if is_later:
        morelli.add(sky, table, columns=columns, **cutting)
        Classifier("vote", positions="host").fit(sky).classify()
        report = morelli.add(sky, private=private)
    else:
        report = morelli.add(sky, table, columns=columns, private=private, **cutting)
    assert not field.shown_in(report.to_dict())
    fitted = Classifier("vote", positions="host").fit(sky)
    for n, sources in enumerate([(), (table,)]):
        result = fitted.classify(*sources, columns=columns, **(cutting if sources else {}))
        assert all(p.measurements.position_angle is not None for p in result.predictions)
        assert not field.shown_in(*everything_from(sky, fitted, result, tmp_path / f"out{n}"))
    again = morelli.add(sky, table, columns=columns, **cutting)
    assert (len(sky.items), again.added, again.updated) == (8, 0, 0)


@pytest.mark.parametrize("is_sent_again", [False, True])
def test_cutouts_keep_their_labels_and_history_when_their_ids_change(sky, field, is_sent_again):
    table = field.table("label,ra,dec")
    morelli.add(sky, table, **field.cutting)
    morelli.correct(sky, next(item.id for item in sky.items if not item.label), "hybrid")
    table.write_text(table.read_text().replace("FR-II", "wide"))
    morelli.add(sky, table, **field.cutting)
    again = ([table], field.cutting) if is_sent_again else ([], {})
    report = morelli.add(sky, *again[0], private=["ra", "dec"], **again[1])
    ids = [item.id for item in sky.items]
    assert report.updated == 8
    assert not field.shown_in(ids, report.to_dict())
    while "wide" in sky.items.classes():
        assert not field.shown_in(morelli.undo(sky))
    assert [item.id for item in sky.items] == ids
    assert sky.items.classes() == {"FR-I": 3, "FR-II": 3, "hybrid": 1}
    morelli.add(sky, public=["ra", "dec"])
    assert morelli.add(sky, table, **field.cutting).added == 0
    assert all(item.position for item in sky.items)


def test_a_private_position_does_not_come_back_by_its_file_or_another_column(sky, field, tmp_path):
    morelli.add(sky, field.table(), private=["ra", "dec"])
    fitted = Classifier("vote", positions="host").fit(sky)
    renamed = field.table("id,RAJ2000,DEJ2000,GLON,GLAT", "other.csv")
    results = [
        fitted.classify(field.folder / "s6.fits"),
        fitted.classify(fits.open(field.folder / "s6.fits")),
        fitted.classify(renamed, **field.cutting),
    ]
    assert [len(result.predictions) for result in results] == [1, 1, 8]
    assert not field.shown_in(*(result.to_dict() for result in results))
    with pytest.raises(InputError, match="Regions need"):
        fitted.check_inputs(sky, renamed, out=tmp_path / "out.reg", **field.cutting)


@pytest.mark.parametrize("is_later", [False, True])
def test_the_web_apps_runs_keep_no_private_position(sky, field, is_later):
    table = field.table("label,ra,dec,GLON,GLAT", "sent.csv")
    morelli.add(sky, field.table(), private=[] if is_later else ["ra", "dec"])
    sent = {"files": table, "mosaics": field.cutting["mosaic"]}
    runs = [
        ("", {"json": {"job": "classify", "method": "vote"}}),
        ("/catalogue", {"files": {"files": ("s7.fits", (field.folder / "s7.fits").read_bytes())}}),
        ("/catalogue", {"files": {k: (file.name, file.read_bytes()) for k, file in sent.items()}}),
    ]
    with TestClient(web.create_app(sky), "http://localhost") as client:
        for number, (route, request) in enumerate(runs, start=1):
            size = {"size": str(SIDE)} if "mosaics" in request.get("files", ()) else {}
            form = {"data": {"method": "vote"} | size} if route else {}
            assert client.post(f"/api/runs{route}", **request, **form).status_code == 202
            while client.get(f"/api/runs/{number}").json()["status"] in ("waiting", "running"):
                time.sleep(0.1)
        morelli.add(sky, private=["ra", "dec"])
        routes = (
            "/runs/{}",
            "/runs/{}/labels.csv",
            "/api/runs/{}/results",
            "/api/runs/{}/catalogue",
        )
        pages = [
            client.get(route.format(n)).raise_for_status().text
            for route in routes
            for n in (1, 2, 3)
        ]
    files = (file for file in sky.path.glob("reports/**/*") if file.name != "mosaic.fits")
    kept = [sky.runs.results(run.id) for run in sky.runs.all()]
    assert sum(map(len, kept)) >= 10
    assert not field.shown_in(*pages, *filter(lambda file: file.is_file(), files), kept)


def test_a_tuned_model_is_withheld_for_as_long_as_its_classes_are_private(sky, field):
    morelli.add(sky, field.table())
    morelli.tune(sky, epochs=1, force=True)
    before = as_text(sky.path / "tuned/encoder/morelli.json")
    morelli.add(sky, private=["label"])
    assert "FR-I" in before
    assert "FR-I" not in as_text(sky.path / "tuned") + as_text(sky.cache)
    morelli.add(sky, public=["label"])
    assert as_text(sky.path / "tuned/encoder/morelli.json") == before


def test_another_lists_public_positions_are_still_written(sky, field):
    morelli.add(sky, field.table(), private=["ra", "dec"])
    (table := field.folder / "new.csv").write_text(f"id,RAJ2000,DEJ2000\nnew,{RA},{DEC}\n")
    (one,) = Classifier("vote").fit(sky).classify(table, **field.cutting).predictions
    assert (one.ra, one.dec) == (RA, DEC)


def test_a_row_that_cannot_be_cut_is_named_without_its_private_position(sky, field):
    table = field.folder / "list.csv"
    table.write_text(f"ra,dec\n{RA},{DEC}\n{RA},{-DEC}\n{RA},north\n")
    report = morelli.add(sky, table, private=["ra", "dec"], **field.cutting)
    assert "line 3" in str(report)
    assert "line 4" in str(report)
    assert "217.6" not in str(report)


@pytest.mark.parametrize("frame", [("RA---SIN", "DEC--SIN"), ("GLON-CAR", "GLAT-CAR")])
def test_a_source_is_measured_alike_without_its_position(frame):
    lobes = [{"flux": 0.02, "east": 14 * sign, "north": 9 * sign, "width": 6} for sign in (-1, 1)]
    cards = {"CTYPE1": frame[0], "CTYPE2": frame[1], "CRVAL2": 0, "BMIN": 0.001, "BPA": 25.0}
    copy = copy_of(skies.cutout(*lobes, side=81, turn=40, **cards))
    maps = [RadioMap.of_fits(one.data) for one in (copy, unplaced(copy))]
    whole, without = (measure(m, m.position, m.islands, radius=40) for m in maps)
    assert without.position_angle == pytest.approx(whole.position_angle, abs=0.05)
    assert maps[1].beam.angle == pytest.approx(maps[0].beam.angle)
    assert without == replace(
        whole, centre_ra=None, centre_dec=None, position_angle=without.position_angle
    )


def said(classifier, *sources):
    return [p.to_dict() for p in classifier.classify(*sources).predictions]


@pytest.mark.parametrize("method", ["vote", "probe"])
def test_a_model_travels_without_images_or_private_names(sky, field, tmp_path, write, method):
    morelli.add(sky, field.table())
    groups = "".join(f"s{n},{n}\n" for n in range(8))
    morelli.add(sky, write("own.csv", f"id,embargo code\n{groups}"), private=["embargo code"])
    fitted = Classifier(method, positions="host", group="embargo code").fit(sky)
    fitted.export(model := tmp_path / "model")
    assert set(load_file(model / "examples.safetensors")) == {"vectors", "groups"}
    for text in map(as_text, (model, pickle.dumps(fitted))):
        assert not re.search("embargo|SIMPLE  =|CRVAL", text)
        assert str(field.folder) not in text
    new = tmp_path / "new.fits"
    skies.cutout({"flux": 0.05, "width": 20}, side=CELL).writeto(new)
    expected = said(fitted, new, field.folder / "s7.fits")
    assert expected[0]["measurements"]["total_flux"]
    loaded = Classifier.load(model)
    for other in (loaded, pickle.loads(pickle.dumps(fitted)), pickle.loads(pickle.dumps(loaded))):
        assert said(other, new, field.folder / "s7.fits") == expected
    assert next(loaded.classify(new).reasons()).neighbours == []
    on_worker, targets = portable_work(loaded.cataloguer, {})(), [Target(copy_of(new), None, True)]
    assert on_worker(targets) == fitted.cataloguer.work({}, targets)


def test_a_method_that_needs_the_images_asks_for_them(collection, write, new, tmp_path):
    about = PngImagePlugin.PngInfo()
    about.add_text("Comment", "Taken at the donor's house")
    for seed, colour in enumerate(COLOURS * 4):
        speckled(colour, seed).save(buffer := io.BytesIO(), "PNG", pnginfo=about)
        folder = write(f"known/{colour}/{seed}.png", buffer.getvalue()).parents[1]
    morelli.add(collection, folder)
    fitted = Classifier("knn", model=scripted(lambda *_: "red")).fit(collection)
    for store in (lambda: fitted.export(tmp_path / "model"), lambda: pickle.dumps(fitted)):
        with pytest.raises(UsageError, match=r"--with-images.*with_images=True"):
            store()
    assert not (tmp_path / "model").exists()
    fitted.export(tmp_path / "model", with_images=True)
    assert "donor" not in as_text(tmp_path / "model")
    name, *_ = json.loads((tmp_path / "model/classifier.json").read_bytes())["examples"][0]
    shipped = load_file(tmp_path / "model/examples.safetensors")["image.0"].tobytes()
    assert Image.open(io.BytesIO(shipped)).tobytes() == collection.image(name).tobytes()


def test_an_encoder_that_keeps_exemplars_is_exported_only_with_consent(
    sky, field, tmp_path, command, monkeypatch
):
    morelli.add(sky, field.table())
    morelli.tune(sky, epochs=1, force=True)
    words = ["model", "export", sky.path, tmp_path / "model", "--method", "encoder"]
    words += ["--positions", "host"]
    status, _, error = command(*words)
    assert status != 0
    assert re.search("keeps small copies.*--with-images", " ".join(error.split()))
    monkeypatch.setattr("sys.stdin", answers := io.StringIO("n\ny\n"))
    monkeypatch.setattr(answers, "isatty", lambda: True)
    assert command(*words)[0] != 0
    assert not (tmp_path / "model").exists()
    assert "with its labelled images" in command(*words)[1]
    expected = said(Classifier("encoder").fit(sky), field.folder / "s7.fits")
    assert said(Classifier.load(tmp_path / "model"), field.folder / "s7.fits") == expected


def test_a_model_fitted_on_files_does_not_keep_their_folder(art, write, new):
    files = [write(f"client/{c}{n}.png", speckled(c, n)) for n, c in enumerate(COLOURS * 2)]
    stored = pickle.dumps(Classifier("vote", k=1, domain=art).fit(files, COLOURS * 2))
    assert b"client" not in stored
    assert list(pickle.loads(stored).predict(new)) == list(COLOURS)


def test_test_images_are_judged_and_never_learnt_from(collection, write, caplog):
    for seed, colour in enumerate(COLOURS * 4):
        write(f"data/train/{colour}/{seed}.png", speckled(colour, seed))
    for seed, colour in enumerate(COLOURS, start=50):
        folder = write(f"data/test/{colour}/t{seed}.png", speckled(colour, seed)).parents[2]
    morelli.add(
        collection,
        folder,
        write("more.csv", "id,image,split\nblind,x.png,val"),
        write("x.png", speckled("red", 77)),
    )
    with caplog.at_level("INFO"):
        fitted = Classifier("vote", k=1).fit(collection)
    assert "test or validation images: 3" in caplog.text
    result = fitted.classify()
    assert sorted(p.id for p in result.predictions) == ["blind", "t50", "t51", "t52"]
    assert (result.performance.rate.total, result.performance.rate.error) == (3, 0)
    trained = {str(seed) for seed in range(12)}
    assert {member.id for member in fitted.labeller.task.examples.members} == trained
    assert {item.id for item in unpacked(packed(collection, words=False)).items} == trained
    review = morelli.review(collection, Classifier("vote"))
    assert (review.checked, review.to_label) == (12, [])
    (point,) = morelli.learning_curve(collection, methods=["vote"], sizes=[12], seeds=1).points
    assert point.rate.total == 3


def test_a_mosaic_is_never_served_and_goes_only_if_it_is_an_items_own_picture(sky, field):
    morelli.add(sky, field.table())
    sent = [("mosaics", (n, (field.folder / n).read_bytes())) for n in ("mosaic.fits", "s7.fits")]
    sent.append(("files", ("sent.csv", field.table("ra,dec", "sent.csv").read_bytes())))
    with TestClient(web.create_app(sky), "http://localhost") as client:
        client.post("/api/runs/catalogue", files=sent, data={"method": "vote", "size": str(SIDE)})
        while client.get("/api/runs/1").json()["status"] in ("waiting", "running"):
            time.sleep(0.1)
        for name in ("mosaic.fits", ".mosaics/mosaic.fits", ".mosaics%2Fmosaic.fits"):
            assert client.get(f"/runs/1/{name}").status_code == 404

    def kept():
        return sorted(file.name for file in sky.path.glob("reports/run-1/.mosaics/*"))

    morelli.add(sky, private=["ra", "dec"])
    assert kept() == ["mosaic.fits"]
    morelli.add(sky, public=["ra", "dec"])
    assert kept() == ["mosaic.fits", "s7.fits"]
    morelli.remove(sky, "s7")
    assert kept() == ["mosaic.fits"]
