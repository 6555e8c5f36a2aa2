"""The cells of a sheet that cannot be changed one by one."""

from timemachine.compare.references import Area
from timemachine.compare.workbook import Sheet
from timemachine.system.language import _


def lock(sheet: Sheet, area: Area) -> str:
    """Why these cells cannot be put back; "" if they can."""
    if any(map(area.meets, sheet.pivots)):
        return _("These cells are filled in by a pivot table. Change its data, and refresh it.")
    if any(map(area.meets, sheet.arrays)):
        return _("These cells are filled in by an array formula, which cannot be changed safely.")
    if any(map(area.meets, sheet.table_headings)):
        return _("These cells name the columns of a table, so change them in Excel.")
    return ""
