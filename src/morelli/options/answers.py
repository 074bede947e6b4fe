"""How a question is answered, and how the experiments score explanations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from morelli.options import EXACT, IMAGE_SIZE, MODEL, OptionSet, option

if TYPE_CHECKING:
    from morelli.models import Model

WORDS, EVIDENCE_WORDS = 120, 1500
ROUND_WORDS = 2500  # of evidence in each of a strong model's rounds
CLIP = "openai/clip-vit-base-patch32"


@dataclass(frozen=True, kw_only=True)
class AnswerOptions(OptionSet):
    """How an answer is made. docs/how-it-works.md describes the modes."""

    mode: str = option(
        "verified", "`verified`, `a-mar`, `text-planner`, `static` or `no-retrieval`."
    )
    planner: str | None = option(
        None, "In place of the mode's: `guided`, `multimodal`, `text` or `none`."
    )
    retrieval: str | None = option(
        None, "In place of the mode's: `sentences`, `rerank`, `dense` or `none`."
    )
    writer: str | None = option(None, "In place of the mode's: `prose`, `quotes` or `free`.")
    words: int | None = option(None, f"Longest answer. Else {WORDS}, or the style's own length.")
    evidence_words: int | None = option(
        None, f"Most words to retrieve. Else {EVIDENCE_WORDS}, or {ROUND_WORDS} in each round."
    )
    sources_only: bool = option(False, "Leave out what is seen, inferred or generally known.")
    model: Model | str | None = option(None, MODEL)
    planner_model: Model | str | None = option(None, "Plans, in place of the main model.")
    reranker_model: Model | str | None = option(None, "Reranks, in place of the main model.")
    writer_model: Model | str | None = option(None, "Writes, in place of the main model.")
    text_model: Model | str | None = option(
        None, "Reads and words the answers, where the main model is small."
    )
    image_size: int | None = option(None, IMAGE_SIZE)
    exact: bool = option(False, EXACT)


@dataclass(frozen=True, kw_only=True)
class CaptionOptions(OptionSet):
    """Which works' explanations are scored, and how."""

    limit: int | None = option(None, "Use a fixed sample of this many.")
    split: str = option("test", "`test`, `val` or `train`; of Artpedia also `all`.")
    clip_encoder: str = option(CLIP, "For CLIPScore: an encoder of images and texts.")
