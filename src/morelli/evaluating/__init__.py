"""Both papers' experiments, their data sets and their measures.

docs/how-it-works.md lists the departures. The paper does not say what an explanation is compared
with, and the choice moves BLEU a great deal. Here a SemArt work's references are its annotated
content, form and context, or else its comment, and an Artpedia work's are its sentences.
"""

from morelli.evaluating.builder import build_questions
from morelli.evaluating.captions import Caption, read_captions, score_captions
from morelli.evaluating.downloads import fetch
from morelli.evaluating.explanations import explanations, planners
from morelli.evaluating.findings import Findings
from morelli.evaluating.radio import curve, mismatch, prompting, stability, timing
from morelli.evaluating.reasoning import reasoning
from morelli.evaluating.retrieval import retrieval
from morelli.evaluating.sheet import apply_review

__all__ = [
    "Caption",
    "Findings",
    "apply_review",
    "build_questions",
    "curve",
    "explanations",
    "fetch",
    "mismatch",
    "planners",
    "prompting",
    "read_captions",
    "reasoning",
    "retrieval",
    "score_captions",
    "stability",
    "timing",
]
