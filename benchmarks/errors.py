"""Whether measurements are unbiased and their errors true, on simulated and on published sources.

python benchmarks/errors.py [TRIALS]

Each figure is the share of trials whose truth lies within one error, which should be 68%. An
extended source's true size, peak and FR ratio are those that it has without noise.
"""

import sys
import time
from pathlib import Path

import numpy as np
from astropy.table import Table
from shared import DATA

from morelli.astronomy.emission import RadioMap
from morelli.astronomy.measurements import measure
from morelli.errors import InputError
from morelli.ingest import Loader, Reading
from morelli.ingest.entries import Cutout

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.astronomy.trials import SOURCES, trials

LISTS = {"lotss": "catalogue.srl.fits", "scorpio": "ScorpioExtendedSourceField.srl.fits"}
POINT = 1.5  # the most that a listed point's total flux is of its peak


def simulated(count: int) -> None:
    print("For each figure: the share within one error of the truth, the median bias and error")
    for is_smoothed in (False, True):
        print("Noise", "smoothed by the beam" if is_smoothed else "of an interferometer")
        for name in SOURCES:
            print(f"  {name:16}", end="")
            for figure, (misses, errors) in trials(name, count, is_smoothed=is_smoothed).items():
                within, bias, error = (
                    np.mean(abs(misses) <= errors),
                    *np.median([misses, errors], 1),
                )
                print(f" {figure} {within:.0%} {bias:+.2f} {error:.2f} ", end="")
            print()


def published(survey: str) -> None:
    """Against the source finder's single Gaussians that are about as wide as the beam."""
    table = Table.read(DATA / "radio" / survey / LISTS[survey])
    mosaics = [path for path in (DATA / "radio" / survey).glob("*.fits") if ".srl" not in path.name]
    table = table[(table["S_Code"] == "S") & (table["Total_flux"] < POINT * table["Peak_flux"])]
    unit, ratios, pulls, seconds = table["Total_flux"].unit.to("mJy"), [], [], []
    with Loader(Reading(mosaic=mosaics, size=540)) as loader:
        for row in table:
            try:
                radio_map = RadioMap.of_fits(
                    loader.load(Cutout(float(row["RA"]), float(row["DEC"]))).data
                )
            except InputError:
                continue
            place = radio_map.position
            if own := [island for island in radio_map.islands if island.distance(place) < 1]:
                start = time.process_time()
                found = measure(radio_map, place, own, radius=90)
                seconds.append(time.process_time() - start)
                ours = np.array([found.peak_flux, found.total_flux])
                theirs = unit * np.array([row["Peak_flux"], row["Total_flux"]])
                ratios.append(ours / theirs)
                pulls.append(abs(ours - theirs) / [found.peak_flux_error, found.total_flux_error])
    print(
        f"{survey}: {len(ratios)} of {len(table)} points, in {1e3 * np.median(seconds):.1f} ms each"
    )
    print("  peak and total over the list's:", np.median(ratios, axis=0).round(3))
    print("  within one error of the list's:", (np.array(pulls) <= 1).sum(axis=0))


if __name__ == "__main__":
    simulated(int(sys.argv[1]) if sys.argv[1:] else 200)
    for name in LISTS:
        published(name)
