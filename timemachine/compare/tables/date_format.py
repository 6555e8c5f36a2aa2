"""Showing a spreadsheet's day number as a format code says, such as d mmm yyyy or [h]:mm."""

import contextlib
import locale
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache

_PART = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]", re.IGNORECASE)
_LAST_DAY = 2_957_000  # the year 9995
# Fields for str.format: 0 is the moment, 1 the hour on a 12-hour clock, 2 the time elapsed,
# 3 AM or PM, 4 the digits of the fraction of a second, 5 the year within its century.
_FIELDS = {
    "y": "{5:02}", "yy": "{5:02}", "yyy": "{0.year}", "yyyy": "{0.year}",
    "m": "{0.month}", "mm": "{0.month:02}", "mmm": "{0:%b}", "mmmm": "{0:%B}",
    "d": "{0.day}", "dd": "{0.day:02}", "ddd": "{0:%a}", "dddd": "{0:%A}",
    "h": "{0.hour}", "hh": "{0.hour:02}", "s": "{0.second}", "ss": "{0.second:02}",
}  # fmt: skip


@cache
def short_date_code() -> str:
    """The plain date format, which spreadsheets take from the computer's region."""
    with contextlib.suppress(locale.Error):  # a region that is named but not installed: keep the default
        locale.setlocale(locale.LC_TIME, "")
    code = date(2033, 11, 22).strftime("%x")
    code = re.sub("(20)?33", "yyyy", code).replace("11", "mm").replace("22", "dd")
    return "m/d/yyyy" if code == "mm/dd/yyyy" or "mm" not in code else code


def is_date(tokens: list[str]) -> bool:
    return any(_PART.fullmatch(token) for token in tokens) and "#" not in tokens


def serial_number(moment: datetime, from_1904: bool) -> float:
    return (moment.replace(tzinfo=None) - _epoch(from_1904)) / timedelta(days=1)


def date_formatter(
    tokens: list[str], literal: Callable[[str], str], from_1904: bool, otherwise: Callable[[float], str]
) -> Callable[[float], str]:
    lowered = [token.lower() for token in tokens]
    twelve_hours = "am/pm" in lowered or "a/p" in lowered
    parts = [index for index, token in enumerate(tokens) if _PART.fullmatch(token)]
    letters = ["", *(lowered[index].strip("[")[0] for index in parts), ""]
    fields = [literal(token).replace("{", "{{").replace("}", "}}") for token in tokens]
    for position, index in enumerate(parts):
        token = lowered[index]
        width = min(len(token.strip("[]")), 2)
        if token[0] == "[":
            fields[index] = f"{{2[{'hms'.index(token[1])}]:0{width}}}"
        elif token in ("m", "mm") and (letters[position] == "h" or letters[position + 2] == "s"):
            fields[index] = f"{{0.minute:0{width}}}"
        elif token[0] == "h" and twelve_hours:
            fields[index] = f"{{1:0{width}}}"
        else:
            fields[index] = _FIELDS.get(token) or _FIELDS.get(token[:4]) or _FIELDS[token[:2]]
    decimals = 0
    for index, token in enumerate(lowered):
        if token in ("am/pm", "a/p"):
            fields[index] = "{3}" if token == "am/pm" else "{3[0]}"
        elif token == "0" and "." in lowered[:index] and decimals < 3:
            fields[index] = f"{{4[{decimals}]}}"
            decimals += 1
    template, epoch = "".join(fields), _epoch(from_1904)

    def show(value: float) -> str:
        if value > _LAST_DAY:
            return otherwise(value)
        seconds = round(value * 86400, decimals)
        # Excel counts a 29 February 1900 that never was.
        moment = epoch + timedelta(value < 60 and not from_1904, seconds)
        whole = int(seconds)
        elapsed = (whole // 3600, whole // 60, whole)
        half = "AM" if moment.hour < 12 else "PM"
        hour, fraction = moment.hour % 12 or 12, f"{moment.microsecond:06}"
        return template.format(moment, hour, elapsed, half, fraction, moment.year % 100).strip()

    return show


def _epoch(from_1904: bool) -> datetime:
    return datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
