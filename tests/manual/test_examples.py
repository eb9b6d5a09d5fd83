"""The Rust programs in examples/, on each of several wires."""

import json

import pytest


@pytest.fixture(params=["openai/gpt-5.5", "anthropic/claude-sonnet-5-6", "gemini/gemini-3.8-flash"])
def provider(request, reader):
    use(reader, request.param)


def use(reader, model):
    name, _, default_model = model.partition("/")
    reader.configure(reader.folder / "tolmach.yaml", f"providers: {{ {name}: {{ default_model: {default_model} }} }}")
    reader.environment["TOLMACH_CONFIG"] = "tolmach.yaml"


@pytest.mark.usefixtures("provider")
def test_tools(reader):
    assert reader.run("tools") == "It is 12 degrees in Oslo, 12 degrees in Lima, 12 degrees in Cairo.\n"


@pytest.mark.usefixtures("provider")
def test_structured(reader):
    assert reader.run("structured") == "The capital of Iceland is Reykjavík.\n"


def test_route(reader):
    assert reader.run("route") == "first failed: unavailable\nsecond answered: Is anyone there?\n"


def test_history_goes_on_at_another_vendor(reader, vendor):
    use(reader, "anthropic/claude-sonnet-5-6")
    # Without `env`, this would be the shell's own `history`.
    reader.run("env history 'Name a river.'")
    use(reader, "openai/gpt-5.5")
    reader.run("env history 'Where is it?'")
    sent = [message["content"] for message in vendor.exchanges[1].body["messages"]]
    assert sent == ["Name a river.", "A small task", "Where is it?"]
    assert len(json.loads((reader.folder / "history.json").read_text())["messages"]) == 4
