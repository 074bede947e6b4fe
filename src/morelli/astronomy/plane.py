"""Which image of a FITS file is meant."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plane:
    """An HDU, and a plane of its cube. Both count from 0."""

    hdu: int | str | None = None
    index: tuple[int, ...] = ()  # along a cube's further axes, in NumPy's order

    def __str__(self) -> str:
        hdu = [] if self.hdu is None else [f"HDU {self.hdu}"]
        return ", ".join(hdu + [f"plane {n}" for n in self.index])
