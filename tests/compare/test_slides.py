import itertools
import struct

from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.compare.builders import compound_file, open_document, slides
from tests.compare.checks import changed_ops
from timemachine.compare.values import Kind, Op

DECK = [
    ("Welcome", "The summer fair is on Saturday"),
    ("Stalls", "Cakes and books\nTombola by the gate", "Thank the bakers"),
    ("Money", "We hope to raise a thousand"),
    ("Questions", "Ask us anything"),
]


def test_an_added_slide_renumbers_the_rest_without_marking_them(compare):
    result = compare("a.pptx", slides(*DECK[1:]), slides(*DECK))
    assert (result.kind, result.summary, changed_ops(result)) == (Kind.SLIDES, "1 slide added", [Op.ADDED])
    assert (result.removed(), result.added()) == ([], list(DECK[0]))
    assert "Slide 4" in result.text.after.paragraphs


def test_a_slide_that_moved_and_changed_marks_only_the_change(compare):
    result = compare("a.pptx", slides(*DECK), slides(*DECK[1:], ("Welcome", "The summer fair is on Sunday")))
    assert (result.summary, changed_ops(result)) == ("1 slide moved, 1 slide changed", [Op.MOVED, Op.MOVED])
    assert (result.removed(), result.added()) == (["Saturday"], ["Sunday"])


def test_speaker_notes_are_compared(compare):
    result = compare("a.pptx", slides(DECK[1]), slides((*DECK[1][:2], "Thank the helpers")))
    assert (result.removed(), result.added()) == (["bakers"], ["helpers"])


def test_hiding_a_slide_shows(compare):
    result = compare(
        "a.pptx", slides(*DECK), slides(*DECK, finish=lambda d: d.slides[1].element.set("show", "0"))
    )
    assert (result.summary, result.added()) == ("1 slide changed", [])
    assert "Slide 2 (hidden)" in result.text.after.paragraphs


def test_groups_tables_and_charts_are_read(compare):
    def finish(deck):
        shapes = deck.slides[0].shapes
        shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
        shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text = "Cell"
        data = CategoryChartData(number_format="#,##0")
        data.categories = ["June"]
        data.add_series("Takings", [1200])
        shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)

    result = compare("a.pptx", None, slides(DECK[0], finish=finish))
    assert (result.added()[2:], result.summary) == (
        ["Grouped", "Cell", "Takings", "June", "1,200"],
        "1 slide",
    )


def impress(*titles):
    frame = (
        '<draw:frame presentation:class="{}"><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>'
    )
    notes = f"<presentation:notes>{frame.format('notes', 'Smile')}</presentation:notes>"
    pages = (f"<draw:page>{notes}{frame.format('title', title)}</draw:page>" for title in titles)
    return open_document("presentation", "".join(pages))


def test_open_document_slides(compare):
    assert compare("a.odp", None, impress("Hello")).text.after.paragraphs == [
        "Slide 1",
        "Hello",
        "Notes",
        "Smile",
    ]


def test_any_order_of_slides_is_only_moves(compare):
    for order in list(itertools.permutations("ABCD"))[1:]:
        result = compare("a.odp", impress(*"ABCD"), impress(*order))
        assert (set(changed_ops(result)), result.added()) == ({Op.MOVED}, [])


def old_powerpoint(text):
    def record(kind, body, version=0):
        return struct.pack("<HHI", version, kind, len(body)) + body

    words = record(3999, bytes(4)) + record(4000, text.encode("utf-16-le"))
    listing = record(4080, record(1011, struct.pack("<5I", 2, 0, 1, 256, 0)) + words, 15)
    return compound_file({"PowerPoint Document": record(1000, listing, 15)})


def test_old_powerpoint_files(compare):
    result = compare("a.ppt", old_powerpoint("Fair on Saturday"), old_powerpoint("Fair on Sunday"))
    assert (result.kind, result.removed(), result.added()) == (Kind.SLIDES, ["Saturday"], ["Sunday"])
