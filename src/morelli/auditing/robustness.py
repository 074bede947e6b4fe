"""`audit --method`: how a method's labels hold under shift, rotation, noise and resolution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np

from morelli.auditing.results import AuditResult
from morelli.batch import batches, track
from morelli.catalogue.cataloguer import Cataloguer, Target
from morelli.classify.fitting import blind_parts
from morelli.classify.image_label import ImageLabel
from morelli.collection import Collection
from morelli.domains import Domain
from morelli.errors import InputError, UsageError
from morelli.estimator.classifier import Classifier
from morelli.estimator.inputs import Inputs, InputSource
from morelli.images import WorkingCopy, copy_of, degrading, render
from morelli.ingest import Reading, Skipped
from morelli.options import takes
from morelli.options.sources import ReadingOptions
from morelli.stats.performance import error_rate

IMAGES = 64
# Shares of the width, degrees, shares of full brightness, and shares of the width.
SHIFTS, TURNS, NOISES, BLURS = (0.013, 0.033, 0.067), (45, 90), (0.01, 0.03), (0.02, 0.04)
NOTABLE = 0.1  # the share of changed labels from which the verdict warns

Change = dict[str, Any]  # its kind and its amount, as a trial's settings
Case = tuple[str | None, WorkingCopy]  # its true label, and the image


@dataclass(frozen=True)
class Trial:
    """The images under one change. The error is None without labels."""

    name: str
    settings: dict[str, Any]
    error: float | None
    interval: tuple[float, float] | None
    flip_rate: float  # share of labels that differ from the unchanged image's
    sure_flip_rate: float  # the same, of those that were given as sure all the same
    sure: float


@dataclass(frozen=True)
class MethodAudit(AuditResult):
    """What `audit_method` gives back. The first variant is the images as they are."""

    flip_rate: float  # share of images that some change relabels
    method: str
    variants: list[Trial]
    images: int
    skipped: list[Skipped]


@takes(ReadingOptions)
def audit_method(
    collection: Collection,
    *sources: InputSource,
    classifier: Classifier | None = None,
    images: int = IMAGES,
    **reading: Any,
) -> MethodAudit:
    """Label the sources, or else held-out labelled images, shifted, turned, noisy and blurred.

    The classifier is `auto` unless one is given, and is fitted here.
    """
    if images < 1:
        raise UsageError(f"Cannot audit on {images} images. Give 1 or more.")
    classifier = classifier or Classifier()
    inputs = classifier.check_inputs(collection, *sources, **reading) if sources else None
    if inputs:
        cataloguer = classifier.fit_for(collection, inputs).cataloguer
        labeller, cases = cataloguer.labeller, list(islice(_read(cataloguer, inputs), images))
    else:
        Reading(**reading)
        cataloguer = classifier.fit(collection).cataloguer
        method, rows = blind_parts(cataloguer.labeller, classifier)[0]
        labeller = replace(
            cataloguer.labeller,
            fitted=replace(cataloguer.labeller.fitted, method=method, card=None),
        )
        cataloguer = replace(cataloguer, labeller=labeller)
        rows = labeller.task.examples.sample(images, rows)
        members = [labeller.task.examples.members[row] for row in rows]
        cases = [(member.label, collection.items.copy(member.copy)) for member in members]
    if not cases:
        raise InputError("There is no image with a source of some class to audit on.")
    changes = _changes(collection.domain)
    given = [
        _labelled(cataloguer, cases, change)
        for change in track(changes.values(), f"Auditing {labeller.spec.name}", len(changes))
    ]
    trials = [
        _trial(name, settings, own, usual=given[0], truth=[label for label, _ in cases])
        for (name, settings), own in zip(changes.items(), given, strict=True)
    ]
    flip_rate = fmean(len({p.label for p in one}) > 1 for one in zip(*given, strict=True))
    return MethodAudit(
        _verdict(cataloguer, trials),
        flip_rate,
        method=labeller.spec.name,
        variants=trials,
        images=len(cases),
        skipped=inputs.skipped if inputs else [],
    )


def _read(cataloguer: Cataloguer, inputs: Inputs) -> Iterator[Case]:
    """The images that get a class."""
    for entry, copy in inputs.read_mixed(cataloguer.labeller.task.classes):
        (one,) = cataloguer.judge([Target(copy)], inputs.declared)
        if one.judged and one.prediction.label:
            yield entry.label, one.judged.seen


def _changes(domain: Domain) -> dict[str, Change]:
    """By name."""
    kinds = {
        "none": ((0,), "as it is"),
        "shift": (SHIFTS, "shifted by {:.1%} of the width"),
        "rotation": (TURNS if "rotate" in domain.symmetries else (5,), "turned by {}°"),
        "noise": (NOISES, "with noise of {:.0%} of the peak"),
        "resolution": (BLURS, "blurred by {:.0%} of the width"),
    }
    return {
        name.format(amount): {"change": kind, "amount": amount}
        for kind, (amounts, name) in kinds.items()
        for amount in amounts
    }


def _changed(copy: WorkingCopy, domain: Domain, change: str, amount: float) -> WorkingCopy:
    image, random = render(copy, domain.fits), np.random.default_rng(int(copy.digest[:15], 16))
    if change == "shift":
        image = degrading.shifted(image, amount, random.uniform(0, 2 * np.pi), domain.isolated)
    elif change == "rotation":
        image = degrading.rotated(image, amount, domain.isolated)
    elif change == "noise":
        image = degrading.noisy(image, amount, random, clipped=domain.is_surveyed)
    elif change == "resolution":
        image = degrading.blurred(image, amount, domain.isolated)
    return copy_of(image)


def _labelled(cataloguer: Cataloguer, cases: Sequence[Case], change: Change) -> list[ImageLabel]:
    """The method's own labels. A changed picture has no beam, which would make each one unsure."""
    domain = cataloguer.labeller.task.domain
    targets = (Target(_changed(copy, domain, **change)) for _, copy in cases)
    each = (one for batch in batches(targets, 16) for one in cataloguer.judge(batch, {}))
    return [one.judged.prediction if one.judged else one.prediction for one in each]


def _trial(
    name: str,
    settings: dict[str, Any],
    given: list[ImageLabel],
    *,
    usual: list[ImageLabel],
    truth: list[str | None],
) -> Trial:
    known = [(label, p.label) for label, p in zip(truth, given, strict=True) if label]
    rate = error_rate([label for label, _ in known], [own for _, own in known]) if known else None
    flipped = [p for p, before in zip(given, usual, strict=True) if p.label != before.label]
    return Trial(
        name,
        settings,
        error=rate.error if rate else None,
        interval=rate.interval if rate else None,
        flip_rate=len(flipped) / len(given),
        sure_flip_rate=sum(not p.unsure for p in flipped) / len(given),
        sure=fmean(not p.unsure for p in given),
    )


def _verdict(cataloguer: Cataloguer, trials: list[Trial]) -> str:
    labeller = cataloguer.labeller
    worst = max(trials, key=lambda trial: trial.flip_rate)
    if not worst.flip_rate:
        return f"No change alters any label of {labeller.spec.name}."
    lines = [
        f"{labeller.spec.name} changes most for images {worst.name}: {worst.flip_rate:.0%} of its "
        f"labels, and {worst.sure_flip_rate:.0%} change and are still given as sure."
    ]
    weak = {trial.settings["change"] for trial in trials if trial.flip_rate >= NOTABLE}
    if "shift" in weak and labeller.task.domain.isolated and not cataloguer.surveyor.is_rough:
        lines.append("It needs positions on the source. For others, give `--positions rough`.")
    if weak & {"noise", "resolution"}:
        lines.append("For images with other noise or resolution, label some of those too.")
    return "\n".join(lines)
