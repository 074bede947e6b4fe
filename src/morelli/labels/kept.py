"""Between the answers of `explain` and the texts that a collection keeps."""

from dataclasses import replace

from morelli.answering.record import Record
from morelli.answering.results import Answer, Step
from morelli.collection import Collection, Item, ItemText
from morelli.errors import CollectionError
from morelli.labels.tombstone import tombstone_of
from morelli.text.sentences import split_sentences


def as_answer(collection: Collection, text: ItemText) -> Answer:
    """A stored text as `explain` gives it, under the record as it now is."""
    item, domain = replace(collection.items[text.item], private={}), collection.domain
    answer = Answer.from_dict(text.written)
    notes = [*answer.notes, *text.reasons]
    if text.approved:
        notes.insert(0, f"Approved by {text.approver} on {text.approved[:10]}.")
    return replace(
        answer,
        subject=item.title or item.id,
        question=domain.styles[text.style].title if text.style in domain.styles else text.style,
        steps=_with_new_sentences(answer),
        notes=tuple(dict.fromkeys(notes)),
        item=item.id,
        style=text.style,
        tombstone=tombstone_of(Record(item, domain)),
        status=text.status,
        author=text.author,
        version=text.version,
    )


def keep_draft(collection: Collection, item: Item, answer: Answer) -> Answer:
    """Store a model's styled answer on the `item` that it saw, and give it with its version."""
    assert answer.style and answer.author
    written = answer.to_dict()
    doubts = answer.notes if collection.domain.styles[answer.style].is_only_seen else ()
    try:
        kept = collection.texts.draft(
            item, answer.style, written, model=answer.author, doubts=doubts
        )
    except CollectionError as error:  # as where the collection is read-only
        return replace(answer, notes=(*answer.notes, f"The draft is not stored. {error}"))
    return replace(answer, status=kept.status, version=kept.version) if kept else answer


def _with_new_sentences(answer: Answer) -> tuple[Step, ...]:
    """In the order of the text, with a step for each sentence that a person has written."""
    steps, rest = list[Step](), answer.answer

    def add_own(words: str) -> None:
        sentences = (one for line in words.splitlines() for one in split_sentences(line))
        steps.extend(Step(one, "unchecked", "author") for one in sentences if one.strip())

    for step in sorted(answer.steps, key=lambda step: answer.answer.find(step.text)):
        if step.text in rest:
            before, _, rest = rest.partition(step.text)
            add_own(before)
            steps.append(step)
    add_own(rest)
    return tuple(steps)
