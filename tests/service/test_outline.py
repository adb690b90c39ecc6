import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roclab_service.http.outline import BLOCK, CONTAINER_BYTES, VALUE_BYTES, outline

texts = st.text('[]{}",\\ aé', max_size=8)
values = st.recursive(
    st.none() | st.integers() | texts | st.just(list(range(300))) | st.just("," * 600),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
)


def measured(value):
    if not isinstance(value, list | dict):
        return 0, 0
    members = [measured(each) for each in (value.values() if isinstance(value, dict) else value)]
    own = CONTAINER_BYTES + max(len(members) - 1, 0) * VALUE_BYTES
    return 1 + max((depth for depth, _ in members), default=0), own + sum(n for _, n in members)


@pytest.mark.slow
@given(values)
@settings(derandomize=True, deadline=None, max_examples=300)
def test_the_outline_of_a_text_is_that_of_its_value(value):
    assert outline(json.dumps(value, ensure_ascii=False).encode())[:2] == measured(value)


@pytest.mark.parametrize("length", range(BLOCK - 6, BLOCK + 2))
def test_an_escape_at_the_edge_of_a_block_keeps_brackets_as_text(length):
    assert outline(json.dumps(["a" * length + '"[[[\\', []]).encode()).depth == 2


def test_every_comma_of_a_long_run_is_counted():
    assert outline(b"[" + b"," * 10 * BLOCK + b"]")[:2] == (
        1,
        CONTAINER_BYTES + 10 * BLOCK * VALUE_BYTES,
    )
