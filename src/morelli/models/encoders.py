"""Image and text encoders, and the cross-encoders and readers that judge a pair of texts.

Each knows its stamp without loading its weights, so stored vectors cost no model load.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Container, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from morelli.errors import ModelError
from morelli.models.bert import Bert
from morelli.models.hub import Checkpoint, explaining_failure, loading, locate
from morelli.models.layers import on_each_core
from morelli.models.placement import ModelPlacement

if TYPE_CHECKING:
    from PIL.Image import Image

    from morelli.models.siglip import SiglipImages

Matrix = NDArray[np.float32]
T = TypeVar("T")
MAX_TOKENS = 256
READER_TOKENS = 384
PAIR_TOKENS = 512
CLASSIFYING_LAYERS = {
    "BertForSequenceClassification": ("pooler.dense", "classifier"),
    "RobertaForSequenceClassification": ("classifier.dense", "classifier.out_proj"),
}
READERS = ("BertForQuestionAnswering", "RobertaForQuestionAnswering")
LONGEST_ANSWER = 25  # tokens
LOWEST_ODDS = -14.0
WORTH_A_GPU = 256  # texts; fewer are encoded on the CPU before torch would have been imported
# The encoders that are known to lose nothing in ONNX Runtime's 8 bits. Their vectors are as near to
# float32 as those that torch gives, so both have one stamp.
INT8_IMAGES, INT8_TEXTS = "google/siglip-base-patch16-224", "sentence-transformers/all-MiniLM-L6-v2"
INT8_READER = "deepset/tinyroberta-squad2"


class Encodes(Protocol):
    """Anything that gives images vectors of unit length."""

    stamp: str  # differs whenever the vectors would

    def encode(self, images: Sequence[Image]) -> Matrix: ...


class PretrainedModel:
    """A checkpoint whose weights are loaded on first use."""

    ROLE = ""
    LOADER = "AutoModel"
    CPU_BATCH = 16

    def __init__(self, checkpoint: Checkpoint, exact: bool, device: str | None = None) -> None:
        self.checkpoint, self._device = checkpoint, device
        self.exact = exact
        self._busy = threading.RLock()  # a tokenizer serves one thread at a time
        self.stamp = f"{checkpoint.name}@{checkpoint.revision}{(' exact' if exact else '')}"

    def load(self) -> str:
        """Load the weights now, to find out that they fit. Returns a name that works anywhere."""
        self.model  # noqa: B018
        return self.checkpoint.portable_name

    @cached_property
    def placement(self) -> ModelPlacement:
        return ModelPlacement(self.checkpoint.name, self._gpu_bytes, self._device)

    @cached_property
    def model(self) -> Any:
        return self.placement.load(self._model_on)

    def _gpu_bytes(self) -> int:
        with loading(self.checkpoint, self.ROLE):
            return 4 * self.checkpoint.parameters

    def _model_on(self, device: str) -> Any:
        from morelli.models.deberta import keep_position_projections
        from morelli.models.int8_layers import quantise
        from morelli.models.memory import release_freed_memory

        # As stored, the weights stay in their mapped file until each is converted.
        model = self._load(self.LOADER, dtype="auto")
        model = model.to(device).eval().requires_grad_(False)
        if not self.exact and not self._is_named(INT8_IMAGES):  # of which torch runs only the text
            quantise(model, self.checkpoint, getattr(model, "vision_model", model))
        to_float32(model)
        if model.config.model_type == "deberta-v2":
            keep_position_projections(model.base_model.encoder)
        release_freed_memory()
        return model

    def _bert_with(self, heads: Container[str], most_tokens: int) -> Bert | None:
        """The model without torch, if it runs on the CPU and has one of these architectures."""
        if self.placement.device != "cpu":
            return None
        int8 = self._is_named(INT8_READER) and not self.exact
        bert = Bert.of(self.checkpoint.folder, most_tokens, int8=int8)
        return bert if bert and bert.config.get("architectures", [""])[0] in heads else None

    def _is_named(self, name: str) -> bool:
        return self.checkpoint.name.partition("@")[0] == name

    @cached_property
    def _tokenizer(self) -> Any:
        return self._load("AutoTokenizer")

    @cached_property
    def _batcher(self) -> Any:
        from morelli.models.hardware import Batcher

        return Batcher(self.CPU_BATCH * (1 if self.model.device.type == "cpu" else 8))

    def _load(self, loader: str, **options: Any) -> Any:
        with loading(self.checkpoint, self.ROLE):
            import transformers

            return getattr(transformers, loader).from_pretrained(self.checkpoint.folder, **options)

    def _tokens(self, *texts: Sequence[str], **options: Any) -> Any:
        options = {"padding": True, "max_length": MAX_TOKENS} | options
        with self._busy:
            tokens = self._tokenizer(
                *map(list, texts), truncation=True, return_tensors="pt", **options
            )
        return tokens.to(self.model.device)

    def _run(
        self, forward: Callable[[Sequence[T]], Any], things: Sequence[T], lengths: Sequence[int]
    ) -> Matrix:
        """One row for each thing. Batches are grouped by length, to spare padding."""
        import torch

        order = np.argsort(lengths, kind="stable")
        with self._busy, torch.inference_mode():
            rows = self._batcher.map(
                lambda batch: list(forward(batch).cpu().numpy()), [things[i] for i in order]
            )
        return np.array(rows, dtype=np.float32)[np.argsort(order)]


class ImageEncoder(PretrainedModel):
    """SigLIP, CLIP, DINOv2, a ResNet, or any transformers model with a pooled output."""

    ROLE = "an image encoder"
    CPU_BATCH = 1  # so that rounding gives one picture the same vector in any company

    @cached_property
    def reads_text(self) -> bool:
        config = json.loads((self.checkpoint.folder / "config.json").read_bytes())
        return "text_config" in config

    def encode(self, images: Sequence[Image]) -> Matrix:
        if self._is_named(INT8_IMAGES) and not self.exact and self.placement.device == "cpu":
            return unit_rows(np.array(on_each_core(self._siglip_vector, images)))
        processor = self._processor

        def forward(batch: Sequence[Image]) -> Any:
            pixels = processor(images=list(batch), return_tensors="pt").to(self.model.device)
            tower = self.model.get_image_features if self.reads_text else self.model
            return tower(**pixels).pooler_output.flatten(1)

        return unit_rows(self._run(forward, images, [0] * len(images)))

    def encode_text(self, texts: Sequence[str]) -> Matrix:
        """Texts in the space of the images, for an encoder that has a text tower."""
        if not self.reads_text:
            raise ModelError(f"{self.checkpoint.name} cannot match text to images. SigLIP can.")
        # SigLIP was trained on texts padded to full length, and reads the last position.
        length = self.model.config.text_config.max_position_embeddings

        def forward(batch: Sequence[str]) -> Any:
            tokens = self._tokens(batch, padding="max_length", max_length=length)
            return self.model.get_text_features(**tokens).pooler_output

        return unit_rows(self._run(forward, texts, [0] * len(texts)))

    def _siglip_vector(self, image: Image) -> Any:
        """Small sources on a black sky have such similar vectors that 8 bits would blur them."""
        from morelli.models.siglip import SiglipImages

        int8 = image.convert("L").histogram()[0] < image.width * image.height / 2
        with self._busy, explaining_failure(self.checkpoint, self.ROLE):
            if int8 not in self._siglips:
                self._siglips[int8] = SiglipImages(self.checkpoint.folder, int8=int8)
        return self._siglips[int8].vector(image)

    @cached_property
    def _siglips(self) -> dict[bool, SiglipImages]:
        return {}

    @cached_property
    def _processor(self) -> Any:
        return self._load("AutoImageProcessor", backend="pil")


class TextEncoder(PretrainedModel):
    """A sentence-transformers model, pooled as its files say."""

    ROLE = "a text encoder"

    def load(self) -> str:
        return self.checkpoint.portable_name if self._bert else super().load()

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        return self._encode([self._prefixed(text, query=query) for text in texts], self._bert)

    def encode_query(self, text: str) -> Matrix:
        return np.asarray(self.encode([text], query=True)[0])

    def encode_passages(self, texts: Sequence[str]) -> Matrix:
        """For the vectors that a collection stores: as `encode`, but in 8 bits where it can be."""
        if not self._is_named(INT8_TEXTS):
            return self.encode(texts)
        return self._encode(texts, self._int8_bert)

    def _encode(self, texts: Sequence[str], bert: Bert | None) -> Matrix:
        if bert is None or (len(texts) >= WORTH_A_GPU and self.placement.device != "cpu"):
            return self._encode_in_torch(texts)

        def vector(text: str) -> Any:
            states = bert.states(bert.tokenizer.encode(text))
            return states[0] if self._pools_first_token else states.sum(axis=0)

        return unit_rows(np.array(on_each_core(vector, texts)))

    def _encode_in_torch(self, texts: Sequence[str]) -> Matrix:
        def forward(batch: Sequence[str]) -> Any:
            tokens = self._tokens(batch)
            states = self.model(**tokens).last_hidden_state  # (batch, tokens, width)
            if self._pools_first_token:
                return states[:, 0]
            return (states * tokens["attention_mask"][..., None]).sum(1)

        return unit_rows(self._run(forward, texts, [len(text) for text in texts]))

    @cached_property
    def _bert(self) -> Bert | None:
        return Bert.of(self.checkpoint.folder, MAX_TOKENS)

    @cached_property
    def _int8_bert(self) -> Bert | None:
        return Bert.of(self.checkpoint.folder, MAX_TOKENS, int8=True)

    def _prefixed(self, text: str, *, query: bool) -> str:
        is_e5 = "e5-" in self.checkpoint.name.lower()  # which is trained with these prefixes
        return f"{'query' if query else 'passage'}: {text}" if is_e5 else text

    @cached_property
    def _pools_first_token(self) -> bool:
        file = self.checkpoint.folder / "1_Pooling" / "config.json"
        return file.is_file() and bool(json.loads(file.read_bytes()).get("pooling_mode_cls_token"))


class CrossEncoder(PretrainedModel):
    """Reads two texts together: a question and a sentence, or a premise and a claim."""

    ROLE = "a cross-encoder"
    LOADER = "AutoModelForSequenceClassification"

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """Log-odds that the second text of each pair answers the first."""
        return self._logits(pairs)[:, -1] if pairs else np.zeros(0, dtype=np.float32)

    def inference(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """The probabilities that each pair's first text entails, and contradicts, its second."""
        named = self._bert.config.get("id2label", {}) if self._bert else self.model.config.id2label
        labels = {name.lower(): int(n) for n, name in named.items()}
        if "entailment" not in labels:
            raise ModelError(f"{self.checkpoint.name} is not an entailment (NLI) model.")
        logits = self._logits(pairs)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        shares = odds / odds.sum(1, keepdims=True)
        entailed = shares[:, labels["entailment"]]
        # A model with two classes cannot tell a contradiction from a silence.
        against = shares[:, labels["contradiction"]] if "contradiction" in labels else 0 * entailed
        return np.stack([entailed, against], axis=1).astype(np.float32)

    def _logits(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        if bert := self._bert:
            hidden, last = CLASSIFYING_LAYERS[bert.config["architectures"][0]]

            def logits(pair: tuple[str, str]) -> Matrix:
                first = bert.states(bert.tokenizer.encode(*pair))[0]
                return bert.weights.linear(np.tanh(bert.weights.linear(first, hidden)), last)

            return np.array(on_each_core(logits, pairs))

        def forward(batch: Sequence[tuple[str, str]]) -> Any:
            tokens = self._tokens(*zip(*batch, strict=True), max_length=PAIR_TOKENS)
            return self.model(**tokens).logits

        return self._run(forward, pairs, [len(a) + len(b) for a, b in pairs])

    @cached_property
    def _bert(self) -> Bert | None:
        return self._bert_with(CLASSIFYING_LAYERS, PAIR_TOKENS)


def image_encoder(name: str, exact: bool = False) -> ImageEncoder:
    return shared_network(ImageEncoder, locate(name), exact)  # type: ignore[no-any-return]


def text_encoder(name: str) -> TextEncoder:
    return shared_network(TextEncoder, locate(name), False)  # type: ignore[no-any-return]


def cross_encoder(name: str) -> CrossEncoder:
    return shared_network(CrossEncoder, locate(name), False)  # type: ignore[no-any-return]


@lru_cache(maxsize=8)
def shared_network(
    kind: Callable[[Checkpoint, bool], PretrainedModel], checkpoint: Checkpoint, exact: bool
) -> Any:
    return kind(checkpoint, exact)


def to_float32(model: Any) -> None:
    """A vocabulary's table is converted as its rows are read, since few of them ever are."""
    import torch

    words = getattr(model.config.get_text_config(), "vocab_size", None)
    tables = {
        module: module.weight.data
        for module in model.modules()
        if isinstance(module, torch.nn.Embedding) and module.num_embeddings == words
    }
    for table in tables:
        table.weight.data = torch.empty(0)
    model.float()
    for table, stored in tables.items():
        table.weight.data = stored
        table.register_forward_hook(lambda module, ids, rows: rows.float())


def unit_rows(rows: NDArray[Any]) -> Matrix:
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12), np.float32)


class Reader(PretrainedModel):
    """An extractive reader, trained on SQuAD 2: does an answer to a question stand in a text?"""

    ROLE = "an extractive reader"
    LOADER = "AutoModelForQuestionAnswering"
    CPU_BATCH = 8

    def answer_odds(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """For each question and text: the log-odds of the text's best answer against none."""
        if bert := self._bert:

            def odds(pair: tuple[str, str]) -> float:
                tokens = bert.tokenizer.encode(*pair)
                logits = bert.weights.linear(bert.states(tokens), "qa_outputs")
                return _best_span_odds(logits, tokens.sequence_ids)

            return np.array(on_each_core(odds, pairs), dtype=np.float32)

        def forward(batch: Sequence[tuple[str, str]]) -> Any:
            tokens = self._tokens(*zip(*batch, strict=True), max_length=READER_TOKENS)
            output = self.model(**tokens)
            logits = np.dstack([output.start_logits.cpu(), output.end_logits.cpu()])
            best = [_best_span_odds(row, tokens.sequence_ids(n)) for n, row in enumerate(logits)]
            return output.start_logits.new_tensor(best)

        return self._run(forward, pairs, [len(question) + len(text) for question, text in pairs])

    @cached_property
    def _bert(self) -> Bert | None:
        return self._bert_with(READERS, READER_TOKENS)


def _best_span_odds(logits: Matrix, parts: Sequence[int | None]) -> float:
    """From each token's logits as a start and as an end. The first token stands for no answer."""
    starts, ends = logits[[part == 1 for part in parts]].T
    possible = np.tril(np.triu(np.ones((len(starts), len(ends)), dtype=bool)), LONGEST_ANSWER)
    best = (starts[:, None] + ends)[possible].max(initial=-np.inf)
    return max(float(best - logits[0].sum()), LOWEST_ODDS)


def reader(name: str) -> Reader:
    return shared_network(Reader, locate(name), False)  # type: ignore[no-any-return]
