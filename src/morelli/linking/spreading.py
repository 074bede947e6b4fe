"""What the paragraphs that name no work are about: the heading's, or the one before them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from morelli.linking.prose import SHORT_LINE, Paragraph

WhyLinked = dict[str, str]  # why each work is linked, by its id
ROWS = 3  # bare lines that name works, from which the other bare lines are rows too
CARRIED = 400  # words after a work was last named, in which a text may still speak of it


@dataclass(frozen=True, slots=True)
class Naming:
    """The works that one heading or paragraph names itself."""

    likely: WhyLinked = field(default_factory=dict)
    sure: WhyLinked = field(default_factory=dict)  # of those, such as may head other paragraphs
    outright: WhyLinked = field(default_factory=dict)  # of those, by a number or a whole name
    possible: frozenset[str] = frozenset()  # too doubtful to link, yet a sign of a new subject
    turns: bool = False  # to something else, though it names no work that is held


Named = tuple[Paragraph, Naming]


def spread(
    paragraphs: Sequence[Named],
    *,
    title: Naming,
    sections: Mapping[str, Naming],
    given: WhyLinked,
    is_article: bool,
) -> list[WhyLinked]:
    """For each paragraph. `given` is what a table or a person says of the document."""
    namings = (*(own for _, own in paragraphs), *sections.values())
    anywhere = {item for own in namings for item in own.likely}
    # Where it is only one of several, a given work has just the paragraphs that name it.
    is_one_of_several = len(anywhere | given.keys()) > 1 and any(p.is_entry for p, _ in paragraphs)
    whole = {k: why for k, why in given.items() if k not in anywhere or not is_one_of_several}
    whole |= title.outright
    if not title.outright and not is_article:
        hinted = title.sure if anywhere <= title.sure.keys() else {}
        whole |= _headed_by(paragraphs) or hinted
    found: list[WhyLinked] = []
    for heading, group in itertools.groupby(paragraphs, key=lambda pair: pair[0].heading):
        section, headed = list(group), sections.get(heading, Naming()).sure
        if is_article:
            found += [whole | headed | own.likely for _, own in section]
        else:
            found += _carried(section, _among(whole, headed) or _only_work(section))
    unnamed = {item: why for item, why in given.items() if not any(item in own for own in found)}
    return [{item: given.get(item, why) for item, why in (own | unnamed).items()} for own in found]


def _carried(section: Sequence[Named], subjects: WhyLinked) -> Iterator[WhyLinked]:
    """An entry or a short line heads what follows it. A plain paragraph may change the subject."""
    last_entry = max((n for n, (p, _) in enumerate(section) if p.is_entry), default=0)
    is_a_table = sum(p.is_bare and bool(own.outright) for p, own in section) >= ROWS
    carried, left = WhyLinked(), 0
    for n, (paragraph, own) in enumerate(section):
        length = len(paragraph.text.split())
        is_new = own.likely or paragraph.is_entry or own.turns or own.possible - carried.keys()
        if is_new or left <= 0:
            yield _among(subjects, own.likely)
            is_heading = paragraph.is_short and not paragraph.is_entry
            heads = is_heading or (paragraph.is_entry and n < last_entry) or own.outright
            is_last_entry = paragraph.is_entry and n == last_entry
            # A long paragraph goes on in the next passage.
            is_cut = any(p.passage != paragraph.passage for p, _ in section[n + 1 : n + 2])
            carried = own.sure
            left = (
                CARRIED if heads and not is_last_entry else int(is_cut and length > 6 * SHORT_LINE)
            )
        else:
            yield subjects if is_a_table and paragraph.is_bare else _among(subjects, carried)
            left -= length


def _among(subjects: WhyLinked, own: WhyLinked) -> WhyLinked:
    """A text that names some of the subjects is about those; one that names others, about all."""
    return own if own.keys() & subjects.keys() else subjects | own


def _headed_by(paragraphs: Sequence[Named]) -> WhyLinked:
    """What the short lines at the top name, unless such lines go on to name other works."""
    top = itertools.takewhile(lambda pair: pair[0].is_short, paragraphs)
    head = next((own.outright for p, own in top if own.outright and not p.heading), {})
    later = (own.likely for p, own in paragraphs if p.is_short or p.is_entry)
    return {} if any(own and not own.keys() & head.keys() for own in later) else head


def _only_work(section: Sequence[Named]) -> WhyLinked:
    """The one work of a short text that is not made of entries, such as a letter."""
    works = {item for _, own in section for item in own.likely}
    others = [
        own
        for p, own in section
        if p.is_entry or ((own.turns or own.possible - works) and not own.likely)
    ]
    naming = [own for _, own in section if own.likely]
    length = sum(len(paragraph.text.split()) for paragraph, _ in section)
    if len(works) != 1 or others or length > CARRIED * len(naming):
        return {}
    return next((own.sure for own in naming if own.sure), {})
