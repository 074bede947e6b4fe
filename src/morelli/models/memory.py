"""Giving memory back to the system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """glibc keeps what is freed between blocks that stay. After loading, that is gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
