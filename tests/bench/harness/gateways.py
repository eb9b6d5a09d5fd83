"""The four workloads through `tolmach serve` and other gateways, against nginx relaying the same bytes."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from . import chart, servers
from .calls import WORKLOADS
from .report import Table, median_cpu, ratio, verdict
from .rig import Rig, Run

# The most CPU for each request, as a multiple of nginx's.
TARGETS = {"small": 4.0, "burst": 2.5, "agent": 5.0, "paced": 1.6}
FLOOR = "nginx"


@dataclass(frozen=True)
class Gateway:
    start: Callable[[Rig], servers.Serving]
    # The model to ask for in each row.
    models: dict[str, str]
    prefix: str = ""


GATEWAYS = [
    Gateway(servers.nginx, {FLOOR: "oai"}),
    Gateway(servers.tolmach, {"tolmach, OpenAI": "openai", "tolmach, Anthropic": "anthropic"}),
    Gateway(servers.vllm_router, {"vllm-router, OpenAI": "oai"}),
    Gateway(
        servers.tensorzero,
        {
            "TensorZero, OpenAI": "tensorzero::model_name::openai",
            "TensorZero, Anthropic": "tensorzero::model_name::anthropic",
        },
        prefix="/openai",
    ),
]


def run(rig: Rig) -> Table:
    floor, *usual = GATEWAYS
    usual = [gateway for gateway in usual if any(rig.options.match in name for name in gateway.models)]
    others = [Gateway(partial(servers.other, command=command), {name: "oai"}) for name, command in rig.options.peers]
    runs: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for _ in rig.rounds:
        for gateway in [floor, *usual, *others]:
            with gateway.start(rig) as server:
                for name, model in gateway.models.items():
                    for workload, call in WORKLOADS.items():
                        limited = replace(call, body={**call.body, "max_tokens": 1024})
                        runs[name][workload].append(
                            rig.load(server, model, limited, rig.pace(workload), gateway.prefix)
                        )

    ratios = {name: {each: ratio(row[each], runs[FLOOR][each]) for each in TARGETS} for name, row in runs.items()}
    charted = {name: ratios[name] for gateway in [floor, *usual] for name in gateway.models}
    (rig.options.out / "performance.svg").write_text(chart.draw(charted))

    worst = {
        each: max((row[each] for name, row in ratios.items() if "tolmach" in name), default=None) for each in TARGETS
    }
    rows = [
        ["gateway, provider", *TARGETS],
        *(
            [name, *(f"{median_cpu(runs[name][each]):,.0f} ({row[each]:.1f}×)" for each in TARGETS)]
            for name, row in ratios.items()
        ),
        [
            "target for tolmach",
            *(f"{most}× {verdict(worst[each] <= most) if worst[each] else ''}" for each, most in TARGETS.items()),
        ],
    ]
    return Table("Microseconds of CPU for each request, and the multiple of nginx's in the same round.", rows, runs)
