"""Telling that two files hold one picture, also after it was resized or compressed again."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from morelli.hashing import digest

SIDE = 24  # px, of the thumbnails that are compared
SAME = 0.9995  # their correlation, from which one is a copy of the other
DETAIL, SAME_DETAIL = 96, 0.97  # the same, for a closer look at a likely copy
CROWD = 6  # more look-alikes than this are a kind of object, such as point sources, not copies
SKETCH = 16  # dimensions in which candidates are looked up
# A random projection roughly keeps distances, so twice the radius misses next to nothing.
RADIUS = 2 * (2 - 2 * SAME) ** 0.5
_AXES = np.random.default_rng(0).normal(0, SKETCH**-0.5, (3 * SIDE**2, SKETCH)).astype("f4")


def pixel_digest(image: Image.Image) -> str:
    return digest(image.size, image.tobytes())


def thumbprint(image: Image.Image) -> bytes:
    return image.resize((SIDE, SIDE), Image.Resampling.BOX).tobytes()


def originals(count: int, thumbprints: Callable[[int], bytes]) -> list[int]:
    """For each of `count` pictures, the first of which it seems to be a copy, or else itself."""
    firsts = list(range(count))
    if count < 2:
        return firsts
    from scipy.spatial import KDTree

    sketches = np.array([_sketch(thumbprints(n)) for n in firsts])
    # The rows near each, the nearest first. `count` stands for none.
    nearest = np.asarray(
        KDTree(sketches).query(sketches, 2 * CROWD, distance_upper_bound=RADIUS)[1]
    )
    for n in np.flatnonzero(nearest[:, 1] < count).tolist():
        own = _unit(thumbprints(n))
        alike = [int(m) for m in nearest[n] if m < count and own @ _unit(thumbprints(m)) >= SAME]
        if 1 < len(alike) <= CROWD:
            firsts[n] = firsts[min(alike)]
    return firsts


def agree_in_detail(first: Image.Image, second: Image.Image) -> bool:
    """Two small objects on black have one thumbprint, whatever their shapes."""
    size = (min(*first.size, *second.size, DETAIL),) * 2
    one, other = (
        _unit(image.resize(size, Image.Resampling.BOX).tobytes()) for image in (first, second)
    )
    return bool(one @ other >= SAME_DETAIL)


class Originals:
    """`count` pictures, among which another's are looked up by the rule of `originals`."""

    def __init__(self, count: int, thumbprints: Callable[[int], bytes]) -> None:
        self._thumbprints = thumbprints
        self._sketches = np.array([_sketch(thumbprints(n)) for n in range(count)])

    def of(self, image: Image.Image) -> list[int]:
        pixels = thumbprint(image)
        own, distances = _unit(pixels), np.linalg.norm(self._sketches - _sketch(pixels), axis=1)
        near = np.flatnonzero(distances < RADIUS)
        nearest = near[np.argsort(distances[near], kind="stable")][: 2 * CROWD].tolist()
        alike = [n for n in nearest if own @ _unit(self._thumbprints(n)) >= SAME]
        return alike if len(alike) < CROWD else []


def _sketch(pixels: bytes) -> NDArray[np.float32]:
    return np.asarray(_unit(pixels) @ _AXES)


def _unit(pixels: bytes) -> NDArray[np.float32]:
    values = np.frombuffer(pixels, np.uint8).astype(np.float32)
    values -= values.mean()
    return np.asarray(values / (np.linalg.norm(values) or 1), dtype=np.float32)
