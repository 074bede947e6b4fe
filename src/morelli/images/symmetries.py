"""Changes to an image that leave its class alone, and views that those do not change."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

TURNS = {
    "mirror": ("mirror", Image.Transpose.FLIP_LEFT_RIGHT),
    "rotate 90": ("rotate", Image.Transpose.ROTATE_90),
    "rotate 180": ("rotate", Image.Transpose.ROTATE_180),
    "rotate 270": ("rotate", Image.Transpose.ROTATE_270),
}
SIDE = 96  # px, of a close-up
LARGEST = 256  # px, at which an object is measured
FAINTEST = 0.03  # of the peak; below this is background
RINGS, HARMONICS = 20, 7
REACH = 2.5  # the close-up's half-width, in standard deviations of the object's light


def turns(symmetries: Sequence[str]) -> list[str]:
    return [name for name, (symmetry, _) in TURNS.items() if symmetry in symmetries]


def turned(image: Image.Image, turn: str) -> Image.Image:
    return image.transpose(TURNS[turn][1])


def poses(image: Image.Image, symmetries: Sequence[str]) -> list[Image.Image]:
    """The image, and its mirror images and half turn where allowed. A level object stays level."""
    posed = [image, *([turned(image, "rotate 180")] if "rotate" in symmetries else [])]
    return posed + [turned(pose, "mirror") for pose in posed if "mirror" in symmetries]


def close_up(image: Image.Image, symmetries: Sequence[str]) -> Image.Image:
    """An isolated object filling the frame, in grey.

    Where the symmetries allow, its long axis is laid level and its heavier end put on the left.
    """
    image = _small_grey(image)
    grey = np.asarray(image, dtype=np.float64)
    light = np.sqrt(np.where(grey > FAINTEST * grey.max(), grey, 0))
    if not light.any():
        return image.resize((SIDE, SIDE))
    places = np.indices(grey.shape)[::-1].reshape(2, -1).T + 0.5  # (pixels, 2), x then y
    centre, covariance, weights = np.array(image.size) / 2, np.eye(2), light.ravel()
    width = min(image.size) / 4
    for _ in range(4):  # closing in on the middle leaves unrelated neighbours out
        weights = light.ravel() * np.exp(-0.5 * ((places - centre) ** 2).sum(1) / width**2) + 1e-12
        centre = np.average(places, axis=0, weights=weights)
        covariance = np.cov(places.T, aweights=weights, bias=True) + np.eye(2)
        width = 2 * np.sqrt(np.trace(covariance))
    variances, axes = np.linalg.eigh(covariance)
    axes = axes[:, ::-1] if "rotate" in symmetries else np.eye(2)  # columns: right, down
    if "rotate" in symmetries:
        skew = weights @ ((places - centre) @ axes) ** 3
        axes = axes * np.where(skew < 0, -1, 1)
        if "mirror" not in symmetries and np.linalg.det(axes) < 0:
            axes[:, 1] *= -1
    step = axes * 2 * REACH * np.sqrt(variances[-1]) / SIDE
    matrix = np.column_stack([step, centre - step @ [SIDE / 2, SIDE / 2]])
    return image.transform(
        (SIDE, SIDE), Image.Transform.AFFINE, matrix.ravel().tolist(), Image.Resampling.BICUBIC
    )


def ring_spectrum(image: Image.Image) -> NDArray[np.float64]:
    """How light varies around each of some circles about the middle: (rings, harmonics).

    Turning or mirroring changes only the phases, which are dropped. Unlike a close-up, this keeps
    the object's size and what lies at the very centre.
    """
    grey = np.asarray(_small_grey(image), dtype=np.float64)
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    circle, middle = np.array([np.sin(angles), np.cos(angles)]), (np.array(grey.shape) - 1) / 2
    rings = [
        # Outer rings lie further apart, so they are smoothed more.
        map_coordinates(
            gaussian_filter(grey, max(0.5, r / 10), truncate=2),
            middle[:, None] + r * circle,
            order=1,
        )
        for r in np.geomspace(0.01, 0.467, RINGS) * min(grey.shape)
    ]
    return np.abs(np.fft.rfft(rings, axis=1))[:, :HARMONICS]


def _small_grey(image: Image.Image) -> Image.Image:
    grey = image.convert("L")
    grey.thumbnail((LARGEST, LARGEST))
    return grey
