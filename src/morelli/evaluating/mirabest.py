"""MiraBest's batches, which are pickles: read as plain data, and written out as images."""

import io
import pickle
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from morelli.errors import InputError
from morelli.files import drafting, reading
from morelli.sheets import write_table

CODES = (100, 102, 104, 110, 112, 200, 201, 210, 300, 310)  # by a batch's class number
CONFIDENT = {100: "FR-I", 102: "FR-I", 104: "FR-I", 200: "FR-II", 201: "FR-II"}
COUNTS = {"train": 729, "test": 104}
SIDE = 150  # px
_BATCH = re.compile(r"data_batch_\d+|test_batch")


class PlainUnpickler(pickle.Unpickler):
    """Admits NumPy's arrays and scalars, and whatever needs no class at all."""

    def find_class(self, module: str, name: str) -> Any:
        core = np._core  # type: ignore[attr-defined]
        admitted = {
            "numpy.ndarray": np.ndarray,
            "numpy.dtype": _plain_dtype,
            "numpy.core.multiarray._reconstruct": core.multiarray._reconstruct,
            "numpy.core.multiarray.scalar": core.multiarray.scalar,
            "numpy.core.numeric._frombuffer": core.numeric._frombuffer,
            "_codecs.encode": lambda text, _: text.encode("latin-1"),  # bytes, in old protocols
        }
        key = f"{module.replace('._core', '.core')}.{name}"
        if key not in admitted:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not plain data")
        return admitted[key]


def convert_mirabest(source: Path, folder: Path) -> dict[str, int]:
    """From the archive or its `batches` folder to PNGs with train.csv, test.csv and other.csv."""
    tables: dict[str, list[dict[str, Any]]] = {"train": [], "test": [], "other": []}
    pixels = {}
    with reading(source, "MiraBest"):
        for name, data in sorted(_batches(source)):
            batch = PlainUnpickler(io.BytesIO(data), encoding="latin1").load()
            labels = batch["labels"] if "labels" in batch else batch["fine_labels"]
            for n, (image, label) in enumerate(zip(batch["data"], labels, strict=True)):
                key, code = f"{name}-{n:03}", CODES[label]
                part = "other" if code not in CONFIDENT else name[:4].replace("data", "train")
                pixels[key] = np.asarray(image, dtype=np.uint8).reshape(SIDE, SIDE)
                row = {"id": key, "image": f"images/{key}.png", "label": CONFIDENT.get(code)}
                tables[part].append(row | {"catalogue_code": str(code)})
    counts = {part: len(tables[part]) for part in COUNTS}
    if counts != COUNTS:
        raise InputError(
            f"{source} has {counts['train']} confident training and {counts['test']} test images, "
            "where the papers' MiraBest has 729 and 104. It is another release, or incomplete."
        )
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for key, values in pixels.items():
        with drafting(folder / "images" / f"{key}.png") as draft:
            Image.fromarray(values).save(draft)
    for part, rows in tables.items():
        last = "catalogue_code" if part == "other" else "label"
        write_table(folder / f"{part}.csv", dict.fromkeys(("id", "image", last), str), rows)
    return {part: len(rows) for part, rows in tables.items()}


def _batches(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        files = (file for file in source.rglob("*batch*") if _BATCH.fullmatch(file.name))
        yield from ((file.name, file.read_bytes()) for file in files)
        return
    with tarfile.open(source) as archive:  # nothing is unpacked to disk
        for member in archive:
            name = Path(member.name).name
            if _BATCH.fullmatch(name) and member.isfile():
                yield name, (archive.extractfile(member) or io.BytesIO()).read()


def _plain_dtype(*arguments: Any) -> Any:
    dtype = np.dtype(*arguments)
    if dtype.kind not in "biufSU":
        raise pickle.UnpicklingError(f"it holds an array of {dtype}, which is not plain data")
    return dtype
