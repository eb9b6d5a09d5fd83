"""The async SDKs and the frameworks, as the manual sets them up. `tests/clients` has the sync SDKs."""

import asyncio
import re

import anthropic
import httpx
import httpx2
import openai
import pytest
from google import genai
from langchain_openai import ChatOpenAI
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from support import MANUAL, user


async def joined(stream, text_of):
    return "".join([text_of(each) or "" async for each in await stream])


def test_openai(host):
    create = openai.AsyncOpenAI(**host.async_openai()).chat.completions.create
    stream = create(model="chat", messages=user("one two"), stream=True)
    assert asyncio.run(joined(stream, lambda chunk: chunk.choices[0].delta.content)) == "one two"


def test_anthropic(host):
    create = anthropic.AsyncAnthropic(**host.async_anthropic()).messages.create
    assert asyncio.run(create(model="chat", messages=user("one two"), max_tokens=9)).content[0].text == "one two"


def test_google(host):
    client = genai.Client(**host.google())
    stream = client.aio.models.generate_content_stream(model="chat", contents="one two")
    assert asyncio.run(joined(stream, lambda chunk: chunk.text)) == "one two"


def test_langchain(host):
    model = ChatOpenAI(model="chat", **host.langchain())
    assert "".join(chunk.content for chunk in model.stream("one two")) == "one two"
    assert asyncio.run(model.ainvoke("one two")).content == "one two"


def test_pydantic_ai(host):
    agent = Agent(OpenAIChatModel("chat", provider=OpenAIProvider(**host.async_openai())))
    assert asyncio.run(agent.run("one two")).output == "one two"


def test_the_older_httpx_streams_too(host):
    request = {"model": "vendor", "messages": user("hold"), "stream": True}
    with httpx.Client(transport=host.transport(), timeout=None) as client:
        with client.stream("POST", "http://any/v1/chat/completions", json=request) as response:
            assert "hold" in next(response.iter_lines())
        with pytest.raises(httpx.ReadTimeout):
            client.post("http://any/v1/chat/completions", json=request, timeout=0.05)


def test_a_proxy_in_the_environment_gets_nothing(host, vendor, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", vendor.url)
    client = openai.OpenAI(**host.openai(), max_retries=0)
    assert client.chat.completions.create(model="echo", messages=user("Hi")).choices[0].message.content == "Hi"
    assert not vendor.asked.is_set()


def test_each_line_of_the_manual_makes_its_client(host):
    lines = re.findall(r"`([\w.]+\([^`]*(?:\*\*|=)host\.[^`]*)`", MANUAL)
    made = [type(eval(line, globals() | {"host": host})) for line in lines]
    sdks = [openai.OpenAI, openai.AsyncOpenAI, anthropic.Anthropic, anthropic.AsyncAnthropic, genai.Client]
    assert made == [*sdks, ChatOpenAI, OpenAIChatModel, httpx2.Client]
