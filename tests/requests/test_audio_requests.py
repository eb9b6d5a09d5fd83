"""ElevenLabs and Deepgram. Their SDKs type arguments rather than bodies, so each sends our fields, and must match."""

from typing import get_args
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from deepgram import DeepgramClient, DeepgramClientEnvironment
from deepgram.core.api_error import ApiError as DeepgramError
from elevenlabs import ElevenLabs, VoiceSettings
from elevenlabs.core.api_error import ApiError as ElevenLabsError
from elevenlabs.text_to_speech import TextToSpeechConvertRequestOutputFormat, TextToSpeechStreamRequestOutputFormat


def address(sent):
    url = urlsplit(sent.target)
    return url.path, parse_qs(url.query)


@pytest.mark.parametrize("audio", ["mp3", "opus", "pcm", "wav"])
def test_speech(wire, audio):
    rig = wire("elevenlabs")
    ours = rig.run(f"speak -o out --voice v1 --format {audio} --speed 1.1 --language fi Hi")
    [output_format] = address(ours)[1]["output_format"]
    formats = TextToSpeechConvertRequestOutputFormat if audio == "wav" else TextToSpeechStreamRequestOutputFormat
    assert output_format in get_args(get_args(formats)[0])

    settings = VoiceSettings.model_validate(ours.json["voice_settings"], strict=True, extra="forbid")
    speech = ElevenLabs(api_key="key", base_url=rig.url, httpx_client=httpx.Client(trust_env=False)).text_to_speech
    speak = speech.convert if audio == "wav" else speech.stream
    with pytest.raises(ElevenLabsError):
        list(speak("v1", output_format=output_format, **ours.json | {"voice_settings": settings}))
    theirs = rig.sent[-1]
    assert (address(ours), ours.json) == (address(theirs), theirs.json)
    assert ours.headers["xi-api-key"] == theirs.headers["xi-api-key"]


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [("", {"language": "multi"}), ("--json --language en --prompt Oslo", {"language": "en", "utterances": True})],
)
def test_transcription(wire, flags, arguments):
    rig = wire("deepgram", default_model="nova-3")
    ours = rig.run(f"transcribe {flags} speech.wav")
    environment = DeepgramClientEnvironment(**dict.fromkeys(vars(DeepgramClientEnvironment.PRODUCTION), rig.url))
    client = DeepgramClient(api_key="key", environment=environment, httpx_client=httpx.Client(trust_env=False))
    audio = (rig.folder / "speech.wav").read_bytes()
    with pytest.raises(DeepgramError):
        client.listen.v1.media.transcribe_file(request=audio, model="nova-3", smart_format=True, **arguments)
    theirs = rig.sent[-1]
    assert (address(ours), ours.body) == (address(theirs), theirs.body)
    assert ours.headers["authorization"] == theirs.headers["authorization"]
