"""Keys and values of recent prompts in a prefix tree, so that no prefix is read twice.

A batch is the branches that it adds to the tree. They are packed end to end, with no padding,
under a mask that lets each token see only its ancestors.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from morelli.models.local.decoder import Mask, TorchDecoder

BUDGET_BYTES = {"cpu": 2**27, "mps": 2**29, "cuda": 2**30}
# Attention over a pack is quadratic in its length, so a CPU is given short ones.
PASS_TOKENS = {"cpu": 384, "mps": 1024, "cuda": 2048}


@dataclass(frozen=True)
class Tokens:
    """A prompt as the language model takes it in."""

    keys: list[Hashable]  # a token's id, or for an image token its picture and place in it
    embeddings: torch.Tensor  # (tokens, width)
    positions: torch.Tensor  # (tokens,), or (3, tokens) with multimodal rotary positions


@dataclass(eq=False, slots=True)
class Node:
    """One token of the tree, and the slot that holds its keys and values."""

    parent: Node | None
    key: Hashable
    children: dict[Hashable, Node] = field(default_factory=dict)
    slot: int = -1  # where its keys and values lie, once they are computed


class PrefixTree:
    """Reads only the tokens that no recent prompt has begun with."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._root = Node(None, None)
        self._recent: dict[Node, None] = {}  # least recently used first, leaves before parents
        self.tokens_read = 0
        self.pass_tokens = PASS_TOKENS[model.device.type]
        config = model.config.get_text_config()
        head = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        like = model.get_decoder().norm.weight
        shape = (config.num_hidden_layers, 2, config.num_key_value_heads, head)
        self._slots = like.new_empty((0, *shape))  # (slot, layers, 2, heads, head width)
        self._states = like.new_empty((0, config.hidden_size))
        self._free: list[int] = []
        self.capacity = min(
            BUDGET_BYTES[model.device.type] // int(np.prod(shape) * like.element_size()), 2**16
        )

    def read(self, sequences: Sequence[Tokens]) -> list[list[Node]]:
        """Each sequence's path through the tree, after computing the nodes that were not there."""
        paths = [self._insert(sequence) for sequence in sequences]
        new: dict[Node, tuple[Tokens, int]] = {}
        for sequence, path in zip(sequences, paths, strict=True):
            for index, node in enumerate(path):
                if node.slot < 0:
                    new.setdefault(node, (sequence, index))
        self._make_room(len(new), in_use={node for path in paths for node in path})
        nodes = list(new)
        for start in range(0, len(nodes), self.pass_tokens):
            self._compute({node: new[node] for node in nodes[start : start + self.pass_tokens]})
        return paths

    def states(self, nodes: Sequence[Node]) -> torch.Tensor:
        """The last layer's output at each node, from which its next token's logits follow."""
        states: torch.Tensor = self._states[[node.slot for node in nodes]]
        return states

    def past(self, tips: Sequence[Node | None]) -> tuple[torch.Tensor, Mask]:
        """Keys and values of the tips and all their ancestors, and which of them each tip sees."""
        columns: dict[Node, int] = {}
        lineages = []
        for tip in tips:
            lineage = []
            while tip is not None and tip is not self._root:
                lineage.append(tip)
                tip = tip.parent
            lineages.append([columns.setdefault(n, len(columns)) for n in reversed(lineage)])
        visible = np.zeros((len(tips), len(columns)), dtype=bool)
        for row, indices in zip(visible, lineages, strict=True):
            row[indices] = True
        return self._slots[[node.slot for node in columns]].permute(1, 2, 3, 0, 4), visible

    def _insert(self, sequence: Tokens) -> list[Node]:
        path, node = [], self._root
        for key in sequence.keys:
            if key not in node.children:
                node.children[key] = Node(node, key)
            node = node.children[key]
            path.append(node)
        for node in reversed(path):
            self._recent.pop(node, None)
            self._recent[node] = None
        return path

    def _make_room(self, needed: int, in_use: set[Node]) -> None:
        excess = len(self._recent) - max(self.capacity, len(in_use))
        for node in list(self._recent)[: max(0, excess)]:
            del self._recent[node]
            if node.parent:
                del node.parent.children[node.key]
            if node.slot >= 0:
                self._free.append(node.slot)
        if needed > len(self._free):
            old = len(self._slots)
            size = max(self.capacity, old + needed - len(self._free))
            slots, states = (t.new_empty((size, *t.shape[1:])) for t in (self._slots, self._states))
            slots[:old], states[:old] = self._slots, self._states
            self._slots, self._states = slots, states
            self._free[:0] = range(size - 1, old - 1, -1)

    def _compute(self, pack: dict[Node, tuple[Tokens, int]]) -> None:
        rows = {node: row for row, node in enumerate(pack)}
        stems = list(dict.fromkeys(node.parent for node in pack if node.parent not in rows))
        past, visible = self.past(stems)
        seen = visible.shape[1]
        mask = np.zeros((len(pack), seen + len(pack)), dtype=bool)
        for node, row in rows.items():
            if node.parent in rows:
                mask[row] = mask[rows[node.parent]]
            else:
                mask[row, :seen] = visible[stems.index(node.parent)]
            mask[row, seen + row] = True

        decoder = TorchDecoder(self._model, past)
        states = decoder.hidden(
            torch.stack([tokens.embeddings[index] for tokens, index in pack.values()]),
            torch.stack([tokens.positions[..., index] for tokens, index in pack.values()], dim=-1),
            mask,
        )
        slots = self._free[-len(pack) :]
        self._slots[slots] = decoder.latest(len(pack)).permute(3, 0, 1, 2, 4)
        self._states[slots] = states
        del self._free[-len(pack) :]
        for node, slot in zip(pack, slots, strict=True):
            node.slot = slot
        self.tokens_read += len(pack)
