"""A served collection in a page of Chromium, and a network that is slow or fails."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

import morelli
from morelli.web import create_app


@contextmanager
def listening(collection, **options):
    """Gives the server's address."""
    with (
        morelli.Collection(collection.path) as opened,
        serving(create_app(opened, **options)) as home,
    ):
        yield home


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def served(browser, collection, path="/", model=None):
    faults = []
    with listening(collection, model=model) as home, browser.new_page(base_url=home) as page:
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(home) or faults.append(r.url))
        page.goto(path)
        yield page
    assert not faults


def drop(page, *paths):
    """Files or folders from the disk, as a file manager drops them."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 60, "y": 200, "data": data})


@contextmanager
def failing(page, pattern, status=None):
    """Without a status, no reply comes at all."""
    page.route(pattern, lambda r: r.fulfill(status=status, body="Down") if status else r.abort())
    yield
    page.unroute(pattern)


@contextmanager
def held(page, pattern):
    """The requests wait until the block ends."""
    routes, released = [], threading.Event()

    def hold(route):
        routes.append(route)
        if released.is_set():
            route.continue_()

    page.route(pattern, hold)
    yield routes
    page.wait_for_timeout(100)
    released.set()
    for route in list(routes):
        route.continue_()
