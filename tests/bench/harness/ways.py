"""Any call through the library, the program and the server. Each gives the cost of one call of several."""

import base64
import json
import statistics
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from . import servers
from .calls import Call, Json, floats
from .cases import MODEL
from .processes import Failure, cpu_seconds, peak_mib
from .rig import PATIENCE_SECONDS, Command, Cost, Pace, Rig

ENDPOINTS = {
    "chat": "chat/completions",
    "speak": "audio/speech",
    "transcribe": "audio/transcriptions",
    "image": "images/generations",
    "embed": "embeddings",
    "rerank": "rerank",
}
BOUNDARY = "boundary-of-the-benchmark"
MAX_PROGRAM_RUNS = 5


def check(answer: bytes, call: Call) -> None:
    if answer != call.answer:
        raise Failure(f"a wrong answer of {len(answer)} bytes, not {len(call.answer)}: {answer[:100]!r}")


def library(rig: Rig, config: Path, call: Call, times: int) -> Cost:
    return rig.drive(rig.options.examples / "bench-library", config, MODEL, call, Pace(calls=times))


def program(rig: Rig, config: Path, call: Call, times: int) -> Cost | None:
    """Gives nothing for a conversation, which the command line can't express."""
    if len(call.body.get("messages", [])) > 2:
        return None
    arguments, given = command_line(rig, call)
    costs = []
    for _ in range(min(times, MAX_PROGRAM_RUNS)):
        output, _, cost = rig.execute([rig.options.tolmach, call.job, "-c", config, "-m", MODEL, *arguments], given)
        check(printed_answer(call, output), call)
        costs.append(cost)
    return Cost(statistics.median(cost.cpu_us for cost in costs), max(cost.peak_mib for cost in costs))


def server(rig: Rig, config: Path, call: Call, times: int) -> Cost:
    media_type, body = http_body(call)
    with servers.tolmach(rig, config) as running:
        connection = HTTPConnection("127.0.0.1", running.port, timeout=PATIENCE_SECONDS)

        def post() -> bytes:
            try:
                connection.request("POST", f"/v1/{ENDPOINTS[call.job]}", body, {"content-type": media_type})
                response = connection.getresponse()
                answer = response.read()
            except (OSError, HTTPException) as error:
                raise Failure(repr(error)) from None
            if response.status != 200:
                raise Failure(f"{response.status}: {answer[:300]!r}")
            return answer

        answers = [post()]
        before = cpu_seconds(running.pid)
        answers += [post() for _ in range(times)]
        cost = Cost((cpu_seconds(running.pid) - before) * 1e6 / times, peak_mib(running.pid))
        connection.close()
    for answer in answers:
        check(served_answer(call, answer), call)
    return cost


def command_line(rig: Rig, call: Call) -> tuple[Command, bytes]:
    """The arguments, and what is piped in."""
    match call.job:
        case "chat":
            system, user = (message["content"] for message in call.body["messages"])
            tools = [tool["function"] for tool in call.body.get("tools", [])]
            offer = ["--tools", rig.write("tools.json", tools)] if tools else []
            attach = ["--attach", rig.write("picture.png", call.attachment)] if call.attachment else []
            return ["--system", system, *offer, *attach], user.encode()
        case "transcribe":
            return [rig.write("sound.mp3", call.attachment or b"")], b""
        case "embed":
            return [], "\n".join(call.body["input"]).encode()
        case "rerank":
            return ["--json", call.body["query"]], "\n".join(call.body["documents"]).encode()
        case _:
            return list(call.body.values()), b""


def printed_answer(call: Call, output: bytes) -> bytes:
    if "tools" in call.body:
        arguments = [json.loads(line)["arguments"] for line in output.splitlines()]
        return "".join(json.dumps(each, separators=(",", ":"), ensure_ascii=False) for each in arguments).encode()
    if call.job == "embed":
        return b"".join(floats(json.loads(line)) for line in output.splitlines())
    if call.job == "rerank":
        return ranked_indexes(output)
    return output.removesuffix(b"\n") if call.job == "transcribe" else output


def http_body(call: Call) -> tuple[str, bytes]:
    body: Json = {"model": MODEL, **call.body}
    if call.job == "transcribe":
        field = f"--{BOUNDARY}\r\ncontent-disposition: form-data; name="
        head = (
            f'{field}"model"\r\n\r\n{MODEL}\r\n{field}"file"; filename="sound.mp3"\r\ncontent-type: audio/mpeg\r\n\r\n'
        )
        form = [head.encode(), call.attachment or b"", f"\r\n--{BOUNDARY}--\r\n".encode()]
        return f"multipart/form-data; boundary={BOUNDARY}", b"".join(form)
    if call.job == "embed":
        # As OpenAI's SDKs ask.
        body["encoding_format"] = "base64"
    if call.attachment:
        url = f"data:image/png;base64,{base64.b64encode(call.attachment).decode()}"
        picture = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}
        body["messages"] = [*body["messages"], picture]
    return "application/json", json.dumps(body, ensure_ascii=False).encode()


def served_answer(call: Call, body: bytes) -> bytes:
    match call.job:
        case "chat":
            return chat_answer(body)
        case "transcribe":
            return json.loads(body)["text"].encode()
        case "image":
            return base64.b64decode(json.loads(body)["data"][0]["b64_json"])
        case "embed":
            return b"".join(base64.b64decode(item["embedding"]) for item in json.loads(body)["data"])
        case "rerank":
            return ranked_indexes(body)
        case _:
            return body


def ranked_indexes(answer: bytes) -> bytes:
    return floats([result["index"] for result in json.loads(answer)["results"]])


def chat_answer(stream: bytes) -> bytes:
    pieces = []
    for chunk in (json.loads(line[5:]) for line in stream.splitlines() if line.startswith(b"data: {")):
        if "error" in chunk:
            raise Failure(str(chunk["error"]))
        for delta in (choice["delta"] for choice in chunk["choices"]):
            pieces.append(delta.get("content") or "")
            pieces += [each["function"].get("arguments", "") for each in delta.get("tool_calls", [])]
    return "".join(pieces).encode()
