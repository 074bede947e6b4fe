"""Labelled images as a source finder's catalogue would bring them: off centre, and in noise."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter

from morelli.astronomy.emission import FWHM, OUTLINE, USUAL_SAMPLING, Pixels, Place
from morelli.astronomy.sky import central_disc
from morelli.classify.locating.scene import Scene
from morelli.domains import Scaling
from morelli.images import WorkingCopy, copy_of

FURTHEST = 1 / 6  # of the field, from the host
ON_PEAK = 0.25  # the share of positions that are on the brightest pixel


def rough_position(scene: Scene, random: np.random.Generator) -> Place:
    """For a scene whose host is in the middle."""
    if random.random() < ON_PEAK:
        disc = central_disc(scene.levels, scene.field)
        corner = (np.array(scene.levels.shape) - disc.shape) // 2
        return np.asarray(corner + np.unravel_index(disc.argmax(), disc.shape), dtype=float)
    distance, angle = random.uniform(0, FURTHEST * scene.field), random.uniform(0, 2 * math.pi)
    return np.asarray(scene.middle + distance * np.array([math.sin(angle), math.cos(angle)]))


def beam_noise(shape: tuple[int, ...], random: np.random.Generator) -> Pixels:
    """With a deviation of 1, and correlated as a beam makes it."""
    noise = gaussian_filter(random.standard_normal(shape, np.float32), USUAL_SAMPLING / FWHM)
    return np.asarray(noise / noise.std())


def displaced(copy: WorkingCopy, scaling: Scaling) -> WorkingCopy:
    """With a rough position in its middle. The same image is always displaced the same way.

    A FITS image has its own noise. A picture gets as much again as was cut from it.
    """
    scene, random = Scene.of(copy, scaling), np.random.default_rng(int(copy.digest[:15], 16))
    moved = scene.centred_on(rough_position(scene, random))
    if copy.format == "fits" or scaling.clip_sigma is None or not scene.levels.any():
        return moved
    levels, cut = Scene.of(moved, scaling).levels, scene.levels[scene.levels > 0].min()
    noisy = levels + cut / OUTLINE * beam_noise(levels.shape, random)
    return copy_of(np.round(255 * np.where(noisy < cut, 0, noisy / noisy.max())).astype(np.uint8))
