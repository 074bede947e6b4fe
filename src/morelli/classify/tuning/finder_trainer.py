"""Training a finder: a network for each fold, which together predict."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from morelli.astronomy.emission import OUTLINE
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.locating.centres import candidates_for
from morelli.classify.locating.rehearsal import beam_noise, displaced, rough_position
from morelli.classify.locating.scene import Scene
from morelli.classify.tuning.cards import Card, Member, TrainingRun
from morelli.classify.tuning.finder import DESIGN, HostNetwork, find_host, rings_about
from morelli.classify.tuning.loop import seeded, train
from morelli.classify.tuning.recipes import Recipe
from morelli.classify.tuning.trainer import FoldTrainer, own_side
from morelli.classify.tuning.views import squares
from morelli.classify.tuning.work import TrainingJob, one_thread, side_by_side
from morelli.errors import UsageError
from morelli.hashing import digest
from morelli.images import copy_of

RECIPE = Recipe(DESIGN, epochs=70, images=(8_000, 120_000), rate=4e-3, decay=0.1, cost=1.5e-3)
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


class FinderTrainer(FoldTrainer):
    """Its held-out scores are of displaced images."""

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
        super().__post_init__()

    def measure(self, go_on: Callable[[], bool] = lambda: True) -> None:
        collection = self.labels.collection
        jobs = [self._job(fold) for fold in self._granted_folds(RECIPE)]
        with closing(side_by_side(jobs, "Folds of the finder")) as results:
            for fold, (network, run) in enumerate(results):
                self._trained.append((Member(DESIGN, fold), network))
                self._runs.append(run)
                for row in self._sides(fold)[1]:
                    copy = collection.items.copy(self.labels.members[row].copy)
                    moved = displaced(copy, collection.domain.fits)
                    scene = Scene.of(moved, collection.domain.fits)
                    with one_thread():
                        self.scores[row] = find_host([network], scene, self.side).scores
                if not go_on():
                    return

    def save(self, folder: Path) -> Card:
        return self._save(folder, {"side": self.side}, method="finder", base="")

    def _job(self, fold: int) -> TrainingJob[tuple[HostNetwork, TrainingRun]]:
        labels, rows = self.labels, self._sides(fold)[0]
        with seeded(self.seed, fold):
            network = HostNetwork(len(labels.classes), labels.collection.domain.symmetries)
        schedule = self._schedule(RECIPE, fold)
        key = digest(labels.digest, asdict(schedule), rows)
        lesson = partial(
            train,
            FinderLearner(network, self),
            rows,
            schedule,
            name=f"finder, fold {fold + 1}",
            seed=(self.seed, fold),
            checkpoint=self.checkpoints / f"{key}-{self.seed}.safetensors",
        )
        return TrainingJob(lambda: (network, lesson()), self._seconds(RECIPE, fold))


def _places_in(pixels: np.ndarray, labels: LabelledImages, random: np.random.Generator) -> _Places:
    scene = Scene.of(copy_of(pixels), labels.collection.domain.fits)
    positions = [rough_position(scene, random) for _ in range(POSITIONS)]
    found = [candidates_for(scene.levels, position, scene.field).places for position in positions]
    ranks = np.concatenate([np.arange(len(places)) for places in found])
    places = np.vstack(found)[np.argsort(ranks, kind="stable")]
    is_host = np.hypot(*(places - scene.middle).T) <= SAME_PLACE * scene.field
    hosts = np.vstack([scene.middle, places[is_host]])
    return _Places(torch.from_numpy(hosts), torch.from_numpy(places[~is_host]))
