"""Likeness as `stable` measures it. No label goes into it."""

import numpy as np

from morelli.classify.task import Query, Task
from morelli.images import WorkingCopy
from morelli.images.symmetries import close_up
from morelli.models.encoders import Matrix

COMPONENTS = 64
REDUCTION = 3  # of a close-up, before its pixels are compared


class Likeness:
    """The cosine of the encoder's vectors, and for an isolated object, that of its close-up too.

    An encoder made for photographs misses how light is spread along a faint object. The pixels
    show that, once size and angle are taken out.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._vectors = Whitened(task.examples.vectors)
        self._shapes = None
        if task.domain.isolated:
            copies = (task.collection.items.copy(member.copy) for member in task.examples.members)
            self._shapes = Whitened(np.vstack([self._poses(copy) for copy in copies]))

    def nearest(self, query: Query) -> list[int]:
        """Every labelled image but the query itself, the most like it first."""
        likeness = self._vectors.cosines(query.vector)
        if self._shapes:
            poses = self._shapes.cosines(self._poses(query.copy)[0])
            likeness = likeness + poses.reshape(len(likeness), -1).max(axis=1)
        order = np.argsort(-likeness, kind="stable")
        return [int(n) for n in order[~np.isin(order, self._task.examples.twins(query.vector))]]

    def _poses(self, copy: WorkingCopy) -> Matrix:
        """A row for each way in which the symmetries let a level close-up lie."""
        symmetries = self._task.domain.symmetries
        view = close_up(self._task.picture(copy).image, symmetries).reduce(REDUCTION)
        poses = [np.asarray(view, dtype=np.float32)]
        poses += [pose[::-1, ::-1] for pose in poses if "rotate" in symmetries]
        poses += [pose[:, ::-1] for pose in poses if "mirror" in symmetries]
        return _unit(np.array(poses).reshape(len(poses), -1))


class Whitened:
    """Vectors vary mostly along a few directions. Half whitening lets the others count."""

    def __init__(self, rows: Matrix) -> None:
        self._mean = rows.mean(axis=0)
        centred = (rows - self._mean).astype(np.float64)
        variances, axes = np.linalg.eigh(centred.T @ centred)
        kept = min(COMPONENTS, max(2, len(rows) // 4))
        self._axes = axes[:, -kept:] / variances[-kept:].clip(1e-12) ** 0.25
        self._points = _unit(centred @ self._axes)

    def cosines(self, vector: Matrix) -> Matrix:
        return self._points @ _unit((vector - self._mean) @ self._axes)


def _unit(rows: np.ndarray) -> Matrix:
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9), np.float32)
