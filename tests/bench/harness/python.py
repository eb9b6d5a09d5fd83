"""The Python package against the `openai` package, LiteLLM and any-llm, each on one event loop."""

import statistics
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from .calls import WORKLOADS, chat
from .report import Table, median_cpu, ratio, verdict
from .rig import Pace, Rig, Run
from .ways import check

CLIENT = Path(__file__).parents[1] / "python_client.py"
TIMED = ["small", "burst", "paced"]
NATIVE = "tolmach"
TRANSPORT = "openai through tolmach"
# The most CPU for each call, as a multiple of a peer's.
TARGETS = [(NATIVE, "LiteLLM", 0.1), (NATIVE, "openai", 0.5), (TRANSPORT, "openai", 1.25)]
MAX_START_MS = 150
FIRST_CALL = """
import sys, tolmach
print(end=tolmach.Host(sys.argv[1]).generate(sys.argv[2], model="openai").answer()["text"])
"""


def run(rig: Rig) -> Table:
    python = rig.options.out / "python/bin/python"
    config = rig.configure({"openai": rig.provider("openai")})
    vendor = rig.vendor_at["http"]
    start_ms = time_start(rig, python, config)
    clients = {
        "openai": ("sdk", vendor, "m"),
        "LiteLLM": ("litellm", vendor, "m"),
        "any-llm": ("any_llm", vendor, "m"),
        NATIVE: ("native", config, "openai"),
        TRANSPORT: ("transport", config, "openai"),
    }
    runs: dict[str, dict[str, list[Run]]] = {name: defaultdict(list) for name in clients}
    for _ in rig.rounds:
        for workload in TIMED:
            for name, (client, target, model) in clients.items():
                command = [python, CLIENT, client]
                runs[name][workload].append(rig.drive(command, target, model, WORKLOADS[workload], pace(rig, workload)))

    def judged(ours: str, peer: str, most: float, workload: str) -> str:
        times = ratio(runs[ours][workload], runs[peer][workload])
        return f"{times:.2f}× {verdict(times <= most)}"

    rows = [["client", *TIMED, "peak MiB"]]
    for name, costs in runs.items():
        peak = max(each.peak_mib for each in costs["paced"])
        rows.append([name, *(f"{median_cpu(costs[each]):,.0f}" for each in TIMED), f"{peak:.0f}"])
    rows += [[], ["client", "against", *TIMED]]
    for ours, peer, most in TARGETS:
        rows.append([ours, f"{peer} (at most {most}×)", *(judged(ours, peer, most, each) for each in TIMED)])
    median_ms = statistics.median(start_ms)
    rows += [[], [f"ms to start Python, import, make a first call and exit (under {MAX_START_MS})"]]
    rows.append([f"{median_ms:.0f} {verdict(median_ms < MAX_START_MS)}"])
    caption = "Microseconds of CPU for each call, and the multiples within each round."
    return Table(caption, rows, {"runs": runs, "start_ms": start_ms})


def pace(rig: Rig, workload: str) -> Pace:
    """With more streams the slowest client falls behind, and its tokens then come in bursts."""
    usual = rig.pace(workload)
    return replace(usual, clients=30, warm_up=1) if workload == "paced" else replace(usual, seconds=2 * usual.seconds)


def time_start(rig: Rig, python: Path, config: Path) -> list[float]:
    call = chat(20)
    samples = []
    for _ in range(1 + 5 * len(rig.rounds)):
        output, ms, _ = rig.execute([python, "-c", FIRST_CALL, config, call.body["messages"][-1]["content"]])
        check(output, call)
        samples.append(ms)
    # The first warms the caches.
    return samples[1:]
