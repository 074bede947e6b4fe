"""The baseline: transformers as its documentation uses it, in float32 and with tiling off."""

import time
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.generation import BaseStreamer

from morelli.models import Prompt
from morelli.models.hub import locate


class Clock(BaseStreamer):
    """Notes when each token is written."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, value: Any) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        del self.times[0]  # the prompt's


class PlainLoop:
    def __init__(self, name: str) -> None:
        folder = locate(name).folder
        self.processor = AutoProcessor.from_pretrained(folder)
        self.model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)

    def generate(self, prompt: Prompt, side: int = 512, **options: Any) -> str:
        """One `generate` call, with every image at `side` pixels."""
        parts = [part for message in prompt for part in message.parts]
        messages = [{"role": m.role, "content": list(map(_part, m.parts))} for m in prompt]
        config = self.model.config
        self.processor.image_seq_len = (
            side // config.vision_config.patch_size // config.scale_factor
        ) ** 2
        inputs = self.processor(
            text=self.processor.apply_chat_template(messages, add_generation_prompt=True),
            images=[[part.image for part in parts if not isinstance(part, str)]],
            do_image_splitting=False,
            do_resize=False,
            max_image_size={"longest_edge": side},
            return_tensors="pt",
        )
        output = self.model.generate(**inputs, do_sample=False, **options)
        written = output[0, inputs["input_ids"].shape[1] :]
        return self.processor.decode(written, skip_special_tokens=True).strip()


def _part(part: Any) -> dict[str, str]:
    return {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
