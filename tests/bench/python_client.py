"""The clients in Python: `python_client.py NAME TASK`. It runs the loop of `src/lib.rs`, on one event loop."""

import asyncio
import json
import os
import sys
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# Makes one call, and gives the text of its answer.
Client = Callable[[], Awaitable[str]]


def native(target: str, body: Json) -> Client:
    import tolmach

    host = tolmach.Host(target)

    async def call() -> str:
        started = host.generate(**body)
        if not body["stream"]:
            return (await started)["text"]
        return "".join([event["text"] async for event in started if event["type"] == "text"])

    return call


def transport(target: str, body: Json) -> Client:
    import openai
    import tolmach

    return chat(openai.AsyncOpenAI(**tolmach.Host(target).async_openai()).chat.completions.create, body)


def sdk(target: str, body: Json) -> Client:
    import openai

    return chat(openai.AsyncOpenAI(base_url=target, api_key=os.environ["VENDOR_KEY"]).chat.completions.create, body)


def litellm(target: str, body: Json) -> Client:
    # Or it downloads its table of prices.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    from litellm import acompletion

    return chat(acompletion, body | {"model": "openai/m", "api_base": target, "api_key": os.environ["VENDOR_KEY"]})


def any_llm(target: str, body: Json) -> Client:
    from any_llm import AnyLLM

    return chat(AnyLLM.create("openai", api_key=os.environ["VENDOR_KEY"], api_base=target).acompletion, body)


def chat(create: Callable[..., Awaitable[Any]], body: Json) -> Client:
    async def call() -> str:
        answer = await create(**body)
        return "".join([text async for text in deltas(answer)]) if body["stream"] else answer.choices[0].message.content

    return call


async def deltas(chunks: AsyncIterator[Any]) -> AsyncIterator[str]:
    async for chunk in chunks:
        if chunk.choices:
            yield chunk.choices[0].delta.content or ""


CLIENTS = {client.__name__: client for client in [native, transport, sdk, litellm, any_llm]}


async def repeat(client: Client, task: Json, calls: int, delay: float) -> list[float]:
    await asyncio.sleep(delay)
    end = time.perf_counter() + task["pace"]["seconds"]
    latencies: list[float] = []
    while len(latencies) < calls and (sent := time.perf_counter()) < end:
        text = await client()
        latencies.append(time.perf_counter() - sent)
        if zlib.crc32(text.encode()) != task["checksum"]:
            sys.exit("the answer is not the one that the vendor gave")
    return latencies


def pause(report: object) -> None:
    print(json.dumps(report), flush=True)
    sys.stdin.readline()


async def run(client: Client, task: Json) -> None:
    pace = task["pace"]
    await repeat(client, task, pace["warm_up"], 0)
    pause("ready")

    started = time.perf_counter()
    delays = [pace["spread"] * index / pace["clients"] for index in range(pace["clients"])]
    results = await asyncio.gather(*(repeat(client, task, pace["calls"], delay) for delay in delays))
    seconds = time.perf_counter() - started

    latencies = sorted(latency for result in results for latency in result)
    p50, p99, slowest = (latencies[(len(latencies) - 1) * percent // 100] * 1e3 for percent in [50, 99, 100])
    pause({"calls": len(latencies), "seconds": seconds, "p50_ms": p50, "p99_ms": p99, "max_ms": slowest})


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[2]).read_text())
    asyncio.run(run(CLIENTS[sys.argv[1]](given["target"], given["body"]), given))
