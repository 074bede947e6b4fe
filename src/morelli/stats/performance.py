"""How often labels are wrong. A missing label is a wrong one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

NO_LABEL = "(none)"


@dataclass(frozen=True)
class ErrorRate:
    wrong: int
    total: int
    error: float
    interval: tuple[float, float]  # Wilson's, at 95%

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.error:.1%} ({self.wrong} of {self.total}; 95% interval {low:.1%}–{high:.1%})"


@dataclass(frozen=True)
class Performance:
    rate: ErrorRate
    confusion: dict[str, dict[str, int]]  # true class, then the label given
    baselines: dict[str, ErrorRate]


def error_rate(truth: Sequence[str], given: Sequence[str | None]) -> ErrorRate:
    from scipy.stats import binomtest

    wrong = sum(true != label for true, label in zip(truth, given, strict=True))
    low, high = binomtest(wrong, len(truth)).proportion_ci(method="wilson")
    return ErrorRate(wrong, len(truth), wrong / len(truth), (float(low), float(high)))


def performance(
    truth: Sequence[str],
    given: Sequence[str | None],
    baselines: Mapping[str, Sequence[str | None]],
) -> Performance:
    counts = Counter(zip(truth, (label or NO_LABEL for label in given), strict=True))
    columns = sorted({*truth, *filter(None, given)}) + [NO_LABEL] * (None in given)
    return Performance(
        error_rate(truth, given),
        {true: {label: counts[true, label] for label in columns} for true in sorted(set(truth))},
        {name: error_rate(truth, labels) for name, labels in baselines.items()},
    )
