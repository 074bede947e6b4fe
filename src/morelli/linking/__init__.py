"""Which works each paragraph of a document speaks of, and the other names that it gives them."""

from morelli.linking.linker import Linking, ParagraphLink, link
from morelli.linking.prose import Paragraph, Prose
from morelli.linking.works import MOST_HOLDERS, Catalogue, OtherName, Work

RULES = 1  # raise it when the same text gives other links or dates, which are then derived again

__all__ = [
    "MOST_HOLDERS",
    "RULES",
    "Catalogue",
    "Linking",
    "OtherName",
    "Paragraph",
    "ParagraphLink",
    "Prose",
    "Work",
    "link",
]
