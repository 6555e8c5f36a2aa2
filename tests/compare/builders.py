"""Small real files of each format, as bytes."""

import io
import zipfile
from xml.sax.saxutils import escape

import docx
import pptx
import xlsxwriter
from docx.oxml import parse_xml
from PIL import Image, ImageDraw

WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
)
OPEN_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        "office": "office", "text": "text", "table": "table", "draw": "drawing", "style": "style",
        "presentation": "presentation",
    }.items()
)  # fmt: skip


def saved(file, *arguments, **options):
    buffer = io.BytesIO()
    file.save(buffer, *arguments, **options)
    return buffer.getvalue()


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in parts.items():
            file.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        return {name: file.read(name) for name in file.namelist()}


def word(*paragraphs, finish=None):
    """Each paragraph is text, (text, style), or raw WordprocessingML."""
    document = docx.Document()
    for paragraph in paragraphs:
        if isinstance(paragraph, tuple):
            document.add_paragraph(*paragraph)
        elif paragraph.startswith("<"):
            document.element.body[-1].addprevious(parse_xml(f"<w:p {WORD_NAMESPACES}>{paragraph}</w:p>"))
        else:
            document.add_paragraph(paragraph)
    if finish:
        finish(document)
    return saved(document)


def run(text):
    return f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def open_document(kind, body, *, styles="", masters="", more=None):
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {OPEN_NAMESPACES}>"
            f"<office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>",
            "styles.xml": f"<office:document-styles {OPEN_NAMESPACES}>"
            f"<office:master-styles>{masters}</office:master-styles></office:document-styles>",
            **(more or {}),
        }
    )


def excel(sheets, *, finish=None, **options):
    """`sheets` is a list of rows, or such lists by name. A cell is a value, (value, format) or (formula, value)."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, options) as book:
        for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if not isinstance(cell, tuple):
                        sheet.write(row, column, cell)
                    elif isinstance(cell[0], str):
                        sheet.write_formula(row, column, cell[0], None, cell[1])
                    else:
                        sheet.write(row, column, cell[0], book.add_format({"num_format": cell[1]}))
        if finish:
            finish(book.worksheets()[0])
    return buffer.getvalue()


def slides(*contents, finish=None):
    """Each slide is (title, body) or (title, body, notes)."""
    deck = pptx.Presentation()
    for title, body, *notes in contents:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
        if notes:
            slide.notes_slide.notes_text_frame.text = notes[0]
    if finish:
        finish(deck)
    return saved(deck)


def pdf(*pages, drawing="", page_entries="", catalogue_entries="", trailer_entries=""):
    """Each page is a list of lines in Courier. An empty line leaves a gap."""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalogue_entries}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{4 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
    ]
    for lines in pages:
        stream = drawing + " BT /F 10 Tf 12 TL 50 800 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R{page_entries}>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    text, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer_entries}>>"
    return f"{text}{index}{trailer}\nstartxref\n{len(text)}\n%%EOF\n".encode()


def scene(size=(600, 400), spot=None):
    """A lopsided picture, with a red square at `spot` if that is given."""
    image = Image.merge(
        "RGB", [Image.linear_gradient("L").rotate(turn).resize(size) for turn in (0, 90, 180)]
    )
    ImageDraw.Draw(image).ellipse((size[0] * 0.1, size[1] * 0.1, size[0] * 0.3, size[1] * 0.4), "white")
    if spot:
        image.paste("red", (*spot, spot[0] + 30, spot[1] + 30))
    return image


def compound_file(streams):
    """The container of old Office files, and of new ones that have a password."""

    def number(value, size=4):
        return value.to_bytes(size, "little", signed=True)

    def entry(name, kind, right, child, start, size):
        label = (name + "\0").encode("utf-16-le")
        links = number(-1) + number(right) + number(child)
        place = number(start) + number(size, 8)
        return label.ljust(64, b"\0") + number(len(label), 2) + bytes([kind, 1]) + links + bytes(36) + place

    table, data, entries = [-3, -2], b"", entry("Root Entry", 5, -1, 1, -2, 0)
    for position, (name, content) in enumerate(streams.items(), 1):
        sectors = max(-(-len(content) // 512), 8)
        entries += entry(
            name, 2, position + 1 if position < len(streams) else -1, -1, len(table), sectors * 512
        )
        table += [*range(len(table) + 1, len(table) + sectors), -2]
        data += content.ljust(sectors * 512, b"\0")
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16) + b"\x3e\0\3\0\xfe\xff\x09\0\6\0" + bytes(10)
    header += b"".join(map(number, (1, 1, 0, 4096, -2, 0, -2, 0, 0)))
    allocation = b"".join(map(number, table))
    return header.ljust(512, b"\xff") + allocation.ljust(512, b"\xff") + entries.ljust(512, b"\0") + data
