"""What is said of one image, or of one row of a source list."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from morelli.astronomy.measurements import Measurements
from morelli.catalogue.galaxy import FAINT, UNRESOLVED
from morelli.classify.image_label import NOVEL, ImageLabel

NO_DETECTION, ARTEFACT = "no detection", "artefact"
# Outcomes that are findings, where the others are faults.
SET_ASIDE = (
    UNRESOLVED,  # its size is under 1.2 beams
    FAINT,  # it holds under 25 times the noise in a beam, so its shape is mostly noise
    NO_DETECTION,  # nothing at the position reaches 4σ, and no galaxy is in reach
    ARTEFACT,  # it is a sidelobe of a bright source
    NOVEL,  # it is unlike all the labelled images
)
NO_IMAGE = "no image"  # the row lies outside the mosaics
NO_POSITION = "no position"  # the row's position cannot be read
IMAGELESS = (NO_IMAGE, NO_POSITION)
NOT_CLASSIFIED = "not classified"  # the run behind a finished catalogue left this item out
NO_GALAXY = (NO_DETECTION, ARTEFACT, *IMAGELESS, "failed")
# A finder suggests peaks, and places between them. Without one, there is the centre of light. The
# middle of the galaxy's length stands for anywhere else. A host that was given counts as a peak.
PEAK, BETWEEN, CENTRE, MIDDLE = PLACE_KINDS = "peak", "between", "centre", "middle"


class HostPlace(NamedTuple):
    """Where the host may be, by the radio image alone."""

    ra: float
    dec: float
    chance: float
    kind: str
    beam: float  # arcsec


class HostCandidate(NamedTuple):
    """A row of the table of hosts, with the probability that it is a galaxy's."""

    id: str
    ra: float
    dec: float
    probability: float


def parent_id(name: str, repeat: int) -> str:
    """The id of a galaxy's brightest row, numbered if earlier rows have that too."""
    return f"{name} ({repeat + 1})" if repeat else name


@dataclass(frozen=True)
class Prediction(ImageLabel):
    """A label, with what is known of the source on the sky. A row has those of its galaxy."""

    ra: float | None = None  # ICRS, in degrees
    dec: float | None = None
    parent_id: str | None = None  # which the rows of one galaxy share
    is_primary: bool = True  # whether it is its galaxy's brightest row, which stands for the galaxy
    n_rows: int = 1  # that its galaxy has
    measurements: Measurements | None = None  # of a source on noise
    centre: tuple[float, float] | None = None  # where it was found: row and column, from the top
    host_places: tuple[HostPlace, ...] = ()  # the likeliest first
    host_id: str | None = None  # of the likeliest row in the table of hosts, if one is plausible
    host_probability: float | None = None
    host_separation: float | None = None  # arcsec from the likeliest place
    host_columns: dict[str, str] | None = field(default=None, repr=False)  # that row's cells
    host_candidates: tuple[HostCandidate, ...] = ()  # it first
    edge: bool = False  # its cutout reaches past the mosaic's edge
    # In a finished catalogue, `label` is the final class. These say whose it is, and the model's.
    labelled_by: str | None = None  # "person", "table" or "model"
    predicted: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"measurements": self.measurements and asdict(self.measurements)}


@dataclass(frozen=True)
class GalaxyPrediction(Prediction):
    """A whole galaxy. Its id is its rows' `parent_id`, and it lies where its host is likeliest."""

    row_ids: tuple[str, ...] = ()


class GalaxyGatherer:
    """Show it a run's rows. It holds only those whose galaxies have rows to come."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[Prediction]] = {}

    def completed_by(self, row: Prediction) -> GalaxyPrediction | None:
        if row.outcome in NO_GALAXY and not row.label:  # which a person may have given it
            return None
        if row.parent_id is None or row.n_rows == 1:
            return _as_galaxy([row])
        rows = self._waiting.setdefault(row.parent_id, [])
        rows.append(row)
        return _as_galaxy(self._waiting.pop(row.parent_id)) if len(rows) == row.n_rows else None

    def unfinished(self) -> Iterator[GalaxyPrediction]:
        """Of a run that stopped. They are measured whole, but lack some of their `row_ids`."""
        return map(_as_galaxy, self._waiting.values())


def galaxies_of(rows: Iterable[Prediction]) -> list[GalaxyPrediction]:
    """In the order of their last rows."""
    gatherer = GalaxyGatherer()
    return [*filter(None, map(gatherer.completed_by, rows)), *gatherer.unfinished()]


def _as_galaxy(rows: list[Prediction]) -> GalaxyPrediction:
    p = next((row for row in rows if row.is_primary), rows[0])
    ra, dec = p.host_places[0][:2] if p.host_places else (p.ra, p.dec)
    own: dict[str, Any] = {"id": p.parent_id or p.id, "ra": ra, "dec": dec, "is_primary": True}
    of_a_row: dict[str, Any] = {"row": None, "columns": None, "repeat": 0}
    return GalaxyPrediction(**vars(p) | own | of_a_row, row_ids=tuple(row.id for row in rows))
