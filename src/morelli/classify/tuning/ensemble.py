"""`encoder`: the collection's tuned networks, to label images and to find ones that are alike."""

import copy
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from PIL.Image import Image
from torch.nn.functional import normalize

from morelli.classify.task import Query, Verdict
from morelli.classify.tuning.cards import Design
from morelli.classify.tuning.exemplars import Exemplars
from morelli.classify.tuning.networks import Network, StoredNetworks, as_unit_vectors
from morelli.classify.tuning.views import squares
from morelli.images import render
from morelli.images.duplicates import pixel_digest
from morelli.models.encoders import Matrix
from morelli.stats.calibration import Floats


class Ensemble(StoredNetworks):
    """A tuned encoder, read from its folder. It serves as a method and as an encoder."""

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        """An image that was among the labelled ones gets its score from before it was learned."""
        card = self.card
        images = [render(query.copy, card.scaling) for query in queries]
        known = [card.held_out.get(pixel_digest(image)) for image in images]
        fresh = iter(self.scores([i for i, k in zip(images, known, strict=True) if k is None]))
        rows = [np.array(next(fresh) if score is None else score) for score in known]
        return [Verdict(card.classes[row.argmax()], row[None]) for row in rows]

    def scores(self, images: Sequence[Image]) -> Floats:
        """The voters' mean log-probability."""
        if not images:
            return np.zeros((0, len(self.card.classes)))
        pixels = self.pixels(images)
        mean = torch.stack([network.scores(pixels) for network in self.voters]).mean(0)
        return mean.double().log_softmax(1).numpy()

    def encode(self, images: Sequence[Image]) -> Matrix:
        """By the first fold's network, which leaves that fold's labels to calibrate on."""
        network = self._networks[0]
        assert isinstance(network, Network)
        centred = network.features(self.pixels(images)) - network.centre
        return normalize(centred.float()).cpu().numpy()

    def has_learned(self, image: Image) -> bool:
        """Whether `encode` was trained on the image's label."""
        return self.card.folds.get(pixel_digest(image), 0) != 0

    def of_fold(self, fold: int) -> "Ensemble":
        """With only the network that never saw that fold as a voter."""
        alone = copy.copy(self)
        alone.voters = [self._networks[fold]]
        return alone

    @cached_property
    def voters(self) -> list[Network | Exemplars]:
        """The members that learned from the most labels."""
        pairs = zip(self.card.members, self._networks, strict=True)
        return [network for member, network in pairs if member.fold is None] or self._networks

    def pixels(self, images: Sequence[Image]) -> torch.Tensor:
        return squares(images, self.card.settings["side"], self.card.settings["grey"])

    @cached_property
    def _networks(self) -> list[Network | Exemplars]:
        return self._fill([self._blank(member.design) for member in self.card.members])

    def _blank(self, design: Design) -> Network | Exemplars:
        card = self.card
        if design.body == "exemplars":
            return Exemplars(design, len(card.classes), card.symmetries)
        return Network(design, card.settings["backbone"], len(card.classes), card.symmetries)


class DecidingSpace:
    """The voting networks' features side by side."""

    POSES = 4

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble, self.stamp = ensemble, f"voters of {ensemble.stamp}"

    def encode(self, images: Sequence[Image]) -> Matrix:
        pixels = self._ensemble.pixels(images)
        networks = [voter for voter in self._ensemble.voters if isinstance(voter, Network)]
        each = [network.features(pixels, self.POSES) for network in networks]
        return as_unit_vectors(torch.cat(each, 1))
