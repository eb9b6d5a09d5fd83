"""How each gateway is started: on loopback, with one processor, and with nothing sent to its makers."""

from contextlib import AbstractContextManager
from pathlib import Path

from .rig import FIRST, Rig, Server, free_port

Serving = AbstractContextManager[Server]

# Each gateway's names for the models of these two providers.
WIRES = ["openai", "anthropic"]

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{ worker_connections 16000; }}
http {{
  access_log off; client_body_buffer_size 1m; keepalive_requests 10000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream vendor {{ server {vendor}; keepalive 2000; keepalive_requests 10000000; }}
  server {{
    listen 127.0.0.1:{port} backlog=4096;
    location / {{
      proxy_pass http://vendor; proxy_http_version 1.1; proxy_set_header Connection "";
      proxy_buffering off; proxy_buffer_size 64k; proxy_buffers 4 64k;
    }}
  }}
}}
"""

TENSORZERO = """
[gateway]
disable_pseudonymous_usage_analytics = true
observability.enabled = false
"""
TENSORZERO_MODEL = """
[models.{wire}]
routing = ["vendor"]
providers.vendor = {{ type = "{wire}", model_name = "m", api_base = "{url}/v1/", api_key_location = "env::VENDOR_KEY" }}
"""
# The package has no program, only a gateway to embed, which picks its own port.
TENSORZERO_MAIN = """
import pathlib, signal, tensorzero, urllib.parse
gateway = tensorzero._start_http_gateway(
    config_file="tensorzero.toml", clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False
)
pathlib.Path("port").write_text(str(urllib.parse.urlsplit(gateway.base_url).port))
signal.pause()
"""


def tolmach(rig: Rig, config: Path | None = None, cores: list[int] = FIRST, threads: int = 1) -> Serving:
    port, config = free_port(), config or rig.configure({wire: rig.provider(wire) for wire in WIRES})
    # Compiling here keeps its memory out of the server's.
    rig.execute([rig.options.tolmach, "check", "--config", config])
    command = [rig.options.tolmach, "serve", "--config", config, "--listen", f"127.0.0.1:{port}", "--threads", threads]
    return rig.serve(command, lambda: port, cores)


def nginx(rig: Rig) -> Serving:
    port = free_port()
    config = rig.write("nginx.conf", NGINX.format(port=port, vendor=rig.vendor_at["http"].removeprefix("http://")))
    return rig.serve(["nginx", "-p", rig.folder, "-c", config], lambda: port, FIRST)


def tensorzero(rig: Rig) -> Serving:
    models = [TENSORZERO_MODEL.format(wire=wire, url=rig.vendor_at["http"]) for wire in WIRES]
    rig.write("tensorzero.toml", "".join([TENSORZERO, *models]))
    port = rig.write("port", "")
    command = [rig.options.out / "peers/bin/python", "-c", TENSORZERO_MAIN]
    return rig.serve(
        command, lambda: int(port.read_text() or 0), FIRST, TENSORZERO_DISABLE_PSEUDONYMOUS_USAGE_ANALYTICS="1"
    )


def vllm_router(rig: Rig) -> Serving:
    """Its default policy keeps a tree of all prompts, which is work that the others don't do."""
    port = free_port()
    settings = {
        "--host": "127.0.0.1",
        "--port": port,
        "--prometheus-host": "127.0.0.1",
        "--prometheus-port": free_port(),
        "--worker-urls": rig.vendor_at["http"],
        "--policy": "round_robin",
        "--log-level": "error",
    }
    command = [rig.options.out / "peers/bin/vllm-router", *(f"{name}={value}" for name, value in settings.items())]
    return rig.serve(command, lambda: port, FIRST)


def other(rig: Rig, command: str) -> Serving:
    """A shell command that listens on 127.0.0.1:$PORT and serves the model `oai` from 127.0.0.1:$VENDOR_PORT."""
    port = free_port()
    vendor_port = rig.vendor_at["http"].rpartition(":")[2]
    return rig.serve(["sh", "-c", f"exec {command}"], lambda: port, FIRST, PORT=str(port), VENDOR_PORT=vendor_port)
