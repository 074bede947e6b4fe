"""Square pixels of one scale, for the parts of an image where its own are not so on the sky.

A header states the scale at the reference point. Elsewhere the projection stretches it: a pixel of
a plate carrée map is half as wide at a latitude of 60°. Places are (row, column), from 0.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from astropy.wcs import WCS
from astropy.wcs.utils import proj_plane_pixel_scales
from numpy.typing import NDArray

from morelli.astronomy.brightness import is_per_pixel

UNEVEN = 0.01  # the share by which a pixel's side may differ from the scale
MARGIN = 6  # px that are read beyond a grid, by when a spline has forgotten the border
AT_ONCE = 2**18  # pixels whose coordinates are worked out together

Slices = tuple[slice, ...]


def square_scale(wcs: Any) -> float:
    """In degrees: that of the header, or of its finer axis if its pixels are oblong."""
    scales = proj_plane_pixel_scales(wcs)
    return float(scales.mean() if scales.max() <= (1 + UNEVEN) * scales.min() else scales.min())


def jacobians(wcs: Any, places: NDArray[Any]) -> NDArray[np.float64]:
    """(places, 2, 2): the degrees east and north, as rows, of a step in x and of one in y."""
    steps = np.array([[0, 0], [0.5, 0], [0, 0.5], [-0.5, 0], [0, -0.5]])
    world = np.radians(wcs.pixel_to_world_values(*(places[:, None, ::-1] + steps).T))
    lon, lat = world[wcs.wcs.lng], world[wcs.wcs.lat]  # (steps, places)
    east = np.cos(lat) * np.sin(lon - lon[0])
    north = np.sin(lat) * np.cos(lat[0]) - np.cos(lat) * np.sin(lat[0]) * np.cos(lon - lon[0])
    offsets = np.degrees([east, north])
    return np.asarray((offsets[:, 1:3] - offsets[:, 3:]).transpose(2, 0, 1))


def is_even(wcs: Any, places: NDArray[Any]) -> bool:
    """Whether the pixels at all these places are square on the sky, and of the header's scale."""
    local = jacobians(wcs, places)
    if not np.isfinite(local).all():
        return False
    sides = np.append(np.linalg.svd(local, compute_uv=False), proj_plane_pixel_scales(wcs))
    return bool(np.abs(sides / square_scale(wcs) - 1).max() <= UNEVEN)


class TangentGrid:
    """A tangent plane in the image's frame, turned as the image is where it touches the sky."""

    def __init__(self, image: Any, place: NDArray[Any], *, scale: float, at: NDArray[Any]) -> None:
        """It touches at `place` of the `image`'s WCS, which is `at` this grid. In degrees."""
        self._image, own = image, image.wcs
        left, sides, right = np.linalg.svd(jacobians(image, place[None])[0])
        self._area = float(scale**2 / sides.prod())  # of its pixels, in the image's
        self.wcs = WCS(naxis=2)
        self.wcs.wcs.ctype = [f"{name[:5]}TAN" for name in own.ctype]
        self.wcs.wcs.radesys, self.wcs.wcs.equinox = own.radesys, own.equinox
        self.wcs.wcs.crval = image.pixel_to_world_values(*place[::-1])
        self.wcs.wcs.crpix, self.wcs.wcs.cdelt = at[::-1] + 1, (scale, scale)
        self.wcs.wcs.pc = (left @ right)[[own.lng, own.lat]]

    def resampled(
        self,
        read: Callable[[Slices], NDArray[Any]],
        *,
        within: NDArray[Any],
        shape: NDArray[Any],
        unit: object,
    ) -> tuple[NDArray[np.float32], bool]:
        """Its pixels, and whether any lie outside the image, whose shape is `within`.

        Values are interpolated, and scaled only if their `unit` is per pixel. Blanks are kept, and
        so are the zeros of an image whose noise was cut away.
        """
        from scipy.ndimage import map_coordinates

        places = np.empty((2, *shape), dtype=np.float32)
        for rows in np.array_split(np.arange(shape[0]), -(-shape.prod() // AT_ONCE)):
            world = self.wcs.pixel_to_world_values(*np.meshgrid(np.arange(shape[1]), rows))
            places[:, rows] = self._image.world_to_pixel_values(*world)[::-1]
        inside = ((places >= -0.5) & (places <= within[:, None, None] - 0.5)).all(axis=0)
        wanted = places[:, inside]
        start = (wanted.min(axis=1).astype(int) - MARGIN).clip(0)
        end = np.minimum(wanted.max(axis=1).astype(int) + MARGIN + 1, within)
        own = read(box_of(start, end))
        wanted -= start[:, None]
        nearest = map_coordinates(own, wanted, order=0, mode="nearest")
        filled = np.where(np.isfinite(own), own, 0)
        # A straight line between pixels would take a tenth from the peak of a point.
        smooth = map_coordinates(filled, wanted, order=3, mode="nearest").clip(filled.min())
        pixels = np.full(shape, np.nan, dtype=np.float32)
        pixels[inside] = np.where(np.isfinite(nearest) & (nearest != 0), smooth, nearest)
        if is_per_pixel(unit):
            pixels *= self._area
        return pixels, not inside.all()


def box_of(start: NDArray[Any], end: NDArray[Any]) -> Slices:
    return tuple(map(slice, start.tolist(), end.tolist()))
