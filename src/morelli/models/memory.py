"""Giving memory back to the system, and saying what to do when there is none left."""

import ctypes
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager

from morelli.errors import Advice, ModelError, first_line

# Most allocators raise a plain error. These are torch's, cuBLAS's, ONNX Runtime's and the systems'.
_NO_MEMORY = re.compile(
    r"out of memory|not enough memory|(can't|cannot|failed to) allocate memory|ALLOC_FAILED"
    r"|bad[_ ]alloc|paging file is too small",
    re.I,
)


def release_freed_memory() -> None:
    """glibc keeps what is freed between blocks that stay. After loading, that is gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def is_out_of_memory(error: BaseException) -> bool:
    cause = _first_cause(error)
    return type(cause).__name__.endswith("MemoryError") or bool(_NO_MEMORY.search(str(cause)))


def out_of_memory(error: BaseException, problem: str = "") -> ModelError:
    cause = first_line(_first_cause(error))
    if re.search("CUDA|CUBLAS|CUDNN|MPS|HIP", cause):
        advice = Advice("Run on the CPU, with {}.", "device", "cpu")
        return ModelError(f"{problem} The GPU is out of memory.".strip(), advice)
    remedy = "Close other programs, or use a smaller model."
    return ModelError(f"{problem} The machine is out of memory. {remedy}".strip())


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise out_of_memory(error) from error
        raise


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__cause__) if error.__cause__ else error
