"""`check` on the draft labels of an archive: a folder with works.csv, files/ and drafts.jsonl.

python benchmarks/drafts.py WORK_FOLDER ARCHIVE... [--wrong] [--swapped]
"""

import argparse
import json
import runpy
from collections.abc import Iterable
from pathlib import Path

from question_sets import Row
from shared import SHARED, archive_collection

import morelli
from morelli.answering import CheckedClaim

SCORER = runpy.run_path(str(SHARED / "tools/score_archive.py"))


def sentences(archive: Path) -> list[Row]:
    """Each with its `context`, and its `truth`: true, false, unsourced or opinion."""
    return list(SCORER["sentences"](archive / "drafts.jsonl"))


def scored(archive: Path, results: Iterable[CheckedClaim], file: Path) -> dict[str, float]:
    """The results are kept in `file`."""
    file.write_text("".join(json.dumps(r.to_dict()) + "\n" for r in results), encoding="utf-8")
    return dict(SCORER["checks"](archive / "drafts.jsonl", file))


def checked(collection: morelli.Collection, rows: list[Row], file: Path) -> list[CheckedClaim]:
    lines = (json.dumps({key: row[key] for key in row if key != "truth"}) for row in rows)
    file.write_text("\n".join(lines), encoding="utf-8")
    return list(morelli.check_all(collection, file))


def swapped(rows: list[Row]) -> list[Row]:
    """The true sentences, each said of the next draft's work."""
    works = list(dict.fromkeys(row["painting_id"] for row in rows))
    after = dict(zip(works, [*works[1:], works[0]], strict=True))
    true = (row for row in rows if row["truth"] == "true")
    return [row | {"painting_id": after[row["painting_id"]]} for row in true]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("archives", type=Path, nargs="+")
    parser.add_argument("--wrong", action="store_true", help="List the misses.")
    parser.add_argument("--swapped", action="store_true", help="Also try them on the wrong works.")
    options = parser.parse_args()
    for archive in options.archives:
        collection, rows = archive_collection(archive, options.folder), sentences(archive)
        file = options.folder / f"{archive.name}-claims.jsonl"
        results = checked(collection, rows, file)
        for row, result in zip(rows, results, strict=True):
            wanted = {"true": ["borne out"], "opinion": ["no claim"]}
            right = wanted.get(row["truth"], ["contradicted", "not found"])
            if options.wrong and result.verdict not in right:
                print(f"{row['truth']}: {row['claim']}\n    {result.verdict}: {result.problem}")
        print(archive.name, scored(archive, results, file.with_stem(f"{archive.name}-checks")))
        if options.swapped:
            accepted = [result.accepted for result in checked(collection, swapped(rows), file)]
            print(f"  said of another work: {sum(accepted)} of {len(accepted)} accepted")


if __name__ == "__main__":
    main()
