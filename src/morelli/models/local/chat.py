"""A prompt as the model's own chat template writes it."""

import logging
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from morelli.errors import Advice, ModelError
from morelli.images import Picture
from morelli.models.protocol import Part, Prompt, assistant, user

log = logging.getLogger(__name__)

_MARK = "\ue000"  # a private-use character, to find where the template puts a text


def pictures(prompt: Prompt) -> list[Picture]:
    return [part for message in prompt for part in message.parts if isinstance(part, Picture)]


class Chat:
    """Renders prompts, with control tokens in users' text made inert."""

    def __init__(self, model: Any, folder: Path, tokenizer: Any) -> None:
        from transformers import ProcessorMixin

        self.tokenizer = tokenizer
        self._vocabulary_size = model.get_output_embeddings().weight.shape[0]
        self._context = model.config.get_text_config().max_position_embeddings
        stored = ProcessorMixin.get_processor_dict(folder)[0].get("chat_template")
        self._template = stored["default"] if isinstance(stored, dict) else stored
        if not (self._template or tokenizer.chat_template):
            raise ModelError(f"{folder} has no chat template. Use an instruction-tuned model.")
        control = [t for t in tokenizer.get_added_vocab() if re.fullmatch(r"[<\[].+[>\]]", t)]
        self._control = re.compile("|".join(map(re.escape, control)) or "(?!)")

        # What stands between the prompt and a reply ("Assistant:" is followed by a space), and
        # which token ends the reply.
        before, after = self._render([user("?"), assistant(_MARK)], reply=False).split(_MARK)
        opening = self.text([user("?")])
        self._lead = before.removeprefix(opening) if before.startswith(opening) else ""
        closing = tokenizer.encode(after.strip(), add_special_tokens=False)
        self.end = closing[0] if closing else tokenizer.eos_token_id
        self.ends = sorted({self.end, tokenizer.eos_token_id} - {None})

        blank = Picture(Image.new("RGB", (1, 1)))
        if self.text([user("?", blank)]) == self.text([user(blank, "?")]):
            log.warning("This model's chat template decides where in a message an image stands.")

    @cached_property
    def guide(self) -> Any:
        """The tokenizer as llguidance needs it."""
        from llguidance.hf import from_tokenizer

        return from_tokenizer(self.tokenizer, n_vocab=self._vocabulary_size, eos_token=self.end)

    def text(self, prompt: Prompt) -> str:
        """The prompt up to where the reply begins, with one placeholder for each image.

        A last message of the assistant's is the opening of the reply, which then goes on from it.
        """
        if prompt[-1].role == "assistant":
            opening = "".join(part for part in prompt[-1].parts if isinstance(part, str))
            return self.text(prompt[:-1]) + self._lead + self._inert(opening)
        return self._render(prompt, reply=True)

    def adds_start(self, text: str) -> bool:
        """Whether the tokenizer, and not the template, is to add the start token."""
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))

    def reply_tokens(self, reply: str, whole: bool) -> list[int]:
        tokens = self.tokenizer.encode(self._lead + self._inert(reply), add_special_tokens=False)
        return [*tokens, self.end] if whole else list(tokens)

    def check_length(self, tokens: int) -> None:
        if tokens > self._context:
            raise ModelError(
                f"The prompt and its reply need {tokens} tokens, but the model reads at most "
                f"{self._context}.",
                Advice("Use fewer examples, less evidence or a smaller {}.", "image_size"),
            )

    def _render(self, prompt: Prompt, reply: bool) -> str:
        messages = [{"role": m.role, "content": list(map(self._part, m.parts))} for m in prompt]
        return str(
            self.tokenizer.apply_chat_template(
                messages, chat_template=self._template, tokenize=False, add_generation_prompt=reply
            )
        )

    def _part(self, part: Part) -> dict[str, str]:
        if isinstance(part, Picture):
            return {"type": "image"}
        return {"type": "text", "text": self._inert(part)}

    def _inert(self, text: str) -> str:
        """A zero-width space keeps `<image>` in someone's text from being read as a control."""
        return self._control.sub(lambda token: f"{token[0][0]}\u200b{token[0][1:]}", text)
