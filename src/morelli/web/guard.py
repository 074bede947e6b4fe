"""Who may ask, and how much they may send. Any page on the web can aim a browser at localhost."""

import base64
import ipaddress
import secrets
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from morelli.hashing import digest
from morelli.limits import MEGABYTE, UPLOAD

NO_TOKEN = (
    "Open the whole address that the server printed when it started, with its token. "
    "A script sends the token as the header Authorization: Bearer TOKEN."
)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}

# A cookie would go to every port of the host, and so to other users' servers. A browser keeps an
# HTTP password for one port alone, and takes one from XMLHttpRequest without asking the person.
_ENTRY = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Morelli</title>
<link rel="icon" href="data:,"><script nonce="{nonce}">
const onward = new URL(location), request = new XMLHttpRequest();
onward.searchParams.delete("token");
history.replaceState(null, "", onward);
request.open("GET", "/docs", true, "morelli", "{password}");
request.onloadend = () => location.reload();
request.send();
</script>"""


class Guard:
    """Middleware that checks a request's host, origin, token and size."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: Sequence[str]) -> None:
        self._app, self._token = app, token
        self._hosts = {"localhost", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received, most = 0, UPLOAD.value * MEGABYTE

        async def counted() -> Message:  # a sender need not state the length, nor state it truly
            nonlocal received
            message = await receive()
            received = received + len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, str(UPLOAD.refusal("The upload")))
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        return await (self._instead(Request(scope), most) or self._app)(scope, counted, marked)

    def _instead(self, request: Request, most: int) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        if not self._is_ours(host):
            return _refusal(400, "This host name is not known here. Use the server's own address.")
        origin, changes = headers.get("origin"), request.method not in ("GET", "HEAD")
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_link = not changes and headers.get("sec-fetch-mode", "navigate") == "navigate"
        if (origin and origin.partition("://")[2] != host) or (foreign and not is_link):
            return _refusal(403, "Requests from other sites are refused.")
        if self._token and (admission := self._admission(request, self._token, changes=changes)):
            return admission
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > most:
            return _refusal(413, str(UPLOAD.refusal("The upload")))
        return None

    def _admission(self, request: Request, token: str, *, changes: bool) -> Response | None:
        """None for a request that may go on as it is."""
        password = digest("password", token)
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            with suppress(ValueError):
                given = base64.b64decode(given).decode().partition(":")[2]
        is_known = _same(given.strip(), token) or _same(given, password)
        shown = None if changes else request.query_params.get("token")
        if shown is not None and (_same(shown, token) or _is_ticket(request, shown) or is_known):
            is_browser = "text/html" in request.headers.get("accept", "")
            return _entry_page(password) if is_browser else None
        if is_known:
            return None
        refusal = _refusal(401, NO_TOKEN)
        if scheme.lower() != "bearer":
            refusal.headers["WWW-Authenticate"] = 'Basic realm="Morelli", charset="UTF-8"'
        return refusal

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._hosts:
                return True
            # Only a name can be made to point here. A number is what the user typed.
            return ipaddress.ip_address(name).is_loopback or bool(self._token)
        return False


def _entry_page(password: str) -> Response:
    """It takes the token out of the address bar, the history and any Referer."""
    nonce = secrets.token_hex(16)
    policy = f"{HEADERS['Content-Security-Policy']}; script-src 'nonce-{nonce}'"
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-store"}
    return HTMLResponse(_ENTRY.format(nonce=nonce, password=password), headers=headers)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _is_ticket(request: Request, given: str) -> bool:
    """Whether it is the token that lets one browser in, which is then spent."""
    state = request.app.state
    if state.ticket is None or not _same(given, state.ticket):
        return False
    state.ticket = None
    return True


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)
