"""DeBERTa projects its table of relative positions again for each text, which is half its work."""

from typing import Any

import torch


def keep_position_projections(encoder: Any) -> None:
    """Each is then computed once. The scores stay as they were."""
    table = encoder.get_rel_embedding()
    if table is None:
        return
    encoder.get_rel_embedding = lambda: table
    for attention in (layer.attention.self for layer in encoder.layer):
        attention.query_proj = _Projection(attention.query_proj, table)
        attention.key_proj = _Projection(attention.key_proj, table)


class _Projection(torch.nn.Module):
    """A layer that projects both tokens and the table, and remembers what the table gave."""

    def __init__(self, layer: torch.nn.Module, table: torch.Tensor) -> None:
        super().__init__()
        self.layer, self._table = layer, table
        self._projected: torch.Tensor | None = None

    def forward(self, inputs: torch.Tensor) -> Any:
        if inputs.data_ptr() != self._table.data_ptr():
            return self.layer(inputs)
        if self._projected is None:
            self._projected = self.layer(inputs)
        return self._projected
