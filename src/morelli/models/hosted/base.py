"""What the hosted back ends have in common: keys, pictures, schemas, and kinds of failure."""

import ipaddress
import logging
import os
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import cached_property
from json import JSONDecodeError
from typing import Any, TypeVar
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

import httpx2
from pydantic import BaseModel, ValidationError

from morelli.errors import CallError, ModelError, once_each
from morelli.extras import require
from morelli.hashing import digest
from morelli.images import Picture, file_bytes
from morelli.models.caller import Transient
from morelli.models.protocol import LONGEST_SIDE, Capabilities, Decoding, OnText, Prompt, Reply
from morelli.models.schemas import with_schema_in_words
from morelli.models.strength import STRONG_PARAMETERS, is_strong_by_name
from morelli.options.services import Service

log = logging.getLogger(__name__)

R = TypeVar("R", bound=BaseModel)
LARGEST_SIDE = 1540  # px, which every service takes
LARGEST_PNG = 200_000  # bytes; beyond it, JPEG
THINKING_TOKENS = 4096
_SPENT = re.compile(r"insufficient_quota|per ?day|credit balance", re.I)
_SETTING = re.compile(r"temperature|max_tokens|max_completion_tokens|api.?key", re.I)
_SCHEMA = re.compile(r"schema|grammar|response_format", re.I)
_files: WeakKeyDictionary[Picture, tuple[str, bytes]] = WeakKeyDictionary()


class RejectedError(CallError):
    """A service has found fault with one request, and need not say with which part."""


class MalformedReplyError(Exception):
    """A service has replied, but not in its format."""


class Hosted:
    """A subclass translates one prompt and one reply, and says what went wrong."""

    EXTRA = ""  # that brings the service's SDK, if one is used
    KEYS: tuple[str, ...] = ()  # the variables in which the service's key is looked for
    ADDRESS = ""
    ADDRESS_VARIABLE = ""
    CONCURRENCY = 8

    def __init__(self, name: str, model: str, service: Service, dry: bool) -> None:
        self.name, self.model, self.service = name, model, service
        self.address = service.base_url or os.environ.get(self.ADDRESS_VARIABLE) or self.ADDRESS
        try:
            self.url = httpx2.URL(self.address)
        except httpx2.InvalidURL:
            raise ModelError(f"The address of {name} is not a valid URL.") from None
        self.is_on_this_machine = _is_this_machine(self.url.host)
        variables = (service.key_variable,) if service.key_variable else self.KEYS
        self._key = next(filter(None, (os.environ.get(v, "").strip() for v in variables)), "")
        if not dry:
            self.sdk: Any = require(self.EXTRA, name) if self.EXTRA else None
            if not self._key and self.is_at_vendor():
                raise ModelError(f"{name} needs a key. Put it in the variable {variables[0]}.")
        usual = self.abilities()
        given = {key: getattr(service, key) for key in ("temperature", "scores", "images")}
        changes = {key: value for key, value in given.items() if value is not None}
        concurrency = service.concurrency or self.CONCURRENCY
        strong = is_strong_by_name(model) if service.strong is None else service.strong
        # Only a vendor's own address vouches for a model. A dry run counts the dearer case.
        self.is_undecided = strong is None and not (dry or self.is_at_vendor())
        changes["strong"] = strong is not False and not self.is_undecided
        self.capabilities = replace(usual, remote=True, concurrency=concurrency, **changes)
        self.thinking = THINKING_TOKENS if self.thinks() else 0
        if service.thinking_tokens is not None:
            self.thinking = service.thinking_tokens
        parts = urlsplit(self.address)
        self._place = parts.netloc.rpartition("@")[2] + parts.path.rstrip("/")
        self.identity = f"{name} at {self._place} greedy={self.capabilities.temperature}"
        if service.reasoning_effort:
            self.identity += f" effort={service.reasoning_effort}"
        self._refused_schemas: set[str] = set()  # by digest
        self._deciding = threading.Lock()
        self._warn = once_each(log.warning)

    def is_at_vendor(self) -> bool:
        return self.address.rstrip("/") == self.ADDRESS

    def parameters(self) -> int | None:
        """How many the model has, if its server says so."""
        return None

    def is_small(self) -> bool:
        return not (self.capabilities.strong or self.is_undecided)

    def decide_strength(self, passes_exam: Callable[[], bool]) -> None:
        """A served model whose name gives no size counts as small until this is done."""
        with self._deciding:
            if not self.is_undecided:
                return
            size = None
            with suppress(ModelError, Transient, MalformedReplyError):
                size = self.parameters()
            strong = size >= STRONG_PARAMETERS if size else passes_exam()
            self.capabilities, self.is_undecided = replace(self.capabilities, strong=strong), False

    def abilities(self) -> Capabilities:
        raise NotImplementedError

    def thinks(self) -> bool:
        """Whether hidden reasoning counts against the cap on a reply's tokens."""
        return False

    def headers(self) -> dict[str, str]:
        return {}

    def connect(self, key: str) -> Any:
        """A client that does not retry. What is meant for this machine goes through no proxy."""
        unlimited = httpx2.Limits(max_connections=None)  # `Caller` holds the calls to their number
        direct = None
        if self.is_on_this_machine:
            # Loading the certificates takes longer than a call. A new context trusts no one.
            trusted = self.url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            direct = httpx2.HTTPTransport(verify=trusted, limits=unlimited)
        return httpx2.Client(
            headers={"Authorization": f"Bearer {key}", **self.headers()},
            timeout=self.service.timeout,
            follow_redirects=True,
            limits=unlimited,
            transport=direct,
        )

    def request(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """The server's JSON. It is a POST if there is a body, and else a GET."""
        url = self.url.copy_with(path=f"{self.url.path.rstrip('/')}/{path}")
        response = self.client.request("POST" if body else "GET", url, json=body)
        return response.raise_for_status().json()

    def send(self, prompt: Prompt, decoding: Decoding) -> Reply:
        """Translate the prompt, pass it to `call`, and translate what comes back."""
        raise NotImplementedError

    def service_errors(self) -> tuple[type[Exception], ...]:
        """What the client raises when a service refuses, or cannot be reached."""
        return (httpx2.HTTPError,)

    def unreadable_errors(self) -> tuple[type[Exception], ...]:
        """What the client raises for a reply that is not in the service's format."""
        return (JSONDecodeError, UnicodeDecodeError)

    @cached_property
    def client(self) -> Any:
        return self.connect(self._key or "none")

    def generate(
        self, prompts: Sequence[Prompt], decoding: Decoding, on_text: OnText | None = None
    ) -> list[Reply]:
        replies = []
        for prompt in prompts:
            try:
                reply = self._reply(prompt, decoding)
            except MalformedReplyError:
                reply = Reply("", "malformed")
            reply = replace(reply, text=self._scrubbed(reply.text))
            if reply.outcome == "refused":
                self._warn("%s refused: %s", self.name, reply.text[:300] or "it gave no reason.")
            elif on_text:
                on_text(reply.text)
            replies.append(reply)
        return replies

    def _reply(self, prompt: Prompt, decoding: Decoding) -> Reply:
        """A schema that the service will not take goes in the prompt instead."""
        if not decoding.schema:
            return self.send(prompt, decoding)
        schema = digest(decoding.schema)
        if schema not in self._refused_schemas:
            with suppress(RejectedError):
                return self.send(prompt, decoding)
        in_words = with_schema_in_words(prompt, decoding.schema)
        reply = self.send(in_words, replace(decoding, schema=None))
        # Only a reply shows that the schema was at fault, and not the rest of the request.
        self._refused_schemas.add(schema)
        self._warn("%s refused a reply's schema, which now goes in the prompt.", self.name)
        return reply

    def score(
        self, prompts: Sequence[Prompt], continuations: Sequence[str], *, whole: bool = True
    ) -> list[list[float]]:
        raise ModelError(f"{self.name} gives no log-probabilities.")

    def call(self, endpoint: Callable[..., Any], request: Mapping[str, Any], shape: type[R]) -> R:
        """Send a request, and give the part of the reply that `shape` declares.

        Only the service's faults are caught, so that a bug of ours is seen as one. The client's
        exception is not chained, since a server may have put the key in it.
        """
        try:
            response = endpoint(**request)
        except self.unreadable_errors():
            failure: Exception = MalformedReplyError()
        except self.service_errors() as error:
            failure = self._failure(error)
        else:
            try:
                return shape.model_validate(response, from_attributes=True)
            except ValidationError:
                failure = MalformedReplyError()
        raise failure

    def _failure(self, error: Exception) -> Exception:
        response = getattr(error, "response", None)
        status = getattr(response, "status_code", None)
        if status is None:
            late = "timeout" in type(error).__name__.lower()
            waited = f"no reply in {self.service.timeout:g} s"
            return Transient(f"{waited if late else f'cannot reach {self._place}'}.")
        body = _body(error)
        problem = f"HTTP {status}, {self._scrubbed(_message(body))[:300].rstrip('. ')}."
        if status in (401, 402, 403, 404) or (status < 500 and _SPENT.search(str(body))):
            return ModelError(f"{self.name}: {problem}")
        if status in (400, 422, 500) and _SCHEMA.search(problem):  # Ollama's is a 500
            return RejectedError(f"{self.name}: {problem}")
        if status in (408, 409, 429) or status >= 500:
            return Transient(problem, _delay(getattr(response, "headers", {}), str(body)))
        if _SETTING.search(problem) and "context" not in problem:
            advice = "docs/models.md says how to declare what a model takes."
            return ModelError(f"{self.name}: {problem} {advice}")
        return RejectedError(f"{self.name}: {problem}")

    def _scrubbed(self, text: str) -> str:
        """Services also echo a key's two ends."""
        text = text.replace(self._key, "[key]") if len(self._key) > 7 else text
        return re.sub(r"(?<![\w-])[\w-]+\*{3,}[\w-]+", "[key]", text)


def encoded(picture: Picture) -> tuple[str, bytes]:
    """The media type and the bytes. Each round of a conversation sends its pictures again."""
    if picture not in _files:
        _files[picture] = _as_file(picture)
    return _files[picture]


def _as_file(picture: Picture) -> tuple[str, bytes]:
    """Faint detail in a small image is kept whole."""
    image = picture.image.copy()
    image.thumbnail((min(picture.size or LONGEST_SIDE, LARGEST_SIDE),) * 2)
    if image.width * image.height <= 512**2:
        lossless = file_bytes(image, "PNG")
        if len(lossless) <= LARGEST_PNG:
            return "image/png", lossless
    return "image/jpeg", file_bytes(image, "JPEG", quality=90)


def _is_this_machine(host: str) -> bool:
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return number.is_loopback or number.is_unspecified


def _body(error: Exception) -> Any:
    if not isinstance(error, httpx2.HTTPStatusError):
        return getattr(error, "details", None) or error
    try:
        return error.response.json()
    except ValueError:
        return error.response.text or error.response.reason_phrase


def _message(body: Any) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body).split())


def _delay(headers: Mapping[str, str], body: str) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        if told := headers.get("retry-after"):
            in_seconds = re.fullmatch(r"[\d.]+", told)
            return (
                float(told) if in_seconds else parsedate_to_datetime(told).timestamp() - time.time()
            )
    except ValueError:
        return None
    found = re.search(r"retryDelay[^\w.]+(\d+(?:\.\d*)?|\.\d+)s", body)
    return float(found[1]) if found else None
