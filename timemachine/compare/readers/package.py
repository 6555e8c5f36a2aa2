"""Zip files of XML parts, as Office and OpenDocument write them. Nothing outside the file is ever fetched."""

import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self
from urllib.parse import unquote

from lxml import etree

from timemachine.compare import limits
from timemachine.system.language import _

Element = etree._Element


def parse_xml(data: bytes) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    return etree.fromstring(data, parser)


def local_name(element: Element | None) -> str:
    """The tag without its namespace, which differs between Strict and ordinary Office files."""
    tag: object = None if element is None else element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def attribute(element: Element | None, name: str, default: str = "") -> str:
    if element is not None:
        for key, value in element.items():
            if str(key).rpartition("}")[2] == name:
                return str(value)
    return default


def number(element: Element | None, name: str, default: int = 0) -> int:
    text = attribute(element, name)
    return int(text) if text.isdecimal() else default


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        if element is None:
            break
        element = next(element.iterchildren("{*}" + name), None)
    return element


def descendants(element: Element | None, *names: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iter(*("{*}" + name for name in names))


def all_text(element: Element | None) -> str:
    return "" if element is None else "".join(map(str, element.itertext()))


@dataclass(frozen=True)
class Relation:
    """A reference from one part of an Office file to another part, or to an address outside."""

    type: str
    target: str
    external: bool

    @property
    def role(self) -> str:
        """The last word of the type, such as "image" or "notesSlide"."""
        return self.type.split("/")[-1]


class Package:
    """An open Office or OpenDocument file, which gives its parts as bytes or XML and follows their relations."""

    def __init__(self, path: Path | IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(path)
        self._members = {member_key(member.filename): member for member in self._zip.infolist()}
        self._relations: dict[str, dict[str, Relation]] = {}
        self._unpacked: dict[str, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._zip.close()

    def __contains__(self, name: str) -> bool:
        return member_key(name) in self._members

    def names(self) -> list[str]:
        return [member.filename for member in self._members.values()]

    def open(self, name: str) -> IO[bytes]:
        member = self._members.get(member_key(name))
        if not member:
            raise limits.damaged(_("its part “{name}” is missing").format(name=name))
        if member.flag_bits & 1:
            raise limits.locked()
        self._unpacked[member.filename] = member.file_size
        if sum(self._unpacked.values()) > limits.MAX_UNPACKED_BYTES:
            raise limits.over_limit(
                _("it unpacks to over {n:,} MB").format(n=limits.MAX_UNPACKED_BYTES // 10**6)
            )
        return self._zip.open(member)

    def read(self, name: str) -> bytes:
        with self.open(name) as member:
            return member.read()

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name))

    def picture(self, name: str) -> bytes:
        """A picture's bytes. For a linked or lost picture, its address stands in."""
        return self.read(name) if name in self else name.encode()

    def relations(self, part: str) -> dict[str, Relation]:
        """What an Office part refers to, by id. The part "" is the package itself."""
        if part not in self._relations:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", name + ".rels")
            found = self._relations[part] = {}
            for entry in descendants(self.xml(listing), "Relationship") if listing in self else ():
                target, external = attribute(entry, "Target"), attribute(entry, "TargetMode") == "External"
                external = external or target.startswith("#")
                if not external:
                    target = posixpath.normpath(posixpath.join(folder, target.replace("\\", "/"))).lstrip("/")
                found[attribute(entry, "Id")] = Relation(attribute(entry, "Type"), target, external)
        return self._relations[part]

    def related(self, part: str, role: str) -> list[str]:
        return [r.target for r in self.relations(part).values() if r.role == role and r.target in self]

    def related_xml(self, part: str, role: str) -> Element | None:
        return next(map(self.xml, self.related(part, role)), None)

    def target(self, part: str, element: Element | None, name: str = "id") -> str:
        """Where a relation id on `element` leads; empty if nowhere."""
        for key, value in element.items() if element is not None else ():
            if str(key).endswith("/relationships}" + name) and str(value) in self.relations(part):
                return self.relations(part)[str(value)].target
        return ""

    def main_part(self) -> str:
        usual = [
            name for name in ("word/document.xml", "xl/workbook.xml", "ppt/presentation.xml") if name in self
        ]
        return next(iter(self.related("", "officeDocument") + usual), "")


def member_key(name: str) -> str:
    """A member's name without the differences of spelling that programs allow."""
    return unquote(name).replace("\\", "/").removeprefix("./").lstrip("/").lower()
