"""Measures tolmach beside its peers, on loopback. `make bench` builds what this needs and runs it."""

import argparse
import resource
import shutil
import signal
import sys
from pathlib import Path

from . import capacity, coverage, edge, fairness, gateways, library, local, node, python, startup
from .processes import Failure
from .report import save
from .rig import Options, open_rig

SECTIONS = {
    "gateways": gateways.run,
    "capacity": capacity.run,
    "fairness": fairness.run,
    "startup": startup.run,
    "library": library.run,
    "python": python.run,
    "node": node.run,
    "edge": edge.run,
    "coverage": coverage.run,
    "local": local.run,
}
TOOLS = ["nginx", "curl", "time", "taskset"]


def absolute(text: str) -> Path:
    return Path(text).absolute()


def peer(text: str) -> tuple[str, str]:
    name, command = text.split("=", 1)
    return name, command


def main() -> int:
    parser = argparse.ArgumentParser(prog="harness", description=__doc__)
    parser.add_argument("sections", nargs="+", choices=list(SECTIONS))
    parser.add_argument("--tolmach", type=absolute, required=True, help="the program")
    parser.add_argument("--examples", type=absolute, required=True, help="where the vendor and the clients are")
    parser.add_argument("--out", type=absolute, required=True, help="the folder for results, which holds the peers")
    parser.add_argument("--rogue", type=absolute, help="the adapter that misbehaves, for `fairness`")
    parser.add_argument("--quick", action="store_true", help="one short round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--match", default="", help="only the gateways and cases whose names hold this")
    parser.add_argument("--peer", type=peer, action="append", default=[], dest="peers", metavar="NAME=COMMAND")
    arguments = vars(parser.parse_args())
    sections = arguments.pop("sections")
    options = Options(**arguments)
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if "fairness" in sections and not options.rogue:
        parser.error("`fairness` needs --rogue")
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"install {', '.join(missing)} first")

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    failed = False
    for name in sections:
        try:
            with open_rig(options) as rig:
                table = SECTIONS[name](rig)
            print(save(name, table, options.out), flush=True)
            failures = table.failures
        except Failure as failure:
            failures = [str(failure)]
        for message in failures:
            print(f"{name} failed: {message}", file=sys.stderr)
            failed = True
    return int(failed)


sys.exit(main())
