"""Making WordprocessingML elements, in the namespace of the file and the order that its schema wants."""

from lxml import etree

from timemachine.compare.readers.package import Element, child, local_name

_ORDERS = {
    "rPr": """ins del moveFrom moveTo rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss
        imprint noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd
        fitText vertAlign rtl cs em lang eastAsianLayout specVanish oMath rPrChange""",
    "pPr": """pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs
        suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi adjustRightInd
        snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc textDirection textAlignment
        textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange""",
    "tcPr": """cnfStyle tcW gridSpan hMerge vMerge tcBorders shd noWrap tcMar textDirection tcFitText vAlign hideMark
        headers cellIns cellDel cellMerge tcPrChange""",
    "sectPr": """headerReference footerReference footnotePr endnotePr type pgSz pgMar paperSrc pgBorders lnNumType
        pgNumType cols formProt vAlign noEndnote titlePg textDirection bidi rtlGutter docGrid printerSettings""",
    "numbering": "numPicBullet abstractNum num numIdMacAtCleanup",
    "numPr": "ilvl numId",
}
_RANKS = {parent: {name: n for n, name in enumerate(names.split())} for parent, names in _ORDERS.items()}


def qualified(like: Element, name: str) -> str:
    return f"{{{etree.QName(like).namespace}}}{name}"


def make(like: Element, name: str, **attributes: str) -> Element:
    element = etree.Element(qualified(like, name), nsmap={"w": str(etree.QName(like).namespace)})
    for key, value in attributes.items():
        element.set(qualified(like, key), value)
    return element


def insert(parent: Element, element: Element) -> Element:
    """Adds an element to a list of properties, in its place."""
    ranks = _RANKS[local_name(parent)]
    rank = ranks[local_name(element)]
    later = next((each for each in parent if ranks.get(local_name(each), len(ranks)) > rank), None)
    if later is None:
        parent.append(element)
    else:
        later.addprevious(element)
    return element


def drop(parent: Element, *names: str) -> None:
    for element in [each for each in parent if local_name(each) in names]:
        parent.remove(element)


def put(parent: Element, name: str, **attributes: str) -> Element:
    """Sets one property, in place of any of that name."""
    drop(parent, name)
    return insert(parent, make(parent, name, **attributes))


def properties(element: Element, name: str) -> Element:
    """An element's list of properties, which comes first in it. It is made if there is none."""
    found = child(element, name)
    if found is None:
        found = make(element, name)
        element.insert(0, found)
    return found
