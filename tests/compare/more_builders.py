"""Small files of the rarer kinds."""

import struct
from email.message import EmailMessage

import cramjam

from tests.compare.builders import zipped


def mail(text, attachment=b"x", html=False):
    message = EmailMessage()
    message["Subject"], message["From"] = "Grüße", "Ann <ann@example.org>"
    message.set_content(text, subtype="html" if html else "plain", cte="base64")
    message.add_attachment(attachment, maintype="application", subtype="pdf", filename="Quote.pdf")
    message.set_boundary("edge")
    return message.as_bytes()


def epub(*chapters):
    items = "".join(f'<item id="c{n}" href="c{n}.xhtml"/>' for n in range(len(chapters)))
    order = "".join(f'<itemref idref="c{n}"/>' for n in reversed(range(len(chapters))))
    pages = {
        f"book/c{n}.xhtml": f"<html><head><title/></head><body><p>{text}</p></body></html>"
        for n, text in enumerate(reversed(chapters))
    }
    container = '<container><rootfile full-path="book/list.opf"/></container>'
    listing = f"<package><manifest>{items}</manifest><spine>{order}</spine></package>"
    return zipped({"META-INF/container.xml": container, "book/list.opf": listing} | pages)


def _field(number, value):
    return (
        bytes([number << 3, value])
        if isinstance(value, int)
        else bytes([number << 3 | 2, len(value)]) + value
    )


def _iwa(*messages):
    plain = b""
    for number, kind, body in messages:
        type_field = b"\x08" + (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7]))
        header = _field(1, number) + _field(2, type_field + _field(3, len(body)))
        plain += bytes([len(header)]) + header + body
    block = bytes(cramjam.snappy.compress_raw(plain))
    return b"\0" + len(block).to_bytes(3, "little") + block


def pages(text):
    return zipped({"Index/Document.iwa": _iwa((1, 2001, _field(1, 0) + _field(3, text.encode())))})


def keynote(*texts):
    """Its slides are stored in the opposite order."""
    numbers = range(len(texts))
    tree = b"".join(_field(2, _field(1, 10 + n)) for n in numbers)
    nodes = [(10 + n, 4, _field(2, _field(1, 20 + n))) for n in numbers]
    parts = {
        f"Index/Slide-{9 - n}.iwa": _iwa((20 + n, 5, b""), (30 + n, 2001, _field(3, texts[n].encode())))
        for n in numbers
    }
    return zipped({"Index/Document.iwa": _iwa((1, 2, _field(3, tree)), *nodes)} | parts)


def photoshop(grey):
    return b"8BPS" + struct.pack(">H6xHIIHH", 1, 1, 20, 20, 8, 1) + bytes(14) + bytes([grey]) * 400
