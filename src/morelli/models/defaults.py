"""The models that Morelli takes by default, each at the commit with which it was measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PinnedModel:
    """What a default model's name stands for, unless it comes with `@REVISION`."""

    role: str
    commit: str
    megabytes: int  # of the files that are fetched
    licence: str  # as its card states it


DEFAULT_VLM = "HuggingFaceTB/SmolVLM-500M-Instruct"
TUNED_VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
TEXT_MODEL = "google/flan-t5-large"
PINNED = {
    DEFAULT_VLM: PinnedModel(
        "Looks at pictures", "753c1752602b5e739af7a7fa6947a635051897a3", 1020, "Apache 2.0"
    ),
    TEXT_MODEL: PinnedModel(
        "Reads and words answers", "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a", 3136, "Apache 2.0"
    ),
    "google/siglip-base-patch16-224": PinnedModel(
        "Encodes images", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", 816, "Apache 2.0"
    ),
    "sentence-transformers/all-MiniLM-L6-v2": PinnedModel(
        "Encodes text", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 92, "Apache 2.0"
    ),
    "cross-encoder/ms-marco-MiniLM-L6-v2": PinnedModel(
        "Ranks sentences", "233902d25c440f23af6f7d6e94d2946bac0bee0a", 92, "Apache 2.0"
    ),
    "deepset/tinyroberta-squad2": PinnedModel(
        "Finds answers in sentences", "12b287c9df677e28b07f0a023850dba68c997dbf", 329, "CC BY 4.0"
    ),
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": PinnedModel(
        "Checks claims", "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7", 879, "MIT"
    ),
    "timm/resnet18.a1_in1k": PinnedModel(
        "Is tuned to classify", "491b427b45c94c7fb0e78b5474cc919aff584bbf", 47, "Apache 2.0"
    ),
    TUNED_VLM: PinnedModel(
        "Is tuned with LoRA", "d039ab0d4b9311b617e8ffec1d06c8464364aeb3", 518, "Apache 2.0"
    ),
}
