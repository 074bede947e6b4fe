"""The API's page: its script and its examples run as printed, and Swagger UI works on it."""

import os
import re
import shutil
import subprocess
from html import unescape

import httpx
import pytest
from playwright.sync_api import expect

from tests.fakes import scripted
from tests.web.browsing import listening
from tests.web.test_runs import until

TOKEN = {"Authorization": "Bearer s3cret"}
PLACEHOLDERS = {"string": "string", "integer": 0, "array": ["string"]}
LIVE = ("waiting", "running", "previewing", "adding")


def printed(schema, schemas):
    """The bodies that Swagger UI shows. It makes up a value for a field that has none."""
    schema = schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def shown(field):
        made_up = PLACEHOLDERS.get(field.get("anyOf", [field])[0].get("type"))
        return field["examples"][0] if "examples" in field else field.get("default", made_up)

    fields = schema.get("properties", {}).items()
    chosen = {name: shown(field) for name, field in fields if "application/octet" not in str(field)}
    return schema.get("examples", [chosen])


def try_every_example(client, picture):
    """In the page's order, but for those that need the number which another one gives."""
    described, numbers = client.get("/openapi.json").json(), {}
    bodies = [
        (path, method, kind, body)
        for path, methods in described["paths"].items()
        for method, route in methods.items()
        for kind, content in route.get("requestBody", {}).get("content", {}).items()
        for body in printed(content["schema"], described["components"]["schemas"])
    ]
    for path, method, kind, body in sorted(bodies, key=lambda example: "{" in example[0]):
        resource = path.split("/")[2]
        files = {"image" if resource == "search" else "files": (picture.name, picture.read_bytes())}
        sent = {"json": body} if kind == "application/json" else {"data": body, "files": files}
        reply = client.request(method, path.format(number=numbers.get(resource)), **sent)
        assert reply.is_success, (path, body, reply.text)
        if isinstance(work := reply.json(), dict) and work.get("status") in (*LIVE, "open"):
            is_own = resource in ("runs", "uploads", "inquiries")
            address = f"/api/{resource if is_own else 'activities'}/{work['id']}"
            until(lambda: client.get(address).json()["status"] not in LIVE)  # noqa: B023
            assert client.get(address).json()["status"] != "failed", client.get(address).text
        if path in ("/api/uploads", "/api/runs/catalogue"):
            numbers[resource] = work["id"]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_script_and_the_examples_run_as_printed(collection, tmp_path, monkeypatch):
    monkeypatch.setattr("morelli.web.runs.work.FIGURES", 0)
    model = scripted(lambda *_: "It is a mill.", lambda _, text: -9.0 + 8 * ("yes" in text.lower()))

    def run(script):
        settings = os.environ | {"MORELLI_TOKEN": "s3cret", "no_proxy": "*"}
        ran = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=settings, capture_output=True)
        assert (ran.returncode, ran.stderr, b'{"detail"' in ran.stdout) == (0, b"", False), ran
        return ran.stdout.decode().splitlines()

    with (
        listening(collection, model=model, token="s3cret") as home,
        httpx.Client(base_url=home, headers=TOKEN, trust_env=False, timeout=120) as client,
    ):
        page = client.get("/docs").text
        script, removal = map(unescape, re.findall(r"<pre[^>]*>(.*?)</pre>", page, re.S))
        *_, found, answer = run(script)
        assert '"example-1"' in found and '"question":"Who made it?"' in answer
        assert collection.items["example-1"].private == {"example price": "900"}

        try_every_example(client, tmp_path / "example-2.png")
        run(f"{script.splitlines()[0]}\n{removal}")
    assert len(collection.items) == len(collection.documents) == 0


def test_swagger_works_under_the_policy_and_the_token(browser, collection):
    with listening(collection, token="s3cret") as home, browser.new_page() as page:
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.goto(f"{home}/?token=s3cret")
        expect(page.get_by_role("navigation", name="Sections")).to_be_visible()
        page.on("request", lambda r: r.url.startswith((home, "data:")) or faults.append(r.url))
        page.goto(f"{home}/docs")
        route = page.locator(".opblock-get", has=page.locator('[data-path="/api/collection"]'))
        route.locator(".opblock-summary-method").click()
        route.get_by_role("button", name="Try it out").click()
        route.get_by_role("button", name="Execute").click()
        expect(route.locator(".live-responses-table")).to_contain_text('"items": 0')
        route = page.locator(".opblock-post", has=page.locator('[data-path$="/files"]'))
        route.locator(".opblock-summary-method").click()
        route.get_by_role("button", name="Try it out").click()
        expect(route.locator("input[type=file]")).to_have_count(1)
        assert faults == []
