"""`auto` on MiraBest and on the paintings.

    python benchmarks/auto.py WORK folds [FOLD...]   five folds of the training set
    python benchmarks/auto.py WORK paintings         the same, for paintings by period
    python benchmarks/auto.py WORK test SIZE [SEED...]
    python benchmarks/auto.py WORK lora [SEED...]

Each run is kept in WORK, so that several processes can share the work. `folds` compares with
WORK/recipe.json, which resnet_recipe.py writes.
"""

import csv
import json
import logging
import shutil
import sys
import time
from pathlib import Path

from shared import DATA, collection, hardware, training_folds

import morelli
from morelli.stats.performance import error_rate, paired_test

TEST = DATA / "mirabest/test.csv"


def copied(source: morelli.Collection, folder: Path) -> morelli.Collection:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shutil.copy(source.database.path, folder)
    return morelli.Collection(folder)


def with_unlabelled(work: Path) -> morelli.Collection:
    """The labelled galaxies, and without their labels those of MiraBest's other subsets."""
    if morelli.Collection.exists(work / "whole-survey"):
        return morelli.Collection(work / "whole-survey")
    whole = copied(collection("survey", work), work / "whole-survey")
    morelli.add(whole, DATA / "mirabest/other.csv", embed=False)
    return whole


def folds(work: Path, name: str, wanted: list[int]) -> None:
    table, column = (
        ("mirabest/train.csv", "label") if name == "survey" else ("aic/paintings.csv", "period")
    )
    with (DATA / table).open(encoding="utf-8") as file:
        truth = {row["id"]: row[column] for row in csv.DictReader(file)}
    whole = with_unlabelled(work) if name == "survey" else collection(name, work)
    ids, given = list(truth), dict[str, dict[str, str]]()
    for fold, (_, held) in enumerate(training_folds(list(truth.values()))):
        result = work / f"{name}-{fold}.json"
        if not result.exists() and fold in (wanted or [fold]):
            part, names = copied(whole, result.with_suffix("")), [ids[n] for n in held]
            images = [whole.image(item) for item in names]
            for item in names:
                part.items.remove(item)
            labels = {}
            for method in ("auto", "probe"):
                start = time.monotonic()
                classifier = morelli.Classifier(method).fit(part)
                print(f"fold {fold}, {method}: fitted in {time.monotonic() - start:.0f} s")
                predicted = (p.label for p in classifier.classify(images).predictions)
                labels[method] = dict(zip(names, predicted, strict=True))
            result.write_text(json.dumps(labels))
        for method, labels in json.loads(result.read_text()).items() if result.exists() else ():
            given.setdefault(method, {}).update(labels)
    if name == "survey" and (work / "recipe.json").exists():
        given["the ResNet recipe"] = json.loads((work / "recipe.json").read_text())
    done = list(given["auto"])
    true, auto = ([labels[i] for i in done] for labels in (truth, given["auto"]))
    for method, labels in given.items():
        own = [labels[i] for i in done]
        print(f"{method}: {error_rate(true, own)}, p = {paired_test(true, auto, own):.2g}")


def test(work: Path, size: int, seeds: list[int]) -> None:
    survey = with_unlabelled(work)
    for seed in seeds:
        start = time.monotonic()
        curve = morelli.learning_curve(survey, TEST, methods=["auto"], sizes=[size], seeds=[seed])
        print(*curve.points, f"{time.monotonic() - start:.0f} s")


def lora(work: Path, seeds: list[int]) -> None:
    for seed in seeds:
        survey = copied(collection("survey", work), work / f"lora-{seed}")
        tuning = morelli.tune(survey, "lora", seed=seed)
        print(f"seed {seed}: {tuning.seconds:.0f} s, validation {tuning.rate}")
        print(morelli.Classifier("lora").fit(survey).classify(TEST).performance)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("morelli").setLevel(logging.INFO)
    print(hardware())
    folder, job, numbers = Path(sys.argv[1]), sys.argv[2], list(map(int, sys.argv[3:]))
    if job in ("folds", "paintings"):
        folds(folder, "survey" if job == "folds" else "periods", numbers)
    elif job == "test":
        test(folder, numbers[0], numbers[1:] or [0, 1, 2])
    else:
        lora(folder, numbers or [0, 1, 2])
