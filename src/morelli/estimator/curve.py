"""`learning_curve`: each method's error as the labels grow, as in the radio paper's Table 1."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from morelli.classify.examples import labelled
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.registry import NAMES, method_named
from morelli.classify.splits import draw
from morelli.classify.tuning.store import TunedModelStore
from morelli.collection import Collection
from morelli.collection.cache import DiskCache
from morelli.errors import InputError, UsageError
from morelli.estimator.classifier import Classifier
from morelli.estimator.inputs import Inputs
from morelli.files import check_suffix
from morelli.hashing import digest
from morelli.images import WorkingCopy, render
from morelli.ingest import Reading
from morelli.ingest.sources import Source
from morelli.options import check_choice
from morelli.options.classifier import AUTO, ClassifierOptions
from morelli.stats.performance import ErrorRate, error_rate

log = logging.getLogger(__name__)

SCRATCH = "scratch"
USUAL = ("encoder", "probe", SCRATCH)
SHARES = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 1)  # of the labels, as in the paper
PLOTS = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Point:
    """One method's error with one draw of so many labels."""

    method: str
    labels: int
    seed: int
    rate: ErrorRate
    chose: str  # the method itself, unless that is `auto`
    wrong: tuple[int, ...] = field(default=(), repr=False)  # the test images that it missed


@dataclass(frozen=True)
class Curve:
    """What `learning_curve` gives back."""

    points: list[Point]

    @property
    def errors(self) -> dict[str, dict[int, list[float]]]:
        """By method, then by the number of labels, with one for each seed."""
        errors: dict[str, dict[int, list[float]]] = {}
        for p in sorted(self.points, key=lambda point: point.labels):
            errors.setdefault(p.method, {}).setdefault(p.labels, []).append(p.rate.error)
        return errors

    def misses(self, method: str, labels: int) -> list[float]:
        """For each test image, the share of seeds in which it got a wrong label."""
        own = [p for p in self.points if (p.method, p.labels) == (method, labels)]
        return [sum(n in p.wrong for p in own) / len(own) for n in range(own[0].rate.total)]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def plot(self, path: str | Path) -> None:
        from morelli.classify.tuning.plots import plot_curves

        check_suffix(Path(path), PLOTS)
        plot_curves(self.errors, Path(path))


def learning_curve(
    collection: Collection,
    *sources: Source,
    methods: Sequence[str] = USUAL,
    sizes: Sequence[int] | None = None,
    seeds: int | Sequence[int] = 3,
    model: str | None = None,
    group: str | None = None,
    time_budget: float = 10,
    columns: Mapping[str, str] | None = None,
    limit: int | None = None,
) -> Curve:
    """Errors on the labelled `sources`, or the collection's test images, or a fifth of its labels.

    Each seed draws its own labels, and a smaller draw is part of every larger one. The collection's
    own tuned models stay as they are. Run again, it does only what is left. `limit` caps the
    test images.
    """
    for name in methods:
        check_choice("method", name, (*NAMES, SCRATCH))
    pool = LabelledImages.of(collection, group)
    pool, truth, copies = _with_test_set(pool, sources, columns)
    if limit is not None:
        kept = sorted(range(len(truth)), key=lambda n: copies[n].digest)[: max(1, limit)]
        truth, copies = [truth[n] for n in kept], [copies[n] for n in kept]
    fewest, most = 2 * len(pool.classes), len(pool.members)
    sizes = sizes or sorted({min(most, max(fewest, int(share * most))) for share in SHARES})
    if odd := [size for size in sizes if not fewest <= size <= most]:
        raise UsageError(f"Cannot learn from {odd[0]} labels here. Give {fewest} to {most}.")
    seeds = range(seeds) if isinstance(seeds, int) else seeds
    if not seeds:
        raise UsageError("Give one seed or more.")

    store, points = DiskCache(collection.cache / "curve.sqlite"), []
    setting = [[copy.digest for copy in copies], collection.setting("image_encoder"), model]
    setting += [collection.domain.model_dump_json(), str(time_budget)]
    with _copy_of(collection) as scratch:
        setting.append(_remove_test_images(scratch, pool, copies))
        for size, seed, method in ((n, s, m) for n in sizes for s in seeds for m in methods):
            drawn = pool.subset(draw(pool.targets, size, seed))
            key = digest(drawn.digest, setting, method, seed)
            found = store.get([key]).get(key)
            if not found:
                _keep_labels(scratch, drawn)
                options = ClassifierOptions(method, seed=seed, model=model, time_budget=time_budget)
                found = json.dumps(_label(scratch, copies, options)).encode()
                store.put({key: found})
            chose, given = json.loads(found)
            wrong = tuple(n for n, label in enumerate(given) if label != truth[n])
            points.append(
                Point(
                    method,
                    labels=size,
                    seed=seed,
                    rate=error_rate(truth, given),
                    chose=chose,
                    wrong=wrong,
                )
            )
            log.info("%s, %d labels, seed %d: %s", method, size, seed, points[-1].rate)
    return Curve(points)


def _with_test_set(
    labels: LabelledImages, sources: Sequence[Source], columns: Mapping[str, str] | None
) -> tuple[LabelledImages, list[str], list[WorkingCopy]]:
    """The labels to draw from, and the labels and images to test on."""
    collection = labels.collection
    own = [] if sources else labelled(collection, tests=True)
    if not (sources or own):
        held = labels.folds(seed=0) == 0
        test = [member for member, out in zip(labels.members, held, strict=True) if out]
        copies = [collection.items.copy(member.copy) for member in test]
        return labels.subset(np.flatnonzero(~held).tolist()), [m.label for m in test], copies
    read = [(member.label, collection.items.copy(member.copy)) for member in own]
    if sources:
        inputs = Inputs(collection, sources, Reading(columns=columns))
        images = inputs.read(inputs.entries(labels.classes))
        read = [(entry.label, copy) for entry, copy in images if entry.label and copy]
        for skipped in inputs.skipped:
            log.warning("Skipped %s: %s", skipped.source, skipped.reason)
    if not read:
        raise InputError("The sources have no labelled image to measure the error on.")
    leaked = labels.copies_of(render(copy, collection.domain.fits) for _, copy in read)
    if leaked:
        log.warning("%d labelled images are also test images, and are left out.", len(leaked))
    kept = [row for row in range(len(labels.members)) if row not in leaked]
    return labels.subset(kept), [label for label, _ in read], [copy for _, copy in read]


@contextmanager
def _copy_of(collection: Collection) -> Iterator[Collection]:
    collection.cache.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=collection.cache, prefix="curve-") as folder:
        collection.database.copy_to(Path(folder, collection.database.path.name))
        with Collection(folder) as scratch:
            scratch.cache = collection.cache  # for the test images' vectors, and checkpoints
            yield scratch


def _remove_test_images(
    scratch: Collection, pool: LabelledImages, tested: Sequence[WorkingCopy]
) -> list[str]:
    """Training also learns from images without their labels. Gives the copies that are left."""
    drawable, digests = {member.id for member in pool.members}, {copy.digest for copy in tested}
    left = []
    for item in [item for item in scratch.items if item.views]:
        if item.id in drawable or not (item.label or item.views[0].copy in digests):
            left.append(item.views[0].copy)
        else:
            scratch.items.remove(item.id)
    return sorted(left)


def _keep_labels(scratch: Collection, drawn: LabelledImages) -> None:
    rmtree(scratch.path / "tuned", ignore_errors=True)
    scratch.items.keep_only_labels({member.id: member.label for member in drawn.members})
    scratch.unset("auto")


def _label(
    scratch: Collection, copies: list[WorkingCopy], options: ClassifierOptions
) -> tuple[str, list[str | None]]:
    from morelli.estimator.tune import tune

    method, seed, model = options.method, options.seed, options.model
    if method == SCRATCH:
        return method, _label_from_scratch(scratch, copies, seed)
    classifier = Classifier(method)
    if method == AUTO:
        classifier.set_params(seed=seed, time_budget=options.time_budget)
    elif method_named(method).is_tuned:
        tune(scratch, method, seed=seed, model=model if method_named(method).uses_vlm else None)
    elif method_named(method).uses_vlm:
        classifier.set_params(model=model)
    classifier.fit(scratch)
    return classifier.method_, [prediction.label for prediction in classifier.label(copies)]


def _label_from_scratch(
    scratch: Collection, copies: list[WorkingCopy], seed: int
) -> list[str | None]:
    from morelli.classify.tuning.encoder import Trainer
    from morelli.classify.tuning.recipes import from_scratch
    from morelli.classify.tuning.views import squares

    labels = LabelledImages.of(scratch)
    trainer = Trainer(labels, seed, TunedModelStore(scratch, SCRATCH).checkpoints)
    network = trainer.train(from_scratch(trainer.folded), None)
    images = (render(copy, scratch.domain.fits) for copy in copies)
    scores = network.scores(squares(images, trainer.side, trainer.grey))
    return [labels.classes[n] for n in scores.argmax(1).tolist()]
