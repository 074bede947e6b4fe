"""What a domain file may say. Its reference is made from the comments beside the keys."""

import re
from collections.abc import Mapping
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, field_validator

T = TypeVar("T")
GenrePart = Literal[
    "introduction", "seen", "details", "description", "background", "made", "life", "question"
]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Scaling(_Table):
    """How the float pixels of a FITS image become a picture."""

    clip_sigma: float | None = Field(default=None, ge=0)  # pixels under so many sigma are black
    stretch: Literal["linear", "sqrt", "asinh", "log"] = "linear"  # from flux to brightness
    field_arcsec: float | None = Field(default=None, gt=0)  # the width of a central disc


class Encoders(_Table):
    """The ids or folders of the small models, by their roles."""

    image: str  # makes the vectors of images
    tunable: str  # is tuned to classify
    text: str  # makes the vectors of passages
    relevance: str  # a cross-encoder that ranks sentences
    reader: str  # finds answers in sentences; trained on SQuAD 2
    entailment: str  # checks claims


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

    system: str  # the rules
    question: str  # what is asked of each image
    reasoning: str | None = None  # asks for a chain of thought, after the last question
    introduction: str = ""  # stands before the examples


class FeatureQuestion(_Table):
    """A question about what is visible, for the method `features`."""

    question: str  # what is asked of each image
    answers: dict[str, str]  # by class, the one that speaks for it

    @field_validator("answers")
    @classmethod
    def _tell_classes_apart(cls, answers: dict[str, str]) -> dict[str, str]:
        if len(set(answers.values())) < 2:
            raise ValueError("give at least two different answers")
        return answers


class Prompts(_Table):
    """The wordings of each strategy."""

    reasoning: str  # for a chain of thought with a wording that has none of its own
    conclusion: str  # asks for the label alone, after a chain of thought
    text: tuple[Wording, ...] = Field(min_length=1)  # with descriptions of the classes
    diagram: tuple[Wording, ...] = Field(min_length=1)  # with a diagram too
    few_shot: tuple[Wording, ...] = Field(min_length=1)  # with labelled examples
    features: tuple[FeatureQuestion, ...] = ()  # for the method `features`


class Diagram(_Table):
    """The schematic for the `diagram` strategy: an image file, or a sketch of each class."""

    image: str | None = None  # a file, relative to the domain file
    # Bright ellipses on black: x and y from -1 to 1, the two radii, and brightness from 0 to 1.
    sketches: dict[str, tuple[tuple[float, float, float, float, float], ...]] = {}


class PlanExample(_Table):
    """Shown to the planner, since a small model follows an example better than a rule."""

    record: str  # of an imagined item
    question: str  # about that item
    steps: tuple[tuple[str, str], ...] = Field(min_length=2, max_length=5)  # goal and evidence


class RecordCues(_Table):
    """Questions that one of these columns answers, for a column whose name says too little."""

    fields: tuple[str, ...]  # the columns
    cues: tuple[str, ...]  # the questions


class AskRules(_Table):
    """What `ask` and `explain` need to know of a domain."""

    example: PlanExample  # a plan to show the planner
    role: str  # who the model is told that it is
    maker: str  # what those who make such things are called: "painter"
    synonyms: tuple[str, ...] = ()  # other words for the subject: "picture"
    fields: dict[str, tuple[str, ...]] = {}  # the names of the columns of each kind: maker, date
    record: tuple[RecordCues, ...] = ()  # columns whose names say too little
    visual: tuple[str, ...] = ()  # examples of questions that looking can answer
    # By topic, examples of questions on the object's own history.
    particulars: dict[str, tuple[str, ...]] = {}
    materials: tuple[str, ...] = ()  # that a question may wrongly take for granted
    nationalities: tuple[str, ...] = ()  # that a question may wrongly take for granted
    hedges: tuple[str, ...] = ()  # words by which a source holds back from a claim
    qualifiers: tuple[str, ...] = ()  # words that weaken an attribution
    keywords: tuple[str, ...] = ()  # of a description that leaves something to reason about
    aspects: dict[str, tuple[str, ...]] = {}  # words of sentences on content, form and context
    content: str  # what `explain` asks first
    form: str  # what it asks second
    context: str  # what it asks third


class Genre(_Table):
    """One style of text: its length, its parts and its conventions."""

    title: str  # of one such text: "Wall label"
    instructions: str  # for a model that is strong enough to write it
    # In the order in which they are said. The question, if there is one, comes last.
    parts: tuple[GenrePart, ...] = Field(min_length=1)
    fewest_words: int = Field(ge=0)  # below which a note says that little is known
    most_words: int = Field(ge=5)  # in the whole text
    sentence_words: int = Field(ge=5)  # the most in one sentence
    most_sentences: int | None = Field(default=None, ge=1)  # in the whole text
    longest_word: int | None = Field(default=None, ge=3)  # in letters; a name may be longer
    spoken: bool = False  # no brackets, abbreviations or signs

    @property
    def is_only_seen(self) -> bool:
        """Whether it describes the picture and tells nothing else. `describe` writes these."""
        return set(self.parts) <= {"seen", "details"}


class Phrasing(_Table):
    """The words from which a styled text is composed."""

    # Large, plain things that are looked for in each picture, with words that already imply each.
    sights: dict[str, tuple[str, ...]] = {}
    attributions: dict[str, str] = {}  # by qualifier, what is said of the work and `{maker}`
    abbreviations: dict[str, str] = {}  # by abbreviation, how it is spoken
    find: str  # asks the reader to look for `{thing}`
    look: str  # asks the reader to look, where nothing was seen for certain


class Domain(_Table):
    """A domain. What its file leaves out comes from the one that it `extends`, or `general`."""

    name: str  # the only key that a file must have
    subject: str  # what one image shows: "painting"
    # The longest side at which the VLM sees an image.
    image_size: int | None = Field(default=None, ge=32)
    symmetries: tuple[Literal["mirror", "rotate"], ...] = ()  # changes that keep the class
    isolated: bool = False  # one bright object in the middle of a dark field
    leading: tuple[str, ...] = ()  # the columns that come first in a long record
    subjects: tuple[str, ...] = ()  # that `tag` chooses from
    fits: Scaling = Scaling()  # how FITS images are scaled
    diagram: Diagram = Diagram()  # for the method `diagram`
    encoders: Encoders  # the small models
    classes: dict[str, str] = {}  # a description of each class
    entities: dict[str, EntityType] = {}  # the kinds of name in the graph
    prompts: Prompts  # for classifying
    ask: AskRules  # for questions
    styles: dict[str, Genre]  # of texts, such as `alt` and `label`
    phrasing: Phrasing  # for texts that the local models compose

    @property
    def is_surveyed(self) -> bool:
        """Whether an image is a map of sources on noise, which can be measured."""
        return self.isolated and self.fits.clip_sigma is not None

    @property
    def has_hosts(self) -> bool:
        """Whether a finder can learn where a source's centre is, by looking in rings about it."""
        return self.isolated and "rotate" in self.symmetries

    @property
    def explaining(self) -> str:
        """What an explanation answers: the questions on content, form and context."""
        aspects = " ".join((self.ask.content, self.ask.form, self.ask.context))
        return aspects.replace("{subject}", self.subject)

    @property
    def this_work(self) -> re.Pattern[str]:
        """Finds where a text points at some particular work without naming it: "this panel"."""
        nouns = "|".join(map(re.escape, (self.subject, *self.ask.synonyms)))
        return re.compile(rf"\b(?:this (?:\w+ )?|the )(?:{nouns})\b(?! of\b)", re.I)

    def scaled(self, changes: Mapping[str, object]) -> "Domain":
        return self.model_copy(
            update={"fits": Scaling.model_validate({**dict(self.fits), **changes})}
        )

    def describe(self, label: str) -> str | None:
        """The description of a class, however the user spells it (`FRI`, `fr-i`)."""
        return _look_up(self.classes, label)

    def sketch(self, label: str) -> tuple[tuple[float, ...], ...] | None:
        return _look_up(self.diagram.sketches, label)


KEYS = sorted(
    {"extends", *(key for table in _Table.__subclasses__() for key in table.model_fields)}
)


def _look_up(table: Mapping[str, T], label: str) -> T | None:
    def letters(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    return next((value for name, value in table.items() if letters(name) == letters(label)), None)
