"""Where a collection keeps its tuned models. A good one is never replaced by a failed one."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from morelli.classify.examples import are_enough, labelled
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.tuning.cards import Card, check_tuned
from morelli.collection import Collection
from morelli.errors import Advice, InputError, ModelError
from morelli.hashing import digest
from morelli.images import render
from morelli.images.duplicates import pixel_digest

log = logging.getLogger(__name__)

PLOT = "loss.png"


class TunedModelStore:
    """The folder of one method's tuned model, with its drafts and checkpoints."""

    def __init__(self, collection: Collection, method: str) -> None:
        self._collection, self._method = collection, method
        self.place = collection.path / "tuned" / method
        self.rejected = self.place.with_suffix(".rejected")
        self.checkpoints = collection.cache / "checkpoints" / method
        self._former = self.place.with_suffix(".former")

    def find(self) -> Path | None:
        """A process that died between the two moves of `keep` has left only the former model."""
        return next((folder for folder in (self.place, self._former) if folder.is_dir()), None)

    def folder(self) -> Path:
        folder = self.find()
        if not folder:
            path = self._collection.path
            raise InputError(
                f"{path} has no tuned {self._method} yet.",
                Advice(f"Run `morelli tune {path} --method {self._method}`.", "tune"),
            )
        return folder

    def card(self) -> Card | None:
        try:
            folder = self.find()
            return check_tuned(folder) if folder else None
        except ModelError as error:
            log.warning("%s", error)
            return None

    def check_labels(self) -> None:
        """Refuse a model that learned a label which has since been changed or withdrawn."""
        collection = self._collection
        if not collection.is_temporary and not _has_its_labels(
            Card.read(self.folder()), collection
        ):
            raise ModelError(
                f"Labels that the {self._method} learned have since been changed or withdrawn.",
                Advice(
                    f"Run `morelli tune {collection.path} --method {self._method}` again.", "tune"
                ),
            )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        self.place.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".draft-", dir=self.place.parent) as parent:
            folder = Path(parent) / self._method
            folder.mkdir()
            yield folder

    def objection(self, card: Card, labels: LabelledImages) -> str | None:
        """Why the present model should stay, if it should."""
        present = self.card()
        if not present or not labels.beats_guessing(present.rate):
            return None
        if not labels.beats_guessing(card.rate):
            return "it does no better than always naming the commonest class"
        if present.labels == card.labels and card.rate.error > present.rate.interval[1]:
            return f"the present one errs on only {present.rate.error:.1%} of the same labels"
        return None

    def keep(self, draft: Path, card: Card, *, rejected: bool = False) -> Path:
        from morelli.classify.tuning.plots import plot_losses

        card.write(draft)
        plot_losses(card.runs, draft / PLOT)
        with FileLock(self.place.parent / ".lock"):
            shutil.rmtree(self.rejected, ignore_errors=True)
            if rejected:
                return draft.rename(self.rejected)
            if self.place.exists():
                shutil.rmtree(self._former, ignore_errors=True)
                self.place.rename(self._former)
            draft.rename(self.place)
            for folder in (self._former, self.checkpoints):
                shutil.rmtree(folder, ignore_errors=True)
        return self.place


def _has_its_labels(card: Card, collection: Collection) -> bool:
    members = labelled(collection)
    labels = LabelledImages.of(collection) if are_enough(members) else None
    if labels is None or labels.digest == card.labels:
        return labels is not None
    keys = [pixel_digest(render(collection.items.copy(m.copy), card.scaling)) for m in members]
    if card.taught:
        return set(card.taught) <= {digest(k, m.label) for k, m in zip(keys, members, strict=True)}
    # An earlier card has only the digest of all its labels together.
    rows = [row for row, key in enumerate(keys) if key in card.folds]
    return bool(rows) and labels.subset(rows).digest_with() == card.labels
