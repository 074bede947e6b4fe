"""A text-to-text model of the T5 family, which reads a few sentences and words an answer."""

import json
from collections.abc import Sequence
from typing import Any

import torch

from morelli.errors import ModelError
from morelli.models.encoders import PretrainedModel
from morelli.models.hub import Checkpoint, loading
from morelli.models.int8_layers import Int8Linear, StoredWeights, can_quantise
from morelli.models.memory import release_freed_memory
from morelli.models.protocol import Capabilities, Decoding, OnText, Prompt, Reply

MAX_TOKENS = 512  # the length of the model's training inputs
GUESSED_TOKENS = 8
RUNTIME = 1  # raise when a change here alters replies, so that cached ones are not reused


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
        from transformers import DynamicCache, EncoderDecoderCache

        model, scores = self.model, []
        # The replies share the keys and values of the source.
        source_cache = DynamicCache()
        with torch.inference_mode():
            encoded = model.encoder(input_ids=self._tensor(source))
            for reply in replies:
                cache = EncoderDecoderCache(DynamicCache(), source_cache)
                read = self._tensor([model.config.decoder_start_token_id, *reply[:-1]])
                logits = self._decode(encoded, read, cache)
                scores.append(float(logits.log_softmax(-1)[range(len(reply)), reply].sum()))
        return scores

    def _write(self, source: list[int], max_tokens: int) -> Reply:
        """Greedy decoding. A reply mostly copies its prompt, so each pass also tries the prompt's
        next few tokens, and keeps as many as the model would have chosen itself."""
        from transformers import DynamicCache, EncoderDecoderCache

        model, end = self.model, self._tokenizer.eos_token_id
        written = [model.config.decoder_start_token_id]
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        with torch.inference_mode():
            encoded = model.encoder(input_ids=self._tensor(source))
            while end not in written and len(written) <= max_tokens:
                guessed = continuation_in(source, written)
                logits = self._decode(encoded, self._tensor([written[-1], *guessed]), cache)
                chosen = logits.argmax(-1).tolist()
                agreed = 0
                while agreed < len(guessed) and guessed[agreed] == chosen[agreed]:
                    agreed += 1
                written += chosen[: agreed + 1]
                if agreed < len(guessed):
                    cache.self_attention_cache.crop(agreed - len(guessed))
        tokens = written[1 : max_tokens + 1]
        complete = end in tokens
        tokens = tokens[: tokens.index(end)] if complete else tokens
        text = self._tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return Reply(text, "complete" if complete else "cut-off", len(tokens))

    def _decode(self, encoded: Any, tokens: torch.Tensor, cache: Any) -> torch.Tensor:
        output = self.model(
            encoder_outputs=encoded, decoder_input_ids=tokens, cache=cache, use_cache=True
        )
        logits: torch.Tensor = output.logits[0].float()  # (tokens, vocabulary)
        return logits

    def _source(self, prompt: Prompt) -> list[int]:
        """A prompt that is too long loses its opening, since its request comes last."""
        parts = [part for message in prompt for part in message.parts]
        if not all(isinstance(part, str) for part in parts):
            raise ModelError(f"{self.name} reads only text. Name a vision-language model.")
        text = "\n\n".join(map(str, parts))
        tokens = self._tokenizer.encode(text, split_special_tokens=True, verbose=False)
        return list(tokens[-MAX_TOKENS:])

    def _tensor(self, tokens: list[int]) -> torch.Tensor:
        return torch.tensor([tokens], device=self.placement.device)

    def _model_on(self, device: str) -> Any:
        with loading(self.checkpoint, self.ROLE):
            from transformers import AutoConfig, AutoModelForSeq2SeqLM

            folder = self.checkpoint.folder
            config = AutoConfig.from_pretrained(folder)
            if not self.exact and device == "cpu" and can_quantise(config):
                with torch.device("meta"):
                    empty = AutoModelForSeq2SeqLM.from_config(config)
                return _filled_in_int8(empty.eval().requires_grad_(False), self.checkpoint)
            model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
            return model.to(device).eval().requires_grad_(False)


def continuation_in(source: list[int], written: list[int]) -> list[int]:
    """What follows in `source` where the last two, or else the last one, of `written` stand."""
    for length in (2, 1):
        for start in range(len(source) - length):
            if source[start : start + length] == written[-length:]:
                return source[start + length : start + length + GUESSED_TOKENS]
    return []


def _filled_in_int8(model: Any, checkpoint: Checkpoint) -> Any:
    """Reads one tensor at a time, so that the full-size weights are never all in memory."""
    stored = StoredWeights(checkpoint)
    words = stored.read("shared.weight")
    for path, module in list(model.named_modules()):
        if not hasattr(module, "weight"):
            continue
        name = f"{path}.weight"
        is_tied = path.endswith(("shared", "embed_tokens")) or name not in stored.files
        weight = words if is_tied else stored.read(name)
        if isinstance(module, torch.nn.Linear):
            model.set_submodule(path, Int8Linear(weight))
            release_freed_memory()
        else:
            module.weight = torch.nn.Parameter(weight, requires_grad=False)
    return model
