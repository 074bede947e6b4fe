"""Back ends for hosted and served models."""

from importlib import import_module

from morelli.errors import UsageError
from morelli.models.protocol import Backend
from morelli.options.services import Service

# By the prefix of a model's name: the module here, and its back end.
SERVICES = {
    "openai": ("chat", "OpenAI"),
    "mistral": ("chat", "Mistral"),
    "ollama": ("ollama", "Ollama"),
    "anthropic": ("claude", "Anthropic"),
    "gemini": ("gemini", "Gemini"),
}


def is_hosted(name: str, service: Service) -> bool:
    return bool(service.base_url) or (":" in name and name.partition(":")[0] in SERVICES)


def hosted(name: str, service: Service, dry: bool = False) -> Backend:
    """A name with no service's prefix is of a model on an OpenAI-compatible server."""
    prefix, _, model = name.partition(":")
    if prefix in SERVICES and not model.strip():
        raise UsageError(f"Name the model too, as in {prefix}:NAME.")
    module, kind = SERVICES.get(prefix, ("chat", "Compatible"))
    make = getattr(import_module(f"{__name__}.{module}"), kind)
    backend: Backend = make(name, model if prefix in SERVICES else name, service, dry)
    return backend
