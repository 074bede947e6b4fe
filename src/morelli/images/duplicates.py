"""Telling that two files hold one picture, also after it was resized or compressed again."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from morelli.hashing import digest

SIDE = 24  # px, of the thumbnails that are compared
SAME = 0.9995  # their correlation, from which one is a copy of the other
CROWD = 6  # more look-alikes than this are a kind of object, such as point sources, not copies
BLOCK = 512


def pixel_digest(image: Image.Image) -> str:
    return digest(image.size, image.tobytes())


def thumbprint(image: Image.Image) -> NDArray[np.float32]:
    small = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX), dtype=np.float32).ravel()
    small -= small.mean()
    return np.asarray(small / (np.linalg.norm(small) or 1), dtype=np.float32)


def originals(thumbprints: Iterable[NDArray[np.float32]]) -> list[int]:
    """For each picture, the first one of which it seems to be a copy, or else itself."""
    prints = np.array(list(thumbprints))
    firsts = list(range(len(prints)))
    for start in range(0, len(prints), BLOCK):
        for n, row in enumerate(prints[start : start + BLOCK] @ prints.T >= SAME, start):
            if 1 < row.sum() <= CROWD:
                firsts[n] = firsts[row.argmax()]
    return firsts
