"""What readers share for the things beside the text: digests, chart kinds, and spellings that do not matter."""

import hashlib
import io
import re
import zipfile

from timemachine.compare.readers.package import Package
from timemachine.system.language import _

# In a print header: the font, size, colour and style, which programs spell differently, and the three places.
_HEADER_CODE = re.compile(r'&&|&(?:"[^"]*"|\d+|K\w\w[-+\w]\w{3}|[BIUESXYLCR])')
# A module's source is packed, but always starts with the word Attribute, split by a packing byte.
_MACRO_SOURCE = b"\0Attribut\0e "


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def embedded_digest(data: bytes) -> str:
    """Stands for an embedded file. Of a zip, the way it was packed and its dates are left out."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return digest(data)
    with Package(io.BytesIO(data)) as package:
        names = sorted(name for name in package.names() if not name.startswith("docProps/"))
        return digest("".join(digest(package.read(name)) for name in names).encode())


def macro_digest(project: bytes) -> str:
    """Stands for the macros' source. The compiled code beside it changes whenever Excel saves."""
    import olefile

    if not project.startswith(olefile.MAGIC):
        return digest(project)
    with olefile.OleFileIO(io.BytesIO(project)) as file:
        streams = [file.openstream(name).read() for name in sorted(file.listdir()) if "VBA" in name[:-1]]
    sources = [data[at:] for data in streams if (at := data.find(_MACRO_SOURCE)) >= 0]
    return digest(b"".join(sources) or project)


def header_text(coded: str) -> str:
    return " ".join(_HEADER_CODE.sub(lambda found: "&" if found[0] == "&&" else " ", coded).split())


def chart_kind(kind: str, is_stacked: bool) -> str:
    name = {
        "column": _("columns"),
        "bar": _("bars"),
        "line": _("lines"),
        "area": _("areas"),
        "pie": _("pie"),
        "doughnut": _("ring"),
        "scatter": _("points"),
    }.get(kind, kind)
    return _("{kind}, stacked").format(kind=name) if is_stacked else name


def chart_kind_changed() -> str:
    """The sentence of a detail whose values are chart kinds."""
    return _("A chart’s kind changed from {old} to {new}.")
