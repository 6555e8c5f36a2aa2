"""Taking out of an Office file what would name a place on this computer, fetch something or run."""

import re

from timemachine.compare.edit.package import PackageEditor, relations_part
from timemachine.compare.readers.package import descendants
from timemachine.system.language import _

_SAFE_LINK = re.compile(r"#|(?:https?|mailto):", re.IGNORECASE)
_ACTIVE_ROLES = {"vbaProject", "attachedTemplate", "connections", "keyMapCustomizations", "recipientData"}
_ACTIVE_FIELD = re.compile(
    r"\b(?:DDE|DDEAUTO|INCLUDETEXT|INCLUDEPICTURE|LINK|DATABASE)\b|\bHYPERLINK\s+\"(?!https?:|mailto:|#)"
)
_PLAIN_TYPES = {
    "application/vnd.ms-word.document.macroEnabled.main+xml": "wordprocessingml.document",
    "application/vnd.ms-word.template.macroEnabledTemplate.main+xml": "wordprocessingml.document",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.template.main+xml": "wordprocessingml.document",
    "application/vnd.ms-excel.sheet.macroEnabled.main+xml": "spreadsheetml.sheet",
    "application/vnd.ms-excel.template.macroEnabled.main+xml": "spreadsheetml.sheet",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.template.main+xml": "spreadsheetml.sheet",
}
_NOWHERE = "about:blank"


def scrub(editor: PackageEditor, text_parts: list[str]) -> list[str]:
    """Returns a sentence for each sort of thing that was taken out."""
    said = []
    for part in ["", *editor.names()]:
        for id, relation in list(editor.relations(part).items()):
            if relation.role in _ACTIVE_ROLES:
                editor.unrelate(part, id)
                said += [_("The macros are left out.")] * (relation.role == "vbaProject")
            elif relation.external and not (
                relation.role == "hyperlink" and _SAFE_LINK.match(relation.target)
            ):
                for entry in editor.edit(relations_part(part)):
                    entry.attrib.update({"Target": _NOWHERE} if entry.get("Id") == id else {})
                said.append(_("Links to other files are left out."))
    main = editor.main_part()
    for part in (main, *editor.related(main, "settings")):
        for element in list(descendants(editor.xml(part), "absPath", "attachedTemplate", "mailMerge")):
            editor.edit(part)
            for parent in element.iterancestors():
                parent.remove(element)
                break
    for part in text_parts:
        for field in descendants(editor.xml(part), "instrText", "delInstrText"):
            if _ACTIVE_FIELD.search(field.text or ""):
                editor.edit(part)
                field.text = ' QUOTE "" '
                said.append(_("Links to other files are left out."))
    for entry in editor.xml("[Content_Types].xml"):
        if plain := _PLAIN_TYPES.get(entry.get("ContentType", "")):
            editor.edit("[Content_Types].xml")
            entry.set("ContentType", f"application/vnd.openxmlformats-officedocument.{plain}.main+xml")
    editor.remove_unreachable()
    return list(dict.fromkeys(said))
