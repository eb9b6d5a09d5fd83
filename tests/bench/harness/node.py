"""The Node package against the AI SDK and the `openai` package, each on one event loop."""

import shutil
from dataclasses import replace
from pathlib import Path

from .packages import Client, compare
from .report import Table
from .rig import Pace, Rig

CLIENT = Path(__file__).parents[1] / "node_client.mjs"
TARGETS = [("tolmach", "AI SDK", 0.5), ("AI SDK through tolmach", "AI SDK", 1.25), ("openai through tolmach", "openai", 1.25)]
FIRST_CALL = """
import { Host } from "tolmach";
const [config, content] = process.argv.slice(2);
const host = await Host.load(config);
process.stdout.write((await host.generate({ model: "openai", messages: [{ role: "user", content }] }).answer()).text);
"""


def run(rig: Rig) -> Table:
    installed = rig.options.out / "node"
    node = installed / "node"
    # A module looks for packages beside its own file.
    (rig.folder / "node_modules").symlink_to(installed / "node_modules")
    client = shutil.copy(CLIENT, rig.folder)
    config = rig.configure({"openai": rig.provider("openai")})
    vendor = rig.vendor_at["http"]
    clients = {
        "AI SDK": Client([node, client, "ai"], vendor, "m"),
        "openai": Client([node, client, "openai"], vendor, "m"),
        "tolmach": Client([node, client, "native"], config, "openai"),
        "AI SDK through tolmach": Client([node, client, "ai-fetch"], config, "openai"),
        "openai through tolmach": Client([node, client, "openai-fetch"], config, "openai"),
    }
    return compare(rig, clients, TARGETS, pace, [node, rig.write("first_call.mjs", FIRST_CALL), config])


def pace(rig: Rig, workload: str) -> Pace:
    """With more streams the slowest client falls behind, and its tokens then come in bursts."""
    usual = rig.pace(workload)
    if workload == "paced":
        return replace(usual, clients=30, warm_up=1)
    return replace(usual, seconds=2 * usual.seconds)
