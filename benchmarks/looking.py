"""Whether the VLM tells the classes apart from close-ups, on some of MiraBest's training images.

python benchmarks/looking.py WORK_FOLDER

No way here is shown an image's neighbours, so none can pass by repeating their labels.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from shared import collection
from sklearn.metrics import roc_auc_score

import morelli
from morelli.classify.methods.features import SIZE, Features
from morelli.classify.task import ClassificationTask
from morelli.images import Picture
from morelli.models import assistant, user

IMAGES = 48


def main(work: Path) -> None:
    survey = collection("survey", work)
    task = ClassificationTask.of(survey)
    model, examples = morelli.Model(None).caching(*survey.model_caches(words=False)), task.examples

    def image(row: int) -> Image.Image:
        return task.shot(examples.members[row].copy).image

    def close(row: int) -> Picture:
        return features.shown(image(row))

    rows, features = examples.sample(IMAGES), Features(task, model, SIZE)
    typical = examples.fixed(np.zeros_like(examples.vectors[0]), 4)
    shots = [
        turn
        for n in typical
        for turn in (user(close(n), "Class?"), assistant(examples.members[n].label))
    ]
    odds: dict[str, list[float]] = {"zoomed examples": [], "pairs": [], "features": []}
    for row in rows:
        (scores,) = model.score([[*shots, user(close(row), "Class?")]], task.classes)
        odds["zoomed examples"].append(scores[1] - scores[0])
        question = "Do these two images show the same shape?"
        pairs = [[user(close(n), close(row), question)] for n in typical[:2]]
        first, second = (yes - no for yes, no in model.score(pairs, ["Yes", "No"], whole=False))
        odds["pairs"].append(second - first)
        scores, _ = features.look(image(row))
        odds["features"].append(scores[1] - scores[0])
    for name, each in odds.items():
        print(f"{name}: ROC area {roc_auc_score(examples.targets[rows], each):.2f} on {len(rows)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
