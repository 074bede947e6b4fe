"""Which models answer, and where what they read goes. Nothing is loaded or called to find out."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from morelli.models.defaults import DEFAULT_VLM
from morelli.models.hosted import hosted, is_hosted
from morelli.models.model import Model
from morelli.models.protocol import Backend
from morelli.models.settings import ANSWERING_ROLES, settings


@dataclass(frozen=True)
class Destination:
    """A model, and the server to which its prompts are sent."""

    model: str
    server: str | None = None  # None for a model that runs inside Morelli
    leaves: bool = False  # whether the server is on another machine

    def __str__(self) -> str:
        if self.leaves:
            return f"{self.model}. What it reads leaves this machine, for {self.server}."
        if self.server:
            return f"{self.model}. What it reads goes to {self.server}, a server on this machine."
        return f"{self.model}, which runs here and sends nothing out."


def destinations(model: Model | str | None = None) -> list[Destination]:
    """Of `model` or else the one that is set, and then of any that are set for single roles."""
    chosen = settings()
    others = filter(None, (getattr(chosen, role) for role in ANSWERING_ROLES))
    main = model or chosen.model or DEFAULT_VLM
    return list(dict.fromkeys(map(destination, [main, *others])))


def destination(model: Model | str) -> Destination:
    if isinstance(model, Model):
        return _of_backend(model.backend)
    if is_hosted(model, settings(model)):
        return _of_backend(hosted(model, settings(model), dry=True))
    return Destination(Path(model).name)


def _of_backend(backend: Backend) -> Destination:
    name = backend.name
    if not backend.capabilities.remote:
        return Destination(Path(name).name)
    is_here = getattr(backend, "is_on_this_machine", False)
    if is_here and re.search(r":(.*-)?cloud$", name):  # Ollama passes it on, by either of its APIs
        return Destination(name, "Ollama's cloud", leaves=True)
    address = urlsplit(getattr(backend, "address", ""))
    server = address.netloc.rpartition("@")[2] or "its service"
    return Destination(name, server, leaves=not is_here)
