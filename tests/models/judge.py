"""A vendor on loopback that refuses what the real one would. A path starts with the type of the provider."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import answers
import scripted_vendor
from profiles import rules_of
from rig import Json
from rules import Refusal, Rules, refusals
from settings import Settings
from wires import READERS, wire_and_model

PROMPT_FIELDS = ("messages", "input", "contents", "system", "instructions", "systemInstruction")


@dataclass(frozen=True)
class Verdict:
    sent: Settings
    rules: Rules
    refusals: list[Refusal]


class Handler(scripted_vendor.Handler):
    server: "Judge"
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = json.loads(self.read_body())
        path = unquote(urlsplit(self.path).path)
        wire, model = wire_and_model(path, body)
        sent = READERS[wire](body)
        rules = self.server.made_up.get(model) or rules_of(path.split("/")[1], model, wire)
        verdict = Verdict(sent, rules, refusals(sent, rules))
        prompt = json.dumps([body.get(field) for field in PROMPT_FIELDS])
        self.server.verdicts[re.search(r"case-\d+", prompt)[0]].append(verdict)
        if verdict.refusals:
            self.send(400, "application/json", json.dumps(answers.error(wire, verdict.refusals[0])).encode())
        else:
            self.answer(wire, sent, prompt, streams=body.get("stream") or "stream" in path)

    def answer(self, wire: str, sent: Settings, prompt: str, streams: bool) -> None:
        """The model calls a tool, or writes JSON, only if a setting or the prompt tells it to."""
        tool = sent.forced or next((name for name in sent.tools if name in prompt), None)
        script = scripted_vendor.Script({})
        script.calls = tool is not None
        script.words = ['{"city":', '"Oslo"}'] if sent.schema or "city" in prompt else ["Hello", " there."]

        def named(answer: Json) -> Json:
            return json.loads(json.dumps(answer).replace('"weather"', json.dumps(tool))) if tool else answer

        events = map(named, answers.EVENTS[wire](script))
        if not streams:
            self.send_json(named(answers.WHOLE[wire](script)))
        elif wire == "converse":
            self.send(200, "application/vnd.amazon.eventstream", b"".join(map(answers.aws_frame, events)))
        else:
            self.send_events(events)


class Judge(ThreadingHTTPServer):
    """Keeps its verdicts under the `case-N` in each prompt, so a refusal that was mended still shows."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.verdicts: dict[str, list[Verdict]] = defaultdict(list)
        self.made_up: dict[str, Rules] = {}
