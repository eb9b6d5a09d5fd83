"""The `local` adapter against one thread of llama.cpp, on the same file."""

import json
import re
import shutil
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable

from .processes import Failure
from .report import Table, verdict
from .rig import FIRST, Command, Cost, Rig

# A small model goes on counting for as long as it is asked to. Each digit, space and " a" is one token.
COUNTING = "1 2 3 4 5 6 7 8"
PROMPT_TOKENS = 512
ANSWER_TOKENS = 128
MAX_SECONDS = 2
GREEDY = 'local={"repeat_penalty":1}'

# Gives the command that continues a prompt by so many tokens.
Engine = Callable[[str, int], Command]


def run(rig: Rig) -> Table:
    if not shutil.which("llama-completion"):
        raise Failure("llama.cpp's llama-completion is not on the PATH")
    # Only this has the user's own variables, which say where models are kept.
    download = subprocess.run(
        [rig.options.tolmach, "download", "local"], stdout=subprocess.PIPE, text=True, check=False
    )
    if download.returncode:
        raise Failure("the model could not be downloaded")
    model = download.stdout.strip()
    chat: Command = [rig.options.tolmach, "chat", "-m", f"local/{model}", "-t", 0, "--extra", GREEDY]
    theirs: Command = ["llama-completion", "-m", model, "-t", 1, "--temp", 0, "-c", 1024, "-no-cnv", "--no-warmup"]
    engines: dict[str, Engine] = {
        "tolmach": lambda prompt, tokens: [*chat, "--raw", "--max-tokens", tokens, prompt],
        "llama.cpp": lambda prompt, tokens: [*theirs, "--no-display-prompt", "-n", tokens, "-p", prompt],
    }

    # This warms the caches too.
    answer, _, _ = rig.execute([*chat, "--json", "What is the capital of France?"])
    if "Paris" not in json.loads(answer)["text"]:
        raise Failure(f"the capital of France is not in {answer!r}")
    log = subprocess.run(list(map(str, [*engines["llama.cpp"]("a", 1), "-v"])), capture_output=True, check=False).stderr
    features = re.findall(r"(\w+) = 1", log.decode(errors="replace").partition("| CPU :")[2].partition("\n")[0])

    samples: dict[str, list[dict[str, float]]] = defaultdict(list)
    first_ms = []
    for _ in rig.rounds:
        first_ms.append(rig.execute([*chat, "--max-tokens", 1, "What is the capital of France?"])[1])
        for name, engine in engines.items():
            samples[name].append(measure(rig, engine))

    def median(name: str, key: str) -> float:
        return statistics.median(sample[key] for sample in samples[name])

    def judged(key: str, least: float) -> str:
        ratio = statistics.median(ours[key] / other[key] for ours, other in zip(*samples.values(), strict=True))
        return f"{ratio:.2f} (at least {least}) {verdict(ratio >= least)}"

    first = statistics.median(first_ms) / 1000
    rows = [
        ["engine", "prompt tokens a second", "answer tokens a second", "ms of CPU to a first token", "peak MiB"],
        *([name, *(f"{median(name, key):.0f}" for key in samples[name][0])] for name in engines),
        ["ratio", judged("prompt", 0.5), judged("answer", 1), "", ""],
        [],
        ["program", f"seconds from its start to a short chat's first token (at most {MAX_SECONDS})"],
        ["tolmach", f"{first:.2f} {verdict(first <= MAX_SECONDS)}"],
    ]
    caption = (
        f"The default model at Q8_0, on one processor: {PROMPT_TOKENS} tokens read and {ANSWER_TOKENS} written, by CPU "
        f"time. This llama.cpp was built with {', '.join(features)}."
    )
    return Table(caption, rows, {**samples, "first_ms": first_ms})


def measure(rig: Rig, engine: Engine) -> dict[str, float]:
    """Each rate is from what a long run costs beyond a short one, so loading counts in neither."""

    def cost(prompt: str, tokens: int, start: bytes) -> Cost:
        output, _, spent = rig.execute(["taskset", "-c", FIRST[0], *engine(prompt, tokens)])
        if not output.startswith(start) or len(output.rstrip(b"\n")) < tokens:
            raise Failure(f"{engine(prompt, tokens)[0]} answered {output!r}")
        return spent

    short = cost(COUNTING, 1, b"")
    reading = cost(COUNTING + " a" * PROMPT_TOKENS, 1, b" a")
    writing = cost(COUNTING, 1 + ANSWER_TOKENS, b" 9 10 11 12")
    return {
        "prompt": PROMPT_TOKENS * 1e6 / (reading.cpu_us - short.cpu_us),
        "answer": ANSWER_TOKENS * 1e6 / (writing.cpu_us - short.cpu_us),
        "first_ms": short.cpu_us / 1000,
        "peak_mib": reading.peak_mib,
    }
