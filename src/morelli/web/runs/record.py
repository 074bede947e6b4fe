"""What is kept on disk of a run from a page: what was asked, how it stands, its predictions."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from morelli.auditing.grid import Grid
from morelli.auditing.sweep import preset
from morelli.catalogue.prediction import Prediction
from morelli.classify.prompting.strategy import STRATEGIES
from morelli.classify.registry import NAMES
from morelli.collection import Collection
from morelli.curation.erasure.reports import FIGURES, MOSAICS, RECORD, RESULTS, SOURCES
from morelli.errors import InputError, UsageError
from morelli.estimator.results import Classification
from morelli.files import write_atomically
from morelli.hashing import digest
from morelli.web.jobs import LIVE, JobStatus

JOBS = {"classify": NAMES, "audit": ("quick", "paper"), "tune": ("encoder", "lora")}


class AuditSize(BaseModel):
    """Upper limits on an audit. What is left out is as its preset has it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    images: int | None = Field(default=None, ge=1, description="Labelled images to try.")
    strategies: tuple[str, ...] | None = Field(
        default=None, min_length=1, description=f"Some of {', '.join(STRATEGIES)}."
    )
    prompts: int | None = Field(default=None, ge=1, description="Wordings of each strategy.")
    orders: int | None = Field(default=None, ge=0, description="Other orders of the examples.")
    repeats: int | None = Field(default=None, ge=1, description="Samples at each temperature.")

    def grid(self, name: str) -> Grid:
        if unknown := set(self.strategies or ()) - set(STRATEGIES):
            known = ", ".join(STRATEGIES)
            raise UsageError(f"There is no strategy {min(unknown)!r}. Choose from {known}.")
        return replace(preset(name), **self.model_dump(exclude_none=True))


@dataclass(frozen=True)
class GivenFiles:
    """The uploads that a run classifies in place of the collection's items."""

    run: Annotated[int, Field(description="The run that they were sent with.")]
    sources: list[str]
    mosaics: list[str]
    size: str | None = None
    pixel_scale: str | None = None
    beam: str | None = None
    id_column: str | None = None
    ra_unit: str | None = None
    unsigned_dec: str | None = None
    hosts: str | None = None  # it lies among the sources

    def paths(self, collection: Path) -> list[Path]:
        return [run_folder(collection, self.run) / SOURCES / name for name in self.sources]

    def host_table(self, collection: Path) -> Path | None:
        return run_folder(collection, self.run) / SOURCES / self.hosts if self.hosts else None

    def reading(self, collection: Path) -> dict[str, Any]:
        """A table can name only the files that came with it."""
        folder = run_folder(collection, self.run)
        return {
            "columns": {"id": self.id_column} if self.id_column else None,
            "mosaic": [folder / MOSAICS / name for name in self.mosaics],
            "size": self.size,
            "pixel_scale": self.pixel_scale,
            "beam": self.beam,
            "ra_unit": self.ra_unit,
            "unsigned_dec": self.unsigned_dec,
            "confined": folder / SOURCES,
        }


@dataclass
class RunRecord:
    """One run that was started from a page, as it stands now."""

    id: int
    job: str
    method: str
    started: str
    status: Annotated[JobStatus, Field(description="All but the first three are final.")] = (
        "waiting"
    )
    activity: str = ""
    done: int = 0
    total: int = 0
    summary: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    partial: Annotated[
        bool, Field(description="Some images were not reached, or the model failed on them.")
    ] = False
    results: Annotated[int, Field(description="Rows at `/api/runs/{number}/results`.")] = 0
    kept: Annotated[int | None, Field(description="Its row at `/api/kept-runs`.")] = None
    size: AuditSize | None = None
    given: GivenFiles | None = None

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @staticmethod
    def read(folder: Path) -> "RunRecord":
        kept = json.loads((folder / RECORD).read_bytes())
        # Format 2 has these two statuses as flags.
        if isinstance(kept, dict) and kept.get("stopped"):
            kept["status"] = "stopped"
        run = _record.validate_python(kept)
        return replace(run, status="partial") if run.status == "done" and run.partial else run

    def write(self, collection: Path) -> None:
        folder = run_folder(collection, self.id)
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / RECORD, _record.dump_json(self))

    def file_name(self, stem: str, suffix: str) -> str:
        """A file that leaves the page takes its warning along."""
        return f"{stem}.partial.{suffix}" if self.partial else f"{stem}.{suffix}"


_record = TypeAdapter(RunRecord)


def run_folder(collection: Path, number: int) -> Path:
    return collection.resolve() / "reports" / f"run-{number}"


@dataclass(frozen=True)
class KeptResults:
    """All of a `Classification` that its page and its catalogues need."""

    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    method: str
    model: str
    level: float | None
    run: int | None
    settings: dict[str, Any]
    table: str | None  # the name of the one upload whose rows these are
    predictions: list[Prediction]  # in the order of the input
    copies: dict[str, str]  # for the collection's own items, the picture that each was judged by
    host_units: dict[str, str] | None = None

    def classification(self, *, are_items: bool = False) -> Classification:
        return Classification(
            self.method,
            self.predictions,
            level=self.level,
            run=self.run,
            model=self.model,
            settings=self.settings,
            host_units=self.host_units,
            are_items=are_items,
        )


_kept = TypeAdapter(KeptResults)


def keep_results(collection: Collection, run: RunRecord, result: Classification) -> None:
    items = {} if run.given else collection.items.among(p.id for p in result.predictions)
    kept = KeptResults(
        method=result.method,
        model=result.model,
        level=result.level,
        run=result.run,
        settings=result.settings,
        host_units=result.host_units,
        table=result.table and Path(result.table).name,
        # A reply that failed is the service's error, which is among the run's warnings.
        predictions=[
            replace(p, reply=None) if p.outcome == "failed" else p for p in result.predictions
        ],
        copies={name: item.views[0].copy for name, item in items.items() if item.views},
    )
    write_atomically(run_folder(collection.path, run.id) / RESULTS, _kept.dump_json(kept))


def read_results(collection: Collection, run: RunRecord) -> KeptResults:
    if not run.results:
        raise InputError(f"Run {run.id} has no labels to show.")
    try:
        return _kept.validate_json((run_folder(collection.path, run.id) / RESULTS).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"The results of run {run.id} are lost. Run it again.") from error


def figure_file(folder: Path, prediction: Prediction) -> Path:
    """Named by a digest, since an id may hold anything."""
    repeat = f"-{prediction.repeat}" if prediction.repeat else ""
    return folder / FIGURES / f"{digest(prediction.id)}{repeat}.png"
