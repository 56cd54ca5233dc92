"""Calls between the judge and a student process, in both directions.

A function crosses as a handle, and arrives as a proxy that behaves like a local call: it raises
what the function raised, and its arguments end up as the function left them.
"""

import builtins
import itertools
import struct
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from course_utils.grading.protocol import wire
from course_utils.grading.protocol.limits import Stopped
from course_utils.labkit.core.lines import Line, Raised, student_line
from course_utils.labkit.core.tables import is_table

# Before each message: its kind, the function that it calls, whether it holds any, and its length.
FRAME = struct.Struct("!c16p?I")
CALL, RETURN, RAISE = b"c", b"r", b"e"
MALFORMED = "It sent the grader a malformed reply."


class Message(NamedTuple):
    """One that holds no function means the same on any channel, so it can be passed on unread."""

    kind: bytes
    handle: str
    has_functions: bool
    content: bytes


@dataclass(eq=False)
class Proxy:
    """A function of the other side's."""

    channel: "Channel"
    handle: str
    __name__: str

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Call it there, as `Channel.call` does."""
        return self.channel.call(self.handle, *arguments, **keywords)


class Channel:
    """One end. `write` sends all its bytes, and `read` returns just as many as it is asked for."""

    def __init__(self, write: Callable[[bytes], object], read: Callable[[int], bytes]) -> None:
        self.write, self.read = write, read
        # All that the other side may call. A service has a name, and any other function a number.
        self.granted: dict[str, Callable[..., Any]] = {}
        self._handles = map(str, itertools.count())

    def call(self, handle: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Call a function that the other side has granted. A malformed reply raises `Stopped`."""
        result, changed = self.outcome(self.ask(self._pack(CALL, (arguments, keywords), handle)))
        for key, old in [*enumerate(arguments), *keywords.items()] if changed else ():
            if key in changed:
                _overwrite(old, changed[key])
        return result

    def ask(self, call: Message) -> Message:
        """Send a call, and return the reply."""
        self._send(call)
        return self.serve()

    def serve(self) -> Message:
        """Answer the other side's calls, until it sends something else."""
        while True:
            kind, handle, has_functions, size = FRAME.unpack(self.read(FRAME.size))
            if size > wire.MAX_SIZE:
                raise Stopped(MALFORMED)
            message = Message(kind, handle.decode(errors="replace"), has_functions, self.read(size))
            if kind != CALL:
                return message
            self._send(self._answer(message))

    def outcome(self, reply: Message) -> tuple[Any, dict]:
        """A call's result, and the arguments that it changed by place or name; or its error."""
        match self._unpack(reply):
            case (result, dict(changed)) if reply.kind == RETURN:
                return result, changed
            case (str(base), str(name), str(message), number, line) if reply.kind == RAISE:
                raise _rebuild(base, name[:100], message[:1000], number, line)
        raise Stopped(MALFORMED)

    def _answer(self, call: Message) -> Message:
        try:
            if call.handle not in self.granted:
                raise PermissionError("this function belongs to another question")
            if isinstance(function := self.granted[call.handle], Proxy):
                return self._pass_on(call, function)
            arguments, keywords = self._arguments(call)
            is_a_service = not call.handle.isdigit()
            if is_a_service:  # its caller has no more use for the arguments
                return self._pack(RETURN, (function(*arguments, **keywords), {}))
            given: dict[int | str, Any] = dict([*enumerate(arguments), *keywords.items()])
            before = {key: self._state(value) for key, value in given.items()}
            result = function(*arguments, **keywords)
            changed = {key: v for key, v in given.items() if self._state(v) != before[key]}
            return self._pack(RETURN, (result, changed))
        except Stopped:
            raise
        except BaseException as error:
            base = builtin_kind(error)
            name, message = type(error).__name__, str(error)[:1000]
            number = error.errno if isinstance(error, OSError) else None
            return self._pack(RAISE, (base, name, message, number, student_line(error)))

    def _pass_on(self, call: Message, far: Proxy) -> Message:
        """Have a third process answer. We look only at an error, or at what holds a function."""
        if call.has_functions:
            call = far.channel._pack(CALL, self._arguments(call))
        reply = far.channel.ask(Message(CALL, far.handle, call.has_functions, call.content))
        if reply.kind == RETURN and not reply.has_functions:
            return reply
        return self._pack(RETURN, far.channel.outcome(reply))

    def _arguments(self, call: Message) -> tuple[tuple, dict[str, Any]]:
        match self._unpack(call):
            case (tuple(arguments), dict(keywords)):
                return arguments, keywords
        raise Stopped(MALFORMED)

    def _state(self, value: Any) -> object:
        """Something that differs once a call has changed the value."""
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return value.shape, value.tobytes()
        return self._pack(RETURN, value) if isinstance(value, Collection) else None

    def _send(self, message: Message) -> None:
        kind, handle, has_functions, content = message
        self.write(FRAME.pack(kind, handle.encode(), has_functions, len(content)) + content)

    def _pack(self, kind: bytes, value: Any, handle: str = "") -> Message:
        functions = []

        def export(function: Callable[..., Any]) -> list[str]:
            functions.append(function)
            return self._export(function)

        content = wire.pack(value, export)
        return Message(kind, handle, bool(functions), content)

    def _unpack(self, message: Message) -> Any:
        try:
            return wire.unpack(message.content, self._adopt if message.has_functions else None)
        except ValueError:
            raise Stopped(MALFORMED) from None

    def _export(self, function: Callable[..., Any]) -> list[str]:
        if isinstance(function, Proxy) and function.channel is self:
            return ["yours", function.handle]
        handle = next((key for key, known in self.granted.items() if known is function), None)
        if handle is None:
            handle = next(self._handles)
            self.granted[handle] = function
        return ["mine", handle]

    def _adopt(self, handle: Any, name: str) -> Callable[..., Any]:
        owner, key = handle
        return self.granted[key] if owner == "yours" else Proxy(self, str(int(key)), name)


def builtin_kind(error: BaseException) -> str:
    """The name of the nearest class of Python's own that the error belongs to."""
    return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins").__name__


def _rebuild(
    base: str, name: str, message: str, errno: object = None, line: object = None
) -> Exception:
    """An error that `except ValueError` and its like catch as they would the original."""
    kind = vars(builtins).get(base)
    # StopIteration would quietly end a loop in the test; the others are not made from a message.
    odd = (StopIteration, StopAsyncIteration, UnicodeError, ExceptionGroup)
    usable = isinstance(kind, type) and issubclass(kind, Exception) and not issubclass(kind, odd)
    bases = (Raised, kind) if usable else (Raised,)
    error = type(name if name.isidentifier() else "Error", bases, {})(message)  # type: ignore[arg-type]
    if isinstance(error, OSError) and isinstance(errno, int):
        error.errno = errno
    match line:
        case (str(function), str(text)):
            error.line = Line(function[:100], text[:300])
    return error


def _overwrite(old: Any, new: Any) -> None:
    if isinstance(old, np.ndarray | list | deque | dict | set) and not (
        isinstance(new, type(old)) and getattr(old, "shape", ()) == getattr(new, "shape", ())
    ):
        raise _rebuild("ValueError", "ValueError", "it changed the shape of an argument")
    if isinstance(old, np.ndarray | list):
        old[... if isinstance(old, np.ndarray) else slice(None)] = new  # type: ignore[index]
    elif isinstance(old, deque):
        old.clear()
        old.extend(new)
    elif isinstance(old, dict | set):
        old.clear()
        old.update(new)
    elif isinstance(old, tuple) and isinstance(new, tuple):
        for old_item, new_item in zip(old, new, strict=False):
            _overwrite(old_item, new_item)
    elif is_table(old) and type(new) is type(old):
        old.__init__(new)  # pandas has no other way to replace a table's rows and columns in place
