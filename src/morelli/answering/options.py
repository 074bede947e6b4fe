"""All that decides an answer, beside the collection, the subject and the question.

Modes are presets of a planner, a retrieval and a writer, each of which can be set alone.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from morelli.domains import Domain
from morelli.errors import UsageError
from morelli.models import Model, as_model
from morelli.models.defaults import DEFAULT_VLM, TEXT_MODEL
from morelli.models.hub import announce_downloads, downloaded
from morelli.models.model import is_small_by_default
from morelli.models.settings import settings as model_settings
from morelli.options import check_choice
from morelli.options.answers import EVIDENCE_WORDS, ROUND_WORDS, WORDS, AnswerOptions

PLANNERS = ("none", "text", "multimodal", "guided")
RETRIEVALS = ("none", "dense", "rerank", "sentences")
WRITERS = ("free", "quotes", "prose")
FEWEST_WORDS = 20


@dataclass(frozen=True)
class AnswerSettings:
    """The planner, the retrieval and the writer that are in effect."""

    planner: str
    retrieval: str
    writer: str
    may_abstain: bool = False


MODES = {
    "no-retrieval": AnswerSettings("none", "none", "free"),
    "static": AnswerSettings("none", "dense", "free"),
    "text-planner": AnswerSettings("text", "dense", "free"),
    "a-mar": AnswerSettings("multimodal", "rerank", "free"),
    "verified": AnswerSettings("guided", "sentences", "prose", may_abstain=True),
}
# What `verified` is with a strong model, unless one of its parts is set alone.
IN_ROUNDS = AnswerSettings("rounds", "tools", "rounds", may_abstain=True)


def choose(
    mode: str,
    planner: str | None = None,
    retrieval: str | None = None,
    writer: str | None = None,
    *,
    strong_planner: bool = False,
    strong_writer: bool = False,
) -> AnswerSettings:
    check_choice("mode", mode, MODES)
    check_choice("planner", planner, PLANNERS)
    check_choice("retrieval", retrieval, RETRIEVALS)
    check_choice("writer", writer, WRITERS)
    preset = MODES[mode]
    if mode == "verified":
        if strong_writer and not (planner or retrieval or writer):
            return IN_ROUNDS
        planner = planner or ("multimodal" if strong_planner else None)
        writer = writer or ("free" if strong_writer else None)
    return AnswerSettings(
        planner or preset.planner,
        retrieval or preset.retrieval,
        writer or preset.writer,
        preset.may_abstain,
    )


@dataclass(frozen=True)
class AskOptions:
    """`AnswerOptions`, checked and with their models loaded."""

    settings: AnswerSettings
    models: dict[str, Model]  # by role: planner, reranker and writer
    words: int = WORDS
    evidence_words: int = EVIDENCE_WORDS
    image_size: int | None = None
    outlined: bool = False  # the writer follows a fixed outline, whatever was planned for retrieval
    text_model: Model | None = None  # where the default was not taken
    exact: bool = False
    sources_only: bool = False

    @classmethod
    def of(cls, **options: Any) -> "AskOptions":
        given = AnswerOptions(**options)
        mode, exact = given.mode, given.exact
        parts = given.planner, given.retrieval, given.writer
        choose(mode, *parts)  # a wrong name is told before a model is fetched
        words = WORDS if given.words is None else given.words
        evidence_words = EVIDENCE_WORDS if given.evidence_words is None else given.evidence_words
        if min(words, evidence_words) < FEWEST_WORDS:
            raise UsageError(f"An answer and its evidence each need at least {FEWEST_WORDS} words.")
        usual, load = model_settings(), cache(lambda name: as_model(name, exact))
        model, text_model = given.model, given.text_model
        models = {
            "planner": load(given.planner_model or usual.planner_model or model),
            "reranker": load(given.reranker_model or usual.reranker_model or model),
            "writer": load(given.writer_model or usual.writer_model or model),
        }
        if not models["writer"].capabilities.sees:  # then it words what the main model sees
            text_model, models["writer"] = text_model or models["writer"], load(model)
        settings = choose(
            mode,
            *parts,
            strong_planner=models["planner"].capabilities.strong,
            strong_writer=models["writer"].capabilities.strong,
        )
        named = text_model or usual.text_model
        return cls(
            settings,
            models,
            words=words,
            evidence_words=given.evidence_words
            or (ROUND_WORDS if settings == IN_ROUNDS else EVIDENCE_WORDS),
            image_size=given.image_size,
            text_model=load(named) if named else None,
            exact=exact,
            sources_only=given.sources_only,
        )

    @property
    def in_rounds(self) -> bool:
        return self.settings == IN_ROUNDS

    def models_for(self, *, questions: bool) -> dict[str, Model]:
        """With the `text` model, if it is needed. Explanations and free writers do without."""
        if not questions or self.settings.writer in ("free", "rounds"):
            return self.models
        # The default is local and free, like the encoders. Any address or budget is the VLM's.
        text_model = self.text_model or Model(
            TEXT_MODEL, exact=self.exact, base_url=None, max_calls=None, max_tokens=None
        )
        return self.models | {"text": text_model}

    def describe(self) -> dict[str, Any]:
        """All but the models."""
        names = ("words", "evidence_words", "image_size", "outlined", "sources_only")
        return {name: getattr(self, name) for name in names} | {"settings": asdict(self.settings)}


def announce_local_models(domain: Domain, options: Mapping[str, Any]) -> None:
    """Before the first question to the small default models, say what they take to fetch."""
    is_named = any(options.get(role) for role in ("model", "writer_model", "text_model"))
    if not is_named and is_small_by_default() and not downloaded(TEXT_MODEL):
        encoders = domain.encoders.model_dump(exclude={"tunable"}).values()
        announce_downloads([DEFAULT_VLM, TEXT_MODEL, *encoders])
