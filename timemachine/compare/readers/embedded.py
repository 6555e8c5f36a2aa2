"""A file inside another: a workbook in a report, an old chart on a slide, a passage in HTML."""

import io
import struct
import tempfile
from contextvars import ContextVar
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.content import Content, Document
from timemachine.compare.readers.extras import embedded_digest
from timemachine.compare.tables.number_format import general
from timemachine.compare.workbook import Workbook
from timemachine.system.language import _

_MOST_ROWS = 500
_CHART_START, _NUMBER, _LABEL = b"\x09\x08\x10\x00\x80\x06", 3, 4
_is_inside = ContextVar("is_inside", default=False)  # so that files cannot nest without end


def add_embedded(document: Document, data: bytes, name: str) -> bool:
    """Adds what an embedded file says. If that cannot be read, it says so by its result, and notes a digest."""
    content = None if _is_inside.get() else _read(data, name)
    if isinstance(content, Document):
        document.extend(content)
    elif isinstance(content, Workbook):
        rows = [row for sheet in content.sheets for row in sheet.rows if any(row)]
        for row in rows[:_MOST_ROWS]:
            document.add_row(row)
        hidden = [rows[_MOST_ROWS:], [sheet.formulas for sheet in content.sheets]]
        document.details[_changed(name)] = embedded_digest(str(hidden).encode())
    else:
        document.details[_changed(name)] = embedded_digest(data)
    return isinstance(content, Document | Workbook)


def _changed(name: str) -> str:
    return _("An embedded file changed.") + "\0" + name


def _read(data: bytes, name: str) -> Content | None:
    from timemachine.compare.readers.detect import detect
    from timemachine.compare.readers.registry import read
    from timemachine.compare.values import Kind

    token = _is_inside.set(True)
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "embedded")
            path.write_bytes(data := _unwrapped(data))
            if data.startswith(_CHART_START):
                return _old_chart(data)
            format = detect(path, name.removesuffix(".bin"))
            return read(format, path, name) if format.kind in (Kind.TEXT, Kind.DOCUMENT, Kind.TABLE) else None
    except (MemoryError, ImportError):
        raise
    except Exception:  # the file around it is sound, and the digest still shows a change
        return None
    finally:
        _is_inside.reset(token)


def _unwrapped(data: bytes) -> bytes:
    """The newer Office file or the Microsoft Graph chart inside an OLE object; any other as it is."""
    import olefile

    if data.startswith(olefile.MAGIC):
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            for name in filter(file.exists, ("Package", "Workbook")):
                inner: bytes = file.openstream(name).read()
                if name == "Package" or inner.startswith(_CHART_START):
                    return inner
    return data


def _old_chart(stream: bytes) -> Document:
    """The data sheet of a Microsoft Graph chart."""
    rows: dict[int, dict[int, str]] = {}
    position = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        record, position = stream[position + 4 : position + 4 + size], position + 4 + size
        if kind in (_NUMBER, _LABEL):
            row, column = struct.unpack_from("<HH", record)
            rows.setdefault(row, {})[column] = (
                general(struct.unpack_from("<d", record, 7)[0])
                if kind == _NUMBER
                else record[9:].decode("utf-16-le" if record[8] & 1 else "latin-1", "replace")
            )
    document, columns = Document(), sorted({column for cells in rows.values() for column in cells})
    limits.check_cells(len(rows) * len(columns))
    for _row, cells in sorted(rows.items()):
        document.add_row([cells.get(column, "") for column in columns])
    return document
