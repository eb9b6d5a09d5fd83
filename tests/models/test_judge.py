"""The judge itself, called directly: a judge that refused nothing would pass everything."""

import json
from contextlib import closing
from http.client import HTTPConnection

import faults
import pytest
from client import Outcome
from dialects import WRITERS, in_dialect
from judge import Verdict
from rules import Rules
from settings import EVERYDAY, Settings


def post(judge, path, body):
    """Gives the settings that were refused, and the answer."""
    with closing(HTTPConnection("127.0.0.1", judge.server_port, timeout=60)) as connection:
        connection.request("POST", path, json.dumps(body))
        response = connection.getresponse()
        answer = json.load(response)
    [verdict] = judge.verdicts.pop("case-0000")
    assert response.status == (400 if verdict.refusals else 200)
    return " ".join(refusal.setting for refusal in verdict.refusals), answer


@pytest.mark.parametrize(
    ("provider_type", "wire", "model", "setting", "refused"),
    [
        ("openai", "chat", "gpt-6.2-sol", "plain", ""),
        ("openai", "chat", "gpt-6.2-sol", "tools", "tools"),
        ("openai", "responses", "gpt-6.2-sol", "tools", ""),
        ("openai", "chat", "gpt-6.2-sol", "effort max", "effort"),
        ("openai", "responses", "gpt-6.2-sol", "effort max", ""),
        ("openai", "responses", "gpt-6.2-sol", "effort none", "effort"),
        ("openai", "responses", "gpt-6.2-sol", "temperature and top_p", "temperature top_p"),
        ("openai", "responses", "gpt-6.2-sol", "large limit", "limit"),
        ("openai", "chat", "gpt-5.4", "temperature and top_p", ""),
        ("openai", "chat", "gpt-5.4", "tools with an effort", "tools"),
        ("openai", "chat", "gpt-5.5-pro", "plain", "model"),
        ("openai", "chat", "gpt-4.1", "effort low", "effort"),
        ("openai", "chat", "gpt-6.2-sol-mini", "tools", "tools"),
        ("anthropic", "messages", "claude-opus-5-6", "forced tool", "forced"),
        ("anthropic", "messages", "claude-opus-5-6", "budget", "thinking"),
        ("anthropic", "messages", "claude-opus-5-6", "effort max", ""),
        ("anthropic", "messages", "claude-opus-5-6", "large limit", "limit"),
        ("anthropic", "messages", "claude-sonnet-5-5", "effort none", "thinking"),
        ("anthropic", "messages", "claude-sonnet-4-6", "effort xhigh", "effort"),
        ("anthropic", "messages", "claude-sonnet-4-6", "temperature with an effort", "temperature"),
        ("anthropic", "messages", "claude-haiku-4-5", "temperature and top_p", "top_p"),
        ("anthropic", "messages", "claude-haiku-4-5", "effort low", "effort thinking"),
        ("anthropic", "messages", "claude-haiku-4-5", "budget", ""),
        ("gemini", "gemini", "gemini-3.1-pro-preview", "effort minimal", "effort"),
        ("gemini", "gemini", "gemini-3.1-pro-preview", "effort none", "thinking"),
        ("gemini", "gemini", "gemini-3.1-pro-preview", "effort high", ""),
        ("cerebras", "chat", "gpt-oss-120b", "effort none", "effort"),
        ("deepseek", "chat", "deepseek-v4-pro", "forced tool", "forced"),
        ("deepseek", "chat", "deepseek-v4-pro", "response schema", "schema"),
        ("groq", "chat", "qwen/qwen3.8-27b", "effort high", "effort"),
        ("mistral", "chat", "mistral-small-latest", "effort medium", "effort"),
        ("mistral", "chat", "mistral-small-latest", "effort high", ""),
        ("openrouter", "chat", "anthropic/claude-opus-5.6", "effort none", "effort"),
        ("together", "chat", "deepseek-ai/DeepSeek-V4.1-Flash", "forced tool", "forced"),
        ("xai", "chat", "grok-4.7", "stop sequences", "stop"),
    ],
)
def test_verdicts(judge, provider_type, wire, model, setting, refused):
    path, body = WRITERS[wire](model, "case-0000", in_dialect(wire, EVERYDAY[setting]), stream=False)
    assert post(judge, f"/{provider_type}{path}", body)[0] == refused


@pytest.mark.parametrize(
    ("model", "fields", "refused"),
    [
        ("global.xai.grok-4.7", {"inferenceConfig": {"topP": 0.5, "stopSequences": ["END"]}}, "top_p stop"),
        ("global.xai.grok-4.7", {"additionalModelRequestFields": {"reasoning": {"effort": "high"}}}, ""),
        ("global.xai.grok-4.7", {"additionalModelRequestFields": {"reasoning_effort": "high"}}, "maker_fields"),
        ("openai.gpt-oss-120b-1:0", {"additionalModelRequestFields": {"reasoning_effort": "none"}}, "effort"),
        ("global.anthropic.claude-opus-5-6", {"inferenceConfig": {"temperature": 0.5}}, "temperature"),
        ("us.meta.llama3-3-70b-instruct-v1:0", {"toolConfig": {"toolChoice": {"tool": {"name": "a"}}}}, "forced"),
    ],
)
def test_verdicts_on_bedrock(judge, model, fields, refused):
    body = fields | {"messages": [{"role": "user", "content": [{"text": "case-0000"}]}]}
    assert post(judge, f"/bedrock/model/{model}/converse", body)[0] == refused


@pytest.mark.parametrize(("prompt", "finish"), [("case-0000", "stop"), ("case-0000 Call weather.", "tool_calls")])
def test_a_tool_is_called_only_when_that_is_asked_for(judge, prompt, finish):
    path, body = WRITERS["chat"]("gpt-4.1", prompt, EVERYDAY["tools"], stream=False)
    _, answer = post(judge, f"/openai{path}", body)
    assert answer["choices"][0]["finish_reason"] == finish


@pytest.mark.parametrize(
    ("rules", "warning", "lost", "silent"),
    [
        (Rules(sampling=False), "`temperature` was left out", False, False),
        (Rules(sampling=False), "`seed` was left out", False, True),
        (Rules(sampling=True), "`temperature` was left out", True, False),
    ],
)
def test_a_dropped_setting_needs_a_reason_and_a_warning(rules, warning, lost, silent):
    outcome = Outcome(Settings(temperature=0.5), [Verdict(Settings(), rules, [])], None, "", set(), [warning])
    assert any(faults.lost(outcome)) == lost
    assert any(faults.silent(outcome)) == silent
