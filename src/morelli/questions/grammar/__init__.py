"""Tagged sentences for the tagger, drawn from the rules here. questions.txt gives the notation."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from morelli.text.keywords import STOP_WORDS

FOLDER = Path(__file__).parent
_WHOLE = ("name", "word", "thing", "genre", "foreign")  # roles that keep their small words
_PIECE = re.compile(r"\{\S+|[(|)}]|[^\s(|)}{]+")
_Word = tuple[str, str, str]  # its text, role and field


def sentences(count: int, english: Iterable[str]) -> tuple[list[list[_Word]], dict[str, str]]:
    """Always the same, with each word's commonest `role.field`. `@any` draws from `english`."""
    text = "".join(file.read_text("utf-8") for file in sorted(FOLDER.glob("*.txt")))
    parts = re.split(r"^\[(=?\w+)\]$", re.sub(r"(?m)^#.*|\b-\b", " ", text), flags=re.M)
    rules = {
        name: _parsed(_PIECE.findall(body.strip().replace("\n", " | "))[::-1])
        for name, body in zip(parts[1::2], parts[2::2], strict=True)
    }
    roles = {choice[0]: name[1:] for name in rules if name[0] == "=" for choice in rules[name]}
    glue, random = {choice[0] for choice in rules["glue"]}, Random(0)
    taken = set(re.findall(r"\w+", text.lower()))
    free = {word for word in english or taken if re.fullmatch("[a-z]{4,}", word)} - STOP_WORDS
    others, own_words = sorted(free - taken) or ["?word"], sorted(free & taken - roles.keys())
    # Like most names and rare words, these are in no vocabulary, so their vectors say little.
    coined = [random.choice(others)[:4] + random.choice(others)[-4:] for _ in others[::4]]
    others += coined
    decks = defaultdict[int, list[Any]](list)  # no choice comes again until the others have come

    def drawn(choices: list[Any], role: str = "", field: str = "") -> Iterator[_Word]:
        if not (deck := decks[id(choices)]):
            deck += choices
            random.shuffle(deck)
        for part in deck.pop():
            if isinstance(part, tuple) and part[0][:1] in ("", "."):
                yield from drawn(part[1], role, part[0][1:] or field)
            elif isinstance(part, tuple):  # in "on loan", the small word means nothing by itself
                words = list(drawn(part[1], *part[0].split(".")))
                small = () if all(word[0] in glue for word in words) else glue
                for word in words:
                    is_glue = word[0] in small and word[1] not in _WHOLE
                    yield (word[0], roles.get(word[0], "frame"), "") if is_glue else word
            elif part[0] == "$":
                yield from drawn(rules[part[1:]], role, field)
            elif part == "@any":
                is_own = role == "value" and random.random() < 0.3
                yield random.choice(own_words if is_own else others), role or "frame", field
            elif part in ("@Any", "@name", "@names"):
                name = random.choice(others if part == "@Any" else coined).capitalize()
                yield name + "s" if part == "@names" else name, role, field
            else:
                usual = "anchor" if part[0] == "@" else roles.get(part, "frame")
                yield part, role or usual, field

    found = [list(drawn(rules["question"])) for _ in range(count)]
    for words in found:  # people put in words that mean nothing, and leave out small ones
        at = random.randrange(len(words) or 1)
        if at > 0 and "frame" in (words[at - 1][1], words[at][1]) and random.random() < 0.5:
            words[at:at] = drawn(rules["filler"])
        if random.random() < 0.08:
            words[:] = [w for w in words if w[0] not in ("a", "the", "of") or w[1] != "frame"]
    uses = Counter((w.lower(), role, field) for words in found for w, role, field in words)
    at_random = {*others, *(f"{word}s" for word in coined)} - taken
    return found, {w: f"{r}.{f}" for (w, r, f), _ in uses.most_common()[::-1] if w not in at_random}


def _parsed(pieces: list[str]) -> list[list[Any]]:
    """Choices, each a row of words and of (tag, choices). It takes the pieces from the end."""
    choices: list[list[Any]] = [[]]
    while pieces and (piece := pieces.pop()) not in ")}":
        if piece == "|":
            choices.append([])
        else:
            choices[-1].append((piece[1:], _parsed(pieces)) if piece[0] in "({" else piece)
    return choices
