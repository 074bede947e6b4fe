"""The one wrapper around every back end: capability checks, cache, retry, budget and usage."""

from __future__ import annotations

import copy
import json
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from morelli.errors import Advice, CallError, ModelError
from morelli.hashing import digest
from morelli.images import Picture
from morelli.models import strength
from morelli.models.budget import Budget, likely_tokens, stand_in_for
from morelli.models.cache import Cache, MemoryCache, replies_elsewhere
from morelli.models.caller import Caller
from morelli.models.defaults import DEFAULT_VLM
from morelli.models.hosted import hosted, is_hosted
from morelli.models.hub import Checkpoint, locate
from morelli.models.memory import explaining_lack_of_memory
from morelli.models.protocol import (
    Backend,
    Capabilities,
    Decoding,
    OnText,
    Prompt,
    Reply,
    fingerprint,
)
from morelli.models.schemas import checked
from morelli.models.settings import check_own_address, settings, shared_budget
from morelli.options import takes
from morelli.options.services import Service, Settings

log = logging.getLogger(__name__)

LABEL_TOKENS = 16  # that a service may write when it is asked for a label's probability


@dataclass
class Usage:
    """What one `Model` has been asked so far."""

    calls: int = 0  # prompts that reached the back end
    cached: int = 0
    tokens_written: int = 0
    tokens_read: int = 0  # as a service counts them; for a local model, an estimate


class Model:
    """A vision-language model: local, hosted, or the default, which is small and local.

    `name` is a Hugging Face id, a folder, or such as `openai:NAME`. `exact` keeps full precision
    throughout. `backend` takes any object that implements `morelli.models.Backend` in place of a
    name.
    """

    @takes(Settings)
    def __init__(
        self,
        name: str | Path | None = None,
        *,
        exact: bool = False,
        backend: Backend | None = None,
        **options: Any,
    ) -> None:
        name = backend.name if backend else str(name or settings().model or DEFAULT_VLM)
        chosen = settings(name, options)
        own = {"max_calls", "max_tokens"} & options.keys()
        self.budget = (not own and shared_budget()) or Budget(chosen.max_calls, chosen.max_tokens)
        kept = Service.among(vars(chosen))
        self._again = partial(
            Model, name, exact=exact, backend=backend, device=chosen.device, **kept
        )
        if backend is None and is_hosted(name, chosen):
            check_own_address(name, options)
            backend = hosted(name, chosen, dry=self.budget.dry)
        self.backend: Backend = backend or _local_backend(locate(name), exact, chosen.device)
        self.usage = Usage()
        self.faults: list[Reply] = []  # the latest replies that were of no use
        prices = chosen.input_price, chosen.output_price
        self._prices = None if prices == (None, None) else (prices[0] or 0, prices[1] or 0)
        self._caller = Caller(self.name, self.capabilities.concurrency, chosen.retries)
        self._replies: Cache = MemoryCache(limit=0)

    @property
    def name(self) -> str:
        return self.backend.name

    @property
    def capabilities(self) -> Capabilities:
        return self.backend.capabilities

    def _passes_exam(self) -> bool:
        """The exam is never cached, since a server can put another model behind the same name."""
        uncached = self.caching(MemoryCache(limit=0), MemoryCache(limit=0))
        (reply,) = uncached.generate([strength.EXAM], strength.EXAM_DECODING)
        if reply.outcome == "failed":
            raise ModelError(reply.text)
        right, asked = strength.right_answers(reply), len(strength.ANSWERS)
        if right < asked:
            told = "%s counts as a small model, since it judged %d of %d test sentences rightly."
            log.info(told, self.name, right, asked)
        return right == asked

    def caching(self, replies: Cache, features: Cache) -> Model:
        """The same model, keeping its replies and its vision features in these caches."""
        if keep_features := getattr(self.backend, "keep_features_in", None):
            keep_features(features)
        self._caller.reset()
        model = copy.copy(self)
        model._replies, model.faults = replies_elsewhere.get() or replies, []
        return model

    def generate(
        self,
        prompts: Sequence[Prompt],
        decoding: Decoding | None = None,
        on_text: OnText | None = None,
        *,
        usable: Callable[[Reply], bool] | None = None,
    ) -> list[Reply]:
        """Only complete and `usable` replies come from the cache, so the rest are tried again."""
        wanted, calls = decoding or Decoding(), self.usage.calls
        if wanted.schema and not self.capabilities.schemas:
            raise ModelError(f"{self.name} cannot write under a JSON schema.")
        if wanted.temperature and not self.capabilities.temperature:
            raise ModelError(
                f"{self.name} takes no temperature.", Advice("Leave {} out.", "temperature")
            )

        def compute(part: list[Prompt]) -> list[Reply]:
            return [checked(r, wanted.schema) for r in self.backend.generate(part, wanted, on_text)]

        # Dumped here with keys unsorted: the order of a schema's properties changes the reply.
        request = json.dumps(asdict(wanted))
        replies = self._run(
            prompts,
            request,
            compute=compute,
            longest=wanted.max_tokens,
            stand_in=Reply("", "empty"),
            usable=usable,
        )
        if on_text and self.usage.calls == calls:
            on_text("".join(reply.text for reply in replies))
        return replies

    def score(
        self, prompts: Sequence[Prompt], continuations: Sequence[str], *, whole: bool = True
    ) -> list[list[float]]:
        """For each prompt, the log-probability of each continuation; see `Backend.score`.

        Where a service gives none for a continuation, it is NaN.
        """
        if not self.capabilities.scores and not self.capabilities.remote:
            raise ModelError(f"{self.name} gives no log-probabilities.")

        def compute(part: list[Prompt]) -> list[Reply]:
            rows = self.backend.score(part, continuations, whole=whole)
            spent = (getattr(row, "reply", Reply("")) for row in rows)
            return [_scored(reply, row) for reply, row in zip(spent, rows, strict=True)]

        even = Reply("", data=[-1.0] * len(continuations))
        replies = self._run(
            prompts,
            request=[list(continuations), whole],
            compute=compute,
            longest=LABEL_TOKENS,
            stand_in=even,
        )
        return [reply.data or [math.nan] * len(continuations) for reply in replies]

    def __copy__(self) -> Model:
        model = object.__new__(type(self))
        vars(model).update(vars(self))
        return model

    def __deepcopy__(self, memo: object) -> Model:
        """scikit-learn's `clone` copies its arguments, and weights are not to be copied."""
        return self

    def __reduce__(self) -> tuple[Callable[[], Model], tuple[()]]:
        """A worker loads its own, and finds any key in its own environment."""
        is_decided = not getattr(self.backend, "is_undecided", False)
        again = partial(self._again, strong=self.capabilities.strong if is_decided else None)
        return partial(_remade, again, self.budget.key), ()

    def __repr__(self) -> str:
        return f"Model({self.name!r})"

    def _run(
        self,
        prompts: Sequence[Prompt],
        request: object,
        compute: Callable[[list[Prompt]], list[Reply]],
        longest: int,
        stand_in: Reply,
        *,
        usable: Callable[[Reply], bool] | None = None,
    ) -> list[Reply]:
        self._check(prompts)
        keys = [digest(self.backend.identity, request, fingerprint(prompt)) for prompt in prompts]
        found = {key: Reply(**json.loads(value)) for key, value in self._replies.get(keys).items()}
        found = {key: reply for key, reply in found.items() if not usable or usable(reply)}
        missing = {k: prompt for k, prompt in zip(keys, prompts, strict=True) if k not in found}
        self.usage.cached += len(keys) - len(missing)
        if self.budget.dry:
            for key in missing.keys() - self.budget.counted:
                self.budget.reserve(likely_tokens(missing[key]), longest, self._prices)
            self.budget.counted |= missing.keys()
            return [found.get(key, stand_in) for key in keys]

        def answer(part: list[str]) -> dict[str, Reply]:
            replies = self._call([missing[key] for key in part], compute, longest)
            new = dict(zip(part, replies, strict=True))
            sound = {k: asdict(r) for k, r in new.items() if r.outcome == "complete"}
            self._replies.put({key: json.dumps(reply).encode() for key, reply in sound.items()})
            return new

        for new in self._spread(answer, list(missing)):
            found |= new
        faults = [found[key] for key in missing if found[key].outcome != "complete"]
        self.faults = [*self.faults, *faults][-20:]
        return [found[key] for key in keys]

    def _spread(self, answer: Callable[[list[str]], Any], keys: list[str]) -> Iterator[Any]:
        """A local model takes a batch at once, a service several prompts side by side."""
        if not self.capabilities.remote or len(keys) == 1:
            parts = [[key] for key in keys] if self.budget.limited else [keys]
            yield from map(answer, filter(None, parts))
            return
        pool = ThreadPoolExecutor(self.capabilities.concurrency)
        try:
            calls = [pool.submit(copy_context().run, answer, [key]) for key in keys]
            yield from (call.result() for call in as_completed(calls))
        finally:
            pool.shutdown(cancel_futures=True)

    def _call(
        self, prompts: list[Prompt], compute: Callable[[list[Prompt]], list[Reply]], longest: int
    ) -> list[Reply]:
        likely = [likely_tokens(prompt) for prompt in prompts]
        for read in likely:
            self.budget.reserve(read, longest, self._prices)
        self.usage.calls += len(prompts)
        self.budget.paid = self.budget.paid or self.capabilities.remote
        try:
            work = partial(compute, prompts)
            with explaining_lack_of_memory():
                replies = self._caller.call(work) if self.capabilities.remote else work()
        except CallError as error:
            log.warning("%s", error)
            replies = [Reply(str(error), "failed")] * len(prompts)
        for reserved, reply in zip(likely, replies, strict=True):
            read = 0 if reply.outcome == "failed" else reply.read or reserved
            self.budget.amend(read - reserved, reply.tokens - longest, self._prices)
            self.usage.tokens_read += read
            self.usage.tokens_written += reply.tokens
        return replies

    def _check(self, prompts: Sequence[Prompt]) -> None:
        counts = (
            sum(isinstance(p, Picture) for m in prompt for p in m.parts) for prompt in prompts
        )
        most = self.capabilities.images
        if most and (shown := max(counts, default=0)) > most:
            raise ModelError(
                f"{self.name} takes {most} images in a request, and this one has {shown}. "
                "Show fewer examples with -k."
            )


def as_model(
    model: Model | str | Path | None, exact: bool = False, *, decide: bool = True
) -> Model:
    """To `decide` whether it is strong may take a call, which a job that need not know can save."""
    chosen = model if isinstance(model, Model) else Model(model, exact=exact)
    if decide and (decide_strength := getattr(chosen.backend, "decide_strength", None)):
        decide_strength(chosen._passes_exam)
    return chosen


def strong_model(model: Model | str | Path | None, exact: bool = False) -> Model | None:
    """The model if it is strong. A small default is not even loaded."""
    if model is None and is_small_by_default():
        return None
    chosen = as_model(model, exact)
    return chosen if chosen.capabilities.strong else None


def is_small_by_default() -> bool:
    """Whether `Model()` would be the small default, which is known without loading it."""
    return (settings().model or DEFAULT_VLM) == DEFAULT_VLM


def _remade(make: Callable[[], Model], budget_key: str) -> Model:
    model = make()
    model.budget = stand_in_for(budget_key) or model.budget
    return model


def _scored(reply: Reply, row: Sequence[float]) -> Reply:
    sound = bool(row) and all(score is not None and score <= 0 for score in row)  # false for NaN
    return replace(reply, outcome="complete" if sound else "malformed", data=list(row))


def _local_backend(checkpoint: Checkpoint, exact: bool, device: str) -> Backend:
    from morelli.models.local.text import is_text_to_text

    return (_local_text if is_text_to_text(checkpoint) else _local)(checkpoint, exact, device)


@lru_cache(maxsize=1)
def _local_text(checkpoint: Checkpoint, exact: bool, device: str) -> Backend:
    from morelli.models.local.text import TextBackend

    return TextBackend(checkpoint, exact=exact, device=device)


@lru_cache(maxsize=1)
def _local(checkpoint: Checkpoint, exact: bool, device: str) -> Backend:
    """The latest model stays loaded, so that a second call by name does not load it again."""
    from morelli.models.local.backend import LocalBackend

    backend = LocalBackend(checkpoint, exact=exact, device=device)
    log.info("Model: %s on %s.", checkpoint.name, backend.placement.device.upper())
    return backend
