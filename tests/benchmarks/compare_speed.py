"""Times comparing and putting back: python tests/benchmarks/compare_speed.py [PART OF A NAME]

Each of our figures includes starting the worker and receiving the result. Exits with 1 if a target is missed.
"""

import random
import string
import subprocess
import sys
import tempfile
import time
import zipfile
from datetime import date, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

import docx
import xlsxwriter
from python_calamine import CalamineWorkbook

from timemachine.compare.edit.values import Selection
from timemachine.compare.values import Status
from timemachine.compare.worker.client import Comparer

FULL = 100_000
PARAGRAPHS = 3_000
ROUNDS = 3
_letters = random.Random(0)
WORDS = ["".join(_letters.choices(string.ascii_lowercase, k=_letters.randint(2, 9))) for _ in range(20_000)]
# As in real text, a few words are very common.
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(rng, count):
    return rng.choices(WORDS, cum_weights=WEIGHTS, k=count)


def lines(rng, count):
    return [" ".join(words(rng, 10)) for _ in range(count)]


def edited(rng, items, change):
    """One item in a hundred is changed, removed or gains a neighbour."""
    result = []
    for item in items:
        if rng.random() >= 0.01:
            result.append(item)
        else:
            result += rng.choice(([change(item)], [], [item, change(item)]))
    return result


def few_edits(rng, size):
    before = lines(rng, size)
    return "\n".join(before), "\n".join(edited(rng, before, lambda line: line.replace(" ", " new ", 1)))


def rewrite(rng, size):
    return "\n".join(lines(rng, size)), "\n".join(lines(rng, size))


def repetitive(rng, size):
    before = lines(rng, 5) * (size // 5)
    return "\n".join(before), "\n".join(edited(rng, before, lambda _line: rng.choice(before[:5])))


def one_line(rng, size):
    before = " ".join(words(rng, size * 10))[: size * 50].split()
    return " ".join(before), " ".join(edited(rng, before, lambda _word: rng.choice(WORDS)))


def write_text(make, size, paths):
    for path, text in zip(paths, make(random.Random(1), size), strict=True):
        path.write_text(text + "\n")


def orders(size):
    rng = random.Random(1)

    def row(key):
        day = date(2020, 1, 1) + timedelta(rng.randrange(2000))
        amounts = rng.randrange(100), rng.randrange(100_000) / 100
        return [key, " ".join(words(rng, 2)), rng.choice(WORDS[:20]), day, *amounts, rng.choice(WORDS)]

    before = [row(key) for key in range(size)]
    return before, edited(rng, before, lambda old: [*old[:4], old[4] + 1, *old[5:]])


def write_open_sheets(size, paths):
    def cell(value):
        kind = "string" if isinstance(value, str) else "date" if isinstance(value, date) else "float"
        stored = {"string": "", "date": f' office:date-value="{value}"', "float": f' office:value="{value}"'}[
            kind
        ]
        return f'<table:table-cell office:value-type="{kind}"{stored}><text:p>{value}</text:p></table:table-cell>'

    prefixes = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    for path, rows in zip(paths, orders(size), strict=True):
        body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            file.writestr("META-INF/manifest.xml", "<manifest/>")
            file.writestr(
                "content.xml",
                f'<office:document-content {prefixes}><office:body><office:spreadsheet><table:table table:name="A">'
                f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
            )


def write_sheets(size, paths, *, formulas=False, sort=False):
    before, after = orders(size)
    for path, rows in zip(paths, (before, sorted(after, key=lambda r: r[1]) if sort else after), strict=True):
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
            sheet, money = book.add_worksheet(), book.add_format({"num_format": "#,##0.00"})
            sheet.set_column(5, 5, None, money)
            sheet.write_row(0, 0, ["Id", "Name", "Group", "Date", "Count", "Price", "Remark", "Total"])
            for index, cells in enumerate(rows, 1):
                sheet.write_row(index, 0, cells)
                total = round(cells[4] * cells[5], 2)
                if formulas:
                    sheet.write_formula(index, 7, f"=E{index + 1}*F{index + 1}", money, total)
                else:
                    sheet.write(index, 7, total, money)


def write_documents(paths):
    """Before, After and today's file, each with edits of its own. Every paragraph has a word in bold."""
    rng = random.Random(1)
    paragraphs = [" ".join(words(rng, 40)) for _ in range(PARAGRAPHS)]
    for path in paths:
        document = docx.Document()
        for text in paragraphs:
            start, bold, end = text.split(" ", 2)
            paragraph = document.add_paragraph(start + " ")
            paragraph.add_run(bold).bold = True
            paragraph.add_run(" " + end)
        document.save(path)
        paragraphs = edited(rng, paragraphs, lambda text: text + " and more")


def ours(name, paths):
    with Comparer() as comparer:
        result = comparer.compare(name, *paths)
    assert result.status is Status.OK and result.added(), result.notes
    return result


def put_back(name, edit, before, after, today):
    with Comparer() as comparer:
        merged = comparer.merge(name, after, today, before, Selection((edit.id,)))
    assert merged.complete and len(merged.preview.edits) == 1, merged.refusals


def git(paths):
    done = subprocess.run(["git", "diff", "--no-index", "--word-diff", *paths], stdout=subprocess.DEVNULL)
    assert done.returncode == 1


def calamine(paths):
    for path in paths:
        assert CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()


def best_times(*jobs):
    """The jobs take turns, so that a busy moment costs each of them alike."""
    times = [[] for _job in jobs]
    for _round in range(ROUNDS):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return map(min, times)


CASES = {
    "100,000 lines, 1% edited": ("txt", partial(write_text, few_edits)),
    "100,000 lines, all rewritten": ("txt", partial(write_text, rewrite)),
    "100,000 repetitive lines": ("txt", partial(write_text, repetitive)),
    "One line of 5 MB, 1% edited": ("txt", partial(write_text, one_line)),
    "Sheet of 100,000 rows, 1% edited": ("xlsx", write_sheets),
    "Sheet with a formula in each row": ("xlsx", partial(write_sheets, formulas=True)),
    "Sheet edited and sorted": ("xlsx", partial(write_sheets, sort=True)),
    "Sheet in OpenDocument format": ("ods", write_open_sheets),
}


def putting_back(wanted):
    """Whether the target is missed."""
    title, name = f"One change in a Word file of {PARAGRAPHS:,} paragraphs", "file.docx"
    if wanted not in title:
        return False
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{version}.docx") for version in ("before", "after", "today")]
        write_documents(paths)
        edits = ours(name, paths[:2]).edits
        editing, comparing = best_times(
            partial(put_back, name, edits[len(edits) // 2], *paths), partial(ours, name, paths[:2])
        )
    missed = editing > 2 * comparing
    print("\n| Case | Putting back | Comparing | Allowed |\n|---|---|---|---|")
    figures = f"{editing:.2f} s | {comparing:.2f} s | {2 * comparing:.2f} s"
    print(f"| {title} | {figures} |{' MISSED' if missed else ''}")
    return missed


def main(wanted=""):
    missed = False
    print("| Case | Ours | git or calamine | Allowed | Against a tenth of the input |\n|---|---|---|---|---|")
    for title, (ending, write) in CASES.items():
        if wanted not in title:
            continue
        with tempfile.TemporaryDirectory() as folder:
            full, tenth = ([Path(folder, f"{side}{size}.{ending}") for side in "ab"] for size in (1, 2))
            write(FULL, full)
            write(FULL // 10, tenth)
            name, reference = "file." + ending, git if ending == "txt" else calamine
            large, small, theirs = best_times(
                partial(ours, name, full), partial(ours, name, tenth), partial(reference, full)
            )
        allowed = 10 * theirs + 1 if ending == "txt" else 2 * theirs
        met = large <= allowed and large <= 15 * small
        missed |= not met
        figures = f"{large:.2f} s | {theirs:.2f} s | {allowed:.2f} s | {large / small:.1f} times"
        print(f"| {title} | {figures} |{'' if met else ' MISSED'}", flush=True)
    return putting_back(wanted) or missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
