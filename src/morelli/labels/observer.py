"""What a small VLM says of a picture, as far as the record and two checks leave it standing.

The model invents most towards the end of a sentence. So a caption is taken phrase by phrase, and
ends before the first phrase that is not confirmed.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise

from morelli.answering.checking.picture import THREE_TO_ONE, PictureCheck, can_be_seen
from morelli.answering.grammar import names_in
from morelli.answering.querying.picture_search import thing_directions
from morelli.answering.task import AnswerTask
from morelli.collection import Item
from morelli.images import Picture
from morelli.knowledge.vectors import image_encoder_of, image_vectors
from morelli.models import Decoding, assistant, user
from morelli.text.keywords import stems
from morelli.text.names import without_brackets
from morelli.text.sentences import listed, split_sentences

REQUEST, OPENING = "Write a short caption for this image.", "A picture of"
CAPTION_TOKENS, DETAIL_TOKENS, WRITING_TOKENS = 24, 12, 30
GUIDING_WORDS = 40  # of the description
READINGS = (
    ("What does the text say?", 'The text says "'),
    ("Transcribe the writing in this image.", 'The words are "'),
)
PLACES = ("on the left", "on the right", "in the background")
MOST_PHRASES, MOST_SIGHTS = 3, 2  # beside what the record says
# The model's commonest mistake of a subject is a man for a woman, or a woman for a man.
SEXES = (
    stems("woman women girl lady mother daughter wife queen madonna virgin mrs madame miss"),
    stems("man men boy gentleman father son husband king mr monsieur sir"),
)

DISAGREEMENT = "The model saw different things with the title and without it."
CONTRADICTION = "Something that the model saw disagrees with the record, and is left out."
UNREAD_WRITING = "There seems to be writing in the picture, which the model could not read."
READ_WRITING = "A small model read the writing. Compare it with the picture, letter by letter."

_PHRASE_START = re.compile(
    r",| and (?=(?:an?|the|two|three|some|several|many|other) )"
    r"| (?:with|in|on|at|by|near|under|behind|against|while|over|holding|wearing|overlooking) "
)
_OWNING = ("with", "holding", "wearing")
_FRAME = re.compile(r"^(?:(?:[\w-]+ ){0,5}?(?:painting|drawing|picture|image|photo\w*) of )+", re.I)
_CAPTION_END = re.compile(r",? (?:and )?(?:he|she|they|there|it is|that|which|who|is|are) .*|\.$")
_ANSWER_FRAME = re.compile(r"^There (?:is|are) | (?:on|in) the \w+.*|\.$")


class Observer:
    """Looks at the task's picture. `doubts` gathers why a reviewer should look at it first."""

    def __init__(self, task: AnswerTask, picture: Picture) -> None:
        self._task, self._looks = task, PictureCheck(task.writer, picture)
        # The record speaks of the work, which a back or a detail need not show.
        item = Item("") if task.subject.view else task.subject.item
        self.title = without_brackets(item.title or "")
        self._described = split_sentences(item.description or "")
        self.doubts: list[str] = []

    @cached_property
    def caption(self) -> str | None:
        """A phrase that names the subject, such as "a man holding a baby and a cross".

        Told the record, the model is safer but may only repeat it. Untold, it says more.
        """
        record = "\n".join(filter(None, [self.title and f"Title: {self.title}", self._guide]))
        untold = self._caption_for(REQUEST)
        told = self._caption_for(f"{record}\n{REQUEST}") if record else ""
        if self._news(told) and untold and not stems(told) & stems(untold):
            self.doubts.append(DISAGREEMENT)
            untold = ""
        standing = [self._confirmed(told, other=untold), self._confirmed(untold, other=told)]
        if not any(map(self._news, standing)):
            # After an article, it cannot go on with a name.
            plain = self._caption_for(f"{record}\n{REQUEST}".strip(), article="a")
            standing.insert(0, self._confirmed(plain, other=""))
        return max(filter(None, standing), key=self._news, default=None)

    def details(self) -> Iterator[str]:
        """Sentences on what else there is: to the left, to the right, behind, and elsewhere."""
        said = stems(self.caption or "")
        things = [self._thing_at(place) for place in PLACES]
        for place, thing in zip(PLACES, things, strict=True):
            # What is named for two places is the model's guess at the subject, and has no place.
            is_new = bool(thing) and things.count(thing) == 1 and not stems(thing) & said
            if is_new and not self._is_overruled(thing) and self._is_seen(thing):
                said |= stems(thing)
                yield f"{place.capitalize()} {'are' if _is_plural(thing) else 'is'} {thing}."
        sights = self._task.domain.phrasing.sights if self.caption else {}
        others = [name for name in sights if not stems(" ".join((name, *sights[name]))) & said]
        likeliest = sorted(others, key=lambda name: -self._resemblance(name))[:MOST_SIGHTS]
        if found := list(filter(self._is_seen, likeliest)):
            yield f"The scene includes {listed(found)}."

    def writing(self) -> str | None:
        """The model makes up what it cannot read, but seldom twice in the same way."""
        if not self._is_seen("written words"):
            return None
        first, second = (self._reading(request, opening) for request, opening in READINGS)
        if not first or first.casefold() != second.casefold():
            self.doubts.append(UNREAD_WRITING)
            return None
        self.doubts.append(READ_WRITING)
        return f"Writing in the picture reads “{first}”."

    def shows(self, thing: str) -> bool:
        return bool(self._looks.shows(thing))

    def _news(self, caption: str) -> int:
        """How many of its words the record lacks."""
        return len(stems(caption) - self._recorded)

    def _caption_for(self, request: str, *, article: str = "") -> str:
        """One with a name or a number that the record lacks is recalled, and not seen."""
        reply = self._reply(request, CAPTION_TOKENS, opening=f"{OPENING} {article}".strip())
        sentence = next(iter(split_sentences(reply)), "")
        if not sentence.endswith("."):  # it was cut off, within its last phrase
            sentence = sentence[: max([0, *(m.start() for m in _PHRASE_START.finditer(sentence))])]
        caption = _CAPTION_END.sub("", _FRAME.sub("", sentence))
        caption = re.sub(r"^(?:An?|The)\b", lambda article: article[0].lower(), caption)
        recalled = names_in(f"of {caption}") | stems(" ".join(re.findall(r"\w*\d\w*", caption)))
        return caption if recalled <= self._recorded else ""

    def _confirmed(self, caption: str, *, other: str) -> str:
        """Its opening phrases. That both captions have it confirms only the first."""
        cuts = [(0, 0), *(cut.span() for cut in _PHRASE_START.finditer(caption))]
        taken = 0
        for (before, start), (end, _) in pairwise([*cuts, (len(caption), 0)]):
            phrase = caption[start:end].strip()
            if not self._news(phrase):
                continue
            # Later on, a thing that is there is often given to the wrong owner.
            most = MOST_PHRASES - 1 if caption[before:start].strip() in _OWNING else MOST_PHRASES
            is_agreed = start == 0 and stems(phrase) <= stems(other) | self._recorded
            is_allowed = taken < most and not self._is_overruled(phrase)
            if not (is_allowed and (is_agreed or self._is_seen(phrase))):
                return re.sub(r" \w{3,}ed$", "", caption[:before])  # "a cloth draped" lacks its end
            taken += 1
        return caption

    def _thing_at(self, place: str) -> str:
        """Nothing, where the model names the picture itself or recalls a name."""
        reply = self._reply(f"What is {place}?", DETAIL_TOKENS)
        sentence = next(iter(split_sentences(reply)), "")
        thing = _ANSWER_FRAME.sub("", sentence)
        domain = self._task.domain
        itself = stems(" ".join((domain.subject, *domain.ask.synonyms, "wall", "object")))
        is_sound = sentence.startswith("There ") and sentence.endswith(".")
        return thing if is_sound and not (stems(thing) & itself or names_in(sentence)) else ""

    def _reading(self, request: str, opening: str) -> str:
        quoted = re.search(r'"\W*(\w[^"]*)"', self._reply(request, WRITING_TOKENS, opening=opening))
        return " ".join(quoted[1].split()).rstrip(".") if quoted else ""

    def _is_seen(self, thing: str) -> bool:
        """By the image encoder as well as the VLM, which is slow to catch its own mistakes."""
        if self._resemblance(thing) < 0:
            return False
        return bool(THREE_TO_ONE.verdict(self._looks.yes_odds(f"Can you see {thing}?")))

    def _resemblance(self, thing: str) -> float:
        """Above that to common things. An encoder that reads no text has no say."""
        collection, copy = self._task.collection, self._task.subject.copy
        encoder = image_encoder_of(collection)
        if copy is None or not encoder.reads_text:
            return 0
        (vector,) = image_vectors(collection, encoder, [copy])
        return float(thing_directions(collection, [thing])[0] @ vector)

    def _is_overruled(self, phrase: str) -> bool:
        """Whether it names only one sex, and the record only the other."""
        seen = _sexes(phrase)
        recorded = _sexes(" ".join([self.title, self._guide, *self._described[:1]]))
        is_overruled = bool(seen and recorded and not seen & recorded)
        if is_overruled and CONTRADICTION not in self.doubts:
            self.doubts.append(CONTRADICTION)
        return is_overruled

    def _reply(self, request: str, tokens: int, *, opening: str = "") -> str:
        """With its opening. A service cannot be relied on to go on from one, and gets none."""
        model = self._looks.model
        begun = [assistant(opening)] if opening and not model.capabilities.remote else []
        (reply,) = model.generate([[user(self._looks.picture, request), *begun]], Decoding(tokens))
        if reply.outcome not in ("complete", "cut-off"):
            return ""
        return f"{opening} {reply.text}" if begun else reply.text

    @cached_property
    def _guide(self) -> str:
        """The description's first sentence on what is visible, or else its first of all."""
        visible = (text for text in self._described if can_be_seen(self._task.collection, text))
        sentence = next(chain(visible, self._described), "")
        return " ".join(sentence.split()[:GUIDING_WORDS])

    @cached_property
    def _recorded(self) -> set[str]:
        return stems(f"{self.title} {self._guide}")


def _sexes(text: str) -> set[int]:
    return {number for number, words in enumerate(SEXES) if words & stems(text)}


def _is_plural(thing: str) -> bool:
    head = _PHRASE_START.split(thing)[0]
    is_one = head.startswith(("a ", "an "))
    return " and " in thing or (not is_one and bool(re.search(r"([^s]s|people|men|dren)$", head)))
