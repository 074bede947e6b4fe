"""`check` by a strong model: the evidence on a draft's sentences, and the judge's verdicts."""

from collections.abc import Iterator, Sequence

from morelli.answering.checking.claims import ClaimCheck
from morelli.answering.evidence import Evidence, basis_of
from morelli.answering.research.citations import citations_of, lacking
from morelli.answering.research.dossier import Dossier, Exhibit
from morelli.answering.research.judge import Claim, Ruling, judge
from morelli.answering.research.tools import Tools
from morelli.answering.subject import Subject
from morelli.collection import Collection
from morelli.errors import CallError
from morelli.limits import QUESTION_LENGTH
from morelli.models import Model

MOST_SENTENCES = 12  # in one call
FOUND_BY_SEARCH = 4  # passages for each sentence, beside those that are linked to the work


def judge_draft(
    collection: Collection,
    model: Model,
    subject: Subject,
    sentences: Sequence[tuple[str, str]],
    *,
    given: str | None,
) -> tuple[list[ClaimCheck], list[Evidence]]:
    """Each of the `sentences` comes with the text before it. `given` is their only evidence."""
    dossier, tools = Dossier(), Tools(collection, [subject])
    if given:
        dossier.add(Exhibit(Evidence("passage", "the given evidence", given, about="this")))
    else:
        for exhibit in _evidence(tools, subject, sentences):
            if model.capabilities.sees or not exhibit.picture:
                dossier.add(exhibit)
    model = model.caching(*collection.model_caches(words=True))
    rulings = _rulings(model, subject, sentences, dossier)
    # As in `ask`, what one file says tells the model what to look for in the next.
    unfound = [n for n, ruling in enumerate(rulings) if ruling.verdict == "not found"]
    if not given and _look_further(tools, [rulings[n] for n in unfound], dossier):
        again = _rulings(model, subject, [sentences[n] for n in unfound], dossier)
        for number, ruling in zip(unfound, again, strict=True):
            rulings[number] = ruling
    checks = [
        _verified(ruling, text, dossier)
        for (text, _), ruling in zip(sentences, rulings, strict=True)
    ]
    return checks, [exhibit.piece for exhibit in dossier]


def _rulings(
    model: Model, subject: Subject, sentences: Sequence[tuple[str, str]], dossier: Dossier
) -> list[Ruling]:
    claims, so_far = [], ""
    for text, before in sentences:
        shown = "" if before == so_far else before
        claims.append(Claim(text, before=shown, lacking=_lacking(text, dossier)))
        so_far = f"{before} {text}".strip()
    setting = f"They are a draft about work {subject.item.id}." if subject.item.id else ""
    rulings = judge(model, claims, list(dossier), setting=setting)
    if not all(rulings) and not model.budget.dry:
        if model.faults and model.faults[-1].outcome == "refused":
            raise CallError(f"{model.name} refused to check the text.")
        raise CallError(f"{model.name} did not give each sentence a verdict that could be read.")
    return [ruling or Ruling("not found", reason="") for ruling in rulings]


def _look_further(tools: Tools, rulings: Sequence[Ruling], dossier: Dossier) -> bool:
    """Runs the judge's searches, and reads around its quotes. False if that finds nothing new."""
    found: list[Exhibit] = []
    for ruling in rulings:
        for text in ruling.searches:
            found += tools.search(text[: QUESTION_LENGTH.value]).exhibits
        for citation in citations_of(ruling.quotes, dossier)[0]:
            cited = dossier.get(citation.evidence)
            if cited and cited.piece.kind == "passage":
                found += tools.read(cited.piece.source, around=cited.piece.text).exhibits
    new = [exhibit for exhibit in found if exhibit not in dossier]
    for exhibit in new:
        dossier.add(exhibit)
    return bool(new)


def _lacking(text: str, dossier: Dossier) -> tuple[str, ...]:
    figures, names = lacking(text, " ".join(exhibit.wording for exhibit in dossier))
    return (*figures, *names)


def _evidence(
    tools: Tools, subject: Subject, sentences: Sequence[tuple[str, str]]
) -> Iterator[Exhibit]:
    work = subject.item.id
    if subject.picture:
        yield from tools.look(work).exhibits
    yield from tools.record(work).exhibits
    has_files = subject.stored and bool(tools.collection.links.of_item(work))
    for text, _ in sentences:
        if has_files:
            yield from tools.search(text, work).exhibits
        # A sentence that only says "he" or "it" finds nothing without the work's own name.
        query = text if has_files else f"{text} {subject.identity}"
        found = tools.search(query).exhibits
        yield from [e for e in found if not has_files or work not in e.works][:FOUND_BY_SEARCH]


def _verified(ruling: Ruling, text: str, dossier: Dossier) -> ClaimCheck:
    """A verdict on the sources stands only on quotes that code finds in them."""
    if ruling.verdict == "no claim":
        return ClaimCheck("no claim")
    citations, faults = citations_of(ruling.quotes, dossier)
    if ruling.verdict == "borne out" and (faults or not citations):
        problem = "the model took it for true, but its quotes are not in the sources"
        return ClaimCheck("not found", tuple(citations), problem)
    cited = [exhibit.piece for c in citations if (exhibit := dossier.get(c.evidence))]
    weakest = min(cited, key=lambda piece: piece.kind != "image", default=None)
    passed = ruling.verdict == "borne out"
    basis = basis_of(weakest) if weakest else "general knowledge"
    if passed and basis != "image" and _lacking(text, dossier):
        basis = "inference"  # no quote verifies a name or a number that no source has
    return ClaimCheck(
        ruling.verdict if cited else "not found",
        citations=tuple(citations),
        problem=None if passed else ruling.reason,
        basis=basis,
        at_fault=() if passed else ruling.at_fault,
    )
