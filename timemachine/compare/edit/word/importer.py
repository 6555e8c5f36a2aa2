"""Bringing elements over from the other Word file, with the styles, lists, notes and parts that they refer to."""

from collections.abc import Iterator
from itertools import count

from lxml import etree

from timemachine.compare.edit.flow.placing import detach
from timemachine.compare.edit.package import PackageEditor, content_type, copied
from timemachine.compare.edit.word.elements import drop, insert, qualified
from timemachine.compare.edit.word.references import NOTE_KINDS, is_relation, story_parts
from timemachine.compare.flow.model import Block
from timemachine.compare.readers.package import Element, attribute, descendants, local_name, number
from timemachine.compare.readers.word.docx import WordFile

_STYLE_REFERENCES = {"pStyle", "rStyle", "tblStyle", "basedOn", "next", "link", "styleLink", "numStyleLink"}
_UNIQUE = ("paraId", "textId", "anchorId", "editId", "durableId")  # optional, and may be in use today
_LIST = "p numPr/numId val"


class Importer:
    """Copies elements from the other file, and makes them at home in today's."""

    def __init__(
        self, editor: PackageEditor, today: WordFile, other: WordFile, same: list[tuple[Block, Block]]
    ) -> None:
        """`same` has paragraphs of the other file, each with today's: they tell which lists are one."""
        self._editor, self._today, self._other = editor, today, other
        self._styles = {today.styles.name(id): id for id in today.styles.by_id}
        self._lists = {
            theirs.properties[_LIST]: mine.properties[_LIST]
            for theirs, mine in same
            if theirs.properties and mine.properties and theirs.layout.marker == mine.layout.marker != ""
        }
        self._ids: dict[tuple[str, str], str] = {}
        self._relations: dict[tuple[str, str, str], str] = {}
        trees = [editor.xml(part) for part in story_parts(editor)]
        used = {attribute(each, "id") for tree in trees for each in tree.iter()}
        self._fresh: Iterator[str] = (id for id in map(str, count(1)) if id not in used)
        self._shapes = used | {
            attribute(each, "spid") for tree in trees for each in descendants(tree, "shape")
        }

    def copy(self, element: Element, source: str, part: str) -> Element:
        """A copy of an element in the other file's part `source`, for today's `part`."""
        return self.adopt(copied(element), source, part)

    def adopt(self, copy: Element, source: str, part: str) -> Element:
        renamed: dict[str, str] = {}
        for element in list(copy.iter()):
            name = local_name(element)
            for key, value in element.items():
                if is_relation(key) and value:
                    element.set(key, self._relation(source, str(value), part))
                elif str(key).rpartition("}")[2] in _UNIQUE:
                    del element.attrib[key]
            if name in _STYLE_REFERENCES:
                element.set(qualified(element, "val"), self.style(attribute(element, "val")))
            elif name == "numId":
                element.set(qualified(element, "val"), self.list_id(attribute(element, "val")))
            elif name == "docPr":
                element.set("id", next(self._fresh))
            elif name == "id" and local_name(element.getparent()) == "sdtPr":
                element.set(qualified(element, "val"), next(self._fresh))
            elif name.removesuffix("Reference") in NOTE_KINDS and name.endswith("Reference"):
                self._note(name.removesuffix("Reference"), element)
            elif name.startswith(("bookmark", "commentRange", "perm")):
                element.set(qualified(element, "id"), self._id(name[:4], attribute(element, "id")))
            elif "vml" in str(element.tag) or name == "OLEObject":
                self._rename_shape(element, renamed)
        return copy

    def renumber(self, copy: Element) -> None:
        """Makes a copy of today's own elements repeat no id."""
        renamed: dict[str, str] = {}
        for element in list(copy.iter()):
            name = local_name(element)
            if name.startswith(("bookmark", "commentRange", "perm")):
                detach(element)
            elif name == "docPr":
                element.set("id", next(self._fresh))
            elif "vml" in str(element.tag):
                self._rename_shape(element, renamed)
            elif element.get(qualified(copy, "author")):
                element.set(qualified(copy, "id"), next(self._fresh))

    def style(self, id: str) -> str:
        """Today's id for one of the other file's styles. Programs change ids, so styles are matched by name."""
        name, style = self._other.styles.name(id), self._other.styles.by_id.get(id)
        if name not in self._styles and style is not None:
            taken = set(self._styles.values())
            self._styles[name] = next(each for n in count() if (each := f"{id}{n or ''}") not in taken)
            source, part = self.shared_part("styles")
            copy = self.copy(style, source, part)
            copy.set(qualified(copy, "styleId"), self._styles[name])
            copy.attrib.pop(qualified(copy, "default"), "")
            self._editor.edit(part).append(copy)
        return self._styles.get(name, id)

    def list_id(self, id: str) -> str:
        lists = self._other.styles.lists
        if id in self._lists or id not in lists.by_id or (design := lists.design(id)) is None:
            return self._lists.get(id, "0")
        own = self._today.styles.lists
        if id in own.by_id and _spelling(design) == _spelling(own.design(id)):
            return id
        root = self._editor.edit(self.shared_part("numbering")[1])
        entry, design = copied(lists.by_id[id]), copied(design)
        for element, key in ((entry, "numId"), (design, "abstractNumId")):
            highest = max((number(each, key) for each in root), default=0)
            element.attrib.clear()
            element.set(qualified(root, key), str(highest + 1))
            for inner in list(element.iter()):
                drop(inner, "nsid", "tmpl", "pStyle", "styleLink", "numStyleLink", "lvlPicBulletId", "name")
            insert(root, element)
        for reference in descendants(entry, "abstractNumId"):
            reference.set(qualified(root, "val"), attribute(design, "abstractNumId"))
        self._lists[id] = attribute(entry, "numId")
        return self._lists[id]

    def shared_part(self, role: str) -> tuple[str, str]:
        """The other file's part with this role, such as "footnotes", and today's, which is made if need be."""
        source = self._other.package.related(self._other.main, role)[0]
        if not self._editor.related(self._today.main, role):
            root = self._other.package.xml(source)
            # The lines above the notes are notes themselves.
            root[:] = [
                each for each in root if role.endswith("notes") and "eparator" in attribute(each, "type")
            ]
            self.new_part(source, root)
        return source, self._editor.related(self._today.main, role)[0]

    def new_part(self, like: str, root: Element) -> tuple[str, str]:
        """Adds a part of the same sort as one that the other file's main part refers to. Gives its name and id."""
        package, name = self._other.package, self._editor.free_name(like)
        self._editor.write(name, etree.tostring(root), content_type(package, like))
        self._editor.edit(name)
        kind = next(each.type for each in package.relations(self._other.main).values() if each.target == like)
        return name, self._editor.relate(self._today.main, kind, name)

    def _id(self, kind: str, id: str) -> str:
        if (kind, id) not in self._ids:
            self._ids[kind, id] = next(self._fresh)
        return self._ids[kind, id]

    def _note(self, kind: str, reference: Element) -> None:
        old = attribute(reference, "id")
        new = self._id("comm", old) if kind == "comment" else next(self._fresh)
        reference.set(qualified(reference, "id"), new)
        if (note := self._other.note_element(kind, old)) is not None:
            source, part = self.shared_part(kind + "s")
            copy = self.copy(note, source, part)
            copy.set(qualified(copy, "id"), new)
            self._editor.edit(part).append(copy)

    def _relation(self, source: str, id: str, part: str) -> str:
        if (source, id, part) not in self._relations:
            editor, package = self._editor, self._other.package
            new = self._relations[source, id, part] = editor.import_relation(package, source, id, part)
            relation = editor.relations(part)[new]
            # SmartArt's data names its drawing by a relation of the part that shows it.
            for link in descendants(
                editor.edit(relation.target) if relation.role == "diagramData" else None, "dataModelExt"
            ):
                if link.get("relId") in package.relations(source):
                    link.set("relId", self._relation(source, link.get("relId", ""), part))
        return self._relations[source, id, part]

    def _rename_shape(self, element: Element, renamed: dict[str, str]) -> None:
        for key, value in element.items():
            name, old = str(key).rpartition("}")[2], str(value)
            if name in ("id", "spid", "ShapeID") and not is_relation(key):
                if old not in renamed:
                    names = (f"_x0000_s{n}" for n in count(2049 + len(self._shapes)))
                    renamed[old] = (
                        next(n for n in names if n not in self._shapes) if old in self._shapes else old
                    )
                    self._shapes.add(renamed[old])
                element.set(key, renamed[old])
            elif name == "type" and old[1:] in renamed:
                element.set(key, "#" + renamed[old[1:]])


def _spelling(element: Element | None) -> list[object]:
    return [
        (each.tag, sorted(each.items())) for level in descendants(element, "lvl") for each in level.iter()
    ]
