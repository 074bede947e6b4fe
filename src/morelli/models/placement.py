"""The one place that decides where a model runs. It imports torch only where there may be a GPU."""

import logging
import platform
import shutil
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from morelli.errors import Advice, ModelError, first_line
from morelli.models.memory import is_out_of_memory, out_of_memory
from morelli.models.settings import settings

log = logging.getLogger(__name__)
T = TypeVar("T")

WORKING_BYTES = 10**9  # of a GPU are left free for the batches
GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's, and WSL's
_claims: "WeakKeyDictionary[ModelPlacement, int]" = WeakKeyDictionary()  # bytes of the GPU
_placing = threading.Lock()


class ModelPlacement:
    """Where one model runs: on the GPU if it fits beside those placed before it, else on the CPU.

    It holds its share of the GPU for as long as it lives, also before the model is loaded. A
    device that the user has named is taken as it is.
    """

    def __init__(self, name: str, gpu_bytes: Callable[[], int], device: str | None = None) -> None:
        wanted = device or settings().device
        self.device = best_device(wanted)
        self._name, self._may_move = name, wanted == "auto"
        if self.device == "cpu":
            return
        needed = gpu_bytes()
        with _placing:
            room = _gpu_room(self.device) - sum(_claims.values()) - WORKING_BYTES
            if needed <= room or not self._may_move:
                _claims[self] = needed
                return
        self._move(f"it needs {needed / 1e9:.1f} GB of the GPU, which has {max(room, 0) / 1e9:.1f}")

    def load(self, load_on: Callable[[str], T]) -> T:
        """Another program may have taken the memory since it was counted."""
        while True:
            try:
                return load_on(self.device)
            except Exception as error:
                if not is_out_of_memory(error):
                    raise
                if self.device == "cpu" or not self._may_move:
                    raise out_of_memory(error, f"Cannot load {self._name}.") from error
            # Outside the handler, so that the failed attempt's tensors have been freed.
            empty_gpu_cache()
            self._move("the GPU ran out of memory")

    def _move(self, reason: str) -> None:
        with _placing:
            _claims.pop(self, None)
        self.device = "cpu"
        log.warning("%s runs on the CPU: %s.", self._name, reason)


def best_device(wanted: str | None = None) -> str:
    """The device that is `wanted` or set, or for "auto" a GPU that works, or else "cpu"."""
    wanted = wanted or settings().device
    if wanted == "cpu":
        return wanted
    if wanted == "auto":
        return (_working_gpu() if _has_gpu_driver() else None) or "cpu"
    if wanted != _working_gpu():
        raise ModelError(
            f"The device is set to {wanted}, but torch finds no such GPU that it can use.",
            Advice("Run on what there is, with {}.", "device", "auto"),
        )
    return wanted


def empty_gpu_cache() -> None:
    import torch

    (torch.mps if torch.backends.mps.is_available() else torch.cuda).empty_cache()


def _has_gpu_driver() -> bool:
    if platform.system() == "Darwin":
        return True
    return bool(shutil.which("nvidia-smi")) or any(Path(file).exists() for file in GPU_DRIVERS)


@cache
def _working_gpu() -> str | None:
    """A build of torch also sees the cards for which it has no code."""
    import torch

    if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        return None
    kind = "cuda" if torch.cuda.is_available() else "mps"
    try:
        torch.ones(1, device=kind).add(1).item()
    except RuntimeError as error:
        log.warning("The GPU cannot be used, so models run on the CPU: %s", first_line(error))
        return None
    return kind


def _gpu_room(device: str) -> int:
    """The bytes that are free, with those that this process holds already."""
    import torch

    if device == "mps":
        return int(torch.mps.recommended_max_memory())
    return int(torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved())
