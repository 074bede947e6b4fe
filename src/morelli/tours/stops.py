"""The stops of a tour: the user's own works, the first hits of a search, or a strong model's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from morelli.answering.checking.picture import PictureCheck, check_calls
from morelli.answering.options import IN_ROUNDS, AskOptions
from morelli.answering.research.answers import LEFT_OUT
from morelli.answering.research.brief import Brief
from morelli.answering.research.rounds import Rounds
from morelli.answering.retrieval.sentences import as_sentences
from morelli.answering.subject import Subject, find_subject, no_subject
from morelli.answering.task import AnswerTask
from morelli.collection import Collection
from morelli.collection.query import Condition
from morelli.collection.query.filters import SearchConditions, read_filters
from morelli.collection.query.table import QueryTable
from morelli.comparisons.facts import openings
from morelli.comparisons.works import JointPool, NamedWork, WorkPoint, points_of, recorded
from morelli.errors import Advice, CallError, UsageError
from morelli.fields import periods_in
from morelli.knowledge.hits import Hit
from morelli.knowledge.search import nearest_pictures, search
from morelli.knowledge.vectors import sentence_vectors
from morelli.models import Model
from morelli.options.answers import ROUND_WORDS
from morelli.text.keywords import stems
from morelli.text.markup import without_italics
from morelli.text.sentences import listed, without_footnotes

HITS_PER_STOP = 10  # most may be passages of documents
LOOKS_PER_STOP = 3
WORDS_PER_STOP = 50
PICTURE_SIZE = 512  # px, by default, since many pictures are looked at
_TASK = (
    "Choose up to {stops} works of the collection for a tour, the most fitting first, by various "
    "makers unless the theme is one. Look for them in the records, the files and the pictures, and "
    "never fill up with a work that hardly fits. For each, write one or two sentences, about that "
    "work alone, that tell a visitor what it has to do with the theme. The theme: {theme}"
)


@dataclass(frozen=True)
class FoundStops:
    """The works of a tour, before they are put in order."""

    pool: JointPool
    reasons: list[WorkPoint]  # each for the first of its `items`
    model: str | None = None
    notes: Sequence[str] = ()


def given_stops(collection: Collection, names: Sequence[str], image_size: int | None) -> FoundStops:
    subjects = (find_subject(collection, name, image_size=image_size) for name in names)
    pool = JointPool(list({subject.item.id: subject for subject in subjects}.values()))
    return FoundStops(pool, list(openings(pool)))


def searched_stops(
    collection: Collection,
    theme: str,
    where: SearchConditions | None,
    *,
    stops: int,
    looker: Model | None,
    image_size: int | None,
) -> FoundStops:
    """With a `looker`, the pictures are searched too, and it looks for the theme in each."""
    text, period = _words_and_period(theme)
    conditions = [*read_filters(QueryTable.of(collection), where), *period]
    looker = looker if text else None
    found = search(collection, text, where=conditions, k=stops * HITS_PER_STOP)
    candidates = list(found)
    if looker:
        pictured = nearest_pictures(collection, text, conditions, k=stops * LOOKS_PER_STOP)
        alike = {hit.item for hit in pictured}
        worded = (hit for hit in found if hit.matched != "meaning" and hit.item in alike)
        candidates = [*worded, *pictured]
    hits, subjects = dict[str, Hit](), []
    for hit in candidates:
        if hit.item is None or hit.item in hits or len(hits) == stops:
            continue
        subject = find_subject(collection, hit.item, image_size=image_size)
        if not looker or _is_shown(looker, subject, hit, text):
            hits[hit.item] = hit
            subjects.append(subject)
    if looker:
        check_calls(looker)
    pool = JointPool(subjects)
    reasons = [_reason(collection, work, hits[work.id], text, pool) for work in pool.works]
    notes = [f"Only works that are dated “{one.values[0]}” were searched." for one in period]
    notes += found.notes
    if loose := [name for name, hit in hits.items() if not (hit.exact or looker)]:
        notes.append(f"Only a mention in the text speaks for {listed(loose)}: read the quotes.")
    notes += [f"Left out, with {out.reason}: {len(out.items):,}." for out in found.left_out]
    if found.total > stops and not looker:
        notes.append(f"These are the first {stops} of {found.total:,} works that match.")
    return FoundStops(pool, reasons, model=looker.name if looker else None, notes=notes)


def _is_shown(looker: Model, subject: Subject, hit: Hit, theme: str) -> bool:
    """Where a work's own texts speak of the theme, only the model's denial keeps it out."""
    if subject.picture is None:
        return False
    verdict = PictureCheck(looker, subject.picture).shows(theme)
    return verdict is True if hit.matched == "image" else verdict is not False


def _words_and_period(theme: str) -> tuple[str, list[Condition]]:
    """As words to search for, "before 1700" would find works of any date."""
    periods = periods_in(theme)
    if len(periods) > 1:
        raise UsageError("The theme names several periods.", Advice("Give them with {}.", "where"))
    for period in periods:
        rest = " ".join(f"{theme[: period.start]} {theme[period.end :]}".split())
        dated = Condition("date", "is", (theme[period.start : period.end],))
        return rest if stems(rest) else "", [dated]
    return theme, []


def _reason(
    collection: Collection, work: NamedWork, hit: Hit, text: str, pool: JointPool
) -> WorkPoint:
    """What the search matched: fields, or the sentence of the description that is nearest."""
    if hit.described or hit.matched == "image":
        return _seen(collection, work, text, pool)
    described = (p for p in pool.of(work) if p.kind == "description" and hit.text in p.text)
    sentences = [] if hit.exact else as_sentences(described)
    if not sentences:
        fields = (
            f for f in work.record.fields if f.value in hit.matched or stems(f.value) & stems(text)
        )
        said = f"The search matches its record ({hit.matched})."
        return recorded(said, "field", [work], pool.cite_fields(work, fields))
    wanted, *vectors = sentence_vectors(collection, [text, *(s.sentence for s in sentences)])
    ranks = [
        (len(stems(s.sentence) & stems(text)), v @ wanted)
        for s, v in zip(sentences, vectors, strict=True)
    ]
    quote = sentences[ranks.index(max(ranks))].text
    said = f"Its description says: “{without_footnotes(quote)}”"
    return recorded(said, "description", [work], [pool.cite(work, "description", quote)])


def _seen(collection: Collection, work: NamedWork, thing: str, pool: JointPool) -> WorkPoint:
    said = f"A model sees {thing} in the picture."
    if alt := collection.texts.get(work.id, "alt"):
        kind = "alt text" if alt.shown_status == "approved" else "draft alt text"
        said = f"Its {kind} says: “{without_italics(alt.text)}”"
    return WorkPoint(
        said,
        support="unchecked",
        basis="image",
        citations=(pool.cite(work, "image"),),
        goal="picture",
        items=(work.id,),
    )


def research_stops(
    collection: Collection, theme: str, model: Model, *, stops: int, image_size: int | None
) -> FoundStops:
    """The works for which a reason has passed its check."""
    brief = Brief(
        _TASK.format(stops=stops, theme=theme),
        words=WORDS_PER_STOP * stops,
        grounds=("source", "seen", "inferred"),
        names_works=True,
    )
    options = AskOptions(
        IN_ROUNDS,
        {"writer": model},
        evidence_words=ROUND_WORDS,
        image_size=image_size or PICTURE_SIZE,
    )
    task = AnswerTask(collection, options, no_subject(collection))
    research = Rounds(task, brief).run()
    if task.writer.faults and not research.sentences:  # which must not pass for an empty tour
        raise CallError(f"{model.name} gave no reply that could be read.")
    sound = [s for s in research.sentences if s.works and not s.problems]
    named = dict.fromkeys(s.works[0] for s in sound if s.works[0] in collection.items)
    ids = list(named)[:stops]
    pool = JointPool([find_subject(collection, item_id) for item_id in ids])
    kept, notes = tuple(s for s in sound if s.works[0] in ids), list(research.notes)
    if not sound and any(s.problems for s in research.sentences):
        raise CallError(f"None of {model.name}'s reasons for a stop passed its check.")
    if failed := len(research.sentences) - len(sound):
        notes.append(LEFT_OUT.format(failed))
    reasons = points_of(replace(research, sentences=kept), pool)
    return FoundStops(pool, reasons, model=model.name, notes=notes)
