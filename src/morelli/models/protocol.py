"""What every VLM back end offers: `generate` and `score`, over batches of prompts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from morelli.hashing import digest
from morelli.images import Picture

Part = str | Picture
Outcome = Literal["complete", "cut-off", "empty", "refused", "malformed", "failed"]
OnText = Callable[[str], None]
LONGEST_SIDE = 1024  # px, at which a service is sent a picture that has no size of its own


@dataclass(frozen=True)
class Message:
    """One turn of a prompt: texts and pictures, in order."""

    role: Literal["system", "user", "assistant"]
    parts: tuple[Part, ...]


Prompt = Sequence[Message]


def system(text: str) -> Message:
    return Message("system", (text,))


def user(*parts: Part | None) -> Message:
    """Parts that are None or empty are left out, such as the image of an item that has none."""
    return Message("user", tuple(part for part in parts if part))


def assistant(text: str) -> Message:
    return Message("assistant", (text,))


def fingerprint(prompt: Prompt) -> str:
    """Differs whenever a word or a pixel does."""
    parts = ([m.role, *(p if isinstance(p, str) else [p.digest] for p in m.parts)] for m in prompt)
    return digest(list(parts))


@dataclass(frozen=True)
class Decoding:
    """How a reply is to be written."""

    max_tokens: int = 256
    schema: Mapping[str, Any] | None = None  # JSON Schema
    temperature: float = 0
    seed: int = 0  # the sample number, at a temperature above 0


@dataclass(frozen=True)
class Reply:
    """What a model wrote, and whether it is of use."""

    text: str  # of a refusal or a failed call, its reason
    outcome: Outcome = "complete"
    tokens: int = 0
    data: Any = None  # the parsed JSON of a complete reply under a schema
    read: int = 0  # tokens in the prompt, where a service has counted them


@dataclass(frozen=True)
class Capabilities:
    """What a back end can do. `Model` checks them before a call."""

    scores: bool = True  # log-probabilities of given continuations
    schemas: bool = True
    strong: bool = False  # can plan and write unaided; others are given quotes to compose from
    temperature: bool = True  # without it, not even greedy decoding can be asked for
    images: int | None = None  # the most in one request
    remote: bool = False  # each prompt is a call, which takes time and money and may fail
    concurrency: int = 1  # calls at once
    sees: bool = True  # takes images at all


class Backend(Protocol):
    """Only translates. Caching, checking and counting are `Model`'s work."""

    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """Differs whenever the same request could get another reply: revision, precision..."""

    @property
    def capabilities(self) -> Capabilities: ...

    def generate(
        self, prompts: Sequence[Prompt], decoding: Decoding, on_text: OnText | None = None
    ) -> list[Reply]:
        """`on_text` is given each new piece of text, one reply after another."""

    def score(
        self, prompts: Sequence[Prompt], continuations: Sequence[str], *, whole: bool = True
    ) -> list[list[float]]:
        """For each prompt, the log-probability of each continuation as the start of the reply.

        With `whole`, the reply must end there, so that `A-I` gets no credit for `A-II`.
        """
