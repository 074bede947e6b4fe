"""Built questions on disk, and the sheet on which an expert accepts, edits or rejects them."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from morelli.collection import column_key
from morelli.errors import InputError
from morelli.files import reading, write_atomically
from morelli.ingest import Reading
from morelli.ingest.tables import Row, read_tables
from morelli.sheets import write_table
from morelli.text.decoding import read_text

TAGS = ("Visual", "Metadata", "Description", "KG-Background", "Common-Knowledge")
COLUMNS = ("id", "title", "verdict", "flag", "question", "steps", "answer")
VERDICTS = ("accept", "edit", "reject")
QuestionRow = dict[str, Any]


def labelled(question: QuestionRow) -> QuestionRow:
    """Difficulty follows from the number of steps, and planning from the kinds of evidence."""
    steps = [s | {"grounding": f"[{s['grounding'].strip('[]')}]"} for s in question["cot_steps"]]
    kinds = list(dict.fromkeys(step["grounding"][1:-1] for step in steps))
    derived = {
        "cot_steps": steps,
        "evidence_types": kinds,
        "difficulty": "easy" if len(steps) < 3 else "medium" if len(steps) < 5 else "hard",
        "planning_complexity": ("low", "low", "medium", "high")[min(len(kinds), 4) - 1],
    }
    return question | derived | {"reviewed": question.get("reviewed", False)}


def write_questions(
    file: Path, questions: Sequence[QuestionRow], models: Mapping[str, str]
) -> None:
    reviewed = questions and all(question["reviewed"] for question in questions)
    maker = "model, reviewed by a person" if reviewed else "model"
    data = {"labelled_by": maker, "models": models, "questions": questions}
    write_atomically(file, json.dumps(data, indent=1, ensure_ascii=False).encode())


def write_sheet(file: Path, questions: Sequence[QuestionRow]) -> None:
    rows = (
        question
        | {"title": question["metadata"].get("title")}
        | {"steps": "\n".join(f"{s['grounding']} {s['step']}" for s in question["cot_steps"])}
        for question in questions
    )
    write_table(file, dict.fromkeys(COLUMNS, str), rows)


def verdicts(sheet: Path) -> list[dict[str, str]]:
    rows = (row for row in read_tables(sheet, Reading())[0] if isinstance(row, Row))
    return [{column_key(k): v for k, v in row.cells.items()} | {"place": row.place} for row in rows]


def apply_review(file: str | Path, sheet: str | Path) -> dict[str, int]:
    """Carry the sheet's verdicts into the file. Rows without one stay model-labelled."""
    file = Path(file)
    with reading(file, "built questions"):
        data = json.loads(read_text(file))
        questions = {question["id"]: question for question in data["questions"]}
    counts = Counter(dict.fromkeys(VERDICTS, 0))
    for row in (row for row in verdicts(Path(sheet)) if row.get("verdict")):
        verdict, key = row["verdict"].casefold().removesuffix("ed"), row.get("id")
        if verdict not in VERDICTS:
            raise InputError(f"{row['place']}: the verdict must be {', '.join(VERDICTS)} or empty.")
        counts[verdict] += 1
        if verdict == "reject":
            questions.pop(key, None)
        elif key not in questions:
            raise InputError(f"{row['place']}: {file} has no question {key!r}.")
        else:
            questions[key] = labelled(questions[key] | _edited(row) | {"reviewed": True})
    write_questions(file, list(questions.values()), data.get("models", {}))
    return {**counts, "unreviewed": sum(not q["reviewed"] for q in questions.values())}


def _edited(row: Mapping[str, str]) -> QuestionRow:
    tags, steps = {column_key(tag): tag for tag in TAGS}, []
    for line in filter(str.strip, row.get("steps", "").splitlines()):
        found = re.fullmatch(r"\s*\[([^\]]+)\]\s*([^\[\s].*)", line)
        if not found or column_key(found[1]) not in tags:
            raise InputError(f"{row['place']}: each step begins with one tag, such as [Visual].")
        steps.append({"step": found[2].strip(), "grounding": tags[column_key(found[1])]})
    if len(steps) < 2 or not row.get("question") or not row.get("answer"):
        raise InputError(f"{row['place']}: it needs a question, an answer and two steps or more.")
    return {"question": row["question"], "answer": row["answer"], "cot_steps": steps}
