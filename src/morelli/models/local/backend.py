"""Loads a model on first use, and sends it down the fastest path that it can take."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from safetensors import safe_open

from morelli.errors import Advice, ModelError
from morelli.extras import require
from morelli.models.cache import Cache, MemoryCache
from morelli.models.hardware import Batcher, best_dtype, check_for_overflow
from morelli.models.hub import Checkpoint, loading, locate
from morelli.models.local.lean import can_be_lean, make_lean
from morelli.models.local.plain import PlainPath
from morelli.models.local.shared import SharedPath, cannot_share
from morelli.models.local.tree import BUDGET_BYTES
from morelli.models.memory import release_freed_memory
from morelli.models.placement import ModelPlacement
from morelli.models.protocol import Capabilities, Decoding, OnText, Prompt, Reply

log = logging.getLogger(__name__)

STRONG_BYTES = 6e9  # of weights: 3B parameters in 16 bits
SMALL_PARAMETERS = 1e9  # below which a model keeps on a GPU the float32 in which it was measured
RUNTIME = 1  # raise when a change here alters replies, so that cached ones are not reused


class LocalBackend:
    """A VLM from transformers, with any adapter merged in."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        *,
        exact: bool = False,
        device: str | None = None,
        trainable: bool = False,
    ) -> None:
        self.name = checkpoint.name
        self.adapter = checkpoint if checkpoint.adapts else None
        self._checkpoint = base = locate(checkpoint.adapts) if checkpoint.adapts else checkpoint
        self._exact = exact
        self._may_be_lean = not (exact or trainable or self.adapter)
        self._changes = f" adapter={checkpoint.revision}" if self.adapter else ""
        self.placement = ModelPlacement(self.name, self._gpu_bytes, device)
        size = sum(file.stat().st_size for file in base.folder.glob("*.safetensors"))
        self.capabilities = Capabilities(strong=size >= STRONG_BYTES)
        self._features = MemoryCache()
        self._busy = threading.RLock()
        self._scoring = Batcher(16)
        self._writing = Batcher(16)

    @property
    def identity(self) -> str:
        return f"{self._weights}{self._changes} exact={self._exact}"

    @property
    def _weights(self) -> str:
        base = self._checkpoint
        return f"{base.name}@{base.revision} {self._dtype} runtime={RUNTIME}"

    @property
    def _dtype(self) -> torch.dtype:
        device = self.placement.device
        return torch.float32 if device == "cpu" else best_dtype(device, self._keeps_float32)

    @cached_property
    def _keeps_float32(self) -> bool:
        return self._exact or self._checkpoint.parameters < SMALL_PARAMETERS

    def _gpu_bytes(self) -> int:
        with loading(self._checkpoint, "a vision-language model"):
            weights = self._checkpoint.parameters * (4 if self._keeps_float32 else 2)
        return weights + BUDGET_BYTES["cuda"]

    def keep_features_in(self, cache: Cache) -> None:
        """The latest vision features stay in memory too."""
        if cache != self._features.slower:
            self._features = MemoryCache(cache)

    def generate(
        self, prompts: Sequence[Prompt], decoding: Decoding, on_text: OnText | None = None
    ) -> list[Reply]:
        with self._alone() as path:
            batcher = Batcher(1) if on_text or self.placement.device == "cpu" else self._writing
            return batcher.map(lambda batch: path.generate(batch, decoding, on_text), prompts)

    def score(
        self, prompts: Sequence[Prompt], continuations: Sequence[str], *, whole: bool = True
    ) -> list[list[float]]:
        with self._alone() as path:
            scores = self._scoring.map(lambda some: path.score(some, continuations, whole), prompts)
        check_for_overflow(scores)
        return scores

    @contextmanager
    def _alone(self) -> Iterator[SharedPath | PlainPath]:
        with self._busy:
            path = self.path
            with torch.inference_mode():
                yield path

    @cached_property
    def path(self) -> SharedPath | PlainPath:
        return self.placement.load(self._path_on)

    def _path_on(self, device: str) -> SharedPath | PlainPath:
        with loading(self._checkpoint, "a vision-language model"):
            is_lean = self._may_be_lean and device == "cpu" and can_be_lean(self._checkpoint)
            model, sees_otherwise = self._load(device, "auto" if is_lean else self._dtype), False
            if is_lean:
                make_lean(model, self._checkpoint)
            if self.adapter:
                model, sees_otherwise = _merged(model, self._checkpoint, self.adapter)
            if reason := cannot_share(model):
                log.warning("%s takes the plain, slower path: %s.", self.name, reason)
                return PlainPath(model, self._checkpoint.folder)
            return SharedPath(
                model,
                self._checkpoint.folder,
                features=lambda: self._features,
                stamp=self._weights + (self._changes if sees_otherwise else ""),
                int8=device == "cpu" and not self._exact,
                shares_overview=is_lean,
            )

    def _load(self, device: str, dtype: torch.dtype | str) -> Any:
        from transformers import AutoModelForImageTextToText

        release_freed_memory()
        direct = device == "cuda"  # rather than through main memory
        model, report = AutoModelForImageTextToText.from_pretrained(
            self._checkpoint.folder,
            dtype=dtype,
            device_map=device if direct else None,
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):
            raise ModelError(f"{self.name} lacks {len(missing)} weights, such as {missing[0]}.")
        return model.to(device).eval().requires_grad_(False)


def _merged(model: Any, base: Checkpoint, adapter: Checkpoint) -> tuple[Any, bool]:
    """The adapted model, and whether its vision features differ. Merged, it costs no time."""
    peft = require("lora", f"The adapter {adapter.name}")
    adapted = peft.PeftModel.from_pretrained(model, adapter.folder)
    loaded = peft.get_peft_model_state_dict(adapted, save_embedding_layers=False)
    with safe_open(adapter.folder / "adapter_model.safetensors", "pt") as file:
        # PEFT only warns of weights that found no place, and goes on without them.
        if stray := sorted(set(file.keys()) ^ set(loaded)):
            raise ModelError(f"{adapter.name} does not fit {base.name}, starting at {stray[0]}.")
    if base.has_changed_since(adapted.peft_config["default"].revision):
        raise ModelError(
            f"{base.name} has changed since {adapter.name} was tuned on it.",
            Advice("Put the earlier one back, or run `morelli tune` again.", "tune"),
        )
    decoder = next(name for name, part in model.named_modules() if part is model.get_decoder())
    sees_otherwise = any(f".{decoder}." not in name for name in loaded)
    return adapted.merge_and_unload().eval().requires_grad_(False), sees_otherwise
