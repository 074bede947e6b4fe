"""Training a LoRA adapter on the labels, with a fifth of them held out."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from scipy.special import log_softmax

from morelli.batch import batches, track
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.tuning.cards import Card, Framing, TrainingRun
from morelli.classify.tuning.framing import prompts_for
from morelli.classify.tuning.loop import accelerator, seeded, train
from morelli.classify.tuning.presets import Preset, adapted_modules
from morelli.classify.tuning.teacher import Lessons, TowerLearner, lessons_from
from morelli.classify.tuning.trainer import card_of
from morelli.hashing import digest
from morelli.models import Message
from morelli.models.hub import Checkpoint
from morelli.models.local.backend import LocalBackend
from morelli.models.local.chat import pictures
from morelli.models.local.losses import reply_losses
from morelli.models.local.plain import PlainPath
from morelli.models.local.shared import SharedPath
from morelli.models.placement import best_device
from morelli.stats.calibration import Floats

log = logging.getLogger(__name__)

LOOKED_AHEAD = 2048  # labelled images, whose prompts and features then fit in memory
MOST_VIEWS = 8200  # for the tower to learn from, which bounds the time
PromptsOfRow = Callable[[int], list[list[Message]]]


def with_lora(model: Any, preset: Preset) -> Any:
    modules = adapted_modules(model, preset)
    options = {"r": preset.rank, "lora_alpha": preset.alpha, "lora_dropout": preset.dropout}
    return get_peft_model(model, LoraConfig(target_modules=modules, **options))


class LoraLearner(torch.nn.Module):
    """An adapted VLM with its prompts, as the loop needs it: rows in, loss out."""

    def __init__(
        self,
        path: SharedPath | PlainPath,
        preset: Preset,
        labels: LabelledImages,
        prompts: PromptsOfRow,
    ) -> None:
        super().__init__()
        self.adapted = with_lora(path.model, preset)
        self._path, self._labels, self._prompts = path, labels, prompts
        self._batch, self._tower = preset.schedule.batch, preset.tower

    def teach_tower(
        self, lessons: Lessons, framing: Framing, *, seed: int, checkpoint: Path
    ) -> TrainingRun:
        """The first stage. The tower then stays as it is, so each picture passes it only once."""
        assert isinstance(self._path, SharedPath) and self._tower and framing.image_size
        language, vision = set(self._path.model.get_decoder().parameters()), self._path.vision
        trainable = [weight for weight in self.adapted.parameters() if weight.requires_grad]
        for weight in trainable:
            weight.requires_grad_(weight not in language)
        with seeded(seed, "tower"):
            learner = TowerLearner(self.adapted, vision, lessons, framing.image_size)
        count = len(lessons.classes)
        run = train(
            learner,
            range(count),
            replace(self._tower, epochs=min(self._tower.epochs, max(1, MOST_VIEWS // count))),
            seed=(seed, "tower"),
            checkpoint=checkpoint,
            name="the vision tower",
            classes=lessons.classes.argmax(1).tolist(),
        )
        for weight in trainable:
            weight.requires_grad_(weight in language)
        vision.stamp, vision.learning = checkpoint.name, False
        rows = range(min(len(self._labels.members), LOOKED_AHEAD))
        for part in batches(track(rows, "Encoding", len(rows)), self._batch):
            vision.look_ahead(
                [p for row in part for one in self._prompts(row) for p in pictures(one)]
            )
        return run

    def forward(self, rows: Sequence[int]) -> torch.Tensor:
        """Each image in one of its poses: any while training, else the first."""
        posed = [self._prompts(row) for row in rows]
        prompts = [p[int(torch.randint(len(p), ())) if self.training else 0] for p in posed]
        replies = [self._labels.members[row].label for row in rows]
        return reply_losses(self._path, prompts, replies).mean()

    def loss(self, rows: Sequence[int]) -> float:
        parts = batches(rows, self._batch)
        return sum(float(self.forward(part)) * len(part) for part in parts) / len(rows)

    @torch.no_grad()
    def scores(self, rows: Sequence[int]) -> Floats:
        """As `Adapted` gives them once the adapter is saved."""
        classes, losses = self._labels.classes, []
        posed = (
            prompt for row in track(rows, "Validating", len(rows)) for prompt in self._prompts(row)
        )
        for part in batches(posed, self._batch):
            prompts = [prompt for prompt in part for _ in classes]
            losses += reply_losses(self._path, prompts, classes * len(part)).tolist()
        means = np.reshape(losses, (len(rows), -1, len(classes))).mean(axis=1)
        return np.asarray(log_softmax(-means, axis=1))


def train_adapter(
    labels: LabelledImages,
    base: Checkpoint,
    presets: Sequence[Preset],
    framing: Framing,
    *,
    seed: int,
    folder: Path,
    checkpoints: Path,
) -> Card:
    """Trains an adapter for each preset, and writes the one of lowest held-out loss to `folder`."""
    runner, folds = accelerator(), labels.folds(seed)
    training, held = np.flatnonzero(folds > 0).tolist(), np.flatnonzero(folds == 0).tolist()
    domain = labels.collection.domain
    symmetries = domain.symmetries if presets[0].views else ()
    path = _loaded(base, labels, presets[0])

    @lru_cache(maxsize=LOOKED_AHEAD if framing.close_up else 64)
    def prompts(row: int) -> list[list[Message]]:
        return prompts_for(labels.image(row), framing, symmetries)

    runs, best, card, lessons = [], np.inf, None, None
    # Without cached features a first stage would save nothing, and the tower learns with the rest.
    if presets[0].tower and isinstance(path, SharedPath):
        lessons = lessons_from(labels, training, seed=seed, checkpoints=checkpoints)
        runs.append(lessons.run)
    for preset in presets:
        name = f"rank {preset.rank}, alpha {preset.alpha}, dropout {preset.dropout:g}"
        with seeded(seed):
            learner = LoraLearner(path, preset, labels, prompts)
        key = digest(labels.digest, base.name, base.revision, asdict(preset), asdict(framing), seed)
        key = f"{key}-{runner.num_processes}"
        trainable, _ = learner.adapted.get_nb_trainable_parameters()  # before any is frozen
        if lessons:
            key = digest(key, lessons.digest)
            file = checkpoints / f"tower-{key}.safetensors"
            runs.append(learner.teach_tower(lessons, framing, seed=seed, checkpoint=file))
        run = train(
            learner,
            training,
            preset.schedule,
            seed=seed,
            checkpoint=checkpoints / f"{key}.safetensors",
            name=name,
            validate=lambda learner=learner: learner.loss(held),  # type: ignore[misc]
            # In a lopsided batch, the pull towards its commoner label drowns what the images say.
            classes=labels.targets[training].tolist(),
        )
        runs.append(run)
        loss = run.epochs[run.kept - 1].validation or 0
        if card is None or loss < best:
            best = loss
            card = card_of(
                labels,
                seed,
                dict(zip(held, learner.scores(held), strict=True)),
                method="lora",
                base=base.portable_name,
                symmetries=symmetries,
                trainable=trainable,
                runs=[],
                settings=asdict(preset),
                framing=framing,
            )
            if runner.is_main_process:
                _save(learner.adapted, base, folder)
        learner.adapted.unload()
    assert card is not None
    return replace(card, runs=runs)


def _loaded(base: Checkpoint, labels: LabelledImages, preset: Preset) -> SharedPath | PlainPath:
    """A model of its own, since training changes it."""
    # On the device where the training loop will want it.
    backend = LocalBackend(base, device=best_device(), trainable=True)
    if not preset.vision:
        backend.keep_features_in(labels.collection.model_caches(words=False)[1])
    path = backend.path
    if isinstance(path, SharedPath):
        path.vision.learning = preset.vision
    if backend.placement.device == "cuda":
        path.model.gradient_checkpointing_enable({"use_reentrant": False})
    return path


def _save(adapted: Any, base: Checkpoint, folder: Path) -> None:
    config = adapted.peft_config["default"]
    config.base_model_name_or_path = base.portable_name
    config.revision = base.version
    adapted.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # PEFT's blank form
