"""Parses what each agent sends to its hook, and gives the answer that it expects.

This module is loaded at every call, so it imports very little.
"""

import codecs
import json
import os
import zlib
from contextlib import suppress
from enum import Enum

NAMES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "cursor": "Cursor",
    "opencode": "opencode",
}
CHECK_EVENT = "TimeMachineCheck"
_WINDOWS_CODE_PAGE = "mbcs" if os.name == "nt" else None


class Step(Enum):
    """The point that an agent has reached when it calls the hook, in terms common to all agents."""

    PROMPT = "prompt"  # so any earlier run of the session is over
    MAY_WRITE = "may-write"
    FINISHED = "finished"
    LEFT = "left"  # the session is closed, perhaps long after its last run was interrupted
    CHECK = "check"  # no agent at all: `connect` is testing the hook


# In lower case: Cursor also calls Claude Code's hooks, with its own spelling.
_STEPS = {
    **dict.fromkeys(("userpromptsubmit", "beforeagent", "beforesubmitprompt"), Step.PROMPT),
    **dict.fromkeys(("pretooluse", "beforetool", "tool.execute.before"), Step.MAY_WRITE),
    **dict.fromkeys(("stop", "afteragent", "session.idle"), Step.FINISHED),
    "sessionend": Step.LEFT,
    CHECK_EVENT.lower(): Step.CHECK,
}
# Any other tool may write: agents gain new ones all the time. A subagent's own tools call the hook too.
_READING_TOOLS = {
    *("read", "glob", "grep", "ls", "list", "lsp", "webfetch", "websearch", "todowrite", "todoread", "task"),
    *("agent", "askuserquestion", "question", "toolsearch", "enterplanmode", "exitplanmode", "update_plan"),
    *("view_image", "read_file", "read_many_files", "list_directory", "grep_search", "search_file_content"),
    *("web_fetch", "google_web_search", "write_todos", "ask_user"),
}
_FILE_KEYS = ("file_path", "filePath", "notebook_path", "path")
_FOLDER_KEYS = ("workdir", "dir_path")


class HookCall:
    """One call of the hook, parsed from the agent's JSON. Raises ValueError if that is not an object."""

    def __init__(self, agent: str, data: bytes) -> None:
        given = json.loads(_decoded(data))
        if not isinstance(given, dict):
            raise ValueError("the hook's input is not an object")
        agent = "cursor" if "conversation_id" in given and "workspace_roots" in given else agent
        session = str(given.get("conversation_id") or given.get("session_id")).encode(errors="replace")
        self.name = NAMES[agent]
        self.owner = f"{agent}-{zlib.crc32(session):08x}{session[-12:].hex()}"
        self.step = _STEPS.get(str(given.get("hook_event_name")).lower())
        if self.step is Step.MAY_WRITE and str(given.get("tool_name")).lower() in _READING_TOOLS:
            self.step = None
        # Cursor tells of no tool, so its run starts with the prompt.
        self.opens_run = self.step is Step.MAY_WRITE or (self.step is Step.PROMPT and agent == "cursor")
        self.places = _places(given) if self.opens_run else []


def answer(agent: str) -> bytes:
    """The hook's output for this agent. It neither refuses nor allows anything that the agent would not."""
    return {"gemini": b"{}\n", "cursor": b'{"continue": true}\n'}.get(agent, b"")


def _decoded(data: bytes) -> str:
    """The input as text, with the accents mended that Windows PowerShell garbles on their way from Cursor.

    It reads Cursor's UTF-8 in the system's code page, and passes that on as UTF-8 with a byte order mark.
    """
    text = data.decode("utf-8-sig", "surrogateescape")
    if _WINDOWS_CODE_PAGE and data.startswith(codecs.BOM_UTF8):
        with suppress(UnicodeError):  # so it was not garbled
            return text.encode(_WINDOWS_CODE_PAGE).decode()
    return text


def _places(given: dict[str, object]) -> list[str]:
    """The folders that the call names, with no links in their paths."""
    roots, tool = given.get("workspace_roots"), given.get("tool_input")
    named = _paths([given.get("cwd"), *(roots if isinstance(roots, list) else ())]) or [os.getcwd()]
    found = [os.path.realpath(path) for path in named]
    if isinstance(tool, dict):
        for path in _paths([tool.get(key) for key in _FILE_KEYS]):
            found.append(os.path.dirname(os.path.realpath(os.path.join(named[0], path))))
        for path in _paths([tool.get(key) for key in _FOLDER_KEYS]):
            found.append(os.path.realpath(os.path.join(named[0], path)))
    return list(dict.fromkeys(found))


def _paths(values: list[object]) -> list[str]:
    paths = [each for each in values if isinstance(each, str) and each and "\0" not in each]
    # On Windows, Cursor writes /c:/folder.
    return [path[1:] if os.name == "nt" and path[0] == "/" and path[2:3] == ":" else path for path in paths]
