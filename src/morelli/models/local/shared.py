"""The fast path: cached vision features, shared prefixes, and logits only where they are read."""

import logging
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from morelli.models.cache import Cache
from morelli.models.local.chat import Chat, pictures
from morelli.models.local.decoder import TorchDecoder
from morelli.models.local.draft import Draft
from morelli.models.local.int8 import Int8Decoder, Int8Model, cannot_quantise
from morelli.models.local.tree import PrefixTree, Tokens
from morelli.models.local.vision import Vision
from morelli.models.memory import release_freed_memory
from morelli.models.protocol import Decoding, OnText, Prompt, Reply

log = logging.getLogger(__name__)

# Tests prove for each that this path gives the plain forward pass's scores. Others may add vision
# features at deeper layers, or attend both ways within an image.
ARCHITECTURES = ("idefics3", "llava_next", "qwen2_vl", "qwen2_5_vl", "smolvlm")


def cannot_share(model: Any) -> str | None:
    if model.config.model_type not in ARCHITECTURES:
        return f"features and prefixes are reused only for {', '.join(ARCHITECTURES)}"
    text = model.config.get_text_config()
    if getattr(text, "sliding_window", None) and getattr(text, "use_sliding_window", True):
        return "it attends through a sliding window"
    return None


class SharedPath:
    """For the architectures whose prefixes can be shared; `cannot_share` names the others."""

    def __init__(
        self,
        model: Any,
        folder: Path,
        *,
        features: Callable[[], Cache],
        stamp: str,
        int8: bool,
        shares_overview: bool = False,
    ) -> None:
        from transformers import AutoTokenizer

        self.model = model
        self.chat = Chat(model, folder, AutoTokenizer.from_pretrained(folder))
        self._placeholder = self.chat.tokenizer.convert_ids_to_tokens(model.config.image_token_id)
        self.vision = Vision(
            model, folder, placeholder=self._placeholder, cache=features, stamp=stamp
        )
        self.vision.shares_overview = shares_overview
        self.tree = PrefixTree(model)
        self._wants_int8 = int8

    def score(
        self, prompts: Sequence[Prompt], continuations: Sequence[str], whole: bool
    ) -> list[list[float]]:
        replies = [self.chat.reply_tokens(text, whole) for text in continuations]
        starts = [self.encode(prompt) for prompt in prompts]
        # A reply's last token is only predicted, never read.
        paths = self.tree.read([self.extend(s, reply[:-1]) for s in starts for reply in replies])
        scores = []
        for first in range(0, len(paths), len(replies)):
            tails = [p[len(p) - len(r) :] for p, r in zip(paths[first:], replies, strict=False)]
            rows = {n: row for row, n in enumerate(dict.fromkeys(n for t in tails for n in t))}
            logits = self.model.get_output_embeddings()(self.tree.states(list(rows)))
            log_p = logits.float().log_softmax(-1)  # (distinct nodes, vocabulary)
            scores.append(
                [
                    float(log_p[[rows[node] for node in tail], reply].sum())
                    for tail, reply in zip(tails, replies, strict=True)
                ]
            )
        return scores

    def generate(
        self, prompts: Sequence[Prompt], decoding: Decoding, on_text: OnText | None
    ) -> list[Reply]:
        drafts = [Draft(self.chat, prompt, decoding, on_text) for prompt in prompts]
        starts = [
            self.extend(self.encode(prompt), draft.forced(), room=decoding.max_tokens)
            for prompt, draft in zip(prompts, drafts, strict=True)
        ]
        tips = [path[-1] for path in self.tree.read(starts)]
        head = self.model.get_output_embeddings()
        logits = dict(enumerate(head(self.tree.states(tips)).float().cpu().numpy()))

        # What is written stays out of the tree, which thus holds nothing of reduced precision.
        past, visible = self.tree.past(tips)  # visible: (drafts, tokens so far)
        decoder = Int8Decoder(self.int8, past) if self.int8 else TorchDecoder(self.model, past)
        following = [int(start.positions.max()) + 1 for start in starts]
        while True:
            owners, tokens, positions = [], [], []
            for index, row in logits.items():
                draft = drafts[index]
                step = [] if draft.done else draft.choose(row) + draft.forced()
                for token in [] if draft.done else step:
                    owners.append(index)
                    tokens.append(token)
                    positions.append(following[index])
                    following[index] += 1
            if not tokens:
                return [draft.reply() for draft in drafts]
            own = np.equal.outer(np.arange(len(drafts)), owners)
            mask = np.hstack([visible[owners], np.tril(own[owners])])
            visible = np.hstack([visible, own])
            last = {owner: row for row, owner in enumerate(owners)}
            places = torch.tensor(positions).expand(*starts[0].positions.shape[:-1], -1)
            output = decoder.logits(self._embed(tokens), places, mask, list(last.values()))
            logits = dict(zip(last, output, strict=True))

    def encode(self, prompt: Prompt) -> Tokens:
        seen = [self.vision.see(picture) for picture in pictures(prompt)]
        first, *rest = self.chat.text(prompt).split(self._placeholder)
        text = first + "".join(s.text + after for s, after in zip(seen, rest, strict=True))
        ids = self.chat.tokenizer.encode(text, add_special_tokens=self.chat.adds_start(text))
        is_image = torch.tensor(ids) == self.model.config.image_token_id
        embeddings = self._embed(ids)
        if seen:
            embeddings[is_image] = torch.cat([s.features for s in seen]).to(embeddings)
        places = iter([(s.digest, n) for s in seen for n in range(len(s.features))])
        keys: list[Hashable] = [
            next(places) if image else token
            for token, image in zip(ids, is_image.tolist(), strict=True)
        ]
        if not hasattr(self.model.model, "get_rope_index"):
            return Tokens(keys, embeddings, torch.arange(len(ids)))
        # Qwen numbers image tokens by time, row and column; text goes on from the highest.
        positions, _ = self.model.model.get_rope_index(
            torch.tensor([ids]),
            mm_token_type_ids=is_image[None].int(),
            image_grid_thw=torch.tensor([s.grid for s in seen]) if seen else None,
        )
        return Tokens(keys, embeddings, positions[:, 0])

    @cached_property
    def int8(self) -> Int8Model | None:
        if not self._wants_int8:
            return None
        if reason := cannot_quantise(self.model):
            log.warning("Writing in float32, which is slower: %s.", reason)
            return None
        release_freed_memory()
        quantised = Int8Model(self.model)
        release_freed_memory()
        return quantised

    def extend(self, start: Tokens, ids: list[int], room: int = 0) -> Tokens:
        self.chat.check_length(len(start.keys) + len(ids) + room)
        positions = start.positions.max() + 1 + torch.arange(len(ids))
        return Tokens(
            [*start.keys, *ids],
            torch.cat([start.embeddings, self._embed(ids)]),
            torch.cat([start.positions, positions.expand(*start.positions.shape[:-1], -1)], -1),
        )

    def _embed(self, ids: list[int]) -> torch.Tensor:
        tokens = torch.tensor(ids, dtype=torch.long, device=self.model.device)
        embeddings: torch.Tensor = self.model.get_input_embeddings()(tokens)
        return embeddings
