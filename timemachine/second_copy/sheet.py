"""The recovery sheet: a page to print, which says where an encrypted copy is and how to get it back."""

from html import escape

from timemachine.second_copy.encryption import keys
from timemachine.second_copy.place import CopyPlace
from timemachine.system.language import _

_GROUP, _GROUPS_A_LINE = 5, 6


def recovery_key(place: CopyPlace) -> str:
    return keys.required_key(place.key_id, place.name).identity


def in_groups(identity: str) -> str:
    """The key in lines and groups that are easy to copy by hand."""
    rest = identity.removeprefix(keys.PREFIX)
    groups = [rest[at : at + _GROUP] for at in range(0, len(rest), _GROUP)]
    lines = (" ".join(groups[at : at + _GROUPS_A_LINE]) for at in range(0, len(groups), _GROUPS_A_LINE))
    return "\n".join((keys.PREFIX, *lines))


def sheet_html(place: CopyPlace) -> str:
    title = _("Folder Time Machine: recovery sheet")
    warning = _(
        "Keep this sheet away from the computer, with your important papers. Whoever has it and the second copy "
        "can read your files. Without this sheet or the passphrase, no one can."
    )
    steps = [
        _("Install Folder Time Machine on any computer, and open it."),
        _("Choose “Recover from a second copy”, and then the place above."),
        _("Give your passphrase. If you have forgotten it, choose “Use the recovery key”."),
        _("Choose “Recover”. Your folders come back with their whole timelines."),
    ]
    without_app = _(
        "The files there are encrypted with the free program age, and the recovery key is their age identity. "
        "The page format.md in the app’s documentation shows how to read them without the app."
    )
    rows = "".join(
        f"<tr><td>{escape(name)}&nbsp;&nbsp;</td><td><b>{escape(value)}</b></td></tr>"
        for name, value in _where(place)
    )
    key = escape(in_groups(recovery_key(place)))
    return (
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{escape(title)}</title></head>'
        f'<body style="font-family: sans-serif"><h1>{escape(title)}</h1><p>{escape(warning)}</p>'
        f"<h2>{escape(_('Where the second copy is'))}</h2><table>{rows}</table>"
        f'<h2>{escape(_("Recovery key"))}</h2><pre style="font-size: 16pt">{key}</pre>'
        f"<p>{escape(_('Spaces and letter case do not matter. It stays the same if you change the passphrase.'))}</p>"
        f"<h2>{escape(_('How to get your folders back'))}</h2>"
        f"<ol>{''.join(f'<li>{escape(step)}</li>' for step in steps)}</ol><p>{escape(without_app)}</p></body></html>"
    )


def _where(place: CopyPlace) -> list[tuple[str, str]]:
    if (server := place.server) is None:
        return [(_("Drive or folder"), place.name)]
    sign_in = (
        _("Sign-in"),
        _("You also need the storage’s own password or key, which is not on this sheet."),
    )
    if not server.is_s3:
        return [(_("Kind"), _("Nextcloud or WebDAV")), (_("Address"), server.address), sign_in]
    return [
        (_("Kind"), _("S3-compatible storage")),
        (_("Endpoint"), server.endpoint),
        (_("Bucket and folder"), server.address.removeprefix("s3://")),
        (_("Region"), server.region),
        sign_in,
    ]
