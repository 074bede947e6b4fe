"""`finder`: networks that tell a host from other places in a source, and the class seen from it.

Labelled images have their hosts in the middle, so the places need no labels of their own.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor, nn
from torch.nn.functional import grid_sample

from morelli.classify.task import Query, Verdict
from morelli.classify.tuning.cards import Design
from morelli.classify.tuning.centres import candidates_for
from morelli.classify.tuning.networks import BATCH, Rings, StoredNetworks, as_unit_vectors
from morelli.classify.tuning.views import Viewer, squares, standardised_rings
from morelli.images import render
from morelli.images.duplicates import pixel_digest
from morelli.models.encoders import Matrix
from morelli.models.hardware import image_layout
from morelli.stats.calibration import Floats

DESIGN = Design("rings", (24, 24), "rings")
POSES = 2


class HostNetwork(nn.Module):
    """From the rings about a place to (places, 2, classes) of logits: elsewhere, then the host."""

    def __init__(self, classes: int, symmetries: Sequence[str]) -> None:
        super().__init__()
        self.viewer = Viewer(DESIGN.view, DESIGN.shape, symmetries)
        self.body, self.dropout = Rings(), nn.Dropout(0.2)
        self.head = nn.Linear(Rings.width, 2 * classes)
        self.to(memory_format=image_layout())  # type: ignore[call-overload]

    def forward(self, views: Tensor) -> Tensor:
        features = self.body(views.to(self.head.weight.device))
        return torch.as_tensor(self.head(self.dropout(features))).view(len(views), 2, -1)


def rings_about(
    viewer: Viewer, levels: Tensor, places: Tensor, field: int, pose: int | None
) -> Tensor:
    """`levels` is (images, 1, rows, columns), with one image for each place or one for them all."""
    size = torch.tensor(levels.shape[:1:-1])  # width, then height
    grid = viewer.grid(len(places), pose) * field / size
    grid = grid + ((2 * places.flip(1).float() + 1) / size - 1)[:, None, None]
    grid = grid.view(len(levels), -1, *grid.shape[2:])
    rings = grid_sample(levels, grid, align_corners=False).view(len(places), 1, *viewer.shape)
    return standardised_rings(rings / rings.amax((2, 3), keepdim=True).clamp(1e-6), pose is None)


@torch.no_grad()
def find_host(networks: Sequence[HostNetwork], levels: NDArray[np.uint8]) -> tuple[Floats, Floats]:
    """The classes' log-probabilities, and each place that may be the host's with its chance.

    `levels` is a square picture of the size that the networks learned on.
    """
    image = np.divide(levels, 255, dtype=np.float32)
    places, viewer = candidates_for(image), networks[0].viewer
    pixels, centres = torch.from_numpy(image)[None, None], torch.from_numpy(places)
    views = [rings_about(viewer, pixels, centres, len(levels), pose) for pose in range(POSES)]
    # Each network takes one pose, unless there are too few of them to average over.
    each = max(POSES, len(networks))
    logits = torch.stack([networks[n % len(networks)](views[n % POSES]) for n in range(each)])
    logits = logits.mean(0).cpu().double()
    odds = logits[:, 1] - logits[:, 0].logsumexp(1, keepdim=True)  # of a host of each class
    # The class as the likely hosts show it, and as it looks from any of the places.
    scores = (odds.logsumexp(0) + logits.logsumexp(1).mean(0)) / 2
    chances = odds.logsumexp(1).softmax(0).numpy()
    return scores.log_softmax(0).numpy(), np.column_stack([places, chances])


class HostFinder(StoredNetworks):
    """A tuned finder, read from its folder. It serves as a method, and has a space of its own."""

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        """A labelled image gets the score that it had before it was learned."""
        card, side, verdicts = self.card, self.card.settings["side"], []
        for query in queries:
            image = render(query.copy, card.scaling)
            if known := card.held_out.get(pixel_digest(image)):
                verdicts.append(Verdict(card.classes[np.argmax(known)], np.array([known])))
                continue
            scores, hosts = find_host(self._networks, squares([image], side, True)[0, 0].numpy())
            hosts[:, :2] = (hosts[:, :2] - (side - 1) / 2) * max(image.size) / side
            verdicts.append(Verdict(card.classes[scores.argmax()], scores[None], hosts=hosts))
        return verdicts

    @torch.no_grad()
    def encode(self, images: Sequence[Image]) -> Matrix:
        """Every network's features about the middle, side by side."""
        rows, side = [], self.card.settings["side"]
        for batch in squares(images, side, isolated=True).split(BATCH):
            middles = torch.full((len(batch), 2), (side - 1) / 2)
            views = [
                rings_about(self._networks[0].viewer, batch / 255, middles, side, pose)
                for pose in range(POSES)
            ]
            features = [
                torch.stack([net.body(v.to(net.head.weight.device)) for v in views]).mean(0)
                for net in self._networks
            ]
            rows.append(torch.cat(features, 1))
        return as_unit_vectors(torch.cat(rows))

    def of_fold(self, fold: int) -> "HostFinder":
        """With only the network that never saw that fold, and no stored scores."""
        alone = copy.copy(self)
        alone._networks, alone.card = [self._networks[fold]], replace(self.card, held_out={})
        return alone

    @cached_property
    def _networks(self) -> list[HostNetwork]:
        card = self.card
        blank = [HostNetwork(len(card.classes), card.symmetries) for _ in card.members]
        return self._fill(blank)
