"""What a tuned model's folder says about itself, in `morelli.json`."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open

from morelli.domains import Scaling
from morelli.errors import Advice, ModelError, first_line
from morelli.hashing import file_sha256
from morelli.stats.performance import ErrorRate

FILE = "morelli.json"
FORMAT = 2  # which adds the finder, exemplars and the level view
SIDES = (32, 256)  # px, within which an isolated object keeps its own resolution
WEIGHTS = "model.safetensors"
ADAPTER = ("adapter_model.safetensors", "adapter_config.json")
ANEW = Advice("`morelli restore` puts a backup back, or `morelli tune` makes it anew.", "tune")


@dataclass(frozen=True)
class Epoch:
    """The losses after one pass over the training images."""

    loss: float
    validation: float | None = None  # the loss on held-out images


@dataclass(frozen=True)
class TrainingRun:
    """The training of one network, or of one adapter in a grid."""

    name: str
    epochs: list[Epoch]
    kept: int  # the epoch whose weights were kept, from 1


@dataclass(frozen=True)
class Framing:
    """How an adapter is asked about an image, in training and ever after."""

    rules: str
    question: str
    layout: str
    image_size: int | None
    close_up: bool
    level: bool = False  # whether the close-up is the level view


@dataclass(frozen=True)
class Design:
    """A network's form."""

    view: Literal["rings", "zoom", "whole", "photo", "level"]
    shape: tuple[int, int]  # of the view
    body: Literal["rings", "pretrained", "scratch", "exemplars"]
    depths: tuple[int, ...] = ()  # a ResNet's blocks in each stage, where it is cut short
    gain: float = 1  # on the head, which then learns so much faster than the body
    exemplars: int = 0  # labelled images that are kept to compare with, in place of a network

    def __str__(self) -> str:
        return f"{'small' if self.body == 'rings' else self.body} network on the {self.view} view"


@dataclass(frozen=True)
class Member:
    """One network of an ensemble."""

    design: Design
    fold: int | None  # the one that it never saw; None if it learned from every label


@dataclass(frozen=True)
class Card:
    """All that a tuned model needs beside its weights. Its fields are a stored format."""

    method: Literal["encoder", "finder", "lora"]
    base: str
    classes: list[str]
    labels: str  # digest of the labelled images, which tells when they have changed
    seed: int
    scaling: Scaling
    symmetries: tuple[str, ...]
    trainable: int
    runs: list[TrainingRun]
    rate: ErrorRate  # on held-out labels
    # By the digest of an image's pixels: its fold, and its log-scores while it was held out.
    folds: dict[str, int]
    held_out: dict[str, list[float]]
    settings: dict[str, Any] = field(default_factory=dict)
    framing: Framing | None = None
    members: list[Member] = field(default_factory=list)
    taught: list[str] = field(default_factory=list)  # the digest of each image with its label
    format: int = FORMAT
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of the weights, by name

    @property
    def has_finals(self) -> bool:
        return any(member.fold is None for member in self.members)

    def write(self, folder: Path) -> None:
        """After the weights, whose digests it records."""
        names = [name for name in (WEIGHTS, *ADAPTER) if (folder / name).is_file()]
        card = replace(self, files={name: file_sha256(folder / name) for name in names})
        (folder / FILE).write_bytes(TypeAdapter(Card).dump_json(card, indent=1))

    @staticmethod
    def read(folder: Path) -> "Card":
        try:
            stored = json.loads((folder / FILE).read_bytes())
            if isinstance(stored, dict) and stored.get("format") not in (None, 1, FORMAT):
                raise ModelError(f"{folder} was tuned by a newer Morelli. Upgrade to use it.")
            return TypeAdapter(Card).validate_python(stored)
        except (OSError, ValueError, ValidationError) as error:
            raise ModelError(
                f"Cannot read {folder / FILE} ({first_line(error)}), which says how the model was "
                "tuned.",
                ANEW,
            ) from error


def check_tuned(folder: Path) -> Card:
    """The card of a model whose files are whole. Without digests, only their form is checked."""
    card = Card.read(folder)
    for name in ADAPTER if card.method == "lora" else (WEIGHTS,):
        file = folder / name
        if not file.is_file():
            raise ModelError(f"{file} is missing.", ANEW)
        try:
            if name in card.files and file_sha256(file) != card.files[name]:
                raise ModelError(f"{file} is damaged: it has changed since it was tuned.", ANEW)
            if file.suffix == ".safetensors":
                with safe_open(file, "numpy"):
                    pass
        except (OSError, SafetensorError) as error:
            raise ModelError(f"{file} is damaged ({first_line(error)}).", ANEW) from error
    return card
