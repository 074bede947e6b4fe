"""Loopback servers: one for files, and one that speaks the hosted services' wire formats."""

import base64
import io
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

from morelli.models import strength

COLOURS = ("red", "green", "blue")
ENDINGS = {
    "chat": {"complete": "stop", "cut-off": "length", "refused": "content_filter"},
    "ollama": {"complete": "stop", "cut-off": "length"},
    "anthropic": {"complete": "end_turn", "cut-off": "max_tokens", "refused": "refusal"},
    "gemini": {"complete": "STOP", "cut-off": "MAX_TOKENS", "refused": "SAFETY"},
}


class Loopback(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, *arguments):
        """A client that is killed leaves its connection open."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


def files(folder):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            self.server.asked.append(self.path)

    server = Loopback(partial(Quiet, directory=folder))
    server.asked = []
    return server


@dataclass
class Request:
    dialect: str
    body: dict
    headers: dict
    parts: list  # texts, and each image as its colour in angle brackets
    schema: dict | None
    time: float = field(default_factory=time.monotonic)

    @property
    def colour(self):
        return next((p[1:-1] for p in reversed(self.parts) if p[1:-1] in COLOURS), "nothing")


@dataclass
class Plan:
    """What the server is to do with one request."""

    text: str | None = None
    outcome: str = "complete"
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: object = None
    wait: float = 0
    until: threading.Event | None = None  # it hangs until this is set


class Service(Loopback):
    """Follows its `script`; after that it names the last image's colour, or fills the schema."""

    def __init__(self, latency=0):
        super().__init__(_Handler)
        self.script, self.requests, self.latency = [], [], latency
        self.logprobs, self.busy, self.busiest = True, 0, 0
        self.lock = threading.Lock()
        # What it says of its models, and does with the exam, is kept apart from the script.
        self.sizes, self.exams, self.exam = (
            {"any": 70 * 10**9},
            0,
            Plan(json.dumps(strength.ANSWERS)),
        )

    def address(self, service):
        return self.url + ("" if service in ("anthropic", "gemini", "ollama") else "/v1")


def example_of(schema):
    """The least that fits, with texts that differ."""
    count = iter(range(10**6))

    def make(part):
        if "enum" in part:
            return part["enum"][-1]
        if "anyOf" in part:
            return make(part["anyOf"][0])
        if part["type"] == "object":
            return {name: make(inner) for name, inner in part["properties"].items()}
        if part["type"] == "array":
            return [make(part["items"]) for _ in range(3)]
        number = 1 + next(count)
        return {"integer": number, "boolean": True}.get(part["type"], f"Find fact {number}")

    return make(schema)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        listed = [{"id": name, "meta": {"n_params": n}} for name, n in self.server.sizes.items()]
        is_known = listed and self.path == "/v1/models"
        self._send(Plan(body={"data": listed}) if is_known else Plan(status=404))

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            size = server.sizes.get(body["model"], server.sizes.get("any"))
            self._send(Plan(body={"model_info": {"general.parameter_count": size} if size else {}}))
            return
        request = self._read(body)
        with server.lock:
            if request.parts[0].startswith(strength.EXAM[0].parts[0]):
                server.exams, plan = server.exams + 1, server.exam
            else:
                server.requests.append(request)
                plan = server.script.pop(0) if server.script else Plan()
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
        time.sleep(plan.wait or server.latency)
        if plan.until:
            plan.until.wait()
        with server.lock:
            server.busy -= 1
        self._send(plan, request)

    def _send(self, plan, request=None):
        body = plan.body
        if body is None and plan.status != 200:
            body = {"error": {"code": plan.status, "message": plan.text or "Trouble."}}
        data = body if isinstance(body, bytes) else json.dumps(body or self._reply(request, plan))
        data = data if isinstance(data, bytes) else data.encode()
        with suppress(OSError):  # the client has given up
            self.send_response(plan.status)
            usual = {"Content-Type": "application/json", "Content-Length": len(data)}
            for name, value in (usual | plan.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def _read(self, body):
        if ":generateContent" in self.path:
            config = body.get("generationConfig", {})
            turns = [body.get("systemInstruction", {"parts": []}), *body["contents"]]
            blocks = [part for turn in turns for part in turn["parts"]]
            parts = [b.get("text") or _colour(b["inlineData"]["data"]) for b in blocks]
            return Request("gemini", body, self.headers, parts, config.get("responseJsonSchema"))
        if self.path == "/api/chat":
            parts = [m.get("content") or _colour(*m["images"]) for m in body["messages"]]
            return Request("ollama", body, self.headers, parts, body.get("format"))
        contents = [body.get("system", []), *(message["content"] for message in body["messages"])]
        blocks = [b for c in contents for b in ([{"text": c}] if isinstance(c, str) else c)]
        if self.path.endswith("/v1/messages"):
            parts = [b.get("text") or _colour(b["source"]["data"]) for b in blocks]
            schema = body.get("output_config", {}).get("format", {}).get("schema")
            return Request("anthropic", body, self.headers, parts, schema)
        assert self.path.endswith("/v1/chat/completions")
        parts = [b["text"] if "text" in b else _colour(b["image_url"]["url"]) for b in blocks]
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        return Request("chat", body, self.headers, parts, schema)

    def _reply(self, request, plan):
        usual = json.dumps(example_of(request.schema)) if request.schema else request.colour
        text, ending = usual if plan.text is None else plan.text, ENDINGS[request.dialect]
        if request.dialect == "gemini":
            content = {"role": "model", "parts": [{"text": text}]}
            return {
                "candidates": [{"content": content, "finishReason": ending[plan.outcome]}],
                "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 7},
            }
        if request.dialect == "anthropic":
            return {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "text", "text": text}],
                "stop_reason": ending[plan.outcome],
                "usage": {"input_tokens": 100, "output_tokens": 7},
            }
        message, tokens = {"role": "assistant", "content": text}, None
        if request.body.get("logprobs") and self.server.logprobs:
            top = [{"token": c, "logprob": np.log(0.8 if c == text else 0.1)} for c in COLOURS]
            tokens = [{"token": text, "logprob": np.log(0.8), "top_logprobs": top}]
        if request.dialect == "ollama":
            return {
                "message": message,
                "done_reason": ending[plan.outcome],
                "logprobs": tokens,
                "prompt_eval_count": 100,
                "eval_count": 7,
            }
        choice = {"message": message, "logprobs": tokens and {"content": tokens}}
        return {
            "choices": [choice | {"index": 0, "finish_reason": ending[plan.outcome]}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 7},
        }


def _colour(data):
    image = Image.open(io.BytesIO(base64.urlsafe_b64decode(data.rpartition(",")[2])))
    return f"<{COLOURS[np.asarray(image).mean((0, 1)).argmax()]}>"
