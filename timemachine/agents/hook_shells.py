"""The shell that each agent hands a hook's line to."""

import os
import sys
from pathlib import Path

_POWERSHELL_FLAGS = ("-NoProfile", "-NonInteractive", "-Command")


def shell_command(agent: str, line: str, event_file: Path) -> list[str]:
    """The program and arguments by which the agent runs `line`. `event_file` holds the hook's input."""
    return on_windows(agent, line, event_file) if sys.platform == "win32" else _on_unix(agent, line)


def on_windows(agent: str, line: str, event_file: Path) -> list[str]:
    """As `shell_command`, for Windows."""
    if agent == "claude" and (bash := _git_bash()):
        return [str(bash), "-c", line]
    if agent == "cursor":  # it has PowerShell read the event from a file, and pipe it on
        file = "".join(each * 2 if each in "'‘’‚‛" else each for each in str(event_file))
        line = (
            "$OutputEncoding = [System.Text.Encoding]::UTF8; "
            f"Get-Content -LiteralPath '{file}' -Raw | & {{ $input | {line} }}"
        )
    return [str(_powershell(agent)), *_POWERSHELL_FLAGS, line]


def _on_unix(agent: str, line: str) -> list[str]:
    users = Path(os.environ.get("SHELL", ""))
    if agent == "gemini":
        return [str(_on_path("bash") or "/bin/bash"), "-c", line]
    if agent != "claude" and users.name in ("bash", "zsh") and users.is_absolute() and users.exists():
        return [str(users), "-c", line]
    return ["/bin/sh", "-c", line]


def _powershell(agent: str) -> Path:
    built_in = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32/WindowsPowerShell/v1.0")
    newer = None if agent == "gemini" else _on_path("pwsh.exe")
    return newer or _on_path("powershell.exe") or built_in / "powershell.exe"


def _git_bash() -> Path | None:
    """Git's own bash. A bash.exe on the PATH is often that of WSL, which cannot start a Windows path."""
    git = _on_path("git.exe")
    candidates = [
        Path(os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")),
        *([git.parent.parent / "bin/bash.exe"] if git else []),
        Path(os.environ.get("PROGRAMFILES", ""), "Git/bin/bash.exe"),
    ]
    return _first_program(candidates)


def _on_path(name: str) -> Path | None:
    return _first_program([Path(folder, name) for folder in os.get_exec_path()])


def _first_program(candidates: list[Path]) -> Path | None:
    # A relative path would name something in the current directory, which is the user's.
    return next((each for each in candidates if each.is_absolute() and os.path.isfile(each)), None)
