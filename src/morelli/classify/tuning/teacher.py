"""An adapter's first stage: its vision tower learns to see what a small, trained network sees.

One label is one bit an image, which is too little for the few passes that a CPU can afford. The
teacher's features give many more, and the language model is not run at all.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from morelli.classify.labelled_images import LabelledImages
from morelli.classify.tuning.cards import TrainingRun
from morelli.classify.tuning.encoder import EncoderLearner, smoothed
from morelli.classify.tuning.level_view import LevelViews, as_images
from morelli.classify.tuning.loop import seeded, train
from morelli.classify.tuning.networks import Network
from morelli.classify.tuning.recipes import RINGS
from morelli.classify.tuning.trainer import own_side
from morelli.classify.tuning.views import squares
from morelli.hashing import digest
from morelli.images import Picture
from morelli.models.local.vision import Vision

COMPONENTS = 32  # of the teacher's features
FEATURE_WEIGHT = 2  # of their loss, against that of the class
POOL = 600  # images; fewer labelled ones are made up to so many with unlabelled ones
SAMPLE = 96  # images that show the mean and spread of the tower's features


@dataclass(frozen=True)
class Lessons:
    """Images, with what the teacher makes of each."""

    views: LevelViews
    classes: Tensor  # (images, classes) of probabilities
    features: Tensor  # (images, components)
    run: TrainingRun  # the teacher's own
    digest: str


def lessons_from(
    labels: LabelledImages, rows: Sequence[int], *, seed: int, checkpoints: Path
) -> Lessons:
    """The teacher learns from these `rows` alone, so that the others can still validate."""
    symmetries = labels.collection.domain.symmetries
    copies = [labels.members[row].copy for row in rows] + labels.unlabelled(POOL - len(rows))
    pixels = squares(map(labels.rendered, copies), own_side(labels), isolated=True)
    shares, schedule = torch.from_numpy(labels.shares[rows]), RINGS.schedule(len(rows))
    with seeded(seed, "teacher"):
        teacher = Network(RINGS.design, {}, len(labels.classes), symmetries)
    key = digest(labels.digest, copies, asdict(schedule), seed)
    run = train(
        EncoderLearner(teacher, pixels[: len(rows)], shares),
        range(len(rows)),
        schedule,
        seed=(seed, "teacher"),
        checkpoint=checkpoints / f"teacher-{key}.safetensors",
        name="the teacher",
    )
    classes = teacher.scores(pixels).exp()
    classes[: len(rows)] = smoothed(shares)
    return Lessons(
        LevelViews.of(pixels, symmetries),
        classes=classes,
        features=_half_whitened(teacher.features(pixels).float().cpu()),
        run=run,
        digest=key,
    )


class Readout(nn.Module):
    """A linear head on standardised features, which is thrown away after training."""

    mean: Tensor
    spread: Tensor

    def __init__(self, sample: Tensor, outputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("spread", sample.std(0).clamp(1e-4))
        self.linear = nn.Linear(sample.shape[1], outputs)
        nn.init.zeros_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)
        self._gain = 30 / sample.shape[1] ** 0.5  # so that it learns as fast at any width

    def forward(self, features: Tensor) -> Tensor:
        return torch.as_tensor(self._gain * self.linear((features - self.mean) / self.spread))


class TowerLearner(nn.Module):
    """An adapted tower with its lessons, as the loop needs it: rows in, loss out.

    Both the tower's output and the bridge's are read, since the language model gets only the last.
    """

    def __init__(self, adapted: nn.Module, vision: Vision, lessons: Lessons, side: int) -> None:
        super().__init__()
        self.adapted = adapted
        self._vision, self._lessons, self._side = vision, lessons, side
        outputs = lessons.classes.shape[1] + lessons.features.shape[1]
        with torch.no_grad():
            sample = self._seen(range(min(SAMPLE, len(lessons.classes))))
        self.readouts = nn.ModuleList(Readout(stage, outputs) for stage in sample)

    def forward(self, rows: Sequence[int]) -> Tensor:
        seen = self._seen(rows)
        classes = self._lessons.classes[rows].to(seen[0].device)
        features = self._lessons.features[rows].to(seen[0].device)
        losses = []
        for readout, stage in zip(self.readouts, seen, strict=True):
            logits, guessed = readout(stage).split([classes.shape[1], features.shape[1]], 1)
            losses += [cross_entropy(logits, classes), FEATURE_WEIGHT * mse_loss(guessed, features)]
        return torch.stack(losses).sum() / len(seen)

    def _seen(self, rows: Sequence[int]) -> tuple[Tensor, Tensor]:
        images = as_images(self._lessons.views.view(list(rows), self._side, pose=None))
        return self._vision.stages([Picture(image, self._side) for image in images])


def _half_whitened(features: Tensor) -> Tensor:
    directions, strengths, _ = torch.linalg.svd(features - features.mean(0), full_matrices=False)
    components = (directions * strengths.sqrt())[:, :COMPONENTS]
    return torch.as_tensor(components / components.std().clamp(1e-6))
