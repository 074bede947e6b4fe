"""One pass of the language model over packed tokens, each seeing only what its mask allows."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def attention_bias(mask: Mask, like: torch.Tensor) -> torch.Tensor:
    hidden = torch.from_numpy(~mask).to(like.device)
    return like.new_zeros(mask.shape).masked_fill(hidden, torch.finfo(like.dtype).min)[None, None]


class TorchDecoder:
    """Goes on from `past`, of shape (layers, 2, heads, tokens, head width), keys then values."""

    def __init__(self, model: Any, past: torch.Tensor) -> None:
        from transformers import DynamicCache

        self._decoder = model.get_decoder()
        self._head = model.get_output_embeddings()
        self._cache = DynamicCache()
        for layer, (keys, values) in enumerate(past):
            self._cache.update(keys[None], values[None], layer)

    def hidden(self, embeddings: torch.Tensor, positions: torch.Tensor, mask: Mask) -> torch.Tensor:
        """(new, width), (new,) or (3, new), and (new, past + new) give (new, width)."""
        output = self._decoder(
            inputs_embeds=embeddings[None],
            position_ids=positions.unsqueeze(-2).to(embeddings.device),
            attention_mask=attention_bias(mask, embeddings),
            cache=self._cache,
            use_cache=True,
        )
        states: torch.Tensor = output.last_hidden_state[0]
        return states

    def logits(
        self, embeddings: torch.Tensor, positions: torch.Tensor, mask: Mask, rows: list[int]
    ) -> NDArray[np.float32]:
        logits = self._head(self.hidden(embeddings, positions, mask)[rows])
        return np.asarray(logits.float().cpu(), dtype=np.float32)

    def latest(self, tokens: int) -> torch.Tensor:
        """The keys and values of the last tokens, in the shape of `past`."""
        return torch.stack(
            [
                torch.cat([layer.keys[:, :, -tokens:], layer.values[:, :, -tokens:]])
                for layer in self._cache.layers
            ]
        )
