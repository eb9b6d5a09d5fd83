"""Runs the tests of OpenAI's npm package against the same server. $NODE_PATH says where it is installed."""

import os
import subprocess
from pathlib import Path


def test_node(gateway):
    command = ["node", "--test", Path(__file__).with_name("openai_sdk.test.cjs")]
    subprocess.run(command, env=os.environ | {"GATEWAY": gateway}, check=True, timeout=600)
