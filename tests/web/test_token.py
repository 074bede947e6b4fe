"""`serve` lets in only those who bear its token, and the token goes no further."""

import json
import queue
from urllib.parse import parse_qs, urlsplit

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

import morelli
from morelli import web
from tests.fakes import speckled
from tests.web.browsing import listening, serving

ACCEPTED = ("text/html", "*/*")


@pytest.fixture
def served(monkeypatch):
    """The applications that `serve` would run."""
    apps = []
    monkeypatch.setattr("uvicorn.Server.run", lambda server, _: apps.append(server.config.app))
    return apps


def token_in(address):
    return parse_qs(urlsplit(address).query)["token"][0]


@pytest.mark.parametrize("flags", [[], ["--token", ""]])
def test_serve_has_a_new_token_on_loopback_too(flags, tmp_path, command, served):
    printed = [command("serve", tmp_path / "c", "--port", 0, "--json", *flags)[1] for _ in "12"]
    earlier, address = (json.loads(line)["url"] for line in printed)
    assert address.startswith("http://127.0.0.1:")
    client = TestClient(served[-1], address.partition("/?")[0])
    for path in ("/", "/api/items", "/openapi.json", "/?token=", f"/?token={token_in(earlier)}"):
        assert client.get(path).status_code == 401
    assert client.post("/api/labels", json={"item": "1", "label": "a"}).status_code == 401
    header = {"Authorization": f"Bearer {token_in(address)}"}
    assert client.get("/openapi.json", headers=header).is_success


@pytest.mark.parametrize("token", ["s3cret", "s3cret; ü ☃"])
def test_the_token_stands_in_no_reply_and_may_be_typed_as_a_password(token, collection):
    client = TestClient(web.create_app(collection, token=token), "http://localhost")
    replies = [client.get("/", params={"token": token}, headers={"Accept": a}) for a in ACCEPTED]
    replies.append(client.get("/docs", auth=("anyone", token)))
    assert [reply.status_code for reply in replies] == [200, 200, 200]
    assert not [r for r in replies if "s3cret" in r.text + str(r.headers)]
    for wrong in ("", "Basic", "Basic !", "Basic /w==", "Basic Og==", "Bearer"):
        assert client.get("/", headers={"Authorization": wrong}).status_code == 401


@pytest.mark.slow
def test_a_browser_gives_another_port_nothing(browser, collection, write):
    morelli.add(collection, write("mill.png", speckled("red", 1)), embed=False)
    seen = []

    async def neighbour(scope, receive, send):
        if scope["type"] == "http":
            seen.extend(name for name, _ in scope["headers"])
            await HTMLResponse("Hello")(scope, receive, send)

    with (
        listening(collection, token="first") as first,
        listening(collection, token="second") as second,
        serving(neighbour) as other,
        browser.new_page() as page,
    ):
        for home, token in ((first, "first"), (second, "second"), (first, "stale")):
            page.goto(f"{home}/?page=1&token={token}#main")
            expect(page.get_by_role("link", name="Files", exact=True)).to_be_visible()
            assert page.url == f"{home}/?page=1#main"
        for home in (first, second):
            page.goto(f"{home}/")
            expect(page.locator("main img").first).not_to_have_js_property("naturalWidth", 0)
            assert page.evaluate("fetch('/api/items').then((reply) => reply.status)") == 200
        page.goto(other)
    assert b"host" in seen
    assert not {b"cookie", b"authorization"} & set(seen)


def test_the_address_that_is_opened_works_only_once(collection, served, monkeypatch):
    opened, printed = queue.Queue(), []
    monkeypatch.setattr("webbrowser.open", opened.put)
    web.serve(collection, port=0, ready=printed.append, browser=True)
    address = opened.get(timeout=30)
    statuses = [TestClient(served[0]).get(a).status_code for a in (address, address, *printed)]
    assert statuses == [200, 401, 200]
