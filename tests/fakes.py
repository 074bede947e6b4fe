"""Stand-ins for a VLM, and pictures to show it."""

import copy
import json
import re
from functools import partial

import numpy as np
from PIL import Image

from morelli import Model
from morelli.images import Picture
from morelli.models import Capabilities, Reply

COLOURS = ("red", "green", "blue")


def speckled(colour, seed=0, side=32):
    noise = np.random.default_rng(seed).integers(-60, 60, (side, side, 3))
    plain = np.asarray(Image.new("RGB", (side, side), colour), dtype=int)
    return Image.fromarray((plain + noise).clip(0, 255).astype(np.uint8))


def words(prompt):
    return "\n".join(part for message in prompt for part in message.parts if isinstance(part, str))


class Scripted:
    """A back end whose replies come from functions, and which keeps the prompts that it got."""

    name = identity = "scripted"

    def __init__(self, write=None, rate=None, **capabilities):
        self.write, self.rate = write, rate
        self.capabilities = Capabilities(**capabilities)
        self.written, self.scored = [], []

    def generate(self, prompts, decoding, on_text=None):
        self.written += [list(prompt) for prompt in prompts]
        replies = [self.write(prompt, decoding) for prompt in prompts]
        return [reply if isinstance(reply, Reply) else Reply(reply) for reply in replies]

    def score(self, prompts, continuations, *, whole=True):
        self.scored += prompts
        return [[self.rate(prompt, text) for text in continuations] for prompt in prompts]


def scripted(write=None, rate=None, **capabilities):
    return Model(backend=Scripted(write, rate, **capabilities))


def pictures(prompt):
    return [part for message in prompt for part in message.parts if isinstance(part, Picture)]


def colour_of(picture):
    return COLOURS[np.asarray(picture.image).mean((0, 1)).argmax()]


def seeing(**options):
    """Names the query's colour."""
    return scripted(
        lambda prompt, decoding: f"<answer>{colour_of(pictures(prompt)[-1])}</answer>",
        lambda prompt, label: -1 if colour_of(pictures(prompt)[-1]) == label else -3,
        **options,
    )


def copying():
    """Repeats the last example's label, and never looks."""

    def last(prompt):
        return next((m.parts[0] for m in reversed(prompt) if m.role == "assistant"), "red")

    return scripted(
        lambda prompt, _: last(prompt), lambda prompt, label: -1 if last(prompt) == label else -3
    )


def said(text, *quotes, basis="source", **more):
    """A sentence of a strong model's reply. Each quote is its words, or an id and its words."""
    return {"text": text, "basis": basis, "quotes": list(quotes), **more}


def calling(*calls, plan=(("Find out", "kg-background"),)):
    steps = [{"goal": goal, "evidence": evidence} for goal, evidence in plan]
    return {"plan": steps, "calls": list(calls)}


def writing(*sentences, **more):
    return {"sentences": list(sentences), **more}


def cited(quote, prompt):
    """Bare words are cited to the piece of the prompt that holds them."""
    if not isinstance(quote, str):
        return {"evidence": quote[0], "quote": quote[1]}
    shown = words(message for message in prompt if message.role == "user")
    return {"evidence": re.findall(r"\[(E\d+)\]", shown[: shown.index(quote)])[-1], "quote": quote}


def _filled(given, schema):
    """With an empty value for whatever a test leaves out."""
    if "anyOf" in schema:
        forms = {form["properties"]["tool"]["enum"][0]: form for form in schema["anyOf"]}
        return _filled(given, forms[given["tool"]])
    if schema["type"] == "object":
        return {n: _filled(given.get(n), part) for n, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [_filled(one, schema["items"]) for one in given or ()]
    empty = {"string": "", "integer": 0, "boolean": False}.get(str(schema["type"]))
    return schema.get("enum", [empty])[0] if given is None else given


def strong_reply(prompt, decoding, replies, rule=lambda sentence: {}):
    """As a judge it bears everything out, but for what `rule` says. Otherwise it takes the next
    of the `replies`, and stays with the last."""
    if "rulings" in decoding.schema["properties"]:
        listed = re.findall(r"(?m)^(\d+)\. (\{.*)", words(prompt[-1:]))
        rows = [{"sentence": int(n)} | rule(json.loads(row)["sentence"]) for n, row in listed]
        reply = {"rulings": rows}
    else:
        turn = sum(message.role == "assistant" for message in prompt)
        reply = replies[min(turn, len(replies) - 1)]
        if not isinstance(reply, dict):
            return reply
        reply = {"language": "en"} | copy.deepcopy(reply)
    for row in reply.get("rulings", reply.get("sentences", ())):
        row["quotes"] = [cited(quote, prompt) for quote in row.get("quotes", ())]
    return json.dumps(_filled(reply, decoding.schema))


def researcher(*replies, rule=lambda sentence: {}, rate=None, **capabilities):
    write = partial(strong_reply, replies=replies, rule=rule)
    return scripted(write, rate, strong=True, **capabilities)
