"""One network of an ensemble: from an image's bytes, through its views, to the classes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor, nn

from morelli.classify.tuning import backbones
from morelli.classify.tuning.cards import WEIGHTS, Design, check_tuned
from morelli.classify.tuning.views import Viewer
from morelli.errors import Advice, ModelError, first_line
from morelli.hashing import digest
from morelli.models.encoders import Matrix
from morelli.models.hardware import image_layout
from morelli.models.hub import Checkpoint
from morelli.models.placement import ModelPlacement

BATCH = 64  # at prediction
N = TypeVar("N", bound=nn.Module)


class Network(nn.Module):
    """`backbone` is what `backbones.describe` gave. Without `base`, the weights are random."""

    centre: Tensor

    def __init__(
        self,
        design: Design,
        backbone: Mapping[str, Any],
        classes: int,
        symmetries: Sequence[str],
        base: Checkpoint | None = None,
    ) -> None:
        super().__init__()
        self.viewer = Viewer(design.view, design.shape, symmetries)
        self.body = Rings() if design.body == "rings" else Tower(design, backbone, base)
        self.head = nn.Linear(self.body.width, classes)
        self.dropout = nn.Dropout(0.2 if design.body == "rings" else 0)
        self._gain = design.gain
        if design.gain > 1:
            nn.init.zeros_(self.head.weight)
            nn.init.zeros_(self.head.bias)
        self.register_buffer("centre", torch.zeros(self.body.width))  # of the labels' features
        self.to(memory_format=image_layout())  # type: ignore[call-overload]

    def forward(self, pixels: Tensor, reach: Tensor, pose: int | None) -> Tensor:
        return self.logits(self.body(self.viewer.view(pixels, reach, pose).to(self.centre.device)))

    def logits(self, features: Tensor) -> Tensor:
        return torch.as_tensor(self._gain * self.head(self.dropout(features)))

    @torch.no_grad()
    def features(self, pixels: Tensor, poses: int | None = None) -> Tensor:
        """The mean over the poses. The head is linear, so its logits are the poses' mean too."""
        count, rows = min(poses or self.viewer.poses, self.viewer.poses), []
        for batch in pixels.split(BATCH):
            reach = self.viewer.reach(batch)
            views = (self.viewer.view(batch, reach, pose) for pose in range(count))
            rows.append(torch.stack([self.body(v.to(self.centre.device)) for v in views]).mean(0))
        return torch.cat(rows)

    @torch.no_grad()
    def scores(self, pixels: Tensor, poses: int | None = None) -> Tensor:
        """(images, classes) of log-probabilities."""
        return self.logits(self.features(pixels, poses)).float().log_softmax(1).cpu()


def as_unit_vectors(features: Tensor) -> Matrix:
    """With a constant as one more feature, so that their strength is not lost in the scaling.

    Strength is much of what tells a network's own kind of image from a stranger.
    """
    constant = features.new_full((len(features), 1), features.shape[1] ** 0.5)
    return nn.functional.normalize(torch.cat([features, constant], 1).float()).cpu().numpy()


class Tower(nn.Module):
    """A backbone that turns a view into features."""

    mean: Tensor
    std: Tensor

    def __init__(
        self, design: Design, backbone: Mapping[str, Any], base: Checkpoint | None
    ) -> None:
        super().__init__()
        config = dict(backbone["config"])
        if design.depths:
            stages = len(design.depths)
            config |= {"depths": design.depths, "hidden_sizes": config["hidden_sizes"][:stages]}
        self.model = backbones.build(config, base if design.body == "pretrained" else None)
        self.width: int = config.get("hidden_size") or config["hidden_sizes"][-1]
        photo = design.view == "photo"  # other views come standardised
        for name, neutral in (("mean", 0.0), ("std", 1.0)):
            values = torch.tensor(backbone[name] if photo else [neutral] * 3).view(3, 1, 1)
            self.register_buffer(name, values, persistent=False)

    def forward(self, views: Tensor) -> Tensor:
        output = self.model(pixel_values=(views - self.mean) / self.std)
        return torch.as_tensor(output.pooler_output.flatten(1))


class Rings(nn.Module):
    """A small network for the view in rings, on which a turn is a shift along the rows.

    It reads shapes with the rows joined end to end, pools around each ring, and then reads how
    the shapes follow one another outwards.
    """

    width = 192

    def __init__(self) -> None:
        super().__init__()
        layers = ((3, 16, 1), (16, 32, 2), (32, 32, 1), (32, 64, 2))
        self.around = nn.ModuleList(_layer(a, b, (3, 3), stride) for a, b, stride in layers)
        self.outwards = nn.Sequential(_layer(128, 96, (3, 1), 1), _layer(96, 96, (3, 1), 1))

    def forward(self, x: Tensor) -> Tensor:  # (images, 3, rings, angles)
        for layer in self.around:
            x = layer(torch.cat([x[..., -1:], x, x[..., :1]], -1))
        x = self.outwards(_pooled(x)[..., None])[..., 0]  # (images, 96, rings / 4)
        return _pooled(x)


def _layer(before: int, after: int, kernel: tuple[int, int], stride: int) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, stride, padding=(1, 0), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def _pooled(x: Tensor) -> Tensor:
    return torch.cat([x.mean(-1), x.amax(-1)], 1)


class StoredNetworks:
    """A tuned model as a method. Its files are read now, since tuning again replaces them."""

    biased = (False,)

    def __init__(self, folder: Path) -> None:
        self.card = check_tuned(folder)
        self._file = folder / WEIGHTS
        self._weights = self._file.read_bytes()
        self.stamp = f"tuned@{digest(self._weights)}"

    def _fill(self, networks: list[N]) -> list[N]:
        """Give networks of the right forms their weights, ready to predict."""
        try:
            nn.ModuleList(networks).load_state_dict(load(self._weights))
        except (SafetensorError, RuntimeError) as error:
            raise ModelError(
                f"{self._file} is damaged ({first_line(error)}).",
                Advice("`morelli tune` makes it anew.", "tune"),
            ) from error
        self._placement = ModelPlacement("The tuned model", lambda: len(self._weights))
        return self._placement.load(lambda device: [n.to(device).eval() for n in networks])
