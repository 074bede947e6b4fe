"""All of an image about a rough position, from which the field about any centre can be cut."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morelli.astronomy.emission import Pixels, Place, middle_of
from morelli.astronomy.fits import recentred
from morelli.astronomy.sky import STRETCHES, above_noise, central_disc
from morelli.classify.tuning.centres import centre_of_light
from morelli.domains import Scaling
from morelli.images import WorkingCopy, copy_of, render

FAINTEST = 0.5 / 255  # of the peak; a labelled picture shows nothing fainter


@dataclass(frozen=True, eq=False)
class Scene:
    """Places are (row, column) from the top. The given position is the `middle`."""

    copy: WorkingCopy
    levels: Pixels  # 1 at the brightest pixel in the field about the middle
    field: int  # px, the width that a labelled image shows

    @classmethod
    def of(cls, copy: WorkingCopy, scaling: Scaling) -> "Scene":
        if copy.format != "fits":
            grey = np.asarray(render(copy, scaling).convert("L"), dtype=np.float32)
            return cls(copy, grey / (grey.max() or 1), min(grey.shape))
        header, pixels = above_noise(copy.data, scaling)
        pixels, field = pixels[::-1], min(pixels.shape)
        if scaling.field_arcsec and "PIXSCALE" in header:
            field = max(1, round(scaling.field_arcsec / header["PIXSCALE"]))
        levels = STRETCHES[scaling.stretch](pixels / (central_disc(pixels, field).max() or 1))
        return cls(copy, np.where(levels < FAINTEST, 0, levels).astype(np.float32), field)

    @cached_property
    def middle(self) -> Place:
        return middle_of(self.levels)

    def centred_on(self, centre: Place) -> WorkingCopy:
        """The same image, moved by whole pixels."""
        down, right = np.round(centre - self.middle).astype(int).tolist()
        if not (down or right):
            return self.copy
        if self.copy.format == "fits":
            return WorkingCopy("fits", recentred(self.copy.data, up=-down, right=right))
        image = render(self.copy, Scaling())
        return copy_of(image.crop((right, down, image.width + right, image.height + down)))

    def recentred(self) -> tuple[WorkingCopy, Place]:
        """About the centre of its light, and where that lay."""
        centre = centre_of_light(self.levels, self.middle, self.field)
        return self.centred_on(centre), centre
