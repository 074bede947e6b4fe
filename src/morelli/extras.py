"""Libraries that only some jobs need. A missing one names the command that installs it."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from morelli.errors import Advice, InputError, MorelliError, advised

# The module that each extra of pyproject.toml brings.
EXTRAS = {
    "gemini": "google.genai",  # Google's models
    "mcp": "mcp",  # serving a collection to an assistant
    "ray": "ray",  # working on several cores or machines
    "index": "faiss",  # quick search among very many vectors
    "captions": "pycocoevalcap",  # scoring captions in the experiments; it needs Java
    "heic": "pillow_heif",  # HEIC pictures; its library bundles the GPL-licensed x265
    "xls": "xlrd",  # old Excel workbooks
    "ods": "odfdo",  # OpenDocument spreadsheets
    "parquet": "pyarrow",  # Parquet files
    "scans": "imagecodecs",  # PNG and TIFF images with 16 bits to a colour
    "photographs": "cv2",  # asking about an image that is not in the collection
    "lora": "peft",  # tuning and using adapters
}


class MissingExtra(MorelliError):
    """A library that is not installed."""


def is_installed(extra: str) -> bool:
    try:
        return find_spec(EXTRAS[extra]) is not None
    except (ImportError, ValueError):
        return False


def how_to_install(extra: str) -> str:
    command = f"pip install '.[{extra}]'"
    return advised("", Advice(f"In Morelli's folder, run: {command}", "environment"))


def require(extra: str, purpose: str) -> Any:
    try:
        return import_module(EXTRAS[extra])
    except ImportError as error:
        problem = f"{purpose} needs the extra morelli[{extra}]."
        raise MissingExtra(f"{problem} {how_to_install(extra)}") from error


def require_for(file: object, extra: str, purpose: str) -> Any:
    """For one file among many, so that the others still load."""
    try:
        return require(extra, purpose)
    except MissingExtra as error:
        raise InputError(f"{file}: {error}") from error
