"""What a domain file may say. docs/domains.md explains each key."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Scaling(_Table):
    """How the float pixels of a FITS image become a picture."""

    clip_sigma: float | None = Field(default=None, ge=0)
    stretch: Literal["linear", "sqrt", "asinh", "log"] = "linear"
    field_arcsec: float | None = Field(default=None, gt=0)


class Encoders(_Table):
    image: str
    text: str
    relevance: str
    reader: str
    entailment: str


class EntityType(_Table):
    """How entities of one type are recognised with no model."""

    fields: tuple[str, ...] = ()  # record columns whose values name one
    relation: str = "related to"  # from the item to what such a column names
    people: bool = False  # the values are personal names, perhaps inverted or qualified
    unnamed: tuple[str, ...] = ()  # a value of only these words names no one
    cues: tuple[str, ...] = ()  # words by which a document's opening says that it is about one
    terms: tuple[str, ...] = ()  # known names


class Wording(_Table):
    """One way to ask for a label. `{classes}`, `{descriptions}` and `{subject}` are filled in."""

    system: str
    question: str


class Prompts(_Table):
    few_shot: tuple[Wording, ...] = Field(min_length=1)


class PlanExample(_Table):
    """Shown to the planner, since a small model follows an example better than a rule."""

    record: str
    question: str
    steps: tuple[tuple[str, str], ...] = Field(min_length=2, max_length=5)  # goal and evidence


class RecordCues(_Table):
    """Questions that one of these columns answers."""

    fields: tuple[str, ...]
    cues: tuple[str, ...]


class Asking(_Table):
    example: PlanExample
    role: str
    synonyms: tuple[str, ...] = ()  # other words for the subject: "picture"
    # A cue is words that all stand in a question, in any order and any inflection.
    visual: tuple[str, ...] = ()  # cues of a question that looking can answer
    record: tuple[RecordCues, ...] = ()
    particulars: dict[str, tuple[str, ...]] = {}  # cues, by topic, of the object's own history
    qualifiers: tuple[str, ...] = ()
    content: str
    form: str
    context: str


class Domain(_Table):
    name: str
    subject: str  # what one image shows: "painting"
    image_size: int | None = Field(default=None, ge=32)
    symmetries: tuple[Literal["mirror", "rotate"], ...] = ()  # changes that keep the class
    fits: Scaling = Scaling()
    encoders: Encoders
    classes: dict[str, str] = {}
    entities: dict[str, EntityType] = {}
    prompts: Prompts
    ask: Asking

    def describe(self, label: str) -> str | None:
        """The description of a class, however the user spells it (`FRI`, `fr-i`)."""
        wanted = _letters(label)
        return next((text for name, text in self.classes.items() if _letters(name) == wanted), None)


def _letters(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold()))
