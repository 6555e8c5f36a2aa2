"""Which paths are skipped by rule."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache

import msgspec

from timemachine.model import FolderSettings, SkipReason

OUR_TEMPORARY_FILE = re.compile(r"\.tm-([0-9a-f]{6})-[0-9a-f]{8}\.tmp")

# A trailing slash means folders only, and no slash means files only; `.git` is a file in a linked work tree.
DEFAULT_PATTERNS = {
    SkipReason.VERSION_CONTROL: ".git/ .git .hg/ .svn/ .jj/ .bzr/",
    SkipReason.DEPENDENCIES: "node_modules/ __pycache__/ .venv/ .tox/ .mypy_cache/ .pytest_cache/ .ruff_cache/",
    SkipReason.TEMPORARY: "~$* .~lock.*# ~*.tmp *.tmp .*.sw[a-p] .#* #*# .goutputstream-* *.crdownload",
    SkipReason.SYSTEM: (
        ".DS_Store ._* Thumbs.db ehthumbs.db desktop.ini .Spotlight-V100/ .fseventsd/ .Trashes/ .Trash-*/"
        " .TemporaryItems/ $RECYCLE.BIN/ System?Volume?Information/ lost+found/"
    ),
    SkipReason.CREDENTIALS: ".env .env.local .env.*.local auth.json .ssh/ .aws/ .kube/ .gnupg/ .netrc id_rsa*"
    " id_ecdsa* id_ed25519* *.pem",
}
# Folders that say what they are, whatever their name.
_DEPENDENCY_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")
_FILE_MANAGERS = frozenset((".ds_store", "._.ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini"))


def is_file_managers(name: str) -> bool:
    """Whether a file of this name only says how a file manager shows its folder, and so may go with that folder."""
    return name.lower() in _FILE_MANAGERS


class Rules:
    """One folder's skip rules: the default patterns, the user's own, and the limit on a file's size."""

    def __init__(self, settings: FolderSettings, always: Mapping[str, SkipReason]) -> None:
        """`always` names the paths that no setting can include."""
        self.max_file_bytes = settings.max_file_mb * 1024 * 1024
        self.always = always
        described = msgspec.msgpack.encode((settings, sorted(map(os.fsencode, always))))
        self.fingerprint = hashlib.sha256(described).digest()
        self._skips_dependencies = settings.skip_dependencies
        self._skipped = _matcher(settings.skip) if settings.skip else None
        self._included = _matcher(settings.include)
        enabled = [reason for reason in DEFAULT_PATTERNS if getattr(settings, f"skip_{reason.name.lower()}")]
        self._default = {is_folder: _by_name(tuple(enabled), is_folder) for is_folder in (False, True)}

    def reason(self, path: str, name: str, is_folder: bool) -> SkipReason | None:
        if path in self.always:
            return self.always[path]
        if name.startswith(".tm-") and OUR_TEMPORARY_FILE.fullmatch(name):
            return SkipReason.TEMPORARY
        slash = "/" if is_folder else ""
        if match := self._default[is_folder](name):
            reason = SkipReason[str(match.lastgroup)]
        elif self._skipped and self._skipped(path + slash):
            reason = SkipReason.PATTERN
        else:
            return None
        return None if self._included(path + slash) else reason

    def is_too_large(self, path: str, size: int) -> bool:
        return size > self.max_file_bytes and not self._included(path)

    def holds_dependencies(self, path: str, names: Mapping[str, object]) -> bool:
        marked = not names.keys().isdisjoint(_DEPENDENCY_MARKERS)
        return marked and bool(path) and self._skips_dependencies and not self._included(path + "/")


@cache
def _by_name(reasons: tuple[SkipReason, ...], is_folder: bool) -> Callable[[str], re.Match[str] | None]:
    """The group that matches is named after the reason."""
    groups = []
    for reason in reasons:
        patterns = [each for each in DEFAULT_PATTERNS[reason].split() if each.endswith("/") == is_folder]
        expression = "|".join(fnmatch.translate(each.removesuffix("/")) for each in patterns)
        groups.append(f"(?P<{reason.name}>{expression or '(?!)'})")
    return re.compile("|".join(groups) or "(?!)", re.IGNORECASE).match


def _matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file


def is_valid_pattern(pattern: str) -> bool:
    try:
        _matcher([pattern])
    except (ValueError, re.error):
        return False
    return True
