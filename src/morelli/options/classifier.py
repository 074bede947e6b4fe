"""The arguments of `Classifier`, which pass down to every method as one value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from morelli.options import EXACT, GROUP, IMAGE_SIZE, MODEL, OptionSet, option

if TYPE_CHECKING:
    from morelli.models import Model

AUTO = "auto"
HOST, ROUGH = POSITIONS = ("host", "rough")


@dataclass(eq=False, repr=False)
class ClassifierOptions(OptionSet):
    """docs/classifying.md describes the methods."""

    method: str = option(
        AUTO,
        "`auto`, `encoder`, `finder`, `lora`, `stable`, `features`, `vote`, `probe`, `text`, "
        "`diagram`, `fixed`, `knn`, `balanced`, or one that another package adds.",
    )
    _: KW_ONLY
    k: int | None = option(None, "Neighbours to vote, or to show the VLM.")
    encoder: str | None = option(None, "An image encoder in place of the collection's, or `tuned`.")
    model: Model | str | None = option(None, f"{MODEL} For `lora`, the adapter.")
    prompt: int | None = option(None, "Which of the domain's wordings, from 0.")
    reasoning: bool | None = option(None, "Chain of thought. Else as the wording has it.")
    layout: str | None = option(None, "`image-first`, which is usual, or `image-last`.")
    order: str = option("nearest-first", "Of the examples: `nearest-first` or `nearest-last`.")
    temperature: float = option(0, "Above 0, labels are sampled.")
    seed: int = option(0, "For sampling, and for what `auto` trains.")
    labels: str | None = option(
        None, "`score`, `read` or `last-mention`. Else they are read only after a chain of thought."
    )
    diagram: str | Path | None = option(None, "An image to show as the diagram.")
    image_size: int | None = option(None, IMAGE_SIZE)
    calibrate: bool | None = option(
        None, "On held-out labels. Else all methods do but the five strategies."
    )
    level: float = option(0.9, "How often the candidates are to hold the truth.")
    held_out: int | None = option(None, "Labelled images to calibrate on.")
    proportions: Mapping[str, float] | None = option(
        None, "The share of each class that is expected among the new images."
    )
    domain: str | Path | None = option(None, "Where `fit` is given images, and no collection.")
    exact: bool = option(False, EXACT)
    time_budget: float = option(
        10, "How much `auto` may train, in minutes of the reference laptop."
    )
    group: str | None = option(None, GROUP)
    positions: str | None = option(
        None,
        "`host`, or `rough` if a source has to be found near its position. Else a mosaic's are "
        "rough, and files are tested.",
    )
    with_images: bool = option(
        False, "Put the labelled images in an export or a pickle. Some methods need them."
    )
