"""The jobs, and the ways in for vendors' SDKs."""

from __future__ import annotations

from ._call import Call
from ._native import BASE_URL
from ._packing import pack
from ._waiting import wait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from typing_extensions import TypedDict, Unpack

    from . import _native, types
    from .transport import Transport

    class _Options(TypedDict, total=False):
        timeout: float | None
        """Ends the call as `timeout` after this many seconds, retries included."""
        session: str | None
        """Calls with the same session go to the same provider of a route, which keeps its prompt cache warm."""

    class _Text(types.Request, _Options): ...

    class _Speech(types.SpeechRequest, _Options): ...

    class _Transcription(types.TranscriptionRequest, _Options): ...

    class _Image(types.ImageRequest, _Options): ...

    class _Embedding(types.EmbeddingRequest, _Options): ...

    class _Rerank(types.RerankRequest, _Options): ...


# SDKs insist on a key. It is checked only if the configuration has `server.keys`.
_NO_KEY = "none"


class Provider:
    """Something that does jobs: a whole `Host`, or one user's provider.

    A job's method starts it and returns at once. Its keywords are the fields of that job's request in `tolmach.types`,
    with `timeout` in seconds and `session`.
    """

    def __init__(self, native: _native.Provider, key: object = None) -> None:
        self._provider = native
        # The host holds a key function weakly, so this provider, its calls and its transports keep it alive.
        self._key = key

    def generate(self, prompt: str | None = None, /, **request: Unpack[_Text]) -> Call:
        """Chats, or completes a text. The prompt is the user's next message, after any `messages`."""
        return self._call("text", _with_prompt(request, prompt))

    def speak(self, text: str | None = None, /, **request: Unpack[_Speech]) -> Call:
        """Turns text into speech."""
        return self._call("speech", request, text=text)

    def transcribe(self, **request: Unpack[_Transcription]) -> Call:
        """Turns speech into text: `transcribe(audio=tolmach.media("audio/mpeg", content))`."""
        return self._call("transcription", request)

    def image(self, prompt: str | None = None, /, **request: Unpack[_Image]) -> Call:
        """Draws pictures."""
        return self._call("image", request, prompt=prompt)

    def embed(self, inputs: str | Iterable[str] | None = None, /, **request: Unpack[_Embedding]) -> Call:
        """Turns texts into vectors."""
        return self._call("embedding", request, inputs=_listed(inputs))

    def rerank(
        self, query: str | None = None, documents: Iterable[str] | None = None, /, **request: Unpack[_Rerank]
    ) -> Call:
        """Orders documents by how well each answers a query."""
        return self._call("rerank", request, query=query, documents=_listed(documents))

    def models(self, *, timeout: float | None = None) -> list[types.Model]:
        """The models on offer."""
        return self._provider.models(timeout).wait()

    async def async_models(self, *, timeout: float | None = None) -> list[types.Model]:
        return await wait(self._provider.models(timeout))

    def count_tokens(self, prompt: str | None = None, /, **request: Unpack[_Text]) -> types.TokenCount:
        """The size of what `generate` would send."""
        return self._count(_with_prompt(request, prompt)).wait()

    async def async_count_tokens(self, prompt: str | None = None, /, **request: Unpack[_Text]) -> types.TokenCount:
        return await wait(self._count(_with_prompt(request, prompt)))

    def openai(self, api_key: str = _NO_KEY) -> dict[str, Any]:
        """The arguments for `openai.OpenAI`."""
        return {"base_url": f"{BASE_URL}/v1", "api_key": api_key, "http_client": self.transport().client()}

    def async_openai(self, api_key: str = _NO_KEY) -> dict[str, Any]:
        """The arguments for `openai.AsyncOpenAI`, or for pydantic-ai's `OpenAIProvider`."""
        return {"base_url": f"{BASE_URL}/v1", "api_key": api_key, "http_client": self.transport().async_client()}

    def anthropic(self, api_key: str = _NO_KEY) -> dict[str, Any]:
        """The arguments for `anthropic.Anthropic`."""
        return self.openai(api_key) | {"base_url": BASE_URL}

    def async_anthropic(self, api_key: str = _NO_KEY) -> dict[str, Any]:
        """The arguments for `anthropic.AsyncAnthropic`."""
        return self.async_openai(api_key) | {"base_url": BASE_URL}

    def google(self, api_key: str = _NO_KEY) -> dict[str, Any]:
        """The arguments for `google.genai.Client`, whose `aio` then works too."""
        transport = self.transport()
        clients = {"httpx_client": transport.client(), "httpx_async_client": transport.async_client()}
        return {"api_key": api_key, "vertexai": False, "http_options": {"base_url": BASE_URL, **clients}}

    def langchain(self, api_key: str = _NO_KEY) -> dict[str, Any]:
        """The arguments for LangChain's `ChatOpenAI` or `OpenAIEmbeddings`, sync and async."""
        return self.openai(api_key) | {"http_async_client": self.transport().async_client()}

    def transport(self) -> Transport:
        """An httpx2 transport, sync and async, that leads into the server's own service with no socket."""
        from .transport import Transport

        return Transport(self._provider, self._key)

    def _call(self, job: str, keywords: Mapping[str, Any], **positional: object) -> Call:
        request = dict(keywords)
        for name, value in positional.items():
            if value is not None and request.setdefault(name, value) is not value:
                raise TypeError(f"`{name}` is given twice")
        timeout = request.pop("timeout", None)
        session = request.pop("session", None)
        return Call(self._provider.call(job, pack(request), timeout, session), self._key)

    def _count(self, request: dict[str, Any]) -> _native.Task[types.TokenCount]:
        timeout = request.pop("timeout", None)
        request.pop("session", None)
        return self._provider.count_tokens(pack(request), timeout)


def _with_prompt(request: _Text, prompt: str | None) -> dict[str, Any]:
    if prompt is None:
        return dict(request)
    if not isinstance(prompt, str):
        raise TypeError(f"a prompt is a string, not {type(prompt).__name__}; give a conversation as `messages=`")
    return {**request, "messages": [*request.get("messages", ()), {"role": "user", "content": prompt}]}


def _listed(texts: str | Iterable[str] | None) -> list[str] | None:
    if texts is None:
        return None
    return [texts] if isinstance(texts, str) else list(texts)
