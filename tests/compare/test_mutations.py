"""Small files with random damage, through every parser of our own: the answer is a status, never a hang or a crash."""

import random
import re

import pytest

from tests.compare.builders import excel, open_document, pdf, slides, unzipped, word, zipped
from tests.compare.checks import assert_well_formed
from tests.compare.more_builders import epub, keynote, mail, pages, photoshop
from timemachine.compare import engine

_ROUNDS = 40
_AWKWARD = [b"", b"0", b"-1", b"99999", b"1e999", b"nan", b"x", b"A0", b"ZZZZ9", b"#", b"{0}", b"%"]
_TABLE = (
    '<table:table table:name="S"><table:table-column table:number-columns-repeated="2"/><table:table-row>'
    '<table:table-cell table:formula="of:=[.B1]" office:value-type="float" office:value="1"><text:p>1</text:p>'
    '</table:table-cell><table:table-cell table:number-columns-spanned="2"><text:p>a</text:p></table:table-cell>'
    "</table:table-row></table:table>"
)
_LIST = (
    '<text:list><text:list-item><text:h text:outline-level="2">a<text:s text:c="2"/>b</text:h>'
    "</text:list-item></text:list>"
)


def _with_details(sheet):
    sheet.merge_range("C1:D2", "m")
    sheet.write_url("A3", "https://example.org")
    sheet.set_column(0, 0, 20)
    sheet.data_validation("A1", {"validate": "list", "source": ["a"]})


def _bare(data, *kept):
    """Without the parts that are large and hardly read, so that the damage falls where it matters."""
    return zipped({name: part for name, part in unzipped(data).items() if len(part) < 20_000 or name in kept})


FILES = {
    "a.docx": lambda: _bare(
        word(("Title", "Heading 1"), ("Item", "List Number"), finish=lambda d: d.add_table(2, 2))
    ),
    "a.xlsx": lambda: excel([["a", (0.5, "0%")], [("=B1*2", 1), (45000, "d mmm")]], finish=_with_details),
    "a.pptx": lambda: slides(("Plan", "Tents", "Notes")),
    "a.odt": lambda: open_document("text", _LIST + _TABLE),
    "a.ods": lambda: open_document("spreadsheet", _TABLE),
    "a.odp": lambda: open_document(
        "presentation",
        f"<draw:page><draw:frame><draw:text-box>{_LIST}</draw:text-box></draw:frame></draw:page>",
    ),
    "a.rtf": lambda: (
        rb"{\rtf1\ansicpg1252{\fonttbl{\f0\fcharset204 A;}}\u233?{\*\x y}\intbl a\cell\row\'e9\par}"
    ),
    "a.csv": lambda: b'a;"b\n c";1,5\n' * 5,
    "a.html": lambda: (
        b'<ol start="3"><li><b>a</b><table><tr><td colspan="2">b<td><img src="data:;base64,AA==">'
    ),
    "a.eml": lambda: mail("<p>Hi</p>", html=True),
    "a.epub": lambda: epub("One", "Two"),
    "a.pages": lambda: pages("Some text"),
    "a.key": lambda: keynote("One", "Two"),
    "a.psd": lambda: photoshop(9),
    "a.pdf": lambda: pdf("Some text"),
}


def _mutated(data, chooser):
    if data.startswith(b"PK"):
        parts = unzipped(data)
        name = chooser.choice(
            [name for name in parts if not re.search("docProps|Layout([3-9]|1)|printer", name)]
        )
        return zipped(parts | {name: _mutated(parts[name], chooser)})
    values = list(re.finditer(rb'(?<==")[^"]*|(?<=<v>)[^<]*|\d+', data))
    at = chooser.randrange(len(data) + 1)
    if values and chooser.random() < 0.75:
        found = chooser.choice(values)
        return data[: found.start()] + chooser.choice(_AWKWARD) + data[found.end() :]
    return data[:at] + chooser.randbytes(chooser.randrange(3)) + data[at + chooser.randrange(9) :]


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gets_a_status(tmp_path, name):
    chooser, sound, damaged = random.Random(name), tmp_path / "sound", tmp_path / "damaged"
    sound.write_bytes(FILES[name]())
    assert engine.compare(name, None, sound).summary
    for _round in range(_ROUNDS):
        damaged.write_bytes(_mutated(sound.read_bytes(), chooser))
        try:
            result = engine.compare(name, sound, damaged)
        except engine.VersionUnreadable as failure:
            result = failure.comparison
        assert_well_formed(result)
