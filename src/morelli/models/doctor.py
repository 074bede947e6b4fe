"""`doctor`: what this machine has, and whether a model does what Morelli needs of it."""

import os
import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from morelli.extras import EXTRAS, how_to_install, is_installed
from morelli.images import Picture
from morelli.models import Decoding, Model, Prompt, as_model, assistant, user
from morelli.models.defaults import PINNED
from morelli.models.hub import downloaded
from morelli.models.placement import best_device
from morelli.models.schemas import choice, record
from morelli.models.settings import settings
from morelli.version import __version__

COLOURS = ("red", "blue", "green")
PROGRAMS = {"tesseract": "scanned PDFs cannot be read", "java": "METEOR and SPICE cannot run"}


@dataclass(frozen=True)
class DoctorCheck:
    """One line of `doctor`'s report."""

    name: str
    passed: bool | None  # None for a plain fact, or for something optional that is absent
    detail: str


def machine_checks() -> Iterator[DoctorCheck]:
    import torch

    yield DoctorCheck("morelli", None, f"{__version__}, Python {platform.python_version()}")
    memory = ""
    if hasattr(os, "sysconf"):
        memory = f", {os.sysconf('SC_PAGE_SIZE') * os.sysconf('SC_PHYS_PAGES') / 2**30:.0f} GB"
    yield DoctorCheck(
        "cpu", None, f"{platform.machine()}, {torch.get_num_threads()} threads{memory}"
    )
    cards = [torch.cuda.get_device_properties(n) for n in range(torch.cuda.device_count())]
    gpus = [f"{card.name} ({card.total_memory / 2**30:.0f} GB)" for card in cards]
    gpus += ["Apple's MPS"] if torch.backends.mps.is_available() else []
    yield DoctorCheck("gpu", None, f"{', '.join(gpus) or 'none'}; torch {torch.__version__}")
    yield DoctorCheck("device", None, f"{settings().device}, so models run on {best_device()}")
    for name, pinned in PINNED.items():
        if (folder := downloaded(name)) and folder.name != pinned.commit:
            measured = f"{name}@{pinned.commit}"
            yield DoctorCheck("other commit", None, f"{folder.name[:7]} is used, not {measured}")
    for extra in EXTRAS:
        there = is_installed(extra)
        yield DoctorCheck(
            f"extra {extra}", there or None, "installed" if there else how_to_install(extra)
        )
    for program, loss in PROGRAMS.items():
        path = shutil.which(program)
        yield DoctorCheck(program, bool(path) or None, path or f"not installed, so {loss}")


def model_checks(model: Model) -> Iterator[DoctorCheck]:
    """The model is shown only squares of colour, and any exam that decides if it is strong."""

    def named(prompts: list[Prompt], expected: tuple[str, ...]) -> tuple[bool, str]:
        replies = model.generate(prompts, Decoding(24))
        said = [[c for c in COLOURS if c in reply.text.lower()] for reply in replies]
        heard = ", ".join(repr(r.text.strip()[:40]) if r.text else r.outcome for r in replies)
        return said == [[c] for c in expected], f"for {', '.join(expected)} it said {heard}"

    able = as_model(model).capabilities
    question = "What colour is this image? Answer in one word."
    yield DoctorCheck("model", None, f"{model.name}, {'strong' if able.strong else 'small'}")
    alone: list[Prompt] = [[user(_square(colour), question)] for colour in COLOURS]
    yield DoctorCheck("sees images", *named(alone, COLOURS))
    # Only a model that gets each image beside its own text can tell which came last.
    orders = COLOURS, COLOURS[::-1], (*COLOURS[1:], COLOURS[0])
    turns: list[Prompt] = [
        [
            *(m for c in order[:-1] for m in (user(_square(c), question), assistant(c.title()))),
            user(_square(order[-1]), question),
        ]
        for order in orders
    ]
    yield DoctorCheck("keeps their order", *named(turns, tuple(order[-1] for order in orders)))
    if able.schemas:
        asked = [user(_square("red"), "What colour is this image? Reply in JSON.")]
        (reply,) = model.generate([asked], Decoding(40, record(colour=choice(COLOURS))))
        yield DoctorCheck(
            "follows a schema", reply.outcome == "complete", reply.text or reply.outcome
        )
    scores = model.score(alone[:1], ["Red", "Blue"], whole=False)[0] if able.scores else [np.nan]
    if np.isfinite(scores[0]):
        yield DoctorCheck(
            "log-probabilities",
            passed=True,
            detail=f"red has {np.exp(scores[0]):.0%} on a red image",
        )
    else:
        yield DoctorCheck("log-probabilities", None, "none, so labels come from replies or votes")
    yield DoctorCheck(
        "temperature", able.temperature or None, "taken" if able.temperature else "not taken"
    )


def _square(colour: str) -> Picture:
    return Picture(Image.new("RGB", (128, 128), colour))
