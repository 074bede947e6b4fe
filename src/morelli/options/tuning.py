"""The arguments of `tune`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morelli.options import GROUP, IMAGE_SIZE, OptionSet, option

STOPS = ("validation", "first-minimum", "last")


def _only_for(*methods: str, about: str, default: Any = None) -> Any:
    return option(default, f"For {' and '.join(methods)}. {about}", methods=methods)


@dataclass(frozen=True, kw_only=True)
class TuneOptions(OptionSet):
    """None leaves an option to the method. docs/tuning.md describes the methods."""

    model: str | Path | None = option(
        None, "The pretrained model to start from: a Hugging Face id or folder."
    )
    seed: int = option(0, "For the split and the training.")
    group: str | None = option(None, GROUP)
    epochs: int | None = option(None, "The most passes over the labels.")
    rate: float | None = option(None, "The peak learning rate.")
    batch: int | None = option(None, "Images a step, on each device.")
    force: bool = option(False, "Replace even a better model.")
    ensemble: int | None = _only_for("encoder", about="Networks to train on every label.")
    time_budget: float | None = _only_for(
        "encoder",
        "finder",
        about="As much training as the reference laptop does in so many minutes.",
    )
    preset: str | None = _only_for("lora", about="`cpu`, the default, or `paper`, for a GPU.")
    rank: int | None = _only_for("lora", about="Of the adapter's matrices.")
    alpha: int | None = _only_for("lora", about="The adapter is scaled by this over the rank.")
    dropout: float | None = _only_for("lora", about="A share of the adapter's inputs.")
    stop: str | None = _only_for(
        "lora", about="The epoch to keep: `validation`, which is usual, `first-minimum` or `last`."
    )
    grid: bool = _only_for("lora", about="Try several ranks, alphas and dropouts.", default=False)
    prompt: int | None = _only_for("lora", about="Which of the domain's wordings, from 0.")
    layout: str | None = _only_for("lora", about="`image-first` or `image-last`.")
    image_size: int | None = _only_for("lora", about=IMAGE_SIZE)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named options that have a value."""
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}
