"""The radio paper's few-shot prompt, in the message order of its Appendix C."""

from collections.abc import Sequence

from morelli.domains import Domain, Wording, fill
from morelli.images import Picture
from morelli.models import Message, assistant, system, user


def few_shot(
    domain: Domain,
    wording: Wording,
    classes: Sequence[str],
    examples: Sequence[tuple[Picture, str]],
    query: Picture,
) -> list[Message]:
    """The system message, a user and an assistant turn for each example, then the query."""
    values = {
        "subject": domain.subject,
        "classes": f"{', '.join(classes[:-1])} or {classes[-1]}",
        "descriptions": "\n".join(f"{c}: {text}." for c in classes if (text := domain.describe(c))),
    }
    question = fill(wording.question, **values)
    messages = [system(fill(wording.system, **values))]
    for picture, label in examples:
        messages += [user(picture, question), assistant(label)]
    return [*messages, user(query, question)]
