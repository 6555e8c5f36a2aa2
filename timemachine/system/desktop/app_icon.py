"""The app's icon in each system's format, drawn from the one SVG."""

import io
from pathlib import Path

import resvg_py
from PIL import Image

from timemachine.system.resources import resource

DRAWING = resource("icons", "app.svg")
SIZES = (16, 24, 32, 48, 64, 128, 256, 512)


def draw(size: int) -> Image.Image:
    png = resvg_py.svg_to_bytes(svg_string=DRAWING.read_text(encoding="utf-8"), width=size, height=size)
    return Image.open(io.BytesIO(bytes(png)))


def write(file: Path) -> Path:
    """An .ico or .icns, with each size drawn afresh so that the small ones are sharp."""
    draw(1024).save(file, append_images=[draw(size) for size in SIZES])
    return file
