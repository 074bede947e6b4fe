"""The image tower of SigLIP from its own files, without torch."""

import json
from pathlib import Path

import numpy as np
from PIL.Image import Image

from morelli.models.graphs import MICROSOFT
from morelli.models.layers import Array, EncoderGraph, LayerNames, WeightsFile

# Its config.json states only what differs from these.
USUAL = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
}
LAYER = LayerNames(
    query="self_attn.q_proj",
    key="self_attn.k_proj",
    value="self_attn.v_proj",
    mixing="self_attn.out_proj",
    attention_norm="layer_norm1",
    widening="mlp.fc1",
    narrowing="mlp.fc2",
    last_norm="layer_norm2",
)


class SiglipImages:
    """Any thread may use it. With `int8`, the patches' embedding and the head stay in float32."""

    def __init__(self, folder: Path, *, int8: bool) -> None:
        config = USUAL | json.loads((folder / "config.json").read_bytes())["vision_config"]
        self._preparing = json.loads((folder / "preprocessor_config.json").read_bytes())
        weights = WeightsFile(folder, "vision_model.")
        graph = EncoderGraph(weights, config, int8=int8, scales_tokens=True)
        kernel, bias = weights.of_layer("embeddings.patch_embedding")  # (width, 3, side, side)
        self._patch = kernel.shape[-1]
        places = weights["embeddings.position_embedding.weight"]
        x = graph.linear("patches", kernel.reshape(len(kernel), -1), bias + places)
        for number in range(config["num_hidden_layers"]):
            names = LayerNames(*(f"encoder.layers.{number}.{name}" for name in LAYER))
            x = graph.layer(x, names, norm_first=True)
        pooled = _pooled(graph, graph.norm(x, "post_layernorm"), weights, config)
        self._session = graph.session({"patches": "float32"}, [pooled])

    def vector(self, image: Image) -> Array:
        preparing, side = self._preparing, self._patch
        width, height = preparing["size"]["width"], preparing["size"]["height"]
        levels = np.asarray(image.convert("RGB").resize((width, height), preparing["resample"]))
        pixels = levels * preparing["rescale_factor"] - preparing["image_mean"]
        pixels = (pixels / preparing["image_std"]).astype(np.float32)
        grid = pixels.reshape(height // side, side, width // side, side, 3)
        patches = grid.transpose(0, 2, 4, 1, 3).reshape(-1, 3 * side**2)
        return np.asarray(self._session.run(None, {"patches": patches})[0][0])


def _pooled(graph: EncoderGraph, x: str, weights: WeightsFile, config: dict[str, int]) -> str:
    """A learnt probe attends to the patches."""
    width, heads = config["hidden_size"], config["num_attention_heads"]
    inputs = (graph.weight(weights["head.probe"][0]), x, x)  # of its query, the keys and the values
    matrices, biases = (
        np.split(weights[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias")
    )
    parts = [
        graph.reshape(graph.linear(*part), 1, -1, width)
        for part in zip(inputs, matrices, biases, strict=True)
    ]
    mixed = graph.op("MultiHeadAttention", *parts, domain=MICROSOFT, num_heads=heads)
    x = graph.linear(graph.reshape(mixed, 1, width), *weights.of_layer("head.attention.out_proj"))
    wide = graph.linear(graph.norm(x, "head.layernorm"), *weights.of_layer("head.mlp.fc1"))
    narrow = graph.linear(graph.activation(wide), *weights.of_layer("head.mlp.fc2"))
    return graph.op("Add", x, narrow)
