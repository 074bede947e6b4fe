"""Why an image got its label: what the model saw, which parts mattered, and what lies near."""

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from scipy.spatial import KDTree
from scipy.special import logit

from morelli.astronomy.projection import offset_between
from morelli.catalogue.cataloguer import Cataloguer, Target
from morelli.catalogue.labelled_survey import Declared
from morelli.catalogue.prediction import Prediction
from morelli.classify.tuning.centres import peaks_of
from morelli.estimator.results import Neighbour, Reasons
from morelli.images import copy_of, render

PARTS = 8  # of an isolated source, each about one of its brightest peaks
APART = 0.02  # of the field, between two such peaks
PART_REACH = 0.15  # of the field, from its peak
TILES = 4  # along each side of any other image
ALMOST = 1e-9  # keeps log-odds finite


def reasons_for(
    cataloguer: Cataloguer, prediction: Prediction, target: Target, declared: Declared
) -> Reasons:
    labeller, task = cataloguer.labeller, cataloguer.labeller.task
    sighting = cataloguer.surveyor.sight(target.copy, declared, target.members)
    picture = cataloguer.surveyor.survey.scaled(target.copy, declared)
    if sighting.galaxy or not sighting.outcome:
        picture = cataloguer.view(target.copy, sighting, declared).picture
    image, radio_map = render(picture, task.domain.fits), sighting.radio_map
    if radio_map and sighting.measured(None) is None:
        radio_map = None  # a picture with no scale
    position = radio_map.position if radio_map else None
    if radio_map and radio_map.given and prediction.ra is not None and prediction.dec is not None:
        offset = offset_between(radio_map.given, (prediction.ra, prediction.dec))
        position = radio_map.place_at(offset)
    items = map(task.collection.items.__getitem__, prediction.examples if task.has_images else ())
    can_probe = prediction.probabilities and not labeller.model
    return Reasons(
        prediction,
        image,
        attention=_attention(cataloguer, image, prediction.label)
        if can_probe and prediction.label
        else None,
        neighbours=[Neighbour(i.id, i.label or "", task.collection.image(i)) for i in items],
        radio_map=radio_map,
        islands=list(sighting.galaxy.islands) if radio_map and sighting.galaxy else [],
        position=position,
    )


def _attention(cataloguer: Cataloguer, image: Image, label: str) -> NDArray[np.float64]:
    """By occlusion, which needs nothing of a method but its verdicts."""
    labeller, calibration = cataloguer.labeller, cataloguer.calibration
    pixels, isolated = np.asarray(image), labeller.task.domain.isolated
    parts = _about_peaks(pixels.mean(axis=2)) if isolated else _tiles(pixels.shape[:2])
    fill = np.uint8(0) if isolated else pixels.mean(axis=(0, 1)).astype(np.uint8)
    hidden = [np.where((parts == n)[..., None], fill, pixels) for n in range(parts.max() + 1)]
    verdicts = labeller.fitted.method.judge(labeller.queries(list(map(copy_of, [pixels, *hidden]))))
    column = labeller.task.classes.index(label)
    shares = np.array([calibration.probabilities(v.terms)[column] for v in verdicts])
    odds = logit(shares.clip(ALMOST, 1 - ALMOST))
    return np.where(parts >= 0, np.append(odds[0] - odds[1:], 0)[parts], 0)


def _tiles(shape: tuple[int, ...]) -> NDArray[np.int_]:
    rows, columns = (TILES * np.arange(side) // side for side in shape)
    return np.asarray(TILES * rows[:, None] + columns)


def _about_peaks(levels: NDArray[np.float64]) -> NDArray[np.int_]:
    """Each lit pixel's part, by the nearest bright peak, and -1 for the rest."""
    field, parts = min(levels.shape), np.full(levels.shape, -1)
    peaks, heights = peaks_of(levels.astype(np.float32), field)
    chosen: list[NDArray[np.float64]] = []
    for peak in peaks[np.argsort(-heights)]:
        if len(chosen) < PARTS and all(np.hypot(*(peak - c)) > APART * field for c in chosen):
            chosen.append(peak)
    if chosen:
        gaps, nearest = KDTree(chosen).query(np.argwhere(levels > 0))
        parts[levels > 0] = np.where(gaps <= PART_REACH * field, nearest, -1)
    return parts
