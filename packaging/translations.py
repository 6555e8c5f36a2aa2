"""Brings the translations in step with the source: adds new messages to each `.po`, and compiles it.

python packaging/run.py translations
"""

import io
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

PROJECT = Path(__file__).resolve().parent.parent
TRANSLATIONS = PROJECT / "resources" / "translations"


def source_messages() -> Catalog:
    template = Catalog()
    keywords = {"_": None, "ngettext": (1, 2)}
    for file in sorted((PROJECT / "timemachine").rglob("*.py")):
        for _line, message, _comments, _context in extract.extract_from_file("python", file, keywords):
            template.add(message, locations=[(file.relative_to(PROJECT).as_posix(), None)])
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
