"""Which islands make one galaxy, by a `LinkNetwork` that learns from simulated fields."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load, save
from scipy.sparse.csgraph import connected_components

from morelli.astronomy.emission import WIDEST_SIDELOBE, Island, RadioMap
from morelli.astronomy.extent import extent_of
from morelli.batch import track
from morelli.catalogue.galaxy import Group
from morelli.catalogue.links import IslandPairs, LinkNetwork
from morelli.catalogue.simulation import Degradation, Random, SimulatedField, Simulator, Template
from morelli.classify.tuning.loop import seeded

IN_VIEW = 10  # islands that are weighed at once
FIELDS_EACH, FIELDS = 8, (300, 5000)  # for each label, and the fewest and the most
EPOCHS, BATCH, RATE = 20, 32, 5e-3
LINKED, DOUBTED = (
    0.5,
    0.25,
)  # the chance from which two are one galaxy's, and from which they may be
# The shares of the fields with a second galaxy, and with nebulae or a point in place of the galaxy.
PAIRED, NEBULOUS, COMPACT = 0.15, 0.06, 0.15
OUTSHINES, CORE_WITHIN = 10, 10  # a core's light over its lobes', and their gap in beams
FURTHEST = 50  # beams between two outlines; the simulated fields show nothing of wider pairs
MATTERS = 0.1  # of a galaxy's light, which an island needs for a doubt about it to count


class Grouper:
    """A trained network. It pickles, and is stored, as its few weights."""

    def __init__(self, weights: bytes) -> None:
        self.weights, self._network = weights, LinkNetwork()
        self._network.load_state_dict(load(weights))

    def __reduce__(self) -> tuple[type["Grouper"], tuple[bytes]]:
        return Grouper, (self.weights,)

    def group_of(self, radio_map: RadioMap, island: Island) -> Group:
        """The galaxy that an island is part of."""
        near = _in_view(radio_map, island)
        if len(near) == 1:
            return Group(near)
        pairs = IslandPairs.of(radio_map, near)
        chances = self._network.chances(pairs) * (pairs.gaps <= FURTHEST)
        likely, sure, possible = (_joined(chances > c) for c in (LINKED, 1 - DOUBTED, DOUBTED))
        light = np.array([one.light for one in near])
        in_doubt = light[possible & ~sure].sum()
        own = [one for one, is_own in zip(near, likely, strict=True) if is_own]
        if lobes := _outshone_lobes(radio_map, own, near):
            return Group(own + lobes, is_doubtful=True)
        return Group(own, is_doubtful=bool(in_doubt > MATTERS * light[likely].sum()))

    @classmethod
    def trained(cls, templates: Sequence[Template], simulator: Simulator) -> "Grouper":
        count, random = (
            int(np.clip(FIELDS_EACH * len(templates), *FIELDS)),
            np.random.default_rng(0),
        )
        by_size: dict[int, list[tuple[torch.Tensor, ...]]] = {}
        for n in track(range(count), "Simulating fields", count):
            field = _field(templates[n % len(templates)], templates, simulator, random)
            if example := _example(field):
                by_size.setdefault(len(example[0]), []).append(example)
        with seeded("grouping"):
            network = LinkNetwork()
            stacks = [list(map(torch.stack, zip(*s, strict=True))) for s in by_size.values()]
            _train(network, stacks)
        return cls(save(network.state_dict()))


def _in_view(radio_map: RadioMap, island: Island) -> list[Island]:
    """It first, and then the others that are brightest for their distance from it."""

    def pull(other: Island) -> float:
        distance = np.hypot(*(other.centroid - island.centroid)) + radio_map.beam.width
        return float(other.light / distance**2)

    others = (other for other in radio_map.islands if other is not island)
    return [island, *sorted(others, key=pull, reverse=True)[: IN_VIEW - 1]]


def _outshone_lobes(radio_map: RadioMap, own: list[Island], near: list[Island]) -> list[Island]:
    """Faint, resolved islands beside a bright point. The labelled pictures' few levels cannot show
    such a galaxy, so the network has seen none, and would leave its core a mere point."""
    core = own[0]
    fainter = [island for island in near[1:] if OUTSHINES * island.light < core.light]
    if len(own) > 1 or not fainter or extent_of(radio_map, own).is_resolved:
        return []
    lobes = [i for i in fainter if len(i.values) > WIDEST_SIDELOBE * radio_map.beam.area]
    return lobes if any(core.gap(i) < CORE_WITHIN * radio_map.beam.width for i in lobes) else []


def _joined(are_linked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which are linked to the first, by any chain."""
    numbers = connected_components(are_linked, directed=False)[1]
    return np.asarray(numbers == numbers[0])


def _field(
    galaxy: Template, galaxies: Sequence[Template], simulator: Simulator, random: Random
) -> SimulatedField:
    others = []
    if random.random() < COMPACT:
        galaxy = simulator.point(random)
    if random.random() < PAIRED:
        others.append(galaxies[int(random.integers(len(galaxies)))])
    if random.random() < NEBULOUS:
        galaxy, *others = (simulator.nebula(random) for _ in range(5))
    return simulator.crowded(galaxy, Degradation.drawn(random), random, others)


def _example(field: SimulatedField) -> tuple[torch.Tensor, ...] | None:
    """The features and places of the islands about the galaxy, and which pairs are linked."""
    if not field.own_islands:
        return None
    near = _in_view(field.radio_map, max(field.own_islands, key=lambda island: island.light))
    if len(near) == 1:
        return None
    pairs, owners = IslandPairs.of(field.radio_map, near), np.array([*map(field.owner_of, near)])
    are_linked = (owners[:, None] == owners) & (owners > 0)
    return tuple(map(torch.from_numpy, (pairs.features, pairs.places, are_linked)))


def _train(network: LinkNetwork, stacks: list[list[torch.Tensor]]) -> None:
    """A stack has the fields with one number of islands, so that a batch needs no padding."""
    steps = sum(-(-len(stack[0]) // BATCH) for stack in stacks)
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=EPOCHS * steps or 1)
    for _ in range(EPOCHS):
        batches = [(s, rows) for s in stacks for rows in torch.randperm(len(s[0])).split(BATCH)]
        for n in torch.randperm(len(batches)).tolist():
            stack, rows = batches[n]
            features, places, are_linked = (part[rows] for part in stack)
            losses = torch.nn.functional.binary_cross_entropy_with_logits(
                network(features, places), are_linked.float(), reduction="none"
            )
            optimiser.zero_grad()
            (losses.triu(1).sum() / BATCH).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimiser.step()
            schedule.step()
