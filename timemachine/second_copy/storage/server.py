"""A server's address as the user gives it, and what it takes to sign in there."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, quote, unquote, urlsplit

from msgspec import Struct

from timemachine.errors import BadInput, SignInRefused
from timemachine.system import places, secrets
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _

SERVER_SHELF = "timemachine"
USUAL_MINUTES = 15
_LONGEST_ADDRESS = 900  # S3 allows a file's whole name 1,024 bytes


class Server(Struct, frozen=True, omit_defaults=True):
    """A place on S3-compatible storage, or on a WebDAV server."""

    address: str  # s3://BUCKET/PREFIX, or a folder's web address
    endpoint: str = ""  # S3's web address
    region: str = ""
    minutes: int = USUAL_MINUTES  # between uploads

    @property
    def is_s3(self) -> bool:
        return self.address.startswith("s3://")

    @property
    def shelf(self) -> str:
        is_shelf = urlsplit(self.address).path.endswith(f"/{SERVER_SHELF}")
        return self.address if is_shelf else f"{self.address}/{SERVER_SHELF}"

    @property
    def name(self) -> str:
        return f"{self.address} ({urlsplit(self.endpoint).netloc})" if self.is_s3 else self.address


@dataclass(frozen=True)
class Login:
    """A user name and password or, for S3, a key's id and the key."""

    user: str
    secret: str = field(repr=False)


def is_address(text: str) -> bool:
    return re.match(r"\s*[a-z][a-z0-9+.-]+://", text, re.IGNORECASE) is not None


def parse_server(
    address: str,
    endpoint: str = "",
    region: str = "",
    *,
    minutes: int = USUAL_MINUTES,
    allow_http: bool = False,
) -> Server:
    parts = _split(address)
    if parts.scheme != "s3":
        if endpoint or region:
            raise BadInput(_("An endpoint and a region go only with an address that starts with s3://."))
        return Server(_web_address(parts, allow_http), minutes=minutes)
    if not re.fullmatch(r"[\w.-]+", parts.netloc, re.ASCII):
        raise BadInput(_("The bucket’s name may have only letters, digits, dots and hyphens. Check it."))
    if not endpoint.strip():
        message = _("S3 storage needs its endpoint, such as https://s3.eu-central-1.amazonaws.com. Add it.")
        raise BadInput(message)
    endpoint = _web_address(_split(endpoint), allow_http)
    named = re.match(r"https://s3[.-]([a-z]{2}-[a-z0-9-]+)\.", endpoint)
    region = region.strip() or (named[1] if named else "us-east-1")
    if not re.fullmatch(r"[\w-]{1,64}", region, re.ASCII):
        raise BadInput(_("A region looks like eu-central-1. Correct it, or leave it out."))
    return Server(f"s3://{parts.netloc}{_tidy(parts.path)}", endpoint, region, minutes)


def remember_login(server: Server, login: Login) -> None:
    with StorageErrors(places.data_folder()):
        secrets.store(server.name, f"{login.user}\n{login.secret}")


def forget_login(server: Server) -> None:
    with StorageErrors(places.data_folder()):
        secrets.forget(server.name)


def stored_login(server: Server) -> Login:
    with StorageErrors(places.data_folder()):
        user, _separator, secret = (secrets.load(server.name) or "").partition("\n")
    if not secret:
        message = _(
            "The user name and password for {place} are not known here, or the keyring is locked. "
            "Unlock it, or give them again."
        )
        raise SignInRefused(message.format(place=server.name))
    return Login(user, secret)


def _split(address: str) -> SplitResult:
    """The address is never repeated in a message, since it may hold a password."""
    address = address.strip()
    try:
        parts = urlsplit(address if is_address(address) else f"https://{address}")
        is_usable = bool(parts.hostname) and parts.port != 0 and parts.scheme in ("s3", "https", "http")
    except ValueError:
        is_usable = False
    if not (is_usable and address.isprintable() and len(address.encode()) <= _LONGEST_ADDRESS):
        raise BadInput(_("That address cannot be used. Give one that starts with https:// or s3://."))
    if "@" in parts.netloc:
        raise BadInput(_("The address has a user name or password in it. Give those separately."))
    if parts.query or parts.fragment:
        message = _(
            "The address has a ? or a # in it, like a page in the browser. "
            "Give the storage’s own address; Nextcloud shows it under “Files settings”."
        )
        raise BadInput(message)
    return parts


def _web_address(parts: SplitResult, allow_http: bool) -> str:
    if parts.scheme == "s3":
        raise BadInput(_("The endpoint is a web address. Give one that starts with https://."))
    if parts.scheme == "http" and not (allow_http or _is_loopback(parts.hostname or "")):
        message = _(
            "With http://, others on the network could read the storage’s password. "
            "Use https://, or allow it with --allow-http on the command line."
        )
        raise BadInput(message)
    path = quote(_tidy(unquote(parts.path)), safe="/@:+,=")
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


def _tidy(path: str) -> str:
    names = [name for name in path.split("/") if name]
    if {".", ".."} & set(names):
        raise BadInput(_("The address has . or .. as a folder’s name. Give the folder’s full address."))
    return "".join(f"/{name}" for name in names)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
