"""The collection in a browser: pages and a JSON API over the Python API."""

from morelli.web.app import create_app, serve

__all__ = ["create_app", "serve"]
