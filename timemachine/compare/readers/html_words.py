"""A web page's words without their formatting, for the search. It takes a third of the full reader's time."""

import re
from contextlib import suppress
from pathlib import Path

from lxml import etree

from timemachine.compare.content import Document
from timemachine.compare.readers.encoding import decode_file
from timemachine.compare.readers.html import BLOCKS, UNSEEN, parse
from timemachine.compare.rich_text import RichText

_BREAK, _AROUND_PRE = "\u2029", "\u2028"
_CELLS = {"td", "th"}
_PREFIXED_TAG = re.compile(r"<[A-Za-z0-9]++:")
_TO_TEXT = etree.XSLT(
    etree.XML(
        f"""<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
        <output method="text" encoding="utf-8"/>
        <template match="{"|".join(BLOCKS - _CELLS)}|br">{_BREAK}<apply-templates/>{_BREAK}</template>
        <template match="{"|".join(_CELLS)}"><text> </text><apply-templates/><text> </text></template>
        <template match="pre[not(ancestor::pre)]">{_AROUND_PRE}<apply-templates/>{_AROUND_PRE}</template>
        <template match="img">
            <choose>
                <when test="starts-with(@src, 'data:') and contains(@src, ';base64,')">{_BREAK}</when>
                <when test="normalize-space(@alt)">[<value-of select="normalize-space(@alt)"/>]</when>
            </choose>
        </template>
        </stylesheet>"""
    ),
)


def read_html_words(path: Path) -> Document:
    root = parse(html := decode_file(path).text)
    if _PREFIXED_TAG.search(html):  # as Word writes them
        for element in root.iter():
            with suppress(ValueError):  # what is left is no name, and so not one that means anything
                element.tag = str(element.tag).rpartition(":")[2]
    etree.strip_elements(root, *UNSEEN, with_tail=False)
    parts = RichText(str(_TO_TEXT(root))).text.split(_AROUND_PRE)
    parts[1::2] = (part.replace("\n", _BREAK) for part in parts[1::2])
    lines = _BREAK.join(parts).split(_BREAK)
    document = Document(paragraphs=[" ".join(words) for words in map(str.split, lines) if words])
    addresses = dict.fromkeys(each.get("href", "#") for each in root.iter("a"))
    document.add_links([each for each in addresses if not each.startswith("#")])
    return document
