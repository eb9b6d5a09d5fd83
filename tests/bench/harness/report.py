"""A section's results, as Markdown and as JSON."""

import json
import os
import platform
import re
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .rig import Cost


@dataclass
class Table:
    caption: str
    # A row with no cells starts another table, whose head is the next row.
    rows: list[list[str]]
    # Every measurement, round by round.
    samples: Any
    failures: list[str] = field(default_factory=list)


def median_cpu(costs: Sequence[Cost]) -> float:
    return statistics.median(cost.cpu_us for cost in costs)


def ratio(costs: Sequence[Cost], floors: Sequence[Cost]) -> float:
    """The median over the rounds, each of which is held against the same round of the other."""
    return statistics.median(cost.cpu_us / floor.cpu_us for cost, floor in zip(costs, floors, strict=True))


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    return f"{len(os.sched_getaffinity(0))} × {processor}, Linux {platform.release()}, load {os.getloadavg()[0]:.1f}"


def save(name: str, table: Table, folder: Path) -> str:
    """Writes NAME.json and NAME.md, and gives the Markdown."""
    lines = [f"## {name}", "", table.caption, f"On {machine()}.", ""]
    for previous, row in zip([[], *table.rows], table.rows, strict=False):
        lines.append(f"| {' | '.join(row)} |" if row else "")
        if not previous:
            lines.append("|---" * len(row) + "|")
    markdown = "\n".join(lines) + "\n"
    results = {"machine": machine(), "samples": table.samples, "failures": table.failures}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps(results, default=asdict, indent=1))
    (folder / f"{name}.md").write_text(markdown)
    return markdown
