"""What an encoder is shown of an image: a fixed set of views to predict from, random ones to learn.

Views turn or mirror an image only as far as the domain's symmetries allow.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn.functional import grid_sample

from morelli.models.hardware import image_layout

FAINTEST = 0.03  # of full brightness; below this is background
NEIGHBOURS = 0.2  # share of the training views that are given a stray object far from the middle


def squares(images: Iterable[Image.Image], side: int, isolated: bool) -> Tensor:
    """(images, channels, side, side) bytes. An isolated object keeps its shape, on black."""
    smooth = Image.Resampling.BICUBIC
    arrays = [
        np.asarray(ImageOps.pad(image.convert("L"), (side, side), smooth))[None]
        if isolated
        else np.asarray(image.resize((side, side), smooth)).transpose(2, 0, 1)
        for image in images
    ]
    return torch.from_numpy(np.array(arrays))


@dataclass(frozen=True)
class Viewer:
    """Resamples images into one kind of view."""

    kind: str  # "rings", "zoom", "whole" or "photo"
    shape: tuple[int, int]
    symmetries: Sequence[str]

    @property
    def poses(self) -> int:
        """Views to average at prediction. A network on rings hardly minds a turn."""
        turns = (4 if self.kind == "rings" else 8) if "rotate" in self.symmetries else 1
        return turns * (2 if "mirror" in self.symmetries else 1)

    def reach(self, pixels: Tensor) -> Tensor:
        """The share of the field that a view covers: for a zoom, what the object's light fills."""
        if self.kind != "zoom":
            return torch.ones(len(pixels))
        axis = centres(pixels.shape[-1])
        squared, spread = axis[:, None] ** 2 + axis**2, torch.full((len(pixels),), 0.25)
        light = (pixels[:, 0] * (pixels[:, 0] > 255 * FAINTEST)).float().sqrt()
        for _ in range(4):  # closing in on the middle leaves unrelated neighbours out
            near = light * torch.exp(-squared / (8 * spread[:, None, None] ** 2))
            spread = ((near * squared).sum((1, 2)) / near.sum((1, 2)).clamp(1e-9)).sqrt()
            spread = spread.clamp(0.02)
        return (2.2 * spread).clamp(0.12, 1)

    def view(self, pixels: Tensor, reach: Tensor, pose: int | None) -> Tensor:
        """(images, 3, *shape), in one of the poses, or with None in a random one."""
        images, training = pixels.float() / 255, pose is None
        grid = self.grid(len(images), pose)
        edge = "reflection" if self.kind == "photo" else "zeros"
        whole = grid_sample(images, grid, padding_mode=edge, align_corners=False)
        if self.kind == "rings":
            return standardised_rings(whole, training, strays=training)
        if self.kind == "photo":
            channels = whole * jitter(len(images), 0.15 * training).exp().view(-1, 1, 1, 1)
            return channels.contiguous(memory_format=image_layout())
        gamma = _gamma(len(images), training)
        if self.kind == "zoom":
            close = grid_sample(images, grid * reach.view(-1, 1, 1, 1), align_corners=False)
            close = close.pow(gamma)
            return _standardised(torch.cat([close, close.sqrt(), whole.sqrt()], 1))
        return _standardised(whole.expand(-1, 3, -1, -1))

    def grid(self, count: int, pose: int | None) -> Tensor:
        """Where each pixel of the view is taken from: (images, *shape, 2), from -1 to 1."""
        turns, mirrors = "rotate" in self.symmetries, "mirror" in self.symmetries
        if pose is None:
            angle = jitter(count, math.pi * turns)
            side = torch.where(jitter(count, mirrors) < 0, -1.0, 1.0)
        else:
            # Not a multiple of the rings' own step, so that each pose samples new points.
            angle = torch.full((count,), 2 * math.pi * turns * pose / self.poses + 0.37 * pose)
            side = torch.full((count,), -1.0 if mirrors and pose % 2 else 1.0)
        training = pose is None
        scale = jitter(count, training * {"rings": 0.35}.get(self.kind, 0.2)).exp()
        squash = jitter(count, training * {"rings": 0.2}.get(self.kind, 0.1)).exp()
        slack = torch.full((count,), (0.01 if self.kind == "rings" else 0))
        if self.kind == "photo" and training:
            scale = scale * math.exp(-0.2)  # a crop, which then has room to move
            slack = 1 - scale
        shift = torch.stack([jitter(count, training), jitter(count, training)], 1)
        cos, sin = (angle * turns).cos(), (angle * turns).sin()
        across = torch.stack([cos, sin], 1) * (scale * squash * side)[:, None]
        down = torch.stack([-sin, cos], 1) * (scale / squash)[:, None]
        moved = self._places().view(1, -1, 2) @ torch.stack([across, down], 1)
        return (moved + (shift * slack[:, None])[:, None]).view(count, *self.shape, 2)

    def _places(self) -> Tensor:
        rows, columns = self.shape
        if self.kind != "rings":
            return torch.stack(torch.meshgrid(centres(columns), centres(rows), indexing="xy"), -1)
        # A row is a circle. They crowd in the middle, where a small object has all its detail.
        radius = 0.02 + 0.98 * _radii(rows)
        angle = torch.arange(columns) * 2 * math.pi / columns
        return torch.stack([radius * angle.cos(), radius * angle.sin()], -1)


def standardised_rings(rings: Tensor, training: bool, *, strays: bool = False) -> Tensor:
    """(images, 3, rings, angles) for a network, from one channel of brightness."""
    return _standardised(_ring_channels(rings.pow(_gamma(len(rings), training)), strays))


def _standardised(channels: Tensor) -> Tensor:
    return ((channels - 0.1) / 0.2).contiguous(memory_format=image_layout())


def _gamma(count: int, training: bool) -> Tensor:
    return jitter(count, 0.3 * training).exp().view(-1, 1, 1, 1)


def _ring_channels(rings: Tensor, strays: bool) -> Tensor:
    """Brightness against the brightest so far, against the middle, and on a log scale.

    The first two are blind to a bright neighbour, which dims everything else in a scaled image.
    """
    count, _, rows, _ = rings.shape
    if strays:
        outer = torch.arange(rows)[:, None] > 0.7 * rows
        stray = rings.roll((1, rows // 3), (0, 2)) * outer
        rings = torch.maximum(rings, stray * (torch.rand(count, 1, 1, 1) < NEIGHBOURS))
    peaks = rings.amax(-1, keepdim=True)  # (images, 1, rows, 1)
    ahead = (torch.arange(rows) + rows // 8).clamp(max=rows - 1)
    so_far = peaks.cummax(2).values[:, :, ahead]
    middle = (peaks * torch.exp(-((_radii(rows) / 0.3) ** 2))).amax(2, keepdim=True).clamp(FAINTEST)
    return torch.cat(
        [rings / (so_far + 0.02), (rings / middle).clamp(max=1.5), (200 * rings).log1p() / 5], 1
    )


def _radii(rows: int) -> Tensor:
    return torch.linspace(0, 1, rows)[:, None] ** 2


def centres(count: int) -> Tensor:
    return (torch.arange(count) + 0.5) * 2 / count - 1


def jitter(count: int, most: float) -> Tensor:
    return (torch.rand(count) * 2 - 1) * most if most else torch.zeros(count)
