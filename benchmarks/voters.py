"""What the exemplars and pre-training add to the encoder, on MiraBest's training set alone.

python benchmarks/voters.py WORK_FOLDER [SIZE...]

Each of three draws learns from so many labels, and is scored on the training images that are left.
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
from auto import copied, with_unlabelled

from morelli.classify.labelled_images import LabelledImages
from morelli.classify.splits import draw
from morelli.classify.tuning import encoder, exemplars
from morelli.classify.tuning.recipes import RESNET_RINGS, RESNET_ZOOM, RINGS
from morelli.classify.tuning.views import squares

RECIPES = {
    "rings": replace(RINGS, after_pretraining=None),
    "pre-trained": RINGS,
    "ResNet on rings": RESNET_RINGS,
    "ResNet on a zoom": RESNET_ZOOM,
}
ENSEMBLES = {
    "the three networks": ("rings", "ResNet on rings", "ResNet on a zoom"),
    "with the exemplars": ("rings", "ResNet on rings", "ResNet on a zoom", "exemplars"),
    "and with pre-training": ("pre-trained", "ResNet on rings", "ResNet on a zoom", "exemplars"),
}


def errors(work: Path, size: int, seed: int) -> dict[str, float]:
    survey = copied(with_unlabelled(work), work / "voters")
    whole = LabelledImages.of(survey)
    drawn = draw(whole.targets, size, seed)
    rest = sorted(set(range(len(whole.members))) - set(drawn))
    survey.items.keep_only_labels({m.id: m.label for m in whole.subset(drawn).members})
    labels = LabelledImages.of(survey)
    trainer = encoder.Trainer(labels, seed, checkpoints=work / "voters-checkpoints")
    pixels = squares(map(whole.image, rest), trainer.side, trainer.grey)
    scores = {name: trainer.train(r, None).scores(pixels) for name, r in RECIPES.items()}
    voter = exemplars.Exemplars(exemplars.design_for(size), 2, survey.domain.symmetries)
    voter.fit(trainer.pixels, encoder.smoothed(torch.from_numpy(labels.shares)))
    scores["exemplars"] = voter.scores(pixels)
    return {
        name: whole.error(rest, torch.stack([scores[v] for v in voters]).mean(0).numpy()).error
        for name, voters in ENSEMBLES.items()
    }


def main(work: Path, sizes: list[int]) -> None:
    encoder.FEW_LABELS = max(sizes)  # so that both are tried beyond the limit too
    for size in sizes:
        draws = [errors(work, size, seed) for seed in range(3)]
        for name in ENSEMBLES:
            print(f"{size} labels, {name}: {fmean(d[name] for d in draws):.1%}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or [36, 145])
