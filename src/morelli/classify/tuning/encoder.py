"""Training an ensemble of encoders: one for each fold, to measure, then some on every label."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import cached_property, partial
from itertools import cycle, islice, takewhile
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from morelli.classify.tuning import exemplars, pretraining
from morelli.classify.tuning.backbones import describe
from morelli.classify.tuning.cards import Card, Member, TrainingRun
from morelli.classify.tuning.loop import Schedule, accelerator, seeded, train
from morelli.classify.tuning.networks import BATCH, Network
from morelli.classify.tuning.recipes import FEW_LABELS, TRANSFORMER_COST, Recipe, recipes_for
from morelli.classify.tuning.trainer import SAMPLE, FoldTrainer, own_side
from morelli.classify.tuning.views import squares
from morelli.classify.tuning.work import TrainingJob, one_thread, side_by_side
from morelli.errors import UsageError
from morelli.hashing import digest
from morelli.models.hub import locate
from morelli.models.placement import best_device

SMOOTHING = 0.05


def smoothed(shares: torch.Tensor) -> torch.Tensor:
    """(images, classes) of the probabilities that training aims at."""
    return shares.float() * (1 - SMOOTHING) + SMOOTHING / shares.shape[1]


class EncoderLearner(torch.nn.Module):
    """A network with its training images, as the loop needs it: rows in, loss out."""

    def __init__(self, network: Network, pixels: torch.Tensor, shares: torch.Tensor) -> None:
        super().__init__()
        self.network = network
        self._pixels, self._shares = pixels, shares.float()
        self._reach = torch.cat([network.viewer.reach(batch) for batch in pixels.split(BATCH)])

    def forward(self, rows: Sequence[int]) -> torch.Tensor:
        logits = self.network(self._pixels[rows], self._reach[rows], None)
        shares = self._shares[rows].to(logits.device)
        return torch.nn.functional.cross_entropy(logits, shares, label_smoothing=SMOOTHING)

    def loss(self, rows: Sequence[int]) -> float:
        scores = self.network.scores(self._pixels[rows], poses=1)
        return float(torch.nn.functional.cross_entropy(scores, self._shares[rows]))


class Trainer(FoldTrainer):
    """Of an ensemble of encoders."""

    def __post_init__(self) -> None:
        if accelerator().num_processes > 1:
            raise UsageError("An encoder is tuned on one device. Only `lora` uses several.")
        labels, domain = self.labels, self.labels.collection.domain
        self.base = locate(self.model or domain.encoders.tunable)
        self.backbone = describe(self.base)
        sample = [labels.image(n) for n in range(min(SAMPLE, len(labels.members)))]
        isolated = domain.isolated and all(map(_is_grey, sample))
        accelerated = best_device() != "cpu"
        turns = "rotate" in domain.symmetries
        self.folded, *self.finals = recipes_for(self.backbone, isolated, turns, accelerated)
        design = self.folded.design
        self.grey = design.view != "photo"
        # A photograph is kept a little larger than it is viewed, which leaves room to crop.
        self.side = own_side(labels) if self.grey else round(1.15 * design.shape[0])
        self.pixels = squares(map(labels.image, range(len(labels.members))), self.side, self.grey)
        super().__post_init__()

    def measure(self, go_on: Callable[[], bool] = lambda: True) -> None:
        self._add([(self.folded, fold) for fold in self._granted_folds(self.folded)], go_on)

    def finish(self, size: int | None = None) -> None:
        """Train `size` networks on every label; by default one of each kind.

        With few labels, the exemplars then vote beside them.
        """
        wanted = islice(cycle(self.finals), size or len(self.finals))
        granted = takewhile(lambda r: self.allowance.grants(self._seconds(r, None)), wanted)
        self._add([(recipe, None) for recipe in granted])
        has_finals = any(member.fold is None for member, _ in self._trained)
        if has_finals and len(self.pixels) <= FEW_LABELS:
            labels, design = self.labels, exemplars.design_for(len(self.pixels))
            symmetries = labels.collection.domain.symmetries
            voter = exemplars.Exemplars(design, len(labels.classes), symmetries)
            aims = smoothed(torch.from_numpy(labels.shares))
            with one_thread():
                voter.fit(self.pixels, aims)
            self._trained.append((Member(design, None), voter))

    def save(self, folder: Path) -> Card:
        settings = {"backbone": self.backbone, "side": self.side, "grey": self.grey}
        return self._save(folder, settings, method="encoder", base=self.base.portable_name)

    def train(self, recipe: Recipe, fold: int | None) -> Network:
        """One network that never sees `fold`, outside the ensemble."""
        with one_thread():
            return self.job(recipe, fold, number=0).run()[0]

    def job(
        self, recipe: Recipe, fold: int | None, number: int
    ) -> TrainingJob[tuple[Network, list[TrainingRun]]]:
        """The training of the ensemble's network of that number, which never sees `fold`."""
        labels = self.labels
        rows, held = self._sides(fold)
        symmetries = labels.collection.domain.symmetries
        with seeded(self.seed, number):
            network = Network(
                recipe.design,
                self.backbone,
                classes=len(labels.classes),
                symmetries=symmetries,
                base=self.base,
            )
        lessons, seconds, start = list[Callable[[], TrainingRun]](), 0.0, None
        if recipe.after_pretraining and self._pretraining_copies:
            seconds = pretraining.COST * self._pretraining.views(len(self._pretraining_copies))
            if self.allowance.grants(seconds):
                start, first = self._pretraining_lesson(network, number)
                lessons, recipe = [first], recipe.after_pretraining
        learner = EncoderLearner(network, self.pixels, torch.from_numpy(labels.shares))
        schedule = self._schedule(recipe, fold)
        name = f"{recipe.design}, {'every label' if fold is None else f'fold {fold + 1}'}"
        setting = [self.base.revision, asdict(recipe), asdict(schedule), start]
        key = digest(labels.digest, setting, rows)
        lesson = partial(
            train,
            learner,
            rows,
            schedule,
            seed=(self.seed, number),
            checkpoint=self.checkpoints / f"{key}-{self.seed}-{number}.safetensors",
            name=name,
            validate=(lambda: learner.loss(held)) if held else None,
        )
        lessons.append(lesson)
        return TrainingJob(
            lambda: (network, [run() for run in lessons]),
            seconds + self._seconds(recipe, fold),
        )

    @cached_property
    def _pretraining_copies(self) -> list[str]:
        """The images that a body first learns from without labels. Empty where that is no help."""
        labels = self.labels
        if len(labels.members) > FEW_LABELS:
            return []
        others = labels.unlabelled(pretraining.MOST - len(labels.members))
        copies = [*(member.copy for member in labels.members), *others]
        return copies if len(copies) >= pretraining.FEWEST else []

    @cached_property
    def _pretraining(self) -> Schedule:
        schedule = pretraining.schedule_for(len(self._pretraining_copies))
        return replace(schedule, epochs=self.overrides.get("epochs", schedule.epochs))

    def _pretraining_lesson(
        self, network: Network, number: int
    ) -> tuple[str, Callable[[], TrainingRun]]:
        """With the digest of all that it depends on."""
        labels, copies = self.labels, self._pretraining_copies
        pixels = squares(map(labels.rendered, copies), self.side, self.grey)
        key = digest(copies, labels.digest, asdict(self._pretraining), self.seed, number)
        name = f"pre-training on {len(copies)} images without labels"
        with seeded(self.seed, number, name):
            learner = pretraining.ContrastLearner(network, pixels)
        return key, partial(
            train,
            learner,
            range(len(copies)),
            self._pretraining,
            seed=(self.seed, number, name),
            checkpoint=self.checkpoints / f"{key}.safetensors",
            name=name,
        )

    def _add(
        self, plan: list[tuple[Recipe, int | None]], go_on: Callable[[], bool] = lambda: True
    ) -> None:
        with one_thread():
            jobs = [self.job(*part, number) for number, part in enumerate(plan, len(self._trained))]
        if self.folded.cost >= TRANSFORMER_COST:  # too large to have several in memory
            results = (job.run() for job in jobs)
        else:
            results = side_by_side(jobs, "Networks of the encoder")
        with closing(results):
            for (recipe, fold), (network, runs) in zip(plan, results, strict=True):
                self._trained.append((Member(recipe.design, fold), network))
                self._runs += runs
                self._score(network, fold)
                if not go_on():
                    return

    @one_thread()
    def _score(self, network: Network, fold: int | None) -> None:
        rows, held = self._sides(fold)
        if fold == 0:  # the one that retrieves
            network.centre = network.features(self.pixels[rows[: 8 * BATCH]], poses=1).mean(0)
        if held:
            scores = network.scores(self.pixels[held]).double().numpy()
            self.scores |= zip(held, scores, strict=True)


def _is_grey(image: Image.Image) -> bool:
    return bool(np.ptp(np.asarray(image), axis=2).mean() < 1)
