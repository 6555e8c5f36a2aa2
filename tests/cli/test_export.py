"""Writing a comparison to a file that can be sent."""

import io
import json
import re

import pytest

from tests.compare.builders import excel, pdf, saved, scene, slides, unzipped, word, zipped
from tests.compare.edit.support import validation_errors
from tests.compare.edit.test_word import CHANGES, FIRST, LAST, rich, with_footnote
from tests.compare.edit.test_workbooks import ITEMS, budget
from tests.compare.office import MORE, converted, needs_office, needs_samples, resolved
from tests.support import write
from timemachine.compare import engine
from timemachine.compare.export.tracked import tracked_word
from timemachine.compare.readers.sheets.xlsx import read_xlsx

ATTACK = "<script>alert(1)</script>"


@pytest.fixture
def export(cli, tmp_path):
    def run(ending, before, after, to):
        write(tmp_path, {f"old.{ending}": before, f"new.{ending}": after})
        return cli(
            "compare",
            tmp_path / f"old.{ending}",
            tmp_path / f"new.{ending}",
            "--export",
            tmp_path / to,
            "--json",
        )

    return run


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_accepting_gives_after_and_rejecting_gives_before(tmp_path, change, backwards):
    old, new = (word(FIRST, LAST, finish=each) for each in CHANGES[change][:: 1 - 2 * backwards])
    write(tmp_path, {"old": old, "new": new})
    data, unmarked = tracked_word("a.docx", tmp_path / "old", tmp_path / "new")
    assert [each for each in unmarked if each.startswith("Not marked")] == []
    assert re.search(rb"<w:(ins|del|rPrChange|pPrChange) ", b"".join(unzipped(data).values()))


def test_a_word_export_tracks_notes_names_what_it_cannot_mark_and_holds_no_local_path(export, tmp_path):
    def narrow(document):
        document.sections[0].left_margin = 100_000
        document.part.relate_to(
            "file:///home/ann/secret.dotx", "http://x/relationships/attachedTemplate", True
        )

    old = with_footnote(word(FIRST, "", LAST, finish=rich), "Agreed in May.")
    answer = export("docx", old, word(FIRST, LAST, finish=narrow), "out.docx")
    parts = unzipped((tmp_path / "out.docx").read_bytes())
    assert answer.json["unmarked"] == ["The margins changed."]
    assert re.search(rb"<w:delText[^>]*> Agreed in May", parts["word/footnotes.xml"])
    assert not any(b"secret" in each for each in parts.values())


def floating(spot):
    """Puts a picture that floats on the page into the first paragraph."""

    def finish(document):
        run = document.paragraphs[0].add_run()
        run.add_picture(io.BytesIO(saved(scene((80, 60), spot), "PNG")))
        holder = run.element.xpath(".//wp:inline")[0]
        holder.tag = holder.tag.replace("inline", "anchor")

    return finish


@needs_office
def test_libreoffice_keeps_one_of_two_floating_pictures_that_replace_each_other(tmp_path):
    write(tmp_path, {"old": word(FIRST, finish=floating(None)), "new": word(FIRST, finish=floating((9, 9)))})
    data, unmarked = tracked_word("a.docx", tmp_path / "old", tmp_path / "new")
    write(tmp_path, {"out.docx": data})
    assert unmarked == []
    for verb in ("Accept", "Reject"):
        (result,) = resolved([tmp_path / "out.docx"], verb, tmp_path / verb)
        assert unzipped(result.read_bytes())["word/document.xml"].count(b"<wp:anchor") == 1, verb


def test_a_workbook_has_its_cells_marked_and_a_list_in_which_text_stays_text(export, tmp_path):
    before, after = budget(ITEMS), budget([("Seeds", 3, 4), ("Gate", 2, 80), ITEMS[3]], typed="Seeds")
    assert export("xlsx", before, after, "out.xlsx").json["unmarked"] == []
    costs, _summary, changes = read_xlsx(tmp_path / "out.xlsx").sheets
    assert costs.rows == read_xlsx(tmp_path / "new.xlsx").sheets[0].rows
    assert costs.look(2, 1).fill and not costs.look(2, 2).fill
    assert ["Costs", "B3", "Gate", "Changed", "1", "2"] in changes.rows
    assert ["Costs", "A4", "", "Removed", "Hose"] in changes.rows and not changes.formulas
    assert validation_errors(tmp_path / "out.xlsx") <= validation_errors(tmp_path / "new.xlsx")


@pytest.mark.parametrize(
    ("ending", "build"),
    [
        ("txt", str),
        ("docx", lambda text: word("Said " + text)),
        ("xlsx", lambda text: excel([["Note", "x"], ["Said", text]])),
        ("pptx", lambda text: slides(("Title", text))),
        ("pdf", lambda text: pdf([text.replace("(1)", "")])),
    ],
)
def test_a_page_shows_both_texts_as_text_and_fetches_nothing(export, tmp_path, ending, build):
    assert export(ending, build("Saturday"), build(ATTACK), "out.html").code == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert 'class="removed">Saturday' in page and "&lt;" in page and "<script" not in page
    assert not re.search(r'(src|href)="(?!data:)', page) and str(tmp_path) not in page


def test_a_report_is_a_pdf_without_a_display(desk, tm, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("QT_QPA_PLATFORM", raising=False)
    before = desk.edit({"plan.txt": "on Saturday", "a.png": saved(scene(), "PNG"), "b.bin": b"\0\1"})
    desk.write({"plan.txt": "on Sunday", "a.png": saved(scene(spot=(9, 9)), "PNG"), "b.bin": b"\0\2"})
    assert [each[:6] for each in tm("diff", before.id, "--export", tmp_path / "out.pdf")["unmarked"]] == [
        "b.bin:"
    ]
    text = " ".join(engine.compare("out.pdf", None, tmp_path / "out.pdf").added())
    assert all(words in text for words in ("Saturday", "Sunday", "a.png"))


@pytest.mark.parametrize(
    ("to", "words"),
    [
        ("old.txt.html", "already exists"),
        ("out.rtf", "one of the endings"),
        ("out.docx", "have to be .docx"),
        ("no/out.html", "could not be written"),
    ],
)
def test_what_cannot_be_written_says_why_and_overwrites_nothing(export, tmp_path, to, words):
    write(tmp_path, {"old.txt.html": "mine"})
    answer = export("txt", "a", "b", to)
    assert answer.code and words in answer.out + answer.err
    assert (tmp_path / "old.txt.html").read_text(encoding="utf-8") == "mine" and not list(
        tmp_path.glob("out.*")
    )


def test_macros_are_left_out(export, tmp_path):
    parts = unzipped(word(FIRST))
    relation = (
        '<Relationship Id="rId90" Type="http://x/relationships/vbaProject" Target="vba.xml"/></Relationships>'
    )
    parts["word/_rels/document.xml.rels"] = (
        parts["word/_rels/document.xml.rels"].decode().replace("</Relationships>", relation)
    )
    answer = export("docx", word(LAST), zipped(parts | {"word/vba.xml": "<a/>"}), "out.docx")
    assert "The macros are left out." in answer.json["unmarked"]
    assert "word/vba.xml" not in unzipped((tmp_path / "out.docx").read_bytes())


@needs_samples
@needs_office
@pytest.mark.timeout(1200)
def test_public_word_pairs_export_rightly_by_libreoffices_own_accept_and_reject(tmp_path):
    folder = MORE / "word-pairs"
    pairs = sorted(
        {
            tuple(each[::turn])
            for each in json.loads((folder / "pairs.json").read_text(encoding="utf-8"))
            for turn in (1, -1)
        }
    )
    files = sorted(folder.glob("*.docx"))
    errors = {each.name: validation_errors(each) for each in files}
    exports, admitted = [], []
    for number, (old, new) in enumerate(pairs):
        data, unmarked = tracked_word("a.docx", folder / old, folder / new)
        exports.append(tmp_path / f"{number}.docx")
        exports[-1].write_bytes(data)
        admitted.append(unmarked)
        assert validation_errors(exports[-1]) <= errors[old] | errors[new], (old, new)
    wanted = {each.name: each for each in resolved(files, "Accept", tmp_path / "wanted")}
    outcomes = zip(*(resolved(exports, verb, tmp_path / verb) for verb in ("Reject", "Accept")), strict=True)
    wrong = {}
    for names, results, unmarked in zip(pairs, outcomes, admitted, strict=True):
        found = [
            engine.compare("a.docx", wanted[name], each) for name, each in zip(names, results, strict=True)
        ]
        if any(each.removed() or each.added() for each in found):
            wrong[names] = [(each.removed(), each.added()) for each in found], unmarked
    print(f"{len(pairs) - len(wrong)} of {len(pairs)} are right", *wrong.items(), sep="\n")
    assert len(wrong) <= 0.1 * len(pairs)
    assert all(unmarked for _found, unmarked in wrong.values())
    assert converted(exports[:1], "pdf", tmp_path / "opened")[0].exists()
