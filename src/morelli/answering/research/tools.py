"""What a model can look up in a collection. Nothing here writes, or reads what is private.

Each tool's docstring is what the model is told of it, in the loop and over MCP alike.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from PIL import ImageOps

from morelli.answering.evidence import (
    Evidence,
    SourcePosition,
    example_evidence,
    from_passage,
    own_evidence,
)
from morelli.answering.querying import CollectionAnswer, CollectionQuery
from morelli.answering.querying.execution import run_query
from morelli.answering.research.dossier import Exhibit
from morelli.answering.research.queries import result_told, works_listed
from morelli.answering.subject import Subject, find_subject, no_subject
from morelli.collection import Collection, Passage
from morelli.collection.query import Condition
from morelli.errors import InputError
from morelli.images import Picture
from morelli.images.regions import Region
from morelli.knowledge.graph.neighbourhoods import find_entities, neighbourhood
from morelli.knowledge.passage_search import candidates
from morelli.knowledge.search import search
from morelli.limits import QUESTION_LENGTH
from morelli.models import Model
from morelli.text.keywords import stems

# How much one call gives. These set a call's cost, and the model can always call again.
PART_WORDS = 1000
HITS, HITS_IN_A_FILE, HITS_ON_WORKS = 5, 3, 3
AROUND = 2  # passages on each side
LISTED = 30  # files
NEIGHBOURS = 12
CROP_SIDE = 512  # px, to which a smaller region is enlarged


@dataclass(frozen=True)
class ToolResult:
    """What one call found, the most useful first."""

    exhibits: Sequence[Exhibit] = ()
    remark: str = ""  # a guide to further calls, which cannot be cited
    answer: CollectionAnswer | None = None  # of a query


@dataclass(frozen=True)
class _Outline:
    places: dict[int, int]  # of a file's passages in it, by their ids
    has_works: bool  # it speaks of some work of the collection


@dataclass(frozen=True)
class Tools:
    """A bad argument raises `InputError` or `UsageError`, worded for the model to mend it."""

    collection: Collection
    subjects: Sequence[Subject] = ()  # the works that are asked about
    model: Model | str | None = None  # which looks, for a query on what pictures show
    image_size: int | None = None
    only_queries: bool = False
    among: Sequence[Condition] = ()  # filters, which every query must meet too

    def search(self, text: str, work: str = "") -> ToolResult:
        """Find passages of the files and records, by words and meaning. Use the words that a file
        would. With `work` (an id), give what the files linked to that work say of it: all of it
        if that is short, and otherwise what bears most on `text`."""
        QUESTION_LENGTH.check(len(text), "The text")
        if work:
            return self._linked(self._subject(work, pictured=False), text)
        if not text.strip():
            raise InputError("Give a `text` to search for.")
        own = {subject.item.id for subject in self.subjects}
        found = candidates(self.collection, text, HITS, without=own)
        # An encyclopedia has some passage near to anything, and would crowd out the museum's files.
        worded = [hit.passage for hit in found if hit.words and not hit.passage.item]
        lanes = (
            _varied((passage for passage in worded if own & set(passage.works)), HITS_ON_WORKS),
            _varied((hit.passage for hit in found), HITS),
            _varied((p for p in worded if self._outline(p.source).has_works), HITS_ON_WORKS),
        )
        exhibits = [self._passage(p) for p in dict.fromkeys(p for lane in lanes for p in lane)]
        named = [name for name in self.collection.lookup.exact(text) if name not in own]
        return ToolResult(exhibits, self._listed("Works whose records match", named, HITS))

    def read(self, file: str, part: int = 1, around: str = "") -> ToolResult:
        """Read a file by its name. A long one comes in parts. With `around` (some words of it),
        give only the passages before and after those words."""
        passages = self.collection.passages.of_document(file)
        if not passages:
            near = get_close_matches(file, [d.source for d in self.collection.documents], 3)
            advice = f" The nearest names are {', '.join(near)}." if near else ""
            raise InputError(f"There is no file {file!r}.{advice}")
        if wanted := stems(around):
            at = max(range(len(passages)), key=lambda n: len(wanted & stems(passages[n].text)))
            near_by = passages[max(0, at - AROUND) : at + AROUND + 1]
            return ToolResult([self._passage(passage) for passage in near_by])
        parts = _in_parts(passages)
        if not 1 <= part <= len(parts):
            raise InputError(f"{file} has parts 1 to {len(parts)}.")
        remark = f"That is part {part} of {len(parts)}." if len(parts) > 1 else ""
        return ToolResult([self._passage(passage) for passage in parts[part - 1]], remark)

    def record(self, work: str) -> ToolResult:
        """A work's record and description, its other names, and the files linked to it."""
        subject = self._subject(work, pictured=False)
        item, remarks = subject.item, []
        exhibits = [e for e in self._own(subject) if e.piece.kind != "image"]
        if not subject.stored:
            return ToolResult(exhibits, f"{item.id} is not in the collection.")
        if len(item.views) != 1:
            remarks.append(f"Its views: {', '.join(v.name for v in item.views) or 'none'}.")
        if names := self.collection.links.names_of(item.id):
            remarks.append(f"The files seem also to call it: {'; '.join(names)}.")
        links = sorted(self.collection.links.of_item(item.id), key=lambda link: link.document.date)
        remarks.append(f"Files linked to {item.id}:{'' if links else ' none.'}")
        if len(links) > LISTED:
            remarks.append(f"({len(links) - LISTED} older ones are not listed.)")
        for document in (link.document for link in links[-LISTED:]):
            is_titled = stems(document.title) - stems(Path(document.source).stem.replace("_", " "))
            dated = f" ({document.date})" if document.date else ""
            remarks.append(
                f"- {document.source}{dated}{f': {document.title}' if is_titled else ''}"
            )
        return ToolResult(exhibits, "\n".join(remarks))

    def graph(self, name: str) -> ToolResult:
        """A person, place or idea in the knowledge graph: what it is related to, and the passages
        that say most of it."""
        entities = find_entities(self.collection, name, HITS) if name.strip() else []
        if not entities:
            return ToolResult(remark=f"The graph has no {name!r}. Search for it.")
        entity = next((e for e in entities if e.name.casefold() == name.casefold()), entities[0])
        near = neighbourhood(self.collection, entity.key, NEIGHBOURS)
        related = "; ".join(f"{link.other.name} ({link.kind})" for link in near.links)
        remark = f"{entity.name} ({entity.type}) is related to: {related or 'nothing'}."
        if others := [other.name for other in entities if other is not entity]:
            remark += f" Like names: {'; '.join(others)}."
        own = {subject.item.id for subject in self.subjects}
        passages = [passage for passage in near.passages if passage.item not in own]
        return ToolResult([self._passage(p) for p in passages[:HITS_IN_A_FILE]], remark)

    def query(self, query: CollectionQuery, show: Sequence[str] = ()) -> ToolResult:
        """Count, list, sort or group the works. All of `where` must hold. A condition has a
        `field` and a `test`, and any one of its `values` meets it; `negated` turns it round.
        Tests: {tests}. For is, between, above and below, `other` names a field to compare with: of
        the same work (date above other died), or with conditions in `of`, of the works that meet
        those (date below other born, of maker is Monet; date between other life). Qualified
        attributions ("workshop of") and dates that only overlap a range are left out and named,
        unless the condition is `loose`; `attribution` any takes those attributions everywhere.
        Results: list (sorted `by`); count; first, last, average and sum (of `by`); group (a count
        for each value of `by`, largest first: it shows a field's values); distinct (how many
        values); share (the percentage of `where` that meets the one condition in `parts`);
        difference (the count of the first of two `parts`, less that of the second). A list or count
        with `parts` takes the works that meet any, and counts each. `at_least` and `at_most` keep
        groups of that size (2 for repeats), and the number is then that of the groups.
        `descending` reverses the order. `show` lists these fields for some hundreds of the works,
        such as every title."""
        query = replace(query, where=(*query.where, *self.among))
        answer = run_query(self.collection, query, model=self.model, image_size=self.image_size)
        text = result_told(self.collection, answer, show)
        piece = Evidence("query", "a query of the collection", text)
        return ToolResult([Exhibit(piece, is_seen=query.looks_at_pictures)], answer=answer)

    def look(self, work: str, region: str = "", view: str = "") -> ToolResult:
        """See a work's picture, or another `view` of it. A `region` enlarges a part: X,Y,W,H from
        the top left, in fractions of the sides."""
        subject = self._subject(work)
        if subject.picture is None:
            raise InputError(f"Work {work} has no picture.")
        (whole,) = [exhibit for exhibit in self._own(subject) if exhibit.picture]
        image, parts = subject.picture.image, []
        if view:
            image = self.collection.image(subject.item, view)
            parts.append(f"view {view}")
        if region:
            side = min(max(image.size), CROP_SIDE)
            image = Region.parse(region).cut(image)
            if max(image.size) < side:
                image = ImageOps.contain(image, (side, side))
            parts.append(f"region {Region.parse(region)}")
        # With no title, from which a model that writes alt text would name what it cannot see.
        asked = [f"region {subject.region}"] if subject.region and not view else []
        text = ", ".join([f"The image of {work}", *asked, *parts])
        piece = replace(whole.piece, text=text, source=", ".join([whole.piece.source, *parts]))
        return ToolResult(
            [replace(whole, piece=piece, picture=Picture(image, subject.picture.size))]
        )

    def pictures(self, text: str) -> ToolResult:
        """The works whose pictures most resemble a description. Look before you trust it."""
        hits = search(self.collection, text, images=True, k=NEIGHBOURS)
        ids = [hit.item for hit in hits if hit.item]
        return ToolResult(remark=self._listed("The most alike first", ids, NEIGHBOURS))

    def similar(self, work: str) -> ToolResult:
        """The labelled works that look most like this one, with their labels."""
        examples = example_evidence(self.collection, self._subject(work))
        return ToolResult([Exhibit(piece) for piece in examples])

    def is_useful(self, tool: str) -> bool:
        """Whether it has anything to find here."""
        if self.only_queries:
            return tool == "query"
        items = self.collection.items
        match tool:
            case "read" | "graph":
                return len(self.collection.documents) > 0
            case "record" | "query":
                return len(items) > 0
            case "look":
                return items.has_images() or any(subject.picture for subject in self.subjects)
            case "pictures":
                return items.has_images()
            case "similar":
                return items.has_images() and bool(items.classes())
        return True

    def has_work(self, work: str) -> bool:
        return work in self.collection.items or any(s.item.id == work for s in self.subjects)

    def _linked(self, subject: Subject, text: str) -> ToolResult:
        links = self.collection.links.of_item(subject.item.id) if subject.stored else []
        ids = {passage for link in links for passage in link.passages}
        if not ids:
            found = self.search(f"{subject.heading} {text}")
            return replace(found, remark="No file is linked to that work, so all were searched.")
        ranked = candidates(self.collection, text or subject.name, len(ids), among=ids)
        shown = _in_parts([hit.passage for hit in ranked])[:1]
        exhibits = [self._passage(passage) for part in shown for passage in part]
        rest = len(ids) - len(exhibits)
        remark = f"{rest} more linked passages bear less on these words." if rest else ""
        return ToolResult(exhibits, remark)

    def _subject(self, work: str, *, pictured: bool = True) -> Subject:
        """Only by id, since `find_subject` would also open any image file that a model names."""
        for subject in self.subjects:
            if subject.item.id == work:
                return subject
        if work not in self.collection.items:
            raise InputError(f"No work has the id {work!r}. A search or a query gives ids.")
        if not pictured:
            return replace(find_subject(self.collection, self.collection.items[work]), stored=True)
        return find_subject(self.collection, work, image_size=self.image_size)

    def _own(self, subject: Subject) -> list[Exhibit]:
        is_asked_about, name = any(subject is s for s in self.subjects), subject.item.id
        exhibits = []
        for piece in own_evidence(subject):
            if not is_asked_about:
                source = f"{piece.source}, item {name}"
                piece = replace(piece, source=source, about="another", context=subject.heading)
            picture = subject.picture if piece.kind == "image" else None
            exhibits.append(Exhibit(piece, (name,), picture, is_seen=picture is not None))
        return exhibits

    def _passage(self, passage: Passage) -> Exhibit:
        works = (passage.item,) if passage.item else passage.works
        spoken_of = [subject for subject in self.subjects if subject.item.id in works]
        piece = from_passage(passage, spoken_of[0] if spoken_of else no_subject(self.collection))
        if not passage.item:
            place = self._outline(passage.source).places.get(passage.id, 0)
            piece = replace(piece, position=SourcePosition(place))
        return Exhibit(piece, works)

    def _outline(self, file: str) -> _Outline:
        def read() -> _Outline:
            passages = self.collection.passages.of_document(file)
            places = {passage.id: place for place, passage in enumerate(passages)}
            return _Outline(places, has_works=any(passage.works for passage in passages))

        return self.collection.derived((_Outline, file), read)

    def _listed(self, lead: str, ids: Sequence[str], most: int) -> str:
        return "\n".join(works_listed(self.collection, lead, ids, most))


def _varied(passages: Iterable[Passage], most: int) -> list[Passage]:
    """The first, with only a few from any one file."""
    kept, counts = list[Passage](), Counter[str]()
    for passage in passages:
        counts[passage.item or passage.source] += 1
        if counts[passage.item or passage.source] <= HITS_IN_A_FILE:
            kept.append(passage)
        if len(kept) == most:
            break
    return kept


def _in_parts(passages: Iterable[Passage]) -> list[list[Passage]]:
    parts: list[list[Passage]] = []
    room = 0
    for passage in passages:
        words = len(passage.text.split())
        if not parts or words > room:
            parts.append([])
            room = PART_WORDS
        parts[-1].append(passage)
        room -= words
    return parts
