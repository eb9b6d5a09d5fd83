"""Bedrock's wire, by botocore's model of the service, and the host's signature, by botocore's own."""

import re
from functools import cache
from urllib.parse import parse_qsl, unquote, urlsplit

import botocore.session
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.serialize import create_serializer
from botocore.validate import validate_parameters
from strict import check_texts

ARN = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-sonnet-4-5-20250929-v1:0"
NOVA = "us.amazon.nova-2-lite-v1:0"


@cache
def service(name):
    return botocore.session.get_session().get_service_model(name)


def check(sent, operation):
    operation = service("bedrock-runtime").operation_model(operation)
    parameters = sent.json | {"modelId": unquote(sent.target.split("/")[2])}
    validate_parameters(parameters, operation.input_shape)
    check_texts(parameters, operation.input_shape)
    assert sent.target == create_serializer("rest-json").serialize_to_request(parameters, operation)["url_path"]


@pytest.mark.parametrize(
    "flags",
    [
        "-s Brief -a map.png -a report.pdf -a speech.wav --schema schema.json",
        "--tools tools.json --tool-choice weather --stop END --seed 1 --max-output-tokens 9 -t 1.5 --top-p 0.5",
        "--tools tools.json --tool-choice required --reasoning-effort minimal --prefill Well",
        f"-m p/{ARN} --reasoning-effort high -t 0.5",
        "-m p/global.anthropic.claude-opus-5-6 --reasoning-effort max",
    ],
)
def test_chat(wire, flags):
    check(wire("bedrock", default_model=NOVA).run(f"chat {flags} Hi"), "ConverseStream")


def test_count(wire):
    sent = wire("bedrock", default_model=ARN).run("tokens -s Brief -a map.png --tools tools.json Hi")
    check(sent, "CountTokens")


def test_models(wire):
    rig = wire("bedrock")
    rig.replies += [{"modelSummaries": []}, {"inferenceProfileSummaries": [], "nextToken": "a+b/="}]
    url = urlsplit(rig.run("models").target)
    query = dict(parse_qsl(url.query))
    operation = service("bedrock").operation_model("ListInferenceProfiles")
    validate_parameters(query | {"maxResults": int(query["maxResults"])}, operation.input_shape)
    assert (url.path, query["nextToken"]) == (operation.http["requestUri"], "a+b/=")


def test_a_tool_conversation_with_reasoning(wire):
    content = [
        {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "c2+/ZW=="}}},
        {"reasoningContent": {"redactedContent": "aGlkZQ=="}},
        {"toolUse": {"toolUseId": "tooluse_1", "name": "weather", "input": {"city": "Oslo"}}},
    ]
    reply = {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": "tool_use"}
    sent = wire("bedrock", default_model=ARN).converse(reply, reasoning_effort="low")
    check(sent, "Converse")
    assert sent.json["messages"][1]["content"] == content
    assert sent.json["additionalModelRequestFields"]["thinking"]["type"] == "enabled"


@pytest.mark.parametrize("choice", ["auto", "none"])
def test_another_vendors_history(wire, choice):
    check(wire("bedrock", default_model=ARN).converse(tool_choice=choice), "Converse")


@pytest.mark.parametrize(("token", "repeats"), [(None, 1), ("session/token+of=some-length", 1), (None, 30_000)])
def test_the_signature_is_botocores(wire, token, repeats):
    credentials = Credentials("AKIDEXAMPLE", "made/up+secret-of-forty-characters-12345", token)
    key = ":".join(filter(None, [credentials.access_key, credentials.secret_key, token]))
    auth = {"sigv4": {"service": "bedrock", "region": "eu-west-1"}}
    rig = wire("bedrock-iam", api_key=key, auth=auth, default_model=ARN)
    sent = rig.run("chat" + " Grüß Gott" * repeats)
    assert sent.headers["x-amz-security-token"] == token

    names = re.search(r"SignedHeaders=([^,]+)", sent.headers["authorization"])[1].split(";")
    assert {"host", "content-type", "x-amz-date"} <= set(names)
    request = AWSRequest("POST", rig.url + sent.target, {name: sent.headers[name] for name in names}, sent.body)
    request.context["timestamp"] = sent.headers["x-amz-date"]
    signer = SigV4Auth(credentials, "bedrock", "eu-west-1")
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    expected = f"Credential={signer.scope(request)}, SignedHeaders={';'.join(names)}, Signature={signature}"
    assert sent.headers["authorization"] == f"AWS4-HMAC-SHA256 {expected}"
