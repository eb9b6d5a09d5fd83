"""Real clients over TLS and HTTP/2."""

import asyncio
import json
import signal
import ssl
import subprocess
from collections.abc import Iterator
from pathlib import Path

import openai
import pytest
import trustme
from program import ENVIRONMENT, PROGRAM, Program

HELLO = [{"role": "user", "content": "one two three"}]
CONFIG = {
    "providers": {"echo": {}, "slow": {"type": "echo", "options": {"delay_ms": 300}}},
    "server": {"keys": [{"name": "team", "key": "client-key"}], "tls": {"certificate": "chain.pem", "key": "key.pem"}},
}


def issue(folder: Path, key_type: trustme.KeyType = trustme.KeyType.ECDSA) -> None:
    """Writes a new authority, and a certificate that needs its intermediate one."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.create_child_ca().issue_cert("127.0.0.1", key_type=key_type)
    issued.private_key_pem.write_to_path(folder / "key.pem")
    (folder / "chain.pem").write_bytes(b"".join(pem.bytes() for pem in issued.cert_chain_pems))


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Program]:
    issue(tmp_path)
    with Program(tmp_path, CONFIG) as server:
        yield server


def sdk(server: Program, folder: Path, key: str = "client-key") -> openai.OpenAI:
    http = openai.DefaultHttpxClient(http2=True, verify=ssl.create_default_context(cafile=folder / "ca.pem"))
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0, timeout=120, http_client=http)


def curl(server: Program, folder: Path, *options: str) -> str:
    """The version of HTTP and the status of a call."""
    body = json.dumps({"model": "echo", "messages": HELLO})
    command = ["curl", "--disable", "--silent", "--noproxy", "*", "--cacert", folder / "ca.pem", *options]
    command += ["--header", "x-api-key: client-key", "--data", body, "--write-out", "\n%{http_version} %{http_code}"]
    done = subprocess.run([*command, f"{server.url}/v1/chat/completions"], capture_output=True, text=True, check=True)
    assert "one two three" in done.stdout
    return done.stdout.splitlines()[-1]


def test_curl_and_a_new_certificate_on_sighup(server: Program, tmp_path: Path) -> None:
    assert curl(server, tmp_path, "--http1.1") == "1.1 200"
    assert curl(server, tmp_path, "--tls-max", "1.2") == "2 200"

    (tmp_path / "chain.pem").write_text("")
    server.process.send_signal(signal.SIGHUP)
    assert "server.tls.certificate" in server.logged("kept the old")["error"]
    assert curl(server, tmp_path) == "2 200"

    issue(tmp_path, trustme.KeyType.RSA)
    server.process.send_signal(signal.SIGHUP)
    server.logged("reloaded")
    assert curl(server, tmp_path) == "2 200"


def test_more_streams_than_a_connection_takes(server: Program, tmp_path: Path) -> None:
    async def ask(client: openai.AsyncOpenAI) -> str:
        stream = await client.chat.completions.create(model="slow", messages=HELLO, stream=True)
        assert stream.response.http_version == "HTTP/2"
        return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])

    async def ask_all() -> list[str]:
        trust = ssl.create_default_context(cafile=tmp_path / "ca.pem")
        http = openai.DefaultAsyncHttpxClient(http2=True, verify=trust)
        async with openai.AsyncOpenAI(base_url=server.url, api_key="client-key", max_retries=0, http_client=http) as it:
            return await asyncio.gather(*(ask(it) for _ in range(140)))

    assert set(asyncio.run(ask_all())) == {"one two three"}


def test_a_client_that_is_refused_in_mid_upload_reads_why(server: Program, tmp_path: Path) -> None:
    with sdk(server, tmp_path, "wrong") as client, pytest.raises(openai.AuthenticationError):
        client.embeddings.create(model="echo", input="a" * (3 << 20))


def test_a_stream_outlives_a_stop(server: Program, tmp_path: Path) -> None:
    with sdk(server, tmp_path) as client:
        stream = client.chat.completions.create(model="slow", messages=HELLO, stream=True)
        server.process.send_signal(signal.SIGTERM)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in stream) == "one two three"
    assert server.process.wait() == 0


def test_health_reaches_it_as_a_provider(server: Program, tmp_path: Path) -> None:
    provider = {"type": "openai", "base_url": f"{server.url}/v1", "api_key": "client-key"}
    file = tmp_path / "client.json"
    file.write_text(json.dumps(CONFIG | {"providers": {"gateway": provider}, "ca_file": "ca.pem"}))
    command = [PROGRAM, "health", "--json", "--config", file]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=True)
    assert json.loads(done.stdout)[0]["status"] == "ok"
