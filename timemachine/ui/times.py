"""Days and times as the user's locale writes them."""

import re
import time
from datetime import date

from PySide6.QtCore import QDate, QLocale, QTime

from timemachine.system.clock import SECOND, local_time
from timemachine.system.language import _, ngettext


def clock_time(moment: int) -> str:
    local, locale = local_time(moment), QLocale()
    if locale.language() is QLocale.Language.C:
        return f"{local:%H:%M}"
    return locale.toString(QTime(local.hour, local.minute), QLocale.FormatType.ShortFormat)


def day_heading(day: date) -> str:
    today = date.today()
    if day == today:
        return _("Today")
    if (today - day).days == 1:
        return _("Yesterday")
    return _written(day, "dddd", "MMMM")


def short_day(day: date) -> str:
    age = (date.today() - day).days
    if age in (0, 1):
        return day_heading(day)
    return QLocale().dayName(day.isoweekday()) if 0 < age < 7 else _written(day, "", "MMM")


def when(moment: int) -> str:
    """A short day and time, such as “Monday 09:14”."""
    return _("{day} {time}").format(day=short_day(local_time(moment).date()), time=clock_time(moment))


def when_exactly(moment: int) -> str:
    """A day and time to the second, for two moments that would otherwise read the same."""
    local, minutes = local_time(moment), clock_time(moment)
    exact = re.sub(r"(\D)\d\d(?=\D*$)", rf"\g<0>\g<1>{local:%S}", minutes)
    return when(moment).replace(minutes, exact)


def when_in_sentence(moment: int) -> str:
    age = (date.today() - local_time(moment).date()).days
    phrases = {0: _("today {time}"), 1: _("yesterday {time}")}
    return phrases[age].format(time=clock_time(moment)) if age in phrases else when(moment)


def briefly(moment: int) -> str:
    """“13:08” today, and otherwise as `when_in_sentence`."""
    return clock_time(moment) if local_time(moment).date() == date.today() else when_in_sentence(moment)


def at(moment: int) -> str:
    """“at 16:02” or “on Monday at 16:02”, to end a sentence."""
    day = local_time(moment).date()
    phrases = {0: _("at {time}"), 1: _("yesterday at {time}")}
    phrase = phrases.get((date.today() - day).days, _("on {day} at {time}"))
    return phrase.format(day=short_day(day), time=clock_time(moment))


def when_in_full(moment: int) -> str:
    return _("{day} at {time}").format(day=day_heading(local_time(moment).date()), time=clock_time(moment))


def span(start: int, end: int) -> str:
    first, last = clock_time(start), clock_time(end)
    return last if first == last else f"{first}–{last}"


def saved_ago(moment: int) -> str:
    minutes = (time.time_ns() - moment) // (60 * SECOND)
    if minutes == 0:
        return _("Saved just now")
    if 0 < minutes < 60:
        return ngettext("Saved {n} minute ago", "Saved {n} minutes ago", minutes).format(n=minutes)
    return _("Saved {time}").format(time=when_in_sentence(moment))


def _written(day: date, weekday: str, month: str) -> str:
    locale = QLocale()
    pattern = locale.dateFormat(QLocale.FormatType.LongFormat).replace("MMMM", month)
    if day.year == date.today().year and pattern.endswith("yyyy"):
        pattern = pattern.removesuffix("yyyy").removesuffix("'de' ")
    return locale.toString(QDate(day.year, day.month, day.day), pattern.replace("dddd", weekday).strip(" ,"))
