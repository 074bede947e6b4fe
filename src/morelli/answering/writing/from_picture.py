"""Steps that looking answers. The VLM gets no record, so that it has no names to embroider."""

import math
import re
from dataclasses import dataclass, replace

from morelli.answering.checking.picture import PictureCheck, can_be_seen
from morelli.answering.grammar import is_yes_or_no
from morelli.answering.planning.needs import SURE, Need
from morelli.answering.replies import say
from morelli.answering.results import Step, seen_step
from morelli.answering.task import AnswerTask
from morelli.answering.text_reader import TextReader
from morelli.images import Picture
from morelli.models import Decoding, user
from morelli.text.keywords import stems
from morelli.text.names import WORD
from morelli.text.sentences import split_sentences

SENTENCE_TOKENS, PHRASE_TOKENS = 40, 12
WHOLE_SENTENCE = 3  # words
CLOSE = 1024  # px, for a second look, which takes five times as long
CLEAR = 0.5  # the probability of a brief answer from which it needs no second look
LIKELY, LIKELY_AGAIN = 0.6, 0.4  # after one, from which it is given; or if the first look agrees
CLEAR_ODDS, LIKELY_ODDS = 1.5, 1.1  # the same for the log-odds of a yes or a no
_DENIAL = re.compile(r"\b(?:no|not|none|nobody|cannot)\b|n['’]t\b", re.I)
_ABSENCE = re.compile(r"(?:there (?:is|are) )?no\b", re.I)
_NOTHING = re.compile(r"(?:0|zero|no|none|nothing|nobody)\b.*", re.I)
_BE = re.compile(r"\b(?:is|are|was|were)\b")


@dataclass(frozen=True)
class Looker:
    """Puts steps to the VLM, and words what it says."""

    task: AnswerTask
    reader: TextReader | None = None  # words a short answer as a sentence

    def answer(self, need: Need) -> Step | None:
        picture = self.task.subject.picture
        if picture is None:
            return None
        if is_yes_or_no(need.asked):
            text = self._yes_or_no(need, picture)
        elif self.task.writer.capabilities.remote:  # each look is paid for
            text = self._look(picture, f"{need.setting} {need.asked} Answer in one short sentence.")
        else:
            text = self._open(need, picture)
        return seen_step(self.task.pool, text, need.goal) if text else None

    def describe(self, goal: str) -> Step | None:
        """An open description, kept only if it can be seen and a second look agrees."""
        picture = self.task.subject.picture
        if picture is None:
            return None
        request = goal if goal.endswith("?") else f"{goal.rstrip('.')}."
        text = self._look(picture, f"{request} Answer in one short sentence.")
        if not text:
            return None
        step = seen_step(self.task.pool, text, goal)
        if not can_be_seen(self.task.collection, text):
            return replace(step, support="unsupported", problems=("this is recalled, not seen",))
        is_free = not self.task.writer.capabilities.remote
        if is_free and PictureCheck(self.task.writer, picture).statement_odds(text) <= 0:
            return replace(step, support="unsupported", problems=("a second look disagrees",))
        return step

    def _yes_or_no(self, need: Need, picture: Picture) -> str:
        question = f"{need.setting} {need.asked}".strip()
        odds = PictureCheck(self.task.writer, picture).yes_odds(question)
        if abs(odds) < CLEAR_ODDS:
            odds = PictureCheck(self.task.writer, _closer(picture)).yes_odds(question)
        if math.isnan(odds) or abs(odds) < LIKELY_ODDS:
            return ""
        answer = "yes" if odds > 0 else "no"
        return f"{answer.capitalize()}. {self._statement(need, answer)}".strip()

    def _open(self, need: Need, picture: Picture) -> str:
        """Asked for a sentence and for a word, a small model errs differently.

        If the two differ or the word is doubtful, it looks closer. What stays doubtful is unsaid.
        """
        question = f"{need.setting} {need.asked}".strip()
        sentence = self._look(picture, question)
        phrase, chance = self._phrase(picture, question)
        if chance < CLEAR or not _agree(sentence, phrase):
            phrase, chance = self._phrase(_closer(picture), question)
        if _agree(sentence, phrase):
            if chance < LIKELY_AGAIN:
                return ""
            if len(sentence.split()) >= WHOLE_SENTENCE:
                return sentence
        elif chance < LIKELY or _DENIAL.search(phrase) or _NOTHING.fullmatch(phrase):
            return ""
        elif _DENIAL.search(sentence) and need.likelihood("visual") < SURE:
            return ""  # it says that it cannot tell, and the question may be one that nobody could
        return self._statement(need, _uncapitalised(phrase)) or f"{phrase}."

    def _phrase(self, picture: Picture, question: str) -> tuple[str, float]:
        """A very brief answer, and the probability that the model gives it."""
        prompt = [user(picture, f"{question}\nGive a very brief answer.")]
        (reply,) = self.task.writer.generate([prompt], Decoding(PHRASE_TOKENS))
        phrase = reply.text.strip().rstrip(".") if reply.outcome == "complete" else ""
        if not phrase or not self.task.writer.capabilities.scores:
            return phrase, float(bool(phrase))
        ((score,),) = self.task.writer.score([prompt], [phrase], whole=False)
        return phrase, math.exp(score)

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

    def _look(self, picture: Picture, request: str) -> str:
        prompt = [user(picture, request.strip())]
        sentences = split_sentences(
            say(self.task.writer, prompt, SENTENCE_TOKENS, self.task.on_text)
        )
        return sentences[0] if sentences else ""


def _closer(picture: Picture) -> Picture:
    """In tiles, unless a size was chosen or the picture holds no more than was seen."""
    is_seen_whole = picture.size is not None or max(picture.image.size) <= CLOSE // 2
    return picture if is_seen_whole else Picture(picture.image, CLOSE)


def _agree(sentence: str, phrase: str) -> bool:
    if _DENIAL.search(sentence):  # either nothing is there, or the model says that it cannot tell
        return bool(_ABSENCE.match(sentence) and _NOTHING.fullmatch(phrase))
    return bool(phrase) and _says(sentence, phrase)


_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"


def _says(sentence: str, phrase: str) -> bool:
    def spelt(text: str) -> set[str]:
        names = dict(enumerate(_NUMBERS.split()))
        plain = re.sub(r"\b\d{1,2}\b", lambda n: names.get(int(n[0]), n[0]), text.lower())
        return stems(plain) | {"one"} & set(WORD.findall(plain))

    return spelt(phrase) <= spelt(sentence)


def _uncapitalised(phrase: str) -> str:
    return phrase[0].lower() + phrase[1:]
