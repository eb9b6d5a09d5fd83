"""The mock refuses what it claims to. Each case spoils the second request of a tool loop that is otherwise right."""

import json
from email.message import Message

import pytest
from strict import Mismatch
from vendor.server import WIRES
from vendor.wire import Call, Refusal, Request, Turn

SCHEMA = {"type": "object", "properties": {}}
MARK = {"cache_control": {"type": "ephemeral"}}


def chat(answer):
    body = {"model": "m", "tools": [{"type": "function", "function": {"name": "tides", "parameters": SCHEMA}}]}
    body["messages"] = [{"role": "user", "content": "When?"}]
    if answer:
        said = answer["choices"][0]["message"]
        body["messages"] += [said, {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "Noon"}]
    return "/v1/chat/completions", body


def responses(answer):
    body = {"model": "m", "store": False, "tools": [{"type": "function", "name": "tides", "parameters": SCHEMA}]}
    body["input"] = [{"role": "user", "content": "When?"}]
    if answer:
        result = {"type": "function_call_output", "call_id": answer["output"][-1]["call_id"], "output": "Noon"}
        body["input"] += [*answer["output"], result]
    return "/v1/responses", body


def messages(answer):
    body = {"model": "m", "max_tokens": 9, "tools": [{"name": "tides", "input_schema": SCHEMA}]}
    body["messages"] = [{"role": "user", "content": "When?"}]
    if answer:
        result = {"type": "tool_result", "tool_use_id": answer["content"][-1]["id"], "content": "Noon"}
        body["messages"] += [{"role": "assistant", "content": answer["content"]}, {"role": "user", "content": [result]}]
    return "/v1/messages", body


def gemini(answer):
    body = {"tools": [{"functionDeclarations": [{"name": "tides", "parametersJsonSchema": SCHEMA}]}]}
    body["contents"] = [{"role": "user", "parts": [{"text": "When?"}]}]
    if answer:
        said = answer["candidates"][0]["content"]
        result = {"id": said["parts"][-1]["functionCall"]["id"], "name": "tides", "response": {"output": "Noon"}}
        body["contents"] += [said, {"role": "user", "parts": [{"functionResponse": result}]}]
    return "/v1beta/models/m:generateContent", body


def converse(answer):
    body = {"toolConfig": {"tools": [{"toolSpec": {"name": "tides", "inputSchema": {"json": SCHEMA}}}]}}
    body["messages"] = [{"role": "user", "content": [{"text": "When?"}]}]
    if answer:
        said = answer["output"]["message"]
        result = {"toolUseId": said["content"][-1]["toolUse"]["toolUseId"], "content": [{"text": "Noon"}]}
        body["messages"] += [said, {"role": "user", "content": [{"toolResult": result}]}]
    return "/model/m/converse", body


# The wire, a place in the body, what is put there (None takes it out), and words of the refusal
FAULTS = [
    (chat, "novel", 1, "has no"),
    (chat, "tools/0/function/name", "a.b", "tool name"),
    (chat, "messages/1/tool_calls/0/id", "c" * 41, "call id"),
    (chat, "messages/2", None, "0 results"),
    (responses, "input/3/novel", 1, "has no"),
    (responses, "input/1", None, "without its reasoning"),
    (responses, "input/1", {"type": "item_reference", "id": "rs_1"}, "not found"),
    (responses, "input/1/encrypted_content", None, "not found"),
    (responses, "input/1/encrypted_content", "b3RoZXI=", "could not be verified"),
    (responses, "input/2/phase", None, "lost its phase"),
    (responses, "input/3/id", "call_1", "item id"),
    (responses, "input/4", None, "0 results"),
    (responses, "previous_response_id", "resp_1", "not found"),
    (messages, "novel", 1, "has no"),
    (messages, "system", "Be brief.", "another history"),
    (messages, "tools/0/description", "Tides", "another history"),
    (messages, "messages/2/content/0/content", [{"type": "text", "text": "Noon"} | MARK] * 5, "cache marks"),
    (messages, "messages/1/content/0", None, "without its thinking"),
    (messages, "messages/1/content/0/thinking", "Other", "altered"),
    (messages, "messages/1/content/0/signature", "b3RoZXI=", "invalid signature"),
    (messages, "messages/2/content", "Well?", "0 results"),
    (messages, "tool_choice", {"type": "any"}, "forced tool"),
    (gemini, "contents/0/parts/0/novel", 1, "Extra inputs"),
    (gemini, "tools/0/functionDeclarations/0/name", "1st", "tool name"),
    (gemini, "contents/1/parts/1/thoughtSignature", None, "lacks a thought signature"),
    (gemini, "contents/1/parts/1/thoughtSignature", "b3RoZXI=", "corrupted"),
    (gemini, "contents/2", None, "0 responses"),
    (converse, "novel", 1, "Unknown parameter"),
    (converse, "toolConfig", None, "needs a toolConfig"),
    (converse, "toolConfig/tools/0/toolSpec/name", "t" * 65, "too long"),
    (converse, "messages/0/content/0/text", "Where?", "another history"),
    (converse, "messages/1/content/0", None, "without its thinking"),
    (converse, "system", [{"cachePoint": {"type": "default"}}] * 5, "cache marks"),
]


def request(path, body):
    headers = Message()
    headers["anthropic-version"] = "2023-06-01"
    return Request(path, headers, json.loads(json.dumps(body)))


def put(body, place, value):
    *parents, last = [int(step) if step.isdigit() else step for step in place.split("/")]
    for step in parents:
        body = body[step]
    if value is None:
        del body[last]
    else:
        body[last] = value


@pytest.mark.parametrize(("write", "place", "value", "refusal"), FAULTS)
def test_refusal(write, place, value, refusal):
    wire = WIRES[write.__name__]()
    first = request(*write(None))
    prompt = wire.read(first)
    answer = wire.answer(first, prompt, Turn("I look.", [Call(prompt.tools[0], {})]))
    second = request(*write(answer))
    assert wire.read(second).results == ["Noon"]
    put(second.body, place, value)
    with pytest.raises((Refusal, Mismatch), match=refusal):
        wire.read(second)
