"""How well a few examples find a rare kind, and what the shares of votes teach.

    python benchmarks/rare.py likeness COLLECTION [--table test]
    python benchmarks/rare.py votes COLLECTION

COLLECTION holds MiraBest's training labels, and for `likeness` a tuned encoder. The kinds are ones
that it has no class for. `train` compares the scorers. `test` adds the general encoder.
"""

import argparse
import csv
import io
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from shared import DATA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import morelli
from morelli.classify.examples import Examples
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.likeness import LikenessScorer
from morelli.classify.methods.probe import Probe
from morelli.classify.task import Query
from morelli.classify.tuning.encoder import Trainer
from morelli.classify.tuning.recipes import QUICK
from morelli.classify.tuning.views import squares
from morelli.estimator.look_alikes import PictureSpace
from morelli.images import copy_of
from morelli.knowledge.vectors import image_encoder_of, image_vectors, stored_image_vectors

DRAWS, SHARE = 30, 0.08  # of the examples; of a rare kind in the list that is ranked
Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # examples, background, list


def centred(examples: np.ndarray, background: np.ndarray, rest: np.ndarray) -> np.ndarray:
    return LikenessScorer(examples, background)(rest)


def whitened(shrinkage: float) -> Scorer:
    def score(examples: np.ndarray, background: np.ndarray, rest: np.ndarray) -> np.ndarray:
        variances, axes = np.linalg.eigh(np.cov(background.T))
        whitening = axes / np.sqrt(variances.clip(0) + shrinkage * variances.mean())
        return centred(examples @ whitening, background @ whitening, rest @ whitening)

    return score


def linear(examples: np.ndarray, background: np.ndarray, rest: np.ndarray) -> np.ndarray:
    centre, spread = background.mean(0), background.std(0) + 1e-6
    marks = [1] * len(examples) + [0] * len(background)
    model = LogisticRegression(C=0.001, class_weight="balanced")
    model.fit((np.vstack([examples, background]) - centre) / spread, marks)
    return model.decision_function((rest - centre) / spread)


SCORERS: dict[str, Scorer] = {
    "mean cosine": lambda examples, _, rest: rest @ examples.mean(0),
    "nearest": lambda examples, _, rest: (rest @ examples.T).max(1),
    "linear": linear,
    "centred": centred,
    **{f"whitened, {shrinkage}": whitened(shrinkage) for shrinkage in (30, 10, 3, 1, 0.1)},
}
CHOSEN = "centred"


def mirabest(table: str) -> list[dict[str, str]]:
    return list(csv.DictReader((DATA / "mirabest" / table).read_text().splitlines()))


def kinds(table: str) -> dict[str, tuple[list, np.ndarray]]:
    """For each, the images of a list and which of them are of that kind."""
    archive = zipfile.ZipFile(DATA / "radio/first_four_classes.zip")
    rows = list(csv.DictReader(archive.read(f"{table}.csv").decode().splitlines()))
    four = [copy_of(Image.open(io.BytesIO(archive.read(row["image"])))) for row in rows]
    others = mirabest("other.csv")
    hybrids = [row for row in others if row["catalogue_code"] >= "300"]
    others = hybrids + [row for row in others if row not in hybrids][table == "test" :: 4]
    return {
        "bent": (four, np.array([row["label"] == "Bent" for row in rows])),
        "hybrid": (
            [copy_of(DATA / "mirabest" / row["image"]) for row in others],
            np.array([row in hybrids for row in others]),
        ),
    }


def measure_likeness(survey: morelli.Collection, table: str) -> None:
    labels, lists = LabelledImages.of(survey), kinds(table)
    tests = mirabest("test.csv")
    queries = [copy_of(DATA / "mirabest" / row["image"]) for row in tests]
    truth = np.array([labels.classes.index(row["label"]) for row in tests])
    tuned = PictureSpace.of(survey)
    for space in dict.fromkeys([PictureSpace(), tuned] if table == "test" else [tuned]):
        encoder = space.tuned or image_encoder_of(survey)
        known = stored_image_vectors(survey, encoder, [member.copy for member in labels.members])
        if table == "test":
            alone = SCORERS[CHOSEN if space.tuned else "mean cosine"]
            found = [
                np.argsort(-alone(one[None], known, known))[:10]
                for one in image_vectors(survey, encoder, queries)
            ]
            share = (labels.targets[np.array(found)] == truth[:, None]).mean()
            print(f"{space.name}: {share:.1%} of a test image's ten neighbours are of its class")
        for kind, (copies, is_rare) in lists.items():
            vectors = np.vstack(
                [
                    image_vectors(survey, encoder, copies[n : n + 32])
                    for n in range(0, len(copies), 32)
                ]
            )
            common, wanted = vectors[~is_rare], round(SHARE / (1 - SHARE) * (~is_rare).sum())
            marks = np.arange(wanted + len(common)) < wanted
            for name in [CHOSEN] if table == "test" else SCORERS:
                scorer, figures = SCORERS[name], []
                for count in (1, 5, 20):
                    random, precisions = np.random.default_rng(count), []
                    for _ in range(DRAWS):
                        rare = random.permutation(vectors[is_rare])
                        ranked = np.vstack([rare[:wanted], common])
                        scores = scorer(rare[wanted : wanted + count], known, ranked)
                        precisions.append(average_precision_score(marks, scores))
                    figures.append(f"{np.mean(precisions):.2f} from {count}")
                print(
                    f"{space.name}, {kind}, {name}: average precision {', '.join(figures)}",
                    flush=True,
                )


def measure_votes(survey: morelli.Collection) -> None:
    """Half of the labels are replaced by five volunteers' votes, and the other half tests."""
    whole = LabelledImages.of(survey)
    copies = [member.copy for member in whole.members]
    vectors = stored_image_vectors(survey, image_encoder_of(survey), copies)
    errors = defaultdict(list)
    for seed in range(5):
        random = np.random.default_rng(seed)
        rows, rest = (
            sorted(half.tolist()) for half in np.array_split(random.permutation(len(copies)), 2)
        )
        # Each galaxy has its own chance of a right vote, which is 0.8 on average.
        right = random.binomial(5, random.beta(4, 1, len(rows))) / 5
        second = np.where(whole.targets[rows] == 1, right, 1 - right)
        soft = np.stack([1 - second, second], 1)
        members = [
            replace(whole.members[n], label=whole.classes[c])
            for n, c in zip(rows, soft.argmax(1), strict=True)
        ]
        for name, shares in {"majority": soft.round(), "shares": soft}.items():
            probe = Probe(Examples(members, vectors[rows], shares=shares))
            scores = np.vstack([v.terms for v in probe.judge(list(map(Query.of, vectors[rest])))])
            errors[f"probe, {name}"].append(whole.error(rest, scores).error)
            labels = replace(whole.subset(rows), members=members)
            vars(labels)["shares"] = shares
            with TemporaryDirectory() as folder:
                trainer = Trainer(labels, seed, Path(folder))
                pixels = squares(map(whole.image, rest), trainer.side, trainer.grey)
                scores = trainer.train(QUICK, None).scores(pixels).numpy()
            errors[f"one quick network, {name}"].append(whole.error(rest, scores).error)
    for name, own in sorted(errors.items()):
        print(f"{name}: {np.mean(own):.1%} ({', '.join(f'{error:.1%}' for error in own)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["likeness", "votes"])
    parser.add_argument("collection", type=Path)
    parser.add_argument("--table", choices=["train", "test"], default="train")
    options = parser.parse_args()
    survey = morelli.Collection(options.collection, create=False)
    if options.what == "votes":
        measure_votes(survey)
    else:
        measure_likeness(survey, options.table)


if __name__ == "__main__":
    main()
