"""An OTLP receiver over HTTP, on OpenTelemetry's own protobufs."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span


class Handler(BaseHTTPRequestHandler):
    server: "Collector"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.headers["content-encoding"] == "gzip":
            body = gzip.decompress(body)
        if self.headers["content-type"] == "application/json":
            export = json_format.Parse(body, ExportTraceServiceRequest())
        else:
            export = ExportTraceServiceRequest.FromString(body)
        self.server.requests.append((self.path, self.headers))
        self.server.bodies += body
        for batch in export.resource_spans:
            self.server.resource = attributes(batch.resource)
            self.server.spans += [span for scope in batch.scope_spans for span in scope.spans]
        self.send_response(200)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, format: str, *arguments: object) -> None:
        """Keeps the tests' output clean."""


class Collector(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[tuple[str, Any]] = []
        self.bodies = b""
        self.resource: dict[str, Any] = {}
        self.spans: list[Span] = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


def attributes(owner: Span | Resource) -> dict[str, Any]:
    return {pair.key: plain(pair.value) for pair in owner.attributes}


def plain(value: AnyValue) -> Any:
    kind = value.WhichOneof("value")
    return [plain(item) for item in value.array_value.values] if kind == "array_value" else getattr(value, kind)
