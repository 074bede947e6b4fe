"""A fitted classifier as files that need no collection. docs/catalogues.md gives the format."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL.Image import Image
from pydantic import TypeAdapter
from safetensors.numpy import load, save

from morelli.classify.auto import Choice
from morelli.classify.calibration import Calibration
from morelli.classify.fitting import build_labeller, task_options
from morelli.classify.labeller import Labeller
from morelli.classify.methods.tuned import adapter_folder
from morelli.classify.options import ClassifierOptions
from morelli.classify.preparation import TUNED, prepare_task
from morelli.classify.registry import METHODS
from morelli.classify.task import ClassificationTask
from morelli.classify.tuning.store import TunedModelStore
from morelli.collection import Collection, Item, View
from morelli.collection.snapshot import temporary_collection
from morelli.errors import ModelError
from morelli.images import WorkingCopy
from morelli.knowledge.vectors import image_encoder_of, image_stamp
from morelli.knowledge.vectors import pack as pack_vectors
from morelli.models.encoders import Matrix
from morelli.version import __version__

MANIFEST, EXAMPLES = "classifier.json", "examples.safetensors"
FORMAT = 2
GROUP = "group"  # a column of numbers, in place of the user's own
SETTINGS = ("domain", "scaling", "declared", "image_encoder")

ModelFiles = dict[str, bytes]  # by their paths in the folder
Fits = dict[str, tuple[Labeller, Choice | None]]  # by the kind of position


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
    """Of the labelled items it takes ids, labels and images, and no other field."""
    task = next(iter(fits.values()))[0].task
    collection, members = task.collection, task.known.members if task.known else []
    copies = [collection.items.copy(member.copy) for member in members]
    tensors: dict[str, Any] = {
        f"image.{n}": np.frombuffer(copy.data, np.uint8) for n, copy in enumerate(copies)
    }
    if task.known:
        tensors |= {"vectors": task.known.vectors, "groups": task.known.groups}
    manifest = {
        "format": FORMAT,
        "morelli": __version__,
        **about,
        "settings": _settings(collection),
        "task classes": task.classes,
        "encoder": task.known and task.encoder.stamp,
        "examples": [[m.id, m.label, c.format] for m, c in zip(members, copies, strict=True)],
        "fits": {
            positions: {
                "method": labeller.spec.name,
                "choice": choice and TypeAdapter(Choice).dump_python(choice, mode="json"),
                "calibration": labeller.calibration.to_dict(),
            }
            for positions, (labeller, choice) in fits.items()
        },
    }
    files = {MANIFEST: json.dumps(manifest, indent=1).encode(), EXAMPLES: save(tensors)}
    tuned = {one.spec.name: one.model for one, _ in fits.values() if one.spec.is_tuned}
    for method, model in (tuned | ({"encoder": None} if options.encoder == TUNED else {})).items():
        folder = adapter_folder(model) if model else TunedModelStore(collection, method).find()
        own = (file for file in folder.iterdir() if file.is_file()) if folder else ()
        files |= {f"{method}/{file.name}": file.read_bytes() for file in own}
    if task.diagram_file:
        files[f"diagram{task.diagram_file.suffix}"] = task.diagram_file.read_bytes()
    return files


def _settings(collection: Collection) -> dict[str, str]:
    """How sources are read goes along, with the names of private columns, but no table's path."""
    settings = {key: value for key in SETTINGS if (value := collection.setting(key))}
    reading = json.loads(collection.setting("reading") or "{}") | {"layouts": []}
    grouping = {"group": GROUP} if collection.setting("group") else {}
    return settings | {"reading": json.dumps(reading)} | grouping


def manifest_of(files: ModelFiles) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(files[MANIFEST])
    if manifest["format"] > FORMAT:
        raise ModelError("This model was exported by a newer Morelli. Upgrade to use it.")
    return manifest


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
        for key, value in manifest["settings"].items():
            collection.set(key, value)
        digests = []
        for n, (name, label, kind) in enumerate(manifest["examples"]):
            copy = WorkingCopy(kind, tensors[f"image.{n}"].tobytes())
            views = (View("image", name, "", copy.digest),)
            item = Item(name, label, metadata={GROUP: str(tensors["groups"][n])}, views=views)
            collection.items.put(item, [], [copy])
            digests.append(copy.digest)
        if digests:
            vectors = pack_vectors(digests, tensors["vectors"])
            collection.vectors.put("image", image_stamp(collection, encoder), vectors)
    specs = {positions: METHODS[fit["method"]] for positions, fit in manifest["fits"].items()}
    if all(spec.is_tuned and not spec.uses_vlm for spec in specs.values()) and not options.encoder:
        task = ClassificationTask.of(collection, encoder=encoder, groups=tensors["groups"])
    else:
        task = prepare_task(collection, task_options(options), tensors.get("groups"))
    task.classes = manifest["task classes"]
    fits: Fits = {}
    for positions, fit in manifest["fits"].items():
        labeller = build_labeller(specs[positions], task, replace(options, positions=positions))
        labeller.calibration = Calibration.from_dict(fit["calibration"])
        choice = TypeAdapter(Choice).validate_python(fit["choice"]) if fit["choice"] else None
        fits[positions] = labeller, choice
    return fits
