"""Showing a number as a spreadsheet's format code says, such as #,##0.00 or 0%."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from timemachine.compare.tables.date_format import date_formatter, is_date, short_date_code

Shower = Callable[[float], str]

_TOKEN = re.compile(r'"[^"]*"?|\\.|[_*].|\[[^\]]*\]|General|AM/PM|A/P|E[-+]|y+|m+|d+|h+|s+|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*)\]")
_SIMPLE_CODE = re.compile(r"(#,##)?0(?:\.(0+))?")
# Numbers that are each followed by a <, which no stored value holds.
_WHOLE_NUMBERS = re.compile("(?:[1-9][0-9]{0,14}+<|0<)++")
_SHORT_NUMBERS = re.compile(r"(?:[0-9]{1,13}+(?:\.[0-9]++)?+<)++")
_NUDGE = 1 + 4e-16  # spreadsheets round 2.675 up, though the nearest binary number is just below it
_DIGITS = ("0", "#", "?")
_BUILT_IN = {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 5: "$#,##0;($#,##0)", 6: "$#,##0;($#,##0)",
    7: "$#,##0.00;($#,##0.00)", 8: "$#,##0.00;($#,##0.00)", 9: "0%", 10: "0.00%", 11: "0.00E+00",
    12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 32: "h:mm", 33: "h:mm:ss", 37: "#,##0;(#,##0)",
    38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)", 41: "#,##0;(#,##0);-",
    42: "$#,##0;$(#,##0);$-", 43: "#,##0.00;(#,##0.00);-", 44: "$#,##0.00;$(#,##0.00);$-", 45: "mm:ss",
    46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0",
}  # fmt: skip


def built_in_code(number: int) -> str:
    if number in _BUILT_IN:
        return _BUILT_IN[number]
    if number == 14 or 27 <= number <= 36 or 50 <= number <= 58:
        return short_date_code()
    return short_date_code() + " h:mm" if number == 22 else "General"


def general(value: float) -> str:
    return f"{value:.15g}".upper()


@lru_cache(maxsize=1024)
def formatter(code: str, from_1904: bool = False) -> Callable[[str | float], str]:
    """A function from a stored number to its text. What is no number comes back as it is."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    sections = [section for section in sections[:3] if "@" not in section] or [["General"]]
    showers = [_section(section, from_1904) for section in sections] if code else [general]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, section)), None) for section in sections]
    conditional, first = any(conditions), showers[0]

    def show(stored: str | float) -> str:
        try:
            value = float(stored)
        except ValueError:
            return str(stored)
        if 0 < value < math.inf and not conditional:
            return first(value) or general(value)
        if not math.isfinite(value):
            return str(stored)
        if conditional:
            index = next((i for i, test in enumerate(conditions) if not test or _holds(test, value)), 0)
        else:
            index = 1 if value < 0 and len(showers) > 1 else 2 if value == 0 and len(showers) > 2 else 0
        text = showers[index](abs(value))
        if not text:  # a format that hides a number must not hide its change
            return general(value) if value else ""
        signed = value < 0 and (
            index == 0 or (conditional and not {"-", "(", "\\-", "\\("} & {*sections[index]})
        )
        return "-" + text if signed and re.search("[1-9]", text) else text

    return show


def all_at_once(code: str, stored: list[str]) -> list[str] | None:
    """What `formatter` makes of each of many numbers, or None unless they and the format are of the simplest kind."""
    if code == "General":
        return stored if _WHOLE_NUMBERS.fullmatch("<".join(stored) + "<") else None
    if not (simple := _SIMPLE_CODE.fullmatch(code)) or not _SHORT_NUMBERS.fullmatch("<".join(stored) + "<"):
        return None
    spec = f"{',' if simple[1] else ''}.{len(simple[2] or '')}f"
    return [format(float(each) * _NUDGE, spec) for each in stored]


def _holds(condition: re.Match[str], value: float) -> bool:
    limit = float(condition[2])
    return ("<" if value < limit else ">" if value > limit else "=") in condition[1]


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency sign and a language
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\") or token


def _section(tokens: list[str], from_1904: bool) -> Shower:
    if is_date(tokens):
        return date_formatter(tokens, _literal, from_1904, general)
    lowered = [token.lower() for token in tokens]
    places = [index for index, token in enumerate(lowered) if token in (*_DIGITS, "general")]
    if not places:
        text = "".join(map(_literal, tokens)).strip()
        return lambda _value: text
    start, end = places[0], places[-1] + 1
    start -= tokens[start - 1 : start] == ["."]
    while end < len(tokens) and (tokens[end] in ",." or (tokens[end].isdigit() or tokens[end] == "/")):
        end += 1
    prefix, suffix = "".join(map(_literal, tokens[:start])), "".join(map(_literal, tokens[end:]))
    body, scale = tokens[start:end], 100.0 ** tokens.count("%")
    while body[-1] == ",":
        body, scale = body[:-1], scale / 1000
    if "general" in lowered:
        digits: Shower = general
    elif "/" in body:
        digits = _fraction("".join(map(_literal, body)))
    elif exponent := next((token for token in body if token.lower() in ("e+", "e-")), None):
        digits = _scientific(body[: body.index(exponent)], body[body.index(exponent) + 1 :])
    else:
        digits = _decimal(body)
    if not prefix and not suffix and scale == 1:
        return digits
    return lambda value: (prefix + digits(value * scale) + suffix).strip()


def _decimal(body: list[str]) -> Shower:
    point = body.index(".") if "." in body else len(body)
    whole, fraction = body[:point], [token for token in body[point + 1 :] if token in _DIGITS]
    # Every place between a 0 and the decimal point is filled.
    least_whole = len("".join(token for token in whole if token in _DIGITS).lstrip("#?"))
    least_fraction = len("".join(fraction).rstrip("#?"))
    patterned = any(token not in (*_DIGITS, ",") for token in whole)
    spec = f"{',' if ',' in whole and not patterned else ''}.{len(fraction)}f"

    def plain(value: float) -> str:
        return format(value * _NUDGE, spec) if value < 1e14 else format(value, spec)

    if least_whole == 1 and least_fraction == len(fraction) and not patterned:
        return plain

    def show(value: float) -> str:
        digits, _point, decimals = plain(value).partition(".")
        digits = digits.lstrip("0").zfill(least_whole)
        decimals = decimals.rstrip("0").ljust(least_fraction, "0")
        return (_fill(whole, digits) if patterned else digits) + ("." + decimals if decimals else "")

    return show


def _fill(pattern: list[str], digits: str) -> str:
    """Puts digits into a pattern such as (000) 000-0000, from the right."""
    pieces = []
    for token in reversed(pattern):
        if token in _DIGITS:
            pieces.append(digits[-1:])
            digits = digits[:-1]
        elif token != ",":
            pieces.append(_literal(token))
    return (digits + "".join(reversed(pieces))).strip()


def _scientific(mantissa: list[str], exponent: list[str]) -> Shower:
    digits = _decimal(mantissa)
    step = max(sum(token in _DIGITS for token in "".join(mantissa).partition(".")[0]), 1)
    decimals = len("".join(mantissa).partition(".")[2])

    def show(value: float) -> str:
        power = int(f"{value:.{decimals + step - 1}e}".partition("e")[2]) // step * step
        scaled = float(Fraction(value) / Fraction(10) ** power)
        return f"{digits(scaled)}E{power:+0{len(exponent) + 1}d}"

    return show


def _fraction(pattern: str) -> Shower:
    top, _slash, bottom = pattern.partition("/")
    fixed = int(bottom) if bottom.isdecimal() else 0

    def show(value: float) -> str:
        whole = int(value) if " " in top.strip() else 0
        near = Fraction(value - whole).limit_denominator(max(10 ** len(bottom) - 1, 1))
        numerator, denominator = (round((value - whole) * fixed), fixed) if fixed else near.as_integer_ratio()
        if numerator in (0, denominator):
            return str(whole + numerator // denominator)
        return f"{whole or ''} {numerator}/{denominator}".strip()

    return show
