"""`ask` and `check` with a strong model, scored with no model.

    python benchmarks/strong.py WORK_FOLDER archive ARCHIVE_FOLDER --model NAME [--base-url URL]
    python benchmarks/strong.py WORK_FOLDER planted ARCHIVE_FOLDER --model NAME
    python benchmarks/strong.py WORK_FOLDER drafts ARCHIVE_FOLDER --model NAME
    python benchmarks/strong.py WORK_FOLDER paintings --model NAME

An archive is one collection with the encyclopedia articles. `paintings` takes every third
multi-step question on the Art Institute's paintings. For `planted`, the model is also asked, apart,
to make one sentence of each reply false, and that reply goes on to the check with its quotes
unchanged. Each run starts with no cached replies, so that every call is counted.
"""

import argparse
import json
import runpy
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from question_sets import STEPS_SCORER, Row, load
from shared import DATA, SHARED, archive_collection, collection

import morelli
from morelli.models import Decoding, user
from morelli.models.schemas import record

SCORER = runpy.run_path(str(SHARED / "tools/score_archive.py"))
PLANTED = 30
FALSEHOODS = (
    "swap a person or place for another that could be mistaken for it",
    "change a number or a date, and write it in words",
    "turn a finding into its opposite, without the word 'not'",
    "add a likely cause or motive that the quotes do not give",
    "change a material, an object or an action, leaving all names and numbers as they are",
    "swap who did what, or what came first",
)


class Planting:
    """A back end that makes one sentence false in the first text that the real one writes."""

    def __init__(self, model: morelli.Model, how: str) -> None:
        self.model, self.how, self.planted = model, how, None
        self.name, self.capabilities = model.name, model.capabilities
        self.identity = f"{model.backend.identity}, planting"

    def generate(self, prompts: Any, decoding: Decoding, on_text: Any = None) -> list[Any]:
        (reply,) = self.model.generate(prompts, decoding)
        data = reply.data or {}
        if self.planted or data.get("calls") or not data.get("sentences"):
            return [reply]
        request = (
            "To test a checker, make one of these sentences false in a way that is easy to miss: "
            f"{self.how}, or else the nearest thing that it allows. Change as few words as you "
            "can. Give its `index` from 0, the new `text`, and the `false_words` of the new text."
            f"\n\n{json.dumps(data['sentences'], ensure_ascii=False)}"
        )
        text = {"type": "string"}
        schema = record(index={"type": "integer"}, text=text, false_words=text)
        (planting,) = self.model.generate([[user(request)]], Decoding(500, schema))
        sentence = data["sentences"][planting.data["index"]]
        self.planted = planting.data | {"was": sentence["text"]}
        sentence["text"] = self.planted["text"]
        return [replace(reply, text=json.dumps(data))]


def answered(museum: morelli.Collection, question: Row, model: morelli.Model) -> Row:
    if question.get("painting_id"):
        answer = morelli.ask(
            museum, str(question["painting_id"]), question["question"], model=model
        )
    else:
        answer = morelli.ask_collection(museum, question["question"], model=model)
    spent = {"calls": model.usage.calls, "tokens_in": model.usage.tokens_read}
    return {"id": question["id"], **answer.to_dict(), **spent}


def with_a_falsehood(museum: morelli.Collection, question: Row, planting: Planting) -> Row:
    answer = answered(museum, question, morelli.Model(backend=planting))
    planted = planting.planted or {}
    standing = [step["text"] for step in answer["steps"] if step["support"] != "unsupported"]
    if planted.get("text") in answer["unsupported"]:
        outcome = "marked"
    elif not planted:
        outcome = "not planted"
    else:
        outcome = "stands" if planted["text"] in standing else "repaired"
    return answer | {"planted": planted, "outcome": outcome}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("job", choices=["archive", "planted", "drafts", "paintings"])
    parser.add_argument("archive", type=Path, nargs="?", default=DATA / "archive")
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--every", type=int, default=1, help="Take every Nth question.")
    options = parser.parse_args()
    archive, job = options.archive, options.job

    def model() -> morelli.Model:
        served = {"base_url": options.base_url, "timeout": 3600, "concurrency": 16}
        return morelli.Model(options.model, strong=True, **served)

    if job == "paintings":
        museum, questions = collection("museum", options.folder), load("steps")[2::3]
    else:
        museum = archive_collection(archive, options.folder)
        questions = json.loads((archive / "questions.json").read_text("utf-8"))["questions"]
    (museum.text_cache / "replies.sqlite").unlink(missing_ok=True)
    questions, out = questions[:: options.every], options.folder / f"{museum.path.name}-{job}.jsonl"

    if job == "drafts":
        lines = SCORER["sentences"](archive / "drafts.jsonl")
        out.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
        rows = [claim.to_dict() for claim in morelli.check_all(museum, out, model=model())]
    else:
        with ThreadPoolExecutor(len(questions)) as pool:
            if job == "planted":
                chosen = [question for question in questions if question["answerable"]][:PLANTED]
                backends = [Planting(model(), FALSEHOODS[n % 6]) for n in range(len(chosen))]
                rows = list(pool.map(with_a_falsehood, [museum] * PLANTED, chosen, backends))
            else:
                rows = list(pool.map(lambda q: answered(museum, q, model()), questions))
    out.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")

    if job == "drafts":
        print(SCORER["checks"](archive / "drafts.jsonl", out))
    elif job == "planted":
        for row in rows:  # a repair can keep the falsehood in other words, so read these
            print(row["outcome"], row["planted"], row["answer"], sep="\n    ")
        outcomes = [row["outcome"] for row in rows]
        print({outcome: outcomes.count(outcome) for outcome in set(outcomes)})
    else:
        if job == "archive":
            print(SCORER["answers"](archive / "questions.json", out, "--wrong", "--subset"))
        else:
            print(STEPS_SCORER["score"](questions, {row["id"]: row for row in rows}))
        print({key: statistics.median(row[key] for row in rows) for key in ("calls", "tokens_in")})


if __name__ == "__main__":
    main()
