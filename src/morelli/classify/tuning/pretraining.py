"""Learning from images without their labels, by matching two views of each (SimCLR)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from morelli.classify.tuning.loop import Schedule
from morelli.classify.tuning.networks import Network

FEWEST, MOST = 256, 4000  # images, labelled or not; fewer teach nothing that their labels do not
PAIRS = 60_000  # of views, to learn from
COST = 1.5e-3  # nominal seconds to learn from one pair
BATCH = 128
TEMPERATURE = 0.2


class ContrastLearner(nn.Module):
    """A network's body with images, as the loop needs it: rows in, loss out."""

    def __init__(self, network: Network, pixels: Tensor) -> None:
        super().__init__()
        self.body, width = network.body, network.body.width
        self.projection = nn.Sequential(
            nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, 64)
        )
        self._viewer, self._pixels = network.viewer, pixels

    def forward(self, rows: Sequence[int]) -> Tensor:
        pixels, device = self._pixels[[*rows, *rows]], next(self.parameters()).device
        views = self._viewer.view(pixels, self._viewer.reach(pixels), pose=None)
        points = nn.functional.normalize(self.projection(self.body(views.to(device))))
        likeness = (points @ points.T / TEMPERATURE).fill_diagonal_(-1e4)
        partners = torch.arange(len(points), device=device).roll(len(rows))
        return nn.functional.cross_entropy(likeness, partners)


def schedule_for(images: int) -> Schedule:
    return Schedule(epochs=max(3, round(PAIRS / images)), batch=BATCH, rate=6e-3, decay=0.1)
