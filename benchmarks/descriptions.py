"""Describes paintings of the Art Institute of Chicago, and searches them with and without that.

    python benchmarks/descriptions.py FOLDER texts    # 20 works that were not used in development
    python benchmarks/descriptions.py FOLDER search   # 30 visual queries over 100 works

Of the 100, the first 80 served to mend the small model's checks, so the last 20 are read. The
strong model's prompt was never changed, and its figure is for the first 20 (`--first 0`).

`texts` prints each work's texts and its CPU time, and writes `alt.html` and `long.html`, to be read
beside the pictures. No model scores them here. `--model` and `--base-url` name another writer.
"""

import argparse
import csv
import json
import random
import statistics
import time
from pathlib import Path

from shared import DATA, hardware

import morelli
from morelli.labels.kept import as_answer
from morelli.report import LabelText, write_labels
from morelli.stats.performance import paired_interval

SEED, SCORED, SEARCHED, RANKED = 31, 20, 100, 10
QUERIES = Path(__file__).parent / "questions" / "visual_queries.json"
DEVELOPMENT = """16512 12883 53213 16349 227532 111608 191564 84096 30368 15705 213758 899 111444
100026 27309 35195 79777 86297 86298 866 81535 39479 269805 81551 21934 14572 16564 257286 59944
39493 16305 897 14598 16551 4428""".split()  # noqa: SIM905


def drawn() -> list[dict[str, str]]:
    with (DATA / "aic/paintings.csv").open(encoding="utf-8", newline="") as file:
        others = [row for row in csv.DictReader(file) if row["id"] not in DEVELOPMENT]
    return random.Random(SEED).sample(others, SEARCHED)


def museum_in(folder: Path) -> morelli.Collection:
    """When it is new, it is searched once before anything is described."""
    museum, rows = morelli.Collection(folder / "museum", "art"), drawn()
    if not (folder / "without.json").exists():
        with (folder / "works.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(row | {"image": DATA / "aic" / row["image"]} for row in rows)
        morelli.add(museum, folder / "works.csv")
        (folder / "without.json").write_text(json.dumps(average_precisions(museum)), "utf-8")
    return museum


def write_texts(
    museum: morelli.Collection, ids: list[str], model: morelli.Model, folder: Path
) -> None:
    seconds, start = [], time.process_time()
    for _ in morelli.describe(museum, ids, model=model):
        seconds.append(time.process_time() - start)
        start = time.process_time()
    for style in ("alt", "long"):
        texts = museum.texts.among(ids, style)
        for text in texts:
            print(f"{style} {text.item} ({museum.items[text.item].title}): {text.text}")
        labels = [LabelText.of(as_answer(museum, t), museum.image(t.item)) for t in texts]
        write_labels(labels, folder / f"{style}.html")
    if later := seconds[1:]:  # the first has the loading of the models
        print(f"CPU seconds a work: mean {statistics.mean(later):.1f}, most {max(later):.1f}")
    print(hardware())


def average_precisions(museum: morelli.Collection, *, images: bool = False) -> list[float]:
    scores = []
    for query in json.loads(QUERIES.read_text(encoding="utf-8"))["queries"]:
        hits = morelli.search(museum, query["text"], k=RANKED, images=images)
        ranked = [hit.item for hit in hits if hit.item not in query["doubtful"]]
        places = [place for place, item in enumerate(ranked, start=1) if item in query["items"]]
        found = sum(number / place for number, place in enumerate(places, start=1))
        scores.append(found / min(len(query["items"]), RANKED))
    return scores


def compare_searches(museum: morelli.Collection, model: morelli.Model, folder: Path) -> None:
    list(morelli.describe(museum, model=model))
    without, described = (
        json.loads((folder / "without.json").read_bytes()),
        average_precisions(museum),
    )
    pictures = average_precisions(museum, images=True)
    for name, scores in (("without", without), ("with", described), ("images", pictures)):
        print(f"{name}: mean average precision {statistics.mean(scores):.2f}")
    pairs = list(zip(described, without, strict=True))
    print("with less without, and its 95% interval:", paired_interval(pairs))
    print("better:", sum(a > b for a, b in pairs), "worse:", sum(a < b for a, b in pairs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("job", choices=("texts", "search"))
    parser.add_argument(
        "--first", type=int, default=SEARCHED - SCORED, help="of the works that are read"
    )
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    given = parser.parse_args()
    served = {"base_url": given.base_url, "timeout": 3600, "concurrency": SCORED}
    writer = morelli.Model(given.model, **(served if given.base_url else {}))
    given.folder.mkdir(parents=True, exist_ok=True)
    with museum_in(given.folder) as opened:
        if given.job == "texts":
            chosen = [row["id"] for row in drawn()[given.first :][:SCORED]]
            write_texts(opened, chosen, writer, given.folder)
        else:
            compare_searches(opened, writer, given.folder)
