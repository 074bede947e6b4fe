"""A fitted classifier as files that need no collection.

`classifier.json` has the format's number, the options, the domain, the calibrations and what is
known of each labelled image. `examples.safetensors` has their vectors, and their pixels if those
were asked for. A tuned model has a folder of its own.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from PIL.Image import Image
from pydantic import TypeAdapter
from safetensors.numpy import load, save

from morelli.catalogue.cataloguer import Cataloguer
from morelli.catalogue.fitting import wrapped
from morelli.catalogue.labelled_survey import SURVEY
from morelli.catalogue.rehearsal import Rehearsal
from morelli.classify.auto import Choice
from morelli.classify.calibration import Calibration
from morelli.classify.fitting import build_labeller
from morelli.classify.methods.tuned import adapter_folder
from morelli.classify.preparation import TUNED, prepare_task
from morelli.classify.registry import method_named
from morelli.classify.surveys import OBSERVED
from morelli.classify.task import ClassificationTask
from morelli.classify.tuning.cards import FILE, Card
from morelli.classify.tuning.store import TunedModelStore
from morelli.collection import Collection, Item, View
from morelli.collection.privacy import all_but, is_private
from morelli.collection.snapshot import temporary_collection
from morelli.errors import ModelError, UsageError
from morelli.images import WorkingCopy, bare
from morelli.knowledge.vectors import image_encoder_of, image_stamp
from morelli.knowledge.vectors import pack as pack_vectors
from morelli.models.encoders import Matrix
from morelli.options.classifier import ROUGH, ClassifierOptions
from morelli.version import __version__

MANIFEST, EXAMPLES = "classifier.json", "examples.safetensors"
FORMAT = 3  # which may be without the labelled images
GROUP = "group"  # a column of numbers, in place of the user's own
SETTINGS = ("domain", "scaling", "image_encoder")

ModelFiles = dict[str, bytes]  # by their paths in the folder
Fits = dict[str, Cataloguer]  # by the kind of position
_CHOICE: TypeAdapter[Choice | None] = TypeAdapter(Choice | None)
_CALIBRATION = TypeAdapter(Calibration)
_REHEARSALS = TypeAdapter(dict[str, Rehearsal])


@dataclass
class _DeferredEncoder:
    """The general encoder, where only the baselines need it: it is not fetched until they do."""

    stamp: str
    collection: Collection
    options: ClassifierOptions

    def encode(self, images: Sequence[Image]) -> Matrix:
        encoder = image_encoder_of(self.collection, self.options.encoder, self.options.exact)
        return encoder.encode(images)


def pack(fits: Fits, options: ClassifierOptions, about: Mapping[str, Any]) -> ModelFiles:
    """Of the labelled items it takes ids, labels and vectors, and `with_images` their pixels."""
    first = next(iter(fits.values()))
    task, collection = first.labeller.task, first.labeller.task.collection
    members = task.known.members if task.known else []
    if (why := need_of_images(fits, options)) and not options.with_images:
        raise UsageError(
            f"{why}, so they would go with it. Allow that with --with-images, or in Python with "
            "`with_images=True`. `probe` and `vote` need none."
        )
    if {member.label for member in members} - collection.items.classes().keys():
        raise UsageError("A class has been withdrawn or renamed since `fit`. Fit it again.")
    has_images = options.with_images and task.has_images
    copies = [bare(collection.items.copy(m.copy)) for m in members] if has_images else []
    tensors: dict[str, Any] = {
        f"image.{n}": np.frombuffer(copy.data, np.uint8) for n, copy in enumerate(copies)
    }
    spaces = {}
    if task.known:
        tensors |= {"vectors": task.known.vectors, "groups": task.known.groups}
        tensors |= {"shares": task.known.shares} if task.known.are_soft else {}
    for positions, cataloguer in fits.items():
        labeller, grouper = cataloguer.labeller, cataloguer.surveyor.grouper
        tensors |= {"grouping": np.frombuffer(grouper.weights, np.uint8)} if grouper else {}
        if labeller.fitted.space and labeller.space:
            spaces[positions] = image_stamp(collection, labeller.fitted.space)
            tensors[f"vectors.{positions}"] = labeller.space.vectors
    observed = {
        "survey": SURVEY.dump_python(first.surveyor.survey, mode="json"),
        "has images": has_images,
    }
    kinds = [copy.format for copy in copies] or [""] * len(members)
    manifest = {
        "format": FORMAT,
        "morelli": __version__,
        **about,
        "settings": _settings(collection) | {OBSERVED: json.dumps(observed)},
        "task classes": task.classes,
        "encoder": task.known and task.encoder.stamp,
        "spaces": spaces,
        "examples": [
            [name, member.label, kind, member.copy]
            for name, member, kind in zip(_names(task), members, kinds, strict=True)
        ],
        "fits": {
            positions: {
                "method": one.labeller.spec.name,
                "choice": _CHOICE.dump_python(one.labeller.choice, mode="json"),
                "calibration": _CALIBRATION.dump_python(one.labeller.calibration),
                "rehearsals": _REHEARSALS.dump_python(one.rehearsals),
            }
            for positions, one in fits.items()
        },
    }
    files = {MANIFEST: json.dumps(manifest).encode(), EXAMPLES: save(tensors)}
    for method, folder in _tuned_folders(fits, options).items():
        own = (file for file in folder.iterdir() if file.is_file())
        files |= {f"{method}/{file.name}": file.read_bytes() for file in own}
    if task.diagram_file:
        files[f"diagram{task.diagram_file.suffix}"] = task.diagram_file.read_bytes()
    return files


def need_of_images(fits: Fits, options: ClassifierOptions) -> str | None:
    """Why the model cannot do without the labelled images, if it cannot."""
    for labeller in (one.labeller for one in fits.values()):
        needs, task = labeller.spec.needs_images, labeller.task
        if task.known and (needs(task) if callable(needs) else needs):
            return f"The method {labeller.spec.name} looks at the labelled images"
    for method, folder in _tuned_folders(fits, options).items():
        members = Card.read(folder).members if (folder / FILE).is_file() else []
        if any(member.design.exemplars for member in members):
            return f"The tuned {method} keeps small copies of the labelled images to compare with"
    return None


def _tuned_folders(fits: Fits, options: ClassifierOptions) -> dict[str, Path]:
    """By method."""
    labellers = [one.labeller for one in fits.values()]
    collection = labellers[0].task.collection
    tuned = {one.spec.name: one.model for one in labellers if one.spec.is_tuned}
    tuned |= {"encoder": None} if options.encoder == TUNED else {}
    folders = {
        method: adapter_folder(model) if model else TunedModelStore(collection, method).find()
        for method, model in tuned.items()
    }
    return {method: folder for method, folder in folders.items() if folder}


def _names(task: ClassificationTask) -> list[str]:
    """By which predictions cite the examples: their ids, less any folder."""
    ids = [member.id for member in task.known.members] if task.known else []
    items = task.collection.items.among(ids)
    names: dict[str, None] = {}
    for number, name in enumerate(ids, start=1):
        item = items.get(name)
        is_path = PurePath(name).is_absolute() or (item and item.views[0].path == name)
        own = PurePath(name).name if is_path else name
        names[f"example {number}" if own in names or not item else own] = None
    return list(names)


def _settings(collection: Collection) -> dict[str, str]:
    """How sources are read goes along. If any column is private, only the public are named."""
    settings = {key: value for key in SETTINGS if (value := collection.setting(key))}
    kept = json.loads(collection.setting("reading") or "{}")
    reading = {key: kept[key] for key in ("hdu", "plane", "size") if key in kept}
    private, tables = tuple(collection.items.private_columns()), collection.tables.in_use()
    if private and not collection.is_temporary:  # a loaded model's is such a rule already
        apart = {name for item in collection.items for name in item.private}
        public = (n for t in tables for n in t.header if not (n in apart or is_private(n, private)))
        private = (all_but(public, coordinates=not collection.hides_positions()),)
    reading["private"] = private
    grouping = {"group": GROUP} if collection.setting("group") else {}
    return settings | {"reading": json.dumps(reading)} | grouping


def manifest_of(files: ModelFiles) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(files[MANIFEST])
    if manifest["format"] > FORMAT:
        raise ModelError("This model was exported by a newer Morelli. Upgrade to use it.")
    return manifest


def _put_examples(
    collection: Collection, examples: list[list[Any]], tensors: Mapping[str, Any]
) -> list[str]:
    """Gives their digests. Before format 3, every image came whole, and so told its own."""
    digests = []
    for n, (name, label, kind, *told) in enumerate(examples):
        copy = WorkingCopy(kind, tensors[f"image.{n}"].tobytes(), *told) if kind else None
        digest = copy.digest if copy else told[0]
        collection.copies.put_trimmed(digest, copy)
        views = (View("image", f"example {n}", "", digest),)
        collection.items.put(
            Item(name, label, metadata={GROUP: str(tensors["groups"][n])}, views=views), []
        )
        digests.append(digest)
    return digests


def unpack(files: ModelFiles, options: ClassifierOptions) -> Fits:
    """The labellers, on a collection of their own that goes when they do."""
    manifest, tensors = manifest_of(files), load(files[EXAMPLES])
    collection = temporary_collection()
    for name, data in files.items():
        if name not in (MANIFEST, EXAMPLES):
            file = collection.path / ("tuned" if "/" in name else "") / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
    options = replace(options, diagram=next(collection.path.glob("diagram*"), None), group=None)
    encoder = _DeferredEncoder(manifest["encoder"] or "", collection, options)
    with collection.database.transaction():
        digests = _put_examples(collection, manifest["examples"], tensors)
        for key, value in manifest["settings"].items():
            collection.set(key, value)
        stamps = {f"vectors.{name}": stamp for name, stamp in manifest.get("spaces", {}).items()}
        stamps |= {"vectors": image_stamp(collection, encoder)} if digests else {}
        for name, stamp in stamps.items():
            collection.vectors.put("image", stamp, pack_vectors(digests, tensors[name]))
    specs = {positions: method_named(fit["method"]) for positions, fit in manifest["fits"].items()}
    if all(spec.is_tuned and not spec.uses_vlm for spec in specs.values()) and not options.encoder:
        task = ClassificationTask.of(collection, encoder=encoder, groups=tensors["groups"])
    else:
        task = prepare_task(collection, options, tensors.get("groups"), tensors.get("shares"))
    task.classes = manifest["task classes"]
    fits: Fits = {}
    for positions, fit in manifest["fits"].items():
        own = replace(options, positions=positions)
        labeller = build_labeller(specs[positions], task, own)
        labeller.calibration = _CALIBRATION.validate_python(fit["calibration"])
        labeller.choice = _CHOICE.validate_python(fit["choice"])
        grouper = None
        if positions == ROUGH and "grouping" in tensors:
            from morelli.catalogue.grouping import Grouper

            grouper = Grouper(tensors["grouping"].tobytes())
        rehearsals = _REHEARSALS.validate_python(fit.get("rehearsals", {}))
        fits[positions] = wrapped(labeller, own, grouper, rehearsals)
    return fits
