"""Putting a statement, or a question with two answers, to the picture."""

import math
from dataclasses import dataclass

from morelli.answering.labelled import wording_classifier
from morelli.collection import Collection
from morelli.images import Picture
from morelli.models import Decoding, Model, user

SPOKEN_ODDS = 4.0  # what a plain yes is taken for, from a model that gives no probabilities
REPLY_TOKENS = 8


@dataclass(frozen=True)
class PictureCheck:
    """Asks a VLM about one picture. Each result is the log-odds of yes."""

    model: Model
    picture: Picture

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


def can_be_seen(collection: Collection, statement: str) -> bool:
    """Whether looking could settle it. A model will agree to a date or a motive unseen."""
    (kinds,) = wording_classifier(collection, "statements.tsv", "kind").probabilities([statement])
    return kinds["visual"] > kinds["other"]
