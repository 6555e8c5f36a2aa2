"""Text as the search sees it: words without case or accents, in passages that versions can share."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator

# Scripts written without spaces are indexed by character, and searched as phrases.
_UNSPACED = (
    "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_SPELLING_MARKS = "\u0900-\u0963\u0966-\u0dff"  # Indic vowel signs are letters, not accents
_TOKEN = f"[{_UNSPACED}]|(?:[^\\W_{_UNSPACED}]|[{_SPELLING_MARKS}])+"  # slow to compile, so not here
_ASCII_SIGNS_TO_SPACES = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
_ACCENTS = re.compile(
    "[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u1ab0-\u1aff\u1dc0-\u1dff\u200b-\u200d]"
)
_STRUCK_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})

_SHORTEST_PASSAGE = 600
_LONGEST_PASSAGE = 6000
_SENTENCE_END = re.compile(r"(?<=[.!?。！？] )|(?<=。)")
_EXCERPT_LEAD = 40
_EXCERPT_LENGTH = 200

Term = tuple[str, ...]  # tokens that must stand together, such as “e-mail” or “東京”
Span = tuple[int, int]


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()))
    return unicodedata.normalize("NFC", bare.translate(_STRUCK_LETTERS))


def tokens(text: str) -> list[str]:
    """The words of a text, as `_TOKEN` finds them. Plain words skip the pattern, which is slow."""
    folded = fold(text)
    words = folded.encode(errors="replace").translate(_ASCII_SIGNS_TO_SPACES).decode().split()
    if folded.isascii():
        return words
    return [token for word in words for token in ((word,) if word.isascii() else re.findall(_TOKEN, word))]


def terms_of(query: str) -> list[Term]:
    return list(dict.fromkeys(filter(None, (tuple(tokens(word)) for word in query.split()))))


def as_query(term: Term, as_prefix: bool) -> str:
    """A full-text query for these tokens. They hold no quotes, so nothing that is typed can become query syntax."""
    return f'"{" ".join(term)}"' + ("*" if as_prefix else "")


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
    letter = f"[^\\W_{_UNSPACED}]"
    before = f"(?<!{letter})" if re.match(letter, term[0]) else ""
    after = f"(?!{letter})" if re.match(letter, term[-1]) and not as_prefix else ""
    return re.compile(before + r"[\W_]*".join(map(re.escape, term)) + after)


def _fold_with_origins(line: str) -> tuple[str, list[int]]:
    """The folded line, and for each position in it the position in the line."""
    line_folded = [fold(character) for character in line]
    origins = [position for position, piece in enumerate(line_folded) for _ in piece]
    return "".join(line_folded), [*origins, len(line)]
