"""Writing tokens on a CPU with 8-bit weights, through ONNX Runtime.

Writing reads every weight once for each token, so its speed is that of memory, and a quarter of
the bytes is what counts. The graph is laid out straight from the loaded weights, which takes
seconds where an export takes minutes. It is the decoder that Llama, Mistral and Qwen2 share.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from morelli.models.graphs import MICROSOFT, OnnxGraph, Stages, stage_layers
from morelli.models.local.decoder import Mask
from morelli.models.local.lean import ROWS
from morelli.models.memory import release_freed_memory

DECODERS = ("llama", "mistral", "qwen2", "qwen2_vl_text", "qwen2_5_vl_text")
BLOCK = 32  # weights, and activations, that share one scale
GROWTH = 64  # tokens by which the key-value buffer grows
HIDDEN = -1e30


def cannot_quantise(model: Any) -> str | None:
    config = model.config.get_text_config()
    if config.model_type not in DECODERS or config.hidden_act != "silu":
        return f"there is no 8-bit graph for a {config.model_type} decoder"
    if config.hidden_size % BLOCK or config.intermediate_size % BLOCK:
        return f"the model's widths are not multiples of {BLOCK}"
    return None


class Int8Model:
    """The language model as an ONNX graph."""

    def __init__(self, model: Any) -> None:
        self.rotary = model.get_decoder().rotary_emb
        self.stages = Stages(torch.get_num_threads())
        for layers in stage_layers(len(model.get_decoder().layers)):
            graph = _Graph(model, layers)
            self.stages.add(graph, graph.inputs, graph.outputs)


class Int8Decoder:
    """The counterpart of `TorchDecoder`. Keys and values stay in float32, and are not copied."""

    def __init__(self, model: Int8Model, past: torch.Tensor) -> None:
        self._model = model
        self._buffer = past.numpy()  # (layers, 2, heads, capacity, head width)
        self._length = past.shape[3]

    def logits(
        self, embeddings: torch.Tensor, positions: torch.Tensor, mask: Mask, rows: list[int]
    ) -> NDArray[np.float32]:
        old, new = self._length, len(embeddings)
        if old + new > self._buffer.shape[3]:
            room = ((0, 0), (0, 0), (0, 0), (0, new + GROWTH), (0, 0))
            self._buffer = np.pad(self._buffer[:, :, :, :old], room)
        capacity = self._buffer.shape[3]
        bias = np.full((new, capacity + new), HIDDEN, dtype=np.float32)
        bias[:, :old][mask[:, :old]] = 0
        bias[:, capacity:][mask[:, old:]] = 0
        cos, sin = self._model.rotary(embeddings, positions.unsqueeze(-2))
        inputs = {
            "x": embeddings.numpy(),
            "cos": cos[0].numpy(),
            "sin": sin[0].numpy(),
            "bias": bias,
            "rows": np.array(rows, dtype=np.int64),
        }
        for layer, (keys, values) in enumerate(self._buffer):
            inputs[f"keys{layer}"], inputs[f"values{layer}"] = keys, values
        outputs = self._model.stages.run(inputs)
        for layer, (keys, values) in enumerate(self._buffer[:, :, :, old : old + new]):
            keys[:], values[:] = outputs[f"keys{layer}"], outputs[f"values{layer}"]
        self._length += new
        return outputs["x"]


class _Graph(OnnxGraph):
    """T is the new tokens, S the buffer, D the head width."""

    def __init__(self, model: Any, layers: range) -> None:
        super().__init__()
        self._config = config = model.config.get_text_config()
        decoder = model.get_decoder()
        self._groups = config.num_attention_heads // config.num_key_value_heads
        self._bias = self.op("Tile", "bias", self.constant([self._groups, 1]))

        x, latest = "x", dict[str, str]()
        for number in layers:
            layer = decoder.layers[number]
            normed = self._norm(x, layer.input_layernorm)
            attended, keys, values = self._attention(normed, layer.self_attn, number)
            latest |= {f"keys{number}": keys, f"values{number}": values}
            release_freed_memory()
            x = self.op("Add", x, attended)
            normed = self._norm(x, layer.post_attention_layernorm)
            both = self._linear(normed, layer.mlp.gate_proj, layer.mlp.up_proj)
            gate, up = self._split(both, [config.intermediate_size] * 2, axis=-1)
            active = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), up)
            x = self.op("Add", x, self._linear(active, layer.mlp.down_proj))
        self.inputs = dict.fromkeys(["x", "cos", "sin", "bias", *latest], "float32")
        if layers.stop == len(decoder.layers):
            self.inputs["rows"] = "int64"
            x = self._norm(self.op("Gather", x, "rows"), decoder.norm)
            x = self._linear(x, model.get_output_embeddings())
        self.outputs = {"x": x, **latest}

    def _attention(self, x: str, attention: Any, layer: int) -> tuple[str, str, str]:
        heads, shared = self._config.num_attention_heads, self._config.num_key_value_heads
        width = attention.head_dim
        projected = self._linear(x, attention.q_proj, attention.k_proj, attention.v_proj)
        by_head = self.op("Transpose", self.reshape(projected, 0, -1, width), perm=[1, 0, 2])
        turning, values = self._split(by_head, [heads + shared, shared], axis=0)  # (heads, T, D)
        first, second = self._split(turning, [width // 2] * 2, axis=-1)
        turned = self.op("Concat", self.op("Neg", second), first, axis=-1)
        rotated = self.op("Add", self.op("Mul", turning, "cos"), self.op("Mul", turned, "sin"))
        queries, keys = self._split(rotated, [heads, shared], axis=0)
        queries = self.reshape(queries, shared, -1, width)  # (shared heads, groups * T, D)

        # The buffer and the new tokens are attended to apart, since joining them is a copy.
        options: dict[str, Any] = {"domain": MICROSOFT, "transB": 1, "alpha": width**-0.5}
        parts = [self.op("FusedMatMul", queries, k, **options) for k in (f"keys{layer}", keys)]
        scores = self.op("Add", self.op("Concat", *parts, axis=-1), self._bias)
        lengths = [self.op("Shape", k, start=1, end=2) for k in (f"keys{layer}", keys)]
        sizes = self.op("Concat", *lengths, axis=0)
        old, new = self._split(self.op("Softmax", scores, axis=-1), sizes, axis=-1)
        mixed = self.op(
            "Add", self.op("MatMul", old, f"values{layer}"), self.op("MatMul", new, values)
        )
        by_token = self.op("Transpose", self.reshape(mixed, heads, -1, width), perm=[1, 0, 2])
        return self._linear(self.reshape(by_token, 0, -1), attention.o_proj), keys, values

    def _linear(self, x: str, *layers: Any) -> str:
        """Layers that read the same input are one product, side by side."""
        parts = (part for layer in layers for part in layer.weight.split(ROWS))
        codes, scales = map(torch.cat, zip(*map(_rounded, parts), strict=True))
        rows, columns = len(codes), codes[0].numel()
        y = self.op(
            "MatMulNBits",
            x,
            self._weight(codes),
            self._weight(scales),
            domain=MICROSOFT,
            K=columns,
            N=rows,
            bits=8,
            block_size=BLOCK,
            accuracy_level=4,  # activations in int8 too
        )
        if layers[0].bias is None:
            return y
        return self.op("Add", y, self._weight(torch.cat([layer.bias for layer in layers])))

    def _norm(self, x: str, norm: Any) -> str:
        scale = self._weight(norm.weight)
        return self.op("SimplifiedLayerNormalization", x, scale, epsilon=self._config.rms_norm_eps)

    def _split(self, x: str, sizes: list[int] | str, axis: int) -> list[str]:
        given = sizes if isinstance(sizes, str) else self.constant(sizes)
        return self.ops(2, "Split", x, given, axis=axis)

    def _weight(self, tensor: torch.Tensor) -> str:
        return self.weight(tensor.detach().numpy())


def _rounded(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The codes as (rows, blocks, BLOCK), and each block's scale."""
    blocks = rows.float().view(len(rows), -1, BLOCK)
    scales = (blocks.abs().amax(-1) / 127).clamp(min=1e-12)
    return (blocks / scales[..., None]).round_().add_(128).to(torch.uint8), scales
