"""Text as the search sees it: words without case or accents, in passages that versions can share."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import filterfalse, pairwise
from typing import NamedTuple

# Scripts written without spaces are indexed by character, and searched as phrases.
_UNSPACED = (
    "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_TOKEN = f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+"  # slow to compile, so not here
_ASCII_SIGNS_TO_SPACES = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
_STRUCK_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_GROUPED_NUMBER = re.compile(r"(?<![^\W_])[a-z]{0,2}\d+(?:(?:[ ,.'’/-]|\) ?)\d+)+")
_WITHOUT_SEPARATORS = str.maketrans("", "", " ,.'’/-)")
_AMOUNT = re.compile(r"(\d{1,3}(?:[ ,.'’]\d{3})+|\d+)(?:[.,](\d{1,2}))?")
_SPACED_NUMBER = re.compile(
    r"(?<!\S)(?:\d{1,3}(?: \d{3})+(?:[.,]\d+)?|[+(]?[a-z]{0,2}\d+\)?(?: \d+){2,}|0\d+ \d+)(?!\S)"
)
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)[-‐]\s?([^\W\d_]+)")
# These two start with a rare character, so they skip ahead quickly to where the slow patterns above can match.
_DIGIT_GROUPS = r"\d\d*+(?:(?:[ ,.'’/-]|\) ?)\d+)+"
_HYPHENATED = r"{0}(?<=[^\W\d_].)\s?[^\W\d_]+(?:{0}\s?[^\W\d_]+)*"
_LEADS = re.compile(_DIGIT_GROUPS), re.compile(_HYPHENATED.format("[-‐]"))
_ASCII_LEADS = re.compile(_DIGIT_GROUPS.replace(r"\d", "[0-9]")), re.compile(_HYPHENATED.format("-"))
_PAIRED_BY = "·"  # in no word, and yet no separator to SQLite
_LETTERS_AND_DIGITS = re.compile(r"[^\W\d_]+|\d+")
_ASCII_LETTERS_AND_DIGITS = re.compile("[a-z]+|[0-9]+")
_HUMP = re.compile(r"(?<=[^\W\d_])(?=[A-ZÀ-Þ][a-zß-ÿ])|(?<=[a-zß-ÿ])(?=[A-ZÀ-Þ])")
_SHORTEST_JOINED = 4

_SHORTEST_PASSAGE = 600
_LONGEST_PASSAGE = 6000
_SENTENCE_END = re.compile(r"(?<=[.!?。！？] )|(?<=。)")
_EXCERPT_LEAD = 40
_EXCERPT_LENGTH = 200

Span = tuple[int, int]


class Term(NamedTuple):
    """What one typed word or number stands for."""

    tokens: tuple[str, ...]  # they must stand together, as in “e-mail” or “東京”
    joined: str = ""  # the same without its separators, which will do too


class _Bare(dict[int, str | None]):
    """For `str.translate`: drops every combining mark and invisible sign."""

    def __missing__(self, code: int) -> str | None:
        is_dropped = unicodedata.category(character := chr(code)) in ("Mn", "Mc", "Me", "Cf")
        self[code] = None if is_dropped else _STRUCK_LETTERS.get(character, character)
        return self[code]


_BARE = _Bare()


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()).translate(_BARE)
    return unicodedata.normalize("NFC", bare)


def tokens(text: str) -> list[str]:
    """The words of a text, as `_TOKEN` finds them."""
    return _split(_fold_lines(text))


def _fold_lines(text: str) -> str:
    """`fold`, but quicker for a text in which most lines are plain."""
    return text.lower() if text.isascii() else "\n".join(map(fold, text.split("\n")))


def _split(folded: str) -> list[str]:
    """Plain words skip the pattern, which is slow."""
    words = _rough_words(folded)
    if folded.isascii():
        return words
    find = re.compile(_TOKEN).findall
    return [token for word in words for token in ((word,) if word.isascii() else find(word))]


def _rough_words(folded: str) -> list[str]:
    """Split at the signs of ASCII alone."""
    return folded.encode(errors="replace").translate(_ASCII_SIGNS_TO_SPACES).decode().split()


def indexed_words(text: str) -> str:
    """The words of a text in their order, followed by the other spellings by which people would look for them."""
    words = _split(folded := _fold_lines(text))
    return " ".join((*words, *sorted(_other_spellings(folded, set(words)))))


def distinct_words(passage: str) -> str:
    """The same in no order, for an index without positions, and each two neighbours in an unspaced script."""
    distinct = set(_rough_words(folded := _fold_lines(passage)))
    pairs = []
    if not folded.isascii():
        foreign = list(filterfalse(str.isascii, distinct))
        distinct.difference_update(foreign)
        distinct.update(re.findall(_TOKEN, joined := " ".join(foreign)))
        pairs = _pairs(_split(folded)) if re.search(f"[{_UNSPACED}]", joined) else []
    distinct.update(_other_spellings(folded, distinct), pairs)
    return " ".join(distinct)


def _pairs(words: Iterable[str]) -> list[str]:
    """Nearly every passage in such a script has its common characters, so they alone would rule out little."""
    is_unspaced = re.compile(f"[{_UNSPACED}]").match
    return [
        one + _PAIRED_BY + other for one, other in pairwise(words) if is_unspaced(one) and is_unspaced(other)
    ]


def _other_spellings(folded: str, words: set[str]) -> set[str]:
    numbers, hyphens = _ASCII_LEADS if folded.isascii() else _LEADS
    others: set[str] = set()
    for lead in numbers.finditer(folded):
        for number in _GROUPED_NUMBER.findall(folded, lead.start() - 2, lead.end()):
            others.update(_number_forms(number))
    done = 0
    for lead in hyphens.finditer(folded):
        start, done = max(done, folded.rfind(" ", done, lead.start())), lead.end()
        others.update(map("".join, _BROKEN_WORD.findall(folded, start, done)))
    # A footnote's mark is often glued to its word.
    glued = " ".join(filterfalse(str.isdigit, filterfalse(str.isalpha, words)))
    others.update((_ASCII_LETTERS_AND_DIGITS if glued.isascii() else _LETTERS_AND_DIGITS).findall(glued))
    return others


def indexed_name(path: str) -> str:
    """The same for a path, whose words are often run together, as in “TaxReturn2024”."""
    words, parted = indexed_words(path), _HUMP.sub(" ", path)
    return f"{words} {words if parted == path else indexed_words(parted)}"


@lru_cache(maxsize=4096)
def _number_forms(number: str) -> tuple[str, ...]:
    """A number without its separators, and then each amount in it, with and without its cents."""
    forms = [] if _AMOUNT.fullmatch(number) else [number.translate(_WITHOUT_SEPARATORS)]
    for grouped, cents in _AMOUNT.findall(number):
        whole = grouped if grouped.isdigit() else grouped.translate(_WITHOUT_SEPARATORS)
        forms += (f"{whole}p{cents}", whole) if cents else (whole,)
    return tuple([form for form in forms if len(form) >= _SHORTEST_JOINED])


def terms_of(query: str) -> list[Term]:
    terms = []
    for word in _SPACED_NUMBER.sub(lambda number: number[0].replace(" ", "\0"), fold(query)).split():
        word = word.replace("\0", " ")
        if found := tuple(tokens(word)):
            number = _GROUPED_NUMBER.search(word)
            joined = _number_forms(number[0]) if number and len(tokens(number[0])) == len(found) else ()
            is_broken = len(found) == 2 and _BROKEN_WORD.search(word)
            terms.append(Term(found, joined[0] if joined else "".join(found) if is_broken else ""))
    return list(dict.fromkeys(terms))


def as_query(term: Term, as_prefix: bool) -> str:
    """A full-text query. Tokens hold no quotes, so nothing that is typed can become query syntax."""
    return " OR ".join(f'"{each}"' + "*" * as_prefix for each in (" ".join(term.tokens), term.joined) if each)


def as_loose_query(term: Term, as_prefix: bool) -> str:
    """A query for `distinct_words`. It finds the term's tokens wherever they stand, so `holds` has the last word."""
    pairs = "".join(f'"{each}" AND ' for each in _pairs(term.tokens))
    return pairs + " AND ".join(f'"{each}"' for each in term.tokens) + "*" * as_prefix


def holds(passage: str, term: Term, as_prefix: bool) -> bool:
    """Whether the term's tokens stand together in the passage."""
    return f" {' '.join(term.tokens)}{'' if as_prefix else ' '}" in f" {indexed_words(passage)} "


def passages(paragraphs: Iterable[str]) -> Iterator[str]:
    """Group lines into passages. Their ends are chosen by content, so an edit alters only the one that it is in."""
    held, length = list[str](), 0
    for piece in _pieces(paragraphs):
        held.append(piece)
        length += len(piece)
        if length >= _SHORTEST_PASSAGE and (
            zlib.crc32(piece.encode("utf-8", "replace")) % _SHORTEST_PASSAGE < len(piece)
            or length >= _LONGEST_PASSAGE
        ):
            yield "".join(held)
            held, length = [], 0
    if held:
        yield "".join(held)


def whole_text(paragraphs: Iterable[str]) -> str:
    """All the `passages` end to end, without the work of cutting them."""
    return "\n".join([*filter(str.strip, paragraphs), ""])


def _pieces(paragraphs: Iterable[str]) -> Iterator[str]:
    for paragraph in filter(str.strip, paragraphs):
        if len(paragraph) < _LONGEST_PASSAGE:
            yield paragraph + "\n"
        else:
            for sentence in _SENTENCE_END.split(paragraph + "\n"):
                yield from re.findall(
                    rf"(?s).{{1,{_SHORTEST_PASSAGE}}}\S{{0,{_LONGEST_PASSAGE}}}\s?", sentence
                )


def excerpt(passage: str, terms: list[Term], last_is_prefix: bool) -> tuple[int, str, list[Span]]:
    """How many of the terms the best line holds, that line around them, and where they stand in it."""
    patterns = [_pattern(term, last_is_prefix and term is terms[-1]) for term in terms]

    def count(line: str) -> int:
        folded = fold(line)
        return sum(pattern.search(folded) is not None for pattern in patterns)

    line = " ".join(max(passage.split("\n"), key=count).split())
    folded, origins = _fold_with_origins(line)
    found = [
        [(origins[m.start()], origins[m.end()]) for m in pattern.finditer(folded)] for pattern in patterns
    ]
    rarest = min(filter(None, found), key=len, default=[(0, 0)])[0][0]
    start = (
        line.find(" ", rarest - _EXCERPT_LEAD, rarest) + 1 or rarest - _EXCERPT_LEAD
        if rarest > _EXCERPT_LEAD
        else 0
    )
    end = start + _EXCERPT_LENGTH
    lead = "…" if start else ""
    marks: list[Span] = []
    for first, last in sorted(span for spans in found for span in spans):
        shifted = (first - start + len(lead), last - start + len(lead))
        if start <= first and last <= end and (not marks or marks[-1][1] <= shifted[0]):
            marks.append(shifted)
    return count(line), lead + line[start:end] + ("…" if end < len(line) else ""), marks


def _pattern(term: Term, as_prefix: bool) -> re.Pattern[str]:
    def apart_from(character: str) -> str:
        """What must not stand beside it."""
        letter = f"[^\\W\\d_{_UNSPACED}]"
        return r"\d" if character.isdigit() else letter if re.match(letter, character) else "(?!)"

    words = [
        (r"[ ,.'’/-]?" if word.isdigit() else r"(?:[-‐] ?)?").join(map(re.escape, word))
        for word in term.tokens
    ]
    after = "" if as_prefix else f"(?!{apart_from(term.tokens[-1][-1])})"
    return re.compile(f"(?<!{apart_from(term.tokens[0][0])})" + r"[\W_]*".join(words) + after)


def _fold_with_origins(line: str) -> tuple[str, list[int]]:
    """The folded line, and for each position in it the position in the line."""
    line_folded = [fold(character) for character in line]
    origins = [position for position, piece in enumerate(line_folded) for _ in piece]
    return "".join(line_folded), [*origins, len(line)]
