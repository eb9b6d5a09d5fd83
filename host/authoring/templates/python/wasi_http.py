"""HTTP through the host. A sandbox has no sockets, so `urllib` and `requests` don't work here."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, types
from wit_world.imports.streams import StreamError_Closed

# WASI takes no more in one blocking write.
MAX_WRITE = 4096


class Response:
    """A response whose body is still to be read."""

    def __init__(self, response: types.IncomingResponse) -> None:
        self.status = response.status()
        # A resource must outlive those that came from it.
        self._response = response
        self._body = response.consume()

    def pieces(self) -> Iterator[bytes]:
        """The body, as it arrives."""
        with self._body.stream() as stream:
            try:
                while True:
                    yield stream.blocking_read(65536)
            except Err as error:
                if not isinstance(error.value, StreamError_Closed):
                    raise ConnectionError("the connection broke") from error

    def lines(self) -> Iterator[bytes]:
        """The whole lines of the body, as they arrive."""
        unfinished = bytearray()
        for piece in self.pieces():
            first, *others = piece.split(b"\n")
            unfinished += first
            for line in others:
                yield bytes(unfinished)
                unfinished = bytearray(line)


def post(url: str, content_type: str, content: bytes) -> Response:
    """Sends a request, to which the host adds the key."""
    place = urlsplit(url)
    headers = types.Fields.from_list([("content-type", content_type.encode())])
    request = types.OutgoingRequest(headers)
    request.set_method(types.Method_Post())
    request.set_scheme(types.Scheme_Https() if place.scheme == "https" else types.Scheme_Http())
    request.set_authority(place.netloc)
    request.set_path_with_query(place._replace(scheme="", netloc="").geturl())
    body = request.body()
    try:
        future = outgoing_handler.handle(request, None)
        with body.write() as stream:
            for start in range(0, len(content), MAX_WRITE):
                stream.blocking_write_and_flush(content[start : start + MAX_WRITE])
        types.OutgoingBody.finish(body, None)
    except Err as error:
        raise ConnectionError("the request could not be sent") from error
    with future.subscribe() as arrival:
        arrival.block()
    answer = future.get()
    if isinstance(answer, Ok) and isinstance(answer.value, Ok):
        return Response(answer.value.value)
    raise ConnectionError("the vendor did not answer")
