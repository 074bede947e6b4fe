"""A rectangular part of an image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from morelli.errors import InputError, UsageError

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Region:
    """From the top left, in pixels; or in fractions of the sides, if no number is above 1."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def parse(cls, given: str | Sequence[float]) -> Region:
        try:
            numbers = [float(n) for n in (given.split(",") if isinstance(given, str) else given)]
        except (TypeError, ValueError):
            numbers = []
        sound = len(numbers) == 4 and all(math.isfinite(n) and n >= 0 for n in numbers)
        if not sound or 0 in numbers[2:]:
            raise UsageError(
                f"The region is {given!r}. Give X,Y,W,H: the top left corner, then a width and a "
                "height above 0, in pixels or in fractions of the image."
            )
        return cls(*numbers)

    def cut(self, image: Image) -> Image:
        """What overhangs the image's edge is left out."""
        across, down = image.size if max(astuple(self)) <= 1 else (1, 1)
        left, top = math.floor(self.x * across), math.floor(self.y * down)
        if left >= image.width or top >= image.height:
            raise InputError(
                f"The region {self} lies outside the image, which is {image.width} by "
                f"{image.height} pixels."
            )
        right = min(image.width, math.ceil((self.x + self.width) * across))
        bottom = min(image.height, math.ceil((self.y + self.height) * down))
        return image.crop((left, top, right, bottom))

    def in_words(self) -> str:
        form, unit = (".0%", "") if max(astuple(self)) <= 1 else ("g", " pixels")
        across = f"{self.x:{form}} to {self.x + self.width:{form}}{unit} from the left"
        return f"{across} and {self.y:{form}} to {self.y + self.height:{form}}{unit} from the top"

    def __str__(self) -> str:
        return ",".join(f"{number:g}" for number in astuple(self))
