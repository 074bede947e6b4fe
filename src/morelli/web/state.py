"""What the server holds between requests: the collection, the model and the work in hand."""

import json
import threading
from contextvars import copy_context
from itertools import count
from typing import Annotated

from fastapi import Depends, HTTPException, Request

import morelli
from morelli.classify.examples import are_enough, labelled
from morelli.collection import Collection, Item
from morelli.curation.corrections import present_name
from morelli.curation.erasure import finish_erasing
from morelli.curation.erasure.traces import erasure_mark
from morelli.errors import MorelliError
from morelli.estimator.review import Doubt, worklist
from morelli.ingest.labels import class_named
from morelli.knowledge.vectors import WAITED_FOR, embed_passages
from morelli.models import Model, as_model
from morelli.models.destinations import destinations
from morelli.models.model import is_small_by_default
from morelli.web.jobs import Job, Jobs
from morelli.web.runs.results import RunResults
from morelli.web.runs.store import RunStore
from morelli.web.uploads.store import Uploads

KEYS = "class keys"  # the collection's setting
LABELS_BETWEEN_FITS = 10


class Reviewing:
    """What a person is to look at next, the key of each class, and labels that overwrite none."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        # Apart, so that no label waits for a fit.
        self._fitting, self._labelling = threading.Lock(), threading.RLock()
        self._doubts: list[Doubt] = []
        self._basis: object = None
        self.verdict = ""  # on the model behind the latest doubts

    def doubts(self) -> list[Doubt]:
        """Worked out again only once the labels could teach more, or all have been seen."""
        with self._fitting:
            done, items = self._collection.corrections.item_ids(), self._collection.items
            basis = list(items.classes()), self.can_suggest(), len(done) // LABELS_BETWEEN_FITS
            now = items.among(doubt.id for doubt in self._doubts if doubt.id not in done)
            left = [d for d in self._doubts if d.id in now and now[d.id].label == d.label]
            if not left or basis != self._basis:
                found = worklist(self._collection)
                left = self._doubts = found.mistakes + found.to_label
                self._basis, self.verdict = basis, found.verdict
            return left

    def forget(self) -> None:
        self._basis = None

    def can_suggest(self) -> bool:
        return self._collection.derived("examples", lambda: are_enough(labelled(self._collection)))

    def keys(self) -> dict[str, int]:
        """Each class's number, from 1. It is kept for as long as the class is."""
        collection = self._collection
        with self._labelling:
            stored = json.loads(collection.setting(KEYS) or "{}")
            used, defined = list(collection.items.classes()), list(collection.domain.classes)
            in_use = {class_named(name, defined): name for name in used}
            names = list(dict.fromkeys([*(in_use.get(name, name) for name in defined), *used]))
            earlier = {
                class_named(present_name(collection, k), names): n for k, n in stored.items()
            }
            if None in in_use:  # the labels follow a scheme of their own
                names = [name for name in names if name in used or name in earlier]
            keys = {name: earlier[name] for name in names if name in earlier}
            taken = set(keys.values())
            free = (number for number in count(1) if number not in taken)
            keys |= {name: next(free) for name in names if name not in earlier}
            keys = dict(sorted(keys.items(), key=lambda pair: pair[1]))
            if keys != stored:
                collection.set(KEYS, json.dumps(keys))
            return keys

    def label(self, item_id: str, label: str | None, *, seen: str | None, checks: bool) -> Item:
        """As `morelli.correct`. If it `checks`, the item must still have the label `seen`."""
        with self._labelling:
            now = self._collection.items[item_id].label
            if checks and now != seen:
                state = f"is labelled {now}" if now else "has no label"
                raise HTTPException(409, f"{item_id} was changed elsewhere, and now {state}.")
            self.keys()  # the classes so far take their keys before a new one can
            return morelli.correct(self._collection, item_id, label)


class AppState:
    """One for each application, shared by the threads of its requests."""

    def __init__(self, collection: Collection, model: Model | str | None) -> None:
        self.collection, self._model = collection, model
        self._settings = copy_context()  # the command's, which a request's thread does not inherit
        self._is_named, self._loading = model is not None, threading.Lock()
        self.jobs = Jobs(collection, self._settings)
        self.reviewing = Reviewing(collection)
        self.uploads = Uploads(collection, self.jobs, self.reviewing.forget)
        self.runs = RunStore(collection.path, self.jobs, self, self.reviewing.forget)
        self.results = RunResults(collection, self.runs)
        self._mark, self._catching_up = erasure_mark(collection), threading.Lock()

    def catch_up(self) -> None:
        """Let go of what any program has removed or made private since the last request."""
        with self._catching_up:
            finish_erasing(self.collection)
            if (mark := erasure_mark(self.collection)) != self._mark:
                self._mark = mark
                self.runs.reload()
                self.results.forget()
                self.reviewing.forget()

    def finish_vectors(self) -> None:
        """Beside the requests, where an `add` has left more than a search would wait for."""
        if len(self.collection.passages) > WAITED_FOR:
            job = Job("vectors", {}, queue="queries")
            self.jobs.start(job, lambda _: embed_passages(self.collection))

    def model(self) -> Model:
        with self._loading:
            self._model = self._settings.copy().run(as_model, self._model, decide=False)
            return self._model

    def answering_models(self) -> list[str]:
        """Each with where its prompts go, as every page says it."""
        try:
            return list(map(str, self._settings.copy().run(destinations, self._model)))
        except MorelliError:
            return ["none, since its settings cannot be read."]

    @property
    def may_be_strong(self) -> bool:
        """Without loading a small default to find out."""
        return self._is_named or not self._settings.copy().run(is_small_by_default)


def _state(request: Request) -> AppState:
    state: AppState = request.app.state.morelli
    state.catch_up()
    return state


State = Annotated[AppState, Depends(_state)]
