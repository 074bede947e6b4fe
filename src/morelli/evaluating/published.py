"""The papers' own figures, to stand beside ours."""

from morelli.evaluating.findings import Cell

# A-MAR (arXiv 2604.19689) with Mistral-3 Large on the full test sets, as its text gives them.
EXPLANATIONS: dict[str, dict[str, Cell]] = {
    "Artpedia": {
        "bleu_1": 43.3,
        "bleu_2": 22.2,
        "bleu_3": 15.2,
        "bleu_4": 12.4,
        "meteor": 16.3,
        "rouge_l": 29.4,
        "spice": 12.3,
    },
    "SemArt": {"bleu_4": 5.3, "meteor": 12.3, "rouge_l": 26.3, "spice": 9.3},
}
REASONING = (
    "The paper reports, in its Table 3, that a text-only planner improves the two retrieval scores "
    "over static retrieval, and that A-MAR adds most to faithfulness and step completeness. "
    "Its figures are not copied here."
)
PLANNERS = (
    "The paper reports, in its Table 4, that any planner beats static retrieval and that the "
    "multimodal one is best on every metric. Its figures are not copied here."
)

# The radio paper (arXiv 2509.02615), on MiraBest's 104 test images.
# Tables 4 to 8: the lowest and the highest error over its prompts, in per cent.
PROMPTING = {
    "Qwen2-VL-7B": {
        "text": (33.7, 52.9),
        "diagram": (28.8, 46.2),
        "fixed": (19.2, 37.5),
        "knn": (16.3, 26.9),
        "balanced": (31.7, 55.8),
    },
    "Gemini 2.5 Flash": {
        "text": (13.5, 33.7),
        "diagram": (16.3, 32.7),
        "fixed": (16.3, 51.9),
        "knn": (9.6, 34.6),
        "balanced": (11.5, 68.3),
    },
}
STABILITY = (
    "The paper reports, for Qwen2-VL-7B, that the order of the examples moves the error by up to "
    "10 points, that lower temperatures lower it, and that knn beats the vote by about 5 points."
)
# Table 1: the mean error of ten runs, by the number of labels.
CURVE_METHODS = ("ResNet", "AstroVFM", "Qwen2-VL-7B with LoRA")
CURVE = {
    36: (19.0, 16.2, 24.0),
    72: (18.8, 11.8, 16.2),
    145: (11.9, 7.8, 10.8),
    291: (7.0, 4.9, 6.9),
    437: (5.8, 4.5, 5.6),
    583: (5.1, 4.3, 4.6),
    656: (4.8, 3.1, 3.3),
    729: (4.8, 1.9, 3.1),
}
# Table 2: milliseconds a sample for Qwen2-VL-7B on a GPU, without and with a chain of thought.
TIMING = {
    "text": (11, 246),
    "diagram": (11, 121),
    "fixed": (11, 102),
    "knn": (33, 152),
    "balanced": (30, 142),
}
MISMATCH = (
    "The paper's Appendix D says that another prompt than the one of training degrades the "
    "adapter, and gives no figure."
)
