"""Calls between the judge and a student process, in both directions.

A function crosses as a handle, and arrives as a proxy that behaves like a local call: it raises
what the function raised, and its arguments end up as the function left them.
"""

import builtins
import itertools
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_utils.grading.protocol import wire
from course_utils.grading.protocol.limits import Stopped
from course_utils.labkit.core.lines import Line, Raised, student_line
from course_utils.labkit.core.tables import is_table


@dataclass(eq=False)
class Proxy:
    """A function of the other side's."""

    channel: "Channel"
    handle: int | str
    __name__: str

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Call it there, as `Channel.call` does."""
        return self.channel.call(self.handle, *arguments, **keywords)


class Channel:
    """One end. `write` sends all its bytes, and `read` returns just as many as it is asked for."""

    def __init__(self, write: Callable[[bytes], object], read: Callable[[int], bytes]) -> None:
        self.write, self.read = write, read
        self.granted: dict[int | str, Callable[..., Any]] = {}  # all that the other side may call
        self._handles = itertools.count()

    def call(self, handle: int | str, /, *arguments: Any, **keywords: Any) -> Any:
        """Call a function that the other side has granted. A malformed reply raises `Stopped`."""
        result, changed = self.exchange(handle, arguments, keywords)
        for key, old in [*enumerate(arguments), *keywords.items()]:
            if key in changed:
                _overwrite(old, changed[key])
        return result

    def exchange(self, handle: int | str, arguments: tuple, keywords: dict) -> tuple[Any, dict]:
        """Make a call. Returns its result, and the arguments that it changed by place or name."""
        self.write(self._pack(("call", handle, arguments, keywords)))
        match self.serve():
            case ("return", result, dict(changed)):
                return result, changed
            case ("raise", str(base), str(name), str(message), number, line):
                raise _rebuild(base, name[:100], message[:1000], number, line)
        raise Stopped("It sent the grader a malformed reply.")

    def serve(self) -> tuple[Any, ...]:
        """Answer the other side's calls, until it sends something else."""
        while True:
            try:
                header = self.read(wire.HEADER.size)
                message = wire.unpack(header + self.read(wire.body_size(header)), self._adopt)
            except ValueError:
                return ()
            if not (isinstance(message, tuple) and message and isinstance(message[0], str)):
                return ()
            match message:
                case ("call", int(handle) | str(handle), tuple(arguments), dict(keywords)):
                    self.write(self._answer(handle, arguments, keywords))
                case _:
                    return message

    def _answer(self, handle: int | str, arguments: tuple, keywords: dict[str, Any]) -> bytes:
        try:
            if handle not in self.granted:
                raise PermissionError("this function belongs to another question")
            if isinstance(far := self.granted[handle], Proxy):  # we only pass it on
                return self._pack(
                    ("return", *far.channel.exchange(far.handle, arguments, keywords))
                )
            given: dict[int | str, Any] = dict([*enumerate(arguments), *keywords.items()])
            before = {key: self._state(value) for key, value in given.items()}
            result = self.granted[handle](*arguments, **keywords)
            changed = {key: v for key, v in given.items() if self._state(v) != before[key]}
            return self._pack(("return", result, changed))
        except Stopped:
            raise
        except BaseException as error:
            base = builtin_kind(error)
            name, message = type(error).__name__, str(error)[:1000]
            number = error.errno if isinstance(error, OSError) else None
            return self._pack(("raise", base, name, message, number, student_line(error)))

    def _state(self, value: Any) -> object:
        """Something that differs once a call has changed the value."""
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return value.shape, value.tobytes()
        return self._pack(value) if isinstance(value, Collection) else None

    def _pack(self, value: Any) -> bytes:
        return wire.pack(value, self._export)

    def _export(self, function: Callable[..., Any]) -> list[Any]:
        if isinstance(function, Proxy) and function.channel is self:
            return ["yours", function.handle]
        handle = next((key for key, known in self.granted.items() if known is function), None)
        if handle is None:
            handle = next(self._handles)
            self.granted[handle] = function
        return ["mine", handle]

    def _adopt(self, handle: Any, name: str) -> Callable[..., Any]:
        owner, key = handle
        return self.granted[key] if owner == "yours" else Proxy(self, key, name)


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
