"""Bringing elements over from another OpenDocument file. Automatic styles change their names, so they go by content."""

from collections.abc import Hashable
from functools import cache
from itertools import count

from timemachine.compare.edit.package import PackageEditor, copied
from timemachine.compare.readers.opendocument.text import SHARED
from timemachine.compare.readers.package import Element, Package, attribute, child, local_name

_STYLE_NAME = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}name"
_PATH = "{urn:oasis:names:tc:opendocument:xmlns:manifest:1.0}full-path"
_MANIFEST = "META-INF/manifest.xml"
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_NAMED_ONCE = {"note": "id", "frame": "name", "table": "name", "section": "name", "custom-shape": "name"}


class Importer:
    """Copies elements from one part of the other file, and makes them at home in the same part of today's."""

    def __init__(self, editor: PackageEditor, other: Package, part: str) -> None:
        self._editor, self._other, self._part = editor, other, part
        self._theirs = {name: other.xml(name) for name in {part, SHARED} if name in other}
        self._names = {attribute(each, key) for each in editor.xml(part).iter() for key in ("name", "id")}
        self.style, self._member = cache(self._style), cache(self._import_member)

    def copy(self, element: Element, *, is_empty: bool = False) -> Element:
        copy = copied(element)
        if is_empty:
            copy.text, copy[:] = None, []
        for each in copy.iter():
            for qualified, value in each.items():
                key = str(qualified).rpartition("}")[2]
                if key.endswith("style-name") and value:
                    each.set(qualified, self.style(str(value)))
                elif key.startswith("font-name"):
                    self._named(self._part, "font-face-decls", str(value))
                elif key == "href" and local_name(each) != "a":
                    each.set(qualified, self._member(str(value)))
                elif qualified == _XML_ID or key == "continue-list":
                    del each.attrib[qualified]
                elif _NAMED_ONCE.get(local_name(each)) == key:
                    each.set(qualified, self.fresh(str(value)))
        return copy

    def automatic(self, style: Element) -> str:
        """The name of an automatic style with this content, which is added if today's file has none."""
        listing = child(self._editor.edit(self._part), "automatic-styles")
        assert listing is not None
        same = next((each for each in listing if _content(each) == _content(style)), None)
        if same is None:
            style.set(_STYLE_NAME, self.fresh(style.get(_STYLE_NAME, "S")))
            listing.append(style)
        return (style if same is None else same).get(_STYLE_NAME, "")

    def fresh(self, like: str) -> str:
        name = next(each for n in count() if (each := f"{like}_{n}" if n else like) not in self._names)
        self._names.add(name)
        return name

    def _style(self, name: str) -> str:
        found = _entries(self._theirs[self._part], "automatic-styles", name)
        if found:
            return self.automatic(self.copy(found[0]))
        self._named(SHARED, "styles", name)
        return name

    def _named(self, part: str, listing: str, name: str) -> None:
        if (
            part in self._editor
            and part in self._theirs
            and not _entries(self._editor.xml(part), listing, name)
        ):
            for entry in _entries(self._theirs[part], listing, name):
                if (own := child(self._editor.edit(part), listing)) is not None:
                    own.append(copy := copied(entry))  # first, since styles may name each other
                    own.replace(copy, self.copy(entry))

    def _import_member(self, address: str) -> str:
        """Copies a picture, or the folder of an embedded object, and returns its address here."""
        old = address.removeprefix("./").rstrip("/")
        members = [name for name in self._other.names() if name == old or name.startswith(old + "/")]
        if not members or all(
            name in self._editor and self._editor.read(name) == self._other.read(name) for name in members
        ):
            return address
        stem, dot, ending = old.rpartition(".") if "." in old else (old, "", "")
        taken = {name.partition("/")[0] for name in self._editor.names()}
        names = (f"{stem}{n or ''}{dot}{ending}" for n in count())
        new = next(
            each
            for each in names
            if each not in self._editor and each not in taken and each + "/content.xml" not in self._editor
        )
        for name in members:
            self._editor.write(new + name.removeprefix(old), self._other.read(name))
        for entry in self._other.xml(_MANIFEST):
            if (path := entry.get(_PATH, "")) == old or path.startswith(old + "/"):
                self._editor.edit(_MANIFEST).append(copy := copied(entry))
                copy.set(_PATH, new + path.removeprefix(old))
        return address.replace(old, new, 1)


def _entries(root: Element, listing: str, name: str) -> list[Element]:
    found = child(root, listing)
    return [each for each in (() if found is None else found) if each.get(_STYLE_NAME) == name]


def _content(style: Element) -> Hashable:
    return tuple(
        (
            each.tag,
            (each.text or "").strip(),
            *sorted(pair for pair in each.items() if pair[0] != _STYLE_NAME),
        )
        for each in style.iter()
    )
