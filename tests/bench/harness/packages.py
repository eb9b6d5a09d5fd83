"""What the sections for the Python and Node packages share."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .calls import WORKLOADS, chat
from .report import Table, median_cpu, ratio, verdict
from .rig import Command, Pace, Rig, Run
from .ways import check

TIMED = ["small", "burst", "paced"]
MAX_START_MS = 150


@dataclass(frozen=True)
class Client:
    command: Command
    # A URL, or a configuration of tolmach.
    target: str | Path
    model: str


def compare(
    rig: Rig,
    clients: dict[str, Client],
    targets: list[tuple[str, str, float]],
    pace: Callable[[Rig, str], Pace],
    first_call: Command,
) -> Table:
    """A target is the most CPU of a client, as a multiple of a peer's. `first_call` is given a prompt to answer."""
    start_ms = time_start(rig, first_call)
    runs: dict[str, dict[str, list[Run]]] = {name: defaultdict(list) for name in clients}
    for _ in rig.rounds:
        for workload in TIMED:
            for name, client in clients.items():
                run = rig.drive(client.command, client.target, client.model, WORKLOADS[workload], pace(rig, workload))
                runs[name][workload].append(run)

    def judged(ours: str, peer: str, most: float, workload: str) -> str:
        times = ratio(runs[ours][workload], runs[peer][workload])
        return f"{times:.2f}× {verdict(times <= most)}"

    rows = [["client", *TIMED, "peak MiB"]]
    for name, costs in runs.items():
        peak = max(each.peak_mib for each in costs["paced"])
        rows.append([name, *(f"{median_cpu(costs[each]):,.0f}" for each in TIMED), f"{peak:.0f}"])
    rows += [[], ["client", "against", *TIMED]]
    for ours, peer, most in targets:
        rows.append([ours, f"{peer} (at most {most}×)", *(judged(ours, peer, most, each) for each in TIMED)])
    median_ms = statistics.median(start_ms)
    rows += [[], [f"ms to start, import, make a first call and exit (under {MAX_START_MS})"]]
    rows.append([f"{median_ms:.0f} {verdict(median_ms < MAX_START_MS)}"])
    caption = "Microseconds of CPU for each call, and the multiples within each round."
    return Table(caption, rows, {"runs": runs, "start_ms": start_ms})


def time_start(rig: Rig, command: Command) -> list[float]:
    call = chat(20)
    samples = []
    for _ in range(1 + 5 * len(rig.rounds)):
        output, ms, _ = rig.execute([*command, call.body["messages"][-1]["content"]])
        check(output, call)
        samples.append(ms)
    # The first warms the caches.
    return samples[1:]
