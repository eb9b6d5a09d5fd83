"""Each framework runs a tool loop, and gets structured output."""

import json

import manual
import pytest
from vendor.embeddings import vector
from vendor.scripts import Forecast
from vendor.server import WIRES
from verdict import check_conversation, check_tools

# Each one's recipe, and the wire that it speaks.
FRAMEWORKS = {
    "ai_sdk_whole": (manual.recipe("AI SDK"), "responses"),
    "ai_sdk_streamed": (manual.recipe("AI SDK", 1), "responses"),
    "langchain": (manual.recipe("LangChain"), "chat"),
    "pydantic_ai": (manual.recipe("pydantic-ai"), "responses"),
    "agents_sdk": (manual.recipe("Agents SDK"), "responses"),
}


def forecast(follow, recipe, wires, wire):
    exchanges, output = follow(recipe, Forecast(), wires)
    check_tools(exchanges, ["weather"])
    assert output.endswith("It is 12 degrees in Oslo, 12 degrees in Lima, 12 degrees in Cairo.\nReykjavík\n")
    check_conversation(exchanges, [wire] * 3)


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_direct(follow, name):
    """With no tolmach in between, so that a failure of the other tests is tolmach's."""
    recipe, wire = FRAMEWORKS[name]
    forecast(follow, recipe, [], wire)


@pytest.mark.parametrize("wire", WIRES, ids="to_{}".format)
@pytest.mark.parametrize("name", FRAMEWORKS)
def test_through(follow, name, wire):
    recipe, _ = FRAMEWORKS[name]
    forecast(follow, recipe, [wire], wire)


# The providers of the other wires have no embeddings.
@pytest.mark.parametrize("wires", [[], ["chat"], ["gemini"]], ids=["direct", "through-to_chat", "through-to_gemini"])
def test_langchain_embeddings(follow, wires):
    exchanges, output = follow(manual.recipe("LangChain", 1), Forecast(), wires)
    assert json.loads(output) == [vector("Oslo is cold."), vector("Grüß Gott, 東京!")]
    if not wires:
        assert isinstance(exchanges[0].body["input"][0][0], int), "LangChain sends no token ids"
