"""How often labels are wrong. A missing label is a wrong one."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev

NO_LABEL = "(none)"
FEW = 50  # held-out labels, below which a fair model may well fail to beat chance


@dataclass(frozen=True)
class ErrorRate:
    """The share of wrong labels, with its 95% interval."""

    wrong: int
    total: int
    error: float
    interval: tuple[float, float]  # Wilson's, at 95%
    # The error of the same labels, shuffled among the images. It is low where one class is common.
    chance: float | None = field(default=None, compare=False)

    @property
    def may_be_chance(self) -> bool:
        """Whether guessing cannot be ruled out."""
        return self.chance is not None and self.interval[1] >= self.chance

    def verdict(self, conditions: str | None = None) -> str:
        """Of an error on held-out labels."""
        said = f"Error on held-out labels{f', {conditions}' if conditions else ''}: {self}."
        if not self.may_be_chance:
            return said
        guessing = f"guessing, which would err on {self.chance:.0%}"
        if self.total < FEW:
            return f"{said} There are too few labels to tell whether that beats {guessing}."
        return f"{said} That is not clearly better than {guessing}."

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.error:.1%} ({self.wrong} of {self.total}; 95% interval {low:.1%}–{high:.1%})"


@dataclass(frozen=True)
class ClassScores:
    """One class's recall and precision, by astronomers' names for them."""

    completeness: float  # recall
    purity: float | None  # precision; None if the label was never given
    f1: float


@dataclass(frozen=True)
class Performance:
    """A method's error in full, with the baselines' beside it."""

    rate: ErrorRate
    confusion: dict[str, dict[str, int]]  # true class, then the label given
    baselines: dict[str, ErrorRate]
    classes: dict[str, ClassScores]
    macro_f1: float
    coverage: float | None = None  # how often an image's candidates hold its true class


def error_rate(truth: Sequence[str], given: Sequence[str | None]) -> ErrorRate:
    from scipy.stats import binomtest

    wrong = sum(true != label for true, label in zip(truth, given, strict=True))
    low, high = binomtest(wrong, len(truth)).proportion_ci(method="wilson")
    counts = Counter(given)
    chance = 1 - sum(counts[true] for true in truth) / len(truth) ** 2
    return ErrorRate(wrong, len(truth), wrong / len(truth), (float(low), float(high)), chance)


def performance(
    truth: Sequence[str],
    given: Sequence[str | None],
    baselines: Mapping[str, Sequence[str | None]],
    candidates: Sequence[Collection[str]] | None = None,
) -> Performance:
    counts = Counter(zip(truth, (label or NO_LABEL for label in given), strict=True))
    columns = sorted({*truth, *filter(None, given)}) + ([NO_LABEL] if None in given else [])
    classes = {
        name: ClassScores(
            counts[name, name] / truth.count(name),
            counts[name, name] / given.count(name) if name in given else None,
            2 * counts[name, name] / (truth.count(name) + given.count(name)),
        )
        for name in sorted(set(truth))
    }
    return Performance(
        rate=error_rate(truth, given),
        confusion={
            true: {label: counts[true, label] for label in columns} for true in sorted(set(truth))
        },
        baselines={name: error_rate(truth, labels) for name, labels in baselines.items()},
        classes=classes,
        macro_f1=fmean(scores.f1 for scores in classes.values()),
        coverage=fmean(t in c for t, c in zip(truth, candidates, strict=True))
        if candidates
        else None,
    )


def paired_test(
    truth: Sequence[str], first: Sequence[str | None], second: Sequence[str | None]
) -> float:
    """McNemar's exact test: the two-sided p that two methods err equally often on these images."""
    from scipy.stats import binomtest

    right = Counter((a == t, b == t) for t, a, b in zip(truth, first, second, strict=True))
    differing = right[True, False] + right[False, True]
    return float(binomtest(right[True, False], differing).pvalue) if differing else 1.0


def paired_interval(pairs: Sequence[tuple[float, float]]) -> tuple[float, float, float]:
    """The mean difference, first less second, and the ends of its 95% interval by Student's t."""
    from scipy.stats import t

    differences = [first - second for first, second in pairs]
    reach = float(t.ppf(0.975, len(pairs) - 1)) * stdev(differences) / len(pairs) ** 0.5
    mean = fmean(differences)
    return mean, mean - reach, mean + reach
