"""Brings the translations in step with the source: adds new messages to each `.po`, and compiles it.

python packaging/run.py translations
"""

import ast
import io
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

PROJECT = Path(__file__).resolve().parent.parent
TRANSLATIONS = PROJECT / "resources" / "translations"


def source_messages() -> Catalog:
    """Babel's own extraction misses a message inside an f-string. One that is not a literal is an error."""
    template = Catalog()
    for file in sorted((PROJECT / "timemachine").rglob("*.py")):
        calls = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
            if count := {"_": 1, "ngettext": 2}.get(getattr(call.func, "id", "")):
                texts = tuple(map(ast.literal_eval, call.args[:count]))
                place = (file.relative_to(PROJECT).as_posix(), None)
                template.add(texts if count == 2 else texts[0], locations=[place])
    return template


def read(file: Path) -> Catalog:
    return pofile.read_po(io.BytesIO(file.read_bytes()), abort_invalid=True)


def compiled(catalogue: Catalog) -> bytes:
    result = io.BytesIO()
    mofile.write_mo(result, catalogue)
    return result.getvalue()


def main() -> None:
    template = source_messages()
    for file in sorted(TRANSLATIONS.rglob("*.po")):
        catalogue = read(file)
        catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with file.open("wb") as text:
            pofile.write_po(text, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
        file.with_suffix(".mo").write_bytes(compiled(read(file)))
        missing = sum(not all(each.string if each.pluralizable else [each.string]) for each in catalogue)
        print(f"{file.relative_to(PROJECT)}: {len(catalogue)} messages, {missing} still to translate")


if __name__ == "__main__":
    main()
