"""What a type checker must accept, and what it must refuse. `make lint-python` checks this; nothing runs it."""

import openai
import tolmach
from tolmach.types import ErrorCode, RequestMessage


async def accepted(host: tolmach.Host) -> str | ErrorCode:
    openai.OpenAI(**host.openai())
    history: list[RequestMessage] = [{"role": "system", "content": "Be brief."}]
    call = host.generate("Hi", messages=history, temperature=0.2, timeout=10)
    try:
        async for event in call:
            if event["type"] == "text":
                return event["text"]
    except tolmach.Error as error:
        return error.code
    history.append((await call)["message"])
    return host.transcribe(audio=tolmach.media("audio/wav", b"")).answer()["text"]


def refused(host: tolmach.Host) -> None:
    host.generate("Hi", temprature=0.2)  # type: ignore[call-arg]
    host.speak("Hi", speed="fast")  # type: ignore[arg-type]
    for event in host.generate("Hi"):
        if event["type"] == "usage":
            print(event["text"])  # type: ignore[typeddict-item]
