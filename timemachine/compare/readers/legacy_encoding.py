"""Guessing which old, regional encoding some bytes are in."""

import codecs
import re

import chardet

# chardet treats every encoding as equally likely, so on a short text a rare one often wins by chance.
_COMMON = re.compile(r"cp125\d|cp874|cp932|cp949|cp950|gb18030|gbk|big5\w*|euc_\w+|shift_jis\w*")
_RARE_WEIGHT = 0.4
_SURE = 0.3
_WESTERN_LETTER = "àáâãäåæçèéêëìíîïñòóôõöøùúûüßœÀÁÂÃÄÅÆÇÈÉÊËÍÎÑÓÔÕÖØÚÜŒ"
# What Western text does not have: other letters, a symbol inside a word, a capital after a small letter,
# or many accented letters in a row.
_NOT_WESTERN = re.compile(
    rf"[^\x00-\x7f{_WESTERN_LETTER}\xa0‘’“”„‚«»–—…•·€£¥¢°±×÷§©®™²³¼½¾ºªµ¡¿´]"
    rf"|[a-z{_WESTERN_LETTER}][£¥¢±÷§³¼½¾¡¿‚„•][a-z]|[£¥¢³¼¾][a-z]"
    rf"|[a-zà-ÿ][À-ÖØ-ÞŒ]|[{_WESTERN_LETTER}]{{3}}|[a-z]™[a-z]"
)
_FEW = 12  # with fewer bytes outside ASCII than this, statistics say little


def likely_codecs(sample: bytes) -> list[str]:
    """Those that can decode the sample, best first. Never empty."""
    scores = {"cp1252": 0.0}
    for guess in chardet.detect_all(sample, ignore_threshold=True):
        if guess["encoding"] and _fits(sample, codec := codecs.lookup(guess["encoding"]).name):
            weight = 1 if _COMMON.fullmatch(codec) or guess["confidence"] > _SURE else _RARE_WEIGHT
            scores[codec] = max(scores.get(codec, 0), guess["confidence"] * weight)
    western = sample.decode("cp1252", "replace")
    best = max(scores.values())
    unsure = sum(byte > 127 for byte in sample) < _FEW or best < 2 * scores["cp1252"]
    if unsure and best < _SURE and not _NOT_WESTERN.search(western):
        scores["cp1252"] = 1
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _fits(sample: bytes, codec: str) -> bool:
    if "\n a".encode(codec) != b"\n a":  # UTF-16 and mainframe encodings
        return False
    return sample.decode(codec, "replace").count("\ufffd") <= len(sample) // 1000
