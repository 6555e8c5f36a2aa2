"""Putting changes back in plain text and CSV."""

import random

import pytest

from timemachine.compare.edit.job import Refused
from timemachine.compare.edit.merge import merge
from timemachine.compare.edit.values import Choice, Selection

WORDS = [
    f"{a}{b}"
    for a in ("ta", "mo", "ri", "ke", "su", "la", "no")
    for b in ("ble", "ver", "nt", "sh", "x", "dy")
]


def test_a_word_goes_back_and_later_edits_to_its_line_stay(editing):
    old, new = "Pay within 30 days of the invoice.\n", "Pay within 14 days of the invoice.\n"
    today = "Terms\nPlease pay within 14 days of the final invoice.\n"
    assert editing.put_back("a.txt", old, new, today) == today.replace("14", "30").encode()


@pytest.mark.parametrize(
    ("prefer", "days"), [(None, "60"), (Choice.MINE, "60"), (Choice.THEIRS, "30"), (Choice.BOTH, "60 30")]
)
def test_words_that_were_changed_again_are_a_clash(editing, prefer, days):
    old, new, today = (f"Pay within {n} days.\n" for n in (30, 14, 60))
    merged = editing.merge("a.txt", old, new, today, prefer=prefer)
    assert [(c.mine, c.theirs, c.choice) for c in merged.clashes] == [(today.strip(), old.strip(), prefer)]
    assert (merged.data or today.encode()) == f"Pay within {days} days.\n".encode()


@pytest.mark.parametrize(
    ("old", "new", "today", "wanted"),
    [
        ("a\nb\nc", "a\nb", "z\na\nb", "z\na\nb\nc"),
        ("a\nb\nc\n", "a\nc\n", "a\nb\nc\nd\n", "a\nb\nc\nd\n"),
        ("a\nb\n", "a\n", "", "b\n"),
        (
            "one two three. four five six.\n",
            "one two three.\nfour five six.\n",
            "one 2 three.\nfour five six.\n",
            "one 2 three. four five six.\n",
        ),
        (
            "one two three.\nfour 5 six.\n",
            "one two three.\nfour five six.\n",
            "one two three. four five six.\n",
            "one two three. four 5 six.\n",
        ),
    ],
)
def test_lines_come_back_once_and_in_their_place(editing, old, new, today, wanted):
    assert editing.put_back("a.txt", old, new, today) == wanted.encode()


def test_a_change_follows_its_paragraph_when_that_was_moved(editing):
    lines = [f"Paragraph {word} has a fair number of words about {word} in it.\n" for word in WORDS[:6]]
    new = [lines[0].replace("fair", "huge"), *lines[1:]]
    assert editing.put_back("a.md", "".join(lines), "".join(new), "".join(new[1:] + new[:1])) == (
        "".join(lines[1:] + lines[:1]).encode()
    )


def merged_text(editing, texts, prefer):
    """Combines a base, today's text and another, and returns the result and the number of clashes."""
    paths = [editing.file("a.txt", text) for text in texts]
    merged = merge("a.txt", *paths, Selection(prefer=prefer))
    return (merged.data or paths[1].read_bytes()).decode(), len(merged.clashes)


def combined(editing, versions, prefer=None):
    """Combines three texts, in which a letter stands for a sentence and a space for the end of a line."""
    sentences = {letter: " ".join(WORDS[n * 8 : n * 8 + 8]) + "." for n, letter in enumerate("ABCDE")}
    texts = ("".join(" ".join(map(sentences.get, line)) + "\n" for line in each.split()) for each in versions)
    text, clashes = merged_text(editing, texts, prefer)
    for letter, sentence in sentences.items():
        text = text.replace(sentence, letter)
    return " ".join(line.replace(" ", "") for line in text.splitlines()), clashes


@pytest.mark.parametrize(
    ("theirs", "prefer", "wanted"),
    [
        ("B C A D E", Choice.MINE, ("B C D E A", 1)),
        ("B C A D E", Choice.THEIRS, ("B C A D E", 1)),
        ("B C D E A", None, ("B C D E A", 0)),
    ],
)
def test_a_paragraph_moved_to_two_places_is_a_clash(editing, theirs, prefer, wanted):
    assert combined(editing, ("A B C D E", "B C D E A", theirs), prefer) == wanted


@pytest.mark.parametrize("versions", [("A B C", "AB C", "AC B"), ("AD B C", "AD BC", "B A D")])
def test_keeping_mine_loses_no_paragraph_that_the_other_side_only_rearranged(editing, versions):
    assert combined(editing, versions, Choice.MINE) == (versions[1], 1)


def test_keeping_mine_still_deletes_a_paragraph_that_only_resembles_the_clash(editing):
    rent = "The tenant shall pay the rent on {}.\nKeys are handed over at noon.\n".format
    water = "The tenant shall pay the water bill.\n"
    texts = rent("Monday") + water, rent("Tuesday") + water, rent("Friday")
    assert merged_text(editing, texts, Choice.MINE) == (rent("Tuesday"), 1)


@pytest.mark.parametrize(
    ("mine", "theirs", "wanted"),
    [
        ("one two.\nthree four.\n", "one two. four.\n", "one two.\nthree four.\n"),
        ("one two. four.\n", "one two.\nthree four.\n", "one two.\nthree four.\n"),
        ("one two. four.\n", "one three four.\n", "one two. three four.\n"),
    ],
)
def test_keeping_both_adds_no_stray_space(editing, mine, theirs, wanted):
    assert merged_text(editing, ("one two. three four.\n", mine, theirs), Choice.BOTH) == (wanted, 1)


def test_taking_out_a_line_that_was_edited_since_is_a_clash(editing):
    merged = editing.merge("a.txt", "a\n", "a\nthe new line here\n", "a\nso the new line here\n")
    assert merged.data is None and [(c.mine, c.theirs) for c in merged.clashes] == [
        ("so the new line here", "")
    ]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
def test_encoding_and_line_endings_stay(editing, codec):
    start = (
        "\ufeff" * codec.startswith("utf-16")
        + "Für die Größe der Straße müssen wir später zahlen.\r\nmixed\n"
    )
    old, new = "Anfang\nGrüße aus Köln\nEnde\n", "Anfang\nEnde\n"
    today = (start + "Anfang\r\nEnde\r\n").encode(codec)
    assert editing.put_back("a.txt", old, new, today) == (
        start + "Anfang\r\nGrüße aus Köln\r\nEnde\r\n"
    ).encode(codec)


def test_what_cannot_be_encoded_exactly_is_refused(editing):
    german = "Für die Größe der Straße müssen wir später zahlen.\n"
    with pytest.raises(Refused, match="has no “雨”"):
        editing.merge("a.txt", german + "雨\n", german, german.encode("cp1252"))
    with pytest.raises(Refused, match="cannot be read exactly"):
        editing.merge("a.txt", "a\nb\n", "a\n", "\ufeffa\n".encode("utf-16-le") + b"b")


def edited(rng, items, places, fresh, change):
    """Some items removed, changed, or given a neighbour."""
    return [
        each
        for n, item in enumerate(items)
        for each in (rng.choice(([], [change(item)], [item, fresh()])) if n in places else [item])
    ]


@pytest.mark.parametrize("seed", range(40))
def test_any_subset_of_changes_to_a_text_leaves_the_others(editing, seed):
    rng = random.Random(seed)

    def line():
        return " ".join(rng.sample(WORDS, 9))

    lines = [line() for _n in range(24)]
    changes = {n: edited(rng, [lines[n]], [0], line, lambda text: text + " more") for n in range(0, 24, 3)}

    def text(places):
        return "".join(each + "\n" for n in range(24) for each in (changes[n] if n in places else [lines[n]]))

    early, late = set(rng.sample(sorted(changes), 5)), set(changes)
    edits = editing.edits("a.txt", text(()), text(early))
    picked = dict(
        rng.sample(list(zip((edit.id for edit in edits), sorted(early), strict=True)), rng.randint(1, 5))
    )
    found = editing.put_back("a.txt", text(()), text(early), text(late), lambda edit: edit.id in picked)
    assert found.decode() == text(late - set(picked.values()))


@pytest.mark.parametrize("seed", range(60))
def test_putting_back_all_of_any_change_gives_the_old_text(editing, seed):
    rng = random.Random(seed)
    pieces = [
        rng.choice([*WORDS[: rng.choice((3, 40))], "\n", "\n", "\n\n", ".", " "]) + " " * rng.randint(0, 1)
        for _n in range(90)
    ]
    changed = edited(rng, pieces, rng.sample(range(90), 12), lambda: rng.choice(pieces), str.upper)
    cut = rng.randrange(len(changed)) * (seed % 3 == 0)
    old, new = "".join(pieces), "".join(changed[cut:] + changed[:cut])
    assert editing.put_back("a.txt", old, new).decode() == old


def test_a_csv_keeps_its_spelling_outside_the_edit(editing):
    old = 'Item,Cost,Note\nSeeds,12,"a; b"\nGate,80,\nHose,5,x\n'
    new = "Item,Cost,Note\nGate,95,\nHose,5,x\n"
    today = '\ufeff"Item";"Cost";"Note"\r\n"Gate";95;"two\nlines"\r\nHose; 5;x\r\nRake;9;'
    assert editing.put_back("a.csv", old, new, today).decode() == today.replace(
        '"Gate";95', 'Seeds;12;"a; b"\r\n"Gate";80'
    )


def test_a_csv_gets_a_column_back(editing):
    old, new = "Item,Size,Cost\nSeeds,S,12\nGate,L,80\n", "Item,Cost\nSeeds,12\nGate,80\n"
    assert editing.put_back("a.csv", old, new, new + "Hose,5\n").decode() == old + "Hose,,5\n"
    assert editing.put_back("a.csv", new, old).decode() == new


@pytest.mark.parametrize("seed", range(40))
def test_putting_back_all_changes_to_a_csv_gives_the_old_one(editing, seed):
    rng = random.Random(seed)

    def row():
        return [rng.choice(WORDS) + str(rng.randrange(999)), *(str(rng.randrange(50)) for _n in range(3))]

    rows = [row() for _n in range(15)]
    changed = edited(rng, rows, rng.sample(range(15), 5), row, lambda cells: [*cells[:3], "new"])
    if seed % 4 == 0:
        changed.sort()
    old, new = (
        "Name,A,B,C\n" + "".join(",".join(each) + "\n" for each in table) for table in (rows, changed)
    )
    assert editing.put_back("a.csv", old, new).decode() == old


@pytest.mark.parametrize("turn", [1, -1])
def test_a_paragraph_deleted_on_one_side_and_moved_into_another_on_the_other_is_not_settled_silently(
    editing, turn
):
    a, b, c, d = (" ".join(WORDS[n * 8 : n * 8 + 8]) + "." for n in range(4))
    sides = [f"{b}\n{c}\n{d}\n", f"{b}\n{c}\n{d} {a}\n"][::turn]
    paths = [editing.file("a.txt", text) for text in (f"{a}\n{b}\n{c}\n{d}\n", *sides)]
    assert not merge("a.txt", *paths, Selection()).complete
