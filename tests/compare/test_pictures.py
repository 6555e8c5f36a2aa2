import io

import pytest
from PIL import Image, ImageEnhance

from tests.compare.builders import saved, scene
from timemachine.compare.readers.svg import fallback_font
from timemachine.compare.values import Kind, Status

HIDDEN_ONLY = "Only formatting or hidden details changed"


def opened(data):
    return Image.open(io.BytesIO(data))


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "TIFF", "BMP"])
def test_an_edit_is_one_region_in_the_right_place(compare, format):
    result = compare(f"a.{format}", saved(scene(), format), saved(scene(spot=(420, 300)), format))
    assert (result.kind, result.summary) == (Kind.IMAGE, "1 area changed")
    (region,) = result.picture.regions
    assert (region.x, region.y, region.width) == pytest.approx((0.7, 0.75, 0.05), abs=0.025)
    mask = opened(result.picture.mask).resize((600, 400))
    assert (mask.getpixel((435, 315))[3], mask.getpixel((50, 350))[3]) == (255, 0)


def test_one_pixel_of_a_large_picture_is_found(compare):
    image = Image.new("RGB", (3000, 2000), "white")
    before = saved(image, "PNG")
    image.putpixel((2999, 1999), (250, 255, 255))
    picture = compare("a.png", before, saved(image, "PNG")).picture
    assert (len(picture.regions), picture.after.width, opened(picture.after.data).width) == (1, 3000, 2400)


def test_saving_a_photo_again_is_no_visible_change(compare):
    assert (
        compare("a.jpg", saved(scene(), "JPEG", quality=95), saved(scene(), "JPEG", quality=60)).summary
        == HIDDEN_ONLY
    )


def test_a_photo_is_turned_upright(compare):
    exif = Image.Exif()
    exif[0x112] = 6
    sideways = saved(scene().transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)
    result = compare("a.jpg", saved(scene(), "JPEG"), sideways)
    assert (result.summary, opened(result.picture.after.data).size) == (HIDDEN_ONLY, (600, 400))


@pytest.mark.parametrize(
    ("edit", "summary"),
    [
        (lambda image: image.resize((300, 200)), "600 × 400 → 300 × 200"),
        (lambda image: image.crop((0, 0, 300, 400)), "600 × 400 → 300 × 400"),
        (lambda image: image.transpose(Image.Transpose.ROTATE_90), "Rotated"),
        (lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), "Mirrored"),
        (lambda image: ImageEnhance.Brightness(image).enhance(0.92), "Most of the picture changed"),
    ],
)
def test_edits_to_the_whole_picture_are_named(compare, edit, summary):
    assert compare("a.jpg", saved(scene(), "JPEG"), saved(edit(scene()), "JPEG")).summary == summary


def test_colour_under_transparency_is_hidden(compare):
    before, after = (saved(Image.new("RGBA", (9, 9), (red, 0, 0, 0)), "PNG") for red in (0, 255))
    assert compare("a.png", before, after).summary == HIDDEN_ONLY


def test_sixteen_bit_grey_is_not_clipped(compare):
    picture = compare("a.png", None, saved(Image.new("I;16", (9, 9), 32896), "PNG")).picture
    assert opened(picture.after.data).getpixel((0, 0)) == (128, 128, 128)


def test_a_change_in_a_later_frame_is_found(compare):
    before, after = (
        saved(
            Image.new("RGB", (9, 9)), "GIF", save_all=True, append_images=[Image.new("RGB", (9, 9), colour)]
        )
        for colour in ("red", "blue")
    )
    result = compare("a.gif", before, after)
    assert (len(result.picture.regions), "frame or page 2" in result.notes[0]) == (1, True)


def drawing(inside):
    return f'<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg" width="200" height="100">{inside}</svg>'


def test_drawings_are_rendered(compare):
    result = compare("a.svg", drawing(""), drawing('<rect x="100" width="50" height="50"/>'))
    (region,) = result.picture.regions
    assert (region.x, region.height, result.picture.after.width) == pytest.approx((0.5, 0.5, 200), abs=0.01)


def test_a_drawing_may_name_its_settings_with_entities(compare):
    declarations = '<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg"><!ENTITY red "fill:red">]>'
    file = (
        declarations + '<svg xmlns="&ns;" viewBox="0 0 9 9"><rect width="9" height="9" style="&red;"/></svg>'
    )
    assert opened(compare("a.svg", None, file).picture.after.data).getpixel((99, 99)) == (255, 0, 0, 255)


@pytest.mark.skipif(not fallback_font(), reason="no common font is installed")
def test_changed_words_in_a_drawing_are_found(compare):
    before, after = (
        drawing(f'<text y="50" font-family="Unheard Of">{day}</text>') for day in ("Monday", "Friday")
    )
    assert compare("a.svg", before, after).summary == "1 area changed"


def test_an_entity_in_a_drawing_reads_no_other_file(compare, tmp_path):
    (tmp_path / "shape").write_text('<rect width="9" height="9"/>')
    declaration = f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{(tmp_path / "shape").as_uri()}">]>'
    assert compare("a.svg", None, declaration + "<svg>&x;</svg>").status is Status.DAMAGED


def test_a_drawing_loads_no_other_file(compare, tmp_path):
    scene().save(tmp_path / "other.png")
    result = compare(
        "a.svg", drawing(""), drawing(f'<image href="{tmp_path}/other.png" width="99" height="99"/>')
    )
    assert (result.picture.regions, "links to" in result.notes[-1]) == ([], True)


def test_a_heic_photo_is_not_called_damaged_where_its_reader_is_missing(tmp_path, monkeypatch):
    from timemachine.compare import engine
    from timemachine.compare.readers import picture  # noqa: F401

    Image.init()
    monkeypatch.delitem(Image.OPEN, "HEIF", raising=False)
    (tmp_path / "photo").write_bytes(b"\0\0\0\x18ftypheic" + bytes(100))
    with pytest.raises(engine.VersionUnreadable) as raised:
        engine.compare("photo.heic", None, tmp_path / "photo")
    result = raised.value.comparison
    assert result.status is Status.UNSUPPORTED and "Python 3.14" in result.notes[0]
