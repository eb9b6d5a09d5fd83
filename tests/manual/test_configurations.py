"""`tolmach check`, which uses no network, takes each configuration in the manual."""

import re
import shutil

import pytest
import yaml
from pages import ROOT, blocks, first
from vendor.server import VENDOR_KEY

# Its YAML is test cases.
CONFORMANCE = ROOT / "docs/reference/conformance.md"
CONFIGURATIONS = [
    pytest.param(block.text, id=f"{page.relative_to(ROOT)}:{number}")
    for page in sorted(set(ROOT.glob("docs/**/*.md")) - {CONFORMANCE})
    for number, block in enumerate(blocks(str(page)))
    if block.language == "yaml" and not block.text.startswith("# LiteLLM")
]


@pytest.mark.usefixtures("keys")
@pytest.mark.parametrize("text", CONFIGURATIONS)
def test_it_is_valid(reader, build, text):
    usual = {"providers": yaml.safe_load(first("docs/guides/routing.md", "yaml"))["providers"]}
    if "providers" not in yaml.safe_load(text):
        text += yaml.safe_dump(usual)
    (reader.folder / "tolmach.yaml").write_text(text.replace("5d1e…", "5d1e" * 16))
    reader.environment = dict.fromkeys(re.findall(r"\$\{(\w+)\}", text), VENDOR_KEY) | reader.environment
    if "acme.wasm" in text:
        shutil.copy(
            build.parent / "adapters/wasm32-wasip2/guest-dev/tolmach_adapter_echo.wasm", reader.folder / "acme.wasm"
        )
    if "privkey.pem" in text:
        reader.run(
            "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout privkey.pem -out fullchain.pem"
        )
    assert " ok " in reader.run("tolmach check --config tolmach.yaml")
