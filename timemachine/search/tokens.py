"""Text as the search sees it: words without case or accents, in passages that versions can share."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Scripts written without spaces are indexed by character, and searched as phrases.
_UNSPACED = (
    "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_TOKEN = f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+"  # slow to compile, so not here
_ASCII_SIGNS_TO_SPACES = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
_STRUCK_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_GROUPED_NUMBER = re.compile(r"(?<![^\W_])[a-z]{0,2}\d+(?:(?:[ ,.'’/-]|\) ?)\d+)+")
_AMOUNT = re.compile(r"(\d{1,3}(?:[ ,.'’]\d{3})+|\d+)(?:[.,](\d{1,2}))?")
_SPACED_NUMBER = re.compile(
    r"(?<!\S)(?:\d{1,3}(?: \d{3})+(?:[.,]\d+)?|[+(]?[a-z]{0,2}\d+\)?(?: \d+){2,}|0\d+ \d+)(?!\S)"
)
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)[-‐]\s?([^\W\d_]+)")
_LETTERS_AND_DIGITS = re.compile(r"[^\W\d_]+|\d+")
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
    """The words of a text, as `_TOKEN` finds them. Plain words skip the pattern, which is slow."""
    folded = fold(text)
    words = folded.encode(errors="replace").translate(_ASCII_SIGNS_TO_SPACES).decode().split()
    if folded.isascii():
        return words
    return [token for word in words for token in ((word,) if word.isascii() else re.findall(_TOKEN, word))]


def indexed_words(text: str) -> str:
    """The words of a passage, followed by the other spellings by which people would look for them."""
    folded, words = fold(text), tokens(text)
    others = [form for number in _GROUPED_NUMBER.findall(folded) for form in _number_forms(number)]
    others += (
        [start + end for start, end in _BROKEN_WORD.findall(folded)] if "-" in folded or "‐" in folded else []
    )
    # A footnote's mark is often glued to its word.
    glued = (word for word in set(words) if not word.isalpha() and not word.isdigit())
    others += [part for word in glued for part in _LETTERS_AND_DIGITS.findall(word)]
    return " ".join((*words, *sorted(set(others))))


def indexed_name(path: str) -> str:
    """The same for a path, whose words are often run together, as in “TaxReturn2024”."""
    return f"{indexed_words(path)} {indexed_words(_HUMP.sub(' ', path))}"


def _number_forms(number: str) -> list[str]:
    """A number without its separators, and then each amount in it, with and without its cents."""
    amounts = [(re.sub(r"\D", "", whole), cents) for whole, cents in _AMOUNT.findall(number)]
    forms = [form for whole, cents in amounts for form in (f"{whole}p{cents}" if cents else whole, whole)]
    if not _AMOUNT.fullmatch(number):
        forms.insert(0, re.sub(r"[\W_]", "", number))
    return [form for form in forms if len(form) >= _SHORTEST_JOINED]


def terms_of(query: str) -> list[Term]:
    terms = []
    for word in _SPACED_NUMBER.sub(lambda number: number[0].replace(" ", "\0"), fold(query)).split():
        word = word.replace("\0", " ")
        if found := tuple(tokens(word)):
            number = _GROUPED_NUMBER.search(word)
            joined = _number_forms(number[0]) if number and len(tokens(number[0])) == len(found) else []
            is_broken = len(found) == 2 and _BROKEN_WORD.search(word)
            terms.append(Term(found, joined[0] if joined else "".join(found) if is_broken else ""))
    return list(dict.fromkeys(terms))


def as_query(term: Term, as_prefix: bool) -> str:
    """A full-text query. Tokens hold no quotes, so nothing that is typed can become query syntax."""
    return " OR ".join(f'"{each}"' + "*" * as_prefix for each in (" ".join(term.tokens), term.joined) if each)


def passages(paragraphs: Iterable[str]) -> Iterator[str]:
    """Group lines into passages. Their ends are chosen by content, so an edit alters only the one that it is in."""
    held, length = list[str](), 0
    for piece in _pieces(paragraphs):
        held.append(piece)
        length += len(piece)
        chosen = zlib.crc32(piece.encode(errors="replace")) % _SHORTEST_PASSAGE < len(piece)
        if (chosen and length >= _SHORTEST_PASSAGE) or length >= _LONGEST_PASSAGE:
            yield "".join(held)
            held, length = [], 0
    if held:
        yield "".join(held)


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
