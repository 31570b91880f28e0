"""Tables as people save them: text with any usual separator, or a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from horme.errors import HormeError
from horme.purpose.errors import quoted

MOST_BYTES = 32 * 2**20
SEPARATORS = ",;\t| "
SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how xlsx and ods files begin, and xls
TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}

Line = tuple[str, list[str]]  # where it is, and its cells

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?")  # noqa: RUF001
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TYPESET = str.maketrans("\u2212\u2013\xa0\u202f\u2009", "--   ")
_SWAP = str.maketrans(".,", ",.")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise HormeError(f"{path}: {error.strerror}. Give the path of a CSV, JSON or Excel file.") from None
    if len(raw) > MOST_BYTES:
        raise HormeError(f"{path}: the file is over {MOST_BYTES // 2**20} MiB. Give fewer states.")
    return raw


def decoded(raw: bytes) -> str:
    return raw.decode(json.detect_encoding(raw), "replace")


def readings(path: Path, raw: bytes) -> Iterator[Iterator[Line]]:
    """The ways to take a file as a table: by each sheet, or by each separator."""
    if not raw.startswith(SPREADSHEETS):
        text = decoded(raw)
        yield from (_split(path, text, separator) for separator in SEPARATORS)
        return
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            yield ((f"{path}:{name}:{at}", [str(c).strip() for c in row]) for at, row in enumerate(rows, 1))
    except CalamineError as error:
        raise HormeError(f"{path}: not a readable spreadsheet ({error}). Save it as CSV.") from None


def _split(path: Path, text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield f"{path}:{reader.line_num}", [cell.strip(" \t\xa0\ufeff\u200b\x1a") for cell in cells]
    except csv.Error as error:
        raise HormeError(f"{path}:{reader.line_num}: {error}. Close the quote, or save it as CSV.") from None


def is_comment(line: list[str]) -> bool:
    """A spreadsheet's `#N/A` is none."""
    return line[0].startswith("# ") or (line[0].startswith("#") and not any(line[1:]))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first number that leaves no doubt."""
    for cell in cells:
        if not _EITHER_WAY.fullmatch(text := cell.translate(_TYPESET)) and not text.startswith("["):
            marks = re.findall("[.,]", text)
            if marks and marks.count(marks[-1]) == 1:
                return str(marks[-1])
    return None


def number(cell: Any, mark: str | None) -> float:
    """A cell's value, where decimals follow `mark`. Raises ValueError with the cause and the remedy."""
    if isinstance(cell, int | float):
        return float(cell)
    text = str(cell).translate(_TYPESET).strip()
    if text.casefold() in TRUTHS:
        return TRUTHS[text.casefold()]
    if not mark and "," in text and _EITHER_WAY.fullmatch(text):
        raise ValueError(
            f"{quoted(cell)}, whose comma may mark decimals or thousands. Use a point, or no mark"
        )
    text = text.translate(_SWAP) if mark == "," else text
    if _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text):
        return float(re.sub(r"[^\d.eE+-]", "", text))
    style = ", with a decimal comma like the others" if mark == "," else ""
    raise ValueError(f"{quoted(cell) if text else 'empty'}. Give a number{style}")
