"""Links that lead out of the folder. The link is saved, but what a person sees through it is not."""

import os

from timemachine.model import parent_of


def place_of_target(root: str, path: str, target: str) -> str:
    """Where a link points, going by its text alone: the place may be on a drive that does not answer."""
    return os.path.normpath(os.path.join(root, parent_of(path), target.removeprefix("\\\\?\\")))


def leads_out(root: str, path: str, target: str) -> bool:
    inside = os.path.normcase(os.path.join(root, ""))
    return not os.path.normcase(os.path.join(place_of_target(root, path, target), "")).startswith(inside)
