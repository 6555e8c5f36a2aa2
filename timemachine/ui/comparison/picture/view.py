"""Two versions of a picture."""

from timemachine.compare.values import PictureComparison, Region
from timemachine.system.language import _
from timemachine.ui.comparison.controls import ChipGroup, Toolbar
from timemachine.ui.comparison.picture.canvas import PictureCanvas
from timemachine.ui.comparison.picture.decoded import DecodedPictures
from timemachine.ui.comparison.picture.painting import Scene
from timemachine.ui.comparison.picture.stack import Stack
from timemachine.ui.comparison.versions import Versions
from timemachine.ui.comparison.view import View, announce
from timemachine.ui.widgets.basic import ElidedLabel, column

# Small pictures are enlarged to this, and no further: beyond their own size they only get blurred.
_SMALLEST_SHOWN = 200


def mode_choice(canvas: PictureCanvas) -> ChipGroup:
    choice = ChipGroup(_("How to compare"), _("Side by side"), _("Swipe"), _("Highlight"))
    choice.chosen.connect(canvas.set_mode)
    return choice


def whereabouts(region: Region) -> str:
    names = [
        [_("top left"), _("top"), _("top right")],
        [_("left"), _("middle"), _("right")],
        [_("bottom left"), _("bottom"), _("bottom right")],
    ]
    down, across = (min(2, int(3 * at)) for at in (region.y + region.height / 2, region.x + region.width / 2))
    return _("The picture differs at the {place}").format(place=names[down][across])


class PictureView(View):
    """The view of two versions of a picture, which steps through the regions that differ."""

    def __init__(self, comparison: PictureComparison, versions: Versions) -> None:
        super().__init__()
        decoded = DecodedPictures(comparison)
        comparable = all(decoded.pictures) and not versions.alone
        self._regions = comparison.regions if comparable else []
        self._current = 0
        widest = max([_SMALLEST_SHOWN, *(each.width for each in decoded.pictures if each)])
        self.canvas = PictureCanvas(Scene(versions, Stack([decoded.aspect or 1], paged=False, widest=widest)))
        self.canvas.add_decoded(0, decoded)
        self.modes = mode_choice(self.canvas)
        sizes = [f"{each.width} × {each.height}" for each in decoded.pictures if each]
        self.size_label = ElidedLabel(
            _("{size} pixels").format(size=" → ".join(dict.fromkeys(sizes))), "small"
        )
        layout = column(Toolbar(self.modes, self.size_label), self.canvas, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.modes.setVisible(comparable)
        self.setFocusProxy(self.canvas)
        self.canvas.setAccessibleName(_("Picture before and after") if comparable else _("Picture"))
        described = [self._describe(index) for index in range(min(10, len(self._regions)))]
        self.canvas.setAccessibleDescription("\n".join([self.size_label.text(), *described]))

    def change_count(self) -> int:
        return len(self._regions)

    def current_change(self) -> int:
        return self._current

    def step(self, direction: int) -> None:
        # The whole picture is shown at first, so the first step is on to the first change.
        if self._regions and direction > 0 and self.canvas.scene.current is None:
            self.go_to_change(0)
        else:
            super().step(direction)

    def go_to_change(self, index: int) -> None:
        self._current = index
        scene, region = self.canvas.scene, self._regions[index]
        scene.current = region
        scene.stack.zoom_to(scene.stack.zoom_for(0, region))
        scene.stack.centre_on(0, region)
        self.canvas.refresh()
        self.state_changed.emit()
        announce(self, self._describe(index))

    def _describe(self, index: int) -> str:
        return self.change_title(index, whereabouts(self._regions[index]))
