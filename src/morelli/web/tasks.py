"""Jobs that are started from a page: one at a time, followed, cancelled, and kept with reports."""

import json
import logging
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

import morelli
from morelli.auditing import Grid
from morelli.batch import watching
from morelli.classify.registry import METHODS, NAMES
from morelli.classify.results import listed
from morelli.collection import Collection
from morelli.errors import InputError, MorelliError, Stopped, UsageError, described_as_bug
from morelli.files import write_atomically
from morelli.models import Model

log = logging.getLogger(__name__)

JOBS = {"classify": NAMES, "audit": ("quick", "paper"), "tune": ("encoder", "lora")}
RECORD = "run.json"


@dataclass
class Task:
    """One run that was started from a page, as it stands now."""

    id: int
    job: str
    method: str
    started: str
    status: str = "waiting"  # running, cancelling, done, cancelled or failed
    activity: str = ""
    done: int = 0
    total: int = 0
    summary: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    @property
    def is_live(self) -> bool:
        return self.status in ("waiting", "running", "cancelling")


class Tasks:
    """The queue of runs, and the records of earlier ones."""

    def __init__(
        self, folder: Path, model: Callable[[], Model], settings: Context, after: Callable[[], None]
    ) -> None:
        self._path, self._model, self._settings, self._after = folder, model, settings, after
        self._pool, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._tasks: dict[int, Task] = {}
        for record in folder.glob(f"reports/run-*/{RECORD}"):
            with suppress(ValueError, TypeError):
                task = Task(**json.loads(record.read_bytes()))
                task.status = "cancelled" if task.is_live else task.status  # with its server
                self._tasks[task.id] = task

    def all(self) -> list[Task]:
        return sorted(self._tasks.values(), key=lambda task: -task.id)

    def __getitem__(self, number: int) -> Task:
        if number not in self._tasks:
            raise InputError(f"There is no run {number}.")
        return self._tasks[number]

    def file(self, number: int, name: str) -> Path:
        if name not in self[number].files or Path(name).name != name:
            raise InputError(f"Run {number} has no file {name!r}.")
        return self._folder(number) / name

    def start(self, job: str, method: str | None) -> Task:
        if job not in JOBS or method not in (None, *JOBS[job]):
            raise UsageError(
                f"Cannot run {job!r} by {method!r}. Choose from {JOBS.get(job) or list(JOBS)}."
            )
        with self._lock:
            now = datetime.now().isoformat(" ", "minutes")
            task = Task(max(self._tasks, default=0) + 1, job, method or JOBS[job][0], now)
            self._keep(task)
            self._tasks[task.id] = task
        self._pool.submit(self._settings.copy().run, self._run, task)
        return task

    def cancel(self, number: int) -> Task:
        """It stops at its next image or epoch, and can be resumed by starting it again."""
        with self._lock:
            task = self[number]
            if task.is_live:
                task.status = "cancelled" if task.status == "waiting" else "cancelling"
        return task

    def close(self) -> None:
        for task in self.all():
            self.cancel(task.id)
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _run(self, task: Task) -> None:
        def watch(activity: str, done: int, total: int) -> None:
            if task.status == "cancelling":
                raise Stopped("The work so far is kept: start it again to go on.")
            task.activity, task.done, task.total = activity, done, total

        with self._lock:
            if task.status != "waiting":
                return
            task.status = "running"
        try:
            # With a connection of its own, so that pages never wait for its reads.
            with Collection(self._path, create=False) as collection, watching(watch):
                jobs = {"classify": self._classify, "audit": self._audit, "tune": self._tune}
                task.summary = jobs[task.job](collection, task.method, self._folder(task.id))
            status = "done"
        except (MorelliError, OSError) as error:
            task.summary = [str(error)]
            status = "cancelled" if isinstance(error, Stopped) else "failed"
        except Exception as error:
            log.exception("A run failed on a bug.")
            task.summary, status = [described_as_bug(error)], "failed"
        task.files = sorted(f.name for f in self._folder(task.id).glob("[!.]*") if f.name != RECORD)
        task.status = status
        self._keep(task)
        self._after()

    def _classify(self, collection: Collection, method: str, folder: Path) -> list[str]:
        classifier = morelli.Classifier(method)
        brings_its_own = method in METHODS and METHODS[method].is_tuned
        if classifier.may_call_a_model(collection) and not brings_its_own:
            classifier.model = self._model()
        if len(collection.items) == collection.info().labelled:
            raise InputError("Every item has a label. Add the images to classify first.")
        inputs = classifier.check_inputs(collection)
        run = classifier.set_params(positions=inputs.positions).fit(collection).labelling(inputs)
        run.save(folder / "labels.csv")
        if stopped := run.summary().stopped:
            raise Stopped(stopped)
        told = f"By {classifier.method_}: {listed(run.labels)}; {run.counts['unsure']:,} unsure."
        if run.set_aside:
            told += f" Set aside: {listed(run.set_aside)}."
        return [told, *([str(classifier.choice_)] if classifier.choice_ else [])]

    def _audit(self, collection: Collection, grid: Grid | str, folder: Path) -> list[str]:
        audit = morelli.audit(collection, models=[self._model()], grid=grid)
        morelli.write_report(audit, folder / "report.html")
        audit.save(folder / "variants.csv")
        return audit.verdict.splitlines()[:1]

    def _tune(self, collection: Collection, method: str, folder: Path) -> list[str]:
        tuned = morelli.tune(collection, method)
        shutil.copy(tuned.plot, folder)
        aside = [f"The model was set aside, since {tuned.rejected}."] if tuned.rejected else []
        return [f"Error on held-out labels: {tuned.rate}.", *aside]

    def _folder(self, number: int) -> Path:
        return self._path / "reports" / f"run-{number}"

    def _keep(self, task: Task) -> None:
        self._folder(task.id).mkdir(parents=True, exist_ok=True)
        write_atomically(self._folder(task.id) / RECORD, json.dumps(asdict(task)).encode())
