"""SmolVLM on a CPU in less memory and time, with every product still in float32.

Eight bits would be a little faster again, but shift the log-odds of a yes by about a half.
"""

import json
import platform
from typing import Any

import torch

from morelli.models.encoders import to_float32
from morelli.models.hub import Checkpoint
from morelli.models.int8_layers import StoredWeights
from morelli.models.layers import Array, EncoderGraph, LayerNames
from morelli.models.memory import release_freed_memory
from morelli.models.siglip import LAYER

ROWS = 256  # of a layer's weights that are converted at once, and so stay in the processor's cache


def can_be_lean(checkpoint: Checkpoint) -> bool:
    config = json.loads((checkpoint.folder / "config.json").read_bytes())
    return bool(config.get("model_type") == "idefics3")


def make_lean(model: Any, checkpoint: Checkpoint) -> None:
    """Of a model that was loaded in the precision of its file. It can then no longer be trained."""
    if platform.machine().lower() in ("x86_64", "amd64"):  # where that was measured to be faster
        tower = model.model.vision_model
        tower.encoder = OnnxTower(tower.config, checkpoint)
    for path, layer in list(model.named_modules()):
        if type(layer) is torch.nn.Linear and layer.bias is None:
            model.set_submodule(path, StoredLinear(layer.weight.data))
    to_float32(model)
    release_freed_memory()


class StoredLinear(torch.nn.Module):
    """Leaves its weights in their mapped file, in 16 bits, and converts them at each call."""

    bias = None

    def __init__(self, weight: torch.Tensor) -> None:
        super().__init__()
        self.weight = weight  # as no parameter, which the model would convert

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        parts = [inputs @ rows.float().T for rows in self.weight.split(ROWS)]
        return torch.cat(parts, dim=-1) if parts[1:] else parts[0]


class _FedGraph(EncoderGraph):
    """Its matrices are inputs, in 16 bits. ONNX Runtime would keep constant ones in 32."""

    def __init__(self, weights: StoredWeights, config: dict[str, Any]) -> None:
        super().__init__(weights, config, int8=False)
        self.fed: dict[str, Any] = {}

    def matrix(self, weight: Array) -> str:
        name = f"matrix{len(self.fed)}"
        self.fed[name] = weight.astype("float16")
        return self.as_float32(name)


class OnnxTower(torch.nn.Module):
    """The vision tower's layers in ONNX Runtime. Morelli's tiles have no padding to mask."""

    def __init__(self, config: Any, checkpoint: Checkpoint) -> None:
        super().__init__()
        graph, x = _FedGraph(StoredWeights(checkpoint), config.to_dict()), "x"
        for number in range(config.num_hidden_layers):
            layer = f"model.vision_model.encoder.layers.{number}"
            x = graph.layer(x, LayerNames(*(f"{layer}.{name}" for name in LAYER)), norm_first=True)
        self._fed = graph.fed
        inputs = {"x": "float32"} | dict.fromkeys(graph.fed, "float16")
        self._session = graph.session(inputs, [x], torch.get_num_threads())

    def forward(self, inputs_embeds: torch.Tensor, attention_mask: Any = None) -> Any:
        from transformers.modeling_outputs import BaseModelOutput

        tiles = (self._session.run(None, {"x": x, **self._fed})[0] for x in inputs_embeds.numpy())
        states: Any = torch.stack(list(map(torch.from_numpy, tiles)))
        return BaseModelOutput(last_hidden_state=states)
