"""The check itself must be able to fail."""

import pytest
from anthropic.types import MessageCreateParams
from strict import Mismatch, check

BODY = {"model": "m", "max_tokens": 1, "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]}


def test_a_right_body_passes():
    check(BODY, MessageCreateParams)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"max_tokens": "1"},
        {"max_tokens": True},
        {"stop_sequences": "end"},
        {"system": None},
        {"messages": [{"role": "tool", "content": "Hi"}]},
        {"messages": [{"role": "user", "content": [{"type": "text"}]}]},
        {"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi", "cache": True}]}]},
    ],
)
def test_a_wrong_body_fails(change):
    with pytest.raises(Mismatch):
        check(BODY | change, MessageCreateParams)
