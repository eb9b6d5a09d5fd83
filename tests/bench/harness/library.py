"""The library against genai, a native one. Both run on one thread, with the system's allocator."""

from collections import defaultdict

from .calls import WORKLOADS
from .report import Table, median_cpu, ratio, verdict
from .rig import Rig, Run
from .servers import WIRES

# The most CPU for each call, as a multiple of genai's.
TARGETS = {"small": 2.0, "burst": 1.0, "paced": 1.0}
POOL = 1000


def run(rig: Rig) -> Table:
    config = rig.configure({wire: rig.provider(wire) for wire in WIRES})
    ours = rig.options.examples / "bench-library"
    clients = {
        "genai": (rig.options.out / "genai/release/examples/bench-genai", f"{rig.vendor_at['http']}/v1/", None),
        "tolmach": (ours, config, None),
        "tolmach with a pool": (ours, config, POOL),
    }
    runs: dict[str, dict[str, dict[str, list[Run]]]] = {wire: defaultdict(lambda: defaultdict(list)) for wire in WIRES}
    for _ in rig.rounds:
        for wire in WIRES:
            for workload in TARGETS:
                for name, (client, target, pool) in clients.items():
                    measured = rig.drive(client, target, wire, WORKLOADS[workload], rig.pace(workload), pool=pool)
                    runs[wire][name][workload].append(measured)

    def cell(wire: str, name: str, workload: str) -> str:
        costs = runs[wire][name][workload]
        times = ratio(costs, runs[wire]["genai"][workload])
        judged = "" if name == "genai" else f" ({times:.2f}×) {verdict(times <= TARGETS[workload])}"
        return f"{median_cpu(costs):,.0f}{judged}"

    rows = [["library, provider", *(f"{workload} (at most {most:.0f}×)" for workload, most in TARGETS.items())]]
    rows += [[f"{name}, {wire}", *(cell(wire, name, each) for each in TARGETS)] for wire in WIRES for name in clients]
    return Table("Microseconds of CPU for each call, and the multiple of genai's in the same round.", rows, runs)
