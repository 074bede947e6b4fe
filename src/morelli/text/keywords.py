"""The words of a query that are worth searching for."""

import itertools
from functools import lru_cache

import snowballstemmer

from morelli.text.names import WORD, fold

STOP_WORDS = frozenset(
    """a about above after again all also am an and any anyone anything are as at be because been
    before being both but by can could d did didn do does doesn doing don done for from had has
    have having he her here hers herself him himself his how i if in into is isn it its itself just
    let like ll m me might more most much must my no nor not of off on once one only or other our
    out over own quite rather re really s same seem seems she should so some someone something such
    t than that the their them themselves then there these they this those through to too under up
    us ve very was wasn we were what whatever when where whether which while who whom whose why
    will with would you your""".split()  # noqa: SIM905
)
MOST_WORDS = 64


def keywords(text: str) -> list[str]:
    """Without stop words, unless those are all there is."""
    words = list(dict.fromkeys(WORD.findall(text.lower())))
    return ([word for word in words if word not in STOP_WORDS] or words)[:MOST_WORDS]


def phrases(text: str) -> list[str]:
    """Each two neighbouring words of which at least one is a keyword."""
    pairs = itertools.pairwise(WORD.findall(text.lower()))
    found = dict.fromkeys(" ".join(pair) for pair in pairs if not STOP_WORDS.issuperset(pair))
    return list(found)[:MOST_WORDS]


def stems(text: str) -> set[str]:
    return {stem(word) for word in WORD.findall(text.lower()) if word not in STOP_WORDS}


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(fold(word)))  # each keeps a state
