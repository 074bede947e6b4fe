"""The radio paper's prompts, in the message order of its Appendix C."""

from collections.abc import Sequence

from morelli.classify.prompting.strategy import LAYOUTS, Strategy
from morelli.classify.task import ClassificationTask
from morelli.domains import Domain, fill
from morelli.images import Picture
from morelli.models import Message, assistant, system, user


def build_prompt(
    task: ClassificationTask,
    strategy: Strategy,
    examples: Sequence[tuple[Picture, str]],
    query: Picture,
    diagram: Picture | None = None,
    *,
    must_name_classes: bool = False,
) -> list[Message]:
    """Any diagram, the system message, a user and an assistant turn for each example, the query."""
    domain, wording = task.domain, strategy.wording(task.domain)
    first = strategy.first_class % len(task.classes)
    values = blanks(domain, task.classes[first:] + task.classes[:first])
    rules, question = fill(wording.system, **values), fill(wording.question, **values)
    last = question
    if strategy.reasons(domain):
        last = f"{question} {fill(wording.reasoning or domain.prompts.reasoning, **values)}"
    is_listed = any(b in wording.system + wording.question for b in ("{classes}", "{descriptions}"))
    is_shown = {label for _, label in examples} >= set(task.classes)
    if must_name_classes and not (is_listed or is_shown or diagram):
        rules = f"{rules} Choose from {values['classes']}."

    # Services take no image in a system message, and the diagram has to come before the rules.
    if diagram:
        return [user(diagram, f"{rules}\n", *shown(query, last, strategy.layout))]
    if examples and wording.introduction:
        rules = f"{rules}\n{fill(wording.introduction, **values)}"
    messages = [system(rules)]
    for picture, label in examples:
        messages += [user(*shown(picture, question, strategy.layout)), assistant(label)]
    return [*messages, user(*shown(query, last, strategy.layout))]


def blanks(domain: Domain, classes: Sequence[str]) -> dict[str, str]:
    """What a wording's `{names}` are filled with."""
    return {
        "subject": domain.subject,
        "classes": f"{', '.join(classes[:-1])} or {classes[-1]}",
        "descriptions": "\n".join(f"{c}: {text}." for c in classes if (text := domain.describe(c))),
    }


def shown(picture: Picture, text: str, layout: str) -> tuple[Picture | str, ...]:
    return (picture, text) if layout == LAYOUTS[0] else (text, picture)
