"""`encoder`: the collection's tuned networks, to label images and to find ones that are alike."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from PIL.Image import Image
from safetensors import SafetensorError
from safetensors.torch import load

from morelli.classify.task import Query, Verdict
from morelli.classify.tuning.cards import Card
from morelli.classify.tuning.networks import Network
from morelli.classify.tuning.views import squares
from morelli.errors import ModelError, first_line
from morelli.hashing import digest
from morelli.images import render
from morelli.images.duplicates import pixel_digest
from morelli.models.encoders import Matrix
from morelli.models.hardware import best_device
from morelli.stats.calibration import Floats


class Ensemble:
    """A tuned encoder, read from its folder. It serves as a method and as an encoder."""

    biased = (False,)

    def __init__(self, folder: Path) -> None:
        self.card = Card.read(folder)
        self._file = folder / "model.safetensors"
        self._weights = self._file.read_bytes()  # now, since tuning again replaces the file
        self.stamp = f"tuned@{digest(self._weights)}"

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        """An image that was among the labelled ones gets its score from before it was learned."""
        card = self.card
        images = [render(query.copy, card.scaling) for query in queries]
        known = [card.held_out.get(pixel_digest(image)) for image in images]
        fresh = iter(self.scores([i for i, k in zip(images, known, strict=True) if k is None]))
        rows = [np.array(next(fresh) if score is None else score) for score in known]
        return [Verdict(card.classes[row.argmax()], row[None]) for row in rows]

    def scores(self, images: Sequence[Image]) -> Floats:
        """The mean log-probability, over the networks that learned from the most labels."""
        if not images:
            return np.zeros((0, len(self.card.classes)))
        pixels, pairs = self._pixels(images), zip(self.card.members, self._networks, strict=True)
        voters = [network for member, network in pairs if member.fold is None] or self._networks
        mean = torch.stack([network.scores(pixels) for network in voters]).mean(0)
        return mean.double().log_softmax(1).numpy()

    def encode(self, images: Sequence[Image]) -> Matrix:
        """By the first fold's network, which leaves that fold's labels to calibrate on."""
        network = self._networks[0]
        centred = network.features(self._pixels(images)) - network.centre
        return torch.nn.functional.normalize(centred.float()).cpu().numpy()

    def has_learned(self, image: Image) -> bool:
        """Whether `encode` was trained on the image's label."""
        return self.card.folds.get(pixel_digest(image), 0) != 0

    def _pixels(self, images: Sequence[Image]) -> torch.Tensor:
        return squares(images, self.card.settings["side"], self.card.settings["grey"])

    @cached_property
    def _networks(self) -> list[Network]:
        card = self.card
        networks = [
            Network(m.design, card.settings["backbone"], len(card.classes), card.symmetries)
            for m in card.members
        ]
        try:
            torch.nn.ModuleList(networks).load_state_dict(load(self._weights))
        except (SafetensorError, RuntimeError) as error:
            raise ModelError(
                f"{self._file} is damaged ({first_line(error)}). `morelli tune` makes it anew."
            ) from error
        return [network.to(best_device()).eval() for network in networks]
