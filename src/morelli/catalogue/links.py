"""A small network that says, of each two islands in view, whether they are one galaxy's.

It sees each pair beside every third island, since a core between two lobes ties them, and a lobe
that has a partner needs no other. Lengths are in beams, so that it serves any survey.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from morelli.astronomy.emission import Island, RadioMap

OF_A_PAIR, WIDTH = 22, 32  # numbers


@dataclass(frozen=True)
class IslandPairs:
    """What the network is told of some islands."""

    features: NDArray[np.float32]  # (islands, islands, OF_A_PAIR)
    places: NDArray[np.float32]  # (islands, 2), in beams
    gaps: NDArray[np.float64]  # (islands, islands): beams between their outlines

    @classmethod
    def of(cls, radio_map: RadioMap, islands: Sequence[Island]) -> "IslandPairs":
        beam, noise = radio_map.beam, radio_map.noise
        centres = np.array([island.centroid for island in islands])
        steps = centres[None] - centres[:, None]  # from the first of a pair to the second
        distances = np.hypot(steps[..., 0], steps[..., 1]).clip(1e-3)
        towards = steps / distances[..., None]
        own = np.array([_described(island, radio_map) for island in islands])
        facing = np.array(
            [_facing(i, to, beam.width) for i, to in zip(islands, towards, strict=True)]
        )
        reach, beams = facing[..., 0], distances / beam.width
        gaps = beams - reach - reach.T
        first = np.concatenate(
            [np.broadcast_to(own[:, None], (*gaps.shape, own.shape[1])), facing], -1
        )
        second = first.transpose(1, 0, 2)
        light = np.log([island.light / noise for island in islands])
        shared = [
            np.log1p(beams),
            np.arcsinh(gaps),
            np.arcsinh(gaps / (reach + reach.T + 0.5)),
            abs(light[:, None] - light),
        ]
        features = np.concatenate([first, second, np.stack(shared, -1)], -1)
        return cls(features.astype(np.float32), (centres / beam.width).astype(np.float32), gaps)


def _described(island: Island, radio_map: RadioMap) -> list[float]:
    """Its brightness, and how far it is from being a point."""
    beam, noise = radio_map.beam, radio_map.noise
    short, long = np.sqrt(np.linalg.eigvalsh(island.spread).clip(0) / beam.width**2)
    return [
        np.log(island.peak / noise) / 2 - 1.5,
        np.log(island.light / island.peak / beam.area),
        np.log(len(island.values) / beam.area) - 1,
        np.log(long + 0.1),
        np.log(short + 0.1),
    ]


def _facing(island: Island, towards: NDArray[np.float64], beam: float) -> NDArray[np.float64]:
    """For each direction: how far it reaches, its length along and across, and its peak's place."""
    along = np.einsum("ni,ij,nj->n", towards, island.spread, towards)
    across = np.trace(island.spread) - along
    reach = ((island.places - island.centroid) @ towards.T).max(axis=0) / beam
    summit = towards @ (island.summit - island.centroid) / beam
    stretch = np.log((along + 0.1) / (across.clip(0) + 0.1))
    return np.stack([reach, np.log1p(reach), stretch, np.arcsinh(2 * summit)], -1)


class LinkNetwork(nn.Module):
    """From `IslandPairs` to the log-odds of each link."""

    def __init__(self) -> None:
        super().__init__()
        self.pair = _layers(OF_A_PAIR, 2 * WIDTH, WIDTH)
        self.to_third = nn.Linear(WIDTH, 3 * WIDTH)
        self.angles = nn.Linear(2, WIDTH)
        self.head = _layers(2 * WIDTH, WIDTH, 1)

    def forward(self, features: Tensor, places: Tensor) -> Tensor:
        """(fields, n, n, features) and (fields, n, 2) give (fields, n, n)."""
        pairs = self.pair(torch.asinh(features)).relu()
        own, first, second = self.to_third(pairs).split(WIDTH, -1)
        towards = nn.functional.normalize(places[:, None] - places[:, :, None], dim=-1)
        at_third = torch.einsum("bikx,bjkx->bijk", towards, towards)
        at_first = torch.einsum("bijx,bikx->bijk", towards, towards)
        triples = own[:, :, :, None] + first[:, :, None] + second[:, None]
        triples = triples + self.angles(torch.stack([at_third, at_first], -1))
        differ = ~torch.eye(places.shape[1], dtype=torch.bool)
        is_third = differ[:, None] & differ[None]
        context = (triples.relu() * is_third[..., None]).amax(3)
        odds = self.head(torch.cat([pairs, context], -1))[..., 0]
        return torch.as_tensor((odds + odds.transpose(1, 2)) / 2)

    @torch.no_grad()
    def chances(self, pairs: IslandPairs) -> NDArray[np.float32]:
        """Of each link, with 1 on the diagonal."""
        features, places = torch.from_numpy(pairs.features), torch.from_numpy(pairs.places)
        odds = self(features[None], places[None])
        return odds[0].sigmoid().fill_diagonal_(1).numpy()  # type: ignore[no-any-return]


def _layers(before: int, between: int, after: int) -> nn.Module:
    return nn.Sequential(nn.Linear(before, between), nn.ReLU(), nn.Linear(between, after))
