"""An httpx2 transport into the server's own service. It needs `httpx2`, which the vendors' SDKs bring."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Iterator
from functools import cache
from types import ModuleType

import httpx2

from . import _native
from ._error import Error
from ._waiting import wait

__all__ = ["Transport"]

# The official SDKs' own. They take it from the client, and httpx2's usual five seconds would cut a model short.
_TIMEOUT = 600


class Transport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """Serves a request by its path, whatever its host. Get one from `Host.transport()`.

    A response streams as it comes, a slow reader slows the vendor, and closing it closes the vendor's connection.
    A client of the older `httpx` takes it too.
    """

    def __init__(self, provider: _native.Provider, key: object) -> None:
        self._provider = provider
        self._key = key

    def client(self) -> httpx2.Client:
        return httpx2.Client(transport=self, base_url=_native.BASE_URL, timeout=_TIMEOUT, trust_env=False)

    def async_client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(transport=self, base_url=_native.BASE_URL, timeout=_TIMEOUT, trust_env=False)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        sending = self._send(request, request.read())
        try:
            return self._response(request, sending.wait(_read_timeout(request)))
        except (Error, TimeoutError) as error:
            raise _translated(error, request) from error

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        sending = self._send(request, await request.aread())
        try:
            return self._response(request, await wait(sending, _read_timeout(request)))
        except (Error, TimeoutError) as error:
            raise _translated(error, request) from error

    def _send(self, request: httpx2.Request, body: bytes) -> _native.Task[_native.Response]:
        return self._provider.request(request.method, request.url.raw_path, request.headers.raw, body)

    def _response(self, request: httpx2.Request, received: _native.Response) -> httpx2.Response:
        status, headers, first, rest = received
        library = _library(request)
        stream = library.ByteStream(first) if rest is None else _stream_class(library)(self, request, first, rest)
        response: httpx2.Response = library.Response(status, headers=headers, stream=stream)
        return response


class _Stream:
    def __init__(self, transport: Transport, request: httpx2.Request, first: bytes, rest: _native.Body) -> None:
        # For its key function, which the call may ask again.
        self._transport = transport
        self._request = request
        self._first = first
        self._rest = rest

    def __iter__(self) -> Iterator[bytes]:
        timeout = _read_timeout(self._request)
        yield self._first
        try:
            while chunk := self._rest.next_chunk().wait(timeout):
                yield chunk
        except (Error, TimeoutError) as error:
            raise _translated(error, self._request) from error
        finally:
            self.close()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        timeout = _read_timeout(self._request)
        yield self._first
        try:
            while chunk := await wait(self._rest.next_chunk(), timeout):
                yield chunk
        except (Error, TimeoutError) as error:
            raise _translated(error, self._request) from error
        finally:
            self.close()

    def close(self) -> None:
        self._rest.close()

    async def aclose(self) -> None:
        self.close()


def _library(request: httpx2.Request) -> ModuleType:
    """`httpx2` or `httpx`. Each takes only its own classes."""
    return sys.modules[type(request).__module__.partition(".")[0]]


@cache
def _stream_class(library: ModuleType) -> type:
    return type("Stream", (_Stream, library.SyncByteStream, library.AsyncByteStream), {})


def _read_timeout(request: httpx2.Request) -> float | None:
    timeout: float | None = request.extensions.get("timeout", {}).get("read")
    return timeout


def _translated(error: Error | TimeoutError, request: httpx2.Request) -> httpx2.TransportError:
    library = _library(request)
    is_timeout = isinstance(error, TimeoutError)
    kind: type[httpx2.TransportError] = library.ReadTimeout if is_timeout else library.ReadError
    message = "the provider was silent for longer than the client's timeout" if is_timeout else str(error)
    return kind(message, request=request)
