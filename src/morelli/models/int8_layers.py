"""Linear layers in 8-bit integers, on the oneDNN kernels that torchao's x86 back end calls."""

import logging
import os
import platform
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from morelli.errors import first_line
from morelli.models.hub import Checkpoint
from morelli.models.layers import HADAMARD, NARROWEST, Array
from morelli.models.memory import release_freed_memory

log = logging.getLogger(__name__)

# oneDNN keeps a kernel for each length of text that it has met: 0.35 GB at its usual 1,024.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")

BLOCK = len(HADAMARD)  # channels that are mixed before rounding


def can_quantise(config: Any) -> bool:
    """Whether this CPU has the kernels, and the network is wide enough to gain by them."""
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    wide = getattr(config, "hidden_size", 0) >= NARROWEST
    return x86 and torch.backends.mkldnn.is_available() and wide and kernels_work()


@cache
def kernels_work() -> bool:
    """They are private to torch, so a small product is tried before any model depends on them."""
    inputs = torch.linspace(-1, 1, BLOCK)[None]
    try:
        if torch.allclose(Int8Linear(torch.eye(BLOCK))(inputs), inputs, atol=0.05):
            return True
        problem = "they give a wrong product"
    except (AttributeError, RuntimeError) as error:
        problem = first_line(error)
    log.warning(
        "torch %s has changed its 8-bit kernels (%s), so models run in full precision, "
        "which takes more time and memory.",
        torch.__version__,
        problem,
    )
    return False


def quantise(model: Any, checkpoint: Checkpoint, network: Any) -> None:
    """Replace the linear layers in the stack of this part of a model, where that is faster."""
    on_cpu = next(network.parameters()).device.type == "cpu"
    if not (on_cpu and can_quantise(network.config)):
        return
    stacks = [module for module in network.modules() if isinstance(module, torch.nn.ModuleList)]
    inside = {part for stack in stacks for part in stack.modules()}
    stored = StoredWeights(checkpoint)
    for path, layer in list(model.named_modules()):
        if layer in inside and type(layer) is torch.nn.Linear and layer.in_features % BLOCK == 0:
            name = f"{path}.weight"
            weight = stored.read(name) if name in stored.files else layer.weight
            model.set_submodule(path, Int8Linear(weight, layer.bias))
            release_freed_memory()


class StoredWeights:
    """Reads a checkpoint one tensor at a time.

    A loaded model's weights share one mapping of the file, and what is read through that stays in
    memory for as long as any of them does.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.files: dict[str, Path] = {}  # by a tensor's name
        for file in checkpoint.folder.glob("*.safetensors"):
            with safe_open(file, "pt") as tensors:
                self.files |= dict.fromkeys(tensors.keys(), file)

    def read(self, name: str) -> torch.Tensor:
        with safe_open(self.files[name], "pt") as tensors:
            tensor: torch.Tensor = tensors.get_tensor(name)
        return tensor.float()

    def of_layer(self, name: str) -> tuple[Array, Array]:
        return self.read(f"{name}.weight").numpy(), self.read(f"{name}.bias").numpy()


class Int8Linear(torch.nn.Module):
    """One scale for each token and one for each output.

    A transformer's activations have a few huge channels, which would take the whole range. So
    inputs and weights are both turned by a Hadamard matrix, which spreads those channels out and
    leaves the product as it was.
    """

    weight = None  # T5 asks a layer for it, to learn the type of its inputs

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> None:
        super().__init__()
        weight = _turned(weight.detach().float())
        # Seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight would overflow.
        scales = _largest(weight) / 63
        codes = weight.div_(scales).round_()
        packed = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8), [256, codes.shape[1]])
        # Inputs are shifted by 128. Told of that, oneDNN would sum the weights again at each call.
        unshift = -128 * codes.sum(1) * scales[:, 0]
        self._weights = (packed, scales[:, 0], torch.zeros(len(codes), dtype=torch.long), unshift)
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        x = _turned(inputs)  # (tokens, width)
        scale = _largest(x).div_(127)
        codes = x.div_(scale).add_(128.5).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 0, *self._weights, 1.0, 0, torch.float32, "none", [], ""
        )
        y = y.mul_(scale) if self._bias is None else torch.addcmul(self._bias, y, scale, out=y)
        return y.view(*inputs.shape[:-1], -1)


def _largest(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12)


def _turned(rows: torch.Tensor) -> torch.Tensor:
    return (rows.reshape(-1, BLOCK) @ torch.from_numpy(HADAMARD)).view(-1, rows.shape[-1])
