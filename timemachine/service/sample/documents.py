"""Just enough of Word, Excel and PDF to write the sample's files, and its poster."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from html import escape

Cell = str | int | tuple[str, int]  # the last is a formula and its result

_OPEN_XML = "http://schemas.openxmlformats.org"
_RELATION = f"{_OPEN_XML}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument"
_WORD = f'xmlns:w="{_OPEN_XML}/wordprocessingml/2006/main"'
_RAISED = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr>'
_SHEET = f'xmlns="{_OPEN_XML}/spreadsheetml/2006/main"'


def word_file(text: str) -> bytes:
    """A line is a paragraph; one or two # make it a heading. Words between * are bold, and those in [ ] a footnote."""
    paragraphs, notes = [], list[str]()

    def run(piece: str) -> str:
        if piece.startswith("["):
            note = f"{_RAISED}<w:footnoteRef/></w:r>{run(' ' + piece[1:-1])}"
            notes.append(f'<w:footnote w:id="{len(notes) + 1}"><w:p>{note}</w:p></w:footnote>')
            return f'{_RAISED}<w:footnoteReference w:id="{len(notes)}"/></w:r>'
        bold = "<w:rPr><w:b/></w:rPr>" * piece.startswith("*")
        return f'<w:r>{bold}<w:t xml:space="preserve">{escape(piece.strip("*"))}</w:t></w:r>'

    for line in text.splitlines():
        level = len(line) - len(line.lstrip("#"))
        style = f'<w:pPr><w:pStyle w:val="Heading{level}"/></w:pPr>' if level else ""
        pieces = filter(None, re.split(r"(\*.*?\*|\[.*?\])", line.lstrip("# ")))
        paragraphs.append(f"<w:p>{style}{''.join(map(run, pieces))}</w:p>")
    headings = "".join(
        f'<w:style w:type="paragraph" w:styleId="Heading{level}"><w:name w:val="heading {level}"/>'
        f'<w:pPr><w:outlineLvl w:val="{level - 1}"/></w:pPr><w:rPr><w:b/><w:sz w:val="{size}"/></w:rPr></w:style>'
        for level, size in ((1, 36), (2, 26))
    )
    document = f"<w:document {_WORD}><w:body>{''.join(paragraphs)}</w:body></w:document>"
    styles = ("styles.xml", "styles", "wordprocessingml.styles", f"<w:styles {_WORD}>{headings}</w:styles>")
    footnotes = (
        "footnotes.xml",
        "footnotes",
        "wordprocessingml.footnotes",
        f"<w:footnotes {_WORD}>{''.join(notes)}</w:footnotes>",
    )
    main = ("document.xml", "wordprocessingml.document.main", document)
    return _package("word", main, [styles, footnotes] if notes else [styles])


def excel_file(sheets: Mapping[str, Sequence[Sequence[Cell]]]) -> bytes:
    names = "".join(
        f'<sheet name="{escape(name)}" sheetId="{n}" r:id="rId{n}"/>' for n, name in enumerate(sheets, 1)
    )
    workbook = f'<workbook {_SHEET} xmlns:r="{_RELATION}"><sheets>{names}</sheets></workbook>'
    parts = [
        (f"worksheets/sheet{number}.xml", "worksheet", "spreadsheetml.worksheet", _worksheet(rows))
        for number, rows in enumerate(sheets.values(), 1)
    ]
    styles = (
        f"<styleSheet {_SHEET}><fonts><font/></fonts><fills><fill/></fills><borders><border/></borders>"
        "<cellStyleXfs><xf/></cellStyleXfs>"
        '<cellXfs><xf/><xf numFmtId="3" applyNumberFormat="1"/></cellXfs></styleSheet>'
    )
    parts.append(("styles.xml", "styles", "spreadsheetml.styles", styles))
    return _package("xl", ("workbook.xml", "spreadsheetml.sheet.main", workbook), parts)


def _worksheet(rows: Sequence[Sequence[Cell]]) -> str:
    def cell(place: str, value: Cell) -> str:
        if isinstance(value, tuple):
            return f'<c r="{place}" s="1"><f>{value[0]}</f><v>{value[1]}</v></c>'
        if isinstance(value, int):
            return f'<c r="{place}" s="1"><v>{value}</v></c>'
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'

    lines = "".join(
        f'<row r="{n}">'
        + "".join(cell(f"{letter}{n}", value) for letter, value in zip("ABCDEF", row, strict=False))
        + "</row>"
        for n, row in enumerate(rows, 1)
    )
    return f"<worksheet {_SHEET}><sheetData>{lines}</sheetData></worksheet>"


def _package(folder: str, main: tuple[str, str, str], parts: Sequence[tuple[str, str, str, str]]) -> bytes:
    """`main` is a name, a content type and XML. Each other part also has its relation, after its name."""
    main_name, main_type, main_xml = main
    typed = [(main_name, main_type), *((name, content_type) for name, _relation, content_type, _xml in parts)]
    overrides = "".join(
        f'<Override PartName="/{folder}/{name}" ContentType="{_TYPE}.{kind}+xml"/>' for name, kind in typed
    )
    members = {
        "[Content_Types].xml": f'<Types xmlns="{_OPEN_XML}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{overrides}</Types>',
        "_rels/.rels": _relations([(f"{folder}/{main_name}", "officeDocument")]),
        f"{folder}/_rels/{main_name}.rels": _relations([part[:2] for part in parts]),
        f"{folder}/{main_name}": main_xml,
        **{f"{folder}/{name}": xml for name, _relation, _type, xml in parts},
    }
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, xml in members.items():
            zipped.writestr(
                zipfile.ZipInfo(name), '<?xml version="1.0" encoding="UTF-8"?>' + xml, zipfile.ZIP_DEFLATED
            )
    return archive.getvalue()


def _relations(targets: Sequence[tuple[str, str]]) -> str:
    items = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{relation}" Target="{target}"/>'
        for number, (target, relation) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">{items}</Relationships>'


def pdf_file(*pages: Sequence[str]) -> bytes:
    """Each page is a title and lines, in plain letters with no brackets."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for title, *lines in pages:
        body = " ".join(f"T* ({line}) Tj" for line in lines)
        drawing = f"BT /F 24 Tf 40 350 Td ({title}) Tj /F 15 Tf 0 -14 Td 32 TL {body} ET"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 420] "
            f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        ]
    text, places = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    count = len(objects) + 1
    table = f"xref\n0 {count}\n0000000000 65535 f \n{places}trailer\n<< /Size {count} /Root 1 0 R >>\n"
    return f"{text}{table}startxref\n{len(text)}\n%%EOF\n".encode("ascii")


def poster(caption: str, *, sunny: bool) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.new("RGB", (1200, 800), "#cfe8fb")
    draw = ImageDraw.Draw(picture)
    draw.ellipse((-300, 540, 1500, 1200), "#7cc576")
    if sunny:
        draw.ellipse((980, 50, 1140, 210), "#ffd34d")
    for left, colour in ((150, "#e4574b"), (480, "#2d5bd0"), (810, "#f0a020")):
        draw.rectangle((left + 20, 480, left + 220, 640), "#ffffff")
        draw.polygon(((left, 480), (left + 120, 360), (left + 240, 480)), colour)
        draw.polygon(((left + 80, 640), (left + 120, 520), (left + 160, 640)), colour)
    draw.text((520, 150), "Summer fair", "#1d2330", ImageFont.load_default(130), "mm")
    draw.text((600, 725), caption, "#14401a", ImageFont.load_default(64), "mm")
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()
