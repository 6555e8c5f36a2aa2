"""Notes on what a workbook holds besides its cells, such as charts, names and drop-down lists."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from timemachine.compare.references import Area
from timemachine.compare.tables.alignment import Alignment
from timemachine.compare.tables.formulas import FormulaJudge
from timemachine.compare.workbook import Detail, Thing
from timemachine.system.language import _

_MOST_PAIRED = 100  # of one kind
_MEASURE_ROUNDING, _LEAST_POINTS = 0.12, 2
_LONGEST_QUOTE = 120
_FLOATING = (Thing.CHART, Thing.PICTURE, Thing.SHAPE, Thing.TEXT_BOX)


def detail_notes(
    before: list[Detail], after: list[Detail], home: Alignment, judge: FormulaJudge, sheet: str
) -> Iterator[str]:
    """`sheet` is empty for the details of the workbook as a whole."""
    old, new = defaultdict(list), defaultdict(list)
    moved = [(_followed(each, home), each) for each in before]
    unmatched = Counter(after)
    for key, each in moved:
        if unmatched[key] > 0:
            unmatched[key] -= 1
        else:
            old[each.thing].append(each)
    for each in unmatched.elements():
        new[each.thing].append(each)
    for thing in Thing:
        gone, come = old[thing], new[thing]
        for was, now in _pairs(gone, come, home, judge):
            yield from _changed(was, now, home, judge, _what(now, sheet))
        if thing is not Thing.MARGINS:  # a file need not state them
            yield from (_("Removed: {what}.").format(what=_what(each, sheet, True)) for each in gone)
            yield from (_("Added: {what}.").format(what=_what(each, sheet, True)) for each in come)


def _followed(detail: Detail, home: Alignment) -> Detail:
    if not detail.area:
        return detail
    rows, columns, (top, left, bottom, right) = home.rows.moved_to, home.columns.moved_to, detail.area
    area = Area(
        rows.get(top, top), columns.get(left, left), rows.get(bottom, bottom), columns.get(right, right)
    )
    return detail._replace(area=area)


def _pairs(
    gone: list[Detail], come: list[Detail], home: Alignment, judge: FormulaJudge
) -> list[tuple[Detail, Detail]]:
    """Takes out of both lists those that are versions of each other, the most alike first."""

    def likeness(was: Detail, now: Detail) -> int:
        if was.name != now.name:
            return 0
        same_place = _same_area(was, now, home, judge)
        same_words = bool(was.text) and was.text == now.text
        same_rest = (was.formula, was.digest) == (now.formula, now.digest)
        has_content = was.formula or was.digest
        is_sole = len(gone) == len(come) == 1 and was.thing not in (Thing.MERGE, Thing.LINK)
        return 3 * same_place + 2 * same_words + bool(same_rest and (has_content or same_place)) + is_sole

    few_gone, few_come = list(enumerate(gone[:_MOST_PAIRED])), list(enumerate(come[:_MOST_PAIRED]))
    scores = sorted((-likeness(was, now), i, j) for i, was in few_gone for j, now in few_come)
    taken: dict[int, int] = {}
    for score, i, j in scores:
        if score and i not in taken and j not in taken.values():
            taken[i] = j
    pairs = [(gone[i], come[j]) for i, j in sorted(taken.items())]
    gone[:] = [each for i, each in enumerate(gone) if i not in taken]
    come[:] = [each for j, each in enumerate(come) if j not in taken.values()]
    return pairs


def _same_area(was: Detail, now: Detail, home: Alignment, judge: FormulaJudge) -> bool:
    old, new = _followed(was, home).area, now.area
    # One at a cell's edge may be given either cell.
    if old and new and was.thing in _FLOATING and max(abs(old.top - new.top), abs(old.left - new.left)) <= 1:
        return True
    return judge.same_references(str(was.area or ""), str(now.area or ""), home)


def _changed(was: Detail, now: Detail, home: Alignment, judge: FormulaJudge, what: str) -> Iterator[str]:
    def from_to(what: str, old: object, new: object) -> str:
        words = _("Changed: {what}, from “{old}” to “{new}”.")
        return words.format(what=what, old=_short(str(old)), new=_short(str(new)))

    def part(words: str) -> str:
        return words.format(what=what) if now.thing is Thing.CHART else what

    notes = []
    if was.text != now.text:
        notes.append(from_to(part(_("title of the {what}")), was.text, now.text))
    if not judge.same_references(_plain(was.formula), _plain(now.formula), home):
        notes.append(from_to(part(_("range of the {what}")), was.formula, now.formula))
    if was.variety != now.variety:
        cropped = _("Cropped: {what}.").format(what=what)
        notes.append(
            cropped
            if now.thing is Thing.PICTURE
            else from_to(part(_("kind of the {what}")), was.variety, now.variety)
        )
    if not _same_area(was, now, home, judge):
        moved = _("Moved: {what}.").format(what=what)
        notes.append(moved if now.thing in _FLOATING else from_to(what, was.area, now.area))
    is_resized = any(
        abs(one - other) > max(_LEAST_POINTS, _MEASURE_ROUNDING * one)
        for one, other in zip(was.measures, now.measures, strict=False)
    )
    if is_resized and now.thing in _FLOATING:
        notes.append(_("Resized: {what}.").format(what=what))
    elif not notes and (is_resized or was.digest != now.digest):
        notes.append(_("Changed: {what}.").format(what=what))
    return iter(notes)


def _plain(formula: str) -> str:
    return formula.replace("$", "").replace(" ", "").replace("'", "")


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"


def _what(detail: Detail, sheet: str, with_value: bool = False) -> str:
    what = _names()[detail.thing] + (f" “{detail.name}”" if detail.name else "")
    if detail.area:
        what = _("{what} at {cell} of “{sheet}”").format(what=what, cell=detail.area, sheet=sheet)
    elif sheet:
        what = _("{what} of “{sheet}”").format(what=what, sheet=sheet)
    value = with_value and (detail.text or detail.formula)
    return f"{what} ({_short(value)})" if value else what


def _names() -> dict[Thing, str]:
    return {
        Thing.MACROS: _("macros"),
        Thing.NAME: _("named range or value"),
        Thing.LINK: _("link"),
        Thing.DROP_DOWN: _("drop-down list"),
        Thing.VALIDATION: _("rule for what may be typed"),
        Thing.CHART: _("chart"),
        Thing.TEXT_BOX: _("text box"),
        Thing.PICTURE: _("picture"),
        Thing.SHAPE: _("shape"),
        Thing.EMBEDDED: _("embedded file"),
        Thing.HEADER: _("print header"),
        Thing.FOOTER: _("print footer"),
        Thing.OUTSIDE_SOURCE: _("outside source of data"),
        Thing.MANUAL_CALCULATION: _("manual calculation"),
        Thing.PIVOT: _("pivot table"),
        Thing.TABLE: _("table"),
        Thing.SPARKLINE: _("sparkline"),
        Thing.MERGE: _("merged cells"),
        Thing.CONDITIONAL_FORMAT: _("conditional formatting"),
        Thing.FILTER: _("filter"),
        Thing.PROTECTION: _("protection"),
        Thing.PRINT_AREA: _("print area"),
        Thing.PAGE_SETUP: _("page setup"),
        Thing.PAGE_BREAK: _("page break"),
        Thing.MARGINS: _("margins"),
        Thing.FROZEN_PANES: _("frozen panes"),
        Thing.TAB_COLOUR: _("tab colour"),
    }
