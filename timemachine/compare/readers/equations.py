"""Equations in a readable linear form, such as "x^2+√(y)", from Word's markup or from MathML."""

import re
from collections.abc import Iterable

from timemachine.compare.readers.package import Element, attribute, child, local_name

_SIMPLE = re.compile(r"\d+(?:[.,]\d+)?|\w|\([^()]*\)|")
_END_OF_SCRIPT = "\0"  # becomes a space where the next sign would seem to belong to the script
_SPELLING = str.maketrans({"−": "-", "∗": "*", "\u2061": None, "\u2062": None, "\u200b": None})


def linear_form(equation: Element) -> str:
    """The text of an `oMath`, `oMathPara` or `math` element."""
    text = _mathml(equation) if local_name(equation) == "math" else _word(equation)
    return re.sub(_END_OF_SCRIPT + r"+(?=\w)", " ", text).replace(_END_OF_SCRIPT, "").strip()


def _word(element: Element | None) -> str:
    if element is None:
        return ""
    name = local_name(element)
    if name == "t":
        return _tidy(element.text)
    if name.endswith("Pr") or name in ("del", "moveFrom"):
        return ""

    def part(name: str) -> str:
        return _word(child(element, name))

    def parts(name: str) -> Iterable[str]:
        return map(_word, element.iterchildren("{*}" + name))

    def setting(key: str, default: str) -> str:
        return attribute(child(element, name + "Pr", key), "val", default)

    match name:
        case "f":
            return _fraction(part("num"), part("den"), bar=setting("type", "bar") != "noBar")
        case "rad":
            return _root(part("deg"), part("e"))
        case "sSub" | "sSup" | "sSubSup":
            return _scripts(part("e"), part("sub"), part("sup"))
        case "sPre":
            return _scripts("", part("sub"), part("sup")) + part("e")
        case "nary":
            return _scripts(setting("chr", "∫"), part("sub"), part("sup")) + " " + part("e")
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(parts("e")) + setting("endChr", ")")
        case "limLow" | "limUpp":
            return _scripts(part("e"), *((part("lim"), "") if name == "limLow" else ("", part("lim"))))
        case "acc" | "bar" | "groupChr":
            return _grouped(part("e")) + setting("chr", {"acc": "\u0302", "bar": "\u0305"}.get(name, "⏟"))
        case "m":
            return "[" + "; ".join(parts("mr")) + "]"
        case "mr":
            return ", ".join(parts("e"))
        case "eqArr" | "oMathPara":
            return "; ".join(parts("e" if name == "eqArr" else "oMath"))
    return "".join(map(_word, element))


def _mathml(element: Element) -> str:
    name = local_name(element)
    if name.startswith("annotation"):
        return ""
    parts = [_mathml(inner) for inner in element]
    first, second, third = [*parts, "", "", ""][:3]
    match name:
        case "mfrac":
            return _fraction(first, second, bar=True)
        case "msqrt":
            return _root("", "".join(parts))
        case "mroot":
            return _root(second, first)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripts(first, second, third)
        case "msup" | "mover":
            return _scripts(first, "", second)
        case "mfenced":
            return attribute(element, "open", "(") + ",".join(parts) + attribute(element, "close", ")")
        case "mtable":
            return "[" + "; ".join(parts) + "]" if len(parts) > 1 else first
        case "mtr":
            return ", ".join(parts)
    return _tidy(element.text) + "".join(parts)


def _tidy(text: str | None) -> str:
    """Programs space an equation as they like."""
    return "".join((text or "").split()).translate(_SPELLING)


def _grouped(text: str) -> str:
    return text if _SIMPLE.fullmatch(text) else f"({text})"


def _fraction(above: str, below: str, *, bar: bool) -> str:
    """In brackets, so that it is clear where the fraction ends."""
    return f"({_grouped(above)}{'/' if bar else '¦'}{_grouped(below)})"


def _root(degree: str, body: str) -> str:
    return f"√[{degree}]({body})" if degree else f"√({body})"


def _scripts(base: str, below: str, above: str) -> str:
    base = base if base.isalpha() else _grouped(base) if len(base) > 1 else base
    scripts = (f"_{_grouped(below)}" if below else "") + (f"^{_grouped(above)}" if above else "")
    return base + scripts + _END_OF_SCRIPT * bool(scripts)
