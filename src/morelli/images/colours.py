"""The main colours of a picture, measured from its pixels and given their everyday names."""

import colorsys
from collections import Counter

import numpy as np
from PIL.Image import Image

SIDE = 48  # px, at which the colours are counted
LEAST_SHARE = 0.04  # of the picture, for a colour to be named
MOST_COLOURS = 4
GREY_SPREAD = 4  # of 255, between the channels of any pixel of a picture that has no colour
# Up to which hue in degrees; and the names of its pale, its dark and its full form.
_HUES = (
    (14, "pink", "dark red", "red"),
    (38, "beige", "brown", "orange"),
    (52, "cream", "brown", "golden yellow"),
    (68, "cream", "olive green", "yellow"),
    (165, "pale green", "green", "green"),
    (195, "pale blue", "blue-green", "turquoise"),
    (255, "pale blue", "blue", "blue"),
    (320, "lilac", "purple", "purple"),
    (360, "pink", "dark red", "red"),
)


def main_colours(image: Image) -> list[str]:
    """The commonest first. A black-and-white picture has none."""
    pixels = np.asarray(image.convert("RGB").resize((SIDE, SIDE))).reshape(-1, 3)
    if np.ptp(pixels, axis=1).max() <= GREY_SPREAD:
        return []
    counts = Counter(_name(*colorsys.rgb_to_hsv(*pixel)) for pixel in (pixels / 255).tolist())
    commonest = counts.most_common(MOST_COLOURS)
    return [name for name, count in commonest if count >= LEAST_SHARE * len(pixels)]


def _name(hue: float, saturation: float, brightness: float) -> str:
    if brightness < 0.15:
        return "black"
    if saturation < 0.13:
        return "white" if brightness > 0.8 else "grey"
    _, pale, dark, full = next(row for row in _HUES if 360 * hue <= row[0])
    if brightness < 0.6:
        return dark
    return pale if saturation < 0.45 else full
