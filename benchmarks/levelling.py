"""The exemplars' error on MiraBest's training labels, by the level view's window and reach.

python benchmarks/levelling.py

Each figure is the mean over eight draws of so many labels, on the training images that are left.
"""

import csv
from statistics import fmean

import numpy as np
import torch
from PIL import Image
from shared import DATA

from morelli.classify.splits import draw
from morelli.classify.tuning import exemplars, level_view
from morelli.classify.tuning.encoder import smoothed
from morelli.classify.tuning.views import squares

SETTINGS = ((2.5, 2.2), (1.5, 2.2), (4, 2.2), (8, 2.2), (2.5, 1.7), (2.5, 2.9))
SIZES, DRAWS = (36, 145), 8


def error(pixels: torch.Tensor, targets: np.ndarray, size: int, seed: int) -> float:
    known = draw(targets, size, seed)
    rest = np.setdiff1d(range(len(targets)), known)
    voter = exemplars.Exemplars(exemplars.design_for(size), 2, ("mirror", "rotate"))
    voter.fit(pixels[known], smoothed(torch.eye(2)[targets[known]]))
    return float((voter.scores(pixels[rest]).argmax(1).numpy() != targets[rest]).mean())


def main() -> None:
    with (DATA / "mirabest/train.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    pixels = squares((Image.open(DATA / "mirabest" / row["image"]) for row in rows), 150, True)
    targets = np.array([int(row["label"] == "FR-II") for row in rows])
    for level_view.WINDOW, level_view.REACH in SETTINGS:
        means = (fmean(error(pixels, targets, n, seed) for seed in range(DRAWS)) for n in SIZES)
        print(
            f"window {level_view.WINDOW}, reach {level_view.REACH}:", *(f"{m:.1%}" for m in means)
        )


if __name__ == "__main__":
    main()
