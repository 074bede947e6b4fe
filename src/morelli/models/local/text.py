"""A text-to-text model of the T5 family, which reads a few sentences and words an answer."""

import json
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import scipy  # which loads its parts only when they are used

from morelli.errors import ModelError
from morelli.models.encoders import PretrainedModel
from morelli.models.hub import Checkpoint, loading
from morelli.models.layers import Array
from morelli.models.local.t5 import OnnxT5
from morelli.models.protocol import Capabilities, Decoding, OnText, Prompt, Reply

MAX_TOKENS = 512  # the length of the model's training inputs
GUESSED_TOKENS = 8
START = 0  # the token with which T5 begins a reply
RUNTIME = 2  # raise when a change here alters replies, so that cached ones are not reused


def is_text_to_text(checkpoint: Checkpoint) -> bool:
    file = checkpoint.folder / "config.json"
    with loading(checkpoint, "a model"):
        return file.is_file() and json.loads(file.read_bytes()).get("model_type") == "t5"


class TextBackend(PretrainedModel):
    """A back end that takes no images."""

    ROLE = "a text model"

    def __init__(
        self, checkpoint: Checkpoint, *, exact: bool = False, device: str | None = None
    ) -> None:
        super().__init__(checkpoint, exact, device)
        self.name = checkpoint.name
        self.identity = f"{checkpoint.name}@{checkpoint.revision} runtime={RUNTIME} exact={exact}"
        self.capabilities = Capabilities(schemas=False, temperature=False, sees=False)

    def generate(
        self, prompts: Sequence[Prompt], decoding: Decoding, on_text: OnText | None = None
    ) -> list[Reply]:
        replies = []
        for prompt in prompts:
            with self._busy:
                replies.append(self._write(self._source(prompt), decoding.max_tokens))
            if on_text:
                on_text(replies[-1].text)
        return replies

    def score(
        self, prompts: Sequence[Prompt], continuations: Sequence[str], *, whole: bool = True
    ) -> list[list[float]]:
        with self._busy:
            replies = [self._tokenizer.encode(c, add_special_tokens=whole) for c in continuations]
            return [self._score(self._source(prompt), replies) for prompt in prompts]

    def _score(self, source: list[int], replies: list[list[int]]) -> list[float]:
        decoder, scores = self.model.start(source), []
        for reply in replies:
            log_p = scipy.special.log_softmax(decoder.logits([START, *reply[:-1]], after=0), axis=1)
            scores.append(float(log_p[range(len(reply)), reply].sum()))
        return scores

    def _write(self, source: list[int], max_tokens: int) -> Reply:
        """Greedy decoding. A reply mostly copies its prompt, so each pass also tries the prompt's
        next few tokens, and keeps as many as the model would have chosen itself."""
        decoder, end, written = self.model.start(source), self._tokenizer.eos_token_id, [START]
        while end not in written and len(written) <= max_tokens:
            guessed = continuation_in(source, written)
            logits = decoder.logits([written[-1], *guessed], after=len(written) - 1)
            chosen = logits.argmax(-1).tolist()
            agreed = 0
            while agreed < len(guessed) and guessed[agreed] == chosen[agreed]:
                agreed += 1
            written += chosen[: agreed + 1]
        tokens = written[1 : max_tokens + 1]
        complete = end in tokens
        tokens = tokens[: tokens.index(end)] if complete else tokens
        text = self._tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return Reply(text, "complete" if complete else "cut-off", len(tokens))

    def _source(self, prompt: Prompt) -> list[int]:
        """A prompt that is too long loses its opening, since its request comes last."""
        parts = [part for message in prompt for part in message.parts]
        if not all(isinstance(part, str) for part in parts):
            raise ModelError(f"{self.name} reads only text. Name a vision-language model.")
        text = "\n\n".join(map(str, parts))
        tokens = self._tokenizer.encode(text, split_special_tokens=True, verbose=False)
        return list(tokens[-MAX_TOKENS:])

    def _model_on(self, device: str) -> "OnnxT5 | TorchT5":
        with loading(self.checkpoint, self.ROLE):
            if not self.exact and device == "cpu" and OnnxT5.suits(self.checkpoint):
                return OnnxT5(self.checkpoint, int8=True)
            return TorchT5(self._load("AutoModelForSeq2SeqLM", dtype="float32").to(device))


class TorchT5:
    """The counterpart of `OnnxT5`, for any device and in float32."""

    def __init__(self, model: Any) -> None:
        self._model = model.eval().requires_grad_(False)

    def start(self, source: list[int]) -> Self:
        from transformers import DynamicCache, EncoderDecoderCache

        self._encoded = self._model.encoder(input_ids=self._tensor(source))
        self._cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        return self

    def logits(self, tokens: list[int], after: int) -> Array:
        if excess := self._cache.get_seq_length() - after:
            self._cache.self_attention_cache.crop(-excess)
        output = self._model(
            encoder_outputs=self._encoded,
            decoder_input_ids=self._tensor(tokens),
            cache=self._cache,
            use_cache=True,
        )
        return np.asarray(output.logits[0].cpu())

    def _tensor(self, tokens: list[int]) -> Any:
        import torch

        return torch.tensor([tokens], device=self._model.device)


def continuation_in(source: list[int], written: list[int]) -> list[int]:
    """What follows in `source` where the last two, or else the last one, of `written` stand."""
    for length in (2, 1):
        for start in range(len(source) - length):
            if source[start : start + length] == written[-length:]:
                return source[start + length : start + length + GUESSED_TOKENS]
    return []
