"""`tolmach chat` with a warm cache and a provider of every bundled adapter, against curl for the same request."""

import json
import statistics
from collections import defaultdict

from .calls import Json, chat
from .cases import ADAPTERS
from .report import Table, verdict
from .rig import Rig
from .ways import chat_answer, check

MAX_EXTRA_MS = 30


def run(rig: Rig) -> Table:
    call = chat(20)
    system, user = (message["content"] for message in call.body["messages"])
    rows = [["program", "ms", "ms of CPU", "peak MiB", f"ms more than curl (at most {MAX_EXTRA_MS})"]]
    samples: dict[str, list[Json]] = defaultdict(list)
    for scheme in ["http", "https"]:
        trust = {"ca_file": "authority.pem"} if scheme == "https" else {}
        config = rig.configure({kind: rig.provider(kind, scheme) for kind in ADAPTERS}, **trust)
        url = f"{rig.vendor_at[scheme]}/chat/completions"
        body = json.dumps({"model": "m", **call.body})
        commands = {
            f"curl, {scheme}": (["curl", "-sSf", "--cacert", "authority.pem", "--json", body, url], chat_answer),
            f"tolmach, {scheme}": (
                [rig.options.tolmach, "chat", "-c", config, "-m", "openai", "-s", system, user],
                bytes,
            ),
        }
        for turn in range(1 + 10 * len(rig.rounds)):
            for name, (command, read) in commands.items():
                output, ms, cost = rig.execute(command)
                check(read(output), call)
                # The first turn warms the caches.
                if turn:
                    samples[name].append({"ms": ms, "cpu_ms": cost.cpu_us / 1000, "peak_mib": cost.peak_mib})

        curl, ours = (samples[name] for name in commands)
        extra = statistics.median(one["ms"] - other["ms"] for one, other in zip(ours, curl, strict=True))
        for name, judged in zip(commands, ["", f"{extra:+.1f} {verdict(extra <= MAX_EXTRA_MS)}"], strict=True):
            medians = [
                statistics.median(sample[key] for sample in samples[name]) for key in ["ms", "cpu_ms", "peak_mib"]
            ]
            rows.append([name, *(f"{median:.1f}" for median in medians), judged])
    return Table("One short streamed answer, from the start of the process to its end.", rows, samples)
