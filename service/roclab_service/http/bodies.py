"""Request bodies: JSON or multipart, plain or gzip, of a stated length or chunked."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import orjson
from flask import request
from gunicorn.http.errors import ParseException
from werkzeug.sansio import multipart

from roclab.errors import Fault
from roclab.intake import Upload
from roclab_service.http.columns import parse_with_arrays
from roclab_service.http.context import current, key_share, request_state
from roclab_service.http.outline import outline
from roclab_service.http.problems import Refusal
from roclab_service.http.room import memory_to_read, require_room
from roclab_service.process.sockets import SlowClientError

STEP_BYTES = 2**18  # small enough for gunicorn's copies to stay in the processor's cache
SPEC_PART = "spec"
MOST_PARTS = 10_000  # a folder of HL7 messages has a file for each


@dataclass(frozen=True)
class Payload:
    """The JSON value of a request, and its files by the name of their part."""

    body: Any
    uploads: dict[str, list[Upload]] = field(default_factory=dict)


def read_payload() -> Payload:
    """Parse the current request's body, within the limits."""
    if request.is_json:
        payload = Payload(_parse_json(receive_body()))
    else:
        uploads = _split_parts(receive_body())
        [spec] = uploads.pop(SPEC_PART, [Upload("", b"{}")])
        payload = Payload(_parse_json(spec.content, *chain(*uploads.values())), uploads)
    request_state().payload = payload
    return payload


def receive_body() -> bytes:
    """The current request's body, with gzip undone. Only the first call reads from the client."""
    state = request_state()
    if state.body is None:
        # is_json holds for application/json and for types such as application/fhir+json.
        if not request.is_json and request.mimetype != "multipart/form-data":
            detail = (
                "Send Content-Type: application/json, or multipart/form-data with a file part and "
                "a spec part. With curl, use --json or -F."
            )
            raise Refusal(415, "unsupported_media_type", detail)
        state.body = _receive()
    return state.body


def _receive() -> bytes:
    service, stream = current(), request.environ["wsgi.input"]
    limit, expected = service.limits.body_bytes, request.content_length
    if expected and expected > limit:
        raise _too_large(limit)
    encoding = request.environ.get("HTTP_CONTENT_ENCODING", "identity").lower()
    if encoding == "gzip":
        stream, expected = gzip.GzipFile(fileobj=stream, mode="rb"), None
    elif encoding != "identity":
        raise Refusal(415, "unsupported_encoding", "The only Content-Encoding read is gzip.")

    received = io.BytesIO()
    for piece in _pieces(stream):
        size = received.tell() + len(piece)
        if size > limit:
            raise _too_large(limit)
        if received.tell() <= STEP_BYTES < size:
            request_state().turn.enter_context(key_share().arriving.holding(expected or limit))
        received.write(piece)
    if expected and received.tell() < expected:
        raise Refusal(400, "incomplete_body", "The body is shorter than its Content-Length.")
    return received.getvalue()


def _pieces(stream: Any) -> Iterator[bytes]:
    try:
        while piece := stream.read(STEP_BYTES):
            yield piece
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise Refusal(400, "malformed_gzip", "The body is not complete, valid gzip.") from None
    except SlowClientError:
        detail = (
            "The body stopped arriving for ROCLAB_SOCKET_TIMEOUT, or came more slowly than "
            "ROCLAB_MIN_BYTES_PER_SECOND."
        )
        raise Refusal(408, "request_timeout", detail) from None
    except (OSError, ParseException):
        raise Refusal(400, "incomplete_body", "The body is cut short or badly chunked.") from None


def _too_large(limit: int) -> Refusal:
    detail = (
        f"The body is past the limit of {limit:,} bytes, counted after gzip is undone. "
        "Send only the columns needed, or have the operator raise ROCLAB_MAX_BODY_BYTES."
    )
    return Refusal(413, "body_too_large", detail)


def _parse_json(text: bytes, *files: Upload) -> Any:
    limits = current().limits
    text = text.removeprefix(codecs.BOM_UTF8)
    depth, parsed_bytes, long_lists = outline(text)
    limits.require("nesting", depth)
    limits.require("inflated_bytes", parsed_bytes)
    require_room(max(parsed_bytes, len(text)) + sum(memory_to_read(f.content) for f in files))
    # A key's fingerprint is of the values as they were written, where 1 is not 1.0.
    may_be_arrays = long_lists and "Idempotency-Key" not in request.headers
    if may_be_arrays and (body := parse_with_arrays(text, long_lists)) is not None:
        return body
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "memory" in error.msg:
            raise MemoryError from None
        message = f"Not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        if error.doc.startswith(("NaN", "Inf", "-Inf"), error.pos):
            message += " JSON has no NaN or Infinity: write null for a missing value."
        raise Refusal(400, "malformed_json", message, faults=[Fault(message, "")]) from None


def _split_parts(content: bytes) -> dict[str, list[Upload]]:
    """Every part as bytes. Flask's own parser would spill files, patient data, onto the disk."""
    parts: list[tuple[str, str, io.BytesIO]] = []
    most = max(MOST_PARTS, 2 * current().limits.studies + 1)
    try:
        for event in _multipart_events(content):
            if isinstance(event, multipart.Data):
                parts[-1][2].write(event.data)
            elif isinstance(event, multipart.Field | multipart.File):
                parts.append((event.name, getattr(event, "filename", ""), io.BytesIO()))
                if len(parts) > most:
                    detail = f"The body is past the limit of {most:,} parts. Join some files."
                    raise Refusal(413, "body_too_large", detail)
    except ValueError:
        detail = "The multipart body is cut short, or does not use the boundary that it states."
        raise Refusal(400, "malformed_multipart", detail) from None
    uploads: dict[str, list[Upload]] = {}
    for name, filename, part in parts:
        if not name or (name == SPEC_PART and name in uploads):
            detail = "Each part needs a name, such as file, and only one may be named spec."
            raise Refusal(400, "malformed_multipart", detail)
        uploads.setdefault(name, []).append(Upload(filename, part.getvalue()))
    return uploads


def _multipart_events(content: bytes) -> Iterator[multipart.Event]:
    decoder = multipart.MultipartDecoder(
        request.mimetype_params.get("boundary", "").encode(),
        max_form_memory_size=2 * STEP_BYTES,
    )
    source = io.BytesIO(content)
    while not isinstance(event := decoder.next_event(), multipart.Epilogue):
        if isinstance(event, multipart.NeedData):
            decoder.receive_data(source.read(STEP_BYTES) or None)
        else:
            yield event
