"""Where the benchmarks find their data, and the collections that they build from it."""

import os
import platform
from pathlib import Path

import morelli

SHARED = Path(os.environ.get("MORELLI_SHARED", Path(__file__).resolve().parents[2] / "shared"))
DATA = SHARED / "data"
SOURCES = {
    "museum": ("art", ["aic/paintings.csv", "library"]),
    "periods": ("art", ["aic/paintings.csv"]),
    "semart": ("art", ["semart/semart_val.csv", "semart/semart_test.csv"]),
    "survey": ("radio", ["mirabest/train.csv"]),
}


def collection(name: str, folder: Path) -> morelli.Collection:
    """The named collection under `folder`, built if it is not there."""
    if morelli.Collection.exists(folder / name):
        return morelli.Collection(folder / name)
    domain, sources = SOURCES[name]
    built = morelli.Collection(folder / name, domain)
    columns = {"label": "period"} if name == "periods" else None
    observed = {"pixel_scale": 1.8, "beam": 5.4} if name == "survey" else {}
    morelli.add(built, *(DATA / source for source in sources), columns=columns, **observed)
    return built


def archive_collection(archive: Path, folder: Path) -> morelli.Collection:
    """An archive's works.csv and files/ with the library, built under `folder` if need be."""
    built = morelli.Collection(folder / archive.name, "art")
    if not len(built.passages):
        morelli.add(built, archive / "works.csv", archive / "files", DATA / "library")
    return built


def training_folds(labels: list[str]) -> list[tuple[list[int], list[int]]]:
    """The five folds on which methods are compared: the rows to learn from, and those to label."""
    from sklearn.model_selection import StratifiedKFold

    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels)
    return [(training.tolist(), held.tolist()) for training, held in folds]


def hardware() -> str:
    import torch

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((x.partition(": ")[2] for x in lines if "model name" in x), platform.processor())
    features = torch.backends.cpu.get_cpu_capability()
    return f"{name} ({features}), {torch.get_num_threads()} threads, torch {torch.__version__}"
