"""Fits `SCATTER` of morelli/catalogue/hosts.py on MiraBest's training table, and checks it.

    python benchmarks/fit_hosts.py WORK

Each fold's galaxies are put in a crowded field, where the finder's network that never saw them
suggests the places. The check draws unrelated rows about each galaxy, and leaves out as many hosts
as the matching expects. Each half of the galaxies is checked by a fit on the other.
"""

import argparse
import pickle
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from astropy.table import Table
from scipy.optimize import minimize
from shared import DATA, collection
from skies import read, tool, write

import morelli
from morelli.astronomy.projection import offset_between
from morelli.catalogue.cataloguer import Target
from morelli.catalogue.host_table import IN_TABLE
from morelli.catalogue.hosts import PLAUSIBLE, HostLikelihood, Scatter
from morelli.catalogue.prediction import CENTRE, HostPlace, Prediction
from morelli.classify.fitting import blind_parts

Known = list[tuple[Prediction, np.ndarray]]  # each galaxy, and its host's offset from it
START = np.log([0.1, 0.01, 0.01, 0.2, 0.08, 0.03, 0.3, 0.1, 0.05, 0.3, 0.2, 0.1, 0.1, 0.8, 4])
DENSITIES = (3_000, 15_000)  # rows to the square degree
DRAWS = 10


def known_hosts(work: Path) -> tuple[Known, Known]:
    """With the finder's places, and with only the centre of light."""
    survey, known, centred = collection("survey", work), [], []
    classifier = morelli.Classifier("finder", positions="rough").fit(survey)
    cataloguer, labeller = classifier.cataloguer, classifier.labeller
    table = {row["id"]: row for row in read(DATA / "mirabest/train.csv")}
    for fold, (method, numbers) in enumerate(blind_parts(labeller, cataloguer.options)):
        rows = [table[labeller.task.examples.members[n].id] for n in numbers]
        sky = work / f"fold-{fold}"
        if not sky.exists():
            tool("make_field.py", write(work / "fold.csv", rows, DATA / "mirabest"), sky, 10 + fold)
        by_flux = sorted(read(sky / "truth.csv"), key=lambda row: float(row["flux_mjy"]))
        brightest = {row["parent"]: row for row in by_flux if row["host"]}
        names = {row["id"]: row["host"] for row in brightest.values()}
        optical = {row["id"]: (row["RA"], row["DEC"]) for row in Table.read(sky / "optical.fits")}
        inputs = classifier.check_inputs(
            survey, sky / "components.fits", mosaic=sky / "mosaic.fits"
        )
        blind = replace(labeller, fitted=replace(labeller.fitted, method=method))
        blind.space = None  # nothing here needs the nearest labelled images
        for entry, copy in inputs.read(e for e in inputs.entries(()) if e.id in names):
            (one,) = replace(cataloguer, labeller=blind).judge([Target(copy)], {})
            p, galaxy, host = one.prediction, one.sighting.galaxy, optical[names[entry.id]]
            known.append((p, offset_between(p.host_places[0][:2], host)))
            if galaxy.extent.is_resolved:
                centre, middle = galaxy.radio_map.sky(galaxy.centre_of_light), p.host_places[-1]
                places = HostPlace(*centre, 1, CENTRE, middle.beam), middle
                centred.append((replace(p, host_places=places), offset_between(centre, host)))
    return known, centred


def fitted(known: Known) -> Scatter:
    likelihoods = [HostLikelihood.of(p, offset[None]) for p, offset in known]

    def scatter(values: np.ndarray) -> Scatter:
        *widths, astray, trust, freedom = values.tolist()
        return Scatter(
            tuple(tuple(widths[n : n + 3]) for n in (0, 3, 6, 9)), astray, trust, freedom
        )

    def loss(logs: np.ndarray) -> float:
        own = scatter(np.exp(logs))
        return -float(np.log([one.densities(own) for one in likelihoods]).mean())

    bounds = [(-6, 0)] * 12 + [(-5, -0.5), (-2, 1), (0, 4)]
    return scatter(np.exp(minimize(loss, START, bounds=bounds, tol=1e-4).x).round(3))


def trials(known: Known, scatter: Scatter, density: float) -> list[tuple[float, bool, bool]]:
    """The best row's probability, whether it is the host, and whether the table has that."""
    random, found, density = np.random.default_rng(0), [], density / 3600**2
    for p, offset in known * DRAWS:
        reach, is_there = 30 + (p.measurements.size or 0), random.random() < IN_TABLE
        others = random.uniform(-reach, reach, (random.poisson(density * 4 * reach**2), 2))
        ratios = HostLikelihood.of(p, np.vstack([offset, others])).densities(scatter) / density
        ratios[0] *= is_there
        chances = IN_TABLE * ratios / (IN_TABLE * ratios.sum() + 1 - IN_TABLE)
        found.append((chances.max(), is_there and chances.argmax() == 0, is_there))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    kept = parser.parse_args().work / "known-hosts.pickle"
    if not kept.exists():
        kept.write_bytes(pickle.dumps(known_hosts(kept.parent)))
    found, centred = pickle.loads(kept.read_bytes())
    print(len(found), "galaxies:", fitted(found + centred))
    others = [fitted(found[n::2] + centred[n::2]) for n in (1, 0)]
    for known, density in product((found, centred), DENSITIES):
        halves = [trials(known[n::2], others[n], density) for n in (0, 1)]
        chances, right, there = np.vstack(halves).T
        print("With a finder," if known is found else "With none,", end=" ")
        share = (right * (chances >= PLAUSIBLE)).sum() / there.sum()
        print(f"{density:,} rows to the square degree: {share:.3f} of the hosts in it are named")
        for low, high in ((PLAUSIBLE, 0.3), (0.3, 0.6), (0.6, 0.8), (0.8, 0.95), (0.95, 1)):
            own = (low <= chances) & (chances < high)
            said, true = chances[own].mean(), right[own].mean()
            print(f"  {low}-{high}: {own.mean():.3f} of all, said {said:.3f}, right {true:.3f}")


if __name__ == "__main__":
    main()
