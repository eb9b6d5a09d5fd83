"""AI Horde's jobs, by the types of `horde-sdk`."""

import pytest
from horde_sdk.ai_horde_api.apimodels import ImageGenerateAsyncRequest, TextGenerateAsyncRequest
from strict import check


@pytest.mark.parametrize(
    "flags", ["--raw", "-s Brief --prefill Well --stop END --seed 1 --max-output-tokens 9 -t 1.5 --top-p 0"]
)
def test_text(wire, flags):
    sent = wire("ai-horde").run(f"chat {flags} Hi")
    assert sent.target == TextGenerateAsyncRequest.get_api_endpoint_subpath()
    check(sent.json, TextGenerateAsyncRequest)


@pytest.mark.parametrize("flags", ["", "-a map.png -n 2 --size 1000x5000 --quality low --format webp --seed 1"])
def test_image(wire, flags):
    sent = wire("ai-horde").run(f"image -o out {flags} Fox")
    assert sent.target == ImageGenerateAsyncRequest.get_api_endpoint_subpath()
    check(sent.json, ImageGenerateAsyncRequest)
