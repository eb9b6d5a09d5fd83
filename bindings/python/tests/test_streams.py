"""Tokens come as they are sent, a slow reader slows the vendor, and every way of leaving closes its connection."""

import asyncio
import threading
import time

import openai
import pytest
import tolmach
import uvloop
from support import PATIENCE, first_text, user

each_loop = pytest.mark.parametrize("run_loop", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])


def chat(client, prompt):
    return client.chat.completions.create(model="vendor", messages=user(prompt), stream=True)


@pytest.fixture
def client(host):
    return openai.OpenAI(**host.openai(), max_retries=0)


def test_tokens_come_before_the_end(host, client, vendor):
    call = host.generate("hold", model="vendor")
    stream = chat(client, "hold")
    assert first_text(call) == next(stream).choices[0].delta.content == "hold"
    vendor.release.set()
    assert first_text(call) == next(stream).choices[0].delta.content == "released"


@pytest.mark.parametrize("way", ["native", "transport"])
def test_a_slow_reader_slows_the_vendor(host, client, vendor, way):
    stream = iter(host.generate("flood", model="vendor") if way == "native" else chat(client, "flood"))
    assert vendor.stalled.wait(PATIENCE) and not vendor.hung_up.is_set()
    assert len([next(stream) for _ in range(100)]) == 100


def test_dropping_a_call(host, vendor):
    assert first_text(host.generate("hold", model="vendor")) == "hold"
    assert vendor.hung_up.wait(PATIENCE)


def test_leaving_a_with_block_while_the_vendor_is_stalled(host, vendor):
    with host.generate("flood", model="vendor") as call:
        assert vendor.stalled.wait(PATIENCE)
    assert vendor.hung_up.wait(PATIENCE)
    with pytest.raises(tolmach.Error, match=r"^cancelled"):
        call.answer()


def test_cancelling_from_another_thread(host, vendor):
    call = host.generate("hold", model="vendor")
    first_text(call)
    threading.Timer(0.05, call.cancel).start()
    with pytest.raises(tolmach.Error, match=r"^cancelled") as caught:
        list(call)
    assert caught.value.attempts[0]["provider"] == "vendor" and vendor.hung_up.wait(PATIENCE)


def test_a_deadline(host):
    with pytest.raises(tolmach.Error, match=r"^timeout"):
        host.generate("Hi", model="silent", timeout=0.05).answer()


def test_closing_an_sdks_stream(client, vendor):
    with chat(client, "hold") as stream:
        next(stream)
    assert vendor.hung_up.wait(PATIENCE)


def test_an_sdks_timeout(host, client):
    with pytest.raises(openai.APITimeoutError):
        client.chat.completions.create(model="silent", messages=user("Hi"), timeout=0.05)
    other = openai.AsyncOpenAI(**host.async_openai(), max_retries=0)
    with pytest.raises(openai.APITimeoutError):
        asyncio.run(other.chat.completions.create(model="silent", messages=user("Hi"), timeout=0.05))


@each_loop
@pytest.mark.parametrize("prompt", ["mute", "hold"])
@pytest.mark.parametrize("way", ["events", "answer", "transport"])
def test_cancelling_a_task(host, vendor, run_loop, prompt, way):
    kept = []

    async def read():
        if way == "transport":
            kept.append(await chat(openai.AsyncOpenAI(**host.async_openai()), prompt))
        else:
            kept.append(host.generate(prompt, model="vendor"))
        return await kept[0] if way == "answer" else [each async for each in kept[0]]

    async def main():
        task = asyncio.create_task(read())
        assert await asyncio.to_thread(vendor.asked.wait, PATIENCE)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert await asyncio.to_thread(vendor.hung_up.wait, PATIENCE)

    run_loop(main())


@each_loop
def test_many_calls_on_one_loop(host, run_loop):
    async def main():
        return await asyncio.gather(*(host.generate(f"call {number}", model="echo") for number in range(200)))

    assert [answer["text"] for answer in run_loop(main())] == [f"call {number}" for number in range(200)]


@pytest.mark.parametrize("way", ["native", "transport"])
def test_a_stream_that_is_ahead_of_its_reader_leaves_the_loop_its_turns(host, way):
    async def read():
        if way == "native":
            stream = host.generate("flood", model="vendor")
        else:
            stream = await chat(openai.AsyncOpenAI(**host.async_openai()), "flood")
        # Each item has 4,000 characters, and a batch or a chunk has far fewer than 200 such.
        turns = []
        async for _ in stream:
            turns.append(asyncio.create_task(asyncio.sleep(0)))
            # The next batch is there by the time that it is asked for.
            time.sleep(0.002)  # noqa: ASYNC251
            if len(turns) == 600:
                return all(turn.done() for turn in turns[:200])

    assert asyncio.run(read())
