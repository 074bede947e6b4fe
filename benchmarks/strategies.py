"""The prompted methods on MiraBest's test images, and what moves `stable`'s labels.

python benchmarks/strategies.py WORK_FOLDER [--methods stable reworded reordered]
"""

import argparse
import csv
import json
import random
import re
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from shared import DATA, collection
from sklearn.metrics import log_loss, roc_auc_score

import morelli
from morelli.classify.calibration import HeldOut
from morelli.classify.methods.stable import VLM_TERM
from morelli.classify.prompting.strategy import STRATEGIES
from morelli.domains import FOLDER
from morelli.images import read_image

TRAIN, TEST = DATA / "mirabest/train.csv", DATA / "mirabest/test.csv"
OTHER_WORDINGS = [
    ("Say what kind of radio source each picture shows.", "Kind?"),
    ("Here are survey cutouts. Each is {classes}.", "Which?"),
    ("Follow the examples.", "This one is"),
    ("Assign one of {classes} to every image.", "Category:"),
]


def reworded(survey: morelli.Collection, folder: Path) -> morelli.Collection:
    """A copy whose few-shot prompts share no wording with the domain's."""
    text = (FOLDER / "radio.toml").read_text(encoding="utf-8")
    text = re.sub(r"\[\[prompts\.few_shot\]\]\n(?:.+\n)+", "", text)
    for system, question in OTHER_WORDINGS:
        text += f"[[prompts.few_shot]]\nsystem = {json.dumps(system)}\n"
        text += f"question = {json.dumps(question)}\n"
    (folder / "reworded.toml").write_text(text, encoding="utf-8")
    shutil.copytree(survey.path, folder / "reworded", dirs_exist_ok=True)
    return morelli.Collection(folder / "reworded", folder / "reworded.toml")


def reordered(survey: morelli.Collection, folder: Path) -> morelli.Collection:
    """A copy whose items were taken out, and added again from a shuffled table."""
    rows = list(csv.DictReader(TRAIN.read_text(encoding="utf-8").splitlines()))
    random.Random(0).shuffle(rows)
    with (folder / "shuffled.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"image": TRAIN.parent / row["image"]} for row in rows)
    copy = morelli.Collection(
        shutil.copytree(survey.path, folder / "reordered", dirs_exist_ok=True)
    )
    for row in rows:  # unlike `morelli.remove`, this keeps the vectors
        copy.items.remove(row["id"])
    morelli.add(copy, folder / "shuffled.csv")
    return copy


def compare_with_a_blank(classifier: morelli.Classifier) -> None:
    """What the VLM's sight is worth: on the held-out labels, and on the test images."""
    labeller = classifier.labeller
    task, method, calibration = labeller.task, labeller.method, labeller.calibration
    with TEST.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    queries = task.queries([read_image(TEST.parent / row["image"]) for row in rows])
    test = HeldOut(
        np.array([verdict.terms for verdict in method.judge(queries)]),
        np.array([task.classes.index(row["label"]) for row in rows]),
    )
    blank, _ = method.look(Image.new("RGB", (150, 150)))
    print("  weights:", calibration.blend.weights.round(2))
    for name, held in (("held out", calibration.held), ("test", test)):
        blanked = held.terms.copy()
        blanked[:, VLM_TERM] = blank
        given, unseeing = (calibration.probabilities(t).argmax(1) for t in (held.terms, blanked))
        print(f"  {name}: a blank changes {(given != unseeing).sum()} of {len(given)} labels")
        for part, blend in {"together": calibration.blend, **calibration.parts}.items():
            odds = blend.probabilities(held.terms)
            wrong, loss = (odds.argmax(1) != held.targets).sum(), log_loss(held.targets, odds)
            area = roc_auc_score(held.targets, odds[:, 1])
            print(f"    {part}: {wrong} wrong, log loss {loss:.3f}, ROC area {area:.3f}")


def main() -> None:
    changes = {"reworded": reworded, "reordered": reordered}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--methods", nargs="+", default=[*STRATEGIES, "stable", "features", *changes]
    )
    options = parser.parse_args()
    survey = collection("survey", options.folder)
    for name in options.methods:
        classifier = morelli.Classifier("stable" if name in changes else name).fit(survey)
        result = classifier.classify(TEST)
        if name in changes:
            changed = changes[name](survey, options.folder)
            before, result = result, morelli.Classifier("stable").fit(changed).classify(TEST)
            pairs = zip(before.predictions, result.predictions, strict=True)
            print(f"{name}: {sum(a.label != b.label for a, b in pairs)} labels change")
        scores, unsure = result.performance, sum(p.unsure for p in result.predictions)
        print(f"{name}: {scores.rate}, macro-F1 {scores.macro_f1:.3f}, {unsure} unsure")
        if name in ("stable", "features"):
            print(f"  sets cover {scores.coverage:.1%}")
            print(
                "".join(f"  {rival}: {rate}\n" for rival, rate in scores.baselines.items()), end=""
            )
        if name == "features":
            compare_with_a_blank(classifier)


if __name__ == "__main__":
    main()
