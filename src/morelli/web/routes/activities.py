"""Following and cancelling what a model is doing for a work's page."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal, get_args

from fastapi import APIRouter

from morelli.answering.planning.plan import PlanStep
from morelli.answering.results import Step
from morelli.errors import InputError
from morelli.web.jobs import Job, JobStatus
from morelli.web.state import AppState, State

router = APIRouter(prefix="/api/activities")
ActivityKind = Literal["answer", "comparison", "draft", "check", "tags", "description"]
TEXT_SHOWN = 300  # characters


@dataclass(frozen=True)
class Activity:
    """An answer, a comparison, a draft, a check, a search for tags or describing, as it stands now.

    `doing`, `plan`, `steps` and `text` show how far it has come. `detail` says why it is not done.
    Once it is, `result` holds what the route that started it describes.
    """

    id: str
    kind: str
    items: list[str]
    request: dict[str, Any]
    status: JobStatus
    doing: str
    plan: list[PlanStep]
    steps: list[Step]
    text: str
    warnings: list[str]
    detail: str | None
    result: dict[str, Any] | None


@router.get("")
def activities(state: State, item: str, kind: ActivityKind | None = None) -> list[Activity]:
    """What a model is doing for an item, or has done since the collection last changed.

    The latest comes first.
    """
    return list(map(as_activity, about(state, item, *([kind] if kind else get_args(ActivityKind)))))


@router.get("/{key}")
def activity(state: State, key: str) -> Activity:
    """An activity's progress. Ask again while it is `waiting` or `running`.

    Gives 404 once the server has been restarted, or 100 later jobs have ended.
    """
    return as_activity(state.jobs[key])


@router.delete("/{key}")
def cancel_activity(state: State, key: str) -> Activity:
    """Cancel an activity. A cancelled answer is not kept. One that has ended stays as it is."""
    activity(state, key)
    state.jobs.cancel(state.jobs[key])
    return activity(state, key)


def about(state: AppState, item_id: str, *kinds: str) -> list[Job]:
    return [job for job in state.jobs.current(*kinds) if item_id in job.items]


def listeners(job: Job) -> dict[str, Any]:
    """The arguments by which `ask` and `explain` tell a job how far they have come."""

    def on_stage(stage: str, value: Any) -> None:
        job.report("Looking for evidence" if stage == "plan" else "Writing")
        if stage in ("plan", "step"):
            job.events.append((stage, value))

    def on_text(text: str) -> None:
        job.go_on()
        job.events.append(("text", text))

    return {"on_stage": on_stage, "on_text": on_text}


def as_activity(job: Job) -> Activity:
    if job.kind not in get_args(ActivityKind):
        raise InputError("There is no such activity.")
    status, progress, events = job.status, job.progress, job.events[:]
    doing = "Waiting for its turn" if status == "waiting" else progress.activity or "Starting"
    count = f": {progress.done:,} of {progress.total:,}" if progress.total > 1 else ""
    latest = [text for _, text in takewhile(lambda event: event[0] == "text", reversed(events))]
    return Activity(
        job.id,
        kind=job.kind,
        items=list(job.items),
        request=job.request,
        status=status,
        doing=doing + count if job.is_live else "",
        plan=list(dict(events).get("plan", ())),
        steps=[step for name, step in events if name == "step"],
        text="".join(reversed(latest))[-TEXT_SHOWN:] if job.is_live else "",
        warnings=job.warnings,
        detail=job.error,
        result=job.result,
    )
