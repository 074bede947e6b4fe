"""What each word of a question does there: a logistic regression, fitted on first use.

It sees the words about each word, and the text encoder's vector of that word, which is all that it
knows of one that the `grammar` lacks.
"""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

import numpy as np
from safetensors.numpy import load, save

from morelli.collection.cache import users_cache
from morelli.hashing import digest
from morelli.models.bert import vocabulary, word_vectors
from morelli.models.layers import Array
from morelli.questions.grammar import FOLDER, sentences
from morelli.questions.spans import HARMLESS, Span
from morelli.text.keywords import STOP_WORDS

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
UNKNOWN = "?word"
NAMING_FIELDS = ("field", "known", "lack", "each", "distinct")  # the roles that must have one
# In log-odds. Doubt about a word's role also lowers those of the field that goes with the role.
_AGAINST_NONE = dict.fromkeys(("more", "less", "most", "least"), 2.0)
_AGAINST_NONE |= dict.fromkeys(NAMING_FIELDS, np.inf)
BREAKS = {",": "comma", "(": "comma", ")": "comma", "-": "comma", ":": "comma"}
BREAKS |= dict.fromkeys(".?!;", "stop")
SENTENCES, BATCH, RATES = 64_000, 2048, (0.4, 0.3, 0.2, 0.1)  # a rate for each pass
HIDDEN_WORDS, HIDDEN_FEATURES = 0.1, 0.3  # so that the vector and the other features have to tell
FEWEST, REACH = 5, 12  # times that a feature is seen; places at which a word's role is noticed
# The parts of each feature: the word (w) or its usual role (k) so many places on, and so on.
_PATTERNS = (
    "w0, w-1, w1, w-2, w2, w-1 w0, w0 w1, w-2 w-1 w0, w0 w1 w2, w-1 k0 case, k0 w1, k-1 w0, w0 k1,"
    " w0 k2, k-1 k0 k1, k-2 k-1 k0, k0 k1 k2, k0 case, k0 first, k0 first second, case"
)
_Seen = list[tuple[str, bool]]  # each word's key, and whether it has a capital


@dataclass(frozen=True)
class Tagger:
    """Each word gets a role and a field, by two regressions over the same features."""

    encoder: Path | None  # the folder of the `ENCODER`. With none, it goes by the words alone
    roles: list[str]
    fields: list[str]
    usual: dict[str, str]  # by each word that it was fitted on, its commonest `role.field`
    known: Any  # the features that have weights, sorted
    weights: Array  # (features, roles + fields)
    of_vector: Array  # (the encoder's width, roles + fields)

    @staticmethod
    @cache
    def fitted(encoder: Path | None) -> "Tagger":
        """It is kept in the user's cache until the grammar or this code changes."""
        disk = users_cache("tagger.sqlite")
        sources = [Path(__file__), *sorted(FOLDER.glob("*.*"))]
        key = digest(str(encoder), sorted(STOP_WORDS), *map(Path.read_bytes, sources))
        if not (kept := disk.get([key]).get(key)):
            logging.getLogger(__name__).info("Learning to read questions, once: about 20 seconds.")
            disk.put({key: (kept := save(_fit(encoder)))})
        arrays: dict[str, Any] = load(kept)
        return Tagger(encoder, **json.loads(arrays.pop("names").tobytes()), **arrays)

    def usual_role(self, word: str) -> str:
        return self.usual.get(word.lower(), "").partition(".")[0]

    def knows_beside(self, word: str, left: str, right: str) -> bool:
        pairs = (
            _mixed("w-1 w0", _code(left), _code(word)),
            _mixed("w0 w1", _code(word), _code(right)),
        )
        return any(pair in self.known for pair in pairs)

    def tagged(self, words: Sequence[Span]) -> list[Span]:
        keys = [word.key for word in words]
        own = _features([[(word.key, word.is_capital) for word in words]], self.usual)
        rows = self.known.searchsorted(own).clip(max=len(self.known) - 1)
        scores = self.weights[rows].sum(1, float, where=(self.known[rows] == own)[..., None])
        scores += word_vectors(self.encoder, keys) @ self.of_vector
        odds = np.exp(scores[:, : len(self.roles)] - scores.max(axis=1, keepdims=True))
        tagged = []
        for word, own, of_fields in zip(words, odds, scores[:, len(self.roles) :], strict=True):
            chances = dict(zip(self.roles, (own / own.sum()).tolist(), strict=True))
            role = max(chances, key=chances.__getitem__)
            # "Painted before" and "titles mention" say the same if the verb names no field.
            is_implied = self.fields[1 + int(of_fields[1:].argmax())] in ("date", "text")
            alike = (*HARMLESS, *["field"] * is_implied)
            sure = sum(chances[r] for r in ((*alike, "and", "those") if role in alike else [role]))
            of_fields[0] -= _AGAINST_NONE.get(role, 0)
            field = self.fields[int(of_fields.argmax())]
            tagged.append(replace(word, role=role, field=field, sure=sure))
        return tagged


def _features(questions: Sequence[_Seen], usual: Mapping[str, str]) -> Any:
    """(words, features) as numbers, with 0 for none."""
    rows = [row for own in questions for row in (*[("^", -1)] * 2, *own, *[("$", -1)] * 2)]
    keys, case = [key for key, _ in rows], np.array([case for _, case in rows])
    kinds = {key: key if key[0] == "@" or key in BREAKS else usual[key] for key in usual}
    codes = {key: (_code(key), _code(kind.partition(".")[0] or key)) for key, kind in kinds.items()}
    codes |= {key: (_code(key), _code(key)) for key in ("^", "$", UNKNOWN)}
    word, kind = np.array([codes.get(key, codes[UNKNOWN]) for key in keys], np.uint32).T
    is_edge = case < 0
    question, clause = is_edge.cumsum(), (is_edge | np.isin(word, [*map(_code, BREAKS)])).cumsum()
    at = np.flatnonzero(~is_edge)
    start = clause.searchsorted(clause[at - 1]) + 1
    parts = {"case": case[at].astype(np.uint32), "first": word[start]}
    parts |= {"second": word[start + 1]} | {f"w{n}": word[at + n] for n in range(-2, 3)}
    parts |= {f"k{n}": kind[at + n] for n in range(-2, 3)}
    found = [_mixed(own, *(parts[name] for name in own.split())) for own in _PATTERNS.split(", ")]
    for step in (*range(-REACH, 0), *range(1, REACH + 1)):
        other = (at + step).clip(0, len(word) - 1)
        for name, part in (("in", clause), ("before" if step > 0 else "after", question)):
            is_there = (part[other] == part[at]) & ~is_edge[other]
            found.append(np.where(is_there, _mixed(name, parts["k0"], kind[other]), 0))
    table = np.stack(found, axis=1)
    table.sort()
    table[:, 1:][table[:, 1:] == table[:, :-1]] = 0
    return table


def _code(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _mixed(name: str, *codes: Any) -> Any:
    """One number of 24 bits for each row of the codes."""
    mixed = np.array([_code(name)], np.uint32)
    for own in codes:
        mixed = (mixed ^ own) * np.uint32(2654435761)
    return mixed >> 8


def _fit(encoder: Path | None) -> dict[str, Any]:
    """The arrays of a `Tagger`."""
    from scipy.sparse import csr_matrix

    drawn, usual = sentences(SENTENCES, vocabulary(encoder) if encoder else ())
    random, questions = Random(0), [_Seen() for _ in drawn]
    for words, seen in zip(drawn, questions, strict=True):
        has_capitals, key = random.random() < 0.85, "."
        for text, _, _ in words:
            is_capital = text[0].isupper() and text != "I" and BREAKS.get(key) != "stop"
            key = text.lower()
            is_hidden = random.random() < HIDDEN_WORDS and key.isalpha() and key not in STOP_WORDS
            seen.append((UNKNOWN if is_hidden else key, has_capitals and is_capital))
    tables = (_features(questions[at : at + BATCH], usual) for at in range(0, len(drawn), BATCH))
    parts = ((table[table > 0], np.count_nonzero(table, axis=1)) for table in tables)
    codes, sizes = map(np.concatenate, zip(*parts, strict=True))
    present, counts = np.unique_counts(codes)
    known, starts = present[counts >= FEWEST], np.append(0, sizes.cumsum())
    sparse = csr_matrix((np.ones(len(codes), bool), codes.view(np.int32), starts))[:, known]
    (texts, of_text), (roles, of_role), (fields, of_field) = (
        np.unique_inverse([word[part] for word in chain(*drawn)]) for part in range(3)
    )
    targets = np.column_stack([of_role, len(roles) + of_field])
    weights, of_vector = _descended(sparse, word_vectors(encoder, texts.tolist()), of_text, targets)
    names = json.dumps({"roles": roles.tolist(), "fields": fields.tolist(), "usual": usual})
    arrays = {"known": known, "weights": weights.astype(np.float16), "of_vector": of_vector}
    return arrays | {"names": np.frombuffer(names.encode(), np.uint8)}


def _descended(sparse: Any, vectors: Array, of_text: Any, targets: Any) -> tuple[Array, Array]:
    """By AdaGrad, mostly over the words that are not yet right. Each has two `targets`."""
    from scipy.special import softmax

    random, roles, width = np.random.default_rng(0), targets[:, 0].max() + 1, targets.max() + 1
    weights, of_vector = (np.zeros((m.shape[1], width), np.float32) for m in (sparse, vectors))
    squares, vector_squares = np.ones_like(weights), np.ones_like(of_vector)
    is_hard = np.ones(len(targets), bool)
    for rate in RATES:
        due = random.permutation(np.flatnonzero(is_hard | (random.random(len(targets)) < 0.2)))
        for rows in np.array_split(due, len(due) // BATCH):
            batch, own = sparse[rows].astype(np.float32), vectors[of_text[rows]]
            batch.data *= (random.random(batch.nnz) > HIDDEN_FEATURES) / (1 - HIDDEN_FEATURES)
            scores = batch @ weights + own @ of_vector
            errors = np.hstack([softmax(part, axis=1) for part in np.hsplit(scores, [roles])])
            errors[np.arange(len(rows))[:, None], targets[rows]] -= 1
            is_hard[rows] = hard = errors.min(axis=1) < -0.02
            used = np.unique_counts((batch := batch[hard]).indices).values
            slope, vector_slope = batch[:, used].T @ errors[hard], own[hard].T @ errors[hard]
            squares[used] = sums = squares[used] + slope**2
            vector_squares += vector_slope**2
            weights[used] -= rate * slope / np.sqrt(sums)
            of_vector -= 2 * rate * vector_slope / np.sqrt(vector_squares)
    return weights, of_vector
