"""How long the history of one paragraph, and of one cell, takes over 500 versions."""

import os
import random
import tempfile
import time
from pathlib import Path

from tests.compare.builders import excel
from tests.support import Desk
from timemachine.service.inside.passages import of_cell, of_words
from timemachine.service.library import Library
from timemachine.service.sample.documents import word_file
from timemachine.system.progress import Progress

VERSIONS, PARAGRAPHS, ROWS = 500, 500, 200


def main():
    rng = random.Random(1)
    lines = [" ".join(f"w{rng.randrange(5000)}" for _word in range(60)) for _line in range(PARAGRAPHS)]
    lines[250] = "The ethics board met in May. " + lines[250]
    rows = [[f"Item {n}", *(rng.randrange(999) for _column in range(9))] for n in range(ROWS)]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TIMEMACHINE_HOME"] = folder + "/app"
        library = Library(print)
        desk = Desk(Path(folder, "work"), library, {})
        for version in range(VERSIONS):
            lines[250 if version % 50 == 0 else rng.randrange(PARAGRAPHS)] += f" edit{version}"
            rows[rng.randrange(len(rows))][1] = version
            if version % 25 == 0:
                rows.insert(rng.randrange(len(rows)), [f"New {version}", *range(9)])
            desk.edit({"a.docx": word_file("\n".join(lines)), "a.xlsx": excel(rows)})
        for name, ask in (
            ("paragraph", lambda: of_words(desk.folder, "a.docx", "ethics board", Progress())),
            ("cell", lambda: of_cell(desk.folder, "a.xlsx", "B100", Progress())),
        ):
            for run in ("first", "again"):
                start = time.perf_counter()
                print(f"{name}, {run}: {len(ask())} moments in {time.perf_counter() - start:.2f} s")
        library.close()


if __name__ == "__main__":
    main()
