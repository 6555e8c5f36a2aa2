import random
import struct
import zlib

import pytest

from tests.compare import builders
from tests.compare.builders import compound_file, open_document, pdf, saved, scene, unzipped, word, zipped
from timemachine.compare.limits import MAX_FILE_BYTES
from timemachine.compare.values import Kind, Status
from timemachine.compare.worker.client import too_large

GOOD = {
    "a.docx": word("Plan"),
    "a.xlsx": builders.excel([["Plan", 1]]),
    "a.pptx": builders.slides(("Plan", "Cakes")),
    "a.odt": open_document("text", "<text:p>Plan</text:p>"),
    "a.rtf": rb"{\rtf1 A plan for the fair\par}",
    "a.pdf": pdf(["Plan"]),
    "a.jpg": saved(scene((90, 60)), "JPEG"),
    "a.png": saved(scene((90, 60)), "PNG"),
}
ENCRYPTED_OFFICE = compound_file({"EncryptionInfo": b"", "EncryptedPackage": b""})
PDF_LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
LOCKED = {
    "a.docx": ENCRYPTED_OFFICE,
    "a.xlsx": ENCRYPTED_OFFICE,
    "a.doc": compound_file({"WordDocument": b"\xec\xa5\xc1" + bytes(8) + b"\1"}),
    "a.xls": compound_file({"Workbook": struct.pack("<4H12x2H6x", 0x809, 16, 0x600, 5, 0x2F, 6)}),
    "a.ods": open_document("spreadsheet", "", more={"META-INF/manifest.xml": "<encryption-data/>"}),
    "a.odt": zipped({"mimetype": "application/vnd.oasis.opendocument.text", "encrypted-package": "x"}),
    "a.pdf": pdf(["Secret"], trailer_entries=PDF_LOCK),
}


@pytest.mark.parametrize("name", LOCKED)
def test_a_locked_file_is_called_locked(compare, name):
    result = compare(name, None, LOCKED[name])
    assert (result.status, result.kind) == (Status.LOCKED, too_large(name).kind)
    assert "password" in result.notes[0] and "open or restore" in result.notes[0]


@pytest.mark.parametrize("name", GOOD)
def test_a_file_cut_short_is_damaged_and_the_version_is_named(compare, name):
    result = compare(name, GOOD[name], GOOD[name][: len(GOOD[name]) // 2])
    assert (result.status, result.notes[1]) == (Status.DAMAGED, "The problem is in the later version.")
    assert "damaged" in result.notes[0]


@pytest.mark.parametrize("name", GOOD)
def test_garbled_bytes_never_give_an_unexpected_error(compare, name):
    rng = random.Random(name)
    for _attempt in range(10):
        data = bytearray(GOOD[name])
        for _byte in range(5):
            data[rng.randrange(len(data))] = rng.randrange(256)
        assert "unexpected" not in " ".join(compare(name, GOOD[name], bytes(data)).notes)


@pytest.mark.parametrize("name", GOOD)
def test_an_empty_file_is_called_empty(compare, name):
    assert compare(name, None, b"").notes == ["This file is empty (0 bytes)."]
    emptied = compare(name, GOOD[name], b"")
    assert (emptied.summary, emptied.added()) == ("Emptied", [])


def test_a_misnamed_file_is_read_for_what_it_is(compare):
    result = compare("a.docx", None, GOOD["a.pdf"])
    assert (result.kind, result.added()) == (Kind.PDF, ["Plan"])
    assert result.notes == ["The name ends in .docx, but the file is really a PDF."]
    assert compare("no ending \udcff", None, GOOD["a.xlsx"]).kind is Kind.TABLE
    assert compare("export.xls", None, "a\tb\n1\t2\n").added() == ["a", "b", "1", "2"]


def test_noise_is_damage_only_under_a_name_that_promises_more(compare):
    noise = random.Random(1).randbytes(5000)
    assert compare("a.docx", None, noise).status is Status.DAMAGED
    for name, data in (("a.dat", noise), ("a.jar", zipped({"a": "b"}))):
        result = compare(name, data, data + b"x")
        assert (result.kind, result.status, result.summary) == (Kind.BINARY, Status.OK, "")


def test_a_file_that_became_another_kind_says_so(compare):
    assert "was a PDF and is now a picture" in compare("a", GOOD["a.pdf"], GOOD["a.png"]).notes[0]


def test_an_entity_never_reads_another_file(compare, tmp_path):
    (tmp_path / "private").write_text("secret")
    parts = unzipped(GOOD["a.odt"])
    declaration = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'.encode()
    parts["content.xml"] = declaration + parts["content.xml"].replace(b"Plan", b"Plan&x;")
    assert compare("a.odt", None, zipped(parts)).added() == ["Plan"]


def test_too_many_pixels(compare):
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + GOOD["a.png"][24:29]
    result = compare(
        "a.png", None, GOOD["a.png"][:12] + header + zlib.crc32(header).to_bytes(4) + GOOD["a.png"][33:]
    )
    assert (result.status, "million pixels" in result.notes[0]) == (Status.TOO_LARGE, True)


def test_too_many_cells(compare):
    cell = '<table:table-cell table:number-columns-repeated="999"><text:p>1</text:p></table:table-cell>'
    rows = f'<table:table><table:table-row table:number-rows-repeated="999999">{cell}</table:table-row></table:table>'
    result = compare("a.ods", None, open_document("spreadsheet", rows))
    assert (result.status, "cells" in result.notes[0]) == (Status.TOO_LARGE, True)


def test_too_much_to_unpack(compare):
    data = bytearray(GOOD["a.docx"])
    directory_entry = data.rindex(b"word/document.xml", 0, data.rindex(b"word/_rels/document")) - 46
    struct.pack_into("<I", data, directory_entry + 24, 3_000_000_000)
    result = compare("a.docx", None, bytes(data))
    assert (result.status, "unpacks" in result.notes[0]) == (Status.TOO_LARGE, True)


def test_too_many_bytes(comparer, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    result = comparer.compare("a.pdf", None, tmp_path / "huge")
    assert result == too_large("a.pdf")
    assert (result.status, "500 MB" in result.notes[0]) == (Status.TOO_LARGE, True)
