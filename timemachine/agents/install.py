"""Adding our hook to an agent's settings, and taking it out again."""

import codecs
import json
import os
import shutil
from enum import StrEnum
from pathlib import Path
from typing import Any

from timemachine.agents import hook_check, hook_line, json_edit
from timemachine.agents.hook_call import NAMES
from timemachine.errors import BadInput, StorageFailed
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.resources import resource

_TIMEOUT_SECONDS = 300  # for the scan of a very large folder
_EVENTS = {
    "claude": ("UserPromptSubmit", "PreToolUse", "Stop", "SessionEnd"),
    "codex": ("UserPromptSubmit", "PreToolUse", "Stop"),
    "gemini": ("BeforeAgent", "BeforeTool", "AfterAgent", "SessionEnd"),
    "cursor": ("beforeSubmitPrompt", "stop"),
}


class Connection(StrEnum):
    """Whether an agent's settings hold our hook."""

    NONE = "none"
    CONNECTED = "connected"
    OUTDATED = (
        "outdated"  # it starts another installation or one that has moved, or has an earlier build's form
    )


def settings_file(agent: str) -> Path:
    variable, usual, name = {
        "claude": ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
        "codex": ("CODEX_HOME", ".codex", "hooks.json"),
        "gemini": ("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
        "cursor": ("", ".cursor", "hooks.json"),
        "opencode": ("XDG_CONFIG_HOME", ".config", "opencode/plugins/timemachine.js"),
    }[agent]
    chosen = Path(os.environ.get(variable, ""))
    return (chosen if chosen.is_absolute() else Path.home() / usual) / name


def connection(agent: str) -> Connection:
    present = _read(agent)
    if _edited(agent, present, wanted=False) == present:
        return Connection.NONE
    return Connection.CONNECTED if _edited(agent, present, wanted=True) == present else Connection.OUTDATED


def set_connected(agent: str, wanted: bool) -> bool:
    """Adds or removes the hook, and returns whether the settings file had to change.

    The hook is tested before it is added, and also if it is there already.
    """
    if wanted:
        hook_check.check(agent)  # before reading: the agent may change its settings meanwhile
    present = _read(agent)
    edited = _edited(agent, present, wanted)
    if edited == present:
        return False
    file = Path(os.path.realpath(settings_file(agent)))  # many keep it as a link to their own collection
    try:
        if edited is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            _replace(file, edited)
    except OSError as error:
        raise _unusable(agent, error) from error
    return True


def next_step(agent: str) -> str:
    if agent == "codex":
        return _("In Codex, type /hooks and trust the new hooks; until then they do not run.")
    return _("Restart {name} if it is running.").format(name=NAMES[agent])


def _read(agent: str) -> bytes | None:
    try:
        return settings_file(agent).read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unusable(agent, error) from error


def _replace(file: Path, content: bytes) -> None:
    """Replaces the file atomically, keeping its owner and permissions."""
    temporary = file.with_name(f".{file.name}.{os.urandom(4).hex()}")
    try:
        durable.write_atomically(temporary, content)
        if file.exists():
            files.carry_over_attributes(str(file), str(temporary))
            shutil.copymode(file, temporary)
        files.replace(temporary, file)
    finally:
        temporary.unlink(missing_ok=True)


def _edited(agent: str, present: bytes | None, wanted: bool) -> bytes | None:
    try:
        return _plugin(present, wanted) if agent == "opencode" else _settings(agent, present, wanted)
    except ValueError as error:
        message = _("{file} cannot be understood ({cause}), so it was left alone. Mend it, then try again.")
        cause = (
            _("line {n} is not valid JSON").format(n=error.lineno)
            if isinstance(error, json.JSONDecodeError)
            else error
        )
        raise BadInput(message.format(file=printable(str(settings_file(agent))), cause=cause)) from error


def _plugin(present: bytes | None, wanted: bool) -> bytes | None:
    template = resource("agents", "opencode.js").read_bytes()
    if present and present.splitlines()[0] != template.splitlines()[0]:
        raise ValueError(_("it is not this app’s plugin"))
    return (
        template.replace(b'["COMMAND"]', json.dumps(hook_line.words("opencode")).encode()) if wanted else None
    )


def _settings(agent: str, present: bytes | None, wanted: bool) -> bytes | None:
    text = (present or b"").decode("utf-8-sig")
    text = text if text.strip() else "{}\n"
    settings = json_edit.parse(text)
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(e, []), list) for e in _EVENTS[agent]):
        raise ValueError(_("its hooks are not in the usual form"))
    edited = dict(hooks)
    for event in _EVENTS[agent]:
        entries, ours = hooks.get(event, []), _entry(agent, event)
        others = _without_ours(agent, entries)
        if not wanted:
            if entries and not others:
                del edited[event]
            elif others != entries:
                edited[event] = others
        elif ours not in entries or len(entries) != len(others) + 1:
            edited[event] = [*others, ours]
    if edited == hooks:
        return present
    if agent == "cursor" and "version" not in settings:
        text = json_edit.with_member(text, "version", 1)
    text = json_edit.with_member(text, "hooks", edited or ({} if agent in ("cursor", "codex") else None))
    return (codecs.BOM_UTF8 if present and present.startswith(codecs.BOM_UTF8) else b"") + text.encode()


def _entry(agent: str, event: str) -> dict[str, Any]:
    if agent == "cursor":
        return {"command": hook_line.line(agent)}
    timeout = _TIMEOUT_SECONDS * (1000 if agent == "gemini" else 1)
    hook = {"type": "command", "command": hook_line.line(agent), "timeout": timeout}
    return ({"matcher": ".*"} if "Tool" in event else {}) | {"hooks": [hook]}


def _without_ours(agent: str, entries: list[Any]) -> list[Any]:
    """The entries without our hook. Hooks that the user added to a group of ours stay."""
    kept = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(group := entry.get("hooks"), list) and group:
            if others := _without_ours(agent, group):
                kept.append(entry | {"hooks": others})
        elif not (isinstance(entry, dict) and hook_line.is_ours(agent, entry.get("command"))):
            kept.append(entry)
    return kept


def _unusable(agent: str, error: OSError) -> StorageFailed:
    message = _(
        "{file} could not be used ({cause}), and is as it was. Check its permissions, then try again."
    )
    return StorageFailed(
        message.format(file=printable(str(settings_file(agent))), cause=files.explain(error))
    )
