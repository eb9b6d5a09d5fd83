"""Anthropic's Python SDK, unmodified, against providers of other wires and one of its own."""

import anthropic
import pytest
from scripted_vendor import KEY, THOUGHT

WEATHER = {"name": "weather", "input_schema": {"type": "object", "properties": {"city": {"type": "string"}}}}

each_wire = pytest.mark.parametrize("model", ["chat", "gemini", "claude"])
each_way = pytest.mark.parametrize("streamed", [False, True])


@pytest.fixture(scope="module")
def client(host):
    with anthropic.Anthropic(**host.anthropic("client-key"), max_retries=0, timeout=120) as client:
        yield client


def user(content):
    return [{"role": "user", "content": content}]


def ask(client, streamed, **request):
    if not streamed:
        return client.messages.create(max_tokens=2048, **request)
    with client.messages.stream(max_tokens=2048, **request) as stream:
        return stream.get_final_message()


@each_wire
@each_way
def test_messages(client, model, streamed):
    answer = ask(client, streamed, model=model, system="Be brief.", messages=user("Hi"))
    assert ([block.text for block in answer.content], answer.stop_reason) == (["Héllo there."], "end_turn")
    assert (answer.model, answer.usage.input_tokens, answer.usage.output_tokens) == ("m-1", 11, 7)


@each_wire
@each_way
def test_tool_loop(client, model, streamed):
    request = {"model": model, "tools": [WEATHER], "thinking": {"type": "enabled", "budget_tokens": 1024}}
    first = ask(client, streamed, **request, messages=user("Weather?"))
    thinking, call = first.content[:2]
    assert (thinking.thinking, call.input, first.stop_reason) == (THOUGHT, {"city": "Oslo"}, "tool_use")
    result = {"type": "tool_result", "tool_use_id": call.id, "content": "12 degrees"}
    history = [*user("Weather?"), {"role": "assistant", "content": first.content}, *user([result])]
    assert ask(client, streamed, **request, messages=history).content[0].text == "It is 12 degrees."


def test_version_and_betas_reach_an_anthropic_provider_and_the_clients_key_does_not(client, vendor):
    client.beta.messages.create(
        model="claude", max_tokens=9, messages=user("Hi"), betas=["one", "two"], service_tier="auto"
    )
    headers = vendor.last.headers
    assert (headers["anthropic-beta"], headers["anthropic-version"]) == (
        "one,two",
        client.default_headers["anthropic-version"],
    )
    assert headers["x-api-key"] == KEY and "client-key" not in str(headers)
    assert b'"service_tier":"auto"' in vendor.last.body


@each_way
@pytest.mark.parametrize(
    ("failure", "raised", "status", "words"),
    [
        ("400", anthropic.BadRequestError, 400, "invalid_request_error"),
        ("long", anthropic.BadRequestError, 400, "400 prompt is too long"),
        ("401", anthropic.AuthenticationError, 401, "not yours"),
        ("quota", anthropic.APIStatusError, 402, "billing_error"),
        ("403", anthropic.PermissionDeniedError, 403, "permission_error"),
        ("404", anthropic.NotFoundError, 404, "not_found_error"),
        ("429", anthropic.RateLimitError, 429, "rate_limit_error"),
        ("503", anthropic.OverloadedError, 529, "overloaded_error"),
    ],
)
def test_errors(client, failure, raised, status, words, streamed):
    with pytest.raises(raised, match=words) as caught:
        ask(client, streamed, model=f"anthropic-{failure}", messages=user(f"fail {failure}"))
    response = caught.value.response
    assert response.status_code == status and caught.value.request_id.startswith("req_")
    assert KEY not in response.text and "raw-body-marker" not in response.text
    assert failure != "429" or 0 < int(response.headers["retry-after"]) <= 90


def test_a_wrong_key(client):
    with pytest.raises(anthropic.AuthenticationError, match="not one of this server's"):
        ask(client.with_options(api_key="wrong"), False, model="gemini", messages=user("Hi"))


@each_wire
def test_a_cut_stream_raises_after_its_text(client, model):
    seen = []
    with (
        pytest.raises(anthropic.APIStatusError, match="api_error"),
        client.messages.stream(model=model, max_tokens=9, messages=user("cut")) as stream,
    ):
        seen.extend(stream.text_stream)
    assert "".join(seen) == "Héllo there."


@pytest.mark.parametrize("model", ["gemini", "claude"])
def test_count_tokens(client, model):
    assert client.messages.count_tokens(model=model, messages=user("Hi"), tools=[WEATHER]).input_tokens == 11


def test_count_tokens_where_the_vendor_does_not(client):
    count = client.messages.count_tokens(model="chat", messages=user("Hi there"))
    assert count.input_tokens > 0 and count.estimated


def test_models(client):
    assert {"claude/m", "gemini/models/m"} <= {model.id for model in client.models.list()}
    assert client.models.retrieve("gemini/models/m").type == "model"
