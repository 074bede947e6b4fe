"""Uploads: files gather in one, a preview shows what they would change, and they are added."""

import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from fastapi import HTTPException, UploadFile
from pydantic import Field

import morelli
from morelli.collection import Collection
from morelli.collection.history import Addition
from morelli.curation.add.report import AddReport
from morelli.curation.erasure.uploads import DRAFT, prune_uploads
from morelli.errors import InputError
from morelli.files import write_atomically
from morelli.images import is_image
from morelli.web.bodies import RequestBody, examples
from morelli.web.jobs import SERVER_ENDED, Job, Jobs
from morelli.web.originals import original
from morelli.web.paths import shown_report
from morelli.web.uploads.files import OnClash, Receipt, names_in, receive, sources_in

UploadStatus = Literal["open", "previewing", "ready", "refused", "adding", "done", "failed"]


class UploadChoices(RequestBody):
    """How an upload's files are to be read."""

    model_config = examples({"private": ["example price"], "columns": {"maker": "artist"}})

    domain: Literal["art", "radio", "general"] | None = Field(
        default=None, description="The field of a collection that is still empty."
    )
    columns: dict[str, str] = Field(
        default={},
        description="By field, such as `id`, `maker` or `label`: its column, or `-` for none.",
    )
    private: list[str] = Field(
        default=[],
        description="Columns to keep from every model, search and page.",
    )
    public: list[str] = Field(
        default=[], description="Columns of a report's `also_private` that are to be public."
    )
    ids: Literal["same", "separate"] | None = Field(
        default=None, description="Whether rows are the items that have their ids. Null judges."
    )
    replaces: str | None = Field(default=None, description="A key from `GET /api/files`.")
    for_item: str | None = Field(default=None, description="The item that the pictures are of.")
    sheet: str | None = Field(default=None, description="The sheet of a workbook to read.")
    encoding: str | None = Field(default=None, description="Of text files, such as `cp1250`.")
    label_case: Literal["separate", "same"] | None = Field(
        default=None, description="Whether labels that differ only in case are the same class."
    )
    decimal_mark: Literal["comma", "point"] | None = Field(
        default=None, description="Of numbers such as 1,250, which can be read in two ways."
    )
    ra_unit: Literal["degrees", "hours", "radians"] | None = Field(
        default=None, description="Of an RA that has no unit and stays under 24."
    )
    unsigned_dec: Literal["unknown", "north", "south"] | None = Field(
        default=None, description="Where a Dec of 0 degrees with no sign lies."
    )


@dataclass
class Upload:
    """One upload as it stands now. Its `revision` rises with each change of files or choices."""

    id: int
    folder: Path
    choices: UploadChoices
    revision: int = 0
    job: Job | None = None  # its preview, or its addition
    undone: bool = False
    files: int = 0  # once it is added, when its folder no longer has them all

    @property
    def status(self) -> UploadStatus:
        if not (job := self.job):
            return "open"
        if job.kind == "addition":
            return "adding" if job.is_live else "done" if job.status == "done" else "failed"
        return "previewing" if job.is_live else "ready" if job.status == "done" else "refused"

    @property
    def is_sealed(self) -> bool:
        """Once items may point at its files, another file must never take their names."""
        return self.status in ("adding", "done", "failed")

    def made(self, addition: Addition | None) -> bool:
        """Whether that is the addition of these files, be it whole or cut short."""
        sources = addition.sources if addition else []
        return any(Path(source).is_relative_to(self.folder) for source in sources)


class Uploads:
    """Those that are unfinished, and those that were added since the server started."""

    def __init__(self, collection: Collection, jobs: Jobs, after: Callable[[], None]) -> None:
        self._collection, self._jobs, self._after = collection, jobs, after
        self._root = collection.path.resolve() / "uploads"
        self._lock, self._changing = threading.RLock(), threading.Lock()
        self._uploads: dict[int, Upload] = {}
        for draft in self._root.glob(f"*/{DRAFT}"):
            with suppress(ValueError, OSError):
                choices = UploadChoices.model_validate_json(draft.read_bytes())
                upload = Upload(int(draft.parent.name), draft.parent, choices)
                if draft.with_suffix(".begun").exists():
                    upload.job = Job("addition", {}, status="stopped", error=SERVER_ENDED)
                self._uploads[upload.id] = upload

    def __getitem__(self, number: int) -> Upload:
        if number not in self._uploads:
            raise HTTPException(404, f"Upload {number} has been added or discarded.")
        return self._uploads[number]

    def all(self) -> list[Upload]:
        return sorted(self._uploads.values(), key=lambda upload: -upload.id)

    def unfinished(self) -> list[tuple[Upload, list[str]]]:
        """Each with the names of its files, the pictures last."""
        named = ((one, names_in(one.folder)) for one in self.all() if one.status != "done")
        return [(one, sorted(own, key=lambda n: is_image(Path(n)))) for one, own in named if own]

    def begin(self, choices: UploadChoices) -> Upload:
        """No number is used twice, since a picture at a known path counts as an edit of it."""
        with self._lock:
            self._check(choices)
            number = int(self._collection.setting("uploads") or 0) + 1
            while (self._root / str(number)).exists():
                number += 1
            self._collection.set("uploads", str(number))
            upload = Upload(number, self._root / str(number), choices)
            upload.folder.mkdir(parents=True)
            self._uploads[number] = upload
            return self.choose(upload, choices)

    def receive(self, upload: Upload, files: Sequence[UploadFile], on_clash: OnClash) -> Receipt:
        with self._lock:
            self._reopen(upload)
            return receive(files, upload.folder, on_clash)

    def leave_out(self, upload: Upload, name: str) -> None:
        with self._lock:
            if name not in names_in(upload.folder):
                raise HTTPException(404, f"The upload has no file {name!r}.")
            self._reopen(upload)
            (upload.folder / name).unlink()

    def choose(self, upload: Upload, choices: UploadChoices) -> Upload:
        with self._lock:
            if choices.domain != upload.choices.domain:
                self._check(choices)
            self._reopen(upload)
            upload.choices = choices
            write_atomically(upload.folder / DRAFT, choices.model_dump_json().encode())
            return upload

    def preview(self, upload: Upload) -> Upload:
        with self._lock:
            if upload.status != "previewing" and names_in(upload.folder):
                self._reopen(upload)
                self._start(upload, "preview", self._preview)
            return upload

    def add(self, upload: Upload, revision: int | None) -> Upload:
        """Once, however often it is asked for. One that has failed is tried again."""
        with self._lock:
            if upload.status in ("adding", "done"):
                return upload
            if upload.status != "failed" and revision is not None:
                is_ready = upload.status == "ready" and self.is_current(upload)
                if revision != upload.revision or not is_ready:
                    raise HTTPException(409, "Something has changed since that preview.")
            elif not names_in(upload.folder):
                raise InputError("The upload has no files.")
            (upload.folder / DRAFT).with_suffix(".begun").touch()
            upload.files = len(names_in(upload.folder))
            upload.undone = False
            self._revise(upload)
            self._start(upload, "addition", self._add)
            return upload

    def add_at_once(self, files: Sequence[UploadFile], choices: UploadChoices) -> AddReport:
        upload = self.begin(choices)
        try:
            if refused := self.receive(upload, files, "both").refused:
                raise InputError(" ".join(refused))
            job = self.add(upload, None).job
            assert job
            self._jobs.wait(job)
        finally:
            self.discard(upload)
        if not isinstance(job.result, AddReport):
            raise InputError(job.error or SERVER_ENDED)
        return job.result

    def discard(self, upload: Upload) -> None:
        """Any of its pictures and documents that have been added stay."""
        with self._lock:
            if upload.status == "adding":
                raise HTTPException(409, "These files are being added. Undo that afterwards.")
            self._revise(upload)
            self._uploads.pop(upload.id, None)
            if upload.is_sealed:
                self._seal(upload)
            else:
                shutil.rmtree(upload.folder, ignore_errors=True)

    def is_current(self, upload: Upload) -> bool:
        return upload.job is not None and self._jobs.is_current(upload.job)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around an undo or a removal, which must not fall into the middle of an addition."""
        if any(upload.status == "adding" for upload in self.all()):
            raise HTTPException(409, "Files are being added. Try again when that is done.")
        with self._changing:
            yield
        self._after()

    def is_field_open(self) -> bool:
        """Once it is not, an upload that was begun under another field takes the collection's."""
        return not (len(self._collection.items) or len(self._collection.documents))

    def _check(self, choices: UploadChoices) -> None:
        if choices.domain not in (None, self._collection.domain.name) and not self.is_field_open():
            raise InputError("The field can be chosen only while the collection is empty.")

    def _reopen(self, upload: Upload) -> None:
        if upload.is_sealed:
            raise HTTPException(409, "These files have been added. Begin another upload.")
        self._revise(upload)
        upload.job = None

    def _revise(self, upload: Upload) -> None:
        upload.revision += 1
        if upload.job:
            self._jobs.cancel(upload.job)

    def _start(self, upload: Upload, kind: str, work: Callable[[Upload, Job], AddReport]) -> None:
        job = Job(kind, {"upload": upload.id, "revision": upload.revision}, queue="uploads")
        upload.job = self._jobs.start(job, partial(work, upload))

    def _preview(self, upload: Upload, job: Job) -> AddReport:
        self._jobs.pin(job)
        return self._read(upload, dry_run=True)

    def _add(self, upload: Upload, job: Job) -> AddReport:
        with self._changing:
            try:
                report = self._read(upload, dry_run=False)
            finally:
                self._after()
                self._jobs.pin(job)
        self._seal(upload)
        return report

    def _seal(self, upload: Upload) -> None:
        for file in upload.folder.glob(".draft.*"):
            file.unlink()
        prune_uploads(self._collection, [upload.folder.name])

    def _read(self, upload: Upload, *, dry_run: bool) -> AddReport:
        folder, choices = upload.folder, upload.choices
        is_new_domain = choices.domain != self._collection.domain.name and self.is_field_open()
        path, item_id = None, choices.for_item
        if choices.replaces:
            _, path, item_id = original(self._collection, choices.replaces)
        # By its folder, so with a connection of its own, for which pages need not wait.
        report = morelli.add(
            self._collection.path,
            *sources_in(folder),
            domain=choices.domain if is_new_domain else None,
            replaces=path,
            for_item=item_id,
            dry_run=dry_run,
            **choices.model_dump(exclude={"domain", "replaces", "for_item"}),
            confined=folder,
        )
        return shown_report(report, self._collection)
