"""`morelli mcp`, through the SDK's own client."""

import asyncio
import base64
import io
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from morelli.mcp_server import create_server
from tests.answering.research.conftest import archive  # noqa: F401
from tests.fakes import researcher

MILL = "1950.1"


def session(server, calls):
    async def talk():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            return tools, [await client.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(talk())


def text_of(result):
    return "".join(part.text for part in result.content if part.type == "text")


@pytest.mark.slow
def test_the_command_serves_files_pictures_and_queries_over_stdio(archive):  # noqa: F811
    arguments = ["-m", "morelli", "mcp", str(archive.path)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    claes = {"where": [{"field": "maker", "test": "is", "values": ["Claes"]}], "result": "count"}
    calls = [
        ("record", {"work": MILL}),
        ("read", {"file": "report_2019.md"}),
        ("look", {"work": MILL, "region": "0,0,0.5,0.25"}),
        ("query", {"query": claes}),
    ]
    before = archive.content()
    tools, (record, read, look, query) = session(server, calls)
    assert {tool.name for tool in tools} >= {"search", "read", "record", "graph", "query", "check"}
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert "report_2019.md (2019-06)" in text_of(record)
    assert "Baltic oak" in text_of(read)
    assert Image.open(io.BytesIO(base64.b64decode(look.content[1].data))).size == (64, 32)
    assert "Result: 2 items." in text_of(query)
    assert archive.content() == before


def test_nothing_private_or_outside_the_collection_is_served(archive, write):  # noqa: F811
    outside = str(write("outside.png", archive.image(MILL)))
    allowed = [
        ("record", {"work": MILL}),
        ("search", {"text": "Lady otters valuation"}),
        ("search", {"text": "given", "work": MILL}),
        ("graph", {"name": "Verhoef"}),
        ("pictures", {"text": "a mill"}),
        ("fields", {}),
        ("texts", {"work": MILL}),
        ("check", {"work": MILL, "text": "It is on oak."}),
    ]
    refused = [
        ("read", {"file": "donors.txt"}),
        ("query", {"query": {"result": "group", "by": "valuation"}}),
        ("look", {"work": outside}),
        ("check", {"work": outside, "text": "It is red."}),
    ]
    model = researcher(rule=lambda sentence: {"quotes": ["The panel is of Baltic oak"]})
    archive.texts.draft(archive.items[MILL], "alt", {"answer": "A mill."}, model="tiny")
    _, results = session(create_server(archive, model=model), allowed + refused)
    assert json.loads(text_of(results[len(allowed) - 2]))["status"] == "draft"
    assert [r.is_error for r in results] == [False] * len(allowed) + [True] * len(refused)
    assert "SECRET" not in "".join(map(text_of, results))
    assert json.loads(text_of(results[len(allowed) - 1]))["verdict"] == "borne out"
    assert "There is no file 'donors.txt'" in text_of(results[len(allowed)])
