"""Word and PowerPoint files from before 2007, through office-oxide's document tree."""

import base64
import re
from pathlib import Path
from typing import Any, Literal

import office_oxide

from timemachine.compare import limits
from timemachine.compare.content import Document, Outline, heading
from timemachine.compare.readers.numbering import BULLET
from timemachine.compare.values import Style
from timemachine.system.language import _

Node = dict[str, Any]


def read_doc(path: Path) -> Document:
    outline = Outline()
    for section in _sections(path, "doc"):
        outline.body.extend(_read(section["elements"], outline))
        for key, part in section.items():
            if part and key.endswith(("header", "footer")):
                parts = outline.headers if key.endswith("header") else outline.footers
                parts.append(_read(part["content"], outline))
    return outline.document()


def read_ppt(path: Path) -> Document:
    document = Document()
    for slide in _sections(path, "ppt"):
        outline = Outline()
        document.start_slide(hidden=bool(slide.get("hidden")))
        document.extend(_read(slide["elements"], outline))
        notes = slide.get("speaker_notes") or []
        document.add_section(
            _("Notes"), _read([_paragraph(notes)] if isinstance(notes, str) else notes, outline)
        )
        document.add_section(_("Comments"), outline.comments)
        document.add_links(outline.links)
    return document


def _paragraph(text: str) -> Node:
    return {"type": "paragraph", "content": [{"type": "text", "text": text}]}


def _sections(path: Path, format: Literal["doc", "ppt"]) -> list[Node]:
    try:
        return list(office_oxide.Document.from_bytes(path.read_bytes(), format).to_ir()["sections"])
    except office_oxide.OfficeOxideError as error:
        if re.search("encrypt|password", str(error), re.IGNORECASE):
            raise limits.locked() from error
        raise


def _read(nodes: list[Node], outline: Outline) -> Document:
    document = Document()
    for node in nodes:
        _add(node, document, outline)
    return document


def _add(node: Node, document: Document, outline: Outline, prefix: str = "") -> None:
    content = node.get("content") or []
    match node["type"]:
        case "heading":
            document.add(_text(content, outline), heading(node["level"]))
        case "paragraph":
            document.add(_text(content, outline), Style.LIST_ITEM if prefix else Style.BODY, prefix)
        case "list":  # always with bullets: the library takes many bulleted lists for numbered ones
            for item in node["items"]:
                for index, inner in enumerate(item["content"]):
                    _add(inner, document, outline, "" if index else BULLET)
                if item.get("nested"):
                    _add(item["nested"] | {"type": "list"}, document, outline)
        case "table":
            for row in node["rows"]:
                document.add_cells([_read(cell["content"], outline) for cell in row["cells"]])
        case "image" if node.get("data"):
            document.add_picture(base64.b64decode(node["data"]))
        case "footnote" | "endnote" if node.get("marker") == "comment":
            outline.comments.add_note(
                _read(content, outline), node["author"] + ":" if node.get("author") else ""
            )
        case "footnote":
            outline.footnotes.extend(_read(content, outline))
        case "endnote":
            outline.endnotes.extend(_read(content, outline))
        case _ if isinstance(content, list):
            document.extend(_read(content, outline))


def _text(spans: list[Node], outline: Outline) -> str:
    outline.links += [span["hyperlink"] for span in spans if span.get("hyperlink")]
    return "".join("\n" if span["type"] == "line_break" else span.get("text", "") for span in spans)
