"""OpenDocument text, read as if every tracked change were accepted."""

from pathlib import Path

from timemachine.compare.content import Document
from timemachine.compare.flow.display import display
from timemachine.compare.flow.model import Atom, Flow, Story, walk
from timemachine.compare.readers.extras import digest
from timemachine.compare.readers.opendocument.blocks import BlockReader
from timemachine.compare.readers.opendocument.styles import Styles, check_unlocked, points
from timemachine.compare.readers.package import Element, Package, attribute, child, descendants, local_name
from timemachine.system.language import _

CONTENT, SHARED = "content.xml", "styles.xml"


def read_odt(path: Path) -> Document:
    with Package(path) as package:
        return TextFile(package).flow.document


class TextFile:
    """An open OpenDocument text, and the tree of its contents."""

    def __init__(self, package: Package) -> None:
        check_unlocked(package)
        self.package, content = package, package.xml(CONTENT)
        shared = package.xml(SHARED) if SHARED in package else None
        self.styles = {CONTENT: Styles(shared, content), SHARED: Styles(shared, shared)}
        readers = {part: BlockReader(package, part, styles) for part, styles in self.styles.items()}
        body = child(content, "body", "text")
        self.flow = Flow(Story([]) if body is None else readers[CONTENT].story(body))
        for page in descendants(shared, "master-page"):
            for part in page:
                if (
                    local_name(part).startswith(("header", "footer"))
                    and attribute(part, "display") != "false"
                ):
                    place = f"{local_name(part)} {attribute(page, 'name')}"
                    self.flow.margins[place] = readers[SHARED].story(part)
        document = display(self.flow)
        document.details |= readers[CONTENT].details | _page_details(shared) | macro_details(package)
        changes = sorted(
            local_name(change) for region in descendants(body, "changed-region") for change in region
        )
        document.details[_("Tracked changes were made, accepted or rejected.")] = " ".join(changes)
        shapes = [each for each in walk(self.flow.body.blocks) if isinstance(each, Atom) and not each.text]
        document.details[_("A shape was added or removed.")] = str(
            sum(each.key == "drawing 0" for each in shapes)
        )
        if "META-INF/documentsignatures.xml" in package:
            document.read_only = _(
                "This file is digitally signed, and changing it would break the signature."
            )


def macro_details(package: Package) -> dict[str, str]:
    modules = sorted(
        name for name in package.names() if name.startswith(("Basic/", "Scripts/")) and name[-1] != "/"
    )
    sources = (
        package.read(name) for name in modules if not name.endswith(("script-lb.xml", "script-lc.xml"))
    )
    return {_("The macros changed."): digest(b"".join(sources))}


def _page_details(shared: Element | None) -> dict[str, str]:
    layouts = {attribute(each, "name"): each for each in descendants(shared, "page-layout")}
    details = {}
    for page in descendants(shared, "master-page"):
        settings = child(layouts.get(attribute(page, "page-layout-name")), "page-layout-properties")
        for sentence, keys in (
            (_("The paper size or orientation changed."), ("page-width", "page-height")),
            (_("The margins changed."), ("margin-left", "margin-right", "margin-top", "margin-bottom")),
        ):
            if all(lengths := [attribute(settings, key) for key in keys]):
                details[f"{sentence}\0{attribute(page, 'name')}"] = " ".join(
                    f"{points(n):.0f}" for n in lengths
                )
        columns = max(attribute(child(settings, "columns"), "column-count"), "1")
        details[_("The number of columns changed.") + "\0" + attribute(page, "name")] = columns
    return details
