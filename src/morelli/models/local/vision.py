"""Vision features: computed once for each picture, at the resolution that it holds."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors.torch import load, save

from morelli.hashing import digest
from morelli.images import Picture
from morelli.models.cache import Cache

TILE = 512  # px; a picture with no size of its own is shown no larger
VIDEO = "video_processor"


@dataclass(frozen=True)
class VisionFeatures:
    """One picture as the language model takes it in."""

    digest: str
    features: torch.Tensor  # (tokens, width), in the language model's input space
    text: str  # what takes the place of the image's placeholder in the prompt
    grid: list[int] | None  # time, rows and columns of patches, where positions depend on them


def resized(picture: Picture) -> Image.Image:
    """The picture with its longest side at its `size`, or else no longer than one tile."""
    longest = max(picture.image.size)
    scale = (picture.size or min(longest, TILE)) / longest
    width, height = (max(1, round(side * scale)) for side in picture.image.size)
    return picture.image.resize((width, height), Image.Resampling.LANCZOS)


def _packed(features: torch.Tensor, text: str, grid: list[int] | None) -> bytes:
    layout = torch.tensor(list(json.dumps([text, grid]).encode()), dtype=torch.uint8)
    return save({"features": features.cpu().contiguous().clone(), "layout": layout})


class Vision:
    """The vision tower, behind a cache."""

    def __init__(
        self, model: Any, folder: Path, placeholder: str, cache: Callable[[], Cache], stamp: str
    ) -> None:
        from transformers import AutoImageProcessor

        self._model = model
        self._placeholder = placeholder
        self._cache = cache
        self.stamp = stamp  # of the weights, which the cached features depend on
        self.learning = False  # while the tower's weights change, its features cannot be kept
        # A picture in tiles ends with an overview, which is nearly the picture as seen without.
        self.shares_overview = False
        self._images = AutoImageProcessor.from_pretrained(folder, backend="pil")
        tiles = hasattr(self._images, "do_image_splitting")
        self._tiler = load_processor(folder, model.config) if tiles else None

    def see(self, picture: Picture) -> VisionFeatures:
        key = digest(self.stamp, picture.digest)
        if self.learning:
            return VisionFeatures(key, *self._encode(picture))
        data = self._cache().get([key]).get(key)
        if not data:
            data = _packed(*self._encode(picture))
            self._cache().put({key: data})
        stored = load(data)
        return VisionFeatures(
            key, stored["features"], *json.loads(bytes(stored["layout"].tolist()))
        )

    @torch.no_grad()
    def look_ahead(self, pictures: Sequence[Picture]) -> None:
        """Cache the features of pictures of one size. Small ones go much faster in a batch."""
        first = self.see(pictures[0])
        each = self.stages(pictures)[1].view(-1, *first.features.shape).to(first.features.dtype)
        self._cache().put(
            {
                digest(self.stamp, picture.digest): _packed(features, first.text, first.grid)
                for picture, features in zip(pictures, each, strict=True)
            }
        )

    def stages(self, pictures: Sequence[Picture]) -> tuple[torch.Tensor, torch.Tensor]:
        """What the tower and then the bridge make of pictures of one size, with a row for each."""
        each = [self.prepare(picture) for picture in pictures]
        inputs = {
            name: torch.cat([one[name] for one in each]).to(self._model.device)
            for name in each[0]
            if name not in ("rows", "cols")
        }
        output = self._model.get_image_features(**inputs)
        bridged = torch.cat(list(output.pooler_output))
        return (
            output.last_hidden_state.reshape(len(pictures), -1).float(),
            bridged.reshape(len(pictures), -1).float(),
        )

    def prepare(self, picture: Picture) -> Any:
        """The inputs of the vision tower."""
        if self._tiler is None:
            return self._images([resized(picture)], return_tensors="pt")
        # Such a tower takes squares, in whole steps of the patches that merge into one token.
        config = self._model.config
        step = config.vision_config.patch_size * config.scale_factor
        tile = self._images.max_image_size["longest_edge"]
        # Unlike the first SmolVLM, the second misnames even colours on less than a whole tile.
        usual = tile if config.model_type == "smolvlm" else min(max(picture.image.size), tile)
        side = step * math.ceil((picture.size or usual) / step)
        return self._images(
            [[picture.image]],
            do_image_splitting=side > tile,
            do_resize=side > tile,
            size={"longest_edge": side},
            max_image_size={"longest_edge": min(side, tile)},
            return_row_col_info=True,
            return_tensors="pt",
        )

    def _encode(self, picture: Picture) -> tuple[torch.Tensor, str, list[int] | None]:
        inputs = self.prepare(picture)
        text = self._placeholder
        if self._tiler:
            layout = {name: inputs.pop(name) for name in ("rows", "cols")}
            text = self._tiler.replace_image_token(layout, image_idx=0)
        overview = []
        is_tiled = self.shares_overview and inputs["pixel_values"].shape[1] > 1
        if is_tiled and max(picture.image.size) >= TILE:
            inputs.update({name: tiles[:, :-1] for name, tiles in inputs.items()})
            overview = [self.see(Picture(picture.image)).features]
        output = self._model.get_image_features(**inputs.to(self._model.device))
        features = torch.cat([*output.pooler_output, *overview])
        # The features are spread evenly over the runs of placeholders, one run for each tile.
        run = re.compile(f"(?:{re.escape(self._placeholder)})+")
        text = run.sub(
            lambda _: self._placeholder * (len(features) // len(run.findall(text))), text
        )
        grid = inputs["image_grid_thw"][0].tolist() if "image_grid_thw" in inputs else None
        return features, text, grid


def load_processor(folder: Path, config: Any) -> Any:
    """A VLM's own, less its part for video, which needs torchvision and is never used."""
    from transformers import PROCESSOR_MAPPING, AutoProcessor, Idefics3Processor

    if config.model_type == "smolvlm":  # its own is Idefics3's, with video and one more package
        return Idefics3Processor.from_pretrained(folder)
    kind: Any = PROCESSOR_MAPPING.get(type(config), None)
    if kind is None or VIDEO not in kind.get_attributes():
        return AutoProcessor.from_pretrained(folder)

    class ForImages(kind):  # type: ignore[misc]
        def check_argument_for_proper_class(self, name: str, argument: Any) -> Any:
            return (
                None if name == VIDEO else super().check_argument_for_proper_class(name, argument)
            )

    # Any value but None counts as a part that is given, and so is not loaded.
    return ForImages.from_pretrained(folder, video_processor=False)
