"""Idle memory, thousands of open streams, and one thread against two."""

import statistics

from . import servers
from .calls import WORKLOADS, chat
from .processes import Failure, memory_mib, private_mib
from .report import Table, median_cpu, verdict
from .rig import CORES, Pace, Rig, Run

STREAMS = 5000
MAX_IDLE_MIB = 30
MAX_STREAM_KIB = 128
MIN_SPEEDUP = 1.7
# Two for the gateway, one for the vendor and one for the load.
CORES_FOR_SPEEDUP = 4


def open_streams(rig: Rig, serving: servers.Serving, model: str) -> dict[str, float]:
    """Each stream gets a token a second, and the first outlasts the start of the last."""
    with serving as server:
        idle = memory_mib(server.pid), private_mib(server.pid)
        while_all_open: list[tuple[float, float]] = []

        def sample() -> None:
            if rig.vendor_count("connections") >= STREAMS:
                while_all_open.append((memory_mib(server.pid), private_mib(server.pid)))

        pace = Pace(clients=STREAMS, calls=1, spread=3, warm_up=0)
        rig.load(server, model, chat(8, gap_ms=1000), pace, meanwhile=sample)
    if not while_all_open:
        raise Failure(f"{STREAMS} streams were never open at once")
    resident, private = ((peak - before) * 1024 / STREAMS for peak, before in zip(max(while_all_open), idle, strict=True))
    return {"idle_mib": idle[0], "stream_kib": resident, "private_kib": private}


def on_threads(rig: Rig, threads: int, workload: str) -> Run:
    with servers.tolmach(rig, cores=CORES[:2], threads=threads) as server:
        return rig.load(server, "openai", WORKLOADS[workload], rig.pace(workload), cores=CORES[2:] or CORES)


def run(rig: Rig) -> Table:
    wires = servers.WIRES[:1] if rig.options.quick else servers.WIRES
    memory = {f"tolmach, {wire}": open_streams(rig, servers.tolmach(rig), wire) for wire in wires}
    limits = {"idle_mib": MAX_IDLE_MIB, "stream_kib": MAX_STREAM_KIB, "private_kib": MAX_STREAM_KIB}
    heads = ["MiB when idle", "KiB a stream", "of which private"]
    rows = [["gateway, provider", *(f"{head} (at most {most})" for head, most in zip(heads, limits.values(), strict=True))]]
    for name, used in memory.items():
        rows.append([name, *(f"{used[kind]:.1f} {verdict(used[kind] <= most)}" for kind, most in limits.items())])

    rows += [
        [],
        [
            "workload",
            "requests a second, 1 thread",
            "2 threads",
            "µs of CPU, 1 thread",
            "2 threads",
            f"gain (at least {MIN_SPEEDUP}×)",
        ],
    ]
    threads = {}
    for workload in ["small", "agent"]:
        rounds = [(on_threads(rig, 1, workload), on_threads(rig, 2, workload)) for _ in rig.rounds]
        one, two = threads[workload] = tuple(zip(*rounds, strict=True))
        rates = [statistics.median(each.calls / each.seconds for each in runs) for runs in (one, two)]
        gain = rates[1] / rates[0]
        visible = gain >= MIN_SPEEDUP or len(CORES) >= CORES_FOR_SPEEDUP
        judged = verdict(gain >= MIN_SPEEDUP) if visible else f"(the load shares the {len(CORES)} processors)"
        rows.append(
            [
                workload,
                *(f"{figure:,.0f}" for figure in [*rates, median_cpu(one), median_cpu(two)]),
                f"{gain:.2f}× {judged}",
            ]
        )
    caption = f"Resident memory and page tables, idle and with {STREAMS:,} open streams, none of which failed."
    return Table(caption, rows, {"memory": memory, "threads": threads})
