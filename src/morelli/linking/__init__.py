"""Which works each paragraph of a document speaks of, and the other names that it gives them."""

from morelli.linking.linker import Linker
from morelli.linking.prose import Paragraph, Prose
from morelli.linking.queries import called, named_in
from morelli.linking.works import CitedWork, OtherName, most_holders

RULES = 11  # raise it when the same text gives other links or dates, which are then derived again

__all__ = [
    "RULES",
    "CitedWork",
    "Linker",
    "OtherName",
    "Paragraph",
    "Prose",
    "called",
    "most_holders",
    "named_in",
]
