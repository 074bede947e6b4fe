"""Every split of labelled images. A group, such as an image and its copies, stays on one side."""

import math
import warnings
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from morelli.classify.examples import Examples
from morelli.stats.calibration import Targets

FOLDS = 5


def joined_groups(*keys: Sequence[Hashable | None]) -> Targets:
    """A group number for each row. Rows that share any key are in one group; None joins none."""
    size = len(keys[0])
    links = []
    for column in keys:
        first: dict[Hashable, int] = {}
        links += [(first.setdefault(k, n), n) for n, k in enumerate(column) if k is not None]
    ends = np.array(links, dtype=int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=int)


def assign_folds(targets: Targets, groups: Targets, seed: int | None = None) -> Targets:
    """Each row's fold, with the classes spread evenly. Too few groups give fewer folds.

    With no `seed`, the groups take the folds in turn, class by class.
    """
    if seed is None:
        _, first_rows, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
        turns = np.argsort(np.lexsort((first_rows, targets[first_rows])))
        return np.asarray(turns[group_of_row] % FOLDS)
    from sklearn.model_selection import StratifiedGroupKFold

    folds = min(FOLDS, len(set(groups.tolist())), int(np.bincount(targets).max()))
    assigned = np.zeros(len(targets), dtype=int)
    if folds > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # a class that cannot reach every fold
            splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed % 2**32)
            for fold, (_, rows) in enumerate(splitter.split(targets, targets, groups)):
                assigned[rows] = fold
    return np.asarray(np.unique(assigned, return_inverse=True)[1])


def calibration_split(
    examples: Examples, size: int, among: Sequence[int] | None = None
) -> tuple[list[int], list[int]]:
    """About `size` labelled images: a third to fit weights on, and the rest to set thresholds.

    The first part has the classes' proportions. The second has each class alike, as far as it can.
    """
    groups = examples.groups
    by_class = [sorted(rows, key=lambda row: groups[row]) for rows in examples.by_class(among)]
    share = min(size / max(1, sum(map(len, by_class))), 1)
    most = max(1, 2 * size // 3 // len(examples.classes))
    setting = [row for rows in by_class for row in rows[: min(2 * len(rows) // 3, most)]]
    taken = set(groups[setting].tolist())
    fitting = []
    for rows in by_class:
        free = [row for row in rows if groups[row] not in taken]
        fitting += free[: math.ceil(share * len(rows) / 3)]
    return fitting, setting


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
