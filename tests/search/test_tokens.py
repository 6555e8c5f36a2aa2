import re

from hypothesis import example, given
from hypothesis import strategies as st

from timemachine.search import tokens


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("ab1 _-.\n’é東ि")))
@example("snake_case don’t\x1cstop\u00a0東京 a\udc80b")
def test_the_quick_way_to_split_words_finds_what_the_pattern_does(text):
    assert tokens.tokens(text) == re.findall(tokens._TOKEN, tokens.fold(text))
