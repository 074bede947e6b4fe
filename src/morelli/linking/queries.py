"""The works that a question or a search names."""

from morelli.linking.cues import CueFinder, CueKind
from morelli.linking.linker import DEPTHS
from morelli.linking.numbers import old_numbers_in
from morelli.linking.prose import keys_in
from morelli.linking.works import WorkIndex, name_key, old_number_key


def named_in(text: str, index: WorkIndex) -> list[str]:
    """The ids of the works that a short text names in a way that fits no other work."""
    cues = CueFinder([text], index, is_article=False).find(text, depth=DEPTHS)
    made = {cue.work for cue in cues if cue.kind == CueKind.MAKER}
    names = [cue for cue in cues if cue.kind <= CueKind.OLD_NUMBER]
    names = [cue for cue in names if cue.holders == 1 or cue.work in made]
    sure = [cue for cue in names if sum(other.start == cue.start for other in names) == 1]
    # A first word has its capital anyway.
    sure = [cue for cue in sure if cue.start or cue.kind == CueKind.NUMBER or keys_in(cue.text)[1:]]
    return list(dict.fromkeys(cue.work.id for cue in sorted(sure, key=lambda cue: cue.start)))


def called(text: str, index: WorkIndex) -> list[str]:
    """The ids of the works of which the whole text is another name, in any case."""
    words = keys_in(text)
    numbers = [old_number_key(old.text) for old in old_numbers_in(text) if not words[2:]]
    return sorted(
        {
            name.item
            for name, _ in index.names([name_key(words), *numbers])
            if name.key in numbers or keys_in(name.name) == words
        }
    )
