"""Requests take turns by key, so that no key's work holds up another's.

A request starts in one of its key's turns for small requests. If it proves to need more memory
or time, it gives that turn up and starts again in a turn for large requests. Where the service has
several keys, a large request runs in a child process, because parsing a large body holds Python's
lock for seconds and would stop every other thread.
"""

import os
import pickle
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial, wraps
from typing import IO, Any, ParamSpec

from flask import Flask, Response, abort, request

from roclab import memory
from roclab.jobs import before_reading
from roclab.logs import request_id
from roclab_service.http import problems
from roclab_service.http.bodies import receive_body
from roclab_service.http.context import (
    SMALL_BYTES,
    RequestState,
    current,
    current_state,
    request_state,
)
from roclab_service.http.room import FILE_GROWTH, NeedsRoomError, require_room
from roclab_service.process.forker import NICENESS, Forker
from roclab_service.process.lifetime import when_closed

Arguments = ParamSpec("Arguments")

Call = tuple[int, Any, Any]  # a view's place in _views, and its arguments

_views: list[Callable[..., Response]] = []  # the same in a child process, since it is a fork


def in_turn(
    *, with_body: bool = False
) -> Callable[[Callable[Arguments, Response]], Callable[Arguments, Response]]:
    """Run a view in a turn of the caller's key. A body arrives first, and so holds no turn.

    The view may be started again, so it must change nothing before its last `require_room`.
    """

    def decorate(view: Callable[Arguments, Response]) -> Callable[Arguments, Response]:
        index = len(_views)
        _views.append(view)

        @wraps(view)
        def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Response:
            state = request_state()
            state.room = max(SMALL_BYTES, FILE_GROWTH * len(receive_body()) if with_body else 0)
            while True:
                try:
                    return _take_turn(state, (index, arguments, keywords))
                except NeedsRoomError as error:
                    state.room, state.payload = error.args[0], None

        return run

    return decorate


def _take_turn(state: RequestState, call: Call) -> Response:
    """Wait for a turn with the room that the request has asked for, and run the view in it."""
    service = current()
    share, is_large = service.shares[state.owner], state.room > SMALL_BYTES
    turns = share.quick_turns if request.blueprint == "analyses" else share.store_turns
    turns = share.large_turns if is_large else turns
    with ExitStack() as turn:
        turn.callback(turns.give, turns.take(service.turn_bytes))
        if is_large and state.room > service.turn_bytes:
            turn.callback(service.working.give, service.working.take(int(state.room)))
        if is_large and service.forker:
            response = _ask_child(service.forker, call)
        else:
            if is_large:
                turn.callback(memory.release_unused, state.room)
                turn.callback(setattr, state, "payload", None)
            response = _run(call)
        # An answer counts against its own key until it has been read, and against no other.
        size = response.content_length or 0
        if response.is_streamed:
            size = max(int(state.room), service.turn_bytes)
        if size > SMALL_BYTES:
            turns.give(-size)
            state.held.callback(turns.give, size)
        elif is_large and not service.forker:
            state.turn.enter_context(turn.pop_all())  # freeing the memory can wait for the answer
            return response
    state.end_turn()
    return response


def _run(call: Call) -> Response:
    """Run a view, and let the store ask for room before it reads a large value."""
    index, arguments, keywords = call
    token = before_reading.set(lambda size: require_room(FILE_GROWTH * size))
    try:
        return _views[index](*arguments, **keywords)
    finally:
        before_reading.reset(token)


def _ask_child(forker: Forker, call: Call) -> Response:
    """Have a new child process run the view. Closing the socket ends that process."""
    state = request_state()
    environ = {name: value for name, value in request.environ.items() if isinstance(value, str)}
    try:
        with forker.connect() as connection:
            with connection.makefile("wb") as sending:
                _send(
                    sending, (call, environ, request_id.get(), state.owner, state.room, state.body)
                )
            receiving = state.held.enter_context(connection.makefile("rb"))
        head = pickle.load(receiving)
    except (OSError, EOFError, pickle.UnpicklingError):
        detail = "The process that worked on this request has stopped, perhaps for lack of memory."
        raise problems.Refusal(503, "process_stopped", detail, retry_after=5) from None
    if isinstance(head, NeedsRoomError):
        raise head
    body, status, headers = head
    if body is None:
        body = iter(partial(pickle.load, receiving), None)
    response = Response(body, status, headers)
    if status >= 400:
        abort(response)
    return response


def answer_in_child(app: Flask, connection: socket.socket) -> None:
    """Run the one view that the parent asks for, and send back its answer."""
    state = RequestState()
    current_state.set(state)
    with connection.makefile("rb") as receiving:
        call, environ, its_id, state.owner, state.room, state.body = pickle.load(receiving)
    request_id.set(its_id)
    when_closed(connection.fileno())
    if state.room > app.extensions["roclab"].turn_bytes:
        os.nice(NICENESS)
    with app.request_context(environ), connection.makefile("wb") as sending:
        for message in _messages(call):
            _send(sending, message)


def _messages(call: Call) -> Iterator[object]:
    """The answer. If it is streamed, its pieces follow it, and None marks their end."""
    try:
        response = _run(call)
    except NeedsRoomError as error:
        yield error
        return
    except Exception as error:
        response = problems.answer_error(error)
    body = None if response.is_streamed else response.get_data()
    yield body, response.status_code, list(response.headers)
    if body is None:
        yield from response.iter_encoded()
        yield None


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()
