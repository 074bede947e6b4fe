"""The evidence that a person checks one label against."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from morelli.astronomy.emission import Island, RadioMap
from morelli.classify.prediction import Prediction


@dataclass(frozen=True)
class Neighbour:
    """A labelled image that lies near in the deciding model's space."""

    id: str
    label: str
    image: Image = field(repr=False)


@dataclass(frozen=True, eq=False)
class Reasons:
    """`morelli.plot_reasons` draws them."""

    prediction: Prediction
    image: Image = field(repr=False)  # as the model saw it
    # For each of its pixels, how far the label's log-odds fall when that part is hidden. None where
    # there is no label, or a VLM gave it.
    attention: NDArray[np.float64] | None = field(repr=False)
    neighbours: list[Neighbour]
    radio_map: RadioMap | None = field(repr=False)  # about the given position
    islands: list[Island] = field(repr=False)  # of that map, which were measured
