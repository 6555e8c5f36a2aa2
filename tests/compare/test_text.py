import random
import re
import textwrap
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.compare.checks import assert_well_formed, changed_ops, unmarked_words
from timemachine.compare.align import shared_runs
from timemachine.compare.content import Document
from timemachine.compare.text.blocks import Differ
from timemachine.compare.values import Comparison, Kind, Op

STORY = [
    "We will hold the fair on Saturday 12 June on the school field, starting at ten.",
    "Cakes, books and the tombola stay by the gate.",
    "Volunteers should arrive at 9 am and bring their own gloves.",
    "Parking is behind the library, so please bring change for the meter.",
    "Thank you all for helping.",
]


def prose(rng, count):
    return [f"w{int(rng.paretovariate(0.5)) % 5000}" for _ in range(count)]


@pytest.mark.parametrize(
    ("before", "after", "removed", "added"),
    [
        ("Meet on Saturday at ten.", "Meet on Sunday at eleven.", ["Saturday", "ten"], ["Sunday", "eleven"]),
        ("It costs 1,200.50 at 10:30.", "It costs 1,500.50 at 10:30.", ["1,200.50"], ["1,500.50"]),
        ("I said it's fine.", "I said it isn't fine.", ["it's"], ["it isn't"]),
        ("The cat sat.", "The dog barked.\nThe cat slept.", ["sat"], ["The dog barked.", "slept"]),
        ("यह किताब अच्छी है", "यह किताबें अच्छी है", ["किताब"], ["किताबें"]),
        ("我们星期六在学校见面。", "我们星期天在学校见面。", ["六"], ["天"]),
        ("新しいコンピューターを買う", "新しいプリンターを買う", ["コンピューター"], ["プリンター"]),
        ("Well done 👩‍🚀 all", "Well done 👩‍🚒 all", ["👩‍🚀"], ["👩‍🚒"]),
        ("Stop here.", "Stop here!", ["."], ["!"]),
    ],
)
def test_whole_words_are_marked(compare, before, after, removed, added):
    result = compare("a.txt", before, after)
    assert (result.removed(), result.added()) == (removed, added)


def test_the_summary_counts_words_in_prose_and_lines_in_code(compare):
    assert compare("a.md", "one two three", "one 2 3 three four").summary == "3 words added, 1 removed"
    code = compare("a.py", "a = 1\nb = 2\n", "a = 1\nb = 3\nprint(a)\n")
    assert (code.summary, code.text.code) == ("1 line changed, 1 line added", True)
    assert compare("Makefile", None, "all:\n\tcc -o $@ $<\n").text.code
    assert not compare("README", None, " ".join(STORY)).text.code


def test_two_words_in_a_paragraph_of_100_kb_are_two_marks(compare):
    words = prose(random.Random(1), 30_000)
    edited = [*words[:5000], "first", *words[5001:25_000], "second", *words[25_001:]]
    result = compare("a.txt", " ".join(words), " ".join(edited))
    assert (result.removed(), result.added()) == ([words[5000], words[25_000]], ["first", "second"])


@pytest.mark.parametrize("separator", [" ", '","', "。"])
def test_a_very_long_line_shows_only_its_edits(compare, separator):
    before = [f"w{number}" for number in random.Random(2).sample(range(10**6), 30_000)]
    gone = {*range(50, 30_000, 97), *range(9000, 12_000)}
    after = [word for index, word in enumerate(before) if index not in gone]
    after[20_000:20_000] = new = [f"new{number}" for number in range(2000)]
    result = compare("a.txt", separator.join(before), separator.join(after))
    assert re.findall(r"\w+", " ".join(result.removed())) == [before[index] for index in sorted(gone)]
    assert re.findall(r"\w+", " ".join(result.added())) == new


def test_a_replacement_in_every_line_marks_just_that(compare):
    before = "".join(f"2024-06-01 sold ticket {number}\n" for number in range(2000, 2100))
    assert compare("a.log", before, before.replace("2024-", "2025-")).added() == ["2025"] * 100


def test_a_repetitive_file_shows_only_its_edits(compare):
    before = ["tick", "tock", "tick", "tack"] * 5000
    after = [line for index, line in enumerate(before) if index % 997 != 500]
    result = compare("a.txt", "\n".join(before), "\n".join(after))
    assert (len(result.removed()), result.added()) == (len(before) - len(after), [])


def test_wrapping_anew_marks_only_the_new_word(compare):
    text = " ".join(STORY)
    result = compare(
        "a.txt", textwrap.fill(text, 40), textwrap.fill(text.replace("the fair", "the big fair"), 55)
    )
    assert (result.removed(), result.added()) == ([], ["big"])


def test_splitting_a_paragraph_marks_nothing_and_says_so(compare):
    result = compare("a.txt", " ".join(STORY), " ".join(STORY[:4]) + "\n\n" + STORY[4])
    assert (result.removed(), result.added(), result.summary) == ([], [], "Spacing or layout changed")
    assert "words are the same" in result.notes[0]


def test_a_moved_paragraph_is_moved_not_marked(compare):
    result = compare("a.txt", "\n".join(STORY), "\n".join(STORY[1:] + STORY[:1]))
    assert changed_ops(result) == [Op.MOVED, Op.MOVED]
    assert (result.removed(), result.added(), result.summary) == ([], [], "1 paragraph moved")


def test_a_moved_and_edited_paragraph_marks_only_the_edit(compare):
    result = compare("a.txt", "\n".join(STORY), "\n".join([*STORY[1:], STORY[0].replace("June", "July")]))
    assert changed_ops(result) == [Op.MOVED, Op.MOVED]
    assert (result.removed(), result.added()) == (["June"], ["July"])


def test_an_added_or_removed_file_is_marked_whole(compare):
    assert compare("a.txt", None, "\n".join(STORY)).added() == STORY
    removed = compare("a.txt", "three small words", None)
    assert (removed.removed(), removed.summary) == (["three small words"], "3 words")


FRENCH = "Le café de la gare a été fermé.\nLes élèves préfèrent déjeuner à côté – pour 5 €.\n"
RUSSIAN = "Привет, мир.\nВстреча будет в субботу на школьном поле.\n"
JAPANESE = "会議は土曜日に学校で開かれます。\nよろしくお願いします。\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((FRENCH, name) for name in ("cp1252", "mac-roman", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *((RUSSIAN, name) for name in ("cp1251", "koi8-r", "utf-16-le")),
        *((JAPANESE, name) for name in ("shift_jis", "euc-jp", "iso2022_jp", "utf-16-le")),
        ("Zoë\n", "cp1252"),
    ],
)
def test_another_encoding_is_a_note_not_a_change(compare, text, encoding):
    result = compare("a.txt", text, text.encode(encoding))
    assert changed_ops(result) == []
    assert result.summary == "Only formatting or hidden details changed"
    assert "encoding changed from UTF-8 to" in result.notes[1]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FRENCH, "cp1252"),
        ("Price: £5 for each ticket, or £12 for the whole family.\n", "cp1252"),
        ("Müller\n", "cp1252"),
        (RUSSIAN, "cp1251"),
        (JAPANESE, "cp932"),
    ],
)
def test_an_old_encoding_is_recognised_alone(compare, text, encoding):
    assert compare("a.txt", None, text.encode(encoding)).added() == text.splitlines()


@pytest.mark.parametrize(("ending", "name"), [("\r\n", "Windows"), ("\r", "old Mac")])
def test_another_line_ending_is_a_note_not_a_change(compare, ending, name):
    result = compare("a.txt", "\n".join(STORY), ending.join(STORY).replace("Cakes", "Buns"))
    assert (result.removed(), result.added()) == (["Cakes"], ["Buns"])
    assert result.notes == [f"The line ending changed from Unix to {name}."]


def test_a_stray_zero_byte_leaves_a_text_file_text(compare):
    assert compare("a.txt", "Plan for June\0\nTents", "Plan for July\0\nTents").added() == ["July"]


def test_accents_stored_another_way_are_no_change(compare):
    assert changed_ops(compare("a.txt", "caf\u00e9", "cafe\u0301")) == []


lines = st.lists(
    st.lists(st.sampled_from(["a", "b", "the", "end.", "é", "字", ",", " "]), max_size=8).map(" ".join)
)


@settings(max_examples=300)
@given(lines, lines)
def test_what_is_left_unmarked_is_on_both_sides(before, after):
    differ = Differ(Document(paragraphs=before), Document(paragraphs=after))
    differ.compare_all()
    text = differ.result({}, {})
    assert_well_formed(Comparison(Kind.TEXT, text=text))
    assert Counter(unmarked_words(text.before)) == Counter(unmarked_words(text.after))


@pytest.mark.parametrize("variety", [2, 30, 5000])
def test_long_sequences_keep_nearly_all_that_they_share(variety):
    rng = random.Random(variety)
    before = [rng.randrange(variety) for _ in range(20_000)]
    after = [item for item in before[:8000] + before[12_000:] if rng.random() > 0.01]
    runs = shared_runs(before, after)
    end_i = end_j = 0
    for i, j, length in runs:
        assert i >= end_i and j >= end_j and before[i : i + length] == after[j : j + length]
        end_i, end_j = i + length, j + length
    assert sum(length for *_, length in runs) >= len(after) * 0.995
