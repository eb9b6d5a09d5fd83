"""The server's spans, as an OTLP receiver gets them."""

import socket
from collections.abc import Iterator
from pathlib import Path

import httpx2
import pytest
from collector import Collector, attributes
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from program import Json, Program
from scripted_vendor import KEY, Vendor

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
PARENT = "00f067aa0ba902b7"
PROMPT = "a private prompt"
CLIENT_KEY = "the-clients-own-key"


@pytest.fixture
def collector() -> Iterator[Collector]:
    with Collector() as collector:
        yield collector
        collector.shutdown()


@pytest.fixture
def config(vendor: Vendor) -> Json:
    down = {"type": "echo", "options": {"wait_ms": 20, "error": {"code": "unavailable", "message": PROMPT}}}
    models = {"m": {"prices": {"input": 1, "output": 2}}}
    real = {"base_url": f"http://127.0.0.1:{vendor.server_port}/traced", "api_key": KEY, "models": models}
    return {
        "providers": {
            "down": down,
            "slow": {"type": "echo", "options": {"wait_ms": 600_000}},
            "google": real | {"type": "gemini"},
            "claude": real | {"type": "anthropic"},
        },
        "routes": {
            "chat": {"providers": ["down/d", "google/m"]},
            "race": {"providers": ["slow/s", "google/m"], "race_after": 0.02},
        },
        "server": {"keys": [{"name": "team", "key": CLIENT_KEY}]},
    }


def ask(server: Program, model: str, words: str = PROMPT, *, stream: bool = False, **headers: str) -> httpx2.Response:
    body = {"model": model, "max_tokens": 99, "stream": stream, "messages": [{"role": "user", "content": words}]}
    headers["x-api-key"] = CLIENT_KEY
    return httpx2.post(f"{server.url}/v1/messages?private=1", json=body, headers=headers, timeout=120)


def test_a_request_and_its_attempts_join_the_callers_trace(tmp_path: Path, config: Json, collector: Collector) -> None:
    # Only the flush at shutdown can send them.
    with Program(tmp_path, config, OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, OTEL_BSP_SCHEDULE_DELAY="3600000") as it:
        response = ask(it, "chat", traceparent=f"00-{TRACE}-{PARENT}-01", tracestate="acme=1")
        line = it.logged("/v1/messages")
        it.stop()
    assert response.headers["x-tolmach-cost-usd"] == "0.000025"
    assert (line["trace_id"], line["key"], line["response_model"], line["cost_usd"]) == (TRACE, "team", "m-1", 0.000025)

    failed, answered, request = collector.spans
    assert [(span.name, span.kind, span.status.code) for span in collector.spans] == [
        ("chat d", Span.SPAN_KIND_CLIENT, Status.STATUS_CODE_ERROR),
        ("chat m", Span.SPAN_KIND_CLIENT, Status.STATUS_CODE_UNSET),
        ("POST /v1/messages", Span.SPAN_KIND_SERVER, Status.STATUS_CODE_UNSET),
    ]
    assert all((span.trace_id.hex(), span.trace_state) == (TRACE, "acme=1") for span in collector.spans)
    assert request.parent_span_id.hex() == PARENT
    assert failed.parent_span_id == answered.parent_span_id == request.span_id
    times = [time for span in [failed, answered] for time in [span.start_time_unix_nano, span.end_time_unix_nano]]
    times = [request.start_time_unix_nano, *times, request.end_time_unix_nano]
    assert times == sorted(set(times))

    assert attributes(failed)["error.type"] == "unavailable"
    assert (
        attributes(answered).items()
        >= {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "gcp.gemini",
            "gen_ai.request.model": "m",
            "gen_ai.response.model": "m-1",
            "gen_ai.response.finish_reasons": ["stop"],
            "gen_ai.usage.input_tokens": 11,
            "gen_ai.usage.output_tokens": 7,
            "tolmach.provider": "google",
            "tolmach.cost_usd": 0.000025,
        }.items()
    )
    assert (
        attributes(request).items()
        >= {
            "http.response.status_code": 200,
            "tolmach.key.name": "team",
            "tolmach.request.id": response.headers["x-request-id"],
        }.items()
    )
    assert (collector.requests[0][0], collector.resource["service.name"]) == ("/v1/traces", "tolmach")
    assert not [secret for secret in ["private", "there.", CLIENT_KEY, KEY] if secret.encode() in collector.bodies]


def test_a_race_and_a_relayed_stream_that_is_cut(tmp_path: Path, config: Json, collector: Collector) -> None:
    with Program(tmp_path, config, OTEL_EXPORTER_OTLP_ENDPOINT=collector.url) as server:
        ask(server, "race", stream=True, traceparent="not a parent")
        ask(server, "claude/m", "cut", stream=True)
        server.stop()
    loser, winner, _, cut, cut_request = collector.spans
    assert loser.start_time_unix_nano < winner.start_time_unix_nano < loser.end_time_unix_nano
    assert (attributes(loser)["tolmach.outcome"], loser.status.code) == ("cancelled", Status.STATUS_CODE_UNSET)
    assert attributes(winner)["gen_ai.request.stream"] and attributes(winner)["gen_ai.response.time_to_first_chunk"] > 0
    assert cut.status.code == cut_request.status.code == Status.STATUS_CODE_ERROR
    assert cut.trace_id != winner.trace_id


@pytest.mark.parametrize(("protocol", "media_type"), [("http/protobuf", "x-protobuf"), ("http/json", "json")])
def test_the_exporter_follows_the_variables(
    tmp_path: Path, config: Json, collector: Collector, protocol: str, media_type: str
) -> None:
    variables = {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{collector.url}/in",
        "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Basic%20abc",
        "OTEL_SERVICE_NAME": "gateway",
        "OTEL_RESOURCE_ATTRIBUTES": "service.name=other,region=north",
    }
    with Program(tmp_path, config, **variables) as server:
        ask(server, "google/m", traceparent=f"00-{TRACE}-{PARENT}-00")
        ask(server, "claude/m")
        server.stop()
    path, headers = collector.requests[0]
    assert (path, headers["authorization"], headers["content-encoding"]) == ("/in", "Basic abc", "gzip")
    assert headers["content-type"] == f"application/{media_type}"
    assert (collector.resource["service.name"], collector.resource["region"]) == ("gateway", "north")
    assert [attributes(span).get("tolmach.provider") for span in collector.spans] == ["claude", None]


@pytest.mark.parametrize(
    "setting",
    [
        "OTEL_SDK_DISABLED=TRUE",
        "OTEL_TRACES_EXPORTER=none",
        "OTEL_TRACES_SAMPLER=always_off",
        "OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
    ],
)
def test_calls_go_on_with_no_spans(tmp_path: Path, config: Json, collector: Collector, setting: str) -> None:
    name, value = setting.split("=")
    with Program(tmp_path, config, OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, **{name: value}) as server:
        assert ask(server, "claude/m").status_code == 200
        log = server.stop()
    assert not collector.requests and "trace_id" not in log
    assert ("traces are off" in log) == (value == "grpc")


def test_a_collector_that_never_answers_holds_up_no_call_and_no_exit(tmp_path: Path, config: Json) -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent:
        variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3600000",
            "OTEL_BSP_MAX_QUEUE_SIZE": "4",
        }
        with Program(tmp_path, config, **variables) as server:
            assert all(ask(server, "claude/m").status_code == 200 for _ in range(10))
            assert "did not take the last spans" in server.stop()


def test_a_collector_that_is_down_is_logged(tmp_path: Path, config: Json) -> None:
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with Program(tmp_path, config, OTEL_EXPORTER_OTLP_ENDPOINT=url, OTEL_BSP_SCHEDULE_DELAY="1") as server:
            ask(server, "claude/m")
            assert server.logged("takes no spans")["level"] == "WARN"
