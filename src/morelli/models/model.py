"""The one wrapper around every back end: capability checks, the reply cache and usage."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from morelli.errors import ModelError
from morelli.hashing import digest
from morelli.models.cache import Cache
from morelli.models.hub import Checkpoint, locate
from morelli.models.protocol import Backend, Decoding, OnText, Prompt, Reply, fingerprint
from morelli.models.replies import checked

log = logging.getLogger(__name__)

CPU_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
GPU_MODELS = ((22, "Qwen/Qwen2-VL-7B-Instruct"), (7, "Qwen/Qwen2-VL-2B-Instruct"))  # from GB up


@dataclass
class Usage:
    calls: int = 0  # prompts that reached the back end
    cached: int = 0
    tokens_written: int = 0


class Model:
    """A vision-language model: a Hugging Face id, a folder, or the default for this hardware.

    `exact` keeps full precision throughout. `backend` takes any object that implements
    `morelli.models.Backend` in place of a name.
    """

    def __init__(
        self, name: str | Path | None = None, *, exact: bool = False, backend: Backend | None = None
    ) -> None:
        self.backend = backend or _local(locate(name or default_model()), exact)
        self.name = self.backend.name
        self.capabilities = self.backend.capabilities
        self.usage = Usage()
        self._replies = Cache(None, memory=0)

    def caching(self, replies: Path, features: Path) -> Model:
        """The same model, keeping its replies and its vision features in these files."""
        if keep_features := getattr(self.backend, "keep_features_in", None):
            keep_features(features)
        model = Model(backend=self.backend)
        model.usage, model._replies = self.usage, Cache(replies, memory=0)
        return model

    def generate(
        self,
        prompts: Sequence[Prompt],
        decoding: Decoding | None = None,
        on_text: OnText | None = None,
    ) -> list[Reply]:
        """Only complete replies are cached, so whatever failed is tried again next time."""
        settings = decoding or Decoding()
        if settings.schema and not self.capabilities.schemas:
            raise ModelError(f"{self.name} cannot write under a JSON schema.")
        calls = self.usage.calls

        def compute(missing: list[Prompt]) -> list[dict[str, Any]]:
            replies = self.backend.generate(missing, settings, on_text)
            self.usage.tokens_written += sum(reply.tokens for reply in replies)
            return [asdict(checked(reply, settings.schema)) for reply in replies]

        # Dumped here with keys unsorted: the order of a schema's properties changes the reply.
        request = json.dumps(asdict(settings))
        results = self._cached(prompts, request, compute, lambda r: r["outcome"] == "complete")
        replies = [Reply(**result) for result in results]
        if on_text and self.usage.calls == calls:
            on_text("".join(reply.text for reply in replies))
        return replies

    def score(
        self, prompts: Sequence[Prompt], continuations: Sequence[str], *, whole: bool = True
    ) -> list[list[float]]:
        """For each prompt, the log-probability of each continuation; see `Backend.score`."""
        if not self.capabilities.scores:
            raise ModelError(f"{self.name} gives no log-probabilities.")
        return self._cached(
            prompts,
            [list(continuations), whole],
            lambda missing: self.backend.score(missing, continuations, whole=whole),
            lambda scores: all(score <= 0 for score in scores),  # false for NaN
        )

    def __deepcopy__(self, memo: object) -> Model:
        """scikit-learn's `clone` copies its arguments, and weights are not to be copied."""
        return self

    def __repr__(self) -> str:
        return f"Model({self.name!r})"

    def _cached(
        self,
        prompts: Sequence[Prompt],
        request: object,
        compute: Callable[[list[Prompt]], Sequence[Any]],
        keep: Callable[[Any], bool],
    ) -> list[Any]:
        keys = [digest(self.backend.identity, request, fingerprint(prompt)) for prompt in prompts]
        results = {key: json.loads(value) for key, value in self._replies.get(keys).items()}
        missing = {k: prompt for k, prompt in zip(keys, prompts, strict=True) if k not in results}
        if missing:
            results |= dict(zip(missing, compute(list(missing.values())), strict=True))
            self._replies.put(
                {key: json.dumps(results[key]).encode() for key in missing if keep(results[key])}
            )
        self.usage.calls += len(missing)
        self.usage.cached += len(keys) - len(missing)
        return [results[key] for key in keys]


def as_model(model: Model | str | Path | None, exact: bool = False) -> Model:
    return model if isinstance(model, Model) else Model(model, exact=exact)


def default_model() -> str:
    import torch

    gigabytes = torch.cuda.mem_get_info()[1] / 1e9 if torch.cuda.is_available() else 0
    return next((name for needed, name in GPU_MODELS if gigabytes >= needed), CPU_MODEL)


@lru_cache(maxsize=1)
def _local(checkpoint: Checkpoint, exact: bool) -> Backend:
    """The latest model stays loaded, so that a second call by name does not load it again."""
    from morelli.models.local import LocalBackend

    backend = LocalBackend(checkpoint, exact=exact)
    log.info("Model: %s on %s.", checkpoint.name, backend.device.type.upper())
    return backend
