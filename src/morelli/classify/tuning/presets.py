"""The LoRA recipes, and the modules that they adapt."""

import re
from dataclasses import dataclass, replace
from typing import Any

from morelli.classify.tuning.loop import Schedule

_ATTENTION = r"(attn|attention)\.(q_proj|k_proj|v_proj|o_proj|out_proj|qkv|proj)$"
_FEED_FORWARD = r"\.mlp\."
_BRIDGE = r"\.(merger|connector|multi_modal_projector)\."


@dataclass(frozen=True)
class Preset:
    """An adapter's form, and how it is trained."""

    rank: int
    alpha: int
    dropout: float
    schedule: Schedule
    vision: bool  # whether the vision tower and its bridge to the language model learn too
    layout: str
    # Whether to show the domain's views: an isolated object close up, in each pose it may take.
    views: bool
    image_size: int | None = None  # where neither the user nor the domain gives one
    tower: Schedule | None = None  # of a first stage, in which a teacher trains the vision tower


PRESETS = {
    # The radio paper gives no learning rate or batch size.
    "paper": Preset(
        rank=16,
        alpha=64,
        dropout=0.3,
        schedule=Schedule(epochs=100, batch=8, rate=1e-4, stop="validation"),
        vision=True,
        layout="image-first",
        views=False,
    ),
    # With the tower frozen, each picture passes through it once. With the image last, a batch
    # shares every word before it.
    "cpu": Preset(
        rank=16,
        alpha=32,
        dropout=0.0,
        schedule=Schedule(epochs=8, batch=16, rate=5e-4, stop="validation", least_epoch=128),
        vision=False,
        layout="image-last",
        views=True,
        image_size=256,
    ),
}
# Rank, alpha and dropout. The preset's own values are tried first.
GRID = ((16, 64, 0.3), (16, 64, 0.1), (16, 32, 0.1), (8, 16, 0.1), (32, 64, 0.3))


def for_level_views(preset: Preset, **schedule: Any) -> Preset:
    """A frozen tower loses such a source's form, so it learns first, on a view small enough."""
    return replace(
        preset,
        vision=True,
        image_size=64,
        tower=replace(Schedule(epochs=14, batch=16, rate=4e-4, least_epoch=128), **schedule),
        schedule=replace(preset.schedule, epochs=3),
    )


def adapted_modules(model: Any, preset: Preset) -> list[str]:
    """The attention projections; with `vision` also the tower's, and the bridge between the two.

    A tower that has a stage of its own is adapted in its feed-forward layers too.
    """
    import torch

    language = set(model.get_decoder().modules())
    seeing = [_ATTENTION, _BRIDGE, *([_FEED_FORWARD] if preset.tower else [])]
    return [
        name
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear)
        and (preset.vision or module in language)
        and re.search(_ATTENTION if module in language else "|".join(seeing), name)
    ]
