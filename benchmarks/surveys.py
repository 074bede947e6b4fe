"""Cutting and classifying a survey's sources. RELEASE is the `src` folder of the released version.

python benchmarks/surveys.py WORK add RELEASE [N]        N cutouts from a 4 GB mosaic, stored
python benchmarks/surveys.py WORK classify RELEASE [N]   N cutouts, labelled by one tuned network
python benchmarks/surveys.py WORK workers RELEASE [N]    the same on one Ray worker, and on two
python benchmarks/surveys.py WORK catalogue RELEASE [N]  FITS tables of N / 10 and N rows, streamed

Every process has one thread. The last three share a collection that the release builds once.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from scale import RANDOM, sky, sources

HERE = Path(__file__).resolve().parents[1] / "src"
CELLS, CELL = 20, 200  # sources along a side of the field, and the pixels between them
KNOWN = 40  # labelled sources
TUNED = ("--method", "encoder", "--encoder", "tuned")
# Through a small process, since a child of this process would start out with its peak.
METER = (
    "import os, sys; _, s, u = os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0); "
    "print(s, u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
)
# All that `classify` does to a source before a model sees it.
CUTTING = """
import csv, sys, time
from morelli import Collection
from morelli.images import render
from morelli.ingest import Loader, Reading
from morelli.ingest.entries import Cutout
scaling, rows = Collection(sys.argv[1]).domain.fits, list(csv.DictReader(open(sys.argv[2])))
with Loader(Reading(mosaic=sys.argv[3], size=540)) as loader:
    for n, row in enumerate(rows):
        start = time.process_time() if n < 2 else start
        copy = loader.load(Cutout(float(row["ra"]), float(row["dec"])))
        copy.digest, render(copy, scaling)
print((len(rows) - 1) / (time.process_time() - start))
"""
# All that `classify` does to a row, apart from its image.
STREAMING = """
import sys
from pathlib import Path
from morelli import Collection
from morelli.estimator.table import save_predictions
from morelli.estimator.inputs import Inputs
from morelli.catalogue.prediction import Prediction
from morelli.ingest import Reading
inputs = Inputs(Collection(sys.argv[1]), [sys.argv[2]], Reading(mosaic=sys.argv[3]))
rows = (Prediction(e.id, "a", row=e.row.index, columns=e.row.cells) for e in inputs.entries([]))
save_predictions(Path(sys.argv[4]), rows, source=inputs.columns, table=inputs.table)
"""


@dataclass(frozen=True)
class Timing:
    """Of one process."""

    seconds: float
    cpu: float
    megabytes: float
    lines: list[str]
    arrivals: list[float]  # of each line, on the clock

    @property
    def rate(self) -> float:
        """Lines a second, after the first quarter, in which models are still being loaded."""
        first = len(self.lines) // 4 // 64 * 64 or 64  # at the end of a batch for each worker
        return (len(self.lines) - first) / (self.arrivals[-1] - self.arrivals[first - 1])

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu:.1f} s of CPU, {self.megabytes:.0f} MB"


def python(source: Path, *arguments: object, **variables: str) -> Timing:
    """With the Morelli in `source`, and any packages in `deps` beside it."""
    path = os.pathsep.join(map(str, (source, source.parent / "deps")))
    own = {"PYTHONPATH": path, "OMP_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1", **variables}
    command = [sys.executable, "-c", METER, sys.executable, *map(str, arguments)]
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | own) as job:
        timed = [(line, time.monotonic()) for line in job.stdout]
    status, cpu, peak = map(float, timed.pop()[0].split())
    if status:
        raise SystemExit(f"Failed: {arguments}")
    return Timing(time.monotonic() - start, cpu, peak, [t[0] for t in timed], [t[1] for t in timed])


def morelli(source: Path, *arguments: object, **variables: str) -> Timing:
    return python(source, "-m", "morelli", *arguments, **variables)


def add(work: Path, release: Path, size: int = 1800) -> None:
    wcs = sky(file := work / "mosaic.fits", 32_768, RANDOM.normal(size=(512, 512)))
    table = sources(work / "sources.csv", wcs, RANDOM.uniform(0, 32_767, (size, 2)))
    options, runs = ("--mosaic", file, "--domain", "radio", "--no-embed"), []
    for name, source in (("The release", release), ("This version", HERE)):
        shutil.rmtree(work / "cut", ignore_errors=True)
        runs.append(run := morelli(source, "add", work / "cut", table, *options))
        print(f"{name}: {run}; {size / run.seconds:.0f} sources a second")
    old, new = runs
    print(f"{old.seconds / new.seconds:.1f} times as fast; {old.cpu / new.cpu:.1f} times by CPU")
    file.unlink()
    shutil.rmtree(work / "cut")


def classify(work: Path, release: Path, size: int = 384) -> None:
    table, field, runs, cuts = new_sources(work, release, size), work / "field.fits", [], []
    versions = (("The release", release, ()), ("This version", HERE, ("--positions", "host")))
    for name, source, own in versions:
        arguments = [fresh(work), table, "--mosaic", field, *TUNED, *own, "--json"]
        runs.append(run := morelli(source, "classify", *arguments))
        cuts.append(float(python(source, "-c", CUTTING, fresh(work), table, field).lines[0]))
        print(f"{name}: {run}; {run.rate:.0f} labels a second; {cuts[-1]:.0f} cuts a CPU second")
    print(f"Cutting and rendering: {cuts[1] / cuts[0]:.1f} times as fast")
    print(f"With the network and all else: {runs[1].rate / runs[0].rate:.1f} times as fast")


def workers(work: Path, release: Path, size: int = 1280) -> None:
    """Ray's tasks claim enough cores to leave room for just so many, and use one each."""
    table, runs = new_sources(work, release, size), []
    shutil.rmtree(embedded := work / "embedded", ignore_errors=True)
    morelli(HERE, "add", shutil.copytree(work / "tuned", embedded))  # so that Ray only classifies
    for count in (1, 2):
        arguments = [fresh(work, "embedded"), table, "--mosaic", work / "field.fits", *TUNED]
        cores = str(len(os.sched_getaffinity(0)) // count)
        arguments += ["--positions", "host", "--json", "--ray", "local"]
        runs.append(run := morelli(HERE, "classify", *arguments, MORELLI_RAY_CPUS=cores))
        print(f"{count}: {run.seconds:.1f} s in all; {run.rate:.0f} labels a second once started")
    same = "the same" if runs[0].lines == runs[1].lines else "DIFFERENT"
    print(f"{runs[1].rate / runs[0].rate:.2f} times as fast, with {same} results")


def catalogue(work: Path, release: Path, size: int = 200_000) -> None:
    """Read twice and written as FITS with the labels' columns. No image is cut or labelled."""
    build(work, release)
    peaks, table = [], work / "long.fits"
    for count in (size // 10, size):
        names = np.char.add("ILT", np.arange(count).astype("S9").astype(str))
        columns = {"Source_Name": names, "RA": RANDOM.uniform(149, 151, count)}
        columns |= {"DEC": RANDOM.uniform(1, 3, count), "Flux": RANDOM.lognormal(size=count)}
        Table(columns).write(table, overwrite=True)
        files = (table, work / "field.fits", work / "labels.fits")
        run = python(HERE, "-c", STREAMING, fresh(work), *files)
        print(f"{fits.getval(files[-1], 'NAXIS2', ext=1):,} rows: {run}")
        peaks.append(run.megabytes)
    print(f"{peaks[1] / peaks[0]:.2f} times the memory")


def build(work: Path, release: Path) -> None:
    """A field of single and double sources in noise, and a network tuned on a few of them."""
    if (work / "tuned").exists():
        return
    pixels, kinds = RANDOM.normal(size=(CELLS, CELL, CELLS, CELL)), ("single", "double")
    for number, picture in enumerate(galaxies()):
        pixels[number // CELLS, :, number % CELLS] += picture
    wcs = sky(field := work / "field.fits", CELLS * CELL, pixels.reshape(CELLS * CELL, -1))
    places = centres(np.arange(KNOWN))
    known = sources(work / "known.csv", wcs, places, [kinds[n % 2] for n in range(KNOWN)])
    shutil.rmtree(draft := work / "draft", ignore_errors=True)
    morelli(release, "add", draft, known, "--mosaic", field, "--domain", "radio", "--no-embed")
    morelli(release, "tune", draft, "--ensemble", 1, "--epochs", 1)
    draft.rename(work / "tuned")


def galaxies() -> Iterator[np.ndarray]:
    y, x = np.indices((CELL, CELL)) - (CELL - 1) / 2
    for number in range(CELLS**2):
        angle, arm = RANDOM.uniform(0, np.pi), RANDOM.uniform(10, 25) if number % 2 else 3
        dx, dy = arm * np.cos(angle), arm * np.sin(angle)
        yield sum(20 * np.exp(-((x - s * dx) ** 2 + (y - s * dy) ** 2) / 32) for s in (1, -1))


def centres(numbers: np.ndarray) -> np.ndarray:
    return CELL * np.column_stack([numbers % CELLS, numbers // CELLS]) + (CELL - 1) / 2


def new_sources(work: Path, release: Path, size: int) -> Path:
    """The unlabelled ones in turn, each time a little off."""
    build(work, release)
    places = centres(KNOWN + np.arange(size) % (CELLS**2 - KNOWN))
    wcs = WCS(fits.getheader(work / "field.fits"))
    return sources(work / "new.csv", wcs, places + RANDOM.uniform(-4, 4, places.shape))


def fresh(work: Path, name: str = "tuned") -> Path:
    """A copy of the collection, which has no results to resume from."""
    shutil.rmtree(work / "copy", ignore_errors=True)
    return shutil.copytree(work / name, work / "copy")


if __name__ == "__main__":
    (folder := Path(sys.argv[1]).resolve()).mkdir(parents=True, exist_ok=True)
    jobs = {job.__name__: job for job in (add, classify, workers, catalogue)}
    jobs[sys.argv[2]](folder, Path(sys.argv[3]).resolve(), *map(int, sys.argv[4:]))
