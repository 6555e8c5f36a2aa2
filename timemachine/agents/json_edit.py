"""Changing one member of a JSON object in its text, so that all the rest stays as its owner wrote it."""

import json
import re
from typing import Any

from timemachine.system.language import _

_SPACE = re.compile(r"[ \t\r\n]*")


def parse(text: str) -> dict[str, Any]:
    """Parses a JSON object. Raises ValueError for any other value, and for a key that is given twice."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) != len(pairs):
            raise ValueError(_("a setting is given twice"))
        return found

    try:
        value = json.loads(text, object_pairs_hook=unique)
    except RecursionError as error:
        raise ValueError(_("it is nested too deeply")) from error
    if not isinstance(value, dict):
        raise ValueError(_("it is not a JSON object"))
    return value


def with_member(text: str, key: str, value: object) -> str:
    """Returns `text` with one member set, or removed if `value` is None. `text` must have passed `parse`."""
    members = _members(text)
    opening, closing = text.index("{") + 1, text.rindex("}")
    newline = "\r\n" if "\r\n" in text else "\n"
    lead = text[opening : members[0][1]] if members else newline + "  "
    indent = lead.rpartition("\n")[2] if "\n" in lead else None
    written = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", newline + (indent or ""))
    member = f"{json.dumps(key)}: {written}"
    place = next((number for number, each in enumerate(members) if each[0] == key), None)
    if place is None:
        if value is None:
            return text
        if not members:
            return text[:opening] + lead + member + newline + text[closing:]
        return f"{text[: members[-1][2]]},{lead}{member}{text[members[-1][2] :]}"
    _key, start, end = members[place]
    if value is not None:
        return text[:start] + member + text[end:]
    if place:
        return text[: members[place - 1][2]] + text[end:]
    return text[:start] + text[members[1][1] :] if members[1:] else text[:opening] + text[closing:]


def _members(text: str) -> list[tuple[str, int, int]]:
    """The key, start offset and end offset of each top-level member."""

    def past_space(position: int) -> int:
        space = _SPACE.match(text, position)
        return space.end() if space else position

    decode, found = json.JSONDecoder().raw_decode, []
    position = past_space(text.index("{") + 1)
    while text[position] != "}":
        key, after_key = decode(text, position)
        _value, end = decode(text, past_space(past_space(after_key) + 1))
        found.append((key, position, end))
        position = past_space(end)
        position = past_space(position + 1) if text[position] == "," else position
    return found
