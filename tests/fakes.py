"""Stand-ins for a VLM, and pictures to show it."""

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
