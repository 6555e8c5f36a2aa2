"""The command that starts our hook, and its spelling as one line in an agent's settings.

Claude Code also takes a program with a list of `args`, which needs no shell. That form is not safe: programs that
read the same file and know no `args` start the program bare, and Python then runs the hook's input as a script.
"""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import PureWindowsPath

from timemachine.agents.hook import HOME_FLAG
from timemachine.system.processes import frozen

_PLAIN = r"[\w:/.~-]"
_LIVE_IN_DOUBLE_QUOTES = "$`“”„"  # PowerShell takes the last three for quotation marks


def words(agent: str) -> list[str]:
    """The program and arguments that start this installation's hook."""
    home = os.environ.get("TIMEMACHINE_HOME")
    return [*frozen.own_command(), "hook", agent, *([HOME_FLAG, os.path.abspath(home)] if home else [])]


def line(agent: str) -> str:
    """The hook's command as a line for the agent's shell."""
    return (for_windows if sys.platform == "win32" else shlex.join)(words(agent))


def for_windows(command: Sequence[str]) -> str:
    """A line that means the same in PowerShell and Git Bash, and in cmd unless it needs single quotes.

    Any word that needs quoting must be an absolute path.
    """
    return " ".join(_quoted(word.replace("\\", "/")) for word in command)


def is_ours(agent: str, given: object) -> bool:
    """Whether a line is the hook of any installation or build, and not a user's longer line that contains it."""
    if given == line(agent):
        return True
    try:
        program, *rest = shlex.split(str(given).removeprefix("& "))  # earlier builds wrote that on Windows
    except ValueError:
        return False
    rest = rest[:-2] if rest[-2:-1] == [HOME_FLAG] else rest
    if rest == ["hook", agent]:
        return PureWindowsPath(program).stem == frozen.COMMAND
    return rest == ["-P", "-m", "timemachine", "hook", agent]


def _quoted(word: str) -> str:
    if re.fullmatch(f"{_PLAIN}+", word):
        return word
    # The quotes open inside the path: PowerShell reads a word that starts with one as text, not as a program.
    lead = re.match(f"{_PLAIN}*/", word)
    bare = lead.group() if lead else ""
    pieces = re.findall(f"[{_LIVE_IN_DOUBLE_QUOTES}]+|[^{_LIVE_IN_DOUBLE_QUOTES}]+", word[len(bare) :])
    return bare + "".join(
        f"'{each}'" if each[0] in _LIVE_IN_DOUBLE_QUOTES else f'"{each}"' for each in pieces
    )
