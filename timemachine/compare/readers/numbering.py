"""The numbers in front of list items."""

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
BULLET = "• "


def numeral(value: int, like: str) -> str:
    """`value` in the style of `like`, which is the first of its series: 1, 01, a, A, i or I."""
    if like.lower() == "a" and 0 < value < 1000:
        text = chr(ord("a") + (value - 1) % 26) * ((value - 1) // 26 + 1)
    elif like.lower() == "i" and 0 < value < 4000:
        text = ""
        for worth, letters in _ROMAN:
            times, value = divmod(value, worth)
            text += letters * times
    else:
        text = str(value).zfill(len(like))
    return text.upper() if like.isupper() else text


class Counters:
    """Where one list stands at each of its levels."""

    def __init__(self) -> None:
        self.values: dict[int, int] = {}

    def advance(self, level: int, start: int = 1) -> int:
        self.values = {at: value for at, value in self.values.items() if at <= level}
        self.values[level] = self.values.get(level, start - 1) + 1
        return self.values[level]
