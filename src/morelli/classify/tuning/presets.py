"""The LoRA recipes, and the modules that they adapt."""

import re
from dataclasses import dataclass
from typing import Any

from morelli.classify.tuning.loop import Schedule

_ATTENTION = r"(attn|attention)\.(q_proj|k_proj|v_proj|o_proj|out_proj|qkv|proj)$"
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


CPU_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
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


def adapted_modules(model: Any, vision: bool) -> list[str]:
    """The attention projections; with `vision` also the tower's, and the bridge between the two."""
    import torch

    language = set(model.get_decoder().modules())
    return [
        name
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear)
        and (vision or module in language)
        and (re.search(_ATTENTION, name) or re.search(_BRIDGE, name))
    ]
