"""Sources that are measured again and again, each time on new noise and at a new angle."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from morelli.astronomy.emission import RadioMap
from morelli.astronomy.measurements import measure
from morelli.images import copy_of
from tests import skies

SHAPE = (111, 111)
# Gaussians along a line: each one's flux in mJy, and its offset and true width in arcseconds.
SOURCES = {
    "faint point": [(1.2, 0, 0)],
    "bright point": [(30, 0, 0)],
    "faint disc": [(14, 0, 20)],
    "double": [(3, -30, 0), (2, 30, 0)],
    "faint lobes": [(8, -25, 14), (8, 25, 14)],
    "bridged double": [(5, -30, 0), (5, 30, 0), *((2.5, far, 16) for far in (-21, -7, 7, 21))],
    "faint jets": [(4, -12, 7), (4, 12, 7), (6, -26, 15), (6, 26, 15)],
}


def trials(name, count, *, is_smoothed):
    """By figure, how far each measurement is from the truth, and its error.

    The true peak, size and ratio are those that the source has without the noise.
    """
    random, parts = np.random.default_rng(0), SOURCES[name]
    blank, found = RadioMap.of_fits(copy_of(skies.cutout(side=SHAPE[0])).data), defaultdict(list)
    for _ in range(count):
        angle, (east, north) = random.uniform(0, np.pi), random.uniform(0, skies.PIXEL, 2)
        sky = sum(
            skies.blob(
                SHAPE, flux / 1e3, east + far * np.sin(angle), north + far * np.cos(angle), width
            )
            for flux, far, width in parts
        )[::-1]
        width = skies.DEVIATION / (1 if is_smoothed else np.sqrt(2))
        noise = gaussian_filter(random.standard_normal(SHAPE), width, mode="wrap")
        noise *= skies.NOISE / noise.std()
        seen = _measured(replace(blank, pixels=(sky + noise).astype("f4"), noise=skies.NOISE), sky)
        truth = vars(_measured(replace(blank, pixels=sky.astype("f4"), noise=skies.NOISE), sky))
        truth |= {"total_flux": sum(part[0] for part in parts), "position_angle": None}
        if len(parts) > 1:
            truth["position_angle"] = np.degrees(angle)
        if not any(width for _, _, width in parts):
            truth |= {"peak_flux": parts[0][0], "size": parts[-1][1] - parts[0][1]}
        for figure, true in truth.items():
            if true is not None and (error := getattr(seen, f"{figure}_error", None)):
                miss = getattr(seen, figure) - true
                found[figure].append(((miss + 90) % 180 - 90 if "angle" in figure else miss, error))
    return {figure: np.transpose(pairs) for figure, pairs in found.items()}


def _measured(radio_map, sky):
    own = [i for i in radio_map.islands if sky[tuple(i.summit.astype(int))] > skies.NOISE]
    return measure(radio_map, radio_map.middle, own, radius=55)
