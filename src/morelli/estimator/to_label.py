"""The sources that a batch names for labelling, written so that `add` takes them as they are."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from morelli.catalogue.prediction import Prediction
from morelli.catalogue.scene import Scene
from morelli.collection import Collection
from morelli.errors import InputError
from morelli.files import write_atomically
from morelli.hashing import digest
from morelli.images import WorkingCopy
from morelli.ingest.declarations import Conditions, sky_of_copy
from morelli.sheets import write_table

TABLE = "labels.csv"


def write_to_label(
    folder: Path,
    sources: Sequence[tuple[Prediction, WorkingCopy]],
    *,
    collection: Collection,
    declared: Conditions,
) -> str:
    """Each has its likeliest host in the middle. Gives the sentence that says what to do next.

    A table that is there may hold a person's labels, and is never written again.
    """
    collection.protect(folder)
    names = [_file_name(prediction, copy) for prediction, copy in sources]
    if (folder / TABLE).exists() and not all((folder / name).exists() for name in names):
        folder = folder.with_name(f"{folder.name}-{digest(names)[:6]}")
    if not (folder / TABLE).exists():
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write {folder} ({error.strerror}).") from error
        rows = []
        for name, (prediction, copy) in zip(names, sources, strict=True):
            scene = Scene.of(copy, collection.domain.fits)
            centre = scene.middle if prediction.centre is None else np.array(prediction.centre)
            write_atomically(folder / name, scene.centred_on(centre).data)
            rows.append({"id": prediction.id, "image": name, "label": ""})
        write_table(folder / TABLE, dict.fromkeys(("id", "image", "label"), str), rows)
    target = "COLLECTION" if collection.is_temporary else str(collection.path)
    command = ["morelli", "add", target, str(folder / TABLE)]
    command += _flags([copy for _, copy in sources], declared)
    return (
        f"For an error of their own, fill in `label` for the {len(sources)} sources in "
        f"{folder / TABLE}, run `{shlex.join(command)}`, and classify again."
    )


def _file_name(prediction: Prediction, copy: WorkingCopy) -> str:
    suffix = "fits" if copy.format == "fits" else "png" if copy.data[1:4] == b"PNG" else "jpg"
    return f"{digest(prediction.id, copy.digest)[:10]}.{suffix}"


def _flags(copies: Sequence[WorkingCopy], declared: Conditions) -> Iterable[str]:
    """For what was declared of them, and for a beam that nothing gives."""
    given = {name: f"{value:g}" for name, value in {**copies[0].declared, **declared}.items()}
    if any("beam" not in sky_of_copy(copy).scales for copy in copies):
        given.setdefault("beam", "ARCSEC")
    for name, value in given.items():
        yield from (f"--{name.replace(' ', '-')}", value)
