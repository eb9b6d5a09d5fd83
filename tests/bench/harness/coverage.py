"""Every case through the library, the program and the server, with the worst first."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import ways
from .calls import Call
from .cases import ADAPTERS, SHAPES, Case, cases
from .processes import Failure
from .report import Table
from .rig import Cost, Rig

Way = Callable[[Rig, Path, Call, int], Cost | None]
WAYS: dict[str, Way] = {"library": ways.library, "program": ways.program, "server": ways.server}
CAPTION = """\
CPU for each call, and the peak MiB of its process. The program's figures include its start. MB is what passed to and \
from the vendor, or the answer if that is more. Growth is the library's CPU over four times that for a quarter of the \
input, so 1 is linear."""


@dataclass
class Result:
    name: str
    megabytes: float
    costs: dict[str, Cost | None]
    growth: float | None = None

    def cpu_us(self, *names: str) -> float:
        return max((cost.cpu_us for name in names if (cost := self.costs[name])), default=0)

    def ms_a_megabyte(self) -> float:
        return self.cpu_us("library", "server") / 1000 / self.megabytes

    def cells(self, microseconds_a_unit: int) -> list[str]:
        costs = self.costs.values()
        return [f"{cost.cpu_us / microseconds_a_unit:,.0f} ({cost.peak_mib:.0f})" if cost else "–" for cost in costs]


def measure(rig: Rig, case: Case, size: int, times: int, failures: list[str]) -> Result | None:
    name = f"{case.route}: {case.shape.name.format(size)}"
    if rig.options.match not in name:
        return None
    config = rig.configure(case.providers, **case.more)
    call = case.shape.call(size)
    # Compiling is no part of any figure.
    rig.execute([rig.options.tolmach, "check", "--config", config])

    def attempt(way: str, call: Call) -> Cost | None:
        try:
            return WAYS[way](rig, config, call, times)
        except Failure as failure:
            failures.append(f"{name}, through the {way}: {failure}")
            return None

    before = rig.vendor_count("traffic")
    library = attempt("library", call)
    megabytes = max((rig.vendor_count("traffic") - before) / (times + 1), len(call.answer)) / 1e6
    result = Result(name, megabytes, {"library": library, **{way: attempt(way, call) for way in ["program", "server"]}})
    if library and size == case.shape.large and (quarter := attempt("library", case.shape.call(size // 4))):
        result.growth = library.cpu_us / quarter.cpu_us / 4
    return result


def run(rig: Rig) -> Table:
    # The local model has a section of its own.
    covered = {"local", *(kind for shape in SHAPES for kind in shape.adapters)}
    failures = [f"no case has {kind}" for kind in ADAPTERS if kind not in covered]
    small: list[Result] = []
    large: list[Result] = []
    for case in cases(rig):
        for results, size, times in [(small, case.shape.small, 40), (large, case.shape.large, 1)]:
            if size and (result := measure(rig, case, size, times * len(rig.rounds), failures)):
                results.append(result)

    rows = [["small input", *(f"{way}, µs" for way in WAYS)]]
    rows += [[each.name, *each.cells(1)] for each in sorted(small, key=lambda each: -each.cpu_us("library", "server"))]
    rows += [[], ["large input", "MB", *(f"{way}, ms" for way in WAYS), "most ms a MB", "growth"]]
    for each in sorted(large, key=Result.ms_a_megabyte, reverse=True):
        growth = f"{each.growth:.1f}" if each.growth else "–"
        rows.append([each.name, f"{each.megabytes:.1f}", *each.cells(1000), f"{each.ms_a_megabyte():.1f}", growth])
    return Table(CAPTION, rows, {"small": small, "large": large}, failures)
