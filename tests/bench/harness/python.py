"""The Python package against the `openai` package, LiteLLM and any-llm, each on one event loop."""

from dataclasses import replace
from pathlib import Path

from .packages import Client, compare
from .report import Table
from .rig import Pace, Rig

CLIENT = Path(__file__).parents[1] / "python_client.py"
TARGETS = [("tolmach", "LiteLLM", 0.1), ("tolmach", "openai", 0.5), ("openai through tolmach", "openai", 1.25)]
FIRST_CALL = """
import sys, tolmach
print(end=tolmach.Host(sys.argv[1]).generate(sys.argv[2], model="openai").answer()["text"])
"""


def run(rig: Rig) -> Table:
    python = rig.options.out / "python/bin/python"
    config = rig.configure({"openai": rig.provider("openai")})
    vendor = rig.vendor_at["http"]
    clients = {
        "openai": Client([python, CLIENT, "sdk"], vendor, "m"),
        "LiteLLM": Client([python, CLIENT, "litellm"], vendor, "m"),
        "any-llm": Client([python, CLIENT, "any_llm"], vendor, "m"),
        "tolmach": Client([python, CLIENT, "native"], config, "openai"),
        "openai through tolmach": Client([python, CLIENT, "transport"], config, "openai"),
    }
    return compare(rig, clients, TARGETS, pace, [python, "-c", FIRST_CALL, config])


def pace(rig: Rig, workload: str) -> Pace:
    """With more streams the slowest client falls behind, and its tokens then come in bursts."""
    usual = rig.pace(workload)
    return replace(usual, clients=30, warm_up=1) if workload == "paced" else replace(usual, seconds=2 * usual.seconds)
