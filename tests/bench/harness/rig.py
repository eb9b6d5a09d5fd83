"""The vendor, and the means to start and measure whatever calls it.

What is measured gets the first processor, and the vendor and the load share the others.
"""

import json
import os
import resource
import signal
import socket
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from select import select
from typing import Any

from .calls import Call, Json
from .processes import Failure, cpu_seconds, peak_mib

CORES = sorted(os.sched_getaffinity(0))
FIRST = CORES[:1]
OTHERS = CORES[1:] or CORES
PATIENCE_SECONDS = 180

Command = Sequence[str | Path | int]
Process = subprocess.Popen[str]


@dataclass(frozen=True)
class Options:
    tolmach: Path
    examples: Path
    out: Path
    rogue: Path | None
    quick: bool
    rounds: int
    match: str
    peers: list[tuple[str, str]]


@dataclass(frozen=True)
class Pace:
    """See `Pace` in src/lib.rs."""

    clients: int = 1
    calls: int = 10**9
    seconds: float = 60
    spread: float = 0
    warm_up: int = 1


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@dataclass(frozen=True)
class Cost:
    """The CPU time of one call, and the peak memory of the process that made it."""

    cpu_us: float
    peak_mib: float


@dataclass(frozen=True)
class Run(Cost):
    calls: int
    seconds: float
    p50_ms: float
    p99_ms: float
    max_ms: float


class Rig:
    vendor: Process
    # Its `http` and `https` origins, and its `authority`.
    vendor_at: Json

    def __init__(self, options: Options, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.rounds = range(1 if options.quick else options.rounds)
        # Nothing else is inherited, so no real key, proxy or configuration takes part.
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TOLMACH_CACHE": str(options.out / "cache"),
            "VENDOR_KEY": "sk-bench-0123456789abcdefghijklmnop",
        }

    def write(self, name: str, content: str | bytes | Json | list[Any]) -> Path:
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def provider(self, kind: str, scheme: str = "http", **settings: Any) -> Json:
        at_vendor = {"base_url": self.vendor_at[scheme], "api_key": "${VENDOR_KEY}", "default_model": "m"}
        return {"type": kind, **(at_vendor if kind != "echo" else {}), **settings}

    def configure(self, providers: Json, **more: Any) -> Path:
        return self.write("tolmach.yaml", {"providers": providers, **more})

    def pace(self, workload: str) -> Pace:
        if workload == "paced":
            return Pace(clients=300, calls=1 if self.options.quick else 2, spread=1, warm_up=0)
        return Pace(clients=32, seconds=0.5 if self.options.quick else 1, warm_up=100)

    @contextmanager
    def start(self, command: Command, cores: list[int], talks: bool = False, **variables: str) -> Iterator[Process]:
        """Runs a program until the block ends. A failure in the block gains what the program last complained of."""
        pinned = ["taskset", "-c", ",".join(map(str, cores)), *map(str, command)]
        pipe = subprocess.PIPE if talks else subprocess.DEVNULL
        environment = self.environment | variables
        with (
            tempfile.TemporaryFile("w+", errors="replace") as log,
            subprocess.Popen(
                pinned,
                stdin=pipe,
                stdout=pipe,
                stderr=log,
                text=True,
                env=environment,
                cwd=self.folder,
                process_group=0,
            ) as process,
        ):
            try:
                yield process
            except Failure as failure:
                log.seek(0)
                raise Failure(f"{failure}\n{log.read()[-1000:]}".strip()) from None
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    @contextmanager
    def serve(self, command: Command, port: Callable[[], int], cores: list[int], **variables: str) -> Iterator[Server]:
        with self.start(command, cores, **variables) as process:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not listening(port()):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise Failure(f"did not start: {' '.join(map(str, command))}")
                time.sleep(0.02)
            yield Server(process.pid, port())

    def drive(
        self,
        client: Path | Command,
        target: str | Path,
        model: str,
        call: Call,
        pace: Pace,
        *,
        server: Server | None = None,
        cores: list[int] = OTHERS,
        pool: int | None = None,
        spinning: int = 0,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Run:
        """Runs a client through a task. The cost is that of the server on which it calls, or else its own."""
        task = {
            "target": str(target),
            "pool": pool,
            "spinning": spinning,
            "job": call.job,
            "body": {"model": model, **call.body},
            "attachment": call.attachment and str(self.write("attachment", call.attachment)),
            "checksum": zlib.crc32(call.answer),
            "pace": asdict(pace),
        }
        command = [client] if isinstance(client, Path) else client
        with self.start([*command, self.write("task.json", task)], cores if server else FIRST, talks=True) as process:
            measured = (server or process).pid
            hear(process)
            before = cpu_seconds(measured)
            prompt(process)
            figures = hear(process, meanwhile)
            return Run((cpu_seconds(measured) - before) * 1e6 / figures["calls"], peak_mib(measured), **figures)

    def load(self, server: Server, model: str, call: Call, pace: Pace, prefix: str = "", **more: Any) -> Run:
        url = f"{server.url}{prefix}/v1/chat/completions"
        return self.drive(self.options.examples / "bench-load", url, model, call, pace, server=server, **more)

    def execute(self, command: Command, given: bytes = b"") -> tuple[bytes, float, Cost]:
        """Runs a program to its end. Gives its output, the milliseconds that it took, and its cost."""
        # A child of Python would report Python's memory as its peak, so `time` stands between.
        timed = ["time", "--format=%M", "--output=peak", *map(str, command)]
        before = children_cpu_seconds()
        started = time.perf_counter()
        done = subprocess.run(
            timed,
            input=given,
            capture_output=True,
            env=self.environment,
            cwd=self.folder,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        elapsed = time.perf_counter() - started
        cpu = children_cpu_seconds() - before
        if done.returncode:
            raise Failure((done.stderr or done.stdout)[-1000:].decode(errors="replace").strip())
        return done.stdout, elapsed * 1e3, Cost(cpu * 1e6, int((self.folder / "peak").read_text()) / 1024)

    def vendor_count(self, name: str) -> int:
        """Its `traffic` in bytes so far, or its open `connections`."""
        prompt(self.vendor)
        return hear(self.vendor)[name]


@contextmanager
def open_rig(options: Options) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(options, Path(folder))
        with rig.start([options.examples / "bench-vendor"], OTHERS, talks=True) as rig.vendor:
            rig.vendor_at = hear(rig.vendor)
            rig.write("authority.pem", rig.vendor_at["authority"])
            yield rig


def prompt(process: Process) -> None:
    print(file=process.stdin, flush=True)


def hear(process: Process, meanwhile: Callable[[], None] = lambda: None) -> Any:
    """The next line that a process prints, as JSON."""
    assert process.stdout
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not select([process.stdout], [], [], 0.25)[0]:
        if time.monotonic() > deadline:
            raise Failure("a client did not finish")
        meanwhile()
    if line := process.stdout.readline():
        return json.loads(line)
    raise Failure(f"{process.args[3]} stopped")


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return port != 0 and probe.connect_ex(("127.0.0.1", port)) == 0
