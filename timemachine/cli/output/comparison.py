"""Formats one file's comparison as text or JSON. Changes are marked with signs as well as with colour."""

from collections.abc import Iterator

import click

from timemachine.cli.context import Json
from timemachine.compare.grids import Grid, SheetComparison
from timemachine.compare.values import Comparison, Edit, EditKind, Op, Side, TextComparison
from timemachine.system.display import printable
from timemachine.system.language import _

_CONTEXT_CHARACTERS = 80
_MOST_EDITS = 200


def content_json(comparison: Comparison) -> Json:
    return {
        "kind": comparison.kind.value,
        "status": comparison.status.value,
        "removed": comparison.removed(),
        "added": comparison.added(),
        "notes": comparison.notes,
        "summary": comparison.summary,
        "edits": [_edit_json(edit) for edit in comparison.edits],
    }


def _edit_json(edit: Edit) -> Json:
    return {
        "id": edit.id,
        "kind": edit.kind.value,
        "where": edit.where,
        "before": edit.before,
        "after": edit.after,
        "name": edit.name,
        "can_put_back": edit.can_put_back,
        "reason": edit.reason,
    }


def content_lines(comparison: Comparison) -> Iterator[str]:
    if comparison.summary and comparison.summary not in comparison.notes:
        yield click.style(_safe(comparison.summary), bold=True)
    yield from map(_safe, comparison.notes)
    if comparison.text:
        yield from _text_lines(comparison.text)
    for sheet in comparison.sheets:
        yield from _sheet_lines(sheet)
    for edit in comparison.edits:
        if edit.kind is EditKind.FORMATTING:
            yield ""
            yield click.style(_safe(" · ".join(filter(None, (f"~ {edit.name}", edit.where)))), fg="magenta")
            yield f"  {_shortened(edit.after or edit.before)}"
    if edits := [edit for edit in comparison.edits if edit.can_put_back][:_MOST_EDITS]:
        yield ""
        yield _("Edits for “timemachine put-back --edit”:")
        for edit in edits:
            yield f"  {edit.id:<6} {_safe(edit.where)}: {_safe((edit.name or edit.before or edit.after)[:60])}"


def _safe(text: str) -> str:
    return "\t".join(map(printable, text.replace("\n", " ↵ ").split("\t")))


def _marked(text: str, sign: str) -> str:
    spelled, colour = (f"[-{text}-]", "red") if sign == "-" else (f"{{+{text}+}}", "green")
    return click.style(_safe(spelled), fg=colour)


def _text_lines(text: TextComparison) -> Iterator[str]:
    for block in text.blocks:
        if block.op is Op.SAME:
            continue
        place = _("line {n}") if text.code else _("paragraph {n}")
        start = block.after[0] if block.after[1] > block.after[0] else block.before[0]
        moved = f" ({_('moved')})" if block.op is Op.MOVED else ""
        yield ""
        yield click.style(f"@ {place.format(n=start + 1)}{moved}", fg="cyan")
        for sign, side, span in (("-", text.before, block.before), ("+", text.after, block.after)):
            yield from (f"{sign} {_paragraph(side, index, sign)}" for index in range(*span))


def _paragraph(side: Side, index: int, sign: str) -> str:
    text, pieces, position = side.paragraphs[index], [], 0
    spans: list[tuple[int, int]] = []
    for start, end in side.marks.get(index, ()):
        if spans and text[spans[-1][1] : start].strip() == "":
            start = spans.pop()[0]
        spans.append((start, end))
    for start, end in spans:
        pieces += [_shortened(text[position:start]), _marked(text[start:end], sign)]
        position = end
    return "".join([*pieces, _shortened(text[position:])])


def _shortened(unchanged: str) -> str:
    if len(unchanged) > 3 * _CONTEXT_CHARACTERS:
        unchanged = f"{unchanged[:_CONTEXT_CHARACTERS]} … {unchanged[-_CONTEXT_CHARACTERS:]}"
    return _safe(unchanged)


def _sheet_lines(sheet: SheetComparison) -> Iterator[str]:
    if sheet.change_count:
        yield ""
        if sheet.name:
            yield click.style(f"@ {_safe(sheet.name)}", fg="cyan")
    for row in sheet.rows:
        if row.op is Op.MOVED and row.before is not None and row.after is not None:
            yield "~ " + _("row {old} moved to row {new}").format(old=row.before + 1, new=row.after + 1)
        if (
            row.op in (Op.ADDED, Op.REMOVED)
            or row.before in sheet.before.marks
            or row.after in sheet.after.marks
        ):
            for sign, grid, index in (("-", sheet.before, row.before), ("+", sheet.after, row.after)):
                if index is not None:
                    yield f"{sign} {index + 1:>4}  {_row(grid, index, sign)}"


def _row(grid: Grid, index: int, sign: str) -> str:
    marks, formulas = grid.marks.get(index, ()), grid.formulas.get(index, {})
    return " | ".join(
        _marked(f"{cell} {formulas.get(column, '')}".strip(), sign) if column in marks else _safe(cell)
        for column, cell in enumerate(grid.rows[index])
    )
