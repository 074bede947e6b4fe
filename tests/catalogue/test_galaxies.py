"""The table with one row for each galaxy, and the hosts that are matched to those."""

import json
import shutil
import time

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from fastapi.testclient import TestClient
from scipy.spatial import KDTree

import morelli
from morelli.astronomy.measurements import Measurements
from morelli.catalogue.host_table import HostTable
from morelli.catalogue.hosts import HostLikelihood, with_host
from morelli.catalogue.prediction import BETWEEN, MIDDLE, PEAK, HostPlace, Prediction, galaxies_of
from morelli.errors import InputError
from morelli.estimator.inputs import Inputs
from morelli.ingest import Reading
from morelli.sample import write_sample
from morelli.web import create_app
from tests import skies

pytestmark = pytest.mark.xdist_group("galaxies")

SHAPE = (300, 600)
# Arcseconds east of the middle. A double's rows are apart in the list, and its fainter is first.
ROWS = {"west": 191, "point": -200, "blank": 0, "east": 209}


def position(east, north=0):
    x, y = (SHAPE[1] - 1) / 2 - east / skies.PIXEL, (SHAPE[0] - 1) / 2 + north / skies.PIXEL
    return tuple(map(float, WCS(skies.header(SHAPE)).pixel_to_world_values(x, y)))


@pytest.fixture(scope="module")
def sky(tmp_path_factory, domain_file, clip, bert):
    folder = tmp_path_factory.mktemp("galaxies")
    write_sample(folder, labelled=6, new=1)
    survey = morelli.Collection(folder / "survey", domain_file("radio", image=clip, text=bert))
    morelli.add(survey, folder / "labelled.csv")
    (folder / "owners.csv").write_text("id,owner\nnew,Quux\n")
    morelli.add(survey, folder / "owners.csv", private=["owner"])
    fluxes = {"west": 0.03, "east": 0.05, "point": 0.02}
    blobs = (skies.blob(SHAPE, flux, east=ROWS[name]) for name, flux in fluxes.items())
    pixels = skies.noise(SHAPE) + sum(blobs)
    fits.writeto(folder / "mosaic.fits", pixels.astype("f4"), skies.header(SHAPE))
    rows = [(name, *position(east)) for name, east in ROWS.items()]
    Table(rows=rows, names=["id", "RA", "DEC"]).write(folder / "list.fits")
    # The positions are said to be the hosts', so the double's is that of its brightest row.
    hosts = {"of point": (-200.3, 0.2), "of double": (209, 0.5), "of nothing": (0, 0)}
    hosts |= {f"other {n}": (100 * n - 350, 40) for n in range(8)}
    rows = [(name, *position(*at), 0.5, "secret") for name, at in hosts.items()]
    table = Table(rows=rows, names=["id", "RA", "DEC", "size", "owner"], units={"size": "arcsec"})
    table.write(folder / "optical.fits")
    return folder


@pytest.fixture
def classify(sky, command):
    given = (sky / "survey", sky / "list.fits", "--mosaic", sky / "mosaic.fits")
    return lambda *more: command(
        "classify", *given, "--method", "vote", "--positions", "host", *more
    )


@pytest.fixture(scope="module")
def classifier(sky):
    return morelli.Classifier("vote", positions="host").fit(morelli.Collection(sky / "survey"))


def test_a_source_list_gives_a_second_table_with_each_flux_once(classify, tmp_path):
    status, out, _ = classify("--out", tmp_path / "labels.fits")
    assert (status, "Found 2 galaxies in 3 rows." in out) == (0, True)
    assert str(tmp_path / "labels.galaxies.fits") in out
    rows, galaxies = (Table.read(tmp_path / f"labels{end}.fits") for end in ("", ".galaxies"))
    assert rows["is_primary"].tolist() == [False, True, True, True]
    found = [tuple(galaxy["id", "n_rows", "row_ids"]) for galaxy in galaxies]
    assert found == [("point", 1, "point"), ("east", 2, "west;east")]
    assert np.array(galaxies["total_flux"]) == pytest.approx([20, 80], rel=0.05)


def test_the_second_table_replaces_only_its_own_unchanged_forerunner(classify, tmp_path):
    def galaxies():
        return classify("--out", tmp_path / "a.csv")[1].split("galaxy to ")[1].strip()

    (tmp_path / "a.galaxies.csv").write_text("mine")
    assert galaxies() == galaxies() == f"{tmp_path / 'a.galaxies-2.csv'}."
    (tmp_path / "a.galaxies-2.csv").write_text("corrected")
    assert galaxies() == f"{tmp_path / 'a.galaxies-3.csv'}."
    (tmp_path / "a.csv").rename(tmp_path / "first field.csv")
    assert galaxies() == f"{tmp_path / 'a.galaxies-4.csv'}."
    kept = [(tmp_path / f"a.galaxies{number}.csv").read_text() for number in ("", "-2")]
    assert kept == ["mine", "corrected"]


def test_the_galaxies_never_take_the_place_of_an_input_or_of_the_rows(
    classify, classifier, sky, tmp_path
):
    assert "never changed" in classify("--galaxies", sky / "labelled.csv")[2]
    assert "both" in classify("--galaxies", tmp_path / "a.csv", "--out", tmp_path / "a.csv")[2]
    run = classifier.stream(sky / "list.fits", mosaic=sky / "mosaic.fits")
    with pytest.raises(InputError, match="never changed"):
        run.save(tmp_path / "a.csv", galaxies=sky / "list.fits")


def test_a_galaxy_is_listed_though_the_run_stopped_before_its_other_rows():
    lobe = Prediction("lobe", "FR-II", parent_id="core", is_primary=False, n_rows=3)
    (galaxy,) = galaxies_of([lobe, Prediction("sidelobe", outcome="artefact")])
    assert (galaxy.id, galaxy.row_ids, galaxy.n_rows) == ("core", ("lobe",), 3)


def test_each_row_of_a_galaxy_gets_its_host_with_the_public_columns(classify, sky, tmp_path):
    status, out, _ = classify(
        "--hosts", sky / "optical.fits", "--json", "--out", tmp_path / "a.ecsv"
    )
    found = [json.loads(line)["host_id"] for line in out.splitlines()]
    assert (status, found) == (0, ["of double", "of point", None, "of double"])
    galaxies = Table.read(tmp_path / "a.galaxies.ecsv")
    assert np.array(galaxies["host_separation"]) == pytest.approx([0.36, 0.5], abs=0.2)
    assert min(galaxies["host_probability"]) > 0.95
    assert (galaxies["size_host"].tolist(), galaxies["size_host"].unit) == ([0.5] * 2, "arcsec")
    assert "secret" not in out + (tmp_path / "a.ecsv").read_text()
    runs = morelli.Collection(sky / "survey").runs.all()
    assert ["optical.fits"] in [run.settings["inputs"].get("hosts") for run in runs]


def test_hosts_in_memory_and_in_another_frame_are_matched_and_drawn(classifier, sky, tmp_path):
    optical = Table.read(sky / "optical.fits")
    place = SkyCoord(optical["RA"], optical["DEC"], unit="deg").galactic
    hosts = Table({"id": optical["id"], "GLON": place.l, "GLAT": place.b})
    result = classifier.classify(sky / "list.fits", mosaic=sky / "mosaic.fits", hosts=hosts)
    assert [galaxy.host_id for galaxy in result.galaxies] == ["of point", "of double"]
    (reasons,) = result.reasons("east")
    assert [row.id for row in reasons.other_rows] == ["west"]
    morelli.plot_reasons(reasons, tmp_path / "east.svg")
    assert "host: of double" in (tmp_path / "east.svg").read_text()


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        ("id,RA,DEC\na,100,30\n", {}, "does not cover the sources"),
        ("id,flux\na,1\n", {}, "need public columns of RA and Dec"),
        ("id,RAJ2000,DEJ2000\na,180,30\n", {"private": ["RAJ2000"]}, "need public columns"),
        ("id,RAJ2000,DEJ2000\na,180,30\n", {"private": ["RA"]}, "no source has public ones"),
    ],
)
def test_hosts_that_cannot_be_matched_are_refused_before_fitting(sky, write, table, options, said):
    survey, given = morelli.Collection(sky / "survey"), {"mosaic": sky / "mosaic.fits", **options}
    with pytest.raises(InputError, match=said):
        Inputs(survey, [sky / "list.fits"], Reading(**given), write("hosts.csv", table))


def double(at=(180, 30)):
    """A minute long from north to south, with no core."""
    places = HostPlace(*at, 1, BETWEEN, 5.4), HostPlace(*at, 0, MIDDLE, 5.4)
    measured = Measurements(size=60, position_angle=0, signal_to_noise=50)
    return Prediction("a", host_places=places, measurements=measured)


def test_a_likelihood_sums_to_one_and_is_drawn_out_along_the_axis():
    grid = np.mgrid[-150:150:0.5, -150:150:0.5].reshape(2, -1).T
    assert HostLikelihood.of(double(), grid).densities().sum() / 4 == pytest.approx(1, abs=0.01)
    north, east = HostLikelihood.of(double(), np.array([[0, 8], [8, 0]])).densities()
    assert north > 2 * east


def test_a_match_is_less_sure_where_the_table_is_crowded(tmp_path):
    sides = np.mgrid[-90:91:20, -90:91:20].reshape(2, -1).T
    crowd = [position(east, north) for east, north in sides[abs(sides).max(axis=1) > 20]]
    rows = [position(0, 5), (180, 40 + 5 / 3600), (180, 40.16), *crowd]
    Table(rows=rows, names=["RA", "DEC"]).write(tmp_path / "t.fits")
    table = HostTable(tmp_path / "t.fits", Reading(), [(180, 30), (180, 40)])
    crowded, lone = (with_host(double((180, dec)), table) for dec in (30, 40))
    assert (crowded.host_id, lone.host_id) == ("row-1", "row-2")
    assert crowded.host_probability < 0.95 < 0.99 < lone.host_probability


@pytest.mark.parametrize(("share", "cut"), [(0.8, 600), (0.8, 8), (0.15, 600), (0.15, 8)])
def test_matches_are_no_surer_than_right_in_a_shallow_table_or_one_cut_about_the_sources(
    tmp_path, share, cut
):
    random, at = np.random.default_rng(0), np.array([180, 0])
    sources = at + np.mgrid[0:0.3:0.01, 0:0.3:0.01].reshape(2, -1).T
    hosts = sources[random.random(len(sources)) < share]
    hosts = hosts + random.normal(0, np.hypot(1.35, 0.5) / 3600, hosts.shape)
    rows = np.vstack([hosts, at + random.uniform(-0.05, 0.35, (5000, 2))])
    kept = np.flatnonzero(KDTree(sources).query(rows)[0] < cut / 3600)
    Table({"id": kept, "RA": rows[kept, 0], "DEC": rows[kept, 1]}).write(tmp_path / "t.fits")
    table = HostTable(tmp_path / "t.fits", Reading(), list(map(tuple, sources)))
    measured = Measurements(size=6, signal_to_noise=10)
    points = (
        Prediction("", host_places=(HostPlace(*place, 1, PEAK, 5.4),), measurements=measured)
        for place in sources
    )
    found = [p for point in points if (p := with_host(point, table)).host_id]
    right = sum(int(p.host_id) < len(hosts) for p in found)
    assert sum(p.host_probability for p in found) == pytest.approx(right, rel=0.15)


def test_the_hosts_of_resolved_galaxies_are_counted_about_their_middles(tmp_path):
    rows = [(180 + n / 10, 0) for n in range(40)]
    Table(rows=[(ra, 30 / 3600) for ra, _ in rows], names=["RA", "DEC"]).write(tmp_path / "t.fits")
    table = HostTable(tmp_path / "t.fits", Reading(), rows)
    table.count_hosts_of([(row, (0, 28), 60) for row in rows])
    assert (table.of_points < 0.2, table.of_galaxies) == (True, 0.8)


def test_bright_rows_are_preferred_only_where_the_sources_show_that_hosts_are_bright(tmp_path):
    random = np.random.default_rng(0)
    places = np.add((180, 0), random.uniform(0, 0.5, (1500, 2)))
    magnitudes = np.sort(random.uniform(12, 20, len(places)))
    places = np.vstack([places, (180.25, 0.25 + 3 / 3600), (180.25, 0.25 - 2.9 / 3600)])
    columns = {"RA": places[:, 0], "DEC": places[:, 1], "e_W1mag": np.full(len(places), 9)}
    Table(columns | {"W1mag": [*magnitudes, 13, 19]}).write(tmp_path / "t.fits")

    def host(sources):
        table = HostTable(tmp_path / "t.fits", Reading(), [(180.25, 0.25), *sources])
        return with_host(double((180.25, 0.25)), table).host_columns["W1mag"]

    assert (host(places[:300]), host([])) == ("13", "19")


def test_the_web_matches_hosts_and_forgets_them_with_a_position_made_private(
    sky, tmp_path, monkeypatch
):
    monkeypatch.setattr(Inputs, "positions", lambda *_, **__: "host")  # spares the training
    folder = shutil.copytree(sky / "survey", tmp_path / "survey")
    names = {"files": "list.fits", "mosaics": "mosaic.fits", "hosts": "optical.fits"}
    sent = {field: (name, (sky / name).read_bytes()) for field, name in names.items()}
    with TestClient(create_app(morelli.Collection(folder)), base_url="http://localhost") as client:
        client.post("/api/runs/catalogue", files=sent, data={"method": "vote"})
        while client.get("/api/runs/1").json()["status"] in ("waiting", "running"):
            time.sleep(0.05)
        table = client.get("/api/runs/1/catalogue?galaxies=true&q=point").text
    assert (len(table.splitlines()), "of point" in table) == (2, True)
    (tmp_path / "more.csv").write_text("id,RA,DEC\nnew,1:00:00,+10:00:00\n")
    morelli.add(folder, tmp_path / "more.csv", private=["RA", "DEC"])
    kept = "".join(f.read_text() for f in (folder / "reports/run-1").glob("*.[cj]s*"))
    assert ("point" in kept, "of point" in kept, "179.93" in kept) == (True, False, False)
