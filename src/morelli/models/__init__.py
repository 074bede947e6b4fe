"""VLM back ends, encoders and their caches. Nothing heavy is imported until a model is named."""

from morelli.models.model import Model, as_model
from morelli.models.protocol import (
    Backend,
    Capabilities,
    Decoding,
    Message,
    Prompt,
    Reply,
    assistant,
    system,
    user,
)
from morelli.models.settings import configured

__all__ = [
    "Backend",
    "Capabilities",
    "Decoding",
    "Message",
    "Model",
    "Prompt",
    "Reply",
    "as_model",
    "assistant",
    "configured",
    "system",
    "user",
]
