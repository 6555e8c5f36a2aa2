"""What points where in a Word file: tidying it after an edit, and checking that nothing newly dangles or repeats."""

from collections import Counter
from collections.abc import Iterator

from lxml import etree

from timemachine.compare.edit.flow.placing import detach
from timemachine.compare.edit.job import CheckFailed, Refused
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.readers.package import Element, Package, attribute, descendants, local_name
from timemachine.system.language import _

NOTE_KINDS = ("footnote", "endnote", "comment")
_STORY_ROLES = ("header", "footer", "footnotes", "endnotes", "comments")
_RANGES = ("bookmark", "commentRange", "perm")
_BROKEN_FIELD = "a field lacks one end"


def is_relation(key: object) -> bool:
    return "/relationships}" in str(key) or str(key).endswith(":office}relid")


def story_parts(package: Package) -> list[str]:
    main = package.main_part()
    return [main, *(part for role in _STORY_ROLES for part in package.related(main, role))]


class References:
    """Remembers a file's references before it is edited."""

    def __init__(self, editor: PackageEditor) -> None:
        self._editor = editor
        self._faults = Counter(_faults(editor))
        self._shared = set(_shared(editor))
        self._notes = _notes_in_use(editor)
        trees = {part: editor.xml(part) for part in story_parts(editor)}
        self._relations = {part: _relations_in_use(tree) for part, tree in trees.items()}
        self._bookmarks = {each for tree in trees.values() for each in descendants(tree, "bookmarkStart")}
        self._halves = {each for tree in trees.values() for each in _halves(tree)}

    def tidy(self) -> None:
        """Removes the notes and relations that nothing refers to any more, and ranges that have lost an end."""
        editor, main = self._editor, self._editor.main_part()
        gone = self._notes - _notes_in_use(editor)
        for kind in {kind for kind, _id in gone}:
            for part in editor.related(main, kind + "s"):
                for note in [each for each in editor.edit(part) if (kind, attribute(each, "id")) in gone]:
                    detach(note)
        comments = {id for kind, id in _notes_in_use(editor) if kind == "comment"}
        starts = [
            each for part in story_parts(editor) for each in descendants(editor.xml(part), "bookmarkStart")
        ]
        names = {attribute(each, "name") for each in starts if each in self._bookmarks}
        for start in starts:
            if start not in self._bookmarks and attribute(start, "name") in names:
                detach(start)
        for part in filter(editor.is_edited, story_parts(editor)):
            tree = editor.xml(part)
            edges = descendants(tree, "commentRangeStart", "commentRangeEnd")
            loose = {each for each in edges if attribute(each, "id") not in comments}
            for element in (loose | set(_halves(tree))) - self._halves:
                detach(element)
            for id in self._relations.get(part, set()) - _relations_in_use(tree):
                if id in editor.relations(part):
                    editor.unrelate(part, id)
        editor.remove_unreachable()

    def check(self, written: Package) -> None:
        faults = Counter(_faults(written)) - self._faults
        if _BROKEN_FIELD in faults:
            raise Refused(_("This change cuts through a table of contents or another field."))
        if faults:
            raise CheckFailed(", ".join(faults))
        if not self._shared <= set(_shared(written)):
            raise CheckFailed("a style or a list changed")


def _elements(tree: Element, *names: str) -> Iterator[Element]:
    """Those with these names, but for what is repeated for older programs."""
    repeated = {each for fallback in descendants(tree, "Fallback") for each in fallback.iter()}
    return (each for each in descendants(tree, *names) if each not in repeated)


def _halves(tree: Element) -> list[Element]:
    ends: dict[tuple[str, str], list[Element]] = {}
    for element in _elements(tree, *(kind + end for kind in _RANGES for end in ("", "Start", "End"))):
        kind = local_name(element).removesuffix("Start").removesuffix("End")
        ends.setdefault((kind, attribute(element, "id")), []).append(element)
    return [
        element
        for found in ends.values()
        if [local_name(each).endswith("Start") for each in found] != [True, False]
        for element in found
    ]


def _notes_in_use(package: Package) -> set[tuple[str, str]]:
    return {
        (local_name(each).removesuffix("Reference"), attribute(each, "id"))
        for part in story_parts(package)
        for each in descendants(package.xml(part), *(kind + "Reference" for kind in NOTE_KINDS))
    }


def _relations_in_use(tree: Element) -> set[str]:
    return {str(value) for each in tree.iter() for key, value in each.items() if value and is_relation(key)}


def _shared(package: Package) -> Iterator[tuple[object, ...]]:
    for role in ("styles", "numbering"):
        root = package.related_xml(package.main_part(), role)
        for entry in () if root is None else root:
            yield tuple((each.tag, *each.items()) for each in entry.iter())


def _faults(package: Package) -> Iterator[str]:
    main = package.main_part()
    known = {
        name: {attribute(each, key) for each in descendants(package.related_xml(main, role), tag)}
        for name, role, tag, key in (
            *((kind + "Reference", kind + "s", kind, "id") for kind in NOTE_KINDS),
            *((name, "styles", "style", "styleId") for name in ("pStyle", "rStyle", "tblStyle")),
            ("numId", "numbering", "num", "numId"),
        )
    }
    known["numId"].add("0")
    unique: Counter[tuple[str, str]] = Counter()
    for part in story_parts(package):
        tree, depth = package.xml(part), 0
        yield from (f"{part} lacks {id}" for id in _relations_in_use(tree) - package.relations(part).keys())
        yield from (f"a {local_name(each)} is alone" for each in _halves(tree))
        for element in _elements(tree, *known, "docPr", "bookmarkStart", "tc", "fldChar"):
            name = local_name(element)
            id = attribute(element, "id" if name.endswith("Reference") else "val") if name in known else ""
            # Files often name a built-in style that they do not define.
            if name in known and id not in known[name] and not (name.endswith("Style") and id.isalnum()):
                yield f"{name} {id} leads nowhere"
            if name == "docPr" or name in ("footnoteReference", "endnoteReference"):
                unique[name, attribute(element, "id")] += 1
            elif name == "bookmarkStart":
                unique[name, attribute(element, "name")] += 1
            elif name == "tc" and etree.QName(element).namespace == etree.QName(tree).namespace:
                if local_name(next(reversed(list(descendants(element, "p", "tbl"))), None)) != "p":
                    yield "a cell does not end in a paragraph"
            elif name == "fldChar":
                edge = attribute(element, "fldCharType")
                if edge != "begin" and depth == 0:
                    yield _BROKEN_FIELD
                depth = max(depth + {"begin": 1, "end": -1}.get(edge, 0), 0)
        yield from [_BROKEN_FIELD] * depth
    yield from (f"{name} {id} is repeated" for (name, id), n in unique.items() for _extra in range(n - 1))
