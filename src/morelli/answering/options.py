"""All that decides an answer, beside the collection, the subject and the question."""

from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from morelli.answering.settings import AnswerSettings, choose
from morelli.errors import UsageError
from morelli.models import Model, as_model
from morelli.models.model import TEXT_MODEL
from morelli.models.settings import settings as model_settings

FEWEST_WORDS = 20
WORDS, EVIDENCE_WORDS = 120, 1500


@dataclass(frozen=True)
class AskOptions:
    settings: AnswerSettings
    models: dict[str, Model]  # by role: planner, reranker and writer
    words: int = WORDS
    evidence_words: int = EVIDENCE_WORDS
    image_size: int | None = None
    outlined: bool = False  # the writer follows a fixed outline, whatever was planned for retrieval
    text_model: Model | None = None  # where the default was not taken
    exact: bool = False

    @classmethod
    def of(
        cls,
        *,
        mode: str = "verified",
        planner: str | None = None,
        retrieval: str | None = None,
        writer: str | None = None,
        words: int = WORDS,
        evidence_words: int = EVIDENCE_WORDS,
        image_size: int | None = None,
        model: Model | str | None = None,
        planner_model: Model | str | None = None,
        reranker_model: Model | str | None = None,
        writer_model: Model | str | None = None,
        text_model: Model | str | None = None,
        exact: bool = False,
    ) -> "AskOptions":
        choose(mode, planner, retrieval, writer)  # a wrong name is told before a model is fetched
        if min(words, evidence_words) < FEWEST_WORDS:
            raise UsageError(f"An answer and its evidence each need at least {FEWEST_WORDS} words.")
        usual, load = model_settings(), cache(lambda name: as_model(name, exact))
        own = {"planner": planner_model, "reranker": reranker_model, "writer": writer_model}
        models = {r: load(m or getattr(usual, f"{r}_model") or model) for r, m in own.items()}
        if not models["writer"].capabilities.sees:  # then it words what the main model sees
            text_model, models["writer"] = text_model or models["writer"], load(model)
        settings = choose(
            mode,
            planner,
            retrieval,
            writer,
            strong_planner=models["planner"].capabilities.strong,
            strong_writer=models["writer"].capabilities.strong,
        )
        named = text_model or usual.text_model
        return cls(
            settings,
            models,
            words=words,
            evidence_words=evidence_words,
            image_size=image_size,
            text_model=load(named) if named else None,
            exact=exact,
        )

    def models_for(self, *, questions: bool) -> dict[str, Model]:
        """With the `text` model, if it is needed. Explanations and free writers do without."""
        if not questions or self.settings.writer == "free":
            return self.models
        # The default is local and free, like the encoders. Any address or budget is the VLM's.
        unmetered: dict[str, Any] = {"base_url": None, "max_calls": None, "max_tokens": None}
        text_model = self.text_model or Model(TEXT_MODEL, exact=self.exact, **unmetered)
        return self.models | {"text": text_model}

    def describe(self) -> dict[str, Any]:
        """All but the models."""
        names = ("words", "evidence_words", "image_size", "outlined")
        return {name: getattr(self, name) for name in names} | {"settings": asdict(self.settings)}
