"""Runs and their results in a real browser."""

import csv
import re
import threading
from dataclasses import replace

import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from playwright.sync_api import expect

import morelli
from morelli.classify.registry import OWN
from morelli.classify.tuning import recipes
from tests import skies
from tests.fakes import COLOURS, scripted, seeing, speckled
from tests.web.tabs import HeldRequests, tabs_on
from tests.web.test_runs import until

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(autouse=True)
def one_figure(monkeypatch):
    monkeypatch.setattr("morelli.web.runs.work.FIGURES", 1)


def download(page):
    with page.expect_download() as coming:
        page.get_by_role("button", name="Download").click()
    return coming.value


def start(page, method, status="done"):
    page.get_by_label("Method").select_option(method)
    page.get_by_label("Start classify").click()
    expect(page.locator(".task").first).to_have_attribute("data-status", status)
    return page.locator(".task").first


def correct(page, label):
    page.get_by_role("combobox", name="Class").fill(label)
    page.keyboard.press("Enter")
    expect(page.locator("#class-label")).to_contain_text(f"Saved: it is {label}.")


def rows_of(page):
    return {
        row["id"]: row for row in csv.DictReader(download(page).path().read_text().splitlines())
    }


def test_one_download_has_peoples_labels_the_predictions_and_the_users_columns(browser, museum):
    with tabs_on(browser, museum) as tab:
        page = tab("/runs")
        expect(start(page, "vote")).to_contain_text("Error on held-out labels: 7.7% (1 of 13; 95%")
        page.goto("/runs/1?q=mill")
        page.locator(".results a").click()
        correct(page, "green")
        morelli.rename_class(museum, "blue", "navy")
        page.goto("/runs/1?label=green")
        expect(page.locator(".results li")).to_contain_text("green by a person")
        page.goto("/runs/1")
        rows = rows_of(page)
    said = {name: (r["label"], r["labelled_by"], r["predicted"]) for name, r in rows.items()}
    assert said["a/mill"] == ("green", "person", "red")
    assert said["open"] == ("navy", "model", "navy")
    assert said["wrong"] == ("red", "table", "")
    assert (len(rows), rows["a/mill"]["artist"], "p(navy)" in rows["open"]) == (
        16,
        "Jan Steen",
        True,
    )
    assert "Quux" not in str(rows)


def test_previous_and_next_keep_the_filter(browser, museum):
    with tabs_on(browser, museum) as tab:
        start(page := tab("/runs"), "vote")
        page.goto("/runs/1?label=blue")
        first, second = page.locator(".results .title").all_inner_texts()
        page.locator(".results a").first.click()
        expect(page.get_by_label("Results")).to_contain_text("1 of 2")
        correct(page, "red")  # which takes it out of the filter
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_label("Results")).to_contain_text("1 of 1")
        expect(page.locator("h1")).to_have_text(second)
        page.get_by_role("link", name="The filtered results").click()
        expect(page.locator(".results .title")).to_have_text([second])
        assert first != second


def test_with_no_labels_or_few_a_run_says_so_and_review_finds_no_mistakes(
    browser, collection, write
):
    for n in range(12):
        folder = write(f"all/{n}.png", speckled(COLOURS[n % 3], n)).parent
    morelli.add(collection, folder)
    with tabs_on(browser, collection) as tab:
        page = tab("/runs")
        expect(page.get_by_role("link", name="Label some under Review")).to_be_visible()
        expect(start(page, "auto", "failed")).to_contain_text(
            "Add a table with a column of their classes, named “label”. Columns are chosen in the "
            "preview, when the table is added. Or label some under Review."
        )
        labels = "".join(f"{n},{'ab'[n % 2]}\n" for n in range(10))  # which no colour tells
        morelli.add(collection, write("labels.csv", f"id,label\n{labels}"))
        task = start(page, "probe")
        expect(task).to_contain_text("too few labels to tell whether that beats guessing")
        expect(task).to_contain_text("2 unsure")
        page.goto("/review")
        expect(page.locator("#verdict")).to_contain_text("no label is called a mistake")
        expect(page.locator(".doubt .tag:not([hidden])")).to_have_text(["a model's guess"] * 2)


def test_a_reply_is_never_sure_and_one_that_named_no_class_is_asked_again(browser, museum):
    replies = ["red", "Hm.", "blue", "green"]
    model = scripted(lambda *_: replies.pop(0), scores=False)
    with tabs_on(browser, museum, model) as tab:
        page = tab("/runs")
        task = start(page, "knn", "partial")
        for words in ("2 unsure", "the reply named no class", "how often it is wrong is not known"):
            expect(task).to_contain_text(words)
        page.get_by_role("button", name="Run it again").click()
        expect(page.locator("#run-2")).to_contain_text("1 blue, 1 green, 1 red; 3 unsure")
    assert len(model.backend.written) == 4


def test_a_run_that_the_servers_end_cuts_short_is_stopped_and_not_cancelled(browser, museum):
    asked, go_on = threading.Event(), threading.Event()
    model = scripted(rate=lambda *_: asked.set() or go_on.wait(30) * -1.0)
    with tabs_on(browser, museum, model) as tab:
        start(tab("/runs"), "knn", "running")
        assert asked.wait(30)
    go_on.set()
    until(lambda: '"running"' not in (museum.path / "reports/run-1/run.json").read_text())
    with tabs_on(browser, museum) as tab:
        task = tab("/runs").locator("#run-1")
        expect(task).to_have_attribute("data-status", "stopped")
        expect(task).to_contain_text("The server ended before it was done.")


def test_every_method_is_explained_and_tune_and_auto_run_to_their_end(browser, museum, monkeypatch):
    usual = recipes.Recipe.schedule
    monkeypatch.setattr(
        recipes.Recipe, "schedule", lambda *a: replace(usual(*a), epochs=1, least_epoch=16, batch=8)
    )
    with tabs_on(browser, museum) as tab:
        page = tab("/runs")
        for name in OWN:
            page.get_by_label("Method").select_option(name)
            assert len(page.locator("#classify-about").inner_text().split()) > 8, name
        task = start(page, "auto")
        expect(task).to_contain_text(re.compile(r"auto chose \w+\. It compared .* encoder"))
        page.get_by_label("Start tune").click()
        expect(page.locator("#run-2")).to_have_attribute("data-status", "done")
        expect(page.locator("#run-2")).to_contain_text(re.compile(r"held-out labels: .* of 13;"))
        assert page.request.get("/runs/2/loss.png").body().startswith(b"\x89PNG")


def test_a_run_has_results_after_a_restart_and_they_show_on_its_items(browser, museum):
    with tabs_on(browser, museum) as tab:
        page = tab("/runs")
        held = HeldRequests(page, "**/api/runs")
        page.get_by_label("Method").select_option("vote")
        page.get_by_label("Start classify").click()
        held.next().abort()
        expect(page.locator("#classify")).to_contain_text("The server does not answer.")
        page.get_by_label("Start classify").click()
        page.get_by_label("Start classify").click()  # while the first is on its way
        held.next().continue_()
        expect(page.locator("#run-1")).to_have_attribute("data-status", "done")
        expect(page.locator("#kept tr").last).to_contain_text(re.compile(r"done\s+3 images"))
        assert (page.locator(".task").count(), held.routes) == (1, [])
    with tabs_on(browser, museum) as tab:
        page = tab("/runs")
        page.get_by_role("link", name="See the results").click()
        expect(page.locator(".results li")).to_have_count(3)
        expect(page.locator("main script, [onerror]")).to_have_count(0)
        page.locator(".results a").first.click()
        expect(page.locator("main")).to_contain_text("Nearest labelled examples")
        expect(page.locator(".figure")).not_to_have_js_property("naturalWidth", 0)
        page.go_back()
        page.get_by_label("Classes").get_by_role("link", name="blue 2").click()
        page.get_by_label("Part of an id").fill("OPE")
        page.keyboard.press("Enter")
        expect(page.locator(".results .title")).to_have_text(["open"])
        _, row = download(page).path().read_text().splitlines()
        assert row.startswith("open,blue,model,blue,")
        page.goto("/items/open")
        expect(page.locator("#prediction")).to_contain_text("predicted by a model blue")
    assert museum.items["open"].label is None


def test_a_mosaic_is_no_source_list_and_a_lists_rows_can_be_corrected(browser, survey, tmp_path):
    header, x = skies.header((60, 200)), [50, 100, 150, 900]
    fits.writeto(tmp_path / "mosaic.fits", skies.noise((60, 200)).astype("f4"), header)
    ra, dec = WCS(header).pixel_to_world_values(x, [30] * len(x))
    table = Table({"id": [f"s{n}" for n in x], "ra": ra, "dec": dec, "flux": [1.5, 2, 3, 4]})
    table.write(tmp_path / "places.fits")
    with tabs_on(browser, survey) as tab:
        page = tab("/runs")
        page.get_by_label("Method").select_option("vote")
        page.get_by_text("Give a catalogue").click()
        page.get_by_label("Source list").set_input_files(tmp_path / "mosaic.fits")
        page.get_by_label("Start classify").click()
        expect(page.locator("#classify")).to_contain_text("mosaic.fits is an image, and no source")
        page.get_by_label("Source list").set_input_files(tmp_path / "places.fits")
        page.get_by_label("Mosaics").set_input_files(tmp_path / "mosaic.fits")
        page.get_by_label("Cutout width").fill("wide")
        page.keyboard.press("Enter")
        expect(page.locator("#classify")).to_contain_text("'wide' is not an angle")
        page.get_by_label("Cutout width").fill("60")  # the files are still chosen
        page.keyboard.press("Enter")
        page.get_by_role("link", name="See the results").click()
        expect(page.get_by_label("Warnings")).to_contain_text("places.fits")
        assert str(tmp_path) not in page.content()
        expect(page.locator(".results img")).to_have_count(3)
        expect(page.locator(".results img").first).not_to_have_js_property("naturalWidth", 0)
        page.get_by_role("link", name="s100").click()
        correct(page, "green")
        page.goto("/runs/1")
        page.get_by_label("Format").select_option("fits")
        result = Table.read(download(page).path(), format="fits")
    assert (list(result["flux"]), result["outcome"][3]) == ([1.5, 2, 3, 4], "no image")
    assert (result["labelled_by"][1], result["label"][1]) == ("person", "green")
    assert len(survey.items) == 12


def test_an_audit_is_made_smaller_and_cancelled_and_both_tables_say_so(browser, survey):
    model, go_on = seeing(), threading.Event()
    usual = model.backend.rate

    def rate(prompt, label):
        if survey.runs.all():  # once an image is done
            go_on.wait(30)
        return usual(prompt, label)

    model.backend.rate = rate
    with tabs_on(browser, survey, model) as tab:
        page = tab("/runs")
        page.get_by_role("button", name="Count the calls").click()
        smaller = page.get_by_role("button", name="Only the strategy knn")
        calls = smaller.inner_text().split()[-2]
        smaller.click()
        expect(page.locator("#estimate")).to_contain_text(f"About {calls} calls")
        assert not model.backend.scored
        page.get_by_role("button", name="Start this audit").click()
        expect(page.locator("#kept")).to_contain_text("running")

        page.route(re.compile("/runs"), lambda route: route.abort())
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#refused")).to_contain_text("Not cancelled")
        expect(page.locator("#lost")).to_be_visible()
        page.unroute_all()
        expect(page.locator("#lost")).to_be_hidden()
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#run-1")).to_have_attribute("data-status", "cancelling")
        go_on.set()
        expect(page.locator("#run-1")).to_have_attribute("data-status", "cancelled")
        expect(page.locator("#kept .tag")).to_have_text("cancelled")
