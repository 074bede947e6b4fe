"""`ask` in each mode on the Art Institute questions, scored against their gold evidence.

    python benchmarks/answers.py WORK_FOLDER [--modes verified a-mar] [--half held-out]

Weights and cues were set on the `tuning` half of the questions: the first, third, fifth and so on.
Answers are kept in WORK_FOLDER as they come, and a second run does only what is left.
"""

import argparse
import json
import runpy
import shutil
import statistics
import time
from pathlib import Path
from typing import Any

from shared import DATA, SHARED, collection, hardware

import morelli
from morelli.answering.settings import MODES

HALVES = {"all": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
QUESTIONS = json.loads((DATA / "aic/questions.json").read_bytes())["questions"]
score = runpy.run_path(str(SHARED / "tools/score_answers.py"))["score"]


def answer_all(folder: Path, mode: str, questions: list[Any], name: str | None) -> dict[str, Any]:
    file = folder / f"answers-{mode}.jsonl"
    file.touch()
    answers = {a["id"]: a for a in map(json.loads, file.read_text(encoding="utf-8").splitlines())}
    if pending := [question for question in questions if question["id"] not in answers]:
        museum, model = collection("museum", folder), morelli.Model(name)
        shutil.rmtree(museum.cache, ignore_errors=True)  # so that no time is a cache's
        morelli.ask(museum, "14598", "What is this?", mode=mode, model=model)  # loads the models
    for question in pending:
        start = time.perf_counter()
        subject, text = str(question["painting_id"]), question["question"]
        answer = morelli.ask(museum, subject, text, mode=mode, model=model).to_dict()
        answer |= {"id": question["id"], "seconds": time.perf_counter() - start}
        answers[question["id"]] = answer
        with file.open("a", encoding="utf-8") as lines:
            lines.write(json.dumps(answer) + "\n")
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--half", choices=HALVES, default="all")
    parser.add_argument("--model")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print(hardware())
    for mode in options.modes:
        answers = answer_all(options.folder, mode, QUESTIONS[HALVES[options.half]], options.model)
        for half in HALVES if options.half == "all" else [options.half]:
            questions = QUESTIONS[HALVES[half]]
            seconds = statistics.median(answers[q["id"]]["seconds"] for q in questions)
            print(mode, half, score(questions, answers), f"median {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
