"""Limits on what is read, well above real use. Each is raised by an environment variable."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

from morelli.errors import Advice, InputError, UsageError

MEGABYTE = 2**20
OFFICE = (".xlsx", ".xlsm", ".xls", ".ods", ".docx")


@dataclass(frozen=True)
class Limit:
    """One limit, and the message with which input beyond it is refused."""

    setting: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        given = os.environ.get(self.setting, str(self.default))
        if not given.isdecimal():
            raise UsageError(f"{self.setting} is {given!r}. Give a whole number of {self.unit}.")
        return int(given)

    def check(self, amount: float, where: object, *advice: Advice) -> None:
        if amount > self.value:
            raise self.refusal(where, *advice)

    def refusal(self, where: object, *advice: Advice) -> InputError:
        raising = Advice(f"Raise {self.setting} to read it.", "environment")
        problem = f"{where}: over the limit of {self.value:,} {self.unit}."
        return InputError(problem, raising, *advice)


PIXELS = Limit("MORELLI_MAX_PIXELS", 500_000_000, "pixels")  # of one image, but not a mosaic
FRAMES = Limit("MORELLI_MAX_FRAMES", 10_000, "frames")  # of one image file
FILE_SIZE = Limit("MORELLI_MAX_FILE_MB", 4096, "megabytes")  # of one file, unpacked
ROWS = Limit("MORELLI_MAX_ROWS", 50_000_000, "rows")  # of one table
# Beyond which search uses an index, if the extra `index` is installed.
EXACT_SEARCH = Limit("MORELLI_MAX_EXACT_SEARCH", 100_000, "vectors")
# Beyond which `ask` holds only the documents' in memory. Nothing is refused.
HELD_PASSAGES = Limit("MORELLI_MAX_HELD_PASSAGES", 20_000, "passages")
UPLOAD = Limit("MORELLI_MAX_UPLOAD_MB", 512, "megabytes")  # of one request to the web app
CLAIM_LENGTH = Limit("MORELLI_MAX_CLAIM", 2000, "characters")  # of one sentence to check
QUESTION_LENGTH = Limit("MORELLI_MAX_QUESTION", 2000, "characters")  # of a question or a search
CLASSES = Limit("MORELLI_MAX_CLASSES", 1000, "classes")  # to classify among or tune on
NESTING = Limit("MORELLI_MAX_NESTING", 64, "levels of nesting")  # in JSON and XML
HTML_NESTING = Limit("MORELLI_MAX_HTML_NESTING", 1000, "elements inside one another")  # in HTML


def check_file(path: Path) -> None:
    """Office files and EPUBs are archives, and count at their unpacked size."""
    size = path.stat().st_size
    if path.suffix.lower() in (*OFFICE, ".epub") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    FILE_SIZE.check(size / MEGABYTE, path)
