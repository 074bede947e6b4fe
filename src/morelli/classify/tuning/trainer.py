"""What the trainers of the encoder and the finder share, and the card of any tuned model."""

import math
import statistics
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.torch import save_file
from torch import nn

from morelli.classify.labelled_images import LabelledImages
from morelli.classify.surveys import draws
from morelli.classify.tuning.cards import SIDES, WEIGHTS, Card, Member, TrainingRun
from morelli.classify.tuning.loop import Schedule
from morelli.classify.tuning.recipes import Recipe
from morelli.classify.tuning.work import Allowance
from morelli.hashing import digest
from morelli.stats.calibration import Floats

SAMPLE = 64  # images that show the usual size, and whether there is colour


@dataclass
class FoldTrainer(ABC):
    """Call `measure`, `finish` and `save`, in that order."""

    labels: LabelledImages
    seed: int
    checkpoints: Path
    minutes: float = math.inf  # of the reference laptop
    overrides: dict[str, Any] = field(default_factory=dict)  # of each schedule
    model: str | Path | None = None  # to start from, in place of the domain's

    def __post_init__(self) -> None:
        self.folds = self.labels.folds(self.seed)
        self.scores: dict[int, Floats] = {}  # by row, each from the network that never saw it
        self.allowance = Allowance(self.minutes)
        self._trained: list[tuple[Member, nn.Module]] = []
        self._runs: list[TrainingRun] = []

    @property
    def hurried(self) -> bool:
        """Whether the allowance left something out."""
        return self.allowance.fell_short

    @abstractmethod
    def measure(self, go_on: Callable[[], bool] = lambda: True) -> None:
        """Train a network for each fold that the allowance covers, while `go_on` says so."""

    def finish(self, size: int | None = None) -> None:  # noqa: B027
        """Train `size` networks on every label, unless the folds' own are the ones that predict."""

    @abstractmethod
    def save(self, folder: Path) -> Card:
        """Write the weights. The card is the caller's to write."""

    def _sides(self, fold: int | None) -> tuple[list[int], list[int]]:
        """The rows that a network learns from, a smaller survey's several times, and the unseen."""
        held = self.folds == (-1 if fold is None else fold)
        times = np.where(held, 0, draws(self.labels.surveys))
        return np.repeat(np.arange(len(held)), times).tolist(), np.flatnonzero(held).tolist()

    def _schedule(self, recipe: Recipe, fold: int | None) -> Schedule:
        return replace(recipe.schedule(len(self._sides(fold)[0])), **self.overrides)

    def _seconds(self, recipe: Recipe, fold: int | None) -> float:
        return recipe.cost * self._schedule(recipe, fold).views(len(self._sides(fold)[0]))

    def _granted_folds(self, recipe: Recipe) -> list[int]:
        folds = range(self.folds.max() + 1)
        return list(takewhile(lambda n: self.allowance.grants(self._seconds(recipe, n)), folds))

    def _save(self, folder: Path, settings: dict[str, Any], **about: Any) -> Card:
        members, networks = zip(*self._trained, strict=True)
        weights = nn.ModuleList(networks).state_dict()
        save_file({name: t.cpu().contiguous() for name, t in weights.items()}, folder / WEIGHTS)
        return card_of(
            self.labels,
            self.seed,
            self.scores,
            symmetries=self.labels.collection.domain.symmetries,
            trainable=sum(p.numel() for network in networks for p in network.parameters()),
            runs=self._runs,
            settings=settings | {"hurried": self.hurried},
            members=list(members),
            **about,
        )


def card_of(labels: LabelledImages, seed: int, scores: Mapping[int, Floats], **about: Any) -> Card:
    """`scores` are the held-out ones, by row. `about` is what the labels do not tell."""
    rows = sorted(scores)
    return Card(
        classes=labels.classes,
        labels=labels.digest,
        seed=seed,
        scaling=labels.collection.domain.fits,
        rate=labels.error(rows, np.array([scores[row] for row in rows])),
        folds=dict(zip(labels.pixels, labels.folds(seed).tolist(), strict=True)),
        held_out={labels.pixels[row]: scores[row].tolist() for row in rows},
        taught=[digest(k, m.label) for k, m in zip(labels.pixels, labels.members, strict=True)],
        **about,
    )


def own_side(labels: LabelledImages) -> int:
    """The usual width of the labelled images."""
    sample = map(labels.image, range(min(SAMPLE, len(labels.members))))
    return int(np.clip(statistics.median(max(image.size) for image in sample), *SIDES))
