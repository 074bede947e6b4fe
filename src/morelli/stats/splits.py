"""Splits of labelled images that keep each group, such as an image and its copies, on one side."""

import warnings
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from morelli.stats.calibration import Targets


def joined(*keys: Sequence[Hashable | None]) -> Targets:
    """A group number for each row. Rows that share any key are in one group; None joins none."""
    size = len(keys[0])
    links = []
    for column in keys:
        first: dict[Hashable, int] = {}
        links += [(first.setdefault(k, n), n) for n, k in enumerate(column) if k is not None]
    ends = np.array(links, dtype=int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=int)


def deal(targets: Targets, groups: Targets, folds: int, seed: int) -> Targets:
    """Each row's fold, with the classes spread evenly. Too few groups give fewer folds."""
    from sklearn.model_selection import StratifiedGroupKFold

    folds = min(folds, len(set(groups.tolist())), int(np.bincount(targets).max()))
    dealt = np.zeros(len(targets), dtype=int)
    if folds > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # a class that cannot reach every fold
            splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed % 2**32)
            for fold, (_, rows) in enumerate(splitter.split(targets, targets, groups)):
                dealt[rows] = fold
    return np.asarray(np.unique(dealt, return_inverse=True)[1])


def draw(targets: Targets, size: int, seed: int) -> list[int]:
    """`size` rows in the classes' proportions, starting with two of each.

    With one seed, a smaller draw is part of every larger one.
    """
    order = np.random.default_rng(seed).permutation(len(targets))
    place = np.zeros(len(targets))
    for target in np.unique(targets):
        own = order[targets[order] == target]
        ranks = np.arange(len(own))
        place[own] = np.where(ranks < 2, ranks - 2, (ranks + 0.5) / len(own))
    return sorted(np.argsort(place, kind="stable")[:size].tolist())
