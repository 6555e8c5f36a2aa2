"""Small pictures of photos, drawings and the first pages of PDFs."""

import io
from contextlib import closing
from pathlib import Path

from PIL import Image

from timemachine.compare.formats import Format
from timemachine.compare.readers.detect import detect

SIDE = 320  # sharp in a tile of 160 pixels at 200%


def thumbnail(name: str, path: Path) -> bytes | None:
    """A JPEG on white, or None for a file of another kind."""
    image = _picture(detect(path, name), path)
    if image is None:
        return None
    image.thumbnail((SIDE, SIDE))
    paper, result = Image.new("RGB", image.size, "white"), io.BytesIO()
    paper.paste(image, mask=image if image.mode == "RGBA" else None)
    paper.save(result, "JPEG", quality=80)
    return result.getvalue()


def _picture(format: Format, path: Path) -> Image.Image | None:
    if format is Format.PDF:
        from timemachine.compare.readers.pdf import open_pdf, render

        with closing(open_pdf(path)) as file:
            return render(file, 0, SIDE)
    if format is Format.SVG:
        from timemachine.compare.readers.svg import read_svg

        return read_svg(path).frame()
    if format is Format.PICTURE:
        from timemachine.compare.readers.picture import open_picture

        artwork = open_picture(path.read_bytes())
        artwork.source.draft(None, (SIDE, SIDE))  # a JPEG is then decoded at a fraction of its size
        return artwork.frame()
    return None
