"""The ArtCoT-QA builder: one multi-step question for each work that is described richly enough."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from morelli.answering.subject import Subject, find_subject
from morelli.batch import Failure, Worker, track
from morelli.batch.journal import Journal, Piece
from morelli.collection import Collection, Item
from morelli.collection.companions import companion_of, note_companion
from morelli.domains import Domain
from morelli.errors import CallError, InputError
from morelli.evaluating.datasets import sentence_aspects
from morelli.evaluating.findings import sample
from morelli.evaluating.sheet import TAGS, labelled, verdicts, write_questions, write_sheet
from morelli.files import check_suffix
from morelli.hashing import digest
from morelli.knowledge.records import readable
from morelli.models import Decoding, Message, Model, as_model, system, user
from morelli.models.schemas import array, choice, record, text
from morelli.models.settings import settings
from morelli.text.keywords import stems
from morelli.text.sentences import split_sentences

FEWEST_FIELDS, FEWEST_WORDS = 4, 80
OPENINGS = (
    "What visual elements",
    "In what way",
    "What evidence",
    "How does",
    "Why might",
    "Which details",
    "To what extent",
)
FAULTS = ("none", "unsupported", "wrong-grounding", "single-step", "inconsistent")
Aspects = dict[str, list[str]]


@dataclass(frozen=True)
class BuildReport:
    """What became of each work."""

    works: int
    filtered: dict[str, int]  # by the first filter that a work failed
    asked: int
    discarded: dict[str, int]  # by reason
    questions: int
    flagged: int  # of those, by the second model
    file: str
    sheet: str


def build_questions(
    collection: Collection,
    file: str | Path,
    *,
    model: Model | str | None = None,
    judge_model: Model | str | None = None,
    limit: int | None = None,
    aspects: str | Path | None = None,
) -> BuildReport:
    """Write the questions, marked as model-labelled, and beside them a sheet for an expert.

    `aspects` is a folder with SemArt's content, form and context sentences. For any other work,
    the domain's cues tell those apart. Run again, it does only what is left.
    """
    file = Path(file)
    check_suffix(file, (".json",))
    sheet = file.with_suffix(".review.xlsx")
    collection.protect(file)
    if sheet.exists() and any(row.get("verdict") for row in verdicts(sheet)):
        raise InputError(f"{sheet} holds someone's verdicts. Write to another file.")
    sheet = companion_of(file, "review", ".xlsx")
    known, domain = sentence_aspects(Path(aspects)) if aspects else {}, collection.domain
    items = {
        item.id: (item, known.get(item.id) or _aspects(item, domain)) for item in collection.items
    }
    refusals = {key: _refusal(*pair, domain) for key, pair in items.items()}
    chosen = sample([key for key, refusal in refusals.items() if not refusal], limit)
    files = collection.model_caches(words=True)
    writer = as_model(model).caching(*files)
    checker = as_model(judge_model or settings().judge_model or writer).caching(*files)
    journal = Journal(
        collection, "build", {"role": domain.ask.role}, {"writer": writer, "checker": checker}
    )

    def piece(key: str) -> Piece[Item]:
        subject, parts = find_subject(collection, key), items[key][1]
        image = subject.copy.digest if subject.copy else ""
        return Piece(
            about=items[key][0],
            name=key,
            image=image,
            basis=[key, subject.summary, parts],
            payload=(subject, parts),
        )

    worker = Worker(partial(_write, writer, checker, domain), threads=journal.threads)
    results = journal.results(map(piece, chosen), worker)
    questions, discarded, seen = [], Counter[str](), set()
    for work, made in track(results, "Writing questions", len(chosen)):
        reason = "the call failed" if isinstance(made, Failure) else made.get("discarded")
        if reason or made["question"].casefold() in seen:
            discarded[reason or "the question repeats another"] += 1
            continue
        seen.add(made["question"].casefold())
        item = work.about
        image = {"image_path": item.views[0].path} if item.views else {}
        about = {"id": f"q-{item.id}", "painting_id": item.id}
        questions.append(labelled(about | made | image | {"metadata": readable(item)}))
    if not writer.budget.dry:
        write_questions(file, questions, {"writer": writer.name, "checker": checker.name})
        write_sheet(sheet, questions)
        note_companion(sheet)
    filtered = dict(Counter(filter(None, refusals.values())))
    kept = len(questions), sum(question["flag"] is not None for question in questions)
    return BuildReport(
        len(items), filtered, len(chosen), dict(discarded), *kept, str(file), str(sheet)
    )


def _aspects(item: Item, domain: Domain) -> Aspects:
    found: Aspects = {"content": [], "form": [], "context": [], "other": []}
    cues = {aspect: stems(" ".join(words)) for aspect, words in domain.ask.aspects.items()}
    for sentence in split_sentences(item.description or ""):
        hits = {aspect: len(stems(sentence) & own) for aspect, own in cues.items()}
        best = max(hits, key=hits.__getitem__, default="")
        found.setdefault(best if hits.get(best) else "other", []).append(sentence)
    return found


def _refusal(item: Item, aspects: Aspects, domain: Domain) -> str | None:
    words = item.description or ""
    filters = {
        "no description": words,
        "too little metadata": len(readable(item)) >= FEWEST_FIELDS,
        "too short": len(words.split()) >= FEWEST_WORDS,
        "no keyword": stems(words) & stems(" ".join(domain.ask.keywords)),
        "not both content and context": aspects["content"] and aspects["context"],
    }
    return next((name for name, passed in filters.items() if not passed), None)


def _write(
    writer: Model, checker: Model, domain: Domain, works: list[tuple[Subject, Aspects]]
) -> list[dict[str, Any]]:
    ((subject, aspects),) = works
    parts = (f"{name.title()}: {' '.join(said)}" for name, said in aspects.items() if said)
    sources = "\n".join([subject.summary, *parts])
    opening = OPENINGS[int(digest(subject.item.id), 16) % len(OPENINGS)]
    tags = [tag for tag in TAGS if subject.picture or tag != "Visual"]
    rules = (
        f"You are {domain.ask.role}. Write one question about the {domain.subject} that takes "
        f"several steps to answer, and that its record alone cannot. Begin it with “{opening}”. "
        "Give 2 to 5 steps of reasoning, each with exactly one grounding of "
        f"{', '.join(tags)}, and use at least two kinds. Then give the answer. Say nothing that "
        "the record, the description and the image do not support. Reply in JSON."
    )
    wording = text(400) if writer.capabilities.strong else _sentence(f"{opening} ", "?")
    prose = text(800) if writer.capabilities.strong else _sentence("", ".")
    steps = array(record(step=prose, grounding=choice(tags)), 2, 5)
    made = _reply(
        writer,
        [system(rules), user(subject.picture, sources)],
        record(question=wording, cot_steps=steps, answer=prose),
    )
    if reason := made if isinstance(made, str) else _off_specification(made):
        return [{"discarded": reason}]
    check = (
        f"{sources}\n\nProposed: {json.dumps(made, ensure_ascii=False)}\n\nCheck it against the "
        "sources and the image. In JSON, name its worst fault: unsupported if they do not bear out "
        "a claim, wrong-grounding if a step's tag is not its source, single-step if the question "
        "needs no reasoning, inconsistent if the answer does not follow; else none."
    )
    found = _reply(checker, [user(subject.picture, check)], record(fault=choice(FAULTS)))
    flag = "the check failed" if isinstance(found, str) else found["fault"]
    return [made | {"flag": None if flag == "none" else flag}]


def _sentence(start: str, end: str) -> dict[str, Any]:
    """A small model runs on unless it is held to one sentence."""
    return {"type": "string", "pattern": f'^{start}[^"\\\\{end}\\x00-\\x1f]{{15,200}}[{end}]$'}


def _reply(model: Model, prompt: Sequence[Message], schema: dict[str, Any]) -> Any:
    """The reply's data, or a text that says why there is none."""
    (reply,) = model.generate([prompt], Decoding(900 if model.capabilities.strong else 600, schema))
    if reply.outcome == "failed":
        raise CallError(reply.text)
    return reply.data if reply.outcome == "complete" else f"the reply was {reply.outcome}"


def _off_specification(made: dict[str, Any]) -> str | None:
    steps = made["cot_steps"]
    kinds, asked = {step["grounding"] for step in steps}, stems(made["question"])
    faults = {
        "it is no question": not made["question"].strip().endswith("?"),
        "only one kind of evidence": len(kinds) < 2,
        "a step is repeated": len({step["step"].casefold() for step in steps}) < len(steps),
        "the answer only repeats the question": stems(made["answer"]) <= asked,
    }
    return next((name for name, found in faults.items() if found), None)
