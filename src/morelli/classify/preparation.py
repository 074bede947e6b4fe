"""From a collection to a task: here, or again on a worker."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from morelli.classify.task import ClassificationTask
from morelli.classify.tuning.store import TunedModelStore
from morelli.collection import Collection
from morelli.collection.snapshot import Snapshot, packed, unpacked
from morelli.options.classifier import ClassifierOptions
from morelli.stats.calibration import Floats, Targets

TUNED = "tuned"  # as the name of an encoder


def prepare_task(
    collection: Collection,
    options: ClassifierOptions,
    groups: Targets | None = None,
    shares: Floats | None = None,
) -> ClassificationTask:
    """As `ClassificationTask.of`, where the encoder may also be the collection's tuned one."""
    ensemble = None
    if options.encoder == TUNED:
        from morelli.classify.tuning.ensemble import Ensemble

        ensemble = Ensemble(TunedModelStore(collection, "encoder").folder())
    task = ClassificationTask.of(
        collection, options, encoder=ensemble, groups=groups, shares=shares
    )
    if ensemble and task.known and task.has_images:
        images = (task.shot(member.copy).image for member in task.known.members)
        task.unseen = [n for n, image in enumerate(images) if not ensemble.has_learned(image)]
    return task


def portable_task(
    task: ClassificationTask, options: ClassifierOptions
) -> Callable[[], ClassificationTask]:
    """What makes it again on another machine."""
    files = packed(task.collection, words=False, diagram=task.diagram_file)
    groups, shares = (task.known.groups, task.known.shares) if task.known else (None, None)
    return partial(_unpacked_task, files, options, groups, shares)


def _unpacked_task(
    files: Snapshot, options: ClassifierOptions, groups: Targets | None, shares: Floats | None
) -> ClassificationTask:
    collection = unpacked(files)
    diagram = next(collection.path.glob("diagram*"), None)
    return prepare_task(collection, replace(options, diagram=diagram), groups, shares)
