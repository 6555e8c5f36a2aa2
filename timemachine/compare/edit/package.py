"""Editing a zip file of XML parts, so that the members which are not touched keep their bytes and order."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from copy import copy
from itertools import count
from pathlib import Path
from typing import IO
from urllib.parse import quote

from lxml import etree

from timemachine.compare.edit.job import CheckFailed, Refused
from timemachine.compare.readers.package import Element, Package, descendants, member_key, parse_xml
from timemachine.system.language import _

_TYPES = "[Content_Types].xml"
_RELATIONS = "http://schemas.openxmlformats.org/package/2006/relationships"
_RELATIONS_TYPE = "application/vnd.openxmlformats-package.relationships+xml"
_SIGNATURE = re.compile(r"_xmlsignatures/.*\.xml$|meta-inf/documentsignatures\.xml$")


def relations_part(part: str) -> str:
    """The name of the member that lists a part's relations."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", name + ".rels")


def content_type(package: Package, part: str) -> str:
    """The content type that an Office file gives a part; "" if it gives none."""
    return _type_in(package.xml(_TYPES), part) if _TYPES in package else ""


def copied(element: Element) -> Element:
    """A copy that keeps every prefix in scope, since attribute values and formulas may name one."""
    return parse_xml(etree.tostring(element, with_tail=False))


class ParsedPackage(Package):
    """A package that parses each part once: `xml` gives the same tree each time."""

    def __init__(self, path: Path | IO[bytes]) -> None:
        super().__init__(path)
        self._trees: dict[str, Element] = {}

    def xml(self, name: str) -> Element:
        key = member_key(name)
        if key not in self._trees:
            self._trees[key] = super().xml(name)
        return self._trees[key]


class PackageEditor(ParsedPackage):
    """An Office or OpenDocument file with changes held in memory. Reading from it shows those changes.

    Call `edit` for a part whose tree is changed, so that it is written.
    """

    def __init__(self, path: Path, *, drops_signature: bool = False) -> None:
        super().__init__(path)
        self._path = path
        self._written: dict[str, tuple[str, bytes | Element]] = {}
        self._removed: set[str] = set()
        self._imported: dict[tuple[Package, str], str] = {}
        for id, relation in list(self.relations("").items()) if drops_signature else ():
            if relation.role == "origin":
                self.unrelate("", id)
                self.remove_unreachable()
        if any(_SIGNATURE.match(key) for key in self._members.keys() - self._removed):
            self._zip.close()
            raise Refused(_("This file is digitally signed, and changing it would break the signature."))

    def __contains__(self, name: str) -> bool:
        key = member_key(name)
        return key in self._written or (key in self._members and key not in self._removed)

    @property
    def changed(self) -> bool:
        return bool(self._written or self._removed)

    def is_edited(self, name: str) -> bool:
        return member_key(name) in self._written

    def read(self, name: str) -> bytes:
        if written := self._written.get(member_key(name)):
            return _serialised(written[1])
        return super().read(name)

    def edit(self, name: str) -> Element:
        """A part's tree, which is written as it stands when the file is saved."""
        tree = self.xml(name)
        self._written[member_key(name)] = (name, tree)
        return tree

    def write(self, name: str, data: bytes, content_type: str = "") -> None:
        """Adds or replaces a member. A new part of an Office file needs its content type."""
        key = member_key(name)
        self._trees.pop(key, None)
        self._removed.discard(key)
        self._written[key] = (name, data)
        if content_type and _type_in(self.xml(_TYPES), name) != content_type:
            types = self.edit(_TYPES)
            tag = etree.QName(etree.QName(types).namespace, "Override")
            etree.SubElement(types, tag, PartName="/" + name, ContentType=content_type)

    def remove(self, name: str) -> None:
        """Removes a member, with its content type and its list of relations. Relations to it are left."""
        for key in map(member_key, (name, relations_part(name))):
            self._written.pop(key, None)
            self._trees.pop(key, None)
            if key in self._members:
                self._removed.add(key)
            for entry in list(descendants(self.xml(_TYPES), "Override")) if _TYPES in self else ():
                if member_key(entry.get("PartName", "")) == key:
                    self.edit(_TYPES).remove(entry)
        self._relations.pop(name, None)

    def remove_unreachable(self) -> None:
        """Removes the parts that only relations which are gone led to, such as a picture that was taken out."""
        with Package(self._path) as old:
            for part in _reachable(old) - _reachable(self):
                self.remove(part)

    def free_name(self, like: str) -> str:
        """`like`, or the same name with another number if that is taken."""
        stem, ending = posixpath.splitext(like)
        numbered = (f"{stem.rstrip('0123456789')}{n}{ending}" for n in count(1))
        return like if like not in self else next(name for name in numbered if name not in self)

    def relate(self, part: str, type: str, target: str, *, external: bool = False, id: str = "") -> str:
        """Adds a relation from `part` to another part or an outside address, and returns its id."""
        listing = relations_part(part)
        if listing not in self:
            self.write(listing, f'<Relationships xmlns="{_RELATIONS}"/>'.encode(), _RELATIONS_TYPE)
        root = self.edit(listing)
        taken = {entry.get("Id") for entry in root}
        id = id or next(f"rId{n}" for n in count(len(taken) + 1) if f"rId{n}" not in taken)
        if not external:
            target = quote(posixpath.relpath("/" + target, "/" + posixpath.dirname(part)), safe="/%")
        entry = etree.SubElement(root, f"{{{_RELATIONS}}}Relationship", Id=id, Type=type, Target=target)
        if external:
            entry.set("TargetMode", "External")
        self._relations.pop(part, None)
        return id

    def unrelate(self, part: str, id: str) -> None:
        root = self.edit(relations_part(part))
        for entry in [entry for entry in root if entry.get("Id") == id]:
            root.remove(entry)
        self._relations.pop(part, None)

    def import_relation(self, source: Package, source_part: str, id: str, part: str, new_id: str = "") -> str:
        """Gives `part` a relation like one in another file, with all that it leads to. Returns its id."""
        relation = source.relations(source_part).get(id)
        if not relation or not (relation.external or relation.target in source):
            raise Refused(_("Something that this passage refers to is missing from the other version."))
        target = relation.target if relation.external else self.import_part(source, relation.target)
        return self.relate(part, relation.type, target, external=relation.external, id=new_id)

    def import_part(self, source: Package, part: str) -> str:
        """Copies a part from another file, with all that it refers to. Returns its name here."""
        if (source, part) not in self._imported:
            name = self._imported[source, part] = self.free_name(part)
            self.write(name, source.read(part), content_type(source, part))
            for id in source.relations(part):
                self.import_relation(source, part, id, name, id)
        return self._imported[source, part]

    def save(self) -> bytes:
        """The whole new file. Raises CheckFailed if it differs in more than was asked, or a relation broke."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
            file.comment = self._zip.comment
            for key, member in self._members.items():
                if key not in self._removed:
                    entry = copy(member)
                    entry.extra = b""  # may hold the old sizes
                    file.writestr(entry, self.read(member.filename))
            for key, (name, data) in self._written.items():
                if key not in self._members:
                    file.writestr(zipfile.ZipInfo(name), _serialised(data), zipfile.ZIP_DEFLATED)
        self.check(buffer.getvalue())
        return buffer.getvalue()

    def check(self, data: bytes) -> None:
        """Raises CheckFailed unless `data` differs from the original only in the members that were changed."""
        with Package(self._path) as old, Package(io.BytesIO(data)) as new:
            if set(map(member_key, new.names())) != (self._members.keys() | self._written) - self._removed:
                raise CheckFailed("the list of members is not the intended one")
            for key in self._members.keys() - self._written.keys() - self._removed:
                if old.read(key) != new.read(key):
                    raise CheckFailed(f"{key} changed")
            if faults := set(_faults(new)) - set(_faults(old)):
                raise CheckFailed(", ".join(sorted(faults)))


def _reachable(package: Package) -> set[str]:
    found, waiting = {""}, [""]
    while waiting:
        targets = {each.target for each in package.relations(waiting.pop()).values() if not each.external}
        waiting += targets - found
        found |= targets
    return found


def _faults(package: Package) -> Iterator[str]:
    """Parts without a content type, and relations that lead nowhere."""
    if _TYPES not in package:
        return
    types = package.xml(_TYPES)
    for name in ["", *package.names()]:
        if name and name != _TYPES and not name.endswith("/") and not _type_in(types, name):
            yield f"{name} has no content type"
        for relation in package.relations(name).values():
            if not relation.external and relation.target not in package:
                yield f"{name} refers to the missing {relation.target}"


def _type_in(types: Element, part: str) -> str:
    key, default = member_key(part), ""
    for entry in types:
        if member_key(entry.get("PartName", "")) == key:
            return entry.get("ContentType", "")
        if key.endswith("." + entry.get("Extension", "/").lower()):
            default = entry.get("ContentType", "")
    return default


def _serialised(data: bytes | Element) -> bytes:
    if isinstance(data, bytes):
        return data
    return etree.tostring(data.getroottree(), xml_declaration=True, encoding="UTF-8", standalone=True)
