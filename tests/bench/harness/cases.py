"""What the coverage section times: every adapter and modality, tool calls, the router and HTTPS."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from . import calls
from .calls import Call, Json
from .rig import Rig

ADAPTERS = sorted(path.stem for path in (Path(__file__).parents[3] / "host/tolmach/manifest").glob("*.yaml"))
CHAT = ["openai", "openai-responses", "anthropic", "gemini", "ollama", "bedrock", "cohere"]
STRATEGIES = [
    "fallback",
    "weighted",
    "cost_balanced",
    "high_accuracy",
    "high_throughput",
    "latency_sensitive",
    "capability_tier",
    "privacy_first",
]
# The name of each case's provider or route.
MODEL = "chosen"
SECOND_OF_MP3 = 16_000


@dataclass(frozen=True)
class Shape:
    """A kind of call, which can be made in any size."""

    name: str
    call: Callable[[int], Call]
    small: int | None
    large: int
    adapters: list[str]


SHAPES = [
    Shape("{:,} tokens", calls.chat, 20, 50_000, [*CHAT, "text-completion", "ai-horde"]),
    Shape("{:,} tokens", calls.echo, 20, 50_000, ["echo"]),
    Shape("{:,} messages", lambda size: calls.chat(20, turns=size), 10, 10_000, [*CHAT, "text-completion", "ai-horde"]),
    Shape("{:,} tool calls", lambda size: calls.tool_calls(size, 100), 2, 100, CHAT),
    Shape("tool call of {:,} tokens", lambda size: calls.tool_calls(1, size), None, 50_000, CHAT),
    Shape("{:,} KB image in", lambda size: calls.chat(20, picture_bytes=size * 1000), 20, 20_000, CHAT),
    Shape("{:,} KB image out", lambda size: calls.image(size * 1000), 20, 20_000, ["openai", "gemini", "ai-horde"]),
    Shape("{:,} embeddings", calls.embeddings, 2, 2048, ["openai", "gemini", "ollama", "cohere"]),
    Shape("{:,} documents reranked", calls.rerank, 10, 10_000, ["vllm", "cohere"]),
    Shape("{:,} s of speech", lambda size: calls.speech(size * SECOND_OF_MP3), 2, 3600, ["openai", "elevenlabs"]),
    Shape(
        "{:,} s transcribed", lambda size: calls.transcription(size * SECOND_OF_MP3), 2, 3600, ["openai", "deepgram"]
    ),
]
ANSWER, _, HISTORY, _, _, PICTURE, *_ = SHAPES


@dataclass(frozen=True)
class Case:
    route: str
    shape: Shape
    providers: Json
    more: Json = field(default_factory=dict)


def cases(rig: Rig) -> Iterator[Case]:
    for shape in SHAPES:
        for kind in shape.adapters:
            settings = {"options": {"poll_ms": 1}} if kind == "ai-horde" else {}
            yield Case(kind, shape, {MODEL: rig.provider(kind, **settings)})
        if "openai" in shape.adapters:
            yield Case(
                "openai over HTTP/2", shape, {MODEL: rig.provider("openai", "https")}, {"ca_file": "authority.pem"}
            )

    def route(name: str, shape: Shape, first: Json, second: Json, **settings: object) -> Case:
        return Case(f"router, {name}", shape, {"a": first, "b": second}, {"routes": {MODEL: settings}})

    models = {"m": {"prices": {"input": 1, "output": 4}}}
    healthy = rig.provider("openai", local=True, rank=1, models=models)
    for strategy in STRATEGIES:
        yield route(strategy, HISTORY, healthy, healthy, strategy=strategy)
    down = rig.provider("openai", base_url=f"{rig.vendor_at['http']}/down", max_retries=0)
    for shape in [ANSWER, HISTORY, PICTURE]:
        yield route("failing over", shape, down, healthy, providers=["a", "b"])
    tiny = rig.provider("openai", local=True, models={"m": {"context_tokens": 1}})
    escalation = {"strategy": "privacy_first", "providers": ["a"], "escalate_to": ["b"], "redact": ["héllo"]}
    yield route("redacting", HISTORY, tiny, rig.provider("openai"), **escalation)
