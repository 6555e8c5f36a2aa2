"""SVG drawings, rendered without loading anything that they link to."""

import gzip
import io
import re
from functools import cache
from pathlib import Path

import resvg_py
from lxml import etree
from PIL import Image

from timemachine.compare import limits
from timemachine.compare.readers.package import descendants
from timemachine.compare.readers.picture import Artwork
from timemachine.system.language import _

_SIDE = 1600
_USUAL_FONTS = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans", "Noto Sans", "Cantarell", "Ubuntu")
_EMBEDDED = re.compile(r"#|data:image/(png|jpe?g|gif|webp)[;,]")


def read_svg(path: Path) -> Artwork:
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_TEXT_BYTES + 1)
    if len(data) > limits.MAX_TEXT_BYTES:
        raise limits.too_many_bytes(limits.MAX_TEXT_BYTES)
    # Illustrator names its settings with entities. lxml's default resolves only those declared in the file.
    root = etree.fromstring(data, etree.XMLParser(no_network=True, huge_tree=True))
    notes = []
    for element in descendants(root, "image", "feImage"):
        for key, value in element.items():
            if str(key).endswith("href") and not _EMBEDDED.match(str(value)):
                element.set(key, "")  # the renderer would read it from the disk
                notes = [_("Pictures that this drawing links to are not shown.")]
    font = None
    if next(descendants(root, "text"), None) is not None and not (font := fallback_font()):
        notes.append(_("Words in this drawing may be missing, because no common font is installed."))
    image = _render(etree.tostring(root, encoding="unicode"), _SIDE, font)
    stated = [re.fullmatch(r"(\d+)(?:\.\d*)?(?:px)?", root.get(side, "")) for side in ("width", "height")]
    size = (int(stated[0][1]) or 1, int(stated[1][1]) or 1) if stated[0] and stated[1] else None
    return Artwork(source=image, size=size, notes=notes, storage={_("picture format"): "SVG"})


@cache
def fallback_font() -> str | None:
    """An installed font. Without one, the renderer silently leaves out words whose own font is missing."""
    probe = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20"><text y="15">A</text></svg>'
    return next((font for font in _USUAL_FONTS if _render(probe, 20, font).getbbox()), None)


def _render(svg: str, side: int, font: str | None) -> Image.Image:
    png = resvg_py.svg_to_bytes(
        svg,
        width=side,
        height=side,
        dpi=96,
        skip_system_fonts=not font,
        font_family=font,
        serif_family=font,
        sans_serif_family=font,
    )
    return Image.open(io.BytesIO(png))
