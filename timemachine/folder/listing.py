"""Listing a directory, up to the number of names that a scan can hold in memory."""

import os
from itertools import islice

MOST_NAMES = 300_000


class Crowded(Exception):
    """The directory holds more than `MOST_NAMES` files and folders directly."""


def names_in(location: str, *, unlimited: bool = False) -> dict[str, "os.DirEntry[str]"]:
    with os.scandir(location) as listing:
        items = {item.name: item for item in islice(listing, None if unlimited else MOST_NAMES + 1)}
    if len(items) > MOST_NAMES and not unlimited:
        raise Crowded
    return items
