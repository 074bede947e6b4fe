"""Where models run, in which precision, and what happens when memory runs out."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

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
