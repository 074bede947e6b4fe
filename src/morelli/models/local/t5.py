"""Flan-T5 on a CPU, through ONNX Runtime. T is the new tokens, S the source's, H the heads."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from morelli.models.graphs import MICROSOFT, Stages, stage_layers
from morelli.models.hub import Checkpoint
from morelli.models.layers import NARROWEST, Array, EncoderGraph, WeightsFile, cores

HIDDEN = -1e30


class OnnxT5:
    """`start` reads a source, and what it returns writes a reply to it."""

    def __init__(self, checkpoint: Checkpoint, *, int8: bool) -> None:
        self.config = json.loads((checkpoint.folder / "config.json").read_bytes())
        self.weights, self._int8 = WeightsFile(checkpoint.folder, ""), int8
        self.encoder = self._stages("encoder", self.config["num_layers"], _T5Graph.encoding)
        layers = self.config["num_decoder_layers"]
        self.offering = self._stages("decoder", layers, _T5Graph.offering)
        self.decoder = self._stages("decoder", layers, _T5Graph.decoding)
        self._distances = {
            side: self.weights[
                f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
            ]
            for side in ("encoder", "decoder")
        }

    @staticmethod
    def suits(checkpoint: Checkpoint) -> bool:
        config = json.loads((checkpoint.folder / "config.json").read_bytes())
        is_flan = config.get("feed_forward_proj") == "gated-gelu"
        is_wide = config["d_model"] >= NARROWEST
        return is_flan and is_wide and WeightsFile.holds(checkpoint.folder, "lm_head.weight")

    def start(self, source: list[int]) -> "OnnxT5Reply":
        places = np.arange(len(source))
        x = self.weights.rows("shared.weight", source)
        encoded = self.encoder.run({"x": x, "bias": self.bias("encoder", places, places)})
        return OnnxT5Reply(self, self.offering.run(encoded))

    def bias(self, side: str, queries: Any, keys: Any) -> Array:
        """(1, H, queries, keys). Near distances have a bucket each, and far ones share theirs."""
        table, ahead = self._distances[side], keys[None] - queries[:, None]
        buckets = len(table) // 2 if side == "encoder" else len(table)
        near, farthest = buckets // 2, self.config.get("relative_attention_max_distance", 128)
        distance = np.abs(ahead)
        share = np.log(distance.clip(near).astype(np.float32) / near) / np.log(farthest / near)
        far = (near + (share.astype(np.float32) * (buckets - near)).astype(int)).clip(
            0, buckets - 1
        )
        bucket = np.where(distance < near, distance, far)
        if side == "encoder":
            return np.ascontiguousarray(table.T[None, :, bucket + buckets * (ahead > 0)])
        return np.where(ahead > 0, np.float32(HIDDEN), table.T[None, :, bucket])

    def _stages(self, side: str, layers: int, lay: Callable[["_T5Graph", range], None]) -> Stages:
        stages = Stages(cores())
        for numbers in stage_layers(layers):
            graph = _T5Graph(self.weights, self.config, side, int8=self._int8)
            lay(graph, numbers)
            stages.add(graph, dict.fromkeys(graph.inputs, "float32"), graph.outputs)
        return stages


class OnnxT5Reply:
    """The decoder's keys and values, for the source and for the tokens that it has read."""

    def __init__(self, model: OnnxT5, values: dict[str, Array]) -> None:
        config = model.config
        self._model, self._values = model, values
        self._own = [f"own {p}{n}" for n in range(config["num_decoder_layers"]) for p in "kv"]
        nothing = np.zeros((1, config["num_heads"], 0, config["d_kv"]), np.float32)
        self._values |= dict.fromkeys(self._own, nothing)

    def logits(self, tokens: list[int], after: int) -> Array:
        """(T, vocabulary). The tokens follow the first `after` of those that were read."""
        model, places = self._model, np.arange(after + len(tokens))
        inputs = {name: self._values[name][:, :, :after] for name in self._own}
        inputs["x"] = model.weights.rows("shared.weight", tokens)
        inputs["bias"] = model.bias("decoder", places[after:], places)
        self._values = model.decoder.run(self._values | inputs)
        return self._values["x"]


class _T5Graph(EncoderGraph):
    """Some layers of the encoder or of the decoder."""

    def __init__(
        self, weights: WeightsFile, config: dict[str, Any], side: str, *, int8: bool
    ) -> None:
        super().__init__(weights, config, int8=int8, scales_tokens=True)
        self._file, self._side = weights, side
        self.inputs, self.outputs = ["x"], dict[str, str]()

    def encoding(self, layers: range) -> None:
        x = "x"
        self.inputs.append("bias")
        for number in layers:
            x, _ = self._self_attention(x, number)
            x = self._gated(x, f"block.{number}.layer.1")
        is_last = layers.stop == self._config["num_layers"]
        self.outputs["x"] = self._normed(x, "final_layer_norm") if is_last else x

    def offering(self, layers: range) -> None:
        """The keys and values that the source offers to the decoder, as (1, H, S, head width)."""
        shape = (1, -1, self._config["num_heads"], self._config["d_kv"])
        for number in layers:
            name = f"block.{number}.layer.1.EncDecAttention"
            both = self._times("x", f"{name}.k", f"{name}.v")
            halves = self.ops(2, "Split", both, axis=1, num_outputs=2)
            for part, half in zip("kv", halves, strict=True):
                by_head = self.op("Transpose", self.reshape(half, *shape), perm=[0, 2, 1, 3])
                self.outputs[f"source {part}{number}"] = by_head

    def decoding(self, layers: range) -> None:
        x = "x"
        self.inputs.append("bias")
        for number in layers:
            own, source = ([f"{whose} {p}{number}" for p in "kv"] for whose in ("own", "source"))
            self.inputs += [*own, *source]
            x, present = self._self_attention(x, number, *own)
            self.outputs |= zip(own, present, strict=True)
            name = f"block.{number}.layer.1"
            query = self._times(self._normed(x, f"{name}.layer_norm"), f"{name}.EncDecAttention.q")
            x, _ = self._attended(x, f"{name}.EncDecAttention.o", [self._batch(query), *source])
            x = self._gated(x, f"block.{number}.layer.2")
        if layers.stop == self._config["num_decoder_layers"]:
            x = self.product(self._normed(x, "final_layer_norm"), self._file["lm_head.weight"])
        self.outputs["x"] = x

    def _self_attention(self, x: str, number: int, *past: str) -> tuple[str, list[str]]:
        name = f"block.{number}.layer.0"
        normed = self._normed(x, f"{name}.layer_norm")
        projected = self._times(normed, *(f"{name}.SelfAttention.{part}" for part in "qkv"))
        parts = self.ops(3, "Split", self._batch(projected), axis=2, num_outputs=3)
        inputs = [*parts, "", "", "bias", *past]
        return self._attended(x, f"{name}.SelfAttention.o", inputs, outputs=1 + len(past))

    def _attended(
        self, x: str, mixing: str, inputs: list[str], outputs: int = 1
    ) -> tuple[str, list[str]]:
        heads = self._config["num_heads"]
        mixed, *present = self.ops(
            outputs, "MultiHeadAttention", *inputs, domain=MICROSOFT, num_heads=heads, scale=1.0
        )
        mixed = self.reshape(mixed, -1, heads * self._config["d_kv"])
        return self.op("Add", x, self._times(mixed, mixing)), present

    def _gated(self, x: str, name: str) -> str:
        normed, dense = self._normed(x, f"{name}.layer_norm"), f"{name}.DenseReluDense"
        both = self._times(normed, f"{dense}.wi_0", f"{dense}.wi_1")
        gate, value = self.ops(2, "Split", both, axis=1, num_outputs=2)
        active = self.op("Mul", self.op("FastGelu", gate, domain=MICROSOFT), value)
        return self.op("Add", x, self._times(active, f"{dense}.wo"))

    def _normed(self, x: str, name: str) -> str:
        scale, epsilon = self.weight(self._named(name)), self._config["layer_norm_epsilon"]
        return self.op("SimplifiedLayerNormalization", x, scale, epsilon=epsilon)

    def _times(self, x: str, *names: str) -> str:
        return self.product(x, np.concatenate(list(map(self._named, names))))

    def _named(self, name: str) -> Array:
        return self._file[f"{self._side}.{name}.weight"]

    def _batch(self, x: str) -> str:
        return self.op("Unsqueeze", x, self.constant([0]))
