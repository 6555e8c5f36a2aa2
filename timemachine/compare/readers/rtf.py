"""Rich Text Format. Read here because the libraries for it drop headers, notes, tables and pictures."""

import codecs
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.content import Document, Outline, heading
from timemachine.compare.readers.fields import PAGE_NUMBER, is_page_number, link_address
from timemachine.compare.readers.numbering import BULLET
from timemachine.compare.values import Style
from timemachine.system.language import _

_TOKEN = re.compile(
    rb"\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)|[\r\n]+", re.DOTALL
)
_CHARACTERS = {
    "tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’",
    "ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " ", "~": "\xa0", "_": "-",
    "chpgn": PAGE_NUMBER, "nestcell": " ",
}  # fmt: skip
_UNSEEN = {"colortbl", "info", "nonshppict", "shprslt", "objdata", "sn", "nonesttables", "xe", "tc", "pn"}
# Groups that start with \* are skipped, apart from these.
_SEEN = {"shppict", "shpinst", "fldinst", "footnote", "annotation", "atnauthor", "do", "moMath", "ud"}
# Groups whose text goes somewhere other than the paragraph around them.
_ROLES = {
    "fonttbl", "stylesheet", "footnote", "annotation", "atnauthor", "shptxt", "dptxbxtext", "sv", "fldinst",
    "listtext", "pntext", "pict",
}  # fmt: skip
_CHARSETS = {
    77: "mac-roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254",
    163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250",
}  # fmt: skip


@dataclass
class _Flow:
    """Where text is going: the body, a note, a field's instruction."""

    role: str = "body"
    document: Document = field(default_factory=Document)
    pieces: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    floating: Document = field(default_factory=Document)
    prefix: str = ""
    level: int | None = None
    in_table: bool = False

    def take_text(self) -> str:
        text, self.pieces = "".join(self.pieces), []
        return text

    def end_paragraph(self) -> None:
        style = (
            heading(self.level + 1)
            if self.level is not None
            else Style.LIST_ITEM
            if self.prefix
            else Style.BODY
        )
        self.document.add(self.take_text(), style, self.prefix)
        self.document.extend(self.floating)
        self.floating, self.prefix = Document(), ""


@dataclass
class _Group:
    flow: _Flow
    unseen: bool = False
    hidden: bool = False
    font: int = 0
    fallback_length: int = 1  # the characters after \u that repeat it for old programs


def read_rtf(path: Path) -> Document:
    return _Reader().read(path.read_bytes())


class _Reader:
    def __init__(self) -> None:
        self._outline = Outline()
        self._group = _Group(_Flow(document=self._outline.body))
        self._stack: list[_Group] = []
        self._codec = "cp1252"
        self._font_codecs: dict[int, str] = {}
        self._heading_styles: dict[int, int] = {}
        self._style = self._default_font = self._to_skip = self._footnotes = 0
        self._pending = bytearray()  # one character may take several escapes
        self._optional = self._is_group_new = False
        self._author = self._instruction = ""

    def read(self, data: bytes) -> Document:
        position = data.index(b"{")
        while token := _TOKEN.match(data, position):
            position = token.end()
            word, value, escaped, symbol, brace, text = token.groups()
            if escaped or text or symbol in (b"\\", b"{", b"}"):
                raw = bytes.fromhex(escaped.decode()) if escaped else text or symbol
                self._pending += raw[self._to_skip :]
                self._to_skip = max(self._to_skip - len(raw), 0)
            elif word == b"bin":
                size = max(int(value or 0), 0)
                self._write(data[position : position + size].hex())
                position += size
            elif word or symbol or brace:
                self._flush()
                if brace == b"{":
                    self._stack.append(self._group)
                    self._group, self._is_group_new = replace(self._group), True
                elif brace:
                    self._close_group()
                    if not self._stack:
                        self._group.flow.end_paragraph()
                        return self._outline.document()
                elif not self._group.unseen:
                    self._control((word or symbol).decode("latin-1"), int(value) if value else None)
        raise limits.damaged(_("its end is missing or garbled"))

    def _flush(self) -> None:
        self._to_skip = 0
        if self._pending:
            self._write(self._pending.decode(self._font_codecs.get(self._group.font, self._codec), "replace"))
            self._pending.clear()

    def _write(self, text: str) -> None:
        if not self._group.unseen and not self._group.hidden:
            self._group.flow.pieces.append(text)

    def _control(self, word: str, value: int | None) -> None:
        group, optional = self._group, self._optional
        self._optional = word == "*" and self._is_group_new  # elsewhere it means nothing
        self._is_group_new = False
        if word == "*":
            return
        if word in _UNSEEN or (optional and word not in _SEEN):
            group.unseen = True
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word == "u":
            self._write(chr((value or 0) % 65536))
            self._to_skip = group.fallback_length
        elif re.fullmatch(r"(header|footer)[lrf]?", word):
            group.flow = _Flow(word[:6])
        elif word in _ROLES:
            group.flow = _Flow(word)
        elif word == "fldrslt" and is_page_number(self._instruction):
            self._write(PAGE_NUMBER)
            group.unseen = True
        elif word in ("v", "deleted"):
            group.hidden = value != 0
        elif not self._layout(word, value or 0):
            self._setting(word, value or 0)

    def _layout(self, word: str, value: int) -> bool:
        flow = self._group.flow
        match word:
            case "par" | "sect" | "\n" | "\r" if flow.in_table:
                flow.pieces.append(" ")
            case "par" | "sect" | "\n" | "\r":
                flow.end_paragraph()
            case "cell":
                flow.cells.append(flow.take_text())
            case "row":
                flow.document.add_row(flow.cells)
                flow.cells, flow.prefix, flow.in_table = [], "", False
            case "pard":
                flow.level, flow.in_table = None, False
            case "intbl":
                flow.in_table = True
            case "outlinelevel" if value < 9:
                flow.level = value
            case "s":
                self._style = value
                flow.level = self._heading_styles.get(value)
            case "ftnalt":
                flow.role = "endnote"
            case _:
                return False
        return True

    def _setting(self, word: str, value: int) -> None:
        match word:
            case "f":
                self._group.font = value
            case "deff":
                self._group.font = self._default_font = value
            case "plain":
                self._group.font, self._group.hidden = self._default_font, False
            case "uc":
                self._group.fallback_length = value
            case "fcharset" if value in _CHARSETS:
                self._font_codecs[self._group.font] = _CHARSETS[value]
            case "ansicpg" if value:
                self._codec = codecs.lookup("mac-roman" if value == 10000 else f"cp{value}").name
            case "mac":
                self._codec = "mac-roman"

    def _close_group(self) -> None:
        flow = self._group.flow
        self._group = self._stack.pop()
        if flow.role == "stylesheet" and (
            named := re.match(r"\s*heading (\d);", flow.take_text(), re.IGNORECASE)
        ):
            self._heading_styles[self._style] = int(named[1]) - 1
        if flow is not self._group.flow:
            self._deliver(flow, self._group.flow)

    def _deliver(self, flow: _Flow, parent: _Flow) -> None:
        outline = self._outline
        if flow.role in ("header", "footer", "footnote", "endnote", "annotation", "shptxt", "dptxbxtext"):
            flow.end_paragraph()
        match flow.role:
            case "header" | "footer":
                (outline.headers if flow.role == "header" else outline.footers).append(flow.document)
            case "footnote":
                self._footnotes += 1
                outline.footnotes.add_note(flow.document, f"{self._footnotes}.")
            case "endnote":
                outline.endnotes.extend(flow.document)
            case "annotation":
                outline.comments.add_note(flow.document, self._author and self._author + ":")
            case "atnauthor":
                self._author = flow.take_text().strip()
            case "shptxt" | "dptxbxtext":
                parent.floating.extend(flow.document)
            case "sv":  # a shape's property, which may be its picture
                parent.floating.extend(flow.floating)
            case "fldinst":
                self._instruction = flow.take_text()
                outline.links.append(link_address(self._instruction))
            case "listtext" | "pntext":
                marker = flow.take_text().strip()
                parent.prefix = marker + " " if re.search(r"\d|\w[.)]", marker) else BULLET if marker else ""
            case "pict":
                digits = re.sub("[^0-9a-fA-F]", "", flow.take_text())
                parent.floating.add_picture(bytes.fromhex(digits[: len(digits) // 2 * 2]))
