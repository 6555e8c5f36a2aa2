import re

from hypothesis import example, given
from hypothesis import strategies as st

from timemachine.search import tokens


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("ab1 _-.\n’é東ि")))
@example("snake_case don’t\x1cstop\u00a0東京 a\udc80b")
def test_the_quick_way_to_split_words_finds_what_the_pattern_does(text):
    assert tokens.tokens(text) == re.findall(tokens._TOKEN, tokens.fold(text))


PIECES = [*"ab1 0,.-‐)(/'’_\né٣東", "123", "abc", "\u0301"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@given(TEXTS)
@example("a-b-c-d x1-y-z abc12.34.56 (020) 7946 ab1,200.50 inter-\nnational")
def test_skipping_ahead_misses_no_other_spelling(text):
    folded, words = tokens.fold(text), tokens.tokens(text)
    others = {form for each in tokens._GROUPED_NUMBER.findall(folded) for form in tokens._number_forms(each)}
    others |= {start + end for start, end in tokens._BROKEN_WORD.findall(folded)}
    glued = [word for word in words if not word.isalpha() and not word.isdigit()]
    others |= {part for word in glued for part in tokens._LETTERS_AND_DIGITS.findall(word)}
    assert tokens.indexed_words(text).split() == [*words, *sorted(others)]
    assert set(tokens.distinct_words(text).split()) >= {*words, *others}


@given(st.lists(st.text(max_size=40)), st.integers(1, 800))
def test_passages_end_to_end_are_the_whole_text(lines, repeat):
    paragraphs = [line * repeat for line in lines[:3]] + lines
    assert "".join(tokens.passages(paragraphs)) == tokens.whole_text(paragraphs)
