"""What a sentence must be like to stand in a genre: no marks, not too long, fit to be spoken."""

import re
from collections.abc import Mapping

from morelli.domains import Genre
from morelli.text.names import WORD

_MARKS = re.compile(r"[\"“”„«»‘\[\]]|\baccording to\b", re.I)
_YEAR_RANGE = re.compile(r"\b(between |from )?(\d{4})\s?([–/-])\s?(\d{4}|\d{2})\b")
_UNSPEAKABLE = re.compile(r"[()/&%°#×]|\b\w+\.(?=[ ,]|\w)|\b[A-Z]{2,}\b(?<![IVX]{2})")


def length(text: str) -> int:
    return len(text.split())


def as_sentence(phrase: str) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}{'' if phrase[-1] in '.?!' else '.'}"


def shortness(words: int, genre: Genre) -> str:
    usual = f"{genre.fewest_words} to {genre.most_words}"
    return f"The text has {words} words, where {usual} are usual."


def spoken(text: str, abbreviations: Mapping[str, str]) -> str:
    def in_full(found: re.Match[str]) -> str:
        lead, first, sign, last = found.groups(default="")
        link = "and" if lead == "between " else "or" if sign == "/" and not lead else "to"
        return f"{lead}{first} {link} {first[: 4 - len(last)]}{last}"

    for short, long in abbreviations.items():
        # One that ends the sentence may be another word: "Main St."
        ending = r"(?= )" if short.endswith(".") else r"(?!\w)"
        text = re.sub(rf"(?<![\w.]){re.escape(short)}{ending}", long.replace("\\", ""), text)
    return _YEAR_RANGE.sub(in_full, text)


def rules_of(genre: Genre) -> str:
    """The genre in words, for a model that writes it. `breach` holds the model to them."""
    rules = [
        genre.instructions,
        f"Write {genre.fewest_words} to {genre.most_words} words of English, or fewer if little is "
        f"known, with at most {genre.sentence_words} in a sentence. Use no quotation marks, and no "
        "“according to”. A sentence that fails its check is left out, so let each stand alone.",
    ]
    if genre.most_sentences:
        rules.append(f"Write at most {genre.most_sentences} sentences.")
    if genre.longest_word:
        rules.append(f"Only a name may have more than {genre.longest_word} letters.")
    if genre.spoken:
        rules.append("Use no brackets, abbreviations or signs.")
    if "question" in genre.parts:
        rules.append("If there is a picture, end by asking the reader to find something in it.")
    return " ".join(rules)


def breach(sentence: str, genre: Genre, *, may_quote: bool = False) -> str | None:
    """The convention that a sentence breaks, in words for whoever is to mend it."""
    may_quote = may_quote or genre.is_only_seen  # which quotes the writing in a picture
    if "[" in sentence or (_MARKS.search(sentence) and not may_quote):
        return "it quotes or cites"
    if length(sentence) > genre.sentence_words:
        return f"it has more than {genre.sentence_words} words"
    if genre.spoken and _UNSPEAKABLE.search(sentence):
        return "it has a bracket, an abbreviation or a sign"
    common = (word for word in WORD.findall(sentence) if word.islower())
    if genre.longest_word and any(len(word) > genre.longest_word for word in common):
        return "it has a long word"
    return None
