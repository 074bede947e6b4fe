"""What novelty sets aside, of galaxies that the collection lacks and of other images.

    python benchmarks/novelty.py COLLECTION HELD_OUT.csv METHOD...

`skies.py WORK choose field` leaves such a collection and table, as WORK/rest and WORK/held.csv.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from shared import DATA

import morelli

EACH, SIDE = 30, 150


def strangers() -> dict[str, list[Image.Image]]:
    random, radius = np.random.default_rng(0), np.hypot(*(np.indices((SIDE, SIDE)) - SIDE / 2))

    def picture(levels: np.ndarray) -> Image.Image:
        return Image.fromarray((255 * levels.clip(0) / levels.max()).astype(np.uint8))

    paintings = sorted((DATA / "aic/images").iterdir())[:EACH]
    noise = (gaussian_filter(random.standard_normal(radius.shape), 1.3) for _ in range(EACH))
    rings = (np.exp(-((radius - size) ** 2) / 8) for size in np.linspace(10, 60, EACH))
    return {
        "paintings": [Image.open(file).convert("RGB") for file in paintings],
        "unclipped noise": list(map(picture, noise)),
        "rings": list(map(picture, rings)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("methods", nargs="+")
    options = parser.parse_args()
    survey = morelli.Collection(options.collection, create=False)
    for method in options.methods:
        classifier = morelli.Classifier(method).fit(survey)
        for name, images in ({"held-out galaxies": options.table} | strangers()).items():
            found = classifier.classify(images).predictions
            aside, warned = sum(not p.label for p in found), sum(bool(p.warnings) for p in found)
            low, median, high = np.nanpercentile([p.novelty or np.nan for p in found], [0, 50, 100])
            print(
                f"{method}, {name}: {aside} of {len(found)} set aside, {warned} warned of; "
                f"novelty {median:.1f} ({low:.1f}–{high:.1f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
