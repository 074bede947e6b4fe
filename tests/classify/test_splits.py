"""No method sees a labelled image's own group when it is judged."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morelli
from morelli.classify.examples import Example, Examples
from morelli.classify.methods.probe import Probe
from morelli.classify.splits import assign_folds, calibration_split, joined_groups
from morelli.classify.task import Query
from morelli.errors import UsageError
from tests.fakes import seeing, speckled

ROWS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 12)), min_size=1, max_size=60)


def examples_of(labels, groups, vectors=None):
    members = [Example(str(n), label, str(n)) for n, label in enumerate(labels)]
    vectors = np.eye(len(members), dtype=np.float32) if vectors is None else vectors
    return Examples(members, vectors, ["a", "b"], groups=joined_groups(groups))


@given(ROWS, st.integers(12, 80))
def test_no_split_parts_a_group(rows, size):
    examples = examples_of(*zip(*rows, strict=True))
    fitting, setting = calibration_split(examples, size)
    assert not set(examples.groups[fitting]) & set(examples.groups[setting])
    folds = assign_folds(examples.targets, examples.groups)
    assert len(set(zip(examples.groups, folds, strict=True))) == len(set(examples.groups))


def test_single_images_take_the_folds_in_turn_class_by_class():
    targets = np.array([1, 0, 0, 1, 0, 0, 1])
    assert assign_folds(targets, np.arange(7)).tolist() == [4, 0, 1, 0, 2, 3, 1]


def test_a_probe_cannot_learn_a_label_from_its_group():
    """Each group has one look and one label, and the labels follow no rule."""
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 4)
    vectors = random.normal(size=(30, 64))[groups] + 0.1 * random.normal(size=(120, 64))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    labels = ["ab"[group % 2] for group in groups]

    def error(known_groups):
        probe = Probe(examples_of(labels, known_groups, vectors))
        verdicts = probe.judge([Query.of(vector) for vector in vectors])
        return np.mean([v.label != label for v, label in zip(verdicts, labels, strict=True)])

    assert error(range(120)) < 0.05
    assert error(groups.tolist()) > 0.3


@pytest.fixture
def fields(collection, write):
    """Six fields of three images. The images of a field have one colour and one label."""
    rows = ["id,image,label,field"]
    for n in range(18):
        colour = ("red", "green", "blue", "yellow", "cyan", "magenta")[n // 3]
        write(f"{n}.png", speckled(colour, n))
        rows.append(f"{n},{n}.png,{'ab'[n // 3 % 2]},{colour}")
    morelli.add(collection, write("fields.csv", "\n".join(rows)))
    return collection


@pytest.mark.parametrize("method", ["vote", "probe", "stable", "knn", "balanced", "fixed"])
def test_every_method_keeps_a_group_out_of_its_examples(fields, method):
    def shares_a_field(**options):
        model = seeing() if method not in ("vote", "probe") else None
        classifier = morelli.Classifier(method, model=model, **options).fit(fields)
        items = list(fields.items)
        predictions = classifier.label(fields.items.copy(item.views[0].copy) for item in items)
        pairs = zip(items, predictions, strict=True)
        return any(
            int(item.id) // 3 == int(other) // 3 for item, p in pairs for other in p.examples
        )

    assert shares_a_field()
    assert not shares_a_field(group="field")
    assert not shares_a_field()  # the collection remembers the column


def test_a_column_that_is_not_there_is_refused_by_every_method(fields):
    with pytest.raises(UsageError, match="a column 'feld'"):
        morelli.Classifier("vote", group="feld").fit(fields)
