"""The one check of whether a picture shows a thing, or bears out a statement."""

import math
from dataclasses import dataclass

from morelli.answering.labelled import wording_classifier
from morelli.collection import Collection
from morelli.errors import CallError
from morelli.images import Picture
from morelli.models import Decoding, Model, user
from morelli.models.defaults import DEFAULT_VLM

SPOKEN_ODDS = 4.0  # what a plain yes is taken for, from a model that gives no probabilities
REPLY_TOKENS = 8


@dataclass(frozen=True)
class UnsureBand:
    """The log-odds of yes between which a model has given no verdict."""

    no: float
    yes: float

    def verdict(self, odds: float) -> bool | None:
        if odds > self.yes:
            return True
        return False if odds < self.no else None


# By model. `benchmarks/premises.py` and `shows.py` sweep the first, and `seen.py` the second.
THING_BANDS = {DEFAULT_VLM: UnsureBand(no=-2.0, yes=0.0)}
STATEMENT_BANDS = {DEFAULT_VLM: UnsureBand(no=-0.5, yes=0.5)}
THREE_TO_ONE = UnsureBand(no=-math.log(3), yes=math.log(3))  # for any other model


@dataclass(frozen=True)
class PictureCheck:
    """Asks a VLM about one picture. A verdict is None where the model is unsure."""

    model: Model
    picture: Picture

    @property
    def thing_band(self) -> UnsureBand:
        return THING_BANDS.get(self.model.name, THREE_TO_ONE)

    def shows(self, thing: str) -> bool | None:
        return self.thing_band.verdict(self.thing_odds(thing))

    def bears_out(self, statement: str) -> bool | None:
        band = STATEMENT_BANDS.get(self.model.name, THREE_TO_ONE)
        return band.verdict(self.statement_odds(statement))

    def thing_odds(self, thing: str) -> float:
        return self.yes_odds(f"Can you see {thing} anywhere in this picture, even a small one?")

    def statement_odds(self, statement: str) -> float:
        return self.yes_odds(f'Is this statement true of the picture? "{statement}"')

    def yes_odds(self, question: str) -> float:
        """The log-odds of yes against no, or NaN if the model gave neither."""
        prompt = [user(self.picture, f"{question} Answer Yes or No.")]
        if self.model.capabilities.scores and not self.model.capabilities.remote:
            ((yes, no),) = self.model.score([prompt], ["Yes", "No"], whole=False)
            return yes - no
        (reply,) = self.model.generate([prompt], Decoding(REPLY_TOKENS))
        first = reply.text.lower().replace(",", " ").partition(" ")[0].strip("*.!")
        return {"yes": SPOKEN_ODDS, "no": -SPOKEN_ODDS}.get(first, math.nan)


def check_calls(*models: Model) -> None:
    """A service's failure must not pass for an empty picture, or for the sources' silence."""
    for reply in (reply for model in models for reply in model.faults):
        if reply.outcome == "failed":
            raise CallError(reply.text)


def can_be_seen(collection: Collection, statement: str) -> bool:
    """Whether looking could settle it. A model will agree to a date or a motive unseen."""
    (kinds,) = wording_classifier(collection, "statements.tsv", "kind").probabilities([statement])
    return kinds["visual"] > kinds["other"]
