import io
import os
from contextlib import closing

import pytest
from PIL import Image

from tests.support import not_on_fat
from timemachine.cleanup.forget import forget_file
from timemachine.errors import PlanChanged
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.export import copies_to_drag
from timemachine.history.versions.temp_copies import IN_USE, Version, thumbnail_folder
from timemachine.history.versions.thumbnails import thumbnail_of
from timemachine.service.sample.documents import pdf_file
from timemachine.system import places
from timemachine.system.progress import Progress


def photo(colour, orientation=1):
    data, exif = io.BytesIO(), Image.Exif()
    exif[0x112] = orientation
    Image.new("RGB", (1600, 800), colour).save(data, "JPEG", exif=exif)
    return data.getvalue()


@pytest.fixture
def thumbnail(desk):
    with closing(Comparisons()) as comparisons:

        def make(path, view=None):
            entry = (view or desk.folder.history.view(desk.folder.history.tip())).entry(path)
            data = thumbnail_of(
                comparisons, Version(desk.folder.history, path, entry, bool(view)), Progress()
            )
            return data and Image.open(io.BytesIO(data))

        yield make


def cached():
    return list(thumbnail_folder().glob("*/*"))


def test_thumbnails_are_small_upright_and_cached_once_for_each_content(desk, thumbnail):
    red = photo("red", orientation=6)
    desk.edit(
        {"a.jpg": red, "copy.JPG": red, "b.pdf": pdf_file(("One",), ("Two",)), "broken.png": b"\x89PNG!"}
    )
    assert thumbnail("a.jpg").size == thumbnail("copy.JPG").size == (160, 320)
    assert thumbnail("a.jpg").getpixel((5, 5))[0] > 240 and max(thumbnail("b.pdf").size) == 320
    assert thumbnail("broken.png") is None and len(cached()) == 2


def test_a_cached_thumbnail_that_was_cut_short_is_made_again(desk, thumbnail):
    desk.edit({"a.jpg": photo("blue")})
    thumbnail("a.jpg")
    cached()[0].write_bytes(cached()[0].read_bytes()[:200])
    assert thumbnail("a.jpg").getpixel((300, 150))[2] > 240


def test_a_file_that_changed_since_it_was_listed_does_not_spoil_the_cache(desk, thumbnail):
    desk.write({"a.jpg": photo("blue")})
    now = desk.folder.view_now(Progress())
    desk.write({"a.jpg": photo("red")})
    with pytest.raises(PlanChanged):
        thumbnail("a.jpg", now)
    assert not cached()


@not_on_fat
def test_forgetting_a_file_erases_thumbnails_and_dragged_copies(desk, thumbnail):
    snapshot = desk.edit({"a.jpg": photo("blue")})
    thumbnail("a.jpg")
    history = desk.folder.history
    copies_to_drag(history, [("a.jpg", history.view(snapshot).entry("a.jpg"), snapshot)], Progress())
    forget_file(history, "a.jpg", Progress(), skip=True)
    held = IN_USE if os.name == "nt" else ""  # an empty lock, which Windows does not let go while it is open
    assert not [each for each in places.cache_folder().rglob("*") if each.is_file() and each.name != held]


def test_copies_to_drag_are_exact_and_writable_even_if_the_files_were_not(desk):
    desk.write({"sub/plan.txt": "other"})
    for name in ("plan.txt", "sub/deep.txt"):
        (desk / name).chmod(0o444)
    snapshot, history = desk.save().snapshot, desk.folder.history
    wanted = [
        (path, history.view(snapshot).entry(path), snapshot) for path in ("plan.txt", "sub/plan.txt", "sub")
    ]
    first, second, folder = copies_to_drag(history, wanted, Progress())
    files = (first, second, folder / "deep.txt")
    assert [each.read_text() for each in files] == ["one", "other", "deep"]
    assert all(os.stat(each).st_mode & 0o200 for each in files) and first.name.startswith("plan (")
