"""The store: one SQLite file in a folder, beside disposable caches."""

from morelli.collection.collection import Collection as Collection
from morelli.collection.records import OWN_ID as OWN_ID
from morelli.collection.records import TITLE_FIELDS as TITLE_FIELDS
from morelli.collection.records import Document as Document
from morelli.collection.records import DocumentLink as DocumentLink
from morelli.collection.records import Entity as Entity
from morelli.collection.records import Info as Info
from morelli.collection.records import Item as Item
from morelli.collection.records import Mention as Mention
from morelli.collection.records import Page as Page
from morelli.collection.records import Passage as Passage
from morelli.collection.records import Relation as Relation
from morelli.collection.records import View as View
from morelli.collection.records import column_key as column_key
from morelli.collection.records import fields_in as fields_in
from morelli.collection.records import title_in as title_in
from morelli.collection.text_records import ItemText as ItemText
from morelli.collection.text_records import TextConflict as TextConflict
