"""Runs the real program, named by $TOLMACH, against a vendor on loopback that keeps what it is sent."""

from contextlib import ExitStack

import pytest
from rig import Rig


@pytest.fixture
def wire(tmp_path):
    """Makes a `Rig` for a provider type, with any further settings of the provider."""
    with ExitStack() as stack:
        yield lambda provider_type, **settings: stack.enter_context(Rig(tmp_path, provider_type, settings))
