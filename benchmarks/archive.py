"""`ask` with the local models on an archive's questions, scored with no model.

    python benchmarks/archive.py WORK_FOLDER ARCHIVE [--wrong]

ARCHIVE is a folder with works.csv, files/ and questions.json. It is added together with the
library. The answers are written to WORK_FOLDER as they come, and a second run does what is left.

An answer is right if its first 120 words have every key fact and no wrong one, or if it declines a
question that has no answer. The weights were fitted on the development and tuning archives, so
only the unseen one is a fair test.
"""

import argparse
import json
import statistics
from pathlib import Path

from question_sets import ARCHIVE_SCORER
from shared import archive_collection, hardware

import morelli
from morelli.batch import showing_progress
from morelli.ingest import Skipped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--wrong", action="store_true", help="List the misses.")
    options = parser.parse_args()
    museum = archive_collection(options.archive, options.folder)
    questions, seconds = options.archive / "questions.json", []
    file = options.folder / f"answers-{options.archive.name}.jsonl"
    with file.open("w", encoding="utf-8", buffering=1) as lines:
        for row in morelli.ask_all(museum, questions):
            if isinstance(row, Skipped):
                raise SystemExit(f"{row.source}: {row.reason}")
            lines.write(json.dumps({"id": row.id} | row.answer.to_dict()) + "\n")
            seconds.append(row.seconds)
    print(ARCHIVE_SCORER["answers"](questions, file, *["--wrong"] * options.wrong))
    print(f"Median {statistics.median(seconds):.1f} s; {hardware()}")


if __name__ == "__main__":
    with showing_progress():
        main()
