"""The requests that are made, and the answer that each must get. A prompt tells the vendor what to say."""

import struct
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

WORDS = [" the", " quick", " naïve", " fox", " 跳过", " over", " lazy", " dogs."]
CODE = 'fn main() {\n    println!("héllo"); // reads the file and reports what changed\n}\n'
PNG = b"\x89PNG\r\n\x1a\n"
MP3 = b"ID3"


@dataclass(frozen=True)
class Call:
    job: str
    # As OpenAI's API takes it, with no model and no attachment.
    body: Json
    # The text, the calls' arguments, the media, or the vectors or a ranking's indexes as 32-bit floats.
    answer: bytes
    attachment: bytes | None = None


def text(tokens: int) -> str:
    return "The" + "".join(WORDS[index % len(WORDS)] for index in range(1, tokens))


def media(start: bytes, size: int) -> bytes:
    return (start + bytes(range(256)) * (size // 256 + 1))[:size]


def floats(values: list[float]) -> bytes:
    return struct.pack(f"<{len(values)}f", *values)


def tool(index: int) -> Json:
    path = {"type": "string", "description": "A path, relative to the folder that is open."}
    function = {
        "name": f"tool_{index}",
        "description": "Reads a file and returns the lines that were asked for. " * 4,
        "parameters": {"type": "object", "properties": {"path": path, "from": path, "to": path}, "required": ["path"]},
    }
    return {"type": "function", "function": function}


def conversation(prompt: str, *, stream: bool = True, turns: int = 0, turn: str = CODE, tools: int = 0) -> Json:
    history = [{"role": ["user", "assistant"][index % 2], "content": turn} for index in range(turns)]
    system = {"role": "system", "content": "You are a careful assistant."}
    body = {"stream": stream, "messages": [system, *history, {"role": "user", "content": prompt}]}
    return {**body, "tools": [tool(index) for index in range(tools)]} if tools else body


def chat(tokens: int, gap_ms: int = 0, picture_bytes: int = 0, **shape: Any) -> Call:
    body = conversation(f"Say something. tokens={tokens} gap_ms={gap_ms}", **shape)
    return Call("chat", body, text(tokens).encode(), media(PNG, picture_bytes) or None)


def echo(tokens: int) -> Call:
    return Call("chat", conversation(text(tokens)), text(tokens).encode())


def tool_calls(count: int, tokens: int) -> Call:
    body = conversation(f"Read them. tool_calls={count} tokens={tokens}", tools=1)
    return Call("chat", body, f'{{"path":"{text(tokens)}"}}'.encode() * count)


def speech(size: int) -> Call:
    return Call("speak", {"input": f"Say something. bytes={size}"}, media(MP3, size))


def transcription(size: int) -> Call:
    tokens = size // 6000
    return Call("transcribe", {}, text(tokens).encode(), media(MP3 + f" tokens={tokens} ".encode(), size))


def image(size: int) -> Call:
    return Call("image", {"prompt": f"A fox. bytes={size}"}, media(PNG, size))


def embeddings(count: int) -> Call:
    vector = floats([(index * 37 % 1999 - 999) / 31337 for index in range(1536)])
    return Call("embed", {"input": [f"passage: {index} {text(24)}" for index in range(count)]}, vector * count)


def rerank(count: int) -> Call:
    body = {"query": text(8), "documents": [f"passage: {index} {text(24)}" for index in range(count)]}
    return Call("rerank", body, floats(list(reversed(range(count)))))


# What gateways and libraries are compared on.
WORKLOADS = {
    # A short prompt and a 20-token answer, not streamed.
    "small": chat(20, stream=False),
    # 200 streamed tokens that arrive at once.
    "burst": chat(200),
    # The same, after a 200 KB conversation with 20 tools.
    "agent": chat(200, turns=100, turn=CODE * 22, tools=20),
    # 100 streamed tokens, one every 20 ms, as a vendor sends them.
    "paced": chat(100, gap_ms=20),
}
