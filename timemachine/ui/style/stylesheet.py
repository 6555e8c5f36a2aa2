"""How the standard widgets look. A widget picks a variant with its `role` property."""

from collections.abc import Mapping
from string import Template

from timemachine.system.resources import resource


def stylesheet(colours: Mapping[str, object], point_size: float, family: str) -> str:
    sizes = {"body": 1.0, "small": 0.9, "heading": 1.08, "title": 1.3, "hero": 1.9}
    points = {name: f"{point_size * scale:.1f}pt" for name, scale in sizes.items()}
    return Template(resource("style.qss").read_text(encoding="utf-8")).substitute(
        colours, family=family, tick=resource("icons", "tick.svg").as_posix(), **points
    )
