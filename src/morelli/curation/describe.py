"""`describe`: an alt text and a long description for each picture, stored as drafts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from morelli.answering.options import AskOptions
from morelli.answering.subject import Subject, find_subject
from morelli.answering.task import AnswerTask
from morelli.batch import Failure, Ray, Work, Worker, mapped, track
from morelli.collection import Collection, ItemText
from morelli.collection.query.filters import SearchConditions
from morelli.collection.snapshot import Snapshot, packed, unpacked
from morelli.domains import Genre
from morelli.errors import InputError, UsageError
from morelli.hashing import digest
from morelli.ingest import Skipped
from morelli.knowledge.search import Sifting
from morelli.labels.descriptions import descriptions
from morelli.models import Model

METHOD = 1  # raise when a change alters the texts, so that `again` writes them anew
PictureKey = tuple[str, str]  # an item's id, and the name of a further view or ""
Wanted = tuple[Subject, Mapping[str, Genre]]


@dataclass(frozen=True)
class Described:
    """The drafts for one picture, by style. `view` is empty for an item's first picture."""

    item: str
    view: str
    texts: dict[str, ItemText]


def describe(
    collection: Collection,
    items: Sequence[str] | None = None,
    *,
    where: SearchConditions | None = None,
    again: bool = False,
    limit: int | None = None,
    model: Model | str | None = None,
    image_size: int | None = None,
    ray: Ray = None,
) -> Iterator[Described | Skipped]:
    """Draft an alt text and a long description for each picture of these `items`, or of all.

    Each picture's drafts are stored as they come, so a second run does only what is left: the
    pictures that have no text, and drafts whose record or picture has changed. `again` also
    redoes the drafts of another model or house style. A text that a person wrote or approved is
    never replaced. `where` filters as in `search`, and `limit` is the most pictures to do.
    """
    if limit is not None and limit < 1:
        raise UsageError(f"limit is {limit}. Describe at least one picture.")
    options = AskOptions.of(model=model, image_size=image_size)
    chosen = options.models["writer"]
    genres = {name: g for name, g in collection.domain.styles.items() if g.is_only_seen}
    methods = {
        style: digest(METHOD, chosen.backend.identity, image_size, genre.model_dump(mode="json"))
        for style, genre in genres.items()
    }
    ids = _chosen(collection, items, where)
    due: dict[PictureKey, dict[str, Genre]] = {}
    for style, genre in genres.items():
        for key in collection.texts.due(style, method=methods[style] if again else None):
            if ids is None or key[0] in ids:
                due.setdefault(key, {})[style] = genre
    for item_id in items or ():
        if not collection.items[item_id].views:
            yield Skipped(item_id, "It has no picture.")
    keys = sorted(due)[:limit]
    results = mapped(
        _worker(collection, options),
        _wanted(collection, {key: due[key] for key in keys}, image_size),
        None if chosen.budget.dry else ray,
    )
    for about, values in track(results, "Describing", len(keys)):
        yield about if isinstance(about, Skipped) else _kept(collection, about, values[0], methods)


def _chosen(
    collection: Collection, items: Sequence[str] | None, where: SearchConditions | None
) -> set[str] | None:
    """None for every item."""
    named = None if items is None else {collection.items[item_id].id for item_id in items}
    if not where:
        return named
    passing = set(Sifting(collection, where, None).selection.ids)
    return passing if named is None else passing & named


def _wanted(
    collection: Collection, due: Mapping[PictureKey, Mapping[str, Genre]], image_size: int | None
) -> Iterator[tuple[Subject | Skipped, list[Wanted]]]:
    for (item_id, view), genres in due.items():
        try:
            subject = find_subject(collection, item_id, image_size=image_size, view=view)
        except InputError as error:  # it was removed since the run began
            yield Skipped(item_id, str(error)), []
        else:
            yield subject, [(subject, genres)]


def _kept(
    collection: Collection,
    subject: Subject,
    written: Mapping[str, Any] | Failure,
    methods: Mapping[str, str],
) -> Described | Skipped:
    name = " ".join(filter(None, (subject.item.id, subject.view)))
    if isinstance(written, Failure):
        return Skipped(name, written.reason)
    texts = {
        style: collection.texts.draft(
            subject.item,
            style,
            answer,
            model=answer["settings"]["model"],
            view=subject.view,
            doubts=answer["notes"],
            method=methods[style],
        )
        for style, answer in written.items()
    }
    if stored := {style: text for style, text in texts.items() if text}:
        return Described(subject.item.id, subject.view, stored)
    notes = dict.fromkeys(note for answer in written.values() for note in answer["notes"])
    return Skipped(name, " ".join(notes) or "The model wrote nothing.")


def _worker(collection: Collection, options: AskOptions) -> Worker:
    model = options.models["writer"]
    return Worker(
        partial(_describe, collection, options),
        portable=lambda: partial(_elsewhere, packed(collection, words=True), options),
        threads=model.capabilities.concurrency,
        uses_gpu=not model.capabilities.remote,
        models=[model],
        replies=collection.model_caches(words=True)[0],
    )


def _describe(
    collection: Collection, options: AskOptions, wanted: list[Wanted]
) -> list[dict[str, Any]]:
    answers = (descriptions(AnswerTask(collection, options, s), genres) for s, genres in wanted)
    return [{style: answer.to_dict() for style, answer in own.items()} for own in answers]


def _elsewhere(snapshot: Snapshot, options: AskOptions) -> Work:
    return partial(_describe, unpacked(snapshot), options)
