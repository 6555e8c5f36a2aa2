"""What stands at the end of a change: the name of its formatting, and what can be done with it."""

from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF

from timemachine.compare.values import Op
from timemachine.system.language import _
from timemachine.ui.comparison.text.rows import Rows
from timemachine.ui.comparison.text.selection import old_paragraphs
from timemachine.ui.comparison.text.stops import Stops
from timemachine.ui.comparison.versions import AFTER, BEFORE
from timemachine.ui.comparison.view import Offers
from timemachine.ui.style.theme import theme


class Does(Enum):
    """What a click on a link does."""

    NOTHING = auto()
    COPY = auto()
    FOLLOW_MOVE = auto()
    PUT_BACK = auto()


class Offer(NamedTuple):
    """A link that has no place yet."""

    does: Does
    text: str
    icon: str

    @property
    def width(self) -> int:
        return round(QFontMetricsF(theme().font(0.85)).horizontalAdvance(self.text)) + theme().px(28)


class Link(NamedTuple):
    """A link on screen."""

    block: int
    does: Does
    text: str
    icon: str
    area: QRectF
    floating: bool  # held in view over the text, because the end of the change is further down


def link_height() -> int:
    return round(QFontMetricsF(theme().font(0.85)).height()) + 4


def offers_of(rows: Rows, stops: Stops, wanted: Offers, side: int, index: int) -> list[Offer]:
    """The links at the end of a block in one column, from left to right."""
    sides = (AFTER, BEFORE) if rows.one_page else (side,)
    return [offer for each in sides for offer in _offers_of_version(rows, stops, wanted, each, index)]


def _offers_of_version(rows: Rows, stops: Stops, wanted: Offers, side: int, index: int) -> list[Offer]:
    block, found = rows.blocks[index], []
    if not rows.has(side, block) or not stops.is_changed(index):
        return []
    if side == AFTER and index in stops.names:
        found.append(Offer(Does.NOTHING, stops.names[index], "format"))
    if (other := stops.other_half(index)) is not None:
        down, up = (
            (_("Moved down"), _("Moved up"))
            if side == BEFORE
            else (_("Moved from below"), _("Moved from above"))
        )
        found.append(Offer(Does.FOLLOW_MOVE, *((down, "down") if other > index else (up, "up"))))
    elif (
        side == BEFORE
        and wanted.copy
        and block.op is not Op.SAME
        and any(map(str.strip, islice(old_paragraphs(rows, block), 50)))
    ):
        found.append(Offer(Does.COPY, _("Copy") if wanted.put_back else _("Copy old text"), "copy"))
    has_old_side = other is not None or rows.has(BEFORE, block)
    if wanted.put_back and side == (BEFORE if has_old_side else AFTER):
        found.append(Offer(Does.PUT_BACK, _("Put back") if has_old_side else _("Take out"), "put-back"))
    return found
