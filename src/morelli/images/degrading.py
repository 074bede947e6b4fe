"""Changes to a picture that a survey or a camera could make, and that leave its class alone."""

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import gaussian_filter

GRAIN = 0.0085  # of the width: the deviation over which noise is correlated
CLIP = 3  # deviations of the noise


def shifted(image: Image.Image, share: float, angle: float, isolated: bool) -> Image.Image:
    """By a share of its width, in a direction in radians."""
    step = share * image.width * np.array([np.cos(angle), np.sin(angle)])
    return image.rotate(0, translate=tuple(step.round()), fillcolor=_fill(image, isolated))


def rotated(image: Image.Image, degrees: float, isolated: bool) -> Image.Image:
    return image.rotate(degrees, Image.Resampling.BILINEAR, fillcolor=_fill(image, isolated))


def blurred(image: Image.Image, share: float, isolated: bool) -> Image.Image:
    """By a Gaussian whose full width is a share of the picture's. A source keeps its peak."""
    deviation = share * image.width / 2.355
    if not isolated:
        return image.filter(ImageFilter.GaussianBlur(deviation))
    return _scaled(gaussian_filter(np.asarray(image.convert("L"), dtype=float), deviation))


def noisy(
    image: Image.Image, share: float, random: np.random.Generator, clipped: bool
) -> Image.Image:
    """With noise of a share of full brightness. With `clipped`, what it drowns is set to zero."""
    noise = gaussian_filter(random.standard_normal(image.size[::-1]), GRAIN * image.width)
    noise *= 255 * share / noise.std()
    if not clipped:
        return Image.fromarray((np.asarray(image) + noise[..., None]).clip(0, 255).astype(np.uint8))
    levels = np.asarray(image.convert("L")) + noise
    return _scaled(np.where(levels > CLIP * 255 * share, levels, 0))


def _scaled(levels: np.ndarray) -> Image.Image:
    return Image.fromarray(np.round(255 * levels / (levels.max() or 1)).astype(np.uint8))


def _fill(image: Image.Image, isolated: bool) -> tuple[int, ...]:
    mean = np.asarray(image).mean(axis=(0, 1)).astype(int)
    return (0, 0, 0) if isolated else tuple(mean.tolist())
