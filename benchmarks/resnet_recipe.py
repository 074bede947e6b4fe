"""The yardstick for `auto`: a plainly tuned ResNet, which shares no code with Morelli.

An ImageNet ResNet-18 without its last stage, at 64 px. Its three channels are a zoom on the source,
the square root of that, and the whole field. Random rotation, mirror and scale; 40 epochs of AdamW
on a one-cycle schedule; the mean of 16 views.

    python benchmarks/resnet_recipe.py OUT.json
"""

import csv
import json
import math
import sys
import time
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from shared import DATA, training_folds
from torch import Tensor, nn
from torch.nn import functional as F

SIDE, EPOCHS, BATCH, RATE, VIEWS = 64, 40, 32, 1e-3, 16


class Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), norm(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), norm(after)
        shortcut = [nn.Conv2d(before, after, 1, stride, bias=False), norm(after)]
        self.downsample = nn.Sequential(*shortcut * (stride > 1))

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


class ResNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), norm(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))
        weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        self.head = nn.Linear(256, 2)

    def forward(self, x: Tensor) -> Tensor:
        x = F.max_pool2d(self.bn1(self.conv1(x)).relu(), 3, 2, 1)
        return self.head(self.layer3(self.layer2(self.layer1(x))).mean((2, 3)))


def norm(width: int) -> nn.Module:
    return nn.BatchNorm2d(width)


def zooms(images: Tensor) -> Tensor:
    """The share of the field that each source fills, from the spread of its light."""
    axis = torch.linspace(-1, 1, images.shape[-1])
    squares = axis[:, None] ** 2 + axis**2
    light, spread = (images * (images > 0.03)).sqrt()[:, 0], torch.full((len(images),), 0.25)
    for _ in range(4):
        near = light * torch.exp(-squares / (8 * spread[:, None, None] ** 2))
        spread = ((near * squares).sum((1, 2)) / near.sum((1, 2)).clamp(1e-9)).sqrt().clamp(0.02)
    return (2.2 * spread).clamp(0.12, 1)


def view(images: Tensor, zoom: Tensor, jitter: float) -> Tensor:
    angle, scale, side = torch.rand(3, len(images)) * 2 - 1
    cos, sin, mirror = (math.pi * angle).cos(), (math.pi * angle).sin(), side.sign()
    turn = torch.stack([cos * mirror, -sin, 0 * cos, sin * mirror, cos, 0 * cos], 1).view(-1, 2, 3)
    grid = F.affine_grid(turn, [len(images), 1, SIDE, SIDE], align_corners=False)
    grid = grid * (jitter * scale).exp().view(-1, 1, 1, 1)
    close, wide = (
        F.grid_sample(images, g, align_corners=False) for g in (grid * zoom.view(-1, 1, 1, 1), grid)
    )
    channels = (torch.cat([close, close.sqrt(), wide], 1) - 0.1) / 0.2
    return channels.contiguous(memory_format=torch.channels_last)


def tuned(images: Tensor, targets: Tensor) -> nn.Module:
    network, zoom = ResNet().to(memory_format=torch.channels_last), zooms(images)
    optimiser = torch.optim.AdamW(network.parameters(), RATE, fused=True)
    steps = len(images) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, EPOCHS * steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH)[:steps]:
            optimiser.zero_grad()
            logits = network(view(images[batch], zoom[batch], 0.2))
            F.cross_entropy(logits, targets[batch]).backward()
            optimiser.step()
            schedule.step()
    return network.eval()


def main(out: Path) -> None:
    torch.manual_seed(0)
    with (DATA / "mirabest/train.csv").open() as file:
        rows = list(csv.DictReader(file))
    pixels = [np.asarray(Image.open(DATA / "mirabest" / row["image"]).convert("L")) for row in rows]
    images = torch.tensor(np.array(pixels))[:, None] / 255
    classes = sorted({row["label"] for row in rows})
    targets = torch.tensor([classes.index(row["label"]) for row in rows])
    labels = {}
    for training, held in training_folds([row["label"] for row in rows]):
        start, network = time.monotonic(), tuned(images[training], targets[training])
        with torch.no_grad():
            views = (view(images[held], zooms(images[held]), 0) for _ in range(VIEWS))
            given = sum(network(v).softmax(1) for v in views).argmax(1)
        labels |= {rows[n]["id"]: classes[label] for n, label in zip(held, given, strict=True)}
        wrong = int((given != targets[held]).sum())
        print(f"{wrong} of {len(held)} wrong, {time.monotonic() - start:.0f} s", flush=True)
    out.write_text(json.dumps(labels))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
