"""Which networks an ensemble is made of, and how long each learns.

Networks on rings and on a zoom err on different images, so an ensemble has both. Pseudo-labels are
not used, since on MiraBest they add nothing to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from morelli.classify.tuning.cards import Design
from morelli.classify.tuning.loop import Schedule

BATCH = 32
LEAST_EPOCH = 256  # images
# Up to so many, pre-training and the exemplars help. On MiraBest they do at 145, and not at 583.
FEW_LABELS = 400
# Nominal seconds for a transformer's view of 224 px, on a GPU and on the CPU.
GPU_COST, TRANSFORMER_COST = 2e-3, 1.5


@dataclass(frozen=True)
class Recipe:
    """One network's design, and how long it learns."""

    design: Design
    epochs: int
    images: tuple[int, int]  # the fewest and the most to learn from, counting repeats
    rate: float
    decay: float = 0.05
    cost: float = 1e-3  # nominal seconds to learn from one view, as `work.py` counts them
    # What takes its place once its body has been pre-trained on the images without their labels.
    after_pretraining: "Recipe | None" = None

    def schedule(self, labels: int) -> Schedule:
        images = min(max(self.epochs * labels, self.images[0]), self.images[1])
        epochs = max(3, round(images / max(labels, LEAST_EPOCH)))
        return Schedule(epochs, BATCH, self.rate, self.decay, least_epoch=LEAST_EPOCH)


_RINGS = Design("rings", (24, 24), "rings")
QUICK = Recipe(design=_RINGS, epochs=25, images=(4_000, 60_000), rate=4e-3, decay=0.1)
RINGS = Recipe(
    design=_RINGS,
    epochs=110,
    images=(10_000, 300_000),
    rate=4e-3,
    decay=0.1,
    after_pretraining=Recipe(_RINGS, epochs=80, images=(5_000, 300_000), rate=1.5e-3, decay=0.1),
)
RESNET_RINGS = Recipe(
    Design("rings", (48, 32), "pretrained", (1, 1, 1)), 40, (5_000, 90_000), 2e-3, cost=3e-3
)
RESNET_ZOOM = Recipe(
    Design("zoom", (56, 56), "pretrained", (1, 1, 1)), 35, (4_000, 60_000), 1e-3, cost=5.5e-3
)
PHOTO = Recipe(Design("photo", (128, 128), "pretrained"), 10, (1_000, 30_000), 5e-4, cost=0.06)


def from_scratch(like: Recipe) -> Recipe:
    """The baseline of the radio paper's Table 1: random weights, and the whole image."""
    photo = like.design.view == "photo"
    design = like.design if photo else Design("whole", (64, 64), "scratch")
    return Recipe(replace(design, body="scratch"), 25, (3_000, 30_000), 1e-3)


def recipes_for(
    backbone: Mapping[str, Any], isolated: bool, turns: bool, accelerated: bool
) -> list[Recipe]:
    """The first is trained once for each fold, which gives every label a held-out score.

    Any others are trained on every label, and are then the ones that predict.
    """
    config = backbone["config"]
    if config["model_type"] != "resnet":
        # A transformer forgets at a ResNet's rate, and its new head has to learn much faster.
        side = 224 if config["model_type"] == "dinov2" else config.get("image_size", 224)
        design = Design("photo", (side, side), "pretrained", gain=30)
        cost = GPU_COST if accelerated else TRANSFORMER_COST
        return [replace(PHOTO, design=design, rate=2e-5, cost=cost)]
    if not isolated:
        return [PHOTO]
    if not turns:
        return [replace(RESNET_ZOOM, epochs=20)]
    return [QUICK, RINGS, RESNET_RINGS, RESNET_ZOOM]
