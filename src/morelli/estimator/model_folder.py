"""An exported model on disk, with its card."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from morelli.astronomy.sky import with_unit
from morelli.errors import InputError
from morelli.estimator.portable import EXAMPLES, MANIFEST, Fits, ModelFiles
from morelli.options.classifier import HOST, ClassifierOptions
from morelli.version import __version__

CARD = "README.md"
OWN_FILES = (MANIFEST, EXAMPLES, "diagram.*", "encoder/*", "finder/*", "lora/*")


def is_model_folder(folder: str | Path) -> bool:
    return (Path(folder).expanduser() / MANIFEST).is_file()


def check_destination(folder: Path) -> None:
    """It may be new, empty, or hold an earlier export and nothing else."""
    if not folder.exists():
        return
    own = {name.partition("/")[0] for name in _names(folder)} | {CARD}
    is_free = folder.is_dir() and not any(folder.iterdir())
    if not (is_free or (is_model_folder(folder) and {f.name for f in folder.iterdir()} <= own)):
        raise InputError(f"{folder} holds other files. Name a new or empty folder.")


def write_model(folder: Path, files: ModelFiles) -> None:
    """Whole or not at all."""
    check_destination(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export-", dir=folder.parent) as parent:
        draft = Path(parent, "new")
        for name, data in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        if folder.exists():
            shutil.move(folder, Path(parent, "former"))
        draft.rename(folder)


def read_model(folder: Path) -> ModelFiles:
    if not is_model_folder(folder):
        raise InputError(f"No model in {folder}. `morelli model export DIR {folder}` writes one.")
    return {name: (folder / name).read_bytes() for name in _names(folder)}


def _names(folder: Path) -> list[str]:
    files = (file for pattern in OWN_FILES for file in folder.glob(pattern) if file.is_file())
    return [file.relative_to(folder).as_posix() for file in files]


def card_for(fits: Fits, options: ClassifierOptions) -> str:
    """What a stranger needs to know before trusting the model."""
    task, level = next(iter(fits.values())).labeller.task, options.level
    counts = task.known.counts.tolist() if task.known else [0] * len(task.classes)
    classes = ", ".join(f"{name} ({n:,})" for name, n in zip(task.classes, counts, strict=True))
    surveys = next(iter(fits.values())).surveyor.survey.surveys
    each = (", ".join(f"{k} {with_unit(k, v)}" for k, v in c.items()) for c in surveys.conditions)
    declared = "".join(f"; {n:,} with {c}" for n, c in zip(surveys.counts, each, strict=True) if c)
    scaling = ", ".join(f"{name} {value}" for name, value in task.domain.fits if value is not None)
    rows = [
        f"| {'On the source' if positions == HOST else 'Rough, as a source finder gives them'} "
        f"| {one.labeller.spec.name} | {one.expected or 'Not measured'} |"
        for positions, one in fits.items()
    ]
    return "\n".join(
        [
            "---\nlibrary_name: morelli\npipeline_tag: image-classification\n---\n",
            f"# A classifier of images of a {task.domain.subject}\n",
            f"Made with Morelli {__version__}. Its classes, with their labelled images: {classes}.",
            f"FITS images are prepared with {scaling}{declared}.\n",
            "```sh\nmorelli classify THIS_FOLDER images/ --out labels.csv\n```\n",
            "| Positions | Method | Error on held-out labels |\n|---|---|---|",
            *rows,
            f"\nThose errors and the {level:.0%} candidate sets hold for images like the labelled",
            f"ones. `{MANIFEST}` holds their ids and labels, and `{EXAMPLES}` their vectors.",
            "The images are there too, so their terms of use apply to this folder.\n"
            if options.with_images and task.known and task.has_images
            else "The images themselves are not here.\n",
        ]
    )
