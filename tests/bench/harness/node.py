"""The Node package against the AI SDK and the `openai` package, each on one event loop."""

import statistics
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from .calls import WORKLOADS, chat
from .report import Table, median_cpu, ratio, verdict
from .rig import Pace, Rig, Run
from .ways import check

