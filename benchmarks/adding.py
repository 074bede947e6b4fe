"""A default `add`, vectors included, against that of an earlier release.

    python benchmarks/adding.py WORK_FOLDER RELEASE_SOURCE [text | pictures] [--share 1.0]

Each `add` is a whole command, with its start-up. `--share` scales the data.
The two collections are then compared: their vectors, and `search` on AQUA's validation questions
that need knowledge and are about one of the records. Needs Linux or macOS.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from shared import DATA

import morelli
from morelli.knowledge.vectors import unpack

SOURCE = Path(__file__).resolve().parents[1] / "src"
RECORDS, ARTICLES, PICTURES, QUESTIONS = 600, 3, 100, 500


def texts(folder: Path, share: float) -> list[Path]:
    """SemArt's records, and articles of middling length."""
    lines = (DATA / "semart/semart_val.csv").read_bytes().splitlines(keepends=True)
    (folder / "semart.csv").write_bytes(b"".join(lines[: 1 + round(share * RECORDS)]))
    articles = sorted((DATA / "library").iterdir(), key=lambda file: file.stat().st_size)
    return [folder / "semart.csv", *articles[len(articles) // 2 :][: round(share * ARTICLES)]]


def pictures(folder: Path, share: float) -> list[Path]:
    return sorted((DATA / "aic/images").iterdir())[: round(share * PICTURES)]


def added(folder: Path, files: list[Path], source: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    shutil.rmtree(folder, ignore_errors=True)
    line = [sys.executable, "-m", "morelli", "add", folder, *files, "--domain", "art"]
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(line, env=os.environ | {"PYTHONPATH": str(source)}, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode()[-2000:])
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def agreement(old: morelli.Collection, new: morelli.Collection) -> str:
    kind = "image" if new.items.has_images() else "passage"
    (stamp,) = new.vectors.stamps(kind)
    theirs, ours = (one.vectors.first(kind, stamp, 10**6) for one in (old, new))
    both = sorted(theirs.keys() & ours.keys())
    if not both:
        return "none of the release's vectors is used"
    cosines = (unpack([theirs[d] for d in both]) * unpack([ours[d] for d in both])).sum(axis=1)
    return (
        f"{len(ours)} vectors, and {len(theirs)} of the release's; cosine of the {len(both)} in "
        f"both {cosines.mean():.4f}, at least {cosines.min():.4f}"
    )


def recall(collection: morelli.Collection) -> str:
    rows = json.loads((DATA / "semart/aqua_val.json").read_bytes())
    asked = [(r["question"], Path(r["image"]).stem) for r in rows if r["need_external_knowledge"]]
    held = {item.id for item in collection.items}
    asked, marks = [pair for pair in asked if pair[1] in held][:QUESTIONS], []
    for question, item in asked:
        found = [hit.item for hit in morelli.search(collection, question, k=10)]
        marks.append((found[:1] == [item], item in found))
    return "R@1 {:.3f}, R@10 {:.3f} of {} questions".format(*np.mean(marks, axis=0), len(asked))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("release", type=Path)
    parser.add_argument("kind", nargs="?", choices=["text", "pictures"])
    parser.add_argument("--share", type=float, default=1.0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print(f"Threads: {os.environ.get('OMP_NUM_THREADS', 'one for each core')}")
    for kind, choose in {"text": texts, "pictures": pictures}.items():
        if options.kind not in (None, kind):
            continue
        files = choose(options.folder, options.share)
        before, now = (options.folder / f"{kind}-{name}" for name in ("release", "now"))
        theirs, ours = added(before, files, options.release), added(now, files, SOURCE)
        for clock, was, took in zip(("wall", "CPU"), theirs, ours, strict=True):
            print(f"{kind}, {clock}: {was:.1f} s, now {took:.1f} s, {was / took:.2f}x", flush=True)
        with morelli.Collection(before) as old, morelli.Collection(now) as new:
            print(f"{kind}: {agreement(old, new)}")
            if kind == "text":
                print(f"search with the release's vectors: {recall(old)}")
                print(f"search with the new vectors: {recall(new)}")


if __name__ == "__main__":
    main()
