"""The runs that were started from a page, each kept with its reports."""

import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from morelli.batch.journal import following_runs
from morelli.collection import Collection
from morelli.curation.erasure import erasing_meanwhile, strip_ended_run
from morelli.curation.erasure.reports import RECORD
from morelli.errors import InputError, MorelliError, UsageError
from morelli.web.jobs import SERVER_ENDED, Job, Jobs, JobStatus
from morelli.web.runs.record import JOBS, AuditSize, GivenFiles, RunRecord, run_folder
from morelli.web.runs.work import RunWork, ServedModel

KEPT_SO_FAR = "The work so far is kept: run it again to go on."


class RunStore:
    """A live run has its job's status, progress and warnings, which its record takes at the end."""

    def __init__(
        self, folder: Path, jobs: Jobs, model: ServedModel, after: Callable[[], None]
    ) -> None:
        self._path, self._jobs, self._model, self._after = folder, jobs, model, after
        self._lock = threading.RLock()
        self._runs: dict[int, RunRecord] = {}
        self._live: dict[int, Job] = {}
        self.reload()
        for run in self.all():
            if run.is_live:
                self._end(run.id, "stopped", SERVER_ENDED)

    def reload(self) -> None:
        """Read the records of the runs that have ended, which an erasure may have changed."""
        with self._lock:
            for folder in self._path.glob("reports/run-*/"):
                with suppress(ValueError, OSError):
                    if (run := RunRecord.read(folder)).id not in self._live:
                        self._runs[run.id] = run

    def all(self) -> list[RunRecord]:
        with self._lock:
            return [self[number] for number in sorted(self._runs, reverse=True)]

    def __getitem__(self, number: int) -> RunRecord:
        with self._lock:
            if number not in self._runs:
                raise InputError(f"There is no run {number}.")
            run, job = self._runs[number], self._live.get(number)
            if not job:
                return run
            return replace(run, status=job.status, warnings=[*job.warnings], **asdict(job.progress))

    def file(self, number: int, name: str) -> Path:
        path = run_folder(self._path, number) / name
        if name not in self[number].files or Path(name).name != name or not path.is_file():
            raise InputError(f"Run {number} has no file {name!r}.")
        return path

    def start(
        self,
        job: str,
        method: str | None,
        *,
        size: AuditSize | None = None,
        given: GivenFiles | None = None,
        uploads: Path | None = None,
    ) -> RunRecord:
        """What the folder `uploads` holds is moved into the run's, as the `given` files."""
        if job not in JOBS or method not in (None, *JOBS[job]):
            choices = ", ".join(JOBS.get(job) or JOBS)
            raise UsageError(f"Cannot run {job!r} by {method!r}. Choose from {choices}.")
        method = method or JOBS[job][0]
        if size and job != "audit":
            raise UsageError("Only an audit takes a size.")
        if size:
            size.grid(method)
        with self._lock:
            number = max(self._runs, default=0) + 1
            while run_folder(self._path, number).exists():  # with a record that cannot be read
                number += 1
            now = datetime.now().isoformat(" ", "minutes")
            run = RunRecord(number, job, method, now, size=size, given=given)
            if given and uploads:
                shutil.move(uploads, run_folder(self._path, number))
                run.given = replace(given, run=number)
            run.write(self._path)
            self._runs[number] = run
            queued = Job("run", {"run": number}, queue="runs")
            self._live[number] = self._jobs.start(queued, partial(self._carry_out, run))
            return self[number]

    def again(self, number: int) -> RunRecord:
        """A new run like this one, which does only what that left."""
        run = self[number]
        return self.start(run.job, run.method, size=run.size, given=run.given)

    def cancel(self, number: int) -> RunRecord:
        """It stops at its next image or epoch, and can be resumed by starting it again."""
        with self._lock:
            if job := self._live.get(number):
                self._jobs.cancel(job)
                if job.status == "cancelled":  # before it began
                    self._end(number, "cancelled")
            return self[number]

    def _carry_out(self, run: RunRecord, job: Job) -> None:
        def follow(kept: int) -> None:
            run.kept = kept
            run.write(self._path)

        try:
            # With a connection of its own, so that pages never wait for its reads.
            with Collection(self._path, create=False) as collection, erasing_meanwhile(collection):
                try:
                    with following_runs(follow):
                        RunWork(run, job, collection, self._model).do()
                    self._end(run.id, "partial" if run.partial else "done")
                except Exception as error:  # noqa: BLE001 - what it has written is erased too
                    self._end(run.id, *self._jobs.outcome(job, error))
        except MorelliError as error:
            self._end(run.id, *self._jobs.outcome(job, error))

    def _end(self, number: int, status: JobStatus, why: str = "") -> None:
        """The status changes last, so that whoever sees it finds all else in place."""
        run, folder = self[number], run_folder(self._path, number)
        said = f"{why} {KEPT_SO_FAR}" if why and status != "failed" else why
        files = sorted(file.name for file in folder.glob("[!.]*") if file.name != RECORD)
        run = replace(
            run, status=status, files=files, summary=[*run.summary, *filter(None, [said])]
        )
        try:
            run.write(self._path)
            with Collection(self._path, create=False) as collection:
                if run.kept:
                    collection.runs.end(run.kept, status)
                if run.given and strip_ended_run(collection, folder.name):
                    run = replace(RunRecord.read(folder), warnings=run.warnings)
                    run.write(self._path)
        except (MorelliError, OSError):
            run.warnings.append("This run's record cannot be written. Is the disk full?")
        self._after()
        with self._lock:
            self._runs[number] = run
            self._live.pop(number, None)
