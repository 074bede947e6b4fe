"""Training a finder: a network for each fold, which together predict."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from morelli.astronomy.emission import OUTLINE
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.locating.centres import candidates_for
from morelli.classify.locating.rehearsal import beam_noise, displaced, rough_position
from morelli.classify.locating.scene import Scene
from morelli.classify.tuning.cards import Card, Member, TrainingRun
from morelli.classify.tuning.encoder import card_of, own_side
from morelli.classify.tuning.finder import DESIGN, HostNetwork, find_host, rings_about
from morelli.classify.tuning.loop import OutOfTime, seeded, train
from morelli.classify.tuning.recipes import Recipe
from morelli.classify.tuning.views import squares
from morelli.classify.tuning.weights import save_networks
from morelli.errors import UsageError
from morelli.hashing import digest
from morelli.images import copy_of
from morelli.stats.calibration import Floats

RECIPE = Recipe(DESIGN, epochs=70, images=(8_000, 120_000), rate=4e-3, decay=0.1)
POSITIONS = 3  # rough ones for each image, from which its candidates come
SAME_PLACE, JITTER = 0.027, 0.0033  # of the field: a candidate so near is the host, and its scatter
HOSTS = 0.45  # the share of views that are from the host
NOISY, NOISIEST = 0.5, 2.5  # the share given more noise, and the most, in their own noise
NOISE_FIELDS = 64
SMOOTHING = 0.02


@dataclass(frozen=True)
class _Places:
    """Of one image: candidates at its host, and those elsewhere. The first are never empty."""

    hosts: Tensor
    others: Tensor

    def drawn(self, jitter: float) -> tuple[Tensor, bool]:
        if len(self.others) and torch.rand(()) > HOSTS:
            # Earlier candidates are the brighter peaks, which are the likelier to be mistaken.
            return self.others[torch.randint(len(self.others), (2,)).min()], False
        if torch.rand(()) < 0.5:
            return self.hosts[0] + jitter * torch.randn(2), True
        return self.hosts[torch.randint(len(self.hosts), ())], True


class FinderLearner(torch.nn.Module):
    """A network with its training images, as the loop needs it: rows in, loss out."""

    def __init__(self, network: HostNetwork, trainer: "FinderTrainer") -> None:
        super().__init__()
        self.network = network
        self._pixels, self._places, self._noise = trainer.pixels, trainer.places, trainer.noise
        self._targets = torch.from_numpy(trainer.labels.targets)
        self._cuts = torch.tensor([float(p[p > 0].min()) if p.any() else 0 for p in self._pixels])

    def forward(self, rows: Sequence[int]) -> Tensor:
        side, chosen = self._pixels.shape[-1], list(rows)
        places, are_hosts = zip(*(self._places[n].drawn(JITTER * side) for n in rows), strict=True)
        levels = self._with_noise(chosen)
        logits = self.network(
            rings_about(self.network.viewer, levels, torch.stack(places), side, None)
        )
        targets = self._targets[chosen] + torch.where(torch.tensor(are_hosts), logits.shape[2], 0)
        return torch.nn.functional.cross_entropy(
            logits.flatten(1), targets.to(logits.device), label_smoothing=SMOOTHING
        )

    def _with_noise(self, rows: list[int]) -> Tensor:
        levels = self._pixels[rows].float()
        if self._noise is not None:
            count = round(NOISY * len(rows))  # the rows come in a random order
            cuts = (self._cuts[rows[:count]] * NOISIEST ** torch.rand(count)).view(-1, 1, 1, 1)
            noise = self._noise[torch.randint(len(self._noise), (count,))]
            noisy = levels[:count] + cuts / OUTLINE * noise
            levels[:count] = torch.where(noisy < cuts, 0, noisy)
        return levels


@dataclass
class FinderTrainer:
    """Call `measure`, then `save`. It has the encoder's `Trainer`'s ways."""

    labels: LabelledImages
    seed: int
    checkpoints: Path
    deadline: float = math.inf  # on the monotonic clock
    overrides: dict[str, Any] = field(default_factory=dict)  # of the schedule

    def __post_init__(self) -> None:
        labels, domain = self.labels, self.labels.collection.domain
        if not domain.has_hosts:
            raise UsageError("A finder needs a domain that is `isolated` and allows `rotate`.")
        self.side, random = own_side(labels), np.random.default_rng(self.seed % 2**32)
        self.pixels = squares(map(labels.image, range(len(labels.members))), self.side, True)
        self.places = [_places_in(pixels[0].numpy(), self.labels, random) for pixels in self.pixels]
        fields = [beam_noise((self.side, self.side), random) for _ in range(NOISE_FIELDS)]
        is_clipped = domain.fits.clip_sigma is not None
        self.noise = torch.from_numpy(np.array(fields))[:, None] if is_clipped else None
        self.folds = labels.folds(self.seed)
        self.scores: dict[int, Floats] = {}  # by row: displaced, by the network that never saw it
        self.hurried = False  # whether the deadline cut the training short
        self._trained: list[tuple[HostNetwork, TrainingRun]] = []

    def measure(self, go_on: Callable[[], bool] = lambda: True) -> None:
        """Train a network for each fold, for as long as there is time and `go_on` says so."""
        collection = self.labels.collection
        for fold in range(self.folds.max() + 1):
            try:
                network = self._train(fold)
            except OutOfTime:
                self.hurried = True
                return
            for row in np.flatnonzero(self.folds == fold).tolist():
                copy = collection.items.copy(self.labels.members[row].copy)
                scene = Scene.of(displaced(copy, collection.domain.fits), collection.domain.fits)
                self.scores[row] = find_host([network], scene, self.side).scores
            if not go_on():
                return

    def finish(self) -> None:
        """Nothing is left to train, as the folds' networks are the ones that predict."""

    def save(self, folder: Path) -> Card:
        networks, runs = zip(*self._trained, strict=True)
        save_networks(networks, folder)
        return replace(
            card_of(self.labels, self.folds, self.scores, networks=networks, runs=runs),
            method="finder",
            seed=self.seed,
            settings={"side": self.side, "hurried": self.hurried},
            members=[Member(DESIGN, fold) for fold in range(len(networks))],
        )

    def _train(self, fold: int) -> HostNetwork:
        labels, rows = self.labels, np.flatnonzero(self.folds != fold).tolist()
        with seeded(self.seed, fold):
            network = HostNetwork(len(labels.classes), labels.collection.domain.symmetries)
        schedule = replace(RECIPE.schedule(len(rows)), **self.overrides)
        key, name = digest(labels.digest, asdict(schedule), rows), f"finder, fold {fold + 1}"
        epochs = train(
            FinderLearner(network, self),
            rows,
            schedule,
            seed=(self.seed, fold),
            checkpoint=self.checkpoints / f"{key}-{self.seed}.safetensors",
            title=f"Epochs of the {name}",
            deadline=self.deadline,
        )
        self._trained.append((network, TrainingRun(name, epochs, len(epochs))))
        return network


def _places_in(pixels: np.ndarray, labels: LabelledImages, random: np.random.Generator) -> _Places:
    scene = Scene.of(copy_of(pixels), labels.collection.domain.fits)
    positions = [rough_position(scene, random) for _ in range(POSITIONS)]
    found = [candidates_for(scene.levels, position, scene.field).places for position in positions]
    ranks = np.concatenate([np.arange(len(places)) for places in found])
    places = np.vstack(found)[np.argsort(ranks, kind="stable")]
    is_host = np.hypot(*(places - scene.middle).T) <= SAME_PLACE * scene.field
    hosts = np.vstack([scene.middle, places[is_host]])
    return _Places(torch.from_numpy(hosts), torch.from_numpy(places[~is_host]))
