"""What a run of `classify` gives back."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from morelli.astronomy.emission import Island, Place, RadioMap
from morelli.catalogue.prediction import NO_GALAXY, GalaxyPrediction, Prediction, galaxies_of
from morelli.collection import Collection
from morelli.errors import UsageError
from morelli.estimator.final_labels import for_every_item, with_final_labels
from morelli.estimator.table import SourceColumns, save_predictions
from morelli.ingest import Skipped
from morelli.notebook import html_paragraphs, html_table
from morelli.stats.performance import ErrorRate, Performance
from morelli.stats.selection import Selection
from morelli.version import __version__


@dataclass(frozen=True)
class Neighbour:
    """A labelled image that lies near in the deciding model's space."""

    id: str
    label: str
    image: Image = field(repr=False)


@dataclass(frozen=True, eq=False)
class Reasons:
    """`morelli.plot_reasons` draws them."""

    prediction: Prediction
    image: Image = field(repr=False)  # as the model saw it
    # For each of its pixels, how far the label's log-odds fall when that part is hidden. None where
    # there is no label, or a VLM gave it.
    attention: NDArray[np.float64] | None = field(repr=False)
    neighbours: list[Neighbour]
    radio_map: RadioMap | None = field(repr=False)  # about the given position
    islands: list[Island] = field(repr=False)  # of that map, which were measured
    position: Place | None = None  # the row's own, in that map
    other_rows: tuple[Prediction, ...] = field(default=(), repr=False)  # of its galaxy


Explainer = Callable[[Sequence[Prediction]], Iterator[Reasons]]


@dataclass(frozen=True)
class Classification:
    """The predictions of one run, and their error where the sources had labels."""

    method: str
    predictions: list[Prediction] = field(repr=False)
    performance: Performance | None = None  # where the sources had labels
    skipped: list[Skipped] = field(default_factory=list)
    level: float | None = None  # of the conformal sets
    notes: list[str] = field(default_factory=list)
    stopped: str | None = None  # why the run ended before its last image
    run: int | None = None  # under which the collection keeps its settings and results
    model: str = ""  # what decided, with its revision or digest
    settings: dict[str, Any] = field(default_factory=dict, repr=False)
    expected: ErrorRate | None = None  # on held-out labels, under the conditions of this run
    conditions: str | None = None  # those, where they are not the labelled images' own
    doubt: str | None = None  # why no error is known for this batch, and nothing in it is sure
    to_label: tuple[str, ...] = ()  # then the sources to label, which would give one
    selections: dict[str, Selection] = field(default_factory=dict)  # by class, for `purity`
    table: str | None = None  # the one table whose rows these are
    host_units: dict[str, str] | None = None  # by each public column of the table of hosts
    are_items: bool = False  # whether the rows are the collection's own
    units: dict[str, str] = field(default_factory=dict, repr=False)  # of the items' columns
    explainer: Explainer | None = field(default=None, repr=False, compare=False)
    label_writer: Callable[[Path], str] | None = field(default=None, repr=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        """A stored result has no classifier and no images."""
        return vars(self) | {"explainer": None, "label_writer": None}

    def to_dict(self) -> dict[str, Any]:
        """As plain values, ready for JSON."""
        values = asdict(replace(self, explainer=None, label_writer=None))
        del values["explainer"], values["label_writer"]
        return values

    @property
    def galaxies(self) -> list[GalaxyPrediction]:
        """One for each galaxy, points included. Artefacts and blank or unread rows are left out."""
        return galaxies_of(self.predictions)

    def finished(
        self, collection: Collection, corrected: Mapping[str, str] | None = None
    ) -> "Classification":
        """The catalogue to `save` in the end, in which people's labels outrank the model's.

        Each row's `label` is its final class, `labelled_by` says whose that is, and `predicted` is
        the model's. After a run on the collection's own items, every item has a row. After one on
        files, `corrected` may give a person's classes, by id or else by `parent_id`.
        """
        rows = [replace(p, label=p.predicted) if p.labelled_by else p for p in self.predictions]
        rows = list(for_every_item(rows, collection)) if self.are_items else rows
        rows = with_final_labels(
            rows, collection, are_items=self.are_items, corrected=corrected or {}
        )
        units = collection.tables.units() if self.are_items else {}
        return replace(self, predictions=rows, units=units)

    def doubtful_first(self) -> list[Prediction]:
        """Labels that a source contradicts, then unsure ones, the set aside, and the sure."""

        def rank(p: Prediction) -> tuple[int, float]:
            if p.label is None:
                return 2, -((p.measurements and p.measurements.signal_to_noise) or p.novelty or 0)
            share = (p.probabilities or {}).get(p.label, 0)
            return (0 if p.truth not in (None, p.label) else 1 if p.unsure else 3), share

        return sorted(self.predictions, key=rank)

    def findings(self) -> list[str]:
        """The run in a few sentences."""
        sources = [p for p in self.predictions if p.is_primary]
        labels = Counter(p.label for p in sources if p.label)
        others = Counter(p.outcome for p in sources if not p.label)
        unsure = sum(p.unsure for p in sources if p.label)
        lines = [f"Labelled by {self.method}: {listed(labels) or 'none'}; {unsure:,} unsure."]
        if any(p.parent_id for p in sources):
            rows = [p for p in self.predictions if p.outcome not in NO_GALAXY]
            lines.insert(0, found(sum(p.is_primary for p in rows), len(rows)))
        if others:
            lines.append(f"No class: {listed(others)}.")
        if self.performance:
            lines.append(f"Error against the labels in the source: {self.performance.rate}.")
        selected = Counter(p.label for p in sources if p.label and p.selected)
        return [*lines, *self.expectations(selected), *self.notes]

    def expectations(self, selected: Mapping[str, int], how: str | None = None) -> list[str]:
        """What the held-out labels lead one to expect, given how many of each were selected.

        `how` is what `save_to_label` said, where it has written them.
        """
        lines = []
        if self.doubt:
            names = ", ".join(self.to_label)
            return [self.doubt, how or f"For an error of their own, label and add these: {names}."]
        if self.expected:
            lines.append(self.expected.verdict(self.conditions))
        for name, selection in self.selections.items():
            if selection.threshold is None:
                lines.append(
                    f"No sample of {name} can be shown to be {selection.wanted:.1%} pure, so none "
                    "is selected. More labels or a lower purity would help."
                )
            else:
                lines.append(
                    f"Selected {selected.get(name, 0):,} {name}, from a probability of "
                    f"{selection.threshold:.3f}. Expected purity {selection.purity:.1%}, "
                    f"completeness {selection.completeness:.1%}."
                )
        return lines

    def reasons(self, *ids: str | Prediction) -> Iterator[Reasons]:
        """The evidence for these predictions, for each with one of these ids, or else for all.

        The images are read again.
        """
        if self.explainer is None:
            raise UsageError("A stored result has no images. Classify again: nothing is redone.")
        by_id: dict[str, list[Prediction]] = {}
        for prediction in self.predictions:
            by_id.setdefault(prediction.id, []).append(prediction)
        if unknown := [one for one in ids if not isinstance(one, Prediction) and one not in by_id]:
            raise UsageError(f"This run has no image {unknown[0]!r}.")
        wanted = [p for one in ids for p in ([one] if isinstance(one, Prediction) else by_id[one])]
        by_parent: dict[str | None, list[Prediction]] = {}
        for row in (row for row in self.predictions if row.n_rows > 1):
            by_parent.setdefault(row.parent_id, []).append(row)

        def with_other_rows(reasons: Reasons) -> Reasons:
            own = reasons.prediction
            others = (row for row in by_parent.get(own.parent_id, ()) if row.key != own.key)
            return replace(reasons, other_rows=tuple(others))

        return map(with_other_rows, self.explainer(wanted or self.predictions))

    def save(self, path: str | Path) -> None:
        """Write the predictions as a table or as DS9 regions, as the suffix says."""
        self._save(Path(path), self.predictions, are_galaxies=False)

    def save_galaxies(self, path: str | Path) -> None:
        """Write the `galaxies` as `save` writes the rows. Each one's flux is there once."""
        self._save(Path(path), self.galaxies, are_galaxies=True)

    def _save(self, path: Path, rows: Sequence[Prediction], *, are_galaxies: bool) -> None:
        predictions, source = self.predictions, SourceColumns(units=self.units)
        for prediction in rows:
            source.note(prediction.id, prediction.columns or {})
        optional = [
            name
            for name in ("truth", "ra", "dec", "selected", "measurements", "likeness", "parent_id")
            if any(getattr(p, name) is not None for p in predictions)
        ]
        optional += ["labelled_by"] if any(p.labelled_by for p in predictions) else []
        optional += next(([f"p({tag})" for tag in p.tags] for p in predictions if p.tags), [])
        if are_galaxies:
            optional = [*(name for name in optional if name != "parent_id"), "row_ids"]
        matched = ((p.host_id, p.host_columns or {}) for p in predictions if p.host_id)
        hosts = SourceColumns.of_hosts(self.host_units, matched) if self.host_units else None
        has_table = not are_galaxies and self.table and Path(self.table).is_file()
        save_predictions(
            path,
            rows,
            self.provenance,
            classes=next((list(p.probabilities) for p in predictions if p.probabilities), []),
            optional=[*optional, "edge"] if "ra" in optional else optional,
            source=source,
            table=Path(str(self.table)) if has_table else None,
            model=self.model,
            hosts=hosts,
        )

    def save_to_label(self, folder: str | Path) -> str:
        """Write the images of `to_label` about their hosts, and a table for their labels.

        Gives a sentence on how to add them.
        """
        if self.label_writer is None:
            raise UsageError("This result names no sources to label, or is a stored one.")
        return self.label_writer(Path(folder).expanduser())

    def provenance(self) -> dict[str, str]:
        """For the header of a FITS table, a VOTable or ECSV."""
        known = {
            "MORELLI": __version__,
            "METHOD": self.method,
            "LEVEL": self.level,
            "RUN": self.run,
            "MODEL": self.model,
            "SETTINGS": self.settings and json.dumps(self.settings),
        }
        return {name: str(value) for name, value in known.items() if value}

    def _repr_html_(self) -> str:
        rows = ((p.id, p.label or "", p.share, ", ".join(p.doubts)) for p in self.predictions)
        caption = f"Rows: {len(self.predictions):,}"
        table = html_table(caption, ("id", "label", "probability", "doubts"), rows)
        return html_paragraphs("\n".join(self.findings())) + table


def galaxy_count(number: int) -> str:
    return "1 galaxy" if number == 1 else f"{number:,} galaxies"


def found(galaxies: int, rows: int) -> str:
    """The first sentence on a source list."""
    return f"Found {galaxy_count(galaxies)} in {rows:,} row{'' if rows == 1 else 's'}."


def listed(counts: Mapping[str, int]) -> str:
    """Such as "3 FR-I, 5 FR-II"."""
    return ", ".join(f"{number:,} {name}" for name, number in sorted(counts.items()))
