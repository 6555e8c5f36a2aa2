"""The folders that are measured: seeded, and made of real files from the machine that runs the benchmark."""

import io
import itertools
import os
import random
import shutil
import stat
import sys
import time
import zipfile
from functools import cached_property
from pathlib import Path

from timemachine.folder.skip_rules import Rules
from timemachine.model import FolderSettings

MB = 1_000_000
LARGE_DIRECTORY = "inbox"
USUAL_SOURCES = [sys.base_prefix, sys.prefix, "/usr"]
_SMALL_FILE = 256 * 1024
_ARCHIVES = (".zip", ".jar", ".whl", ".xz", ".tgz", ".jmod")
_TEXTS = (".txt", ".md", ".rst", ".html", ".json", ".csv", ".tsv", ".xml", ".py", ".h")
_SETTLING_SECONDS = 3  # no tool trusts the stamp of a file that has only just been written


class Workloads:
    """Each is made when first asked for, and kept for later runs in the same scratch folder."""

    def __init__(self, scratch, sources, scale):
        self._scratch = scratch / f"workloads-{scale:g}"
        self._sources = sources
        self._scale = scale

    def folder(self, name):
        place, done = self._scratch / name, self._scratch / f"{name}.done"
        if not done.exists():
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir(parents=True)
            getattr(self, f"_make_{name}")(place, random.Random(name))
            os.sync()
            time.sleep(_SETTLING_SECONDS)
            done.touch()
        return place

    def scaled(self, amount):
        return max(1, round(amount * self._scale))

    def prose(self, size):
        text = b""
        for path, _size in self._shuffled("prose", (".txt", ".md", ".rst"), 20_000, 100_000):
            data = Path(path).read_bytes()
            if data.isascii() and data.count(b" the ") > len(data) // 300:
                text += data
            if len(text) >= size:
                return text[:size]
        raise SystemExit("Too little prose was found. Name a folder that has some with --source.")

    def photo(self, chooser, width):
        """Few machines hold camera files, so this is a real picture, enlarged and given a sensor's noise."""
        from PIL import Image

        size, saved = (width, width * 3 // 4), io.BytesIO()
        with Image.open(chooser.choice(self._pictures)[0]) as picture:
            scene = picture.convert("RGBA").convert("RGB").resize(size)
        noise = Image.frombytes("RGB", size, chooser.randbytes(size[0] * size[1] * 3))
        Image.blend(scene, noise, 0.12).save(saved, "JPEG", quality=90)
        return saved.getvalue()

    @cached_property
    def _pictures(self):
        return self._shuffled("pictures", (".jpg", ".png"), 50_000, 10 * MB)

    @cached_property
    def _directories(self):
        """The files of each, but none that the app skips: every tool must save the same."""
        rules, found = Rules(FolderSettings(), {}), {}
        for source in self._sources:
            for folder, folders, names in os.walk(os.path.realpath(source)):
                folders[:] = [name for name in folders if not rules.reason(name, name, True)]
                statuses = ((name, os.lstat(os.path.join(folder, name))) for name in sorted(names))
                found[folder] = [
                    (os.path.join(folder, name), status.st_size)
                    for name, status in statuses
                    if stat.S_ISREG(status.st_mode)
                    and status.st_mode & stat.S_IROTH
                    and not rules.reason(name, name, False)
                    and not name.startswith((".git", "pyvenv.cfg", "CACHEDIR.TAG"))
                ]
        return [found[folder] for folder in sorted(found)]

    def _shuffled(self, seed, endings, least, most):
        every = itertools.chain.from_iterable(self._directories)
        found = [(path, size) for path, size in every if path.endswith(endings) and least <= size <= most]
        random.Random(seed).shuffle(found)
        return found

    def _small_files(self, chooser):
        """Whole directories at a time, so that neighbours are as alike as they really are."""
        directories = chooser.sample(self._directories, len(self._directories))
        for number, files in enumerate(directories):
            for path, size in files:
                if size <= _SMALL_FILE:
                    yield Path(path), Path(f"part{number % 12}", f"set{number // 12 % 40}", f"folder{number}")

    def _fill(self, place, chooser, count, in_one_directory=0):
        copied = 0
        for source, folder in itertools.islice(self._small_files(chooser), count):
            if copied < in_one_directory:
                folder, name = Path(LARGE_DIRECTORY), f"{copied:05}-{source.name}"
            else:
                name = source.name
            (place / folder).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, place / folder / name)
            copied += 1
        if copied < count:
            raise SystemExit(
                f"Only {copied:,} of {count:,} files were found. Add --source, or lower --scale."
            )

    def _make_small(self, place, chooser):
        self._fill(place, chooser, self.scaled(20_000))

    def _make_many(self, place, chooser):
        self._fill(place, chooser, self.scaled(100_000), self.scaled(20_000))

    def _make_most(self, place, chooser):
        self._fill_with_notes(place, chooser, 300_000)

    def _make_tenth_of_most(self, place, chooser):
        self._fill_with_notes(place, chooser, 30_000)

    def _fill_with_notes(self, place, chooser, count):
        """Few machines have so many files, so these are cuts of prose, each unlike the others, 50 to a directory."""
        text = self.prose(2 * MB)
        for number in range(self.scaled(count)):
            folder = place / f"part{number // 2500}" / f"folder{number // 50}"
            if number % 50 == 0:
                folder.mkdir(parents=True)
            start = chooser.randrange(len(text) - 2000)
            (folder / f"note{number}.txt").write_bytes(
                b"%d " % number + text[start : start + chooser.randrange(2000)]
            )

    def _make_tenth(self, place, chooser):
        """Every tenth file of `many`, by whole directories, and a tenth of its large directory."""
        many = self.folder("many")
        for folder in sorted(many.glob("*/*/*"))[::10]:
            shutil.copytree(folder, place / folder.relative_to(many))
        (place / LARGE_DIRECTORY).mkdir()
        for file in sorted((many / LARGE_DIRECTORY).iterdir())[::10]:
            shutil.copyfile(file, place / LARGE_DIRECTORY / file.name)

    def _make_mixed(self, place, chooser):
        def contents(endings, least):
            found = self._shuffled("mixed", endings, least, 30 * MB)
            return ((os.path.basename(path), Path(path).read_bytes()) for path, _size in found)

        parts = {
            "photos": (300, (("photo.jpg", self.photo(chooser, 3600)) for _ in itertools.count())),
            "archives": (200, contents(_ARCHIVES, 100_000)),
            "text": (100, contents(_TEXTS, 10_000)),
        }
        for part, (megabytes, files) in parts.items():
            (place / part).mkdir()
            remaining = self.scaled(megabytes * MB)
            for number, (name, data) in enumerate(files):
                remaining -= (place / part / f"{number}-{name}").write_bytes(data)
                if remaining <= 0:
                    break
            else:
                raise SystemExit(f"Too few {part} were found. Add --source, or lower --scale.")

    def _make_big(self, place, chooser):
        """Like a disk image: large files of every kind, end to end."""
        size = self.scaled(500 * MB)
        with open(place / "disk.img", "wb") as image:
            for path, _size in self._shuffled("big", "", MB, 30 * MB):
                if image.tell() < size:
                    image.write(Path(path).read_bytes())
            image.truncate(min(size, image.tell()))

    def _make_huge(self, place, chooser):
        """Ten times `big`, each time with its bytes renumbered, so that nothing repeats."""
        with open(place / "film.img", "wb") as film:
            for _ in range(10):
                renumbered = bytes(chooser.sample(range(256), 256))
                with open(self.folder("big") / "disk.img", "rb") as image:
                    while block := image.read(16 * MB):
                        film.write(block.translate(renumbered))
                film.flush()
                os.fsync(film.fileno())


def word_document(paragraphs, photos, saved_at):
    """As an office program saves it: everything is packed anew, and dated."""
    import docx

    document, plain = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    for photo in photos:
        document.add_picture(io.BytesIO(photo))
    document.save(plain)
    return _dated(plain, saved_at)


def workbook(lines, saved_at):
    import xlsxwriter

    with xlsxwriter.Workbook(plain := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, line in enumerate(lines):
            sheet.write_string(row, 0, line)
            sheet.write_row(row, 1, [row, len(line), len(line) * 1.19])
    return _dated(plain, saved_at)


def _dated(plain, saved_at):
    dated = io.BytesIO()
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(dated, "w") as target:
        for name in source.namelist():
            member = zipfile.ZipInfo(name, time.gmtime(saved_at)[:6])
            target.writestr(member, source.read(name), zipfile.ZIP_DEFLATED)
    return dated.getvalue()
