"""BERT and RoBERTa from their own files, ready before torch would have been imported."""

import json
import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from morelli.errors import first_line
from morelli.models.layers import Array, EncoderGraph, LayerNames, WeightsFile
from morelli.models.memory import release_freed_memory

log = logging.getLogger(__name__)

WORDS = "embeddings.word_embeddings.weight"
LAYER = LayerNames(
    query="attention.self.query",
    key="attention.self.key",
    value="attention.self.value",
    mixing="attention.output.dense",
    attention_norm="attention.output.LayerNorm",
    widening="intermediate.dense",
    narrowing="output.dense",
    last_norm="output.LayerNorm",
)
PREFIXES = {"bert": "bert.", "roberta": "roberta.", "xlm-roberta": "roberta."}


class Bert:
    """Any thread may use it. A head is made of `weights`, and of the `states` of a text."""

    def __init__(self, folder: Path, most_tokens: int, *, int8: bool) -> None:
        self.config = config = json.loads((folder / "config.json").read_bytes())
        prefix = PREFIXES[config["model_type"]]
        if config.get("position_embedding_type", "absolute") != "absolute":
            raise ValueError("its positions are relative")
        self.weights = WeightsFile(folder, prefix)
        first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self._places = self.weights["embeddings.position_embeddings.weight"][first:]
        self._parts = self.weights["embeddings.token_type_embeddings.weight"]
        self.tokenizer = _tokenizer(folder)
        self.tokenizer.enable_truncation(min(most_tokens, len(self._places)))
        self._session = _session(self.weights, config, int8=int8)
        release_freed_memory()

    @staticmethod
    def of(folder: Path, most_tokens: int, *, int8: bool = False) -> "Bert | None":
        """None for any other model, which transformers then runs, or says what is wrong with."""
        try:
            return Bert(folder, most_tokens, int8=int8)
        except Exception as error:  # noqa: BLE001 - the tokenizer's errors have no class
            log.debug("%s is no plain BERT: %s", folder, first_line(error))
            return None

    def states(self, tokens: Any) -> Array:
        """(tokens, width) of the last layer, for what `tokenizer.encode` made of a text or pair."""
        x = self.weights.rows(WORDS, tokens.ids) + self._places[: len(tokens.ids)]
        x += self._parts[tokens.type_ids if len(self._parts) > 1 else 0]
        return np.asarray(self._session.run(None, {"x": x})[0])


def _session(weights: WeightsFile, config: dict[str, Any], *, int8: bool) -> Any:
    graph = EncoderGraph(weights, config, int8=int8)
    x = graph.norm("x", "embeddings.LayerNorm")
    for number in range(config["num_hidden_layers"]):
        names = LayerNames(*(f"encoder.layer.{number}.{name}" for name in LAYER))
        x = graph.layer(x, names, norm_first=False)
    return graph.session({"x": "float32"}, [x])


def word_vectors(folder: Path | None, words: Sequence[str]) -> Array:
    """(words, width): the direction of each word's tokens, as they enter a plain BERT."""
    if folder is None:
        return np.zeros((len(words), 0), np.float32)
    tokens = _tokenizer(folder).encode_batch(list(words), add_special_tokens=False)
    table = WeightsFile(folder, "bert.")[WORDS]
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
