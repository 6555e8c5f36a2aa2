"""Finding where two pictures differ, and making the previews that cross to the app."""

import io
import logging
import math
from functools import reduce

from PIL import Image, ImageChops, ImageFilter

from timemachine.compare.limits import Unreadable
from timemachine.compare.readers.picture import Artwork, open_picture
from timemachine.compare.values import Comparison, Kind, Picture, PictureComparison, Region
from timemachine.system.language import _, ngettext

_PREVIEW_SIDE = 2400
_THUMBNAIL_SIDE = 480
_MASK_SIDE = 1200
_LARGEST_EXACT = 1_500_000
_GRID_SIDE = 96  # differences in neighbouring squares of this grid make one region
_MAX_REGIONS = 60
# Saving a JPEG again shifts most pixels a little, and those at sharp edges more.
_NOISE = 24
_TINT = 5
_TURNS = (Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270)

_log = logging.getLogger(__name__)


def compare_artwork(before: Artwork | None, after: Artwork | None, *, previews: bool) -> Comparison:
    shown = after or before
    assert shown
    if not before or not after or before is after:
        image = shown.frame()
        picture = preview(image, shown.size, lossy=shown.lossy) if previews else None
        pair = PictureComparison(picture if before else None, picture if after else None)
        return Comparison(Kind.IMAGE, summary=_size_text(shown.size or image.size), picture=pair)
    lossy = before.lossy or after.lossy
    index, notes = _first_changed_frame(before, after, lossy), []
    if index:
        notes.append(_("This is frame or page {n}, the first that differs.").format(n=index + 1))
    old, new = before.frame(index), after.frame(index)
    turned = _turned(old, new)
    regions, mask = ([], None) if turned else differences(old, new, lossy=lossy)
    sizes = before.size or old.size, after.size or new.size
    changes = [turned or _changed_areas(regions)]
    if sizes[0] != sizes[1] and not turned:
        changes.insert(0, f"{_size_text(sizes[0])} → {_size_text(sizes[1])}")
    if before.frame_count != after.frame_count:
        changes.append(
            _("{old} → {new} frames or pages").format(old=before.frame_count, new=after.frame_count)
        )
    summary = ", ".join(filter(None, changes))
    if summary and not regions:
        notes.append(_("What changed: {summary}.").format(summary=summary))
    pair = PictureComparison(None, None)
    if previews:
        pictures = preview(old, before.size, lossy=lossy), preview(new, after.size, lossy=lossy)
        pair = PictureComparison(*pictures, regions, mask)
    return Comparison(Kind.IMAGE, summary=summary, notes=notes, picture=pair)


def differences(old: Image.Image, new: Image.Image, *, lossy: bool) -> tuple[list[Region], bytes | None]:
    """The regions and the mask. Pictures of different shapes cannot be laid over each other, and get none."""
    changed = _changed_pixels(old, new, lossy) if _same_shape(old, new) else None
    if not changed or not changed.getbbox():
        return [], None
    small = _shrunk(changed, _MASK_SIDE)
    mask = Image.new("RGBA", small.size, "white")
    mask.putalpha(small)
    return _regions(small), _encoded(mask, "PNG")


def preview(image: Image.Image, size: tuple[int, int] | None = None, *, lossy: bool = False) -> Picture:
    return Picture(_scaled(image, _PREVIEW_SIDE, lossy), *(size or image.size))


def thumbnails(pictures: dict[int, bytes]) -> dict[int, bytes]:
    """Previews of a document's pictures. One that cannot be drawn, such as clip art, keeps its caption."""
    made: dict[bytes, bytes] = {}
    for data in set(pictures.values()):
        try:
            artwork = open_picture(data)
            artwork.source.draft(None, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
            made[data] = _scaled(artwork.frame(), _THUMBNAIL_SIDE, artwork.lossy)
        except (OSError, ValueError, SyntaxError, EOFError, Unreadable):
            _log.info("No preview of an embedded picture", exc_info=True)
    return {index: made[data] for index, data in pictures.items() if data in made}


def _scaled(image: Image.Image, side: int, lossy: bool) -> bytes:
    scale = side / max(image.size)
    if scale < 1:
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        image = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
    if image.mode == "RGB" and lossy:
        return _encoded(image, "JPEG")
    exact = _encoded(image, "PNG")
    # So large a PNG is a photo, and would hold up the window while it is unpacked.
    if len(exact) > _LARGEST_EXACT and (image.mode == "RGB" or image.getchannel("A").getextrema()[0] == 255):
        return _encoded(image.convert("RGB"), "JPEG")
    return exact


def _encoded(image: Image.Image, format: str) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, format, quality=90, compress_level=1, icc_profile=None, exif=b"")
    return buffer.getvalue()


def _size_text(size: tuple[int, int]) -> str:
    return _("{width} × {height}").format(width=size[0], height=size[1])


def _changed_areas(regions: list[Region]) -> str:
    if sum(region.width * region.height for region in regions) > 0.6:
        return _("Most of the picture changed")
    count = len(regions)
    return ngettext("{n} area changed", "{n} areas changed", count).format(n=count) if count else ""


def _first_changed_frame(before: Artwork, after: Artwork, lossy: bool) -> int:
    count = min(before.frame_count, after.frame_count)
    for index in range(count if count > 1 else 0):
        old, new = before.frame(index), after.frame(index)
        if old.size != new.size or _changed_pixels(old, new, lossy).getbbox():
            return index
    return 0


def _turned(old: Image.Image, new: Image.Image) -> str:
    """Says so if the only change is a rotation or a mirroring."""
    small_old, small_new = (image.resize((64, 64), Image.Resampling.BOX) for image in (old, new))
    if not _changed_pixels(small_old, small_new, True).getbbox():
        return ""
    for turn in (*_TURNS, Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM):
        if not _changed_pixels(small_old.transpose(turn), small_new, True).getbbox():
            turned = old.transpose(turn)
            if turned.size == new.size and not _changed_pixels(turned, new, True).getbbox():
                return _("Rotated") if turn in _TURNS else _("Mirrored")
    return ""


def _same_shape(old: Image.Image, new: Image.Image) -> bool:
    return abs(old.width * new.height - new.width * old.height) <= max(*old.size, *new.size)


def _changed_pixels(old: Image.Image, new: Image.Image, lossy: bool) -> Image.Image:
    """A mask that is white where the two pictures differ."""
    if "RGBA" in (old.mode, new.mode):
        # The colour under a transparent pixel is invisible.
        old, new = (image.convert("RGBA").convert("RGBa") for image in (old, new))
    resized = old.size != new.size
    if resized:
        size = min(old.size, new.size)
        old, new = (image.resize(size, Image.Resampling.BICUBIC) for image in (old, new))
    if not lossy and not resized:
        return _beyond(old, new, 0)
    old, new = (image.reduce(2 if min(image.size) > 200 else 1) for image in (old, new))
    blur = ImageFilter.BoxBlur(2 if resized else 1)
    sharp = _beyond(old.filter(blur), new.filter(blur), _NOISE)
    # Noise averages out over a wide area; a change of brightness or tint does not.
    wide = _beyond(old.reduce(32), new.reduce(32), _TINT)
    if wide.histogram()[255] * 4 > wide.width * wide.height:
        return ImageChops.lighter(sharp, wide.resize(sharp.size, Image.Resampling.NEAREST))
    return sharp


def _beyond(old: Image.Image, new: Image.Image, tolerance: int) -> Image.Image:
    largest = reduce(ImageChops.lighter, ImageChops.difference(old, new).split())
    return largest.point([0] * (tolerance + 1) + [255] * (255 - tolerance))


def _shrunk(changed: Image.Image, side: int) -> Image.Image:
    """Scales a mask down by halving it step by step, so that a single changed pixel is never averaged away."""
    while max(changed.size) > side:
        changed = changed.reduce(2).point([0] + [255] * 255)
    return changed


def _regions(changed: Image.Image, side: int = _GRID_SIDE) -> list[Region]:
    grid = _shrunk(changed, side)
    step = 2 ** math.ceil(math.log2(max(changed.size) / max(grid.size)))
    left = {(index % grid.width, index // grid.width) for index, value in enumerate(grid.tobytes()) if value}
    boxes = []
    while left:
        squares = [left.pop()]
        for x, y in squares:
            near = left & {(x + dx, y + dy) for dx in range(-2, 3) for dy in range(-2, 3)}
            left -= near
            squares += near
        xs, ys = zip(*squares, strict=True)
        area = (min(xs) * step, min(ys) * step, (max(xs) + 1) * step, (max(ys) + 1) * step)
        x0, y0, x1, y1 = changed.crop(area).getbbox() or (0, 0, step, step)
        boxes.append((area[1] + y0, area[0] + x0, x1 - x0, y1 - y0))
    if len(boxes) > _MAX_REGIONS:
        return _regions(changed, side // 2)
    width, height = changed.size
    return [Region(x / width, y / height, w / width, h / height) for y, x, w, h in sorted(boxes)]
