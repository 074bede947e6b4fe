"""`classify` on a mosaic and a source finder's catalogue, built by the shared make_sky.py.

    python benchmarks/sky.py WORK folds [FOLD...] [--method M]   skies of the training table's folds
    python benchmarks/sky.py WORK test                           labels to catalogue, timed

Each fold's sky holds galaxies that its collection lacks. It is scored as built, and again with
as much noise added everywhere. Every choice is made on those, and none on `test`.
"""

import argparse
import csv
import json
import runpy
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from auto import copied
from scipy.ndimage import gaussian_filter
from shared import DATA, SHARED, collection, hardware, training_folds

import morelli

SKY = runpy.run_path(str(SHARED / "tools/make_sky.py"))
Row = dict[str, Any]


def read(table: Path) -> list[Row]:
    with table.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def with_truth(predictions: list[Row], sky: Path) -> list[Row]:
    truth = {row["id"]: row for row in read(sky / "truth.csv")}
    return [
        p | {"kind": truth[p["id"]]["kind"], "truth": truth[p["id"]]["label"]} for p in predictions
    ]


def report(title: str, rows: list[Row]) -> None:
    galaxies, others = [r for r in rows if r["truth"]], [r for r in rows if not r["truth"]]
    wrong = [r for r in galaxies if r["label"] != r["truth"]]

    def sure(some: list[Row]) -> list[Row]:
        return [r for r in some if r["label"] and not r["unsure"]]

    covered = sum(r["truth"] in (r["candidates"] or ()) for r in galaxies)
    print(
        f"{title}: {len(wrong)} of {len(galaxies)} galaxies wrong, {len(sure(wrong))} as sure; "
        f"{len(sure(galaxies)) / len(galaxies):.1%} sure; coverage {covered / len(galaxies):.1%}; "
        f"{len(sure(others))} of {len(others)} others sure"
    )
    print("  wrong:", dict(Counter(f"{r['kind']}, {r['outcome']}" for r in wrong)))
    print("  others:", dict(Counter(f"{r['kind']}, {r['outcome']}" for r in others)))
    if selected := [r for r in rows if r["selected"]]:
        true = sum(r["truth"] == "FR-II" for r in selected)
        everyone = sum(r["truth"] == "FR-II" for r in rows)
        print(
            f"  FR-II=0.95: purity {true / len(selected):.1%}, completeness {true / everyone:.1%}"
        )


def add_noise(sky: Path, seed: int) -> None:
    pixels, header = fits.getdata(sky / "mosaic.fits", header=True)
    noise = gaussian_filter(np.random.default_rng(seed).standard_normal(pixels.shape), SKY["SIGMA"])
    noisy = pixels + SKY["RMS"] * noise / noise.std()
    fits.writeto(sky / "noisy.fits", noisy.astype("f4"), header, overwrite=True)


def folds(work: Path, wanted: list[int], method: str) -> None:
    table, whole = read(DATA / "mirabest/train.csv"), collection("survey", work)
    scored: dict[str, list[Row]] = {"mosaic": [], "noisy": []}
    for fold, (_, held) in enumerate(training_folds([row["label"] for row in table])):
        if fold not in wanted:
            continue
        sky, folder = work / f"sky-{fold}", work / f"sky-survey-{fold}"
        if not folder.exists():
            sky.mkdir(exist_ok=True)
            lines = [f"{DATA / 'mirabest' / table[n]['image']},{table[n]['label']}" for n in held]
            (sky / "held.csv").write_text("\n".join(["image,label", *lines]), encoding="utf-8")
            SKY["main"](sky / "held.csv", sky, fold)
            add_noise(sky, seed=100 + fold)
            part = copied(whole, folder)
            for n in held:
                part.items.remove(table[n]["id"])
        classifier = morelli.Classifier(method, positions="rough")
        print(classifier.fit(morelli.Collection(folder)).choice_, flush=True)
        for name, rows in scored.items():
            mosaic, catalogue = sky / f"{name}.fits", sky / "catalogue.fits"
            result = classifier.classify(catalogue, mosaic=mosaic, purity={"FR-II": 0.95})
            rows += with_truth([p.to_dict() for p in result.predictions], sky)
    for name, rows in scored.items():
        report(name, rows)


def test(work: Path) -> None:
    sky, survey = work / "sky-test", work / "sky-survey-test"
    SKY["main"](DATA / "mirabest/test.csv", sky, 0)
    shutil.rmtree(survey, ignore_errors=True)
    classify = ["classify", survey, sky / "catalogue.fits", "--mosaic", sky / "mosaic.fits"]
    printed = ""
    for words in (
        ["add", survey, DATA / "mirabest/train.csv", "--domain", "radio"],
        [*classify, "--out", sky / "labels.fits", "--purity", "FR-II=0.95", "--json"],
    ):
        start, command = time.monotonic(), [sys.executable, "-m", "morelli", *words]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        print(f"{words[0]}: {(time.monotonic() - start) / 60:.1f} minutes", flush=True)
    report("test", with_truth(list(map(json.loads, printed.splitlines())), sky))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("job", choices=["folds", "test"])
    parser.add_argument("folds", type=int, nargs="*", default=range(5))
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    print(hardware())
    if options.job == "folds":
        folds(options.work, options.folds, options.method)
    else:
        test(options.work)
