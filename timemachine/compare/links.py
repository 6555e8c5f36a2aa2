"""The addresses of links, without the differences of spelling that programs bring in when they save."""

import re
from urllib.parse import unquote

_SERVER = re.compile(r"[a-z][a-z0-9+.-]*://[^/?#@]*(?=[/?#]|$)", re.IGNORECASE)
_CLOSING_SLASH = re.compile(r"^([^?#]*[^/?#])/(?=[?#]|$)")
# These mean something else when they are spelled out.
_RESERVED = re.compile("(%(?:2[356BF]|3[DF]))", re.IGNORECASE)


def plain_address(address: str) -> str:
    """An address without percent-encoding or a closing slash, and with its server's name in lower case."""
    if "%" in (address := address.strip()):
        parts = _RESERVED.split(address)
        address = "".join(part.upper() if n % 2 else _decoded(part) for n, part in enumerate(parts))
    if server := _SERVER.match(address):
        address = server[0].lower() + address[server.end() :]
    return _CLOSING_SLASH.sub(r"\1", address.replace("\\", "/")).removesuffix("#")


def _decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        return text
