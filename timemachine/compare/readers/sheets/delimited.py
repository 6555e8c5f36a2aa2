"""CSV and its relatives, with any common separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.formats import extension
from timemachine.compare.readers.encoding import SAMPLE_BYTES, decode_file
from timemachine.compare.workbook import Sheet, Workbook
from timemachine.system.language import _

_SAMPLE_ROWS = 200
_DECIMAL_COMMA = re.compile(r"(?<![^\n;\t|])[^\w\n]{0,3}\d[\d. ]*,\d+[^\w\n,]{0,3}(?![^\n;\t|])")


def read_delimited(path: Path, name: str) -> Workbook:
    csv.field_size_limit(limits.MAX_TEXT_BYTES)
    decoded = decode_file(path)
    text = decoded.text
    names = {",": _("comma"), ";": _("semicolon"), "\t": _("tab"), "|": _("vertical bar")}
    separator, is_stated = separator_of(text, name)
    text = text.partition("\n")[2] if is_stated else text
    limits.check_cells(text.count(separator) + text.count("\n"))
    workbook = Workbook(storage=decoded.storage)
    try:
        rows = list(_rows(text, separator, strict=True))
    except csv.Error:
        # One stray quotation mark would swallow every row after it.
        rows = list(_rows(text, separator))
        if any(cell.count("\n") > 1 and separator in cell for row in rows for cell in row):
            rows = [next(_rows(line, separator), []) for line in text.split("\n")]
            workbook.notes.append(_("A quotation mark is never closed, so each line is shown as one row."))
    if any(len(row) > 1 for row in rows):
        workbook.storage[_("separator")] = names.get(separator, separator)
    workbook.sheets.append(Sheet(_("Table"), rows))
    return workbook


def separator_of(text: str, name: str) -> tuple[str, bool]:
    """The separator, and whether the first line does nothing but name it, as Excel allows."""
    if stated := re.match(r'"?sep=([^\n"])"?[,;\t]*\n', text):
        return stated[1], True
    usual = "," if extension(name) == "csv" else "\t"
    return max(",;\t|", key=lambda each: (_fit(text[:SAMPLE_BYTES], each), each == usual)), False


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ", strict=strict
    )


def _fit(sample: str, separator: str) -> float:
    """How well the separator cuts the rows to one width. Titles and ragged rows only lower the score."""
    if separator == ",":
        others = any(other in sample for other in ";\t|")
        sample = _DECIMAL_COMMA.sub(lambda found: "0" if others else found[0], sample)
    rows = [row for row in islice(_rows(sample, separator), _SAMPLE_ROWS) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, agreeing = widths.most_common(1)[0]
    stray_quotes = sum(any(cell.count('"') % 2 for cell in row) for row in rows)
    score = (agreeing + widths.total() - stray_quotes) / len(rows)
    # Commas also occur in ordinary text, so they lose a tie.
    return score + min(width, 20) / 1000 - 0.02 * (separator == ",") if widths.total() * 4 >= len(rows) else 0
