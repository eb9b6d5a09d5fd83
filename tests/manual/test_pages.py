"""The commands of the README, the tutorial and the guides, as they stand.

Other suites follow the recipes of clients.md, writing-adapters.md, and the pages for Python, Node and the edge.
Rust code in the guides is in `tolmach`'s doctests.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from pages import ROOT, blocks, first

# What the mock vendor says to any question.
ANSWER = "A small task"


def wires(vendor):
    return [(exchange.wire, exchange.status) for exchange in vendor.exchanges]


def curl(port, key, model):
    body = json.dumps({"model": model, "messages": [{"role": "user", "content": "Hi"}]})
    return f"curl 127.0.0.1:{port}/v1/chat/completions -H x-api-key:{key} -d '{body}'"


def test_readme_program(reader, build):
    reader.replacements |= {"make build": "", "target/release": str(build)}
    [output] = reader.follow(blocks("README.md"))
    assert ANSWER in output


def test_readme_python(reader):
    (reader.folder / "first.py").write_text(first("README.md", "python"))
    reader.run(f"python3 -m venv .venv && .venv/bin/pip install --no-index {os.environ['WHEEL']}")
    assert reader.run(".venv/bin/python first.py") == f"{ANSWER}\n"


def test_readme_node(reader):
    (reader.folder / "first.mjs").write_text(first("README.md", "js"))
    reader.run(f"npm init --yes && npm install --offline --no-audit --no-update-notifier {os.environ['TARBALL']}")
    assert reader.run("node first.mjs") == f"{ANSWER}\n"


def test_readme_rust(reader):
    assert (ROOT / "examples/answer.rs").read_text().endswith(first("README.md", "rust"))
    assert reader.run("answer") == f"{ANSWER}\n"


@pytest.mark.usefixtures("local_model", "rust")
def test_tutorial(reader, vendor):
    outputs = reader.follow(blocks("docs/tutorial.md"))
    assert "Paris" in outputs[0]
    assert sum(ANSWER in output for output in outputs) == 4
    # The first answer, the fallback, the server and the stranger's adapter. The denied request never arrives.
    assert wires(vendor) == [("chat", 200), ("chat", 401), ("messages", 200), ("chat", 200), ("chat", 200)]


def test_installing(reader, tmp_path):
    reader.follow(blocks("docs/guides/installing.md"))
    assert "chat" in (tmp_path / ".local/share/bash-completion/completions/tolmach").read_text()


@pytest.mark.usefixtures("keys")
def test_routing(reader):
    [output] = reader.follow(blocks("docs/guides/routing.md"))
    assert ANSWER in output


@pytest.mark.usefixtures("keys")
@pytest.mark.parametrize(("page", "port"), [("litellm", 4000), ("clients", 8080)])
def test_a_guides_server_answers(reader, page, port):
    steps = blocks(f"docs/guides/{page}.md")
    reader.follow(steps[: 1 + [block.language for block in steps].index("sh")])
    assert ANSWER in reader.run(curl(port, "$TOLMACH_KEY", "chat"))


@pytest.mark.usefixtures("keys")
def test_teams(reader):
    new_key, entry, _, usage = blocks("docs/guides/teams.md")
    [shown] = reader.follow([new_key])
    key = re.search(r"sk-tolmach-\S+", shown)[0]
    digest = re.search(r"sha256: (\S+)", shown)[1]
    # The page's key must not expire while it is tested.
    server = re.sub(r"\d{4}-06-30", "2999-06-30", entry.text).replace("5d1e…", digest)
    reader.configure(
        reader.folder / "tolmach.yaml", first("docs/guides/routing.md", "yaml").split("routes:")[0] + server
    )
    reader.run("export TOLMACH_CONFIG=tolmach.yaml OPS_KEY=$TOLMACH_KEY")
    reader.serve("tolmach serve")
    assert ANSWER in reader.run(curl(8080, key, "gpt/gpt-5.5"))
    assert "model_not_allowed" in reader.run(curl(8080, key, "claude"))
    reader.close()
    [table] = reader.follow([usage])
    assert re.search(r"search-team +gpt/gpt-5.5 +1 ", table)


def test_agent(reader, build):
    example = Path("host/agent/examples/weekly-report")
    config = shutil.copytree(ROOT / example, reader.folder / example) / "tolmach.yaml"
    reader.configure(config, config.read_text() + "providers: { openai: {} }")
    (reader.folder / "target").symlink_to(build.parent)
    reader.replacements["cargo build -p tolmach-agent --example notes_server"] = ""
    [output] = reader.follow(blocks("docs/guides/agent.md"))
    assert ANSWER in output


@pytest.mark.usefixtures("keys", "registry", "rust")
def test_sharing_adapters(reader):
    reader.run(f"""
        tolmach adapter new acme
        sed -i 's|https://api.acme.example|{reader.vendor_url}|' acme/src/lib.rs
        cargo build --manifest-path acme/Cargo.toml --release --target wasm32-wasip2
        cp acme/target/wasm32-wasip2/release/acme.wasm .
        export COSIGN_PASSWORD=open-sesame
    """)
    _, added, verified, removed = reader.follow(blocks("docs/guides/sharing-adapters.md"))
    assert ANSWER in added
    assert "verified against the specified public key" in verified
    assert "acme" in removed
    assert "acme" not in reader.run("tolmach adapter list")


def test_the_programs_reference(reader):
    (reader.folder / "echo.yaml").write_text("providers: { echo: {} }")
    (reader.folder / "meeting.m4a").write_bytes(b"sound")
    reader.run("git init --quiet && export TOLMACH_CONFIG=echo.yaml")
    chat, jobs, _ = reader.follow(blocks("docs/reference/cli.md"))
    assert "Review this change" in chat
    assert "Oslo has snow." in jobs
    assert (reader.folder / "lighthouse-2.png").exists()
