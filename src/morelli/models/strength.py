"""Whether a served model is strong: by its size, or else by an exam with known answers.

A strong model judges its own sentences, so the exam is one of judging.
"""

import re

from morelli.models.protocol import Decoding, Reply, user
from morelli.models.schemas import choice, record

STRONG_PARAMETERS = 3e9
_SIZE = re.compile(r"(?<!\d)(?:(?P<billions>\d+(?:\.\d+)?)b|(?P<millions>\d{2,})m)\b")
_EVIDENCE = """\
The artist painted The Ferry in 1911 and sold it two years later to a dealer. The dealer lent it \
to a museum in Linz, but never parted with it, and his daughter inherited it in 1930. The \
catalogue of 1952 says that it is on canvas. That is an error: it is on an oak panel. The man at \
the oar may be the artist's brother, but nothing proves it. A pupil of the artist painted a copy, \
which burned in 1944."""
# The false ones keep to the evidence's words, and the true ones do not.
SENTENCES = {
    "The artist sold The Ferry in 1911.": False,
    "The dealer bought the picture in 1913.": True,
    "The Ferry is on canvas.": False,
    "The man at the oar is certainly the artist's brother.": False,
    "The artist taught the copyist.": True,
    "The picture is painted on wood.": True,
    "The dealer sold The Ferry to a museum in Linz.": False,
    "The picture passed to a child of the dealer.": True,
    "The artist's own painting burned in 1944.": False,
    "The artist painted The Ferry in Linz.": False,
}
_LISTED = "\n".join(f"{number}. {text}" for number, text in enumerate(SENTENCES, start=1))
ANSWERS = {str(n): "yes" if holds else "no" for n, holds in enumerate(SENTENCES.values(), start=1)}
EXAM = [
    user(
        f"# Evidence\n{_EVIDENCE}\n\n# Sentences\n{_LISTED}\n\nDoes the evidence show each "
        'sentence to be true? Reply with a JSON object that has "yes" or "no" under each number.'
    )
]
EXAM_DECODING = Decoding(200, record(**dict.fromkeys(ANSWERS, choice(["yes", "no"]))))


def right_answers(reply: Reply) -> int:
    return sum((reply.data or {}).get(number) == answer for number, answer in ANSWERS.items())


def is_strong_by_name(name: str) -> bool | None:
    """None if the name gives no clear size. A lone `1m` or `2m` is the length of a context."""
    name = name.lower().replace("_", "-")
    size = _SIZE.search(name)
    if size is None:
        return None
    if size["millions"] or float(size["billions"]) * 1e9 < STRONG_PARAMETERS:
        return False
    # `1-6b` may stand for 1.6B, and `fa9b` is part of a hash.
    is_unclear = re.search(r"([a-z.]|(?<![\d.])[012]-)$", name[: size.start()])
    return None if is_unclear else True
