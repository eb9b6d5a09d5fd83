"""A small call beside a thousand spinning calls of another adapter."""

import hashlib
import json
import socket
from contextlib import ExitStack
from pathlib import Path

from . import servers
from .calls import WORKLOADS
from .processes import Failure
from .report import Table, verdict
from .rig import CORES, Pace, Rig, Run

SPINNING = 1000
MAX_MS = 100
# Long enough for each spinning call to have had its first slice, and for some time after that.
PACE = Pace(seconds=8)
SPIN = json.dumps({"model": "rogue", "messages": [{"role": "user", "content": '"spin"'}]})
REQUEST = f"POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(SPIN)}\r\n\r\n{SPIN}".encode()


def in_server(rig: Rig, config: Path, threads: int) -> Run:
    """The spinning calls arrive in one burst, while the small ones are being timed."""
    with servers.tolmach(rig, config, CORES[:threads], threads) as server, ExitStack() as stack:
        sockets: list[socket.socket] = []

        def flood() -> None:
            while len(sockets) < SPINNING:
                sockets.append(stack.enter_context(socket.create_connection(("127.0.0.1", server.port))))
                sockets[-1].sendall(REQUEST)

        measured = rig.load(server, "openai", WORKLOADS["small"], PACE, meanwhile=flood)
        for each in sockets:
            each.setblocking(False)
            try:
                raise Failure(f"a spinning call ended: {each.recv(1000)!r}")
            except BlockingIOError:
                continue
        return measured


def in_library(rig: Rig, config: Path) -> Run:
    """The spinning calls are all started just before the first small one."""
    client = rig.options.examples / "bench-library"
    pace = Pace(seconds=PACE.seconds, warm_up=0)
    return rig.drive(client, config, "openai", WORKLOADS["small"], pace, spinning=SPINNING)


def run(rig: Rig) -> Table:
    rogue = rig.options.rogue
    assert rogue
    adapter = {"path": str(rogue), "sha256": hashlib.sha256(rogue.read_bytes()).hexdigest()}
    config = rig.configure({kind: rig.provider(kind) for kind in ["openai", "rogue"]}, adapters={"rogue": adapter})
    runs = {
        "server, 1 thread": [in_server(rig, config, 1) for _ in rig.rounds],
        "server, 2 threads": [in_server(rig, config, 2) for _ in rig.rounds],
        "library, 1 thread": [in_library(rig, config) for _ in rig.rounds],
    }
    rows = [["where", "calls", "median ms", "99th percentile", f"slowest (under {MAX_MS})"]]
    for name, rounds in runs.items():
        worst = max(rounds, key=lambda each: each.max_ms)
        judged = f"{worst.max_ms:.1f} {verdict(worst.max_ms < MAX_MS)}"
        rows.append([name, f"{worst.calls:,}", f"{worst.p50_ms:.1f}", f"{worst.p99_ms:.1f}", judged])
    return Table(f"One small call at a time beside {SPINNING:,} that spin, in the round with the slowest.", rows, runs)
