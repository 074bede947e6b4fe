"""Linear layers in 8-bit integers, on the oneDNN kernels that torchao's x86 back end calls."""

import logging
import os
import platform
from functools import cache
from typing import Any

import torch

from morelli.errors import first_line

log = logging.getLogger(__name__)

# oneDNN keeps a kernel for each length of text that it has met: 0.35 GB at its usual 1,024.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")

BLOCK = 32  # channels that are mixed before rounding
NARROWEST = 768  # in a narrower network, the rounding costs what the product saves


def can_quantise(config: Any) -> bool:
    """Whether this CPU has the kernels, and the network is wide enough to gain by them."""
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    wide = getattr(config, "hidden_size", 0) >= NARROWEST
    return x86 and torch.backends.mkldnn.is_available() and wide and kernels_work()


@cache
def kernels_work() -> bool:
    """They are private to torch, so a small product is tried before any model depends on them."""
    layer = torch.nn.utils.skip_init(torch.nn.Linear, BLOCK, BLOCK, bias=False)
    layer.requires_grad_(False).weight.copy_(torch.eye(BLOCK))
    inputs = torch.linspace(-1, 1, BLOCK)[None]
    try:
        if torch.allclose(Int8Linear(layer)(inputs), inputs, atol=0.05):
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


def quantise(network: Any) -> None:
    """Replace the linear layers in a transformer's stack, where that is faster. Heads stay."""
    on_cpu = next(network.parameters()).device.type == "cpu"
    if not (on_cpu and can_quantise(network.config)):
        return
    stacks = [module for module in network.modules() if isinstance(module, torch.nn.ModuleList)]
    for parent in [module for stack in stacks for module in stack.modules()]:
        for name, layer in list(parent.named_children()):
            if type(layer) is torch.nn.Linear and layer.in_features % BLOCK == 0:
                setattr(parent, name, Int8Linear(layer))


class Int8Linear(torch.nn.Module):
    """One scale for each token and one for each output.

    A transformer's activations have a few huge channels, which would take the whole range. So
    inputs and weights are both turned by a Hadamard matrix, which spreads those channels out and
    leaves the product as it was.
    """

    weight = None  # T5 asks a layer for it, to learn the type of its inputs

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = _turned(layer.weight.detach().float())
        # Seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight would overflow.
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / 63
        codes = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(codes, [256, layer.in_features])
        self._zeros = torch.zeros(layer.out_features, dtype=torch.long)
        bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
        self._bias = bias.detach().float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        x = _turned(inputs)  # (tokens, width)
        scale = (
            torch.maximum(x.amax(1, keepdim=True), -x.amin(1, keepdim=True)).clamp_(min=1e-12) / 127
        )
        codes = x.div_(scale).add_(128.5).to(torch.uint8)
        weights = (self._packed, self._scales, self._zeros, None)
        y = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, y, scale, out=y).view(*inputs.shape[:-1], -1)


def _turned(rows: torch.Tensor) -> torch.Tensor:
    return (rows.reshape(-1, BLOCK) @ _hadamard()).view(-1, rows.shape[-1])


@cache
def _hadamard() -> torch.Tensor:
    from scipy.linalg import hadamard

    return torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32)
