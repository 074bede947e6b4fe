"""An explanation composed of quotes: the record, the description, then background by the graph."""

import re
from dataclasses import replace

import numpy as np

from morelli.answering.brief import Brief
from morelli.answering.compose import attributed, quoting_step, unmet_step, voiced
from morelli.answering.evidence import Evidence, from_passage
from morelli.answering.guided import explaining_plan
from morelli.answering.own import record_step, visual_step
from morelli.answering.results import Step, Written
from morelli.answering.selection import Quote, cost_of, length
from morelli.answering.sentences import linked_entities
from morelli.answering.statements import as_sentences, is_statement
from morelli.answering.subject import Subject
from morelli.answering.write import SILENT
from morelli.domains import Domain
from morelli.ingest import without_footnotes
from morelli.knowledge.index import Index
from morelli.knowledge.vectors import sentence_vectors
from morelli.models import Model

CANDIDATES = 80
FEWEST_SEEN = 4  # words, below which what the model sees is left out of the text
BACKGROUND_SHARE = 0.3  # of the words, where there is any background to give


def background(index: Index, subject: Subject) -> list[Evidence]:
    """Documents linked to the work, then what defines or names the entities that it is linked to.

    An open question has no words to search by, so the graph leads.
    """
    links, domain = index.links, index.collection.domain
    keys = linked_entities(index, subject)
    described = list(index.names.find(subject.item.description or ""))
    rows = {row for key in keys for row in index.mentions.get(key, ())}
    rows |= {index.rows[index.entities[key].passage] for key in described}
    rows |= {row for row, passage in enumerate(index.passages) if passage.source in links}
    pieces = (from_passage(index.passages[row], subject, links) for row in sorted(rows))
    sentences = as_sentences(p for p in pieces if p.kind == "passage" and p.about != "another")

    def closeness(piece: Evidence) -> float:
        if piece.about == "this":
            return 3
        found = index.names.find(piece.text)
        defined = [key for key in (*keys, *described) if index.defines(key, piece.text)]
        if defined:
            return 2 if defined[0] in keys else 0.5
        # The earlier a sentence names an entity, the likelier it is about it.
        return max((1 / (1 + found[key] / 10) for key in keys if key in found), default=0)

    near = [(closeness(piece), piece) for piece in sentences if _stands_alone(piece, domain)]
    near = sorted((pair for pair in near if pair[0]), key=lambda pair: -pair[0])[:CANDIDATES]
    if not near:
        return []
    work = index.encode([f"{subject.identity}. {subject.item.description or subject.record}"])[0]
    cosine = sentence_vectors(index.collection, [without_footnotes(p.text) for _, p in near]) @ work
    total = np.array([graph for graph, _ in near]) + 2 * cosine
    return [
        replace(
            near[n][1],
            scores={
                "graph": round(near[n][0], 3),
                "cosine": round(float(cosine[n]), 3),
                "total": round(float(total[n]), 3),
            },
        )
        for n in np.argsort(-total, kind="stable")
    ]


def compose_explanation(model: Model, brief: Brief) -> Written:
    identify, content, form, context = explaining_plan(brief.domain, brief.subject)
    steps = [_as_label(record_step(brief, identify.goal, []), brief.subject)]
    if content.evidence == "visual":
        steps += [visual_step(model, brief, aspect.goal) for aspect in (content, form)]
    said, room = [], brief.words
    for step in filter(None, steps):
        scant = step.basis == "image" and length(step.text) < FEWEST_SEEN
        if step.support != "unsupported" and not scant and length(text := voiced(step)) <= room:
            said.append(text)
            room -= length(text)

    sentences = as_sentences(
        e for e in brief.evidence if e.kind in ("description", "passage", "entity")
    )
    own = [piece for piece in sentences if piece.kind == "description" and piece.about == "this"]
    others = [
        piece
        for piece in sentences
        if piece not in own and piece.about != "another" and _stands_alone(piece, brief.domain)
    ]
    quotes: list[Quote] = []
    kept_back = int(BACKGROUND_SHARE * brief.words) if others else 0
    for piece in own:  # in order and without gaps, as its author meant it to be read
        if (cost := cost_of(piece, piece.text, quotes)) > room - (kept_back if quotes else 0):
            break
        quotes.append(Quote(piece, piece.text, 0))
        room -= cost
    for piece in others[: 1 + brief.words // 50]:
        if (cost := cost_of(piece, piece.text, quotes)) <= room:
            quotes.append(Quote(piece, piece.text, 1))
            room -= cost
    steps += [quoting_step(quote, (content, context)[quote.need].goal) for quote in quotes]
    if not any(quote.need for quote in quotes):
        steps.append(unmet_step(context.goal))
    answer = " ".join([*said, *attributed(quotes)])
    return Written(answer or SILENT, tuple(filter(None, steps)), abstained=not answer)


def _as_label(step: Step | None, subject: Subject) -> Step | None:
    """A titled work is identified as on a wall: by its record's values, with no field names."""
    values = [(c.quote or "").partition(": ")[2] for c in step.citations] if step else []
    if not step or subject.item.title not in values:
        return step
    return replace(step, text=" ".join(value.rstrip(".") + "." for value in values))


def _stands_alone(piece: Evidence, domain: Domain) -> bool:
    """With no question to go by, a reader cannot tell what an opening "its" points at."""
    points = piece.about != "this" and re.match(r"(Its?|They|Their|Th[ei]se?)\b", piece.text)
    return is_statement(piece, domain) and not points
