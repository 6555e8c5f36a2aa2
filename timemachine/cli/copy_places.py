"""A second copy's place and secrets, as the command line takes them. Secrets are never arguments."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from timemachine.cli.context import absolute
from timemachine.errors import BadInput, Locked, SignInRefused
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.storage.server import (
    USUAL_MINUTES,
    Login,
    Server,
    is_address,
    parse_server,
    stored_login,
)
from timemachine.system.language import _

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


def server_options(function: F) -> F:
    for option in (
        click.option("--allow-http", is_flag=True, help="Accept http:// for a server on another computer."),
        click.option("--region", metavar="NAME", default="", help="The region of S3 storage."),
        click.option("--endpoint", metavar="URL", default="", help="The web address of S3 storage."),
    ):
        function = option(function)
    return function


def parse_place(
    text: str, endpoint: str, region: str, allow_http: bool, minutes: int | None = None
) -> Path | Server:
    if is_address(text):
        return parse_server(text, endpoint, region, minutes=minutes or USUAL_MINUTES, allow_http=allow_http)
    if endpoint or region or minutes:
        raise click.UsageError(_("--endpoint, --region and --every go only with a server’s address."))
    return parse_path(text)


def parse_path(text: str) -> Path:
    if not text or "\0" in text:
        raise BadInput(_("The folder’s name is empty. Name a folder, or “.” for this one."))
    return absolute(Path(text))


def given_secret() -> Secret:
    return Secret(
        os.environ.get("TIMEMACHINE_PASSPHRASE", ""), os.environ.get("TIMEMACHINE_RECOVERY_KEY", "")
    )


def given_login(place: Path | Server) -> Login | None:
    """What the environment gives for a server, or else what this computer has stored for it."""
    if isinstance(place, Path):
        return None
    user, secret = (os.environ.get(f"TIMEMACHINE_STORAGE_{name}", "") for name in ("USER", "SECRET"))
    if user and secret and (user + secret).isprintable():
        return Login(user, secret)
    message = _(
        "Signing in to {place} needs TIMEMACHINE_STORAGE_USER and TIMEMACHINE_STORAGE_SECRET. Set both."
    )
    missing = SignInRefused(message.format(place=place.name))
    if user or secret:
        raise missing
    try:
        return stored_login(place)
    except SignInRefused:
        raise missing from None


def new_passphrase() -> str:
    if passphrase := given_secret().passphrase:
        return passphrase
    if not sys.stdin.isatty():
        raise BadInput(_("That needs a new passphrase. Put it in TIMEMACHINE_PASSPHRASE, and try again."))
    return str(click.prompt(_("New passphrase"), hide_input=True, confirmation_prompt=True, err=True))


def with_secret(work: Callable[[Secret], T]) -> T:
    """Run it with the environment's secret. If that has none and one is needed, a terminal is asked."""
    secret = given_secret()
    try:
        return work(secret)
    except Locked as error:
        if secret:
            raise
        if not sys.stdin.isatty():
            hint = _("Put it in TIMEMACHINE_PASSPHRASE or TIMEMACHINE_RECOVERY_KEY.")
            raise Locked(f"{error} {hint}") from None
    typed = str(click.prompt(_("Passphrase or recovery key"), hide_input=True, err=True))
    is_key = typed.strip().upper().startswith("AGE-SECRET-KEY-")
    return work(Secret(recovery_key=typed) if is_key else Secret(typed))
