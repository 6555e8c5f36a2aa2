"""The verdict on a pack that has been read through."""

from enum import IntEnum


class Soundness(IntEnum):
    """How much of a pack reads back. A higher value is better."""

    BROKEN = 0  # gone, or unable to say what it holds
    FLAWED = 1  # some of what it holds is wrong
    WHOLE = 2
