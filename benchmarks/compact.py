"""How the limits of `astronomy/triage.py` divide labelled galaxies from real compact sources.

    python benchmarks/compact.py

The compact ones are unrelated FIRST sources that lie alone near the rim of a training image. A few
of those are lobes, or galaxies in their own right.
"""

import csv
from collections import Counter

import numpy as np
from PIL import Image
from shared import DATA

from morelli.astronomy.emission import RadioMap
from morelli.astronomy.triage import RESOLVED, length_in_beams, triage

REACH, RIM, LEAST_PEAK = 45, (45, 68), 7  # px, px from the host, and times the noise


def main() -> None:
    lengths: dict[str, list[float]] = {"galaxies of one island": [], "sources near the rim": []}
    outcomes: dict[str, Counter[str | None]] = {"galaxies": Counter(), "rim": Counter()}
    with (DATA / "mirabest/train.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        levels = np.asarray(Image.open(DATA / "mirabest" / row["image"]).convert("L"))
        sky = RadioMap.of_picture(levels, pixel_scale=1.8, beam=5.4)
        outcomes["galaxies"][triage(sky, sky.middle, REACH)] += 1
        for island in sky.islands:
            is_alone = all(i is island or i.distance(island.summit) > REACH for i in sky.islands)
            distance = island.distance(sky.middle)
            if is_alone and distance < RIM[0]:
                lengths["galaxies of one island"].append(length_in_beams(sky, island))
            elif is_alone and distance < RIM[1] and island.peak > LEAST_PEAK * sky.noise:
                lengths["sources near the rim"].append(length_in_beams(sky, island))
                outcomes["rim"][triage(sky, island.summit, REACH)] += 1
    for name, values in lengths.items():
        quantiles = np.percentile(values, [1, 10, 50, 75, 90]).round(2)
        below = np.mean(np.array(values) < RESOLVED)
        print(f"{len(values)} {name}: 1, 10, 50, 75, 90% at {quantiles} beams; {below:.1%} compact")
    print({name: dict(counts) for name, counts in outcomes.items()})


if __name__ == "__main__":
    main()
