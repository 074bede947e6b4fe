"""The layers of a transformer encoder, run by ONNX Runtime on a CPU without torch.

Each text or picture goes through by itself and on one core. So there is no padding, no core waits
for another, and a vector does not depend on what was encoded beside it.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from morelli.models.graphs import MICROSOFT, OnnxGraph

Array = NDArray[np.float32]
T = TypeVar("T")
R = TypeVar("R")

_SIGNS = np.array([[1, 1], [1, -1]], dtype=np.float32)
HADAMARD = np.kron(np.kron(np.kron(_SIGNS, _SIGNS), np.kron(_SIGNS, _SIGNS)), _SIGNS) / 32**0.5
NARROWEST = 768  # in a narrower network, rounding to 8 bits costs what the product saves
ACTIVATIONS = {"gelu": "Gelu", "gelu_pytorch_tanh": "FastGelu"}


class LayerNames(NamedTuple):
    """What a model calls the parts of one layer."""

    query: str
    key: str
    value: str
    mixing: str  # of the heads
    attention_norm: str
    widening: str
    narrowing: str
    last_norm: str


class HasLayers(Protocol):
    """Anything that gives a layer's weight and bias."""

    def of_layer(self, name: str) -> tuple[Array, Array]: ...


class WeightsFile:
    """A model's `model.safetensors`. A name may leave out the `prefix`.

    The file is opened for each read, since what is read through a mapping stays in memory with it.
    """

    def __init__(self, folder: Path, prefix: str) -> None:
        self._path = folder / "model.safetensors"
        names = self._opened().keys()
        self._names = {name.removeprefix(prefix): name for name in names}
        self._heads: dict[str, tuple[Array, Array]] = {}

    @classmethod
    def holds(cls, folder: Path, name: str) -> bool:
        """In one file, and in a type that NumPy has."""
        if not (folder / "model.safetensors").is_file():
            return False
        file = cls(folder, "")
        return name in file._names and file._opened().get_slice(name).get_dtype() in ("F16", "F32")

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._opened().get_tensor(self._names[name]), np.float32)

    def rows(self, name: str, numbers: Sequence[int]) -> Array:
        """Only these are read from the file."""
        table = self._opened().get_slice(self._names[name])
        return np.concatenate([table[n : n + 1] for n in numbers], dtype=np.float32)

    def of_layer(self, name: str) -> tuple[Array, Array]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, x: Array, name: str) -> Array:
        if name not in self._heads:
            self._heads[name] = self.of_layer(name)
        weight, bias = self._heads[name]
        return x @ weight.T + bias

    def _opened(self) -> Any:
        from safetensors import safe_open

        return safe_open(self._path, "numpy")


class EncoderGraph(OnnxGraph):
    """Its values are (tokens, width). `config` has the keys that transformers gives it.

    With `int8`, all tokens share one scale, unless it `scales_tokens`. That takes a little longer,
    and is for a network in which a few tokens are huge.
    """

    def __init__(
        self,
        weights: HasLayers,
        config: dict[str, Any],
        *,
        int8: bool,
        scales_tokens: bool = False,
    ) -> None:
        super().__init__()
        self._stored, self._config, self._int8 = weights, config, int8
        self._scales_tokens = scales_tokens

    def layer(self, x: str, names: LayerNames, *, norm_first: bool) -> str:
        """A vision transformer normalises what enters each half, and a BERT what leaves it."""
        halves = ((self._attention, names.attention_norm), (self._perceptron, names.last_norm))
        for half, norm in halves:
            if norm_first:
                x = self.op("Add", x, half(self.norm(x, norm), names))
            else:
                x = self.norm(self.op("Add", x, half(x, names)), norm)
        return x

    def norm(self, x: str, name: str) -> str:
        scale, bias = map(self.weight, self._stored.of_layer(name))
        epsilon = float(self._config["layer_norm_eps"])
        return self.op("LayerNormalization", x, scale, bias, epsilon=epsilon)

    def activation(self, x: str) -> str:
        return self.op(ACTIVATIONS[self._config["hidden_act"]], x, domain=MICROSOFT)

    def linear(self, x: str, weight: Array, bias: Array | None = None) -> str:
        shift = "" if bias is None else self.weight(bias)
        return self.op("Gemm", x, self.matrix(weight), shift, transB=1)

    def matrix(self, weight: Array) -> str:
        return self.weight(weight)

    def _attention(self, x: str, names: LayerNames) -> str:
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]
        both = self.reshape(self._product(x, names.query, names.key, names.value), 1, -1, 3 * width)
        parts = self.ops(3, "Split", both, axis=2, num_outputs=3)
        mixed = self.op("MultiHeadAttention", *parts, domain=MICROSOFT, num_heads=heads)
        return self._product(self.reshape(mixed, -1, width), names.mixing)

    def _perceptron(self, x: str, names: LayerNames) -> str:
        return self._product(self.activation(self._product(x, names.widening)), names.narrowing)

    def _product(self, x: str, *names: str) -> str:
        """Layers that read the same input are one product, side by side."""
        weight, bias = map(np.concatenate, zip(*map(self._stored.of_layer, names), strict=True))
        return self.product(x, weight, bias)

    def product(self, x: str, weight: Array, bias: Array | None = None) -> str:
        """As `linear`, but in 8 bits if the graph is.

        A transformer's activations have a few huge channels, which would take the whole range of
        8 bits. So inputs and weights are both turned by a Hadamard matrix, which spreads those
        channels out and leaves the product as it was.
        """
        if not self._int8:
            return self.linear(x, weight, bias)
        turned = self.op("MatMul", self.reshape(x, -1, len(HADAMARD)), self.weight(HADAMARD))
        weight = (weight.reshape(-1, len(HADAMARD)) @ HADAMARD).reshape(weight.shape)
        # Seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight would overflow.
        scales = np.abs(weight).max(axis=1).clip(1e-12) / 63
        codes = np.rint(weight / scales[:, None]).astype(np.int8).T
        x, rounded = self.reshape(turned, -1, len(codes)), (self.weight(codes), self.weight(scales))
        product = partial(self.op, "DynamicQuantizeMatMul", domain=MICROSOFT)
        shift = "" if bias is None else self.weight(bias)
        if not self._scales_tokens:
            return product(x, *rounded, "", shift)
        peaks = self.op("ReduceMax", self.op("Abs", x), self.constant([1]))
        peaks = self.op("Max", peaks, self.constant(1e-12, "float32"))
        y = self.op("Mul", product(self.op("Div", x, peaks), *rounded), peaks)
        return self.op("Add", y, shift) if shift else y


def cores() -> int:
    """As for torch, OMP_NUM_THREADS can lower their number."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return int(wanted) if wanted.isdigit() else usable or 1


def on_each_core(work: Callable[[T], R], things: Sequence[T]) -> list[R]:
    """The results in order."""
    threads = min(cores(), len(things))
    if threads < 2:
        return list(map(work, things))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, things))
