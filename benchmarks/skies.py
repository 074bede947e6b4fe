"""`classify` at its defaults on crowded fields and on real skies, with MiraBest's labels.

    python benchmarks/skies.py WORK choose [SKY...]   the skies on which choices are made
    python benchmarks/skies.py WORK report [SKY...]   those that are only reported

To choose, the field is made of a third of the training table, which its collection lacks, and
FR-DEEP gives its odd rows. To report, the field is made of the test table, and FR-DEEP gives its
even rows. The other skies have no such halves.

A crowded field has real galaxies on synthetic noise, with a row for each island and 3,000 optical
sources to the square degree. The three that are reported differ only in neighbours and noise.
"""

import argparse
import csv
import json
import math
import resource
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.table import Table, vstack
from astropy.wcs import WCS
from auto import copied
from PIL import Image
from scipy import ndimage
from shared import DATA, SHARED, collection, hardware

import morelli

RADIO = DATA / "radio"
Row = dict[str, Any]


def read(table: Path) -> list[Row]:
    with table.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write(table: Path, rows: Sequence[Row], folder: Path) -> Path:
    """The ids and labels of these rows, with their images in that folder."""
    with table.open("w", encoding="utf-8", newline="") as file:
        lines = ((row["id"], folder / row["image"], row["label"]) for row in rows)
        csv.writer(file).writerows([("id", "image", "label"), *lines])
    return table


def tool(name: str, *arguments: object) -> str:
    command = [sys.executable, SHARED / "tools" / name, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def is_sure(p: Any) -> bool:
    return bool(p.label) and not p.unsure


def sureness(predictions: Sequence[Any]) -> str:
    sure = list(filter(is_sure, predictions))
    wrong = sum(p.label != p.truth for p in sure)
    outcomes = dict(Counter(p.outcome for p in predictions if not p.label))
    return f"{len(sure)} of {len(predictions)} sure, {wrong} of them wrong; set aside: {outcomes}"


def giants_from(files: Sequence[Path]) -> tuple[Table, fits.PrimaryHDU]:
    """A row for each island, and a mosaic with FIRST's beam of three pixels and its noise."""
    random, cell, noise, sigma = np.random.default_rng(0), 900, 1.5e-4, 3 / 2.3548
    sky = np.zeros((6 * cell,) * 2, np.float32)
    for n, file in enumerate(files):
        light = ndimage.zoom(np.asarray(Image.open(file).convert("L"), "f4"), 1.5, order=1)
        places = np.moveaxis(np.indices(light.shape), 0, -1) - (len(light) - 1) / 2
        light *= (np.hypot(*places.T) < 90) * random.uniform(40, 200) * noise / light.max()
        axis = np.linalg.eigh(np.einsum("yx,yxi,yxj->ij", light, places, places))[1][:, 1]
        middle = (cell * (np.array(divmod(n, 6)) + 0.5)).astype(int)
        for side, arm in zip(
            (-1, 1), random.uniform(80, 225) * random.uniform(0.9, 1.1, 2), strict=True
        ):
            top, left = (middle + side * arm * axis - len(light) / 2).astype(int)
            lobe = light * np.clip(side * places @ axis / 12 - 0.3, 0, 1)
            sky[top : top + len(light), left : left + len(light)] += lobe
        core = np.exp(-(np.hypot(*(np.indices((15, 15)) - 7)) ** 2) / (2 * sigma**2))
        sky[middle[0] - 7 : middle[0] + 8, middle[1] - 7 : middle[1] + 8] += (
            n % 2 * 20 * noise * core
        )
    islands, count = ndimage.label(sky > 3 * noise)
    peaks = [
        p for p in ndimage.maximum_position(sky, islands, range(1, count + 1)) if sky[p] > 5 * noise
    ]
    ripples = ndimage.gaussian_filter(random.standard_normal(sky.shape, np.float32), sigma)
    cards = {"CTYPE1": "RA---SIN", "CTYPE2": "DEC--SIN", "CRVAL1": 180.0, "CRVAL2": 30.0}
    cards |= {"CRPIX1": 3 * cell, "CRPIX2": 3 * cell, "CDELT1": -1.8 / 3600, "CDELT2": 1.8 / 3600}
    header = fits.Header(cards | {"BUNIT": "JY/BEAM", "BMAJ": 5.4 / 3600, "BMIN": 5.4 / 3600})
    ra, dec = WCS(header).pixel_to_world_values(*np.transpose(peaks)[::-1])
    mosaic = fits.PrimaryHDU(sky + noise * ripples / ripples.std(), header)
    return Table({"ra": ra, "dec": dec}), mosaic


class Skies:
    def __init__(self, work: Path, *, is_choosing: bool) -> None:
        self.work, self.is_choosing = work, is_choosing
        self.survey = collection("survey", work)

    def classify(self, *sources: Any, survey: Any = None, **options: Any) -> list[Any]:
        classifier, survey = morelli.Classifier(), survey or self.survey
        inputs = classifier.check_inputs(survey, *sources, **options)
        result = classifier.fit_for(survey, inputs).classify(*sources, **options)
        print(*(f"  {line[:160]}" for line in result.findings()), sep="\n")
        warnings = Counter(warning for p in result.predictions for warning in p.warnings)
        print("  warnings:", dict(warnings))
        return list(result.predictions)

    def field(self) -> str:
        (table, survey), scores = self._unseen(), []
        for seed in range(1 if self.is_choosing else 3):
            sky = self.work / f"field-{table.stem}-{seed}"
            if not sky.exists():
                tool("make_field.py", table, sky, seed)
            classifier = morelli.Classifier(positions="rough").fit(survey)
            result = classifier.classify(
                sky / "components.fits",
                mosaic=sky / "mosaic.fits",
                hosts=sky / "optical.fits",
                purity={"FR-II": 0.95},
            )
            result.save(sky / "labels.jsonl")
            labels = {row["id"]: row["label"] for row in read(sky / "truth.csv")}
            chosen = [labels[p.id] for p in result.predictions if p.selected and p.is_primary]
            print(" ", *result.findings(), f"True purity: {chosen.count('FR-II')} of {len(chosen)}")
            scores.append(
                json.loads(tool("score_field.py", sky / "truth.csv", sky / "labels.jsonl"))
            )
        return str({name: [score[name] for score in scores] for name in scores[0]})

    def giants(self) -> str:
        """36 FR-IIs, enlarged by half and pulled 55 to 150 beams apart. Every other has a core."""
        table, survey = self._unseen()
        rows = [row for row in read(table) if row["label"] == "FR-II"][:36]
        places, mosaic = giants_from([table.parent / row["image"] for row in rows])
        classifier = morelli.Classifier(positions="rough").fit(survey)
        lobes = [p for p in classifier.classify(places, mosaic=mosaic).galaxies if p.label]
        return f"{sum(map(is_sure, lobes))} of {len(lobes)} lobes that got a class are sure"

    def sidelobes(self) -> str:
        mosaics = sorted((RADIO / "frdeep/padded").iterdir())
        return sureness(self.classify(RADIO / "frdeep/sidelobes.csv", mosaic=mosaics))

    def frdeep(self) -> str:
        table = write(self.work / "frdeep.csv", self._frdeep_rows(), RADIO / "frdeep")
        return sureness(self.classify(table, beam=5.4))

    def smoothed(self) -> str:
        """FR-DEEP at a beam of 9″, on pixels of 2.7″."""
        folder, rows = self.work / "smoothed", self._frdeep_rows()
        (folder / "fits").mkdir(parents=True, exist_ok=True)
        for row in rows:
            pixels, header = fits.getdata(RADIO / "frdeep" / row["image"], header=True)
            kernel = math.sqrt(9**2 - 5.4**2) / 1.8 / 2.3548
            wider = (9 / 5.4) ** 2 * ndimage.gaussian_filter(np.nan_to_num(pixels), kernel)
            coarse = ndimage.affine_transform(wider, [1.5, 1.5], 0.25, (100, 100))
            wcs = WCS(header, naxis=2).wcs
            cards = {f"CTYPE{n + 1}": wcs.ctype[n] for n in (0, 1)}
            cards |= {f"CRVAL{n + 1}": wcs.crval[n] for n in (0, 1)}
            cards |= {"CRPIX1": 50.5, "CRPIX2": 50.5, "CDELT1": -2.7 / 3600, "CDELT2": 2.7 / 3600}
            cards |= {"BUNIT": "JY/BEAM", "BMAJ": 9 / 3600, "BMIN": 9 / 3600}
            fits.writeto(folder / row["image"], coarse, fits.Header(cards), overwrite=True)
        return sureness(self.classify(write(folder / "labels.csv", rows, folder)))

    def lotss(self) -> str:
        mosaics = sorted((RADIO / "lotss").glob("*-mosaic.fits"))
        found = self.classify(RADIO / "lotss/catalogue.srl.fits", mosaic=mosaics)
        kinds = {row["id"]: row["kind"] for row in read(RADIO / "lotss/labels.csv")}
        doubles = [{n for n in kinds if kinds[n] == k} for k in set(kinds.values()) - {"single"}]
        groups = [{q.id for q in found if q.parent_id == p.parent_id} for p in found]
        others = sum(bool(p.label) for p in found if kinds[p.id] == "single")
        return f"{sum(d in groups for d in doubles)} of 2 doubles grouped; {others} others classed"

    def scorpio(self) -> str:
        stem = RADIO / "scorpio/ScorpioExtendedSourceField"
        found = self.classify(f"{stem}.srl.fits", mosaic=f"{stem}.fits")
        kinds = [row["kind"] for row in read(RADIO / "scorpio/labels.csv")]
        nebulae = [p for p, kind in zip(found, kinds, strict=True) if kind != "compact"]
        return f"{sum(bool(p.label and not p.warnings) for p in nebulae)} of 13 nebulae unwarned"

    def askap(self) -> str:
        """With no beam, and with the one that it is thought to have."""
        table = RADIO / "emu/labels.csv"
        runs = self.classify(table), self.classify(table, beam=12, pixel_scale=2)
        return "; ".join(map(sureness, runs))

    def local(self) -> str:
        """ASKAP's FR-Is and FR-IIs, after the 40 that the first run names have been added."""
        rows = [row for row in read(RADIO / "emu/labels.csv") if row["label"] != "R"]
        given, survey = {"beam": 12, "pixel_scale": 2}, copied(self.survey, self.work / "local")
        table = write(self.work / "askap.csv", rows, RADIO / "emu")
        named = morelli.Classifier().fit(self.survey).classify(table, **given).to_label
        write(table, [row for row in rows if row["id"] in named], RADIO / "emu")
        morelli.add(survey, table, **given)
        rest = [row for row in rows if row["id"] not in named]
        table = write(self.work / "askap-rest.csv", rest, RADIO / "emu")
        return sureness(self.classify(table, survey=survey, **given))

    def centred(self) -> str:
        """Files that have their hosts in the middle, of which `classify` is not told."""
        classifier = morelli.Classifier().fit(self.survey)
        result = classifier.classify(DATA / "mirabest/test.csv", beam=5.4)
        print(" ", *result.findings())
        return sureness(result.predictions)

    def long_list(self) -> str:
        """10,000 rows of crowded fields, by the command. No cutout is cut twice."""
        table = DATA / "mirabest/train.csv"
        lists, words = [], ["classify", self.survey.path, self.work / "long.fits"]
        for seed in range(4):
            sky = self.work / f"long-{seed}"
            if not sky.exists():
                tool("make_field.py", table, sky, seed)
                fits.setval(sky / "mosaic.fits", "CRVAL1", value=180 + 10 * seed)
            rows = Table.read(sky / "components.fits")
            rows["RA"] += 10 * seed
            lists.append(rows)
            words += ["--mosaic", sky / "mosaic.fits"]
        vstack(lists)[:10_000].write(self.work / "long.fits", overwrite=True)
        start = time.monotonic()
        command = [sys.executable, "-m", "morelli", *words, "--out", self.work / "long.csv"]
        subprocess.run(command, check=True)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return f"{(time.monotonic() - start) / 60:.1f} minutes, {used.ru_maxrss / 2**20:.2f} GB"

    def _unseen(self) -> tuple[Path, morelli.Collection]:
        """A table of galaxies, and a collection that lacks them."""
        if not self.is_choosing:
            return DATA / "mirabest/test.csv", self.survey
        held, folder = read(DATA / "mirabest/train.csv")[::3], self.work / "rest"
        if not folder.exists():
            rest = copied(self.survey, folder)
            for row in held:
                rest.items.remove(row["id"])
        return write(self.work / "held.csv", held, DATA / "mirabest"), morelli.Collection(folder)

    def _frdeep_rows(self) -> list[Row]:
        return read(RADIO / "frdeep/labels.csv")[0 if self.is_choosing else 1 :: 2]


SKIES = (
    "field",
    "sidelobes",
    "frdeep",
    "smoothed",
    "lotss",
    "scorpio",
    "askap",
    "centred",
    "giants",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("job", choices=["choose", "report"])
    parser.add_argument("skies", nargs="*", help=f"Of {', '.join(SKIES)}, local and long_list.")
    options = parser.parse_args()
    print(hardware())
    skies = Skies(options.work, is_choosing=options.job == "choose")
    for name in options.skies or SKIES:
        print(f"{name}: {getattr(skies, name)()}", flush=True)


if __name__ == "__main__":
    main()
