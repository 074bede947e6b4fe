"""The loss plot and the learning curve."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from morelli.classify.tuning.cards import TrainingRun
from morelli.files import write_atomically


def plot_losses(runs: Sequence[TrainingRun], file: Path) -> None:
    with _axes(file) as axes:
        for run in runs:
            epochs = range(1, len(run.epochs) + 1)
            (line,) = axes.plot(epochs, [e.loss for e in run.epochs], lw=1, label=run.name)
            kept = run.epochs[run.kept - 1]
            if kept.validation is not None:
                held = [e.validation for e in run.epochs]
                axes.plot(epochs, held, "--", lw=1, color=line.get_color())
            axes.plot(run.kept, kept.validation or kept.loss, "o", color=line.get_color())
        axes.set(xlabel="Epoch", ylabel="Loss", yscale="log")
        axes.set_title("Solid: training. Dashed: held out. Dot: the weights that were kept.")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def plot_curves(errors: Mapping[str, Mapping[int, Sequence[float]]], file: Path) -> None:
    """`errors` are by method, then by the number of labels, with one for each seed."""
    with _axes(file) as axes:
        for method, by_size in errors.items():
            low, mean, high = ([f(e) for e in by_size.values()] for f in (min, np.mean, max))
            (line,) = axes.plot(list(by_size), mean, "o-", label=method)
            axes.fill_between(list(by_size), low, high, color=line.get_color(), alpha=0.15)
        axes.set(xlabel="Labelled images", ylabel="Error", ylim=(0, None))
        axes.set_title("The mean over seeds, and their range")
        axes.yaxis.set_major_formatter(PercentFormatter(1))


@contextmanager
def _axes(file: Path) -> Iterator[Any]:
    with rc_context({"font.size": 9, "axes.titlesize": 9}):
        figure = Figure(figsize=(7, 4.2), dpi=130, layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        yield axes
        axes.legend(frameon=False, fontsize=8)
        buffer = io.BytesIO()
        figure.savefig(buffer, format=file.suffix[1:].lower())
    write_atomically(file, buffer.getvalue())
