"""The ES module against the AI SDK, on workerd, Deno and Node, and against itself with no meter in its adapter."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .calls import WORKLOADS
from .packages import TIMED
from .report import Table, median_cpu, ratio, verdict
from .rig import FIRST, Command, Pace, Rig, Run, free_port
from .servers import Serving

SCRIPTS = Path(__file__).parents[1] / "edge"
CONFIGURE = Path(__file__).parents[3] / "edge/examples/worker/configure.mjs"
RUNTIMES = ["workerd", "Deno", "Node"]
# Their names in edge/worker.js.
CLIENTS = {
    "fetch alone": "bare",
    "AI SDK": "ai",
    "tolmach": "library",
    "tolmach, unmetered": "unmetered",
    "tolmach's handler": "handler",
}
MAX_METERING = 1.15
CORE_MODULE_SECTION = 1


def run(rig: Rig) -> Table:
    stage(rig)
    runtimes = [runtime for runtime in RUNTIMES if rig.options.match in runtime]
    runs: dict[str, dict[str, dict[str, list[Run]]]] = {
        runtime: {name: defaultdict(list) for name in CLIENTS} for runtime in runtimes
    }
    for _ in rig.rounds:
        for runtime in runtimes:
            for name, client in CLIENTS.items():
                with serve(rig, runtime) as server:
                    for workload in TIMED:
                        cost = rig.load(server, "m", WORKLOADS[workload], pace(rig, workload), f"/{client}")
                        runs[runtime][name][workload].append(cost)

    rows = [["runtime", "client", *TIMED, "peak MiB"]]
    for runtime, clients in runs.items():
        for name, costs in clients.items():
            peak = max(each.peak_mib for each in costs["paced"])
            rows.append([runtime, name, *(f"{median_cpu(costs[each]):,.0f}" for each in TIMED), f"{peak:.0f}"])
    rows += [[], ["runtime", *(f"{each}, against the AI SDK" for each in TIMED), f"metering (at most {MAX_METERING}×)"]]
    for runtime, clients in runs.items():
        ours = clients["tolmach"]
        against = (f"{ratio(ours[each], clients['AI SDK'][each]):.2f}×" for each in TIMED)
        metering = ratio(ours["burst"], clients["tolmach, unmetered"]["burst"])
        rows.append([runtime, *against, f"{metering:.2f}× {verdict(metering <= MAX_METERING)}"])
    caption = "Microseconds of CPU for each call, with the request that asks for it, and multiples within each round."
    return Table(caption, rows, runs)


def pace(rig: Rig, workload: str) -> Pace:
    """V8 takes hundreds of calls to optimise a program. With more streams the slowest client falls behind."""
    usual = rig.pace(workload)
    if workload == "paced":
        return replace(usual, clients=30)
    return replace(usual, clients=8, seconds=3 * usual.seconds, warm_up=100 if rig.options.quick else 500)


def stage(rig: Rig) -> None:
    tools = rig.options.out / "edge"
    shutil.copytree(SCRIPTS, rig.folder, dirs_exist_ok=True)
    shutil.copy(tools / "ai.js", rig.folder)
    rig.write("package.json", {"type": "module"})
    rig.execute([rig.options.tolmach, "edge", "build", "openai", "--js", "-o", "metered"])

    # No build leaves the meter out. But a module may be given more than it imports, so the adapter's own fits in.
    unmetered = shutil.copytree(rig.folder / "metered", rig.folder / "unmetered")
    rewritten = [path for path in unmetered.glob("generated/*.wasm") if b"tolmach:ledger" in path.read_bytes()]
    largest = max(rewritten, key=lambda path: path.stat().st_size)
    largest.write_bytes(max(core_modules((tools / "openai.wasm").read_bytes()), key=len))


def core_modules(component: bytes) -> Iterator[bytes]:
    at = 8
    while at < len(component):
        section = component[at]
        size, at = read_leb128(component, at + 1)
        if section == CORE_MODULE_SECTION:
            yield component[at : at + size]
        at += size


def read_leb128(data: bytes, start: int) -> tuple[int, int]:
    """Gives the number, and the place after it."""
    end = next(at for at in range(start, len(data)) if data[at] < 0x80) + 1
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data[start:end])), end


def serve(rig: Rig, runtime: str) -> Serving:
    tools = rig.options.out / "edge"
    port = free_port()
    settings = {"TOLMACH_BASE_URL": f"{rig.vendor_at['http']}/v1", "TOLMACH_API_KEY": rig.environment["VENDOR_KEY"]}
    command: Command = [tools / "node", "serve.js", port]
    if runtime == "Deno":
        rights = ["--allow-net=127.0.0.1", "--allow-read=.", "--allow-env"]
        command = [tools / "deno", "serve", "--host=127.0.0.1", f"--port={port}", *rights, "worker.js"]
    if runtime == "workerd":
        config, _, _ = rig.execute(["env", *(f"{name}=" for name in settings), tools / "node", CONFIGURE, "worker.js"])
        rig.write("workerd.capnp", config)
        command = [tools / "workerd", "serve", "workerd.capnp", f"--socket-addr=http=127.0.0.1:{port}"]
    return rig.serve(command, lambda: port, FIRST, DENO_NO_UPDATE_CHECK="1", **settings)
