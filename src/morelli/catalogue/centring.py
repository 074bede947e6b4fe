"""Whether images have their hosts in the middle, as the labelled ones do.

An image's middle is compared with the labelled images' middles, and with the places in them at
which a source finder might have put the position.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from morelli.astronomy.emission import Place
from morelli.catalogue.scene import Scene
from morelli.classify.tuning.centres import SEARCH, peaks_of
from morelli.stats.calibration import Floats

FURTHEST, NEAREST = 1 / 6, 1 / 50  # of the field, between a rough position and the host
ON_PEAK = 0.3  # the share of rough positions that are on the brightest pixel
NEIGHBOURS = 15  # places that an image's middle is compared with
OFF_CENTRE = 0.2  # the odds of being centred, below which one image is taken not to be
TINY = 1 / 150  # of the field; lengths below it are alike


@dataclass(frozen=True)
class Centring:
    """How the labelled images look from their hosts, and from rough positions."""

    centred: Floats  # (images, signs)
    displaced: Floats

    @classmethod
    def of(cls, scenes: Iterable[Scene]) -> "Centring":
        random, centred, displaced = np.random.default_rng(0), [], []
        for scene in scenes:
            own, moved = _signs(scene, [scene.middle, _rough_position(scene, random)])
            centred.append(own)
            displaced.append(moved)
        return cls(np.round(centred, 3), np.round(displaced, 3))

    def odds(self, scene: Scene) -> float:
        """That its host is in the middle. They are even where nothing can be told."""
        if len(self.centred) < NEIGHBOURS or not scene.levels.any():
            return 1
        known = np.vstack([self.centred, self.displaced])
        gaps = (known - _signs(scene, [scene.middle])[0]) / known.std(axis=0).clip(1e-3)
        nearest = np.argsort(np.linalg.norm(gaps, axis=1), kind="stable")[:NEIGHBOURS]
        centred = np.count_nonzero(nearest < len(self.centred))
        return (centred + 0.5) / (NEIGHBOURS - centred + 0.5)

    def evidence(self, scenes: Iterable[Scene]) -> float:
        """The log-odds that all are centred, against only half of them."""
        return sum(math.log(2 * odds / (odds + 1)) for odds in map(self.odds, scenes))


def _rough_position(scene: Scene, random: np.random.Generator) -> Place:
    summit = np.array(np.unravel_index(scene.levels.argmax(), scene.levels.shape), dtype=float)
    is_elsewhere = NEAREST < math.dist(summit, scene.middle) / scene.field < 2 * FURTHEST
    if random.random() < ON_PEAK and is_elsewhere:
        return summit
    distance = scene.field * NEAREST * (FURTHEST / NEAREST) ** random.random()
    angle = random.uniform(0, math.tau)
    return np.asarray(scene.middle + distance * np.array([math.sin(angle), math.cos(angle)]))


def _signs(scene: Scene, positions: Sequence[Place]) -> list[list[float]]:
    """For each position: how near it is to a peak, how bright, how symmetric and how balanced."""
    levels, field = scene.levels, scene.field
    places, light = np.argwhere(levels > 0), levels[levels > 0]
    if not len(places):
        return [[0] * 4 for _ in positions]
    peaks, heights = peaks_of(levels, field)
    peaks = peaks[heights >= 0.1 * heights.max()]

    def roots_at(at: Place) -> Floats:
        index = at.round().astype(int).clip(0, np.array(levels.shape) - 1)
        return np.asarray(np.sqrt(levels[tuple(index.T)]))

    signs = []
    for position in positions:
        arms = places - position
        distances = np.hypot(*arms.T)
        near = np.exp(-((distances / (SEARCH * field)) ** 2) / 2) + 1e-12
        roots, weights = near * np.sqrt(light), near * light
        overlap = roots @ roots_at(position - arms) / (roots @ np.sqrt(light))
        lean = np.hypot(*(weights @ arms)) / (weights @ (distances + TINY * field))
        to_peak = float(np.hypot(*(peaks - position).T).min())
        signs.append([math.log(to_peak / field + TINY), float(roots_at(position)), overlap, lean])
    return signs
