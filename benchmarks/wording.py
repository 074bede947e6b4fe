"""Cross-validate the classifiers of wording that `ask` fits from its labelled examples.

python benchmarks/wording.py
"""

import numpy as np
from sklearn.model_selection import KFold

from morelli.answering.labelled import WordingClassifier, likeliest, read_examples
from morelli.answering.planning.needs import evidence_of
from morelli.domains import load_domain
from morelli.models.encoders import text_encoder

TASKS = (
    ("questions.tsv", "kind"),
    ("questions.tsv", "about"),
    ("words.tsv", "role"),
    ("statements.tsv", "kind"),
    ("premises.tsv", "role"),
    ("asked_of.tsv", "asked_of"),
)


def route(kind: str) -> str:
    """The description and the sources are searched together."""
    return evidence_of(kind).replace("description", "kg-background")


def main() -> None:
    encoder = text_encoder(load_domain("general").encoders.text)
    for file, label in TASKS:
        examples = read_examples(file, label)
        vectors, pairs = encoder.encode([example.text for example in examples]), []
        for train, test in KFold(5, shuffle=True, random_state=0).split(examples):
            classifier = WordingClassifier.fit(
                encoder, [examples[n] for n in train], vectors[train]
            )
            rows = classifier.probabilities([examples[n].text for n in test])
            pairs += zip((examples[n].label for n in test), map(likeliest, rows), strict=True)
        print(f"{file}, {label}: {np.mean([a == b for a, b in pairs]):.3f} of {len(pairs)} right")
        if (file, label) == TASKS[0]:
            print(f"  its route: {np.mean([route(a) == route(b) for a, b in pairs]):.3f}")


if __name__ == "__main__":
    main()
