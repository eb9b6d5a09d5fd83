"""A vendor on loopback that speaks several wires, each under a path of its own.

The last thing that the user said decides the answer: `fail STATUS`, `fail long`, `fail quota`, `cut`, or anything else.
Given tools, it reasons and calls one, and like a real vendor it refuses a next turn that has lost its signature.
"""

import base64
import json
import re
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

KEY = "sk-canary-4Hq8vN2xZt7LmB5cWr9YdK3p"
SIGNATURE = "c2lnbmVk+/by/the+vendoQ="
THOUGHT = "The user wants the weather."
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
SOUND = b"ID3" + bytes(range(256))

Json = dict[str, Any]


class Script:
    """What to answer, in no wire's terms."""

    def __init__(self, body: Json) -> None:
        said = json.dumps(body)
        self.cut = '"cut"' in said
        self.failure = match[1] if (match := re.search(r'"fail (\w+)"', said)) else None
        self.is_grounded = '"grounded"' in said
        self.logprobs = bool(body.get("logprobs") or body.get("generationConfig", {}).get("responseLogprobs"))
        self.has_result = "12 degrees" in said
        self.calls = "tools" in body and not self.has_result
        # Google's SDK writes bytes in base64's other alphabet, and Google takes both.
        is_signed = SIGNATURE in said or ("contents" in body and SIGNATURE.replace("+", "-").replace("/", "_") in said)
        if self.has_result and not (is_signed and "tolmach" not in said):
            self.failure = "400"
        if self.has_result:
            self.words = ["It is ", "12 degrees."]
        elif "Capital" in said:
            self.words = ['{"city":', '"Oslo"}']
        else:
            self.words = ["Héllo", " there."]


def anthropic_blocks(script: Script) -> list[Json]:
    if script.calls:
        call = {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {"city": "Oslo"}}
        return [{"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}, call]
    return [{"type": "text", "text": "".join(script.words)}]


def anthropic_whole(script: Script) -> Json:
    stop = "tool_use" if script.calls else "end_turn"
    usage = {"input_tokens": 11, "output_tokens": 7}
    return {"id": "msg_1", "type": "message", "role": "assistant", "model": "m-1"} | {
        "content": anthropic_blocks(script),
        "stop_reason": stop,
        "usage": usage,
    }


def anthropic_events(script: Script) -> Iterator[Json]:
    whole = anthropic_whole(script)
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty = {"text": ""}
            deltas = [{"type": "text_delta", "text": word} for word in script.words]
        elif block["type"] == "thinking":
            empty = {"thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": THOUGHT},
                {"type": "signature_delta", "signature": SIGNATURE},
            ]
        else:
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in ['{"city":', '"Oslo"}']]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        if script.cut:
            return
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}
    yield {"type": "message_stop"}


def gemini_chunk(parts: list[Json], last: bool) -> Json:
    candidate: Json = {"content": {"role": "model", "parts": parts}} | ({"finishReason": "STOP"} if last else {})
    usage = {"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m-1"}


def gemini_parts(script: Script) -> list[Json]:
    if script.calls:
        call = {"functionCall": {"name": "weather", "args": {"city": "Oslo"}}, "thoughtSignature": SIGNATURE}
        return [{"text": THOUGHT, "thought": True}, call]
    return [{"text": word} for word in script.words]


def gemini_answer(script: Script, parts: list[Json], last: bool) -> Json:
    chunk = gemini_chunk(parts, last)
    [candidate] = chunk["candidates"]
    if script.logprobs:
        chosen = [{"token": part["text"], "logProbability": -0.5} for part in parts]
        candidate["logprobsResult"] = {
            "chosenCandidates": chosen,
            "topCandidates": [{"candidates": [it]} for it in chosen],
        }
    if script.is_grounded and last:
        support = {"segment": {"startIndex": 7, "endIndex": 12, "text": "there"}, "groundingChunkIndices": [0]}
        candidate["groundingMetadata"] = {
            "groundingChunks": [{"web": {"uri": "https://example.com", "title": "Example"}}],
            "groundingSupports": [support],
            "webSearchQueries": [f"key {KEY}"],
        }
    return chunk


def gemini_events(script: Script) -> Iterator[Json]:
    first, last = gemini_parts(script)
    yield gemini_answer(script, [first], last=False)
    yield gemini_answer(script, [last], last=not script.cut)


def chat_logprobs(script: Script, words: list[str]) -> Json:
    tokens = [{"token": word, "logprob": -0.5, "top_logprobs": []} for word in words]
    return {"logprobs": {"content": tokens}} if script.logprobs else {}


def chat_deltas(script: Script) -> list[Json]:
    if not script.calls:
        return [{"content": word} for word in script.words]
    detail = {"type": "reasoning.text", "text": THOUGHT, "signature": SIGNATURE, "index": 0}
    call = {"index": 0, "id": "call_1", "function": {"name": "weather", "arguments": '{"city":"Oslo"}'}}
    return [{"reasoning": THOUGHT, "reasoning_details": [detail]}, {"tool_calls": [call]}]


def chat_end(script: Script, choice: Json) -> Json:
    choice = choice | {"finish_reason": "tool_calls" if script.calls else "stop"}
    return {"model": "m-1", "choices": [choice], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}


def chat_whole(script: Script) -> Json:
    first, last = chat_deltas(script)
    message = first | last if script.calls else {"content": "".join(script.words)}
    return chat_end(script, {"message": message} | chat_logprobs(script, script.words))


def chat_events(script: Script) -> Iterator[Json]:
    for delta in chat_deltas(script):
        choice = {"index": 0, "delta": delta} | chat_logprobs(script, [delta.get("content", "")])
        yield {"model": "m-1", "choices": [choice]}
    if not script.cut:
        yield chat_end(script, {"index": 0, "delta": {}})


class Handler(BaseHTTPRequestHandler):
    server: "Vendor"

    def do_GET(self) -> None:
        gemini = {"name": "models/m", "supportedGenerationMethods": ["generateContent"]}
        self.send_json({"models": [gemini]} if "x-goog-api-key" in self.headers else {"data": [{"id": "m"}]})

    def do_POST(self) -> None:
        raw = self.read_body()
        body = json.loads(raw) if self.headers["content-type"].startswith("application/json") else {}
        self.server.last = Received(self.path, dict(self.headers), raw)
        script = Script(body)
        path = self.path
        if script.failure:
            self.fail(script.failure)
        elif path.endswith("/count_tokens"):
            self.send_json({"input_tokens": 11})
        elif path.endswith("/messages"):
            self.send_events(anthropic_events(script)) if body.get("stream") else self.send_json(
                anthropic_whole(script)
            )
        elif path.endswith("/chat/completions"):
            self.send_events(chat_events(script)) if body.get("stream") else self.send_json(chat_whole(script))
        elif path.endswith("/completions"):
            self.send_json({"choices": [{"text": "middle", "finish_reason": "stop"}]})
        elif path.endswith("/images/edits"):
            self.send_json({"created": 1, "data": [{"b64_json": base64.b64encode(PICTURE).decode()}]})
        elif ":countTokens" in path:
            self.send_json({"totalTokens": 11})
        elif ":batchEmbedContents" in path:
            self.send_json({"embeddings": [{"values": [0.5, float(n)]} for n in range(len(body["requests"]))]})
        elif "IMAGE" in body.get("generationConfig", {}).get("responseModalities", []):
            picture = {"mimeType": "image/png", "data": base64.b64encode(PICTURE).decode()}
            self.send_json(gemini_chunk([{"inlineData": picture}], last=True))
        elif ":streamGenerateContent" in path:
            self.send_events(gemini_events(script))
        elif ":generateContent" in path:
            self.send_json(gemini_answer(script, gemini_parts(script), last=True))
        elif "/text-to-speech/" in path:
            self.send(200, "audio/mpeg", SOUND)
        elif "/listen" in path:
            words = [{"word": "hello", "punctuated_word": "Hello.", "start": 0.5, "end": 1.0}]
            heard = {"transcript": "Hello.", "words": words}
            results = {"channels": [{"alternatives": [heard]}], "utterances": [heard | {"start": 0.5, "end": 1.0}]}
            self.send_json({"metadata": {"duration": 1.5}, "results": results})
        else:
            self.fail("404")

    def read_body(self) -> bytes:
        if "content-length" in self.headers:
            return self.rfile.read(int(self.headers["content-length"]))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def fail(self, how: str) -> None:
        too_long = "the prompt exceeds the maximum number of tokens; prompt is too long"
        status, message = {"long": (400, too_long), "quota": (402, "no credit")}.get(how) or (int(how), "no")
        error = {"code": status, "message": f"{message} (key {KEY})", "internal": "raw-body-marker"}
        self.send(status, "application/json", json.dumps({"error": error}).encode())

    def send_json(self, body: Json) -> None:
        self.send(200, "application/json", json.dumps(body).encode())

    def send_events(self, events: Iterator[Json]) -> None:
        frames = ((f"event: {it['type']}\n" if "type" in it else "") + f"data: {json.dumps(it)}\n\n" for it in events)
        self.send(200, "text/event-stream", "".join(frames).encode())

    def send(self, status: int, content_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        if status == 429:
            self.send_header("retry-after", "90")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        """Keeps the tests' output clean."""


class Received:
    def __init__(self, path: str, headers: dict[str, str], body: bytes) -> None:
        self.path = path
        self.headers = {name.lower(): value for name, value in headers.items()}
        self.body = body


class Vendor(ThreadingHTTPServer):
    last: Received

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
