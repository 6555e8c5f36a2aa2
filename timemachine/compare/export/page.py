"""Comparisons as one HTML page that needs nothing else. It keeps to what Qt can also lay out as a PDF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape

from timemachine.compare.grids import Grid, SheetComparison
from timemachine.compare.markup import paragraphs_html, picture_html
from timemachine.compare.references import column_letters
from timemachine.compare.values import Comparison, EditKind, Op, PictureComparison, Span, TextComparison
from timemachine.system.language import _, ngettext

_CONTEXT = 2  # unchanged paragraphs on each side of a change
_MOST_PARAGRAPHS, _MOST_ROWS, _MOST_COLUMNS = 10_000, 3000, 10
_PICTURE_WIDTH = 310
_REMOVED = '<del><span class="removed">', "</span></del>"
_ADDED = '<ins><span class="added">', "</span></ins>"
_REFORMATTED = '<span class="reformatted">', "</span>"
_STYLE = """
body { font-family: Inter, 'Segoe UI', Helvetica, Arial, sans-serif; font-size: 10pt; color: #1c2030; }
h1 { font-size: 14pt; margin: 6px 0; } h2 { font-size: 12pt; margin: 6px 0; } h3, h4 { font-size: 10pt; margin: 6px 0; }
p { margin: 3px 0; white-space: pre-wrap; } del, ins { text-decoration: none; }
table { border-collapse: collapse; margin: 6px 0 12px 0; }
td { vertical-align: top; } th { background-color: #f1f2f7; text-align: left; }
.grid td, .grid th { border: 1px solid #d5d9e4; }
.title { font-size: 18pt; } .file { margin-top: 26px; font-size: 13pt; }
.quiet { color: #5b6275; } .fold { color: #5b6275; background-color: #f4f5f9; text-align: center; }
.was { background-color: #fdeeec; } .now { background-color: #e9f7ee; } .shifted { background-color: #e7f3f8; }
.removed { color: #9c1c14; background-color: #f9cbc6; text-decoration: line-through; }
.added { color: #115c2c; background-color: #b9e8c7; text-decoration: underline; }
.reformatted { background-color: #e9e0fa; } .name { color: #6434b0; }
"""
# A browser gets margins too. Qt takes them from the paper.
_SCREEN = """@media screen {
body { max-width: 1100px; margin: 24px auto; padding: 0 16px; }
table { table-layout: fixed; overflow-wrap: anywhere; } img { max-width: 100%; }
}"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass
class Section:
    """One file of a page."""

    name: str
    happened: str = ""  # such as "added"
    comparison: Comparison | None = None
    pages: Sequence[PictureComparison] = ()  # of a PDF, those that were drawn
    unmarked: list[str] = field(default_factory=list)


def page_html(title: str, labels: tuple[str, str], sections: Sequence[Section]) -> str:
    """Adds to each section's `unmarked` what it leaves out."""
    span = _("Changes from {before} to {after}").format(before=labels[0], after=labels[1])
    parts = [f'<h1 class="title">{escape(title)}</h1>', _quiet(span)]
    is_report = len(sections) != 1 or sections[0].name != title
    if is_report:
        rows = (
            f"<tr><td>{escape(each.name)}</td><td>{escape(each.happened)}</td>"
            f"<td>{escape(each.comparison.summary if each.comparison else '')}</td></tr>"
            for each in sections
        )
        parts.append(_table("".join(rows), "grid") if sections else _quiet(_("No changes.")))
    for section in sections:
        if is_report and (section.comparison or section.unmarked):
            parts.append(f'<h2 class="file">{escape(section.name)}</h2>')
        parts += _section(section, labels)
    return (
        '<!DOCTYPE html><html><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<title>{escape(title)}</title><style>{_STYLE}</style><style media="screen">{_SCREEN}</style></head>'
        f"<body>{''.join(parts)}</body></html>"
    )


def _section(section: Section, labels: tuple[str, str]) -> Iterator[str]:
    if comparison := section.comparison:
        yield f"<p><b>{escape(': '.join(filter(None, (section.happened, comparison.summary))))}</b></p>"
        section.unmarked[:0] = comparison.notes
        heading = f'<tr><th width="50%">{escape(labels[0])}</th><th width="50%">{escape(labels[1])}</th></tr>'
        if comparison.text and not (comparison.text.before.paragraphs and comparison.text.after.paragraphs):
            yield _whole_text(comparison.text, section.unmarked)
        elif comparison.text:
            names = {
                e.text.after[0]: e.name for e in comparison.edits if e.text and e.kind is EditKind.FORMATTING
            }
            yield _table(heading + "".join(_text_rows(comparison.text, names, section.unmarked)))
        for sheet in comparison.sheets:
            if sheet.change_count or sheet.reformatted:
                yield f"<h3>{escape(sheet.name)}</h3>" + _table(
                    "".join(_sheet_rows(sheet, section.unmarked)), "grid"
                )
        yield from (
            f'<p class="name">{escape(e.where)}: {escape(e.name)}</p>'
            for e in comparison.edits
            if e.grid and e.name
        )
        if pictures := [*filter(None, [comparison.picture]), *section.pages]:
            yield _table(heading + "".join(map(_picture_row, pictures)))
        if not (comparison.text or comparison.sheets or pictures or comparison.notes):
            section.unmarked.append(_("The contents of this kind of file cannot be shown."))
    if section.unmarked:
        yield (
            _quiet(_("What it does not mark:"))
            + "<ul>"
            + "".join(f"<li>{escape(each)}</li>" for each in section.unmarked)
            + "</ul>"
        )


def _whole_text(text: TextComparison, unmarked: list[str]) -> str:
    """A file that came or went has the page's full width, and no mark on every word."""
    side, tone = (text.after, "now") if text.after.paragraphs else (text.before, "was")
    if len(side.paragraphs) > _MOST_PARAGRAPHS:
        unmarked.append(_("Only the first {n:,} paragraphs are shown.").format(n=_MOST_PARAGRAPHS))
    shown = paragraphs_html(side, range(min(len(side.paragraphs), _MOST_PARAGRAPHS)))
    return _table(f'<tr><td class="{tone}">{shown}</td></tr>')


def _text_rows(text: TextComparison, names: dict[int, str], unmarked: list[str]) -> Iterator[str]:
    def row(before: Span, after: Span, classes: tuple[str, str] = ("", ""), remark: str = "") -> str:
        cells = (
            paragraphs_html(side, range(*span), [(side.marks, *tags), (side.reformatted, *_REFORMATTED)])
            for side, span, tags in ((text.before, before, _REMOVED), (text.after, after, _ADDED))
        )
        said = "; ".join(filter(None, (remark, *map(names.get, range(*after)))))
        (left, right), name = cells, f'<p class="name">{escape(said)}</p>' * bool(said)
        was, now = classes[0] * bool(left), classes[1] * bool(right)
        return f'<tr><td class="{was}">{left}</td><td class="{now}">{right}{name}</td></tr>'

    shown = 0
    for number, block in enumerate(text.blocks):
        (i, old_end), (j, end) = block.before, block.after
        if block.op is not Op.SAME:
            room = max(_MOST_PARAGRAPHS - shown, 0)
            if max(old_end - i, end - j) > room:
                unmarked.append(_("Only the first {n:,} paragraphs are shown.").format(n=_MOST_PARAGRAPHS))
            is_moved = block.op is Op.MOVED
            classes = ("shifted", "shifted") if is_moved else ("was", "now")
            yield row(
                (i, min(old_end, i + room)),
                (j, min(end, j + room)),
                classes,
                _("Moved") * (is_moved and j < end),
            )
            if (shown := shown + max(old_end - i, end - j)) > _MOST_PARAGRAPHS:
                return
            continue
        near = {
            *range(j, j + _CONTEXT * (number > 0)),
            *range(end - _CONTEXT * (number < len(text.blocks) - 1), end),
        }
        hidden = 0
        for n in range(j, end + 1):
            is_shown = n < end and (
                n in near or n in names or n in text.after.reformatted or end - j <= 2 * _CONTEXT + 2
            )
            if hidden and (is_shown or n == end):
                words = ngettext("{n:,} unchanged paragraph", "{n:,} unchanged paragraphs", hidden).format(
                    n=hidden
                )
                yield f'<tr><td colspan="2" class="fold" align="center">{escape(words)}</td></tr>'
            hidden = 0 if is_shown else hidden + 1
            if is_shown:
                yield row((i + n - j, i + n - j + 1), (n, n + 1))


def _sheet_rows(sheet: SheetComparison, unmarked: list[str]) -> Iterator[str]:
    """The changed rows, under the sheet's own headings. Of a wide sheet, the first columns and those that changed."""
    changed = [
        (at, pair)
        for at, pair in enumerate(sheet.rows)
        if pair.op is not Op.SAME
        or at in sheet.reformatted
        or pair.before in sheet.before.marks
        or pair.after in sheet.after.marks
    ]
    if len(changed) > _MOST_ROWS:
        unmarked.append(_("Only the first {n:,} changes are listed.").format(n=_MOST_ROWS))
    changed = changed[:_MOST_ROWS]
    old, new = ({c for each in grid.marks.values() for c in each} for grid in (sheet.before, sheet.after))
    columns = [
        (n, pair)
        for n, pair in enumerate(sheet.columns)
        if n < 2 or len(sheet.columns) <= _MOST_COLUMNS or pair.before in old or pair.after in new
    ]
    top = sheet.rows[sheet.heading_row] if sheet.heading_row is not None else None
    for start in range(0, len(columns), _MOST_COLUMNS):  # what is wider than the paper goes on below
        part = columns[start : start + _MOST_COLUMNS]
        headings = (
            (
                top
                and (
                    _text(sheet.after, top.after, each.after) or _text(sheet.before, top.before, each.before)
                )
            )
            or column_letters(each.before or 0 if each.after is None else each.after)
            for _n, each in part
        )
        yield (
            f'<tr><th width="7%">{escape(_("Row"))}</th>'
            + "".join(f"<th>{escape(each)}</th>" for each in headings)
            + "</tr>"
        )
        for at, pair in changed:
            number = f"{(pair.before or 0) + 1} → " * (pair.op is Op.MOVED) + str(
                (pair.before or 0 if pair.after is None else pair.after) + 1
            )
            cells = (
                _cell(
                    sheet,
                    (pair.before, each.before),
                    (pair.after, each.after),
                    n in sheet.reformatted.get(at, ()),
                )
                for n, each in part
            )
            yield f'<tr><td class="quiet">{number}</td>{"".join(cells)}</tr>'


def _cell(
    sheet: SheetComparison,
    old: tuple[int | None, int | None],
    new: tuple[int | None, int | None],
    is_reformatted: bool,
) -> str:
    pieces = []
    formulas = [
        grid.formulas.get(row or 0, {}).get(column or 0, "") if None not in (row, column) else ""
        for grid, (row, column) in ((sheet.before, old), (sheet.after, new))
    ]
    for grid, (row, column), tags, formula in zip(
        (sheet.before, sheet.after), (old, new), (_REMOVED, _ADDED), formulas, strict=True
    ):
        if row is not None and column in grid.marks.get(row, ()):
            is_typed = column not in grid.followed.get(row, ())
            pieces.append(escape(f"{_text(grid, row, column)} {formula * is_typed}".strip()).join(tags))
    plain = escape(_text(sheet.after, *new))
    return f"<td>{' '.join(pieces) or (plain.join(_REFORMATTED) if is_reformatted else plain)}</td>"


def _text(grid: Grid, row: int | None, column: int | None) -> str:
    return (
        grid.rows[row][column]
        if row is not None and column is not None and column < len(grid.rows[row])
        else ""
    )


def _picture_row(pictures: PictureComparison) -> str:
    cells = (
        picture_html(each.data, min(each.width, _PICTURE_WIDTH)) if each else ""
        for each in (pictures.before, pictures.after)
    )
    return "<tr>" + "".join(f"<td>{each}</td>" for each in cells) + "</tr>"


def _table(rows: str, kind: str = "") -> str:
    return f'<table width="100%" cellspacing="0" cellpadding="5" class="{kind}">{rows}</table>'


def _quiet(text: str) -> str:
    return f'<p class="quiet">{escape(text)}</p>'
