"""Training a finder: a network for each fold, which together predict."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from morelli.astronomy.emission import Place
from morelli.batch import track
from morelli.catalogue.galaxy import Galaxy
from morelli.catalogue.labelled_survey import LabelledSurvey
from morelli.catalogue.scene import Scene
from morelli.catalogue.simulation import Degradation, Random
from morelli.classify.tuning.cards import Card, Member, TrainingRun
from morelli.classify.tuning.centres import candidates_for
from morelli.classify.tuning.finder import DESIGN, HostNetwork, find_host, rings_about
from morelli.classify.tuning.loop import seeded, train
from morelli.classify.tuning.recipes import Recipe
from morelli.classify.tuning.trainer import FoldTrainer
from morelli.classify.tuning.views import squares
from morelli.classify.tuning.work import TrainingJob, one_thread, side_by_side
from morelli.errors import UsageError
from morelli.hashing import digest
from morelli.images import WorkingCopy, render

RECIPE = Recipe(DESIGN, epochs=240, images=(8_000, 145_000), rate=4e-3, decay=0.1, cost=1.5e-3)
LESSONS, LESSONS_EACH = 6000, (2, 8)  # in all, and the fewest and the most of one galaxy
# A candidate is the host within this share of the galaxy's length, but within so much of the field.
SAME_PLACE, SAME_WITHIN = 0.12, (0.01, 0.027)
JITTER = 0.0033  # of the field
HOSTS = 0.45  # the share of views that are from the host
SMOOTHING = 0.02


@dataclass(frozen=True)
class Lesson:
    """A labelled galaxy as some survey would show it, with its host's candidates."""

    levels: NDArray[np.uint8]
    hosts: NDArray[np.float64]  # the true place, and then the candidates that are as good
    others: NDArray[np.float64]

    @classmethod
    def of(cls, levels: NDArray[np.uint8], host: Place, length: float = np.inf) -> "Lesson":
        places = candidates_for(np.divide(levels, 255, dtype=np.float32))
        within = np.clip(SAME_PLACE * length, *np.multiply(SAME_WITHIN, len(levels)))
        are_hosts = np.hypot(*(places - host).T) <= within
        return cls(levels, np.vstack([host, places[are_hosts]]), places[~are_hosts])

    def drawn(self, random: Random) -> tuple[Place, bool]:
        """A place, and whether it is the host's."""
        if len(self.others) and random.random() > HOSTS:
            # Earlier candidates are the brighter peaks, which are the likelier to be mistaken.
            return self.others[random.integers(len(self.others), size=2).min()], False
        if random.random() < 0.5:
            return self.hosts[0] + random.normal(0, JITTER * len(self.levels), 2), True
        return self.hosts[random.integers(len(self.hosts))], True


class FinderLearner(torch.nn.Module):
    """A network with its lessons, as the loop needs it: rows in, loss out."""

    def __init__(self, network: HostNetwork, trainer: "FinderTrainer") -> None:
        super().__init__()
        self.network, self._lessons = network, trainer.lessons
        self._shares = torch.from_numpy(trainer.labels.shares).float()

    def forward(self, rows: Sequence[int]) -> Tensor:
        random = np.random.default_rng(int(torch.randint(2**31, ())))
        lessons = [own[random.integers(len(own))] for own in map(self._lessons.__getitem__, rows)]
        places, are_hosts = zip(*(lesson.drawn(random) for lesson in lessons), strict=True)
        levels = torch.from_numpy(np.array([lesson.levels for lesson in lessons]))[:, None].float()
        centres, side = torch.from_numpy(np.array(places)), levels.shape[-1]
        logits = self.network(rings_about(self.network.viewer, levels, centres, side, None))
        targets = (
            torch.eye(2)[list(map(int, are_hosts))][..., None] * self._shares[list(rows), None]
        )
        return torch.nn.functional.cross_entropy(
            logits.flatten(1), targets.flatten(1).to(logits.device), label_smoothing=SMOOTHING
        )


class FinderTrainer(FoldTrainer):
    """Its held-out scores are of galaxies whose hosts it is not told."""

    def __post_init__(self) -> None:
        collection, members = self.labels.collection, self.labels.members
        if not collection.domain.has_hosts:
            raise UsageError("A finder needs a domain that is `isolated` and allows `rotate`.")
        self.survey, random = (
            LabelledSurvey.of(collection),
            np.random.default_rng(self.seed % 2**32),
        )
        count = int(np.clip(LESSONS // len(members), *LESSONS_EACH))
        copies = (collection.items.copy(member.copy) for member in members)
        self.lessons = [
            (collection.domain.is_surveyed and self._simulated(copy, count, random))
            or [self._recentred(copy)]
            for copy in track(copies, "Degrading the labelled images", len(members))
        ]
        super().__post_init__()

    def measure(self, go_on: Callable[[], bool] = lambda: True) -> None:
        jobs = [self._job(fold) for fold in self._granted_folds(RECIPE)]
        with closing(side_by_side(jobs, "Folds of the finder")) as results:
            for fold, (network, run) in enumerate(results):
                self._trained.append((Member(DESIGN, fold), network))
                self._runs.append(run)
                with one_thread():
                    for row in self._sides(fold)[1]:
                        self.scores[row] = find_host([network], self.lessons[row][0].levels)[0]
                if not go_on():
                    return

    def save(self, folder: Path) -> Card:
        return self._save(folder, {"side": self.survey.shown.side}, method="finder", base="")

    def _simulated(self, copy: WorkingCopy, count: int, random: Random) -> list[Lesson]:
        """The first is as it was observed. The others are left out where it has lost its shape."""
        survey, template, lessons = self.survey, self.survey.template(copy), list[Lesson]()
        for how in (Degradation(), *(Degradation.drawn(random) for _ in range(count - 1))):
            field = survey.simulator.alone(template, how, random)
            galaxy = Galaxy(field.radio_map, field.own_islands)
            if galaxy.islands and (not lessons or galaxy.outcome in (None, *survey.own_kinds)):
                levels, start = galaxy.picture(survey.shown, galaxy.extent.middle)
                step = galaxy.step(survey.shown)
                lessons.append(
                    Lesson.of(levels, (field.host - start) / step, galaxy.extent.length / step)
                )
        return lessons

    def _recentred(self, copy: WorkingCopy) -> Lesson:
        scene, side = Scene.of(copy, self.survey.scaling), self.survey.shown.side
        moved, centre = scene.recentred()
        levels = squares([render(moved, self.survey.scaling)], side, True)[0, 0].numpy()
        return Lesson.of(levels, (side - 1) / 2 - (centre - scene.middle) * side / scene.field)

    def _job(self, fold: int) -> TrainingJob[tuple[HostNetwork, TrainingRun]]:
        labels, rows = self.labels, self._sides(fold)[0]
        with seeded(self.seed, fold):
            network = HostNetwork(len(labels.classes), labels.collection.domain.symmetries)
        schedule = self._schedule(RECIPE, fold)
        key = digest(labels.digest, asdict(schedule), rows, asdict(self.survey.shown))
        learn = partial(
            train,
            FinderLearner(network, self),
            rows,
            schedule,
            name=f"finder, fold {fold + 1}",
            seed=(self.seed, fold),
            checkpoint=self.checkpoints / f"{key}-{self.seed}.safetensors",
        )
        return TrainingJob(lambda: (network, learn()), self._seconds(RECIPE, fold))
