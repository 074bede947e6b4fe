"""Pretrained image encoders to start from: a transformers model, or a ResNet in timm's layout."""

import json
import re
from typing import Any

from safetensors.torch import load_file

from morelli.errors import ModelError
from morelli.models.hub import Checkpoint, loading

IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
RESNET_18 = {"model_type": "resnet", "layer_type": "basic", "hidden_sizes": [64, 128, 256, 512]}
_BOTTLENECKS = {"model_type": "resnet", "hidden_sizes": [256, 512, 1024, 2048]}
TIMM = {
    "resnet18": RESNET_18 | {"depths": [2, 2, 2, 2]},
    "resnet34": RESNET_18 | {"depths": [3, 4, 6, 3]},
    "resnet50": _BOTTLENECKS | {"depths": [3, 4, 6, 3]},
    "resnet101": _BOTTLENECKS | {"depths": [3, 4, 23, 3]},
}


def describe(base: Checkpoint) -> dict[str, Any]:
    """The tower's configuration and its pixels' statistics: all that rebuilds it without `base`."""
    from transformers import AutoConfig

    with loading(base, "an encoder to tune"):
        stored = json.loads((base.folder / "config.json").read_bytes())
        if "model_type" not in stored:
            if stored.get("architecture") not in TIMM:
                raise ModelError(f"Of timm's models, only {', '.join(TIMM)} can be tuned.")
            return {"config": TIMM[stored["architecture"]]} | IMAGENET
        config = AutoConfig.from_pretrained(base.folder)
        file = base.folder / "preprocessor_config.json"
        pixels = json.loads(file.read_bytes()) if file.is_file() else {}
    tower = getattr(config, "vision_config", config)
    if not hasattr(tower, "num_channels"):
        raise ModelError(f"{base.name} is not an image encoder.")
    statistics = {name: pixels.get(f"image_{name}", usual) for name, usual in IMAGENET.items()}
    return {"config": json.loads(tower.to_json_string(use_diff=False))} | statistics


def build(config: dict[str, Any], base: Checkpoint | None) -> Any:
    """With `base`, holding its weights. A ResNet may have fewer stages or blocks than its base."""
    from transformers import AutoConfig, AutoModel

    stale = ("stage_names", "out_features", "out_indices", "dtype")
    settings = AutoConfig.for_model(**{k: v for k, v in config.items() if k not in stale})
    tower = AutoModel.from_config(settings).float()
    if base is not None:
        with loading(base, "an encoder to tune"):
            weights = _weights(base)
            tower.load_state_dict({name: weights[name] for name in tower.state_dict()})
    return tower


def _weights(base: Checkpoint) -> dict[str, Any]:
    from transformers import AutoModel

    if "model_type" not in json.loads((base.folder / "config.json").read_bytes()):
        return {_from_timm(k): v for k, v in load_file(base.folder / "model.safetensors").items()}
    whole = dict(AutoModel.from_pretrained(base.folder).state_dict())
    # A model with a text tower keeps the image tower under this name.
    return whole | {
        k.removeprefix("vision_model."): v for k, v in whole.items() if "vision_model." in k
    }


def _from_timm(name: str) -> str:
    parts = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}
    name = re.sub(r"^(conv|bn)1", lambda m: f"embedder.embedder.{parts[m[1]]}", name)
    name = re.sub(r"^layer(\d)", lambda m: f"encoder.stages.{int(m[1]) - 1}.layers", name)
    name = re.sub(r"\.(conv|bn)(\d)", lambda m: f".layer.{int(m[2]) - 1}.{parts[m[1]]}", name)
    return re.sub(r"downsample\.(\d)", lambda m: f"shortcut.{parts[m[1]]}", name)
