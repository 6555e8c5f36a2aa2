"""Writing the skip pattern that matches one file or subfolder and nothing else."""

import re

from timemachine.system.display import printable


def pattern_for(path: str) -> str:
    """A pattern for just this path. What a list of patterns cannot hold becomes "any character"."""
    escaped = re.sub(r"[\\*?\[\]!#]", r"\\\g<0>", printable(path))
    return "/" + re.sub("[,\ufffd]| $", "?", escaped)


def pattern_for_subfolder(name: str) -> str:
    return pattern_for(name) + "/"
