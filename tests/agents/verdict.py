"""What must hold of a conversation, as its vendors saw it."""

import json
import os
from itertools import pairwise

import pytest
from vendor.claude import BILLING_LINE
from vendor.server import Exchange

NEED_CACHE_MARKS = {"messages", "converse"}


def answered(exchanges: list[Exchange]) -> list[Exchange]:
    """The turns of the script, without side requests and outages."""
    return [exchange for exchange in exchanges if exchange.turn and exchange.turn.step is not None]


def check_tools(exchanges: list[Exchange], names: list[str]) -> None:
    """A tool of a namespace may have that in front of its name."""
    turns = answered(exchanges)
    require(bool(turns), "No request had the tools that the script needs.")
    for exchange in turns:
        arrived = [tool.name for tool in exchange.prompt.tools]
        missing = [name for name in names if not any(it.endswith(name) for it in arrived)]
        require(not missing, f"{exchange} lacks the tools {missing}. It has {arrived}.")


def check_conversation(exchanges: list[Exchange], wires: list[str]) -> None:
    """`wires` names who was to answer each turn."""
    turns = answered(exchanges)
    found = [(exchange.turn.step, exchange.wire) for exchange in turns]
    require(found == list(enumerate(wires)), f"The turns were {found}, and not one each from {wires}.")
    for position, later in enumerate(turns):
        for earlier in turns[:position]:
            check_history(earlier, later)
    for wire in dict.fromkeys(wires):
        for earlier, later in pairwise(exchange for exchange in turns if exchange.wire == wire):
            check_prefix(earlier, later)
    for exchange in turns:
        is_cached = exchange.wire not in NEED_CACHE_MARKS or exchange.prompt.cache_marks > 0
        require(is_cached, f"{exchange} has no cache mark.")
    for exchange in exchanges:
        sent = json.dumps(exchange.body)
        require("tolmach1_" not in sent, f"{exchange} holds one of tolmach's seals.")
        require(exchange.wire == "messages" or BILLING_LINE not in sent, f"{exchange} holds Anthropic's billing line.")


def check_history(earlier: Exchange, later: Exchange) -> None:
    said = earlier.turn.text
    times = json.dumps(later.prompt.parts, ensure_ascii=False).count(said)
    require(not said or times == 1, f"{later} has the earlier answer {said!r} {times} times.")
    if earlier.turn.signature and earlier.wire == later.wire:
        require(earlier.turn.signature in later.prompt.signatures, f"{later} lacks the signature of {earlier}.")


def check_prefix(earlier: Exchange, later: Exchange) -> None:
    before = "\n".join(json.dumps(part, sort_keys=True) for part in earlier.prompt.parts)
    after = "\n".join(json.dumps(part, sort_keys=True) for part in later.prompt.parts)
    same = len(os.path.commonprefix([before, after]))
    around = slice(max(same - 150, 0), same + 150)
    require(same == len(before), f"{later} doesn't begin with {earlier}:\nwas {before[around]}\nis  {after[around]}")


def require(condition: bool, problem: str) -> None:
    if not condition:
        pytest.fail(problem, pytrace=False)
