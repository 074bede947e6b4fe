"""Where models run, in which precision, and what happens when memory runs out."""

import logging
import platform
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch.nn import functional

from morelli.errors import ModelError

log = logging.getLogger(__name__)
T = TypeVar("T")
R = TypeVar("R")


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def best_dtype(device: torch.device, exact: bool) -> torch.dtype:
    if exact or device.type == "cpu":
        return torch.float32
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float16


class OneDnnLinear(torch.nn.Linear):
    """Float32 through oneDNN, which on AMD processors is faster than torch's default, MKL."""

    MIN_ROWS = 24  # below this, converting the layout costs more than it saves

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if input.numel() < self.MIN_ROWS * self.in_features or torch.is_grad_enabled():
            return super().forward(input)
        return functional.linear(input.contiguous().to_mkldnn(), self.weight, self.bias).to_dense()


def for_inference(model: Any, device: torch.device) -> Any:
    model = model.to(device).eval().requires_grad_(False)
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    if device.type == "cpu" and x86 and torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        for module in model.modules():
            if type(module) is torch.nn.Linear:
                module.__class__ = OneDnnLinear
    return model


class Batcher:
    """Runs work in batches, and halves their size for good when memory runs out."""

    def __init__(self, size: int) -> None:
        self.size = size

    def map(self, work: Callable[[Sequence[T]], Sequence[R]], things: Sequence[T]) -> list[R]:
        results: list[R] = []
        while batch := things[len(results) : len(results) + self.size]:
            try:
                results += work(batch)
                continue
            except (RuntimeError, MemoryError) as error:
                if not _is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(
                        "Out of memory with a batch of one. Use a smaller model or --image-size."
                    ) from error
            # Outside the handler, so that the failed attempt's tensors have been freed.
            self.size = len(batch) // 2
            torch.cuda.empty_cache()
            log.warning("Out of memory with a batch of %d; trying %d.", len(batch), self.size)
        return results


def _is_out_of_memory(error: BaseException) -> bool:
    # The CPU and MPS allocators raise a plain RuntimeError.
    phrases = ("out of memory", "can't allocate memory")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        phrase in str(error) for phrase in phrases
    )
