"""Notes on what changed on a slide and has no place in its text: shapes, the background, the transition."""

from collections.abc import Iterator

from timemachine.compare.content import SlideDetails
from timemachine.compare.text.format_names import same_frame
from timemachine.system.language import _


def slide_notes(old: SlideDetails, new: SlideDetails, number: int) -> Iterator[str]:
    found = {
        _("The background of slide {n} changed."): old.background != new.background,
        _("The transition to slide {n} changed."): old.transition != new.transition,
        _("The animation on slide {n} changed."): old.animations != new.animations,
    }
    was, now = ([shape for shape in each.shapes if not shape[0]] for each in (old, new))
    if len(was) != len(now):
        more = len(now) > len(was)
        found[_("A shape was added to slide {n}.") if more else _("A shape was removed from slide {n}.")] = (
            True
        )
    pairs = list(zip(was, now, strict=True)) if len(was) == len(now) else []
    with_text = [{shape[0]: shape for shape in each.shapes if shape[0]} for each in (old, new)]
    pairs += [(shape, with_text[1][text]) for text, shape in with_text[0].items() if text in with_text[1]]
    found[_("A shape or text box on slide {n} was moved or resized.")] = any(
        not same_frame(one[1], other[1]) for one, other in pairs
    )
    found[_("The colour or form of a shape on slide {n} changed.")] = any(
        one[2] != other[2] for one, other in pairs
    )
    return (sentence.format(n=number) for sentence, is_so in found.items() if is_so)
