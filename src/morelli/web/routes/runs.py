"""Runs of classify, audit and tune: starting and following them, and their files."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, File, Form, Request, Response, UploadFile
from fastapi.responses import FileResponse, RedirectResponse
from pydantic import Field

from morelli.classify.prompting.strategy import STRATEGIES
from morelli.curation.erasure.reports import MOSAICS, SOURCES
from morelli.errors import InputError, UsageError
from morelli.images import is_image
from morelli.ingest.options import arcseconds, check_answers
from morelli.ingest.tables import is_table
from morelli.web.bodies import RequestBody, examples
from morelli.web.rendering import page
from morelli.web.runs.record import JOBS, AuditSize, GivenFiles, RunRecord
from morelli.web.runs.work import AuditEstimate, estimate
from morelli.web.state import State

router = APIRouter()
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
NO_RUN: dict[int | str, dict[str, Any]] = {404: {"description": "There is no such run."}}
CANNOT_START: dict[int | str, dict[str, Any]] = {
    400: {"description": "An unknown job or method, or a setting or file that cannot be used."}
}


class RunBody(RequestBody):
    """A run to start."""

    model_config = examples(
        {"job": "classify", "method": "probe"},
        {"job": "audit", "method": "quick", "size": {"images": 8, "strategies": ["knn"]}},
    )

    job: str = Field(description="classify, audit or tune.")
    method: str | None = Field(
        default=None,
        description="For classify, such as auto or probe. For an audit, quick or paper. For tune, "
        "encoder or lora. The first is the default.",
    )
    size: AuditSize | None = Field(default=None, description="Makes an audit smaller.")


class AuditBody(RequestBody):
    """An audit that may be started."""

    model_config = examples({"method": "paper", "size": {"images": 8}})

    method: str = Field(default="quick", description="The preset: quick or paper.")
    size: AuditSize = Field(default_factory=AuditSize, description="Makes it smaller.")


@dataclass(frozen=True)
class KeptRun:
    """Results that the collection keeps, so that a like run need not redo them."""

    id: int
    job: str
    method: str
    status: Annotated[
        str, Field(description="running, done, partial, cancelled, stopped or failed.")
    ]
    results: Annotated[int, Field(description="Images or questions whose result is kept.")]
    updated: str


@router.get("/api/runs")
def runs(state: State) -> list[RunRecord]:
    """The runs that were started here, the latest first."""
    return state.runs.all()


@router.post("/api/runs", status_code=202, responses=CANNOT_START)
def start(state: State, body: RunBody) -> RunRecord:
    """Start a run, which waits for any that is before it. Follow it at `/api/runs/{number}`.

    `classify` labels the items that have no label. Its labels stay apart from the collection's.
    """
    return state.runs.start(body.job, body.method, size=body.size)


@router.post("/api/runs/catalogue", status_code=202, responses=CANNOT_START)
def start_on_files(
    state: State,
    *,
    files: Annotated[
        list[UploadFile] | None, File(description="Images of one source each, and any tables.")
    ] = None,
    tables: Annotated[
        list[UploadFile] | None, File(description="Source lists. An image is refused here.")
    ] = None,
    mosaics: Annotated[
        list[UploadFile] | None, File(description="FITS images to cut the positions from.")
    ] = None,
    hosts: Annotated[
        UploadFile | None, File(description="An optical or infrared catalogue to find hosts in.")
    ] = None,
    method: Annotated[str, Form(description="As for classify.", examples=["probe"])] = "auto",
    size: Annotated[str, Form(description="A cutout's width, such as 4.5arcmin.")] = "",
    pixel_scale: Annotated[str, Form(description="In arcseconds, if no header has it.")] = "",
    beam: Annotated[str, Form(description="In arcseconds, if no header has it.")] = "",
    id_column: Annotated[str, Form(description="The column of ids, or - to number the rows.")] = "",
    ra_unit: Annotated[str, Form(description="If in doubt: degrees, hours or radians.")] = "",
    unsigned_dec: Annotated[str, Form(description="If in doubt: unknown, north or south.")] = "",
) -> RunRecord:
    """Classify a catalogue's positions in mosaics, or images, without adding them.

    A table can name only files that are sent with it.
    """
    reports = state.collection.path / "reports"
    reports.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=reports, prefix=".") as staging:
        folder = Path(staging) / "run"
        lists = _stored(tables or [], folder / SOURCES)
        for name in lists:
            if is_image(Path(name)) and not is_table(folder / SOURCES / name):
                raise InputError(
                    f"{name} is an image, and no source list. Give a map of many sources under "
                    "“Mosaics”, and images of one source each under “Cutouts”."
                )
        given = GivenFiles(
            run=0,
            sources=lists + _stored(files or [], folder / SOURCES),
            mosaics=_stored(mosaics or [], folder / MOSAICS),
            hosts=next(iter(_stored([hosts] if hosts else [], folder / SOURCES)), None),
            size=size.strip() or None,
            pixel_scale=pixel_scale.strip() or None,
            beam=beam.strip() or None,
            id_column=id_column.strip() or None,
            ra_unit=ra_unit or None,
            unsigned_dec=unsigned_dec or None,
        )
        if not given.sources:
            raise InputError("Choose a source list, or the cutouts to classify.")
        if given.size and not given.mosaics:
            raise UsageError("A cutout's width needs a mosaic to cut from.")
        for angle in filter(None, (given.size, given.pixel_scale, given.beam)):
            arcseconds(angle)  # a bad one is told while the form still holds the files
        check_answers(ra_unit=given.ra_unit, unsigned_dec=given.unsigned_dec)
        return state.runs.start("classify", method, given=given, uploads=folder)


@router.post("/api/runs/estimate", responses=CANNOT_START)
def estimate_audit(state: State, audit: AuditBody) -> AuditEstimate:
    """Count the calls that an audit would make, and those of smaller ones. No call is made."""
    return estimate(state.collection, state.model(), audit.method, audit.size)


@router.get("/api/runs/{number}", responses=NO_RUN)
def run(state: State, number: int) -> RunRecord:
    """A run's progress, summary and warnings. Its files are at `/runs/{number}/{name}`."""
    return state.runs[number]


@router.delete("/api/runs/{number}", responses={400: NO_RUN[404]})
def cancel(state: State, number: int) -> RunRecord:
    """Cancel a run. It is `cancelling` until the image in hand is done. Its work is kept."""
    return state.runs.cancel(number)


@router.post("/api/runs/{number}/again", status_code=202, responses={400: NO_RUN[404]})
def again(state: State, number: int) -> RunRecord:
    """Start a new run with this one's settings and files. It does only what is left."""
    return state.runs.again(number)


@router.get("/api/kept-runs")
def kept_runs(state: State) -> list[KeptRun]:
    """The runs whose results the collection keeps, wherever they began, the latest first."""
    return [
        KeptRun(
            id=kept.id,
            job=kept.job,
            method=str(kept.settings.get("chose", "")),
            status=kept.status,
            results=kept.results,
            updated=kept.updated,
        )
        for kept in state.collection.runs.all()
    ]


@router.get("/runs")
def runs_page(request: Request, state: State) -> Response:
    return page(
        request,
        "runs.html",
        started=state.runs.all(),
        jobs=JOBS,
        can_learn=state.reviewing.can_suggest(),
        strategies=STRATEGIES,
        kept=kept_runs(state),
    )


@router.post("/runs")
def start_by_form(
    state: State, job: Annotated[str, Form()], method: Annotated[str, Form()]
) -> Response:
    state.runs.start(job, method)
    return RedirectResponse("/runs", 303)


@router.get("/runs/{number:int}/{name}")
def report(state: State, number: int, name: str) -> Response:
    return FileResponse(
        state.runs.file(number, name), headers={"Content-Security-Policy": REPORT_POLICY}
    )


def _stored(uploads: list[UploadFile], folder: Path) -> list[str]:
    """Gives their names. A form whose chooser was left empty sends a file without one."""
    folder.mkdir(parents=True, exist_ok=True)
    names = []
    for upload in (upload for upload in uploads if upload.filename):
        name = PureWindowsPath(upload.filename or "").name.strip(". ")
        if not name or not name.isprintable() or len(name.encode()) > 200:
            raise InputError("Choose a file with an ordinary name.")
        if (folder / name).exists():
            raise InputError(f"Two files are named {name}. Rename one.")
        with (folder / name).open("wb") as file:
            copyfileobj(upload.file, file)
        names.append(name)
    return names
