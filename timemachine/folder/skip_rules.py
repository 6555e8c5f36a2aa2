"""Which paths are skipped by rule."""

import fnmatch
import hashlib
import os
import re
import unicodedata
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
_EDITION = 2  # raised whenever a scan comes to decide otherwise, so that no earlier one is taken over
_FILE_MANAGERS = frozenset((".ds_store", "._.ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini"))


def is_file_managers(name: str) -> bool:
    """Whether a file of this name only says how a file manager shows its folder, and so may go with that folder."""
    return name.lower() in _FILE_MANAGERS


class Rules:
    """One folder's skip rules: the default patterns, the user's own, and the limit on a file's size.

    Patterns match whatever the letter case, and however accents are encoded.
    """

    def __init__(self, settings: FolderSettings, always: Mapping[str, SkipReason]) -> None:
        """`always` names the paths that no setting can include."""
        self.max_file_bytes = settings.max_file_mb * 1024 * 1024
        self.always = always
        described = msgspec.msgpack.encode((_EDITION, settings, sorted(map(os.fsencode, always))))
        self.fingerprint = hashlib.sha256(described).digest()
        self.skips_dependencies = settings.skip_dependencies
        self._include = settings.include
        self._skipped = _loose_matcher(settings.skip)
        self._skipped_as_spelled = _matcher(settings.skip)
        self._included = _loose_matcher(settings.include)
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
        elif self._skipped(path + slash):
            reason = SkipReason.PATTERN
        else:
            return None
        return None if self._included(path + slash) else reason

    def is_too_large(self, path: str, size: int) -> bool:
        return size > self.max_file_bytes and not self._included(path)

    def is_included(self, path: str, is_folder: bool) -> bool:
        return self._included(path + "/" if is_folder else path)

    def is_skipped_as_spelled(self, path: str, is_folder: bool) -> bool:
        """Whether one of the user's own patterns matches, letter for letter."""
        return self._skipped_as_spelled(path + "/" if is_folder else path)

    def may_include_below(self, folder: str, reason: SkipReason) -> bool:
        """Whether an "include" pattern reaches into a skipped folder.

        One for a name anywhere, such as `*.docx`, reaches into those that the user skips, but not into `.git`.
        """
        if folder in self.always:
            return False
        depth = folder.count("/") + 1
        return any(_reaches_into(pattern, depth, reason)(folder + "/") for pattern in self._include)

    def is_surely_skipped(self, folder: str, name: str) -> bool:
        """Whether nothing in a folder is saved, whatever it holds and whatever was saved before."""
        reason = self.reason(folder, name, True)
        if reason is None or self.may_include_below(folder, reason):
            return False
        return reason is not SkipReason.PATTERN or self.is_skipped_as_spelled(folder, True)


@cache
def _reaches_into(pattern: str, depth: int, reason: SkipReason) -> Callable[[str], bool]:
    """Tells which of the folders at one depth may hold something that the pattern matches."""
    parts = pattern.strip("/").split("/")
    if pattern.startswith(("!", "#")):
        return _matcher(())
    if "/" not in pattern.rstrip("/") or parts[0] == "**":
        return lambda folder: reason is SkipReason.PATTERN
    if "**" in parts[:depth]:
        return _loose_matcher(["/" + "/".join(parts[: parts.index("**")]) + "/"])
    return _loose_matcher(["/" + "/".join(parts[:depth]) + "/"] if len(parts) > depth else ())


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


def _loose_matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    # Lowering can turn a valid range such as `[Z-a]` around.
    folded = [loose if is_valid_pattern(loose := _folded(each)) else each for each in patterns]
    matches = _matcher(folded)
    return (lambda path: matches(_folded(path))) if folded else matches


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def is_valid_pattern(pattern: str) -> bool:
    try:
        _matcher([pattern])
    except (ValueError, re.error):
        return False
    return True
