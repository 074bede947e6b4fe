"""`check` on sets of true and false claims: on their excerpts, or on their pictures.

python benchmarks/claims.py WORK_FOLDER claims seen claims-new seen-new [--unaided] [--wrong]
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from question_sets import FILES, load
from shared import collection

import morelli

GIVEN = ("id", "painting_id", "claim", "evidence")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="+", choices=[n for n in FILES if FILES[n].suffix != ".json"])
    parser.add_argument("--unaided", action="store_true", help="Withhold each claim's excerpt.")
    parser.add_argument("--wrong", action="store_true", help="List the misses.")
    options = parser.parse_args()
    museum, keys = collection("museum", options.folder), GIVEN[:-1] if options.unaided else GIVEN
    for name in options.sets:
        claims, file = load(name), options.folder / f"{name}.jsonl"
        lines = (json.dumps({key: claim.get(key) for key in keys}) for claim in claims)
        file.write_text("\n".join(lines), encoding="utf-8")
        right: dict[bool, list[bool]] = {True: [], False: []}
        for claim, checked in zip(claims, morelli.check_all(museum, file), strict=True):
            right[claim["supported"]].append(checked.accepted == claim["supported"])
            if options.wrong and checked.accepted != claim["supported"]:
                print(f"{claim['id']} {claim['kind']}: {claim['claim']}\n    {checked.problem}")
        print(
            f"{name}: true kept {fmean(right[True]):.2f}, false refused {fmean(right[False]):.2f}"
        )


if __name__ == "__main__":
    main()
