"""A text of a genre by a strong model: its brief, and what of its research may be published."""

from dataclasses import replace
from functools import partial

from morelli.answering.grammar import points_back
from morelli.answering.research.answers import LEFT_OUT, as_answer, brief_of
from morelli.answering.research.rounds import Research, Rounds
from morelli.answering.results import NO_TEXT, Answer
from morelli.answering.task import AnswerTask
from morelli.domains import Genre
from morelli.labels.conventions import breach, rules_of, shortness


def researched_text(task: AnswerTask, genre: Genre) -> Answer:
    usual = brief_of(task)
    # What is published rests on the collection, and does not speak of the search.
    allowed = ("source", "seen", "inferred")
    brief = replace(
        usual,
        task=f"{genre.title} for this work. {rules_of(genre)}",
        words=genre.most_words,
        grounds=tuple(name for name in usual.grounds if name in allowed),
        breach=partial(breach, genre=genre),
    )
    research = Rounds(task, brief).run()
    answer = _published(as_answer(task, research), research, genre)
    task.tell("step", *answer.steps)
    return replace(answer, notes=(*task.notes, *answer.notes))


def _published(answer: Answer, research: Research, genre: Genre) -> Answer:
    """No word of a failed sentence stays, even in the notes, which a label's file prints."""
    passed, follows_a_gap = [], False
    for step in answer.steps:
        leans = step.basis == "inference" or points_back(step.text)
        is_left_out = step.support == "unsupported" or (follows_a_gap and leans)
        passed += [] if is_left_out else [step]
        follows_a_gap = is_left_out
    steps = tuple(replace(step, goal="text") for step in passed[: genre.most_sentences])
    text, notes = " ".join(step.text for step in steps), list(research.notes)
    if research.withdrawn:
        notes.append(f"The model mended or withdrew {len(research.withdrawn)} of its sentences.")
    if answer.unsupported:
        notes.append(LEFT_OUT.format(len(answer.steps) - len(passed)))
    if not steps and not notes:
        notes.append(NO_TEXT)
    elif steps and (words := len(text.split())) < genre.fewest_words:
        notes.append(shortness(words, genre))
    return replace(
        answer, answer=text, abstained=not steps, steps=steps, unsupported=(), notes=tuple(notes)
    )
