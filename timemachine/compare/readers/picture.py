"""Photos and drawings, upright and in ordinary colours."""

import io
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageCms, ImageOps

from timemachine.compare import limits
from timemachine.compare.content import Content
from timemachine.compare.values import Status
from timemachine.system.language import _

if find_spec("pi_heif"):  # there is none for Python 3.15
    import pi_heif

    pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `_check_size` does this, with a plainer message

# Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "HEIF", "PSD")
_LOSSY = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF")


@dataclass(kw_only=True)
class Artwork(Content):
    """A decoded photo or drawing, which may have several frames."""

    source: Image.Image
    size: tuple[int, int] | None = None  # of a drawing, which is rendered larger or smaller

    @property
    def lossy(self) -> bool:
        return self.source.format in _LOSSY or "jpeg" in str(self.source.info.get("compression"))

    @property
    def frame_count(self) -> int:
        # A phone photo's further frames are depth and brightness maps, and Photoshop's are its layers.
        return 1 if self.source.format in ("MPO", "HEIF", "PSD") else int(getattr(self.source, "n_frames", 1))

    def frame(self, index: int = 0) -> Image.Image:
        """One frame, upright, in RGB, or in RGBA if it can be transparent."""
        if self.frame_count > 1:
            self.source.seek(index)
        _check_size(self.source)
        return _ordinary_colours(ImageOps.exif_transpose(self.source))


def open_picture(data: bytes) -> Artwork:
    Image.init()
    if "HEIF" not in Image.OPEN and data[4:12].startswith((b"ftyphei", b"ftyphev")):
        cause = _("HEIC photos can be shown only if this app is set up with Python 3.14 or earlier.")
        raise limits.Unreadable(Status.UNSUPPORTED, cause)
    image = Image.open(io.BytesIO(data), formats=[name for name in _FORMATS if name in Image.OPEN])
    _check_size(image)
    return Artwork(source=image, storage={_("picture format"): str(image.format).replace("MPO", "JPEG")})


def read_picture(path: Path) -> Artwork:
    artwork = open_picture(path.read_bytes())
    artwork.source.load()  # so that damage is blamed on the right version
    return artwork


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > limits.MAX_PIXELS:
        raise limits.over_limit(
            _("it has more than {n:,} million pixels").format(n=limits.MAX_PIXELS // 10**6)
        )


def _ordinary_colours(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # 16 bits, which converting would clip to white
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if profile and image.mode in ("RGB", "RGBA", "CMYK"):
        try:
            image = (
                ImageCms.profileToProfile(
                    image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode=mode
                )
                or image
            )
        except ImageCms.PyCMSError:
            return image.convert(mode)  # viewers, too, show a picture with a bad profile as it is
    return image if image.mode == mode else image.convert(mode)
