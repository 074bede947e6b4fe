"""One short text through a BERT in NumPy, which is done before torch would have been imported."""

import json
import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
_erf = np.vectorize(math.erf, otypes=[np.float32])


def hidden_states(folder: Path, text: str, most_tokens: int) -> Array | None:
    """(tokens, width) of the last layer, or None if the model is not a plain BERT in float32."""
    from safetensors import safe_open

    config = json.loads((folder / "config.json").read_bytes())
    is_plain = (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")
    is_plain = is_plain and config.get("position_embedding_type", "absolute") == "absolute"
    if not (
        is_plain and all((folder / f).is_file() for f in ("tokenizer.json", "model.safetensors"))
    ):
        return None
    tokenizer = _tokenizer(folder)
    tokenizer.enable_truncation(min(most_tokens, config["max_position_embeddings"]))
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        names = weights.keys()
        words = "embeddings.word_embeddings.weight"
        if words not in names or weights.get_slice(words).get_dtype() != "F32":
            return None
        return _Bert(weights, config).forward(tokenizer.encode(text).ids)


def word_vectors(folder: Path | None, words: Sequence[str]) -> Array:
    """(words, width): the direction of each word's tokens, as they enter a plain BERT."""
    from safetensors import safe_open

    if folder is None:
        return np.zeros((len(words), 0), np.float32)
    tokens = _tokenizer(folder).encode_batch(list(words), add_special_tokens=False)
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        table = weights.get_tensor("embeddings.word_embeddings.weight")
    sums = np.array([table[own.ids].sum(axis=0) for own in tokens])
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-6), np.float32)


@lru_cache(maxsize=2)
def vocabulary(folder: Path) -> frozenset[str]:
    return frozenset(_tokenizer(folder).get_vocab())


def _tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    return tokenizer


class _Bert:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config

    def forward(self, ids: list[int]) -> Array:
        words = self._weights.get_slice("embeddings.word_embeddings.weight")
        states = np.concatenate([words[n : n + 1] for n in ids])  # (tokens, width)
        states += self._weights.get_tensor("embeddings.position_embeddings.weight")[: len(ids)]
        states += self._weights.get_tensor("embeddings.token_type_embeddings.weight")[0]
        states = self._normalised(states, "embeddings")
        for layer in (f"encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])):
            attended = self._linear(
                self._attention(states, layer), f"{layer}.attention.output.dense"
            )
            states = self._normalised(states + attended, f"{layer}.attention.output")
            wide = self._linear(states, f"{layer}.intermediate.dense")
            wide *= (1 + _erf(wide / math.sqrt(2))) / 2
            states = self._normalised(
                states + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output"
            )
        return states

    def _attention(self, states: Array, layer: str) -> Array:
        shape = (len(states), self._config["num_attention_heads"], -1)
        queries, keys, values = (  # (heads, tokens, width of a head)
            self._linear(states, f"{layer}.attention.self.{part}").reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = queries @ keys.swapaxes(1, 2) / math.sqrt(queries.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = shares / shares.sum(axis=-1, keepdims=True) @ values
        return np.asarray(mixed.swapaxes(0, 1).reshape(len(states), -1), np.float32)

    def _linear(self, states: Array, name: str) -> Array:
        weight, bias = (self._weights.get_tensor(f"{name}.{part}") for part in ("weight", "bias"))
        return np.asarray(states @ weight.T + bias, np.float32)

    def _normalised(self, states: Array, name: str) -> Array:
        weight, bias = (
            self._weights.get_tensor(f"{name}.LayerNorm.{p}") for p in ("weight", "bias")
        )
        centred = states - states.mean(axis=-1, keepdims=True)
        spread = np.sqrt(centred.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        return np.asarray(centred / spread * weight + bias, np.float32)
