"""Bringing a cell's formatting over from the other workbook. Indexes belong to one file, so it goes by content."""

from collections.abc import Hashable
from copy import deepcopy
from functools import cache

from lxml import etree

from timemachine.compare.edit.job import Refused
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.readers.package import Element, Package, child, local_name, number, parse_xml
from timemachine.compare.readers.sheets.xlsx_styles import Styles
from timemachine.compare.tables.formatting import Aspect
from timemachine.system.language import _

_LISTS = {
    Aspect.FONT: ("fonts", "fontId", "applyFont"),
    Aspect.FILL: ("fills", "fillId", "applyFill"),
    Aspect.BORDER: ("borders", "borderId", "applyBorder"),
}
_FIRST_CUSTOM_FORMAT = 164


class StyleImporter:
    """Finds or appends entries in today's styles, which only ever grow."""

    def __init__(self, editor: PackageEditor, other: Package) -> None:
        self._editor = editor
        self._today, self._other = (
            Styles(*(each.related_xml(each.main_part(), role) for role in ("styles", "theme")))
            for each in (editor, other)
        )
        self._known: dict[str, dict[Hashable, int]] = {}
        self.style, self.filled = cache(self._style), cache(self._filled)

    def _style(self, own: int, theirs: int, aspects: frozenset[Aspect]) -> int:
        """The number of a style like today's `own`, but with these aspects of the other's `theirs`."""
        start, model = self._today.entry("cellXfs", own), self._other.entry("cellXfs", theirs)
        if not aspects or (model is None and own == 0):
            return own
        if start is None or model is None:
            raise Refused(_("Something that this passage refers to is missing from the other version."))
        style = deepcopy(start)
        for aspect, (listing, key, switch) in _LISTS.items():
            if aspect in aspects and (entry := self._other.entry(listing, number(model, key))) is not None:
                style.attrib.update({key: str(self._index(listing, self.recoloured(entry))), switch: "1"})
        if Aspect.NUMBER in aspects:
            style.attrib.update(
                {"numFmtId": str(self._format(number(model, "numFmtId"))), "applyNumberFormat": "1"}
            )
        if Aspect.PLACING in aspects:
            rest = [each for each in style if local_name(each) != "alignment"]
            style[:] = [*map(deepcopy, model.iterchildren("{*}alignment")), *rest]
            style.set("applyAlignment", "1")
        if aspects == set(Aspect) and (protection := child(model, "protection")) is not None:
            style[:] = [*style.iterchildren("{*}alignment"), deepcopy(protection)]
            style.set("applyProtection", "1")
        return self._index("cellXfs", style)

    def _filled(self, own: int, colour: str) -> int:
        """The number of a style like `own`, but with this fill."""
        start = self._today.entry("cellXfs", own)
        if start is None:
            return own
        pattern = f'<patternFill patternType="solid"><fgColor rgb="FF{colour}"/></patternFill>'
        fill = parse_xml(f'<fill xmlns="{etree.QName(start).namespace}">{pattern}</fill>'.encode())
        listing = child(self._today.root, "fills")
        while listing is not None and len(listing) < 2:  # Excel keeps the first two for itself
            listing.append(deepcopy(listing[0]))
        style = deepcopy(start)
        style.attrib.update({"fillId": str(self._index("fills", fill)), "applyFill": "1"})
        return self._index("cellXfs", style)

    def recoloured(self, element: Element) -> Element:
        """A copy in which a colour of the theme or palette is spelled out, if today's gives it another meaning."""
        copy = deepcopy(element)
        copy.tail = None
        for each in copy.iter("{*}color", "{*}fgColor", "{*}bgColor"):
            if (colour := self._other.colour(each)) and colour != self._today.colour(each):
                each.attrib.clear()
                each.set("rgb", "FF" + colour[1:].upper())
        return copy

    def _format(self, id: int) -> int:
        code, codes = (
            self._other.codes.get(id) or self._other.look(0).code * (id in self._today.codes),
            self._today.codes,
        )
        if not code or code in codes.values():
            return next((known for known in codes if codes[known] == code), id)
        root, id = self._root(), max([_FIRST_CUSTOM_FORMAT - 1, *codes]) + 1
        namespace, listing = etree.QName(root).namespace, child(root, "numFmts")
        if listing is None:
            root.insert(0, listing := etree.Element(f"{{{namespace}}}numFmts"))
        etree.SubElement(listing, f"{{{namespace}}}numFmt", numFmtId=str(id), formatCode=code)
        listing.set("count", str(len(listing)))
        codes[id] = code
        return id

    def _index(self, name: str, entry: Element) -> int:
        listing = child(self._today.root, name)
        assert listing is not None
        if name not in self._known:
            self._known[name] = {_key(each): n for n, each in reversed(list(enumerate(listing)))}
        if _key(entry) not in self._known[name]:
            self._root()
            self._known[name][_key(entry)] = len(listing)
            listing.append(entry)
            listing.set("count", str(len(listing)))
        return self._known[name][_key(entry)]

    def _root(self) -> Element:
        return self._editor.edit(self._editor.related(self._editor.main_part(), "styles")[0])


def _key(entry: Element) -> Hashable:
    return tuple(
        (each.tag, *sorted(pair for pair in each.items() if not str(pair[0]).startswith("apply")))
        for each in entry.iter()
    )
