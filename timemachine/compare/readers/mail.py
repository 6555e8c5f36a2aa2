"""Mail as it reads: who and when, the message, and a list of what is attached."""

import email
import email.policy
from collections.abc import Iterable
from email.message import MIMEPart
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.content import Document
from timemachine.compare.readers.extras import digest
from timemachine.compare.readers.html import Page
from timemachine.compare.values import Style
from timemachine.system.display import size_text
from timemachine.system.language import _


def read_eml(path: Path) -> Document:
    """Reads a mail, or a web page that was saved in the same form."""
    if path.stat().st_size > limits.MAX_TEXT_BYTES:
        raise limits.too_many_bytes(limits.MAX_TEXT_BYTES)
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    body = message.get_body(("html", "plain"))
    is_html = body is not None and body.get_content_subtype() == "html"
    others = [part for part in message.walk() if part is not body and not part.is_multipart()]
    attached = [part for part in others if part.get_filename() or part.get_content_maintype() != "text"]
    forwarded = [part for part in others if part not in attached and part.get_content_subtype() == "plain"]
    document = _mail(
        [str(message.get(name, "")) for name in ("Subject", "From", "To", "Cc", "Date")],
        _text(body),
        is_html,
        ((part.get_filename() or part.get_content_type(), _bytes(part)) for part in attached),
    )
    for part in forwarded[is_html:]:  # beside HTML, the first is the same message again
        document.add(_text(part))
    return document


def read_msg(path: Path) -> Document:
    import oxmsg

    message = oxmsg.Message.load(path.read_bytes())
    recipients = ", ".join(each.name or each.email_address for each in message.recipients)
    sent = f"{message.sent_date:%Y-%m-%d %H:%M %Z}" if message.sent_date else ""
    plain = message.body
    return _mail(
        [message.subject, message.sender or "", recipients, "", sent],
        plain or message.html_body or "",
        not plain,
        ((each.file_name or "", each.file_bytes or b"") for each in message.attachments),
    )


def _mail(headers: list[str], body: str, is_html: bool, attachments: Iterable[tuple[str, bytes]]) -> Document:
    page = Page()
    document, (subject, *others) = page.document, headers
    document.add(subject, Style.HEADING_2)
    for caption, value in zip((_("From"), _("To"), _("Copy to"), _("Date")), others, strict=True):
        document.add(" ".join(value.split()), prefix=caption + ": ")
    if is_html:
        page.add(body)
    else:
        document.add(body)
    listing = Document()
    for name, data in attachments:
        listing.add(f"{name} ({size_text(len(data))})")
        document.details[_("An attachment changed.") + "\0" + name] = digest(data)
    document.add_section(_("Attachments"), listing)
    return page.finish()


def _bytes(part: MIMEPart) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _text(part: MIMEPart | None) -> str:
    if part is None:
        return ""
    try:
        return _bytes(part).decode(part.get_content_charset("utf-8"), "replace")
    except LookupError:  # a character set that does not exist
        return _bytes(part).decode(errors="replace")
