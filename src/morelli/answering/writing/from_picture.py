"""Steps that looking answers. The VLM gets no record, so that it has no names to embroider."""

import math
import re
from dataclasses import dataclass, replace

from morelli.answering.checking.picture import PictureCheck, can_be_seen
from morelli.answering.grammar import is_yes_or_no
from morelli.answering.planning.needs import SURE, Need
from morelli.answering.results import Citation, Step
from morelli.answering.text_reader import TextReader
from morelli.answering.writing.replies import say
from morelli.answering.writing.writer_input import WriterInput
from morelli.images import Picture
from morelli.images.regions import Region
from morelli.models import Model, user
from morelli.text.keywords import stems
from morelli.text.names import WORD
from morelli.text.sentences import split_sentences

SENTENCE_TOKENS, PHRASE_TOKENS = 40, 12
WHOLE_SENTENCE = 3  # words
CROP = 0.55  # of a side, so that what straddles the middle is kept
UNSURE = 0.5  # log-odds within which a yes or a no is only a leaning
DOUBTED = -2.0  # log-odds below which a second look rejects what the first one saw
_DENIAL = re.compile(r"\b(?:no|not|none|nobody|cannot)\b|n['’]t\b", re.I)
_ABSENCE = re.compile(r"(?:there (?:is|are) )?no\b", re.I)
_NOTHING = re.compile(r"(?:0|zero|no|none|nothing|nobody)\b.*", re.I)
_BE = re.compile(r"\b(?:is|are|was|were)\b")


@dataclass(frozen=True)
class Looker:
    """Puts steps to the VLM, and words what it says."""

    model: Model
    given: WriterInput
    reader: TextReader | None  # words a short answer as a sentence

    def answer(self, need: Need) -> Step | None:
        picture, image = self.given.subject.picture, self.given.pool.own("image")
        if picture is None or image is None:
            return None
        if is_yes_or_no(need.asked):
            text = self._yes_or_no(need, picture)
        elif self.model.capabilities.remote:  # each look is paid for
            text = self._look(picture, f"{need.setting} {need.asked} Answer in one short sentence.")
        else:
            text = self._best_of_two(need, picture)
        return (
            Step(
                text,
                support="unchecked",
                basis="image",
                citations=(Citation(image.id),),
                goal=need.goal,
            )
            if text
            else None
        )

    def describe(self, goal: str) -> Step | None:
        """An open description, kept only if it can be seen and a second look agrees."""
        picture, image = self.given.subject.picture, self.given.pool.own("image")
        if picture is None or image is None:
            return None
        request = goal if goal.endswith("?") else f"{goal.rstrip('.')}."
        text = self._look(picture, f"{request} Answer in one short sentence.")
        if not text:
            return None
        step = Step(
            text, support="unchecked", basis="image", citations=(Citation(image.id),), goal=goal
        )
        if not can_be_seen(self.given.collection, text):
            return replace(step, support="unsupported", problems=("this is recalled, not seen",))
        is_free = not self.model.capabilities.remote
        if is_free and PictureCheck(self.model, picture).statement_odds(text) <= 0:
            return replace(step, support="unsupported", problems=("a second look disagrees",))
        return step

    def _yes_or_no(self, need: Need, picture: Picture) -> str:
        odds = PictureCheck(self.model, picture).yes_odds(f"{need.setting} {need.asked}".strip())
        if math.isnan(odds):
            return ""
        answer = "yes" if odds > 0 else "no"
        lead = f"Probably {answer}." if abs(odds) < UNSURE else f"{answer.capitalize()}."
        return f"{lead} {self._statement(need, answer)}".strip()

    def _best_of_two(self, need: Need, picture: Picture) -> str:
        """Asked for a sentence and for a word, a small model errs differently. A check decides."""
        question = f"{need.setting} {need.asked}".strip()
        closer = picture if self.given.subject.region else _part_named(question, picture)
        sentence = self._look(picture, question)
        phrase = self._look(closer, f"{question}\nGive a very brief answer.", PHRASE_TOKENS)
        if _DENIAL.search(sentence):  # either nothing is there, or the model says it cannot tell
            if _NOTHING.fullmatch(phrase):
                return sentence if _ABSENCE.match(sentence) else ""
            if need.likelihood("visual") < SURE or _DENIAL.search(phrase):
                return ""
            sentence = phrase
        is_whole = len(sentence.split()) >= WHOLE_SENTENCE
        if is_whole and _says(sentence, phrase):
            return sentence
        short = [phrase] if is_whole else list(dict.fromkeys([sentence, phrase]))
        worded = [
            self._statement(need, _uncapitalised(reply)) or f"{reply.rstrip('.')}."
            for reply in filter(None, short)
        ]
        candidates = [sentence, *worded] if is_whole else worded
        if len(candidates) < 2:
            return "".join(candidates)
        check = PictureCheck(self.model, picture)
        odds = {candidate: check.statement_odds(candidate) for candidate in candidates}
        best = max(candidates, key=lambda candidate: odds[candidate])
        return "" if odds[best] < DOUBTED else best

    def _statement(self, need: Need, answer: str) -> str:
        """Empty if the wording lost the answer, or turned it round."""
        text = self.reader.statement(need.asked, answer) if self.reader else ""
        if answer in ("yes", "no") and not stems(text) <= stems(need.asked):
            return ""  # "closed" may have become "open"
        if answer == "no" and not _DENIAL.search(text):  # the text model often drops the no
            text, verbs = _BE.subn(r"\g<0> not", text)
            return text if verbs == 1 else ""
        if answer in ("yes", "no"):
            return text if bool(_DENIAL.search(text)) == (answer == "no") else ""
        return text if _says(text, answer) else ""

    def _look(self, picture: Picture, request: str, max_tokens: int = SENTENCE_TOKENS) -> str:
        prompt = [user(picture, request.strip())]
        sentences = split_sentences(say(self.model, prompt, max_tokens, self.given.on_text))
        return sentences[0] if sentences else ""


def _part_named(question: str, picture: Picture) -> Picture:
    """The corner that a question points to, enlarged; or else the whole picture."""
    words = set(WORD.findall(question.lower()))
    across = [x for name, x in {"left": 0, "right": 1 - CROP}.items() if name in words]
    heights = {"top": 0, "upper": 0, "bottom": 1 - CROP, "lower": 1 - CROP}
    down = [y for name, y in heights.items() if name in words]
    if len(across) != 1 or len(down) != 1:
        return picture
    return Picture(Region(across[0], down[0], CROP, CROP).cut(picture.image), picture.size)


_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"


def _says(sentence: str, phrase: str) -> bool:
    def spelt(text: str) -> set[str]:
        names = dict(enumerate(_NUMBERS.split()))
        plain = re.sub(r"\b\d{1,2}\b", lambda n: names.get(int(n[0]), n[0]), text.lower())
        return stems(plain) | {"one"} & set(WORD.findall(plain))

    return spelt(phrase) <= spelt(sentence)


def _uncapitalised(phrase: str) -> str:
    return phrase[0].lower() + phrase[1:].rstrip(".")
