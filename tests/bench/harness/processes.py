"""What a process and its descendants have used, as Linux tells it."""

import time
from pathlib import Path


class Failure(Exception):
    """Something that is measured did not start, failed or gave a wrong answer."""


def family(root: int) -> list[int]:
    lists = Path(f"/proc/{root}/task").glob("*/children")
    children = [int(child) for path in lists for child in read(path).split()]
    return [root, *(pid for child in children for pid in family(child))]


def cpu_seconds(root: int) -> float:
    """User and system time so far. The clock is that of `clock_getcpuclockid`, which is finer than /proc's ticks."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in family(root))


def memory_mib(root: int) -> float:
    """Resident memory plus page tables."""
    return status_mib(root, "VmRSS:", "VmPTE:")


def private_mib(root: int) -> float:
    """The same without mapped files. An adapter's constants count as resident again in each instance that maps them."""
    return status_mib(root, "RssAnon:", "VmPTE:")


def peak_mib(root: int) -> float:
    """The most resident memory so far."""
    return status_mib(root, "VmHWM:")


def status_mib(root: int, *names: str) -> float:
    rows = [row for pid in family(root) for row in read(Path(f"/proc/{pid}/status")).splitlines()]
    return sum(int(row.split()[1]) for row in rows if row.startswith(names)) / 1024


def read(path: Path) -> str:
    """A file of /proc, or nothing if its thread has just ended."""
    try:
        return path.read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""
