"""Every page passes axe-core and works by keyboard alone.

The pages are the application's routes. An address for each is found by following links, so a new
page needs nothing here, unless it is linked only from a state that `filled` does not make.
"""

import re
from collections import deque
from html import unescape
from urllib.parse import urldefrag, urljoin

import httpx
import pytest
from astropy.io import fits
from fastapi.routing import iter_route_contexts
from playwright.sync_api import expect

import morelli
from morelli.collection import TextConflict
from morelli.web import create_app
from tests import skies
from tests.web.access import KEYBOARD, faults_of
from tests.web.browsing import listening
from tests.web.test_runs import SMALL, ended, start, until
from tests.web.test_uploads import png
from tests.web.uploading import added, begun, settled

pytestmark = pytest.mark.xdist_group("browser")
LAPTOP = {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"}
PHONE = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
ADDRESS = re.compile(r'(?:href|src|action)="([^"]+)"')
NO_PAGE = re.compile(r"/(api|static|swagger|openapi\.json)\b")
SHEET = "id,title,artist,date,image\nx,The {},Jan Steen,1661,x.png\ny,The Sea,,soon,y.png"


@pytest.fixture
def sky(tmp_path, domain_file, clip, bert, write):
    """Six labelled cutouts, and one without a label."""
    rows = ["id,image,label,flux,donor"]
    for number, label in enumerate(["FR-I", "FR-II"] * 3 + [""]):
        lobes = [{"flux": 0.05, "east": side * (6 + 9 * (number % 2))} for side in (-1, 1)]
        pixels = skies.noise((64, 64), number) + sum(skies.blob((64, 64), **one) for one in lobes)
        fits.writeto(write(f"s{number}.fits", b""), pixels.astype("f4"), skies.header((64, 64)))
        rows.append(f"s{number},s{number}.fits,{label},{number}.5,Quux")
    domain = domain_file("radio", image=clip, text=bert)
    with morelli.Collection(tmp_path / "sky", domain) as collection:
        notes = write("mills.txt", "s0 has two lobes. The mill at Wijk was built in 1612.")
        morelli.add(collection, write("sources.csv", "\n".join(rows)), notes, private=["donor"])
        yield collection


def finished(client, reply):
    assert reply.is_success, reply.text
    address = f"/api/activities/{reply.json()['id']}"
    until(lambda: client.get(address).json()["status"] not in ("waiting", "running"))


def written(collection, item, other):
    """A draft in the queue, an edit that came too late, and a tour."""
    texts, draft = collection.texts, {"answer": "A red mill."}
    texts.draft(collection.items[item], "alt", draft, model="m", doubts=["It may be a barn."])
    texts.write(item, "label", "Ann's label.", author="Ann", based_on=None)
    with pytest.raises(TextConflict) as late:
        texts.write(item, "label", "Bo's label.", author="Bo", based_on=None)
    tour = morelli.tour(collection, works=[item, other])
    collection.answers.keep(item, tour.to_dict(), "tour", [item, other])
    return [
        f"/write/{item}?style=alt&view=&urgency=1&only=",
        f"/write/{item}?style=label&mine={late.value.proposed.version}",
    ]


def filled(client, item, other):
    """Gives the pages something to show, and returns the addresses of states worth a look."""
    client.post("/api/links", json={"item": item, "document": "mills.txt", "linked": True})
    done = added(client, {"u.csv": SHEET.format("Hut"), "x.png": png("red", 7)})
    undone = added(client, {"v.csv": "id,title\nz,The Dune"})["addition"]
    client.post("/api/undo", json={"addition": undone})
    files = {"files": ("new.png", png("red", 5))}
    run = ended(client, client.post("/api/runs/catalogue", files=files, data={"method": "vote"}))
    audit = ended(client, start(client, "audit", "quick", size=SMALL))
    assert (run["status"], audit["status"]) == ("done", "done"), audit
    client.post("/api/ask", json={"item": item, "question": "When was it built?"})
    finished(client, client.post("/api/comparisons", json={"items": [item, other]}))
    sent = {"u.csv": SHEET.format("Barn"), "y.png": png("blue", 8), "talk.pptx": "PK"}
    previewed = settled(client, begun(client, sent), "preview")
    refused = settled(client, begun(client, sent, private=["id"]), "preview")
    sought = client.post("/search", files={"image": ("q.png", png("red", 9))})
    return [
        *(f"/{page}/{item}" for page in ("items", "write", "similar")),
        *(f"/add/{upload['id']}" for upload in (previewed, refused, done)),
        *(f"/compare?item={item}{second}" for second in ("", f"&item={other}")),
        f"/runs/{audit['id']}/report.html",
        *("/", "/?q=mill", sought.headers["location"], "/items/nothing"),
        "/ask?query={}",
    ]


def pages_of(client, routes, states):
    """The states, and an address for each other route that gives a page. And the routes missed."""
    plain = [route.path for route in routes if not route.param_convertors]
    waiting, pages, missed, tried = deque(states), [], list(routes), set()
    while waiting or plain:
        address = waiting.popleft() if waiting else plain.pop()
        path = address.partition("?")[0]
        route = next((route for route in routes if route.path_regex.match(path)), None)
        if address in tried or not (address in states or route in missed):
            continue
        tried.add(address)
        reply = client.get(address)
        if not reply.is_error and route in missed:
            missed.remove(route)
        is_html = reply.headers.get("content-type", "").startswith("text/html")
        if is_html and "content-disposition" not in reply.headers:
            pages += [address] * (reply.is_success or address in states)
            links = (unescape(link) for link in ADDRESS.findall(reply.text))
            waiting += (urldefrag(urljoin(address, link)).url for link in links)
    return pages, [route.path for route in missed]


@pytest.mark.parametrize(
    ("field", "items", "screen"),
    [
        ("museum", ("a/mill", "open"), LAPTOP),
        pytest.param("sky", ("s0", "s6"), PHONE, marks=pytest.mark.large),
    ],
    ids=["art on a laptop", "radio on a dark phone"],
)
def test_every_page_passes_axe_and_works_by_keyboard(
    request, browser, model, monkeypatch, field, items, screen
):
    monkeypatch.setattr("morelli.web.runs.work.FIGURES", 1)
    collection, faults = request.getfixturevalue(field), []
    routes = [
        route
        for route in iter_route_contexts(create_app(collection).routes)
        if "GET" in (route.methods or ()) and not NO_PAGE.match(route.path)
    ]
    with (
        listening(collection, model=model) as home,
        httpx.Client(base_url=home, timeout=120, trust_env=False) as client,
        browser.new_page(base_url=home, **screen) as page,
    ):
        states = [*filled(client, *items), *written(collection, *items)]
        pages, missed = pages_of(client, routes, states)
        page.add_init_script(path=KEYBOARD)
        # The API's page is the same for every collection, and is by far the slowest to check.
        for address in (one for one in pages if one != "/docs" or screen is LAPTOP):
            page.goto(address)
            expect(page.locator("progress:visible, #routes:not(:has(.opblock))")).to_have_count(0)
            faults += [f"{address}: {fault}" for fault in faults_of(page)]
    assert not faults, "\n".join(faults)
    assert not missed, "No link leads to these. Let `filled` make a state that has one."


def test_the_checks_find_what_they_look_for(browser, write):
    html = """<!doctype html><html lang="en"><title>Faults</title><img src="data:,"><hr width="900">
    <a href="#a" style="outline: none">unringed</a> <button tabindex="-1">skipped</button>
    <p id="p">listening</p> <p style="cursor: pointer">pointing</p>
    <button onkeydown="event.preventDefault()">trap</button>
    <script>p.addEventListener("click", () => {})</script>"""
    with browser.new_page(**PHONE) as page:
        page.add_init_script(path=KEYBOARD)
        page.goto(write("faults.html", html).as_uri())
        found = {re.sub(r"<.*?>|Fix any.*", "", fault, flags=re.S) for fault in faults_of(page)}
    assert found >= {
        "image-alt:  ",
        "scrolls sideways",
        "traps the focus: trap",
        "is not reached by Tab: skipped",
        "does not show its focus: unringed",
        "takes only clicks: listening",
        "takes only clicks: pointing",
    }
