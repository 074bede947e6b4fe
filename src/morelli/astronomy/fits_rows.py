"""A long FITS table, read and written a block of rows at a time."""

import io
import pickle
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from morelli.astronomy.cards import BLOCK, lenient
from morelli.astronomy.frames import FRAME

ESCAPED = "ESCAPED"  # the card of a table whose texts are
_UNFIT = re.compile(r"[^ -~]|\\(?=[uU])")  # the standard allows only printable ASCII
_ESCAPE = re.compile(rb"\\u[0-9a-f]{4}|\\U00(?:0[0-9a-f]|10)[0-9a-f]{4}")


def escaped(text: str) -> bytes:
    """In ASCII, with `\\u00e9` for é."""

    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"

    return _UNFIT.sub(escape, text).encode()


def unescaped(text: bytes) -> bytes:
    """In UTF-8."""
    return _ESCAPE.sub(lambda found: chr(int(found[0][2:], 16)).encode(errors="replace"), text)


@dataclass(frozen=True)
class FitsRows:
    """The rows of a binary table that has no heap, in a file that is not compressed."""

    path: Path
    header: Any
    start: int  # of the first row, in bytes

    def __len__(self) -> int:
        return int(self.header["NAXIS2"])

    def take(self, rows: Sequence[int], *, masked: bool) -> Any:
        """As an astropy table. Unless it is `masked`, a missing float is NaN."""
        from astropy.io import fits
        from astropy.table import Table

        header, width = self.header.copy(), self.header["NAXIS1"]
        header["NAXIS2"] = len(rows)
        parts = []
        with self.path.open("rb") as file:
            for row in rows:
                file.seek(self.start + row * width)
                parts.append(file.read(width))
        data = b"".join(parts)
        if len(data) < width * len(rows):
            raise EOFError("the file is cut short")
        headers = fits.PrimaryHDU().header.tostring() + header.tostring()
        small = io.BytesIO(headers.encode() + data + bytes(-len(data) % BLOCK))
        return Table.read(small, format="fits", hdu=1, mask_invalid=masked)


def write_fits_blocks(
    file: Path, blocks: Iterable[Any], about: Callable[[], Mapping[str, str]]
) -> None:
    """One table from astropy tables with the same columns. `about` is asked after the last.

    The header states the number of rows and each text's width, so the blocks wait on disk.
    """
    import numpy as np

    kinds: dict[str, Any] = {}
    nulls: dict[str, Any] = {}  # of the columns that have missing values
    lengths = []
    with TemporaryFile(dir=file.parent) as waiting, file.open("wb") as out:
        for block in blocks:
            for name, column in block.columns.items():
                kinds[name] = np.promote_types(kinds.get(name, column.dtype), column.dtype)
                if hasattr(column, "mask"):
                    nulls.setdefault(name, column.fill_value)
            lengths.append(len(block))
            pickle.dump(block, waiting)
        waiting.seek(0)
        for number in range(len(lengths)):
            block = _widened(pickle.load(waiting), kinds, nulls)
            block.meta.update(about())
            primary, header, data = _parts(block)
            if number == 0:
                header["NAXIS2"] = sum(lengths)
                _describe(block, header)
                out.write(primary + header.tostring().encode())
            out.write(data)
        out.write(bytes(-out.tell() % BLOCK))


def _describe(table: Any, header: Any) -> None:
    """In the cards that TOPCAT reads, and the standard's for the frame of one column."""
    header[ESCAPED] = True, r"in text, \uXXXX is a character beyond ASCII"
    for number, column in enumerate(table.itercols(), start=1):
        system, equinox = column.meta.get(FRAME) or ("", 0)
        cards = {"TUCD": column.meta.get("ucd"), "TCOMM": column.description, "RADE": system}
        header.update({f"{key}{number}": escaped(v).decode() for key, v in cards.items() if v})
        if system in ("FK4", "FK5"):
            header[f"EQUI{number}"] = float(equinox)


def _widened(block: Any, kinds: dict[str, Any], nulls: dict[str, Any]) -> Any:
    from astropy.table import MaskedColumn

    for name, kind in kinds.items():
        column = block[name].astype(kind)
        if name in nulls and not hasattr(column, "mask"):
            column = MaskedColumn(column, fill_value=nulls[name])
        block.replace_column(name, column, copy=False)
    return block


def _parts(table: Any) -> tuple[bytes, Any, bytes]:
    """Of its FITS file: the primary HDU, the table's header, and the rows with no padding."""
    from astropy.io import fits

    file = io.BytesIO()
    with lenient():  # a unit that the format has no word for
        table.write(file, format="fits")
    file.seek(0)
    fits.Header.fromfile(file)
    primary = file.getvalue()[: file.tell()]
    header = fits.Header.fromfile(file)
    return primary, header, file.read(header["NAXIS1"] * header["NAXIS2"])
