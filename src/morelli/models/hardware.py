"""The precision, layout and size of batch in which torch runs a model on each device."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike

from morelli.errors import Advice, ModelError
from morelli.models.memory import is_out_of_memory, out_of_memory
from morelli.models.placement import best_device, empty_gpu_cache

log = logging.getLogger(__name__)
T = TypeVar("T")
R = TypeVar("R")


def image_layout() -> torch.memory_format:
    """Channels last is quicker, but on MPS it gives batch normalisation wrong gradients."""
    return torch.contiguous_format if best_device() == "mps" else torch.channels_last


def check_for_overflow(values: ArrayLike) -> None:
    """Of logits or scores. Some models pass the range of float16, and then give NaN."""
    if np.isnan(values).any():
        advice = Advice("Run it in full precision, with {}.", "exact", True)
        raise ModelError("The model's numbers overflowed.", advice)


def best_dtype(device: str, exact: bool) -> torch.dtype:
    if exact or device == "cpu":
        return torch.float32
    if device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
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
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise out_of_memory(error, "Even a batch of one does not fit.") from error
            # Outside the handler, so that the failed attempt's tensors have been freed.
            self.size = len(batch) // 2
            empty_gpu_cache()
            log.warning("Out of memory with a batch of %d; trying %d.", len(batch), self.size)
        return results
