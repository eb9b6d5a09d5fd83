"""Each coding agent reads, edits and runs a file."""

from dataclasses import dataclass

import manual
import pytest
from gateway import worker
from vendor.scripts import Mending
from vendor.server import WIRES
from verdict import check_conversation, check_tools


@dataclass
class Agent:
    section: str
    wire: str
    # Those that the script calls, and some from each other place where the agent declares tools.
    tools: list[str]


AGENTS = {
    "claude_code": Agent("Claude Code", "messages", ["Read", "Edit", "Bash", "Agent", "Write"]),
    "codex": Agent("Codex", "responses", ["exec", "wait", "sleep", "spawn_agent"]),
    "opencode": Agent("opencode", "chat", ["read", "edit", "bash", "task", "webfetch"]),
    "gemini_cli": Agent("Gemini CLI", "gemini", ["read_file", "replace", "run_shell_command", "google_web_search"]),
}


@pytest.fixture
def mend(follow, client):
    def mend(agent, wires, turns, is_down=None):
        script = Mending(client.project)
        exchanges, output = follow(manual.recipe(agent.section), script, wires, is_down)
        check_tools(exchanges, agent.tools)
        assert "state=mended\n" in script.file.read_text()
        assert f"The word is {script.proof.read_text().strip()}." in output
        check_conversation(exchanges, turns)

    return mend


@pytest.mark.parametrize("name", AGENTS)
def test_direct(mend, name):
    """With no tolmach in between, so that a failure of the other tests is tolmach's."""
    agent = AGENTS[name]
    mend(agent, [], [agent.wire] * 4)


@pytest.mark.parametrize("wire", WIRES, ids="to_{}".format)
@pytest.mark.parametrize("name", AGENTS)
def test_through(mend, name, wire):
    mend(AGENTS[name], [wire], [wire] * 4)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        pytest.param(name, wire, id=f"{name}-to_{wire}")
        for name, agent in AGENTS.items()
        for wire in WIRES
        if wire != agent.wire
    ],
)
def test_fallback(mend, name, other):
    """The agent's own wire is down for the second turn. The other is up only then, or a session would stay there."""
    own = AGENTS[name].wire
    turns = [own, other, own, own]
    mend(AGENTS[name], [own, other], turns, is_down=lambda wire, step: wire != turns[step])


@pytest.mark.parametrize("serve", [worker])
@pytest.mark.parametrize(("name", "other"), [("claude_code", "responses"), ("codex", "messages")])
def test_worker(mend, name, other):
    """The same through `tolmach edge build`'s Worker, on workerd."""
    test_fallback(mend, name, other)
