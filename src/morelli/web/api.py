"""The JSON API. No request names a file or a model."""

import json
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Query, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

import morelli
from morelli.answering import Answer, Plan
from morelli.answering.settings import choose
from morelli.collection import Entity, Info, Item
from morelli.collection.answers import Kept
from morelli.errors import InputError
from morelli.images.regions import Region
from morelli.jobs.review import Doubt
from morelli.knowledge.browsing import Neighbourhood, find_entities, neighbourhood
from morelli.knowledge.search import Hit, look_alikes
from morelli.web.desk import AtDesk, Desk
from morelli.web.rendering import picture_address
from morelli.web.tasks import Task

router = APIRouter(prefix="/api")
Count = Annotated[int, Query(ge=1, le=500)]
Start = Annotated[int, Query(ge=0, le=10**12)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Step(_Body):
    goal: str = Field(max_length=1000)
    evidence: str


class Asking(_Body):
    item: str
    question: str = Field(default="", max_length=4000, description="Empty for an explanation.")
    plan: list[Step] | None = Field(default=None, max_length=12)
    mode: str = "verified"
    region: tuple[float, float, float, float] | None = Field(
        default=None, description="X, Y, W and H of the part that is asked about."
    )
    after: int | None = Field(default=None, description="The kept answer that this follows up.")
    stream: bool = Field(default=False, description="Give a JSON line for each event.")


class Labelling(_Body):
    item: str
    label: str | None = Field(max_length=200, description="Null undoes the latest.")


class Starting(_Body):
    job: str = Field(description="classify, audit or tune.")
    method: str | None = Field(default=None, description="For an audit, its preset.")


@router.get("/collection")
def collection(desk: AtDesk) -> Info:
    """Count what the collection holds."""
    return desk.collection.info()


@router.get("/items")
def items(
    desk: AtDesk,
    label: str | None = None,
    imaged: bool | None = None,
    field: str | None = None,
    value: str | None = None,
    start: Start = 0,
    size: Count = 60,
) -> dict[str, Any]:
    """List items by id. An empty `label` gives the unlabelled ones."""
    found, total = desk.collection.items.matching(start, size, label, imaged, field, value)
    return {"total": total, "items": [_public(desk, item) for item in found]}


@router.post("/items")
def add(
    desk: AtDesk, files: list[UploadFile], private: Annotated[list[str] | None, Form()] = None
) -> dict[str, Any]:
    """Add images, tables and documents, and give the report of `add`."""
    return desk.add(files, private or ()).to_dict()


@router.get("/items/{item_id:path}")
def item(desk: AtDesk, item_id: str) -> dict[str, Any]:
    """An item's record, the ids of similar items and the numbers of its kept answers."""
    record = _public(desk, desk.collection.items[item_id])
    similar = [other.id for other, _ in look_alikes(desk.collection, item_id)]
    return record | {
        "similar": similar,
        "answers": [k.id for k in desk.collection.answers.about(item_id)],
    }


@router.get("/search")
def search(
    desk: AtDesk, q: Annotated[str, Query(max_length=2000)], images: bool = False, k: Count = 10
) -> list[Hit]:
    """Search records and documents, or with `images` what the images show."""
    return morelli.search(desk.collection, q, images=images, k=k)


@router.post("/search")
def search_by_image(desk: AtDesk, image: UploadFile, k: Count = 10) -> list[Hit]:
    """Find the items that look like an image."""
    return desk.look_for(image, k)


@router.post("/ask", response_model=None)
def ask(desk: AtDesk, asking: Asking) -> dict[str, Any] | StreamingResponse:
    """Answer, and keep the answer. Events are `plan`, `text`, `step`, `answer`, `error`."""
    choose(asking.mode)
    plan = Plan.parse([step.model_dump() for step in asking.plan]) if asking.plan else None
    after = None if asking.after is None else Answer.from_dict(answer(desk, asking.after).answer)
    if asking.region:
        Region.parse(asking.region)
    events = desk.ask(
        asking.item, asking.question, plan=plan, mode=asking.mode, region=asking.region, after=after
    )
    if asking.stream:
        lines = (json.dumps(event) + "\n" for event in events)
        return StreamingResponse(lines, media_type="application/x-ndjson")
    *_, last = events
    if last["event"] == "error":
        raise HTTPException(503, last["detail"])
    return {"id": last["id"], **last["answer"]}


@router.get("/answers/{number}")
def answer(desk: AtDesk, number: int) -> Kept:
    """A kept answer."""
    if not 0 < number < 2**63 or not (kept := desk.collection.answers.get(number)):
        raise InputError(f"There is no answer {number}.")
    return kept


@router.get("/review")
def review(desk: AtDesk) -> list[Doubt]:
    """Likely label mistakes, then the images that are most worth labelling."""
    return desk.doubts()


@router.post("/labels")
def label(desk: AtDesk, labelling: Labelling) -> dict[str, Any]:
    """Store a person's label, or undo it."""
    return _public(desk, morelli.correct(desk.collection, labelling.item, labelling.label))


@router.get("/entities")
def entities(desk: AtDesk, q: str = "", size: Count = 120) -> list[Entity]:
    """The best connected entities whose names hold `q`."""
    return find_entities(desk.collection, q, size)


@router.get("/entities/{key:path}")
def entity(desk: AtDesk, key: str) -> Neighbourhood:
    """An entity, its relations and the passages behind it."""
    return neighbourhood(desk.collection, key)


@router.get("/runs")
def runs(desk: AtDesk) -> list[Task]:
    """The runs that were started here, the latest first."""
    return desk.tasks.all()


@router.post("/runs", status_code=202)
def start(desk: AtDesk, starting: Starting) -> Task:
    """Start a run, which waits for any that is before it."""
    return desk.tasks.start(starting.job, starting.method)


@router.get("/runs/{number}")
def run(desk: AtDesk, number: int) -> Task:
    """A run's progress. Its files are at `/runs/{number}/{name}`."""
    return desk.tasks[number]


@router.delete("/runs/{number}")
def cancel(desk: AtDesk, number: int) -> Task:
    """Cancel a run. Its work so far is kept."""
    return desk.tasks.cancel(number)


def _public(desk: Desk, item: Item) -> dict[str, Any]:
    scaling = desk.collection.domain.fits
    views = [{"name": v.name, "address": picture_address(v, scaling)} for v in item.views]
    record = {k: v for k, v in asdict(item).items() if k not in ("private", "source", "origins")}
    return record | {"title": item.title, "views": views}
