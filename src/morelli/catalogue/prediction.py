"""What is said of one image, or of one row of a source list."""

from dataclasses import asdict, dataclass
from typing import Any

from morelli.astronomy.measurements import Measurements
from morelli.catalogue.galaxy import FAINT, UNRESOLVED
from morelli.classify.image_label import NOVEL, ImageLabel

NO_DETECTION, ARTEFACT = "no detection", "artefact"
# Outcomes that are findings, where the others are faults.
SET_ASIDE = (UNRESOLVED, FAINT, NO_DETECTION, ARTEFACT, NOVEL)
NO_IMAGE, NO_POSITION = IMAGELESS = "no image", "no position"


@dataclass(frozen=True)
class Prediction(ImageLabel):
    """A label, with what is known of the source on the sky. A row has those of its galaxy."""

    ra: float | None = None  # ICRS, in degrees
    dec: float | None = None
    parent_id: str | None = None  # which the rows of one galaxy share
    is_primary: bool = True  # whether it is its galaxy's brightest row, which stands for the galaxy
    measurements: Measurements | None = None  # of a source on noise
    centre: tuple[float, float] | None = None  # where it was found: row and column, from the top
    # Where the host may be, by the radio image alone: RA, Dec and chance, the likeliest first.
    host_places: tuple[tuple[float, float, float], ...] = ()
    edge: bool = False  # its cutout reaches past the mosaic's edge

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"measurements": self.measurements and asdict(self.measurements)}
