"""What a small VLM says of a picture, as far as the record and its checks leave it standing.

The model invents most towards the end of a sentence. So a caption is taken phrase by phrase, and
ends before the first phrase that is not confirmed.
"""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from morelli.answering.checking.picture import THREE_TO_ONE, PictureCheck, can_be_seen
from morelli.answering.grammar import names_in
from morelli.answering.querying.picture_search import thing_directions
from morelli.answering.task import AnswerTask
from morelli.collection import Item
from morelli.images import Picture
from morelli.images.regions import Region
from morelli.knowledge.vectors import image_encoder_of, image_vectors
from morelli.labels.captions import (
    LAST_WORDS,
    SEXED,
    CaptionPhrase,
    bare_caption,
    is_plural,
    phrases_of,
    sexes_in,
    thing_named,
)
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
# These limits were set by reading the development works of `benchmarks/descriptions.py`.
MOST_PHRASES, MOST_SIGHTS = 3, 2  # beside what the record says
ENOUGH_WORDS = 2  # of its own, with which the safer caption is taken
SIDES = {"on the left": Region(0, 0, 0.45, 1), "on the right": Region(0.55, 0, 0.45, 1)}
UNLIKELY = math.log(0.15)  # a noun that the model, told the record, finds less likely is a guess
CLEAR_LEAD = 0.01  # between two of SigLIP's cosines, which it reads as odds of about three to one

DISAGREEMENT = "The model saw different things with the title and without it."
CONTRADICTION = "Something that the model saw disagrees with the record, and is left out."
UNREAD_WRITING = "There seems to be writing in the picture, which the model could not read."
READ_WRITING = "A small model read the writing. Compare it with the picture, letter by letter."


class Observer:
    """Looks at the task's picture. `doubts` gathers why a reviewer should look at it first."""

    def __init__(self, task: AnswerTask, picture: Picture) -> None:
        self._task, self._looks = task, PictureCheck(task.writer, picture)
        # The record speaks of the work, which a back or a detail need not show.
        item = Item("") if task.subject.view else task.subject.item
        self.whole_title = item.title or ""
        self.title = without_brackets(self.whole_title)
        self._described = split_sentences(item.description or "")
        self.doubts: list[str] = []

    @cached_property
    def caption(self) -> str | None:
        """A phrase that names the subject, such as "a man holding a baby and a cross".

        Told the record, the model is safer but may only repeat it. Untold, it says more.
        """
        untold = self._caption_for(REQUEST)
        told = self._caption_for(self._request) if self._recorded else ""
        if self._news(told) and untold and not stems(told) & stems(untold):
            self.doubts.append(DISAGREEMENT)
            untold = ""
        standing = [self._confirmed(told, other=untold)]
        if self._fullness(standing[0]) < ENOUGH_WORDS:
            standing.append(self._confirmed(untold, other=told))
        if not any(map(self._fullness, standing)):
            # After an article, it cannot go on with a name.
            plain = self._caption_for(self._request, article="a")
            standing.append(self._confirmed(plain, other=""))
        fullest = max(filter(None, standing), key=self._fullness, default=None)
        return fullest and self._without_guessed_sex(fullest)

    def details(self) -> Iterator[str]:
        """Sentences on what else there is: to the left, to the right, behind, and elsewhere."""
        said = stems(self.caption or "")
        things = [self._thing_at(place) for place in PLACES]
        for place, thing in zip(PLACES, things, strict=True):
            # What is named for two places is the model's guess at the subject, and has no place.
            is_new = bool(thing) and things.count(thing) == 1 and not stems(thing) & said
            if is_new and self._is_at(thing, place):
                said |= stems(thing)
                thing = self._without_guessed_sex(thing)
                yield f"{place.capitalize()} {'are' if is_plural(thing) else 'is'} {thing}."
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

    def _fullness(self, caption: str) -> int:
        """That someone is there adds little."""
        return len(stems(caption) - self._recorded - stems("person people man men woman women"))

    def _caption_for(self, request: str, *, article: str = "") -> str:
        """One with a name or a number that the record lacks is recalled, and not seen."""
        opening = f"{OPENING} {article}".strip()
        caption = bare_caption(self._reply(request, CAPTION_TOKENS, opening=opening))
        recalled = names_in(f"of {caption}") | stems(" ".join(re.findall(r"\w*\d\w*", caption)))
        return caption if recalled <= self._recorded else ""

    def _confirmed(self, caption: str, *, other: str) -> str:
        """Its opening phrases. That both captions have it spares only the first a further look."""
        new = (phrase for phrase in phrases_of(caption) if self._news(phrase.words))
        for number, phrase in enumerate(new, start=1):
            # Later on, a thing that is there is often given to the wrong owner.
            if number > (MOST_PHRASES - 1 if phrase.is_owned else MOST_PHRASES):
                return phrase.before
            if (
                phrase.is_small
                or self._is_overruled(phrase.words)
                or self._has_a_guess(caption, phrase)
            ):
                return phrase.before
            is_agreed = not phrase.before and stems(phrase.words) <= stems(other) | self._recorded
            if not (is_agreed or all(map(self._is_seen, filter(self._news, phrase.things)))):
                return phrase.before
        return caption

    def _has_a_guess(self, caption: str, phrase: CaptionPhrase) -> bool:
        """Told that the title is Apples and Grapes, the model does not expect "and peaches".

        Only nouns are judged, since many adjectives are equally true, and not the first one.
        """
        model, asked = self._looks.model, user(self._looks.picture, self._request)
        if not model.capabilities.scores or model.capabilities.remote:
            return False

        def likelihood(word: str, after: str) -> float:
            prompt = [asked, assistant(f"{OPENING} {after}".strip())]
            return model.score([prompt], [word], whole=False)[0][0]

        starts = (
            (phrase.start + noun.start(), noun[0]) for noun in LAST_WORDS.finditer(phrase.words)
        )
        return any(
            likelihood(noun, after=caption[:start]) < UNLIKELY
            for start, noun in starts
            if self._news(noun) and stems(caption[:start])
        )

    def _without_guessed_sex(self, text: str) -> str:
        """A man or a woman is a person, unless the record or the image encoder says which."""
        lead = self._resemblance("a woman") - self._resemblance("a man")
        known = set(self._recorded_sexes)
        if abs(lead) >= CLEAR_LEAD:
            known.add("female" if lead > 0 else "male")

        def word_for(noun: re.Match[str]) -> str:
            if sexes_in(noun[0]) <= known:
                return noun[0]
            return "person" if noun["one"] else "people"

        if (neutral := SEXED.sub(word_for, text)) == text:
            return text
        neutral = re.sub(r"\b(?:her|him)$", "them", neutral)
        return re.sub(
            r"\ba (?:person|man|woman) and (?:a )?(?:person|man|woman)\b", "two people", neutral
        )

    def _thing_at(self, place: str) -> str:
        """Nothing, where the model names the picture itself, just anyone, or a name."""
        thing = thing_named(self._reply(f"What is {place}?", DETAIL_TOKENS))
        domain = self._task.domain
        vague = (domain.subject, *domain.ask.synonyms, "wall", "object", "person")
        return "" if stems(thing) & stems(" ".join(vague)) or names_in(f"of {thing}") else thing

    def _is_at(self, thing: str, place: str) -> bool:
        """A thing at one side must stand out more there than in the whole picture."""
        if self._is_overruled(thing):
            return False
        if place in SIDES and self._resemblance(thing, SIDES[place]) < self._resemblance(thing):
            return False
        return self._is_seen(thing)

    def _reading(self, request: str, opening: str) -> str:
        quoted = re.search(r'"\W*(\w[^"]*)"', self._reply(request, WRITING_TOKENS, opening=opening))
        return " ".join(quoted[1].split()).rstrip(".") if quoted else ""

    def _is_seen(self, thing: str) -> bool:
        """By the image encoder as well as the VLM, which is slow to catch its own mistakes."""
        if self._resemblance(thing) < 0:
            return False
        return bool(THREE_TO_ONE.verdict(self._looks.yes_odds(f"Can you see {thing}?")))

    def _resemblance(self, thing: str, region: Region | None = None) -> float:
        """Above that to common things. An encoder that reads no text has no say."""
        collection, copy = self._task.collection, self._task.subject.copy
        encoder = image_encoder_of(collection)
        if copy is None or not encoder.reads_text:
            return 0
        if region:
            (vector,) = encoder.encode([region.cut(self._looks.picture.image)])
        else:
            (vector,) = image_vectors(collection, encoder, [copy])
        return float(thing_directions(collection, [thing])[0] @ vector)

    def _is_overruled(self, phrase: str) -> bool:
        """Whether it names only one sex, and the record only the other."""
        seen, recorded = sexes_in(phrase), self._recorded_sexes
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

    @cached_property
    def _recorded_sexes(self) -> set[str]:
        return sexes_in(" ".join([self.title, self._guide, *self._described[:1]]))

    @cached_property
    def _request(self) -> str:
        """For a caption, with the record."""
        title = f"Title: {self.title}" if self.title else ""
        return "\n".join(filter(None, [title, self._guide, REQUEST]))
