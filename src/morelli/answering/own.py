"""Steps that need no source: what the model sees, what the record says, and similar items."""

from collections import Counter

from morelli.answering.brief import Brief
from morelli.answering.results import Citation, Step
from morelli.answering.verify import seen_step
from morelli.answering.write import say
from morelli.collection import column_key
from morelli.ingest import split_sentences
from morelli.models import Model, user

LOOK_TOKENS = 40


def visual_step(model: Model, brief: Brief, goal: str) -> Step | None:
    """The model gets the image and no record, so that it has no names to embroider."""
    image = brief.first("image")
    if not image:
        return None
    request = goal if goal.endswith("?") else f"{goal.rstrip('.')}."
    prompt = [user(brief.subject.picture, f"{request} Answer in one short sentence.")]
    seen = split_sentences(say(model, prompt, LOOK_TOKENS, brief.on_text))
    return seen_step(seen[0], image, brief.subject.record, goal) if seen else None


def record_step(brief: Brief, goal: str, lines: list[str]) -> Step | None:
    """The given lines of the record, or else those that identify the work, word for word."""
    record = brief.first("metadata")
    if not record:
        return None
    fields = {column_key(f) for group in brief.domain.ask.record for f in group.fields}
    everything = record.text.splitlines()
    main = [line for line in everything if column_key(line.partition(": ")[0]) in fields]
    lines = lines or main or everything[:4]
    pairs = (line.partition(": ") for line in lines)
    said = [f"the {name.lower()} as “{value}”" for name, _, value in pairs]
    listed = f"{', '.join(said[:-1])} and {said[-1]}" if len(said) > 1 else said[0]
    citations = tuple(Citation(record.id, line) for line in lines)
    return Step(f"The record gives {listed}.", "verified", "record", citations, goal)


def example_step(brief: Brief, goal: str) -> Step | None:
    examples = [piece for piece in brief.evidence if piece.kind == "example"]
    if not examples:
        return None
    labels = Counter(piece.text.removeprefix(f"{piece.context} is labelled ") for piece in examples)
    shares = " and ".join(f"{n} {'is' if n == 1 else 'are'} {c}" for c, n in labels.most_common())
    text = f"Of the {len(examples)} labelled images most like it, {shares}."
    citations = tuple(Citation(piece.id, piece.text) for piece in examples)
    return Step(text, "verified", "examples", citations, goal)
